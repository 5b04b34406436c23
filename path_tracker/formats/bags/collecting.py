"""Keep what each topic of a bag holds, in little memory, as its messages go by."""

from __future__ import annotations

import math
import zlib
from array import array
from typing import Any

import numpy as np

from path_tracker.formats.bags.storage import NANO, Topic, decode
from path_tracker.formats.bags.topics import TRAJECTORY
from path_tracker.formats.ros import controls, wire
from path_tracker.formats.ros.paths import to_path
from path_tracker.formats.ros.poses import Pose, Tree
from path_tracker.numerics import Array
from path_tracker.parameters import Parameters
from path_tracker.path.waypoints import Path

MOST_PATHS, MOST_POINTS = 2000, 1_500_000  # of a planner's, that are kept


class Rows:
    """Numbers, with the time of arrival first."""

    def __init__(self, width: int) -> None:
        self._values, self._width = array('d'), 1 + width

    def add(self, *row: float) -> None:
        self._values.extend(row)

    def columns(self) -> Array:
        return np.frombuffer(self._values).reshape(-1, self._width).T


class Odometry:
    """The stamp, the pose, the speed and the yaw rate, for each pair of frames."""

    def __init__(self, start_ns: int, parameters: Parameters) -> None:
        self._start, self._output = start_ns * NANO, parameters.output
        self._kinds: dict[tuple[str, str], tuple[wire.Reading, Rows]] = {}
        self._last = '', '', -math.inf

    def take(self, time: float, reading: wire.Reading) -> None:
        frames, clock = (reading.frame_id, reading.child_frame_id), reading.stamp or time
        if frames != self._last[:2] or not self._output.is_too_soon(clock - self._last[2]):
            self._last = *frames, clock
            if frames not in self._kinds:
                self._kinds[frames] = reading, Rows(10)
            stamp = reading.stamp - self._start if reading.stamp else math.nan
            self._kinds[frames][1].add(
                time, stamp, *reading.pose, reading.twist[0], reading.twist[5]
            )

    def commonest(self) -> tuple[wire.Reading | None, Array, int]:
        """Return the first reading and the columns in the usual frames, and how many were in others."""
        tables = [(first, rows.columns()) for first, rows in self._kinds.values()]
        first, table = max(
            tables, key=lambda each: each[1].size, default=(None, Rows(10).columns())
        )
        return first, table, sum(each.shape[1] for _, each in tables) - table.shape[1]


class Drive(Rows):
    """The stamp, the steering angle and the speed."""

    def __init__(self, start_ns: int, parameters: Parameters) -> None:
        super().__init__(3)
        self._start_ns, self._parameters, self._steering = start_ns, parameters, 0.0

    def take(self, topic: Topic, time: float, data: bytes) -> None:
        message, stamp = decode(data, topic), math.nan
        steering, speed = controls.overhear(message, self._parameters, self._steering)
        if header := getattr(message, 'header', None):
            stamp = (header.stamp.sec * 10**9 + header.stamp.nanosec - self._start_ns) * NANO
        if math.isfinite(steering + (speed or 0.0)):
            self._steering = steering
            self.add(time, stamp, steering, math.nan if speed is None else speed)


class Wheels(Rows):
    def __init__(self, joints: list[str]) -> None:
        super().__init__(1)
        self._joints = joints

    def take(self, topic: Topic, time: float, data: bytes) -> None:
        if (angle := controls.wheel_angle(decode(data, topic), self._joints)) is not None:
            self.add(time, angle)


class Transforms:
    """It keeps the history of the transforms that some frames hang from, and the last of any other."""

    def __init__(self) -> None:
        self.static, self.latest = Tree(), Tree()
        self.followed: set[str] = set()
        self._histories: dict[str, Rows] = {}

    def take(self, topic: Topic, time: float, data: bytes) -> None:
        message = decode(data, topic)
        self.latest.add(message)
        if topic.name.endswith('tf_static'):
            self.static.add(message)
        for each in message.transforms:
            if (child := each.child_frame_id.lstrip('/')) in self.followed:
                parent, pose = self.latest.parents[child]
                self.followed.update(self.latest.chain(parent))
                if child not in self.static.parents:
                    self._histories.setdefault(child, Rows(7)).add(time, *pose)

    def at(self, arrivals: Array | float) -> Tree:
        """Return the tree with the newest transforms at these times. Before the first, they are NaN."""
        tree = Tree()
        tree.parents = dict(self.latest.parents)
        for child, history in self._histories.items():
            columns = history.columns()
            rows = np.searchsorted(columns[0], arrivals, 'right') - 1
            pose: Pose = tuple(np.where(rows < 0, np.nan, columns[1:, rows]))
            tree.parents[child] = tree.parents[child][0], pose
        return tree


class Paths:
    """Of very many it keeps an even sample, each with the time for which it held."""

    def __init__(self, speed_from_z: bool) -> None:
        self.kept: list[list[Any]] = []  # the start, the end, and a Path that names its frame
        self.count = self._points = self._name = 0
        self._stride, self._speed_from_z = 1, speed_from_z

    def take(self, topic: Topic, time: float, data: bytes) -> None:
        path = read_path(data, topic, self._speed_from_z)
        name = zlib.crc32(path.xy.tobytes(), zlib.crc32(path.frame.encode())) + 1
        if name == self._name:
            return
        if self.kept and self.kept[-1][1] == math.inf:
            self.kept[-1][1] = time
        if not self.count % self._stride:
            self.kept.append([time, math.inf, path])
            self._points += len(path)
        self.count, self._name = self.count + 1, name
        if len(self.kept) > MOST_PATHS or (self._points > MOST_POINTS and len(self.kept) > 1):
            self.kept, self._stride = self.kept[::2], 2 * self._stride
            self._points = sum(len(each[2]) for each in self.kept)


def read_path(data: bytes, topic: Topic, speed_from_z: bool) -> Path:
    message = wire.read_path(wire.TRAJECTORY * (topic.type == TRAJECTORY) + data)
    path = to_path(message, speed_from_z)
    path.frame = message.frame_id.lstrip('/')
    return path
