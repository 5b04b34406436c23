"""What the two controller nodes share. Either of them can write `drive`, and stop the vehicle."""

from __future__ import annotations

import math
import time
import traceback
from collections.abc import Callable
from typing import TypeVar

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.publisher import Publisher

from path_tracker.lateral.controller import LateralController
from path_tracker.messages import Command, Status
from path_tracker.nodes import drive, topics
from path_tracker.nodes.base import Program, stamp
from path_tracker.nodes.link import Letter, Link
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.parameters import Parameters, owner

Argument = TypeVar('Argument')

PEER_TIMEOUT = 0.2  # s without a letter
WATCHDOG = 0.025  # s between steps when odometry does not bring them
SKEW = 1.0  # s; clocks that differ by more are different clocks
CLOSING = 'the controller is shutting down'


class ControllerNode(Program):
    def __init__(self, role: str) -> None:
        super().__init__(role)
        self.server = ParameterServer(
            self,
            Parameters,
            self._configure,
            lambda name: '' if owner(name) == role else owner(name),
        )
        self.lateral = LateralController(self.server.values)
        self.link = Link(
            self, role, self.server, self.guarded(self._on_letter), self.guarded(self.on_path)
        )
        topics.subscribe(
            self, Odometry, 'odom', self.guarded(self.on_odometry), topics.BEST_EFFORT, raw=True
        )
        self._message = drive.TYPES[self.server.values.output.type]()
        self._drive = topics.publisher(self, type(self._message), 'drive')
        self._status: Publisher | None = None
        self._said: tuple[object, ...] = ()
        self.sent = Command(
            0.0, 0.0, 0.0, Status.WAITING
        )  # the last command on `drive`, by either node
        self.heard_at = -math.inf  # on the ROS clock
        self.stepped_at = time.monotonic()
        self._closed_by = math.inf
        self._clock_seen = (0.0, 0.0)  # the last value of the ROS clock, and when it took it

    def on_odometry(self, data: bytes) -> None:
        raise NotImplementedError

    def on_letter(self, letter: Letter) -> None:
        raise NotImplementedError

    def on_path(self, data: bytes) -> None:
        """The link keeps the path for a restarted peer. Only one node has to read it."""

    def configure(self, parameters: Parameters) -> None:
        self.lateral.configure(parameters)

    def _configure(self, parameters: Parameters) -> None:
        self.configure(parameters)
        self.link.changed(parameters)

    def _on_letter(self, letter: Letter) -> None:
        self.heard_at = self.seconds()
        self.on_letter(letter)

    def guarded(self, callback: Callable[[Argument], None]) -> Callable[[Argument], None]:
        """Turn an unexpected exception into a stop, and then the end of the process."""

        def call(argument: Argument) -> None:
            try:
                callback(argument)
            except Exception:
                if not self.failed:
                    self.get_logger().fatal(
                        f'stopping after an unexpected error\n{traceback.format_exc()}'
                    )
                self.failed = self.closing = True

        return call

    def peer_is_silent(self, now: float) -> bool:
        self.heard_at = min(self.heard_at, now)  # the clock may have stepped back
        return now - self.heard_at > PEER_TIMEOUT

    def write(self, command: Command, now: float) -> None:
        self.sent = command
        if not command.idle:
            drive.fill(self._message, command, self.server.values)
            if header := getattr(self._message, 'header', None):
                header.stamp.sec, header.stamp.nanosec = stamp(now)
            self._drive.publish(self._message)

    def brake_blind(self, dt: float) -> None:
        """Ramp down with the steering held. This needs nothing from controllers that have failed."""
        speed = self.server.values.braked(self.sent.speed, dt)
        self.write(Command(self.sent.steering_angle, speed, 0.0, Status.STOPPED), self.seconds())

    def announce(self, command: Command, path_stamp: str) -> None:
        """Log and latch the status whenever it changes."""
        for note in command.notes:
            self.get_logger().warning(note)
        news = (command.status, command.reason, path_stamp, self.server.values.limits.max_speed)
        if news == self._said:
            return
        text = f'{command.status}: {command.reason}' if command.reason else str(command.status)
        if news[:2] != self._said[:2]:
            if command.status is Status.STOPPED and command.reason != CLOSING:
                self.get_logger().error(text)
            else:
                self.get_logger().info(
                    command.reason if command.reason.startswith('waiting') else text
                )
        self._said = news
        self._status = self._status or topics.publisher(
            self, DiagnosticStatus, 'status', topics.LATCHED
        )
        self._status.publish(
            describe(
                self.get_namespace(), command, {'path_stamp': path_stamp, 'max_speed': news[3]}
            )
        )

    def withdraw_status(self) -> None:
        """Leave `status` to the other node, so that no stale message stays latched here."""
        if self._status:
            self.destroy_publisher(self._status)
        self._status, self._said = None, ()

    def finished(self) -> bool:
        """End when the vehicle has been stopped, or at once if time stands still."""
        if not self.closing:
            return False
        wall, now = time.monotonic(), self.seconds()
        if now != self._clock_seen[0] or self._closed_by == math.inf:
            self._clock_seen = now, wall
        self._closed_by = min(
            self._closed_by, wall + 5 + 2 * abs(self.sent.speed) / self.server.values.limits.braking
        )
        return not self.sent.speed or wall > self._closed_by or wall > self._clock_seen[1] + 0.5

    def finish(self) -> None:
        if not self.sent.idle:
            self.write(Command(self.sent.steering_angle, 0.0, 0.0, Status.STOPPED), self.seconds())
            self._drive.wait_for_all_acked(Duration(seconds=0.3))


def describe(namespace: str, command: Command, values: dict[str, object]) -> DiagnosticStatus:
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if command.status is Status.STOPPED else DiagnosticStatus.OK,
        name=f'{namespace.rstrip("/")}/path_tracker'.lstrip('/'),
        message=str(command.status),
        values=[
            KeyValue(key=key, value=str(value))
            for key, value in {'reason': command.reason, **values}.items()
        ],
    )
