"""Save the route that a vehicle drives."""

from __future__ import annotations

import contextlib
import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from nav_msgs.msg import Odometry as OdometryMessage
from rclpy.qos import qos_profile_sensor_data

from path_tracker.errors import InputError
from path_tracker.formats.recording import SPACING, Recording
from path_tracker.formats.ros import wire
from path_tracker.nodes import topics
from path_tracker.nodes.base import Program
from path_tracker.nodes.frames import UNHEARD, Frames
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.parameters.schema import number, option
from path_tracker.parameters.wiring import Odometry


@dataclass(frozen=True)
class Target:
    odometry: Odometry  # the controllers' own, so that both mean the same point of the vehicle
    file: str = option('', 'A new CSV file. By default it is named after the time.', live=False)
    frame_id: str = option(
        '', "The frame to record in. By default it is the odometry's.", live=False
    )
    spacing: float = number(SPACING, 0.005, 100, 'm', 'Distance between the points.', live=False)


class PathRecorder(Program):
    def __init__(self) -> None:
        super().__init__('path_recorder')
        self._server, self._frames = ParameterServer(self, Target), Frames(self)
        self._file = self._server.values.file or time.strftime('path_%Y-%m-%d_%H-%M-%S.csv')
        self._recording = Recording(self._file, self._server.values.spacing)
        self._backlog: deque[wire.Reading] = deque()  # kept while TF is being discovered
        self._left_out = 0  # readings that were not finite, or that no transform placed
        topics.subscribe(
            self, OdometryMessage, 'odom', self._on_odometry, qos_profile_sensor_data, raw=True
        )
        self.get_logger().info(f'recording to {self._file}; Ctrl-C ends it')

    def _on_odometry(self, data: bytes) -> None:
        if not self.closing:
            self._backlog.append(wire.read_odometry(data))

    def attend(self) -> float:
        while self._backlog and not self.failed:
            self._record(self._backlog[0])
            if self._frames.stop is UNHEARD:
                break
            self._backlog.popleft()
        return super().attend()

    def finished(self) -> bool:
        return self.closing and (self.failed or not self._backlog)

    def _record(self, reading: wire.Reading) -> None:
        target = self._server.values
        recording = self._recording  # its frame holds, even if the odometry's changes
        frame = recording.frame or (target.frame_id or reading.frame_id).lstrip('/')
        state = self._frames.state(reading, frame, target.odometry, self.seconds())
        if stop := self._frames.stop:
            self.get_logger().warning(stop.reason, throttle_duration_sec=5)
        if state is None or not math.isfinite(state.x + state.y + state.yaw):
            self._left_out += stop is not UNHEARD
            return
        if not recording.count:
            recording.frame = frame
            self.get_logger().info(f'the frame is {frame or "not named"}', once=True)
        with self._writing():  # the size of the twist is right whatever its sign and frame
            recording.add(state.x, state.y, state.yaw, math.hypot(*reading.twist[:2]))

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.get_logger().error(str(error))
            self.failed = True

    def finish(self) -> None:
        with self._writing():
            self._recording.close()
        if self._left_out:
            self.get_logger().warning(
                f'left out {self._left_out} readings, which were not finite or had no transform'
            )
        self.get_logger().info(f'saved {self._recording.count} points to {self._file}')
