"""Make a Log of a bag, reading its odometry and its frames as the nodes would."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.faults import Fault
from path_tracker.formats.bags import collecting, topics
from path_tracker.formats.bags.clocks import Clock
from path_tracker.formats.bags.storage import Bag, Topic, decode
from path_tracker.formats.log import Commands, Log, Notice, Order, Readings
from path_tracker.formats.ros import controls, poses, wire
from path_tracker.formats.ros.poses import Pose
from path_tracker.messages import Status
from path_tracker.numerics import Array
from path_tracker.parameters import Parameters
from path_tracker.parameters.presets import read_values

FEWEST_READINGS = 10
PROGRESS_EVERY = 2000  # messages
Taker = Callable[[Topic, float, bytes], None]  # of a message, with its time of arrival


class Sources(NamedTuple):
    odometry: Topic
    drive: Topic | None = None
    path: Topic | None = None
    steering: Topic | None = None


def find_odometry(bag: Bag, name: str | None, ask: topics.Ask) -> Topic:
    if topic := topics.choose(bag, 'odom', topics.ODOMETRY, name, ask):
        return topic
    raise topics.lacking(bag, 'nav_msgs/Odometry')


def stated_values(bag: Bag, sources: Sources) -> dict[str, Any]:
    """Return the parameters that the tracker last announced, if it was running."""
    topic = topics.beside(bag, sources.odometry, sources.drive, 'tracking/parameters', topics.TEXT)
    messages = list(bag.messages([topic])) if topic else []
    return read_values(decode(messages[-1][2], topic).data.encode()) if topic and messages else {}


def read_log(
    bag: Bag,
    sources: Sources,
    parameters: Parameters,
    show: Callable[[float], None],
    frame: str = '',
) -> Log:
    """`frame` is the one to give positions in. By default it is the path's, or the localiser's."""
    return _Reader(bag, sources, parameters, frame).read(show)


class _Reader:
    def __init__(self, bag: Bag, sources: Sources, parameters: Parameters, frame: str) -> None:
        self._bag, self._sources, self._parameters, self._frame = bag, sources, parameters, frame
        self._odometry = collecting.Odometry(bag.start_ns, parameters)
        self._drive = collecting.Drive(bag.start_ns, parameters)
        self._wheels = collecting.Wheels(parameters.steering_sensor.joint_names)
        self._paths = collecting.Paths(parameters.path.speed_from_z)
        self._transforms = collecting.Transforms()
        self._notices: list[Notice] = []
        self._notes: list[str] = []
        self._frame_fault = ''
        self._first: wire.Reading | None = None

    def read(self, show: Callable[[float], None]) -> Log:
        sources, bag = self._sources, self._bag
        status = topics.beside(bag, sources.odometry, sources.drive, 'status', topics.STATUS)
        takers: dict[Topic | None, Taker] = {
            sources.odometry: self._take_odometry,
            sources.drive: self._drive.take,
            sources.path: self._paths.take,
            sources.steering: self._wheels.take,
            status: self._take_status,
        }
        takers |= dict.fromkeys(topics.transforms(bag, sources.odometry), self._transforms.take)
        self._collect({topic: take for topic, take in takers.items() if topic}, show)
        self._first, (arrivals, stamps, *columns), strangers = self._odometry.commonest()
        if strangers:
            self._notes.append(f'left out {strangers:,} readings that are not in the usual frames')
        if len(arrivals) < FEWEST_READINGS:
            causes = ''.join(f'; {each}' for each in (*bag.notes, *self._notes))
            raise InputError(f'{sources.odometry.name} has only {len(arrivals)} readings{causes}')
        clock = Clock(arrivals, stamps)
        readings = self._readings(clock, arrivals[clock.sound], [c[clock.sound] for c in columns])
        if len(readings.usable().time) < FEWEST_READINGS:
            raise InputError(
                f'the readings on {sources.odometry.name} are not finite, or their stamps do not advance'
            )
        if clock.resets:
            self._notes.append(
                'the clock was reset in this bag; the parts are put one after another'
            )
        return Log(
            readings,
            self._commands(clock),
            self._orders(clock, arrivals, columns),
            self._statuses(clock),
            bag.notes + self._notes,
            self._frame,
            self._frame_fault,
            clock.unstamped,
        )

    def _collect(self, takers: Mapping[Topic, Taker], show: Callable[[float], None]) -> None:
        refused = Counter[tuple[str, str]]()
        for count, (topic, time, data) in enumerate(self._bag.messages(takers)):
            try:
                takers[topic](topic, time, data)
            except InputError as error:
                refused[topic.name, str(error)] += 1
            if not count % PROGRESS_EVERY:
                show(time / self._bag.duration)
        for (name, cause), count in refused.most_common(3):
            self._notes.append(f'left out {count:,} of the messages on {name}: {cause}')

    def _take_odometry(self, _: Topic, time: float, data: bytes) -> None:
        reading, transforms = wire.read_odometry(data), self._transforms
        self._odometry.take(time, reading)
        if (frame := reading.frame_id.lstrip('/')) not in transforms.followed:
            transforms.followed.update(transforms.latest.chain(frame))

    def _take_status(self, topic: Topic, time: float, data: bytes) -> None:
        message = decode(data, topic)
        values = {each.key: each.value for each in message.values}
        if message.name.endswith('path_tracker'):
            said = values.get('reason', ''), values.get('fault', '')
            self._notices.append(Notice(time, message.message, *said))

    def _statuses(self, clock: Clock) -> list[Notice]:
        """A tracker that only waited, as in passive mode, says nothing about the run."""
        if all(each.status == Status.WAITING for each in self._notices):
            return []
        times = clock.arrived(np.array([each.time for each in self._notices])).tolist()
        return [each._replace(time=time) for each, time in zip(self._notices, times, strict=True)]

    def _readings(self, clock: Clock, arrivals: Array, columns: list[Array]) -> Readings:
        first, settings = self._first, self._parameters.odometry
        assert first
        source, child = first.frame_id.lstrip('/'), first.child_frame_id.lstrip('/')
        asked = self._frame or next((path.frame for *_, path in self._paths.kept if len(path)), '')
        frame = self._transforms.latest.ground(first, asked, self._transforms.static)
        base = settings.base_frame.lstrip('/')
        mount, correction = poses.stated_mount(settings), None
        if base and base != child and not (mount := self._transforms.latest.between(child, base)):
            self._frame_fault = Fault.NO_TRANSFORM.stop(base, child).reason
        if source and frame and source != frame:
            correction = self._transforms.at(arrivals).between(frame, source)
            if not correction:
                self._frame_fault = Fault.NO_TRANSFORM.stop(source, frame).reason
        self._frame = frame if correction else source
        with np.errstate(all='ignore'):
            x, y, yaw, speed, yaw_rate = poses.planar(
                tuple(columns[:7]), tuple(columns[7:]), correction, mount
            )
            yaw[~(np.linalg.norm(columns[3:7], axis=0) > poses.SHORTEST)] = math.nan
        for column in (speed, yaw_rate):
            column[:] = column if column.any() else math.nan  # it was left empty
        return Readings(clock.times, x, y, yaw, speed, yaw_rate, self._angles(arrivals), clock.ages)

    def _angles(self, arrivals: Array) -> Array:
        times, angles = (np.append(-math.inf, each) for each in self._wheels.columns())
        rows = np.searchsorted(times, arrivals, 'right') - 1
        return np.where(arrivals - times[rows] < controls.OLDEST_ANGLE, angles[rows], np.nan)

    def _commands(self, clock: Clock) -> Commands:
        arrivals, stamps, steering, speed = self._drive.columns()
        times = clock.stamped(arrivals, stamps) if arrivals.size else arrivals
        if times is None:
            times = clock.arrived(arrivals)
            if not clock.shared:
                self._notes.append(
                    "the recorder's clock was not the odometry's, so commands are timed by the odometry "
                    'that arrived with them, and the dead times include its latency'
                )
        return Commands(np.maximum.accumulate(times), steering, speed)

    def _orders(self, clock: Clock, arrivals: Array, columns: list[Array]) -> list[Order]:
        paths, orders = self._paths, []
        if paths.count > len(paths.kept):
            self._notes.append(
                f'errors are for an even sample of {len(paths.kept):,} of the {paths.count:,} paths'
            )
        for start, end, path in paths.kept:
            if path.frame and self._frame and path.frame != self._frame:
                row = max(int(np.searchsorted(arrivals, start, 'right')) - 1, 0)
                pose = self._place(path.frame, start, tuple(each[row] for each in columns[:7]))
                if not (pose and math.isfinite(sum(pose))):
                    missing = Fault.NO_TRANSFORM.stop(path.frame, self._frame).reason
                    self._frame_fault = self._frame_fault or missing
                    continue
                path = poses.moved(path, pose)
            start, end = clock.arrived(np.array([start, end])).tolist()
            orders.append(Order(start, end, path))
        return orders

    def _place(self, frame: str, arrival: float, vehicle: Pose) -> Pose | None:
        """Return where the frame of a path was when that came, with the vehicle at this pose."""
        first, tree = self._first, self._transforms.at(arrival)
        assert first
        anchor = self._transforms.static.on_vehicle(frame, first._replace(pose=vehicle))
        if not anchor:
            return tree.between(self._frame, frame)
        outer = tree.between(self._frame, first.frame_id.lstrip('/'))
        return outer and poses.compose(outer, anchor)
