"""What the two controller nodes share. Either of them can write `drive`, and stop the vehicle."""

from __future__ import annotations

import math
import time
import traceback
from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

from nav_msgs.msg import Odometry, Path
from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64
from trajectory_msgs.msg import MultiDOFJointTrajectory

from path_tracker.errors import InputError
from path_tracker.formats.ros import wire
from path_tracker.messages import Command
from path_tracker.nodes import drive, topics
from path_tracker.nodes.base import Program
from path_tracker.nodes.link import Link
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.nodes.status import StatusPublisher
from path_tracker.parameters import LATERAL, Parameters, owner
from path_tracker.supervision.failover import Side
from path_tracker.supervision.link import PlanPacket, ReportPacket
from path_tracker.supervision.sharing import Holdings

Arguments = ParamSpec('Arguments')
OwnSide = TypeVar('OwnSide', bound=Side)

WATCHDOG = 0.025  # s between steps when odometry does not bring them
WINDING_DOWN = 5.0  # s that a process is given to end, on top of twice the braking time
STOPPED_CLOCK = 0.5  # s after which a clock that has not moved is not waited for


class ControllerNode(Program, Generic[OwnSide]):
    """It only reads messages, calls its side of the failover, and publishes."""

    def __init__(self, role: str, make_side: Callable[[Parameters], OwnSide]) -> None:
        super().__init__(role)
        self.server = ParameterServer(
            self,
            Parameters,
            self.configure,
            lambda name: '' if owner(name) == role else owner(name),
        )
        self.side = make_side(self.server.values)
        self._link = Link(self, role, self.guarded(self.on_packet), self.guarded(self._on_offer))
        self.take_orders(Path, 'path', self.guarded(self._on_path))
        self.take_orders(MultiDOFJointTrajectory, 'trajectory', self.guarded(self._on_trajectory))
        self.take_orders(Float64, 'speed_limit', self.on_speed_limit)
        on_odometry, sampled = self.guarded(self.on_odometry), role != LATERAL
        topics.subscribe(self, Odometry, 'odom', on_odometry, topics.BEST_EFFORT, True, sampled)
        self._message = drive.TYPES[self.server.values.output.type]()
        self._drive = topics.publisher(self, type(self._message), 'drive')
        self.status = StatusPublisher(self)
        self.stepped_at = time.monotonic()
        self._closed_by = math.inf
        self._clock_seen = (0.0, 0.0)  # the last value of the ROS clock, and when it took it

    def on_odometry(self, data: bytes) -> None:
        raise NotImplementedError

    def on_packet(self, text: str) -> None:
        raise NotImplementedError

    def on_failure(self) -> None:
        raise NotImplementedError

    def on_new_path(self) -> None:
        """Both nodes keep the path for a restarted peer. Only one has to read it."""

    def on_speed_limit(self, data: bytes, latched: bool) -> None:
        try:
            self.side.take_speed_limit(
                deserialize_message(data, Float64).data, latched, self.seconds()
            )
        except InputError as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5)

    def _on_path(self, data: bytes, latched: bool) -> None:
        if self.side.shared.take_path(data, latched, wire.is_empty_path(data), self.seconds()):
            self.on_new_path()

    def _on_trajectory(self, data: bytes, latched: bool) -> None:
        self._on_path(wire.TRAJECTORY + data, latched)

    def _on_offer(self, data: bytes) -> None:
        if self.side.shared.take_offer(data):
            self.on_new_path()

    def configure(self, parameters: Parameters) -> None:
        self.side.configure(parameters, self.server.adopting)

    def merge(self, holdings: Holdings) -> None:
        if values := self.side.shared.merge(holdings):
            self.server.adopt(values)

    def send(self, packet: ReportPacket | PlanPacket | None, now: float) -> None:
        self._link.send(packet, self.side.shared.offer(now))

    def guarded(self, callback: Callable[Arguments, None]) -> Callable[Arguments, None]:
        """Turn an unexpected exception into a stop, and then the end of the process."""

        def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> None:
            try:
                callback(*arguments, **named)
            except Exception:
                if not self.failed:
                    self.failed = True
                    self.on_failure()
                    self.get_logger().fatal(
                        f'stopping after an unexpected error\n{traceback.format_exc()}'
                    )

        return call

    def close(self) -> None:
        self.closing = self.side.closing = True

    def write(self, command: Command | None, now: float) -> None:
        if command and not command.idle:
            drive.fill(self._message, command, self.server.values)
            drive.set_stamp(self._message, now)
            self._drive.publish(self._message)

    def finished(self) -> bool:
        """End when the vehicle has been stopped, or at once if time stands still."""
        if not self.closing:
            return False
        wall, now, speed = time.monotonic(), self.seconds(), abs(self.side.sent.speed)
        if now != self._clock_seen[0] or self._closed_by == math.inf:
            self._clock_seen = now, wall
        braking = speed / self.server.values.limits.braking
        self._closed_by = min(self._closed_by, wall + WINDING_DOWN + 2 * braking)
        return not speed or wall > min(self._closed_by, self._clock_seen[1] + STOPPED_CLOCK)

    def finish(self) -> None:
        if command := self.side.last_word():
            self.write(command, self.seconds())
            topics.flush(self._drive)
