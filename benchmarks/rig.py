"""A vehicle on real ROS topics, with the controllers as real processes. The ROS tests use it too."""

from __future__ import annotations

import itertools
import math
import os
import pathlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile

import path_tracker
from path_tracker.formats.ros import wire
from path_tracker.formats.ros.controls import read_command
from path_tracker.messages import PedalCommand
from path_tracker.nodes import drive, topics
from path_tracker.nodes.base import stamp
from path_tracker.parameters import LATERAL, LONGITUDINAL, schema
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.settings import Settings

# Fast DDS drops a reply if it has yet to discover the client, so a call is made again.
ASKINGS, PATIENCE = 3, 10.0  # times, and s for each

_NUMBERS = itertools.count()


class Heard(NamedTuple):
    time: float  # on the monotonic clock
    steering: float
    speed: float
    latency: float  # since the last odometry was sent
    message: Any


class Rig:
    """It only runs inside `run` and `until`. The vehicle holds its last command for ever."""

    def __init__(self, values: dict[str, Any], odometry_qos: QoSProfile = topics.RELIABLE) -> None:
        self.values, self.settings = values, schema.build(Settings, values)
        self.plant: Any = Plant(self.settings)
        self.namespace = f'/rig{os.getpid()}_{next(_NUMBERS)}'
        self.context = rclpy.Context()
        rclpy.init(
            args=[],
            context=self.context,
            signal_handler_options=rclpy.signals.SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            'vehicle',
            context=self.context,
            namespace=self.namespace,
            start_parameter_services=False,
        )
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.commands: list[Heard] = []
        self.statuses: list[dict[str, str]] = []
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.clock: Callable[[], float] = time.time
        self.sensor: Callable[[Odometry], Odometry | None] = lambda message: message
        self.held = False  # something keeps the vehicle from moving
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = pathlib.Path(self._temporary.name)
        self._time: float | None = None
        self._due = self._sensed_at = time.monotonic()
        self._publishers = {
            'odom': topics.publisher(self.node, Odometry, 'odom', odometry_qos),
            'path': topics.publisher(self.node, Path, 'path'),
        }
        topics.subscribe(
            self.node,
            drive.TYPES[self.settings.output.type],
            'drive',
            self._on_drive,
            QoSProfile(depth=100),
        )
        self.listen(
            DiagnosticStatus,
            'status',
            lambda message: self.statuses.append(
                {'status': message.message, **{each.key: each.value for each in message.values}}
            ),
            topics.LATCHED,
        )

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()
            process.wait()
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)
        self._temporary.cleanup()

    def start(
        self,
        *executables: str,
        values: dict[str, Any] | None = None,
        prelude: str = '',
        module: str = 'path_tracker.nodes.main',
    ) -> None:
        """Start nodes, by default both controllers. `prelude` is code that their processes run first."""
        for executable in executables or (LATERAL, LONGITUDINAL):
            file = self.folder / f'{executable}.yaml'
            file.write_text(
                yaml.safe_dump(
                    {'/**': {'ros__parameters': self.values if values is None else values}}
                )
            )
            with file.with_suffix('.log').open('ab') as log:
                self.processes[executable] = subprocess.Popen(
                    [
                        sys.executable,
                        '-c',
                        f'{prelude}\nimport sys, {module} as main; sys.exit(main.{executable}())',
                        '--ros-args',
                        '--params-file',
                        str(file),
                        '-r',
                        f'__ns:={self.namespace}',
                    ],
                    stdout=log,
                    stderr=log,
                    cwd=pathlib.Path(__file__).parent.parent,
                )

    def log(self, executable: str = '*') -> str:
        return ''.join(file.read_text() for file in sorted(self.folder.glob(f'{executable}.log')))

    def listen(
        self,
        kind: Any,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile = topics.RELIABLE,
    ) -> None:
        topics.subscribe(self.node, kind, topic, callback, qos)

    def publish(
        self, kind: Any, topic: str, message: Any, qos: QoSProfile = topics.RELIABLE
    ) -> None:
        if topic not in self._publishers:
            self._publishers[topic] = topics.publisher(self.node, kind, topic, qos)
        self._publishers[topic].publish(message)

    def insist(self, kind: Any, topic: str, message: Any, condition: Callable[[], object]) -> None:
        """Repeat a message until it has its effect, since one sent before discovery is lost."""
        self.until(lambda: self.publish(kind, topic, message) or self.run(0.1) or condition())

    def send_path(self, path: path_tracker.Path, frame: str = 'map', listeners: int = 0) -> None:
        self.until(lambda: self._publishers['path'].get_subscription_count() >= listeners)
        table = wire.planar_poses(
            path.xy,
            0.0 if path.yaw is None else path.yaw,
            0.0 if path.speed is None else path.speed,
        )
        self.publish(Path, 'path', wire.write_path(wire.Poses(stamp(self.clock()), frame, table)))

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        client = self.node.create_client(kind, service)
        try:
            self.until(client.service_is_ready)
            self.run(0.1)  # for the reply's route to be discovered too
            for _ in range(ASKINGS):
                future, due = client.call_async(kind.Request(**fields)), time.monotonic() + PATIENCE
                while not future.done() and time.monotonic() < due:
                    self.turn()
                if future.done():
                    return future.result()
            raise TimeoutError(f'{service} did not answer\n{self.log()}')
        finally:
            self.node.destroy_client(client)

    def set(self, node: str, name: str, value: Any) -> Any:
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f'{node}/set_parameters', parameters=[parameter]).results[0]

    def get(self, node: str, *names: str) -> list[Any]:
        return [
            parameter_value_to_python(value)
            for value in self.call(
                GetParameters, f'{node}/get_parameters', names=list(names)
            ).values
        ]

    @property
    def status(self) -> str:
        return '{status}: {reason}'.format(**self.statuses[-1]) if self.statuses else ''

    def run(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end, seconds + 30)

    def until(self, condition: Callable[[], object], timeout: float = 30.0) -> None:
        end = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > end:
                raise TimeoutError(
                    f'status {self.status!r}, speed {self.plant.speed:.2f}\n{self.log()}'
                )
            self.turn()

    def turn(self) -> None:
        if time.monotonic() >= self._due:
            self._due = max(self._due + 1 / self.settings.simulator.rate, time.monotonic())
            if message := self.sensor(self._odometry()):
                self._sensed_at = time.monotonic()
                self.publish(Odometry, 'odom', message)
        self.executor.spin_once(timeout_sec=max(self._due - time.monotonic(), 0.0))

    def _advance(self) -> float:
        now = self.clock()
        if self._time is not None and 0 < now - self._time < 5:
            pose = self.plant.x, self.plant.y, self.plant.yaw
            self.plant.advance(now - self._time)
            if self.held:
                (self.plant.x, self.plant.y, self.plant.yaw), self.plant.speed = pose, 0.0
        self._time = now
        return now

    def obey(self, steering: float, speed: float) -> None:
        """Take a command that does not come on `drive`, as from a joystick."""
        self._advance()
        self.plant.command(steering, speed)

    def _odometry(self) -> Odometry:
        message = Odometry(child_frame_id='base_link')
        message.header.stamp.sec, message.header.stamp.nanosec = stamp(self._advance())
        message.header.frame_id = 'map'
        state, pose, twist = self.plant.sense(), message.pose.pose, message.twist.twist
        pose.position.x, pose.position.y = state.x, state.y
        pose.orientation.z, pose.orientation.w = math.sin(state.yaw / 2), math.cos(state.yaw / 2)
        twist.linear.x, twist.angular.z = state.speed, state.yaw_rate
        return message

    def _on_drive(self, message: Any) -> None:
        now = time.monotonic()
        command = read_command(
            message, self.settings, self.commands[-1].steering if self.commands else 0.0
        )
        self._advance()
        if isinstance(command, PedalCommand):
            self.plant.press(command)
        else:
            self.plant.command(*command)
        self.commands.append(Heard(now, command[0], command[1], now - self._sensed_at, message))
