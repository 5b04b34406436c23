"""The simulated vehicle as a node."""

from __future__ import annotations

import math
import time
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry, Path
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage

from path_tracker.errors import InputError
from path_tracker.formats.ros import wire
from path_tracker.formats.ros.controls import read_command
from path_tracker.formats.ros.paths import to_path
from path_tracker.messages import PedalCommand
from path_tracker.nodes import drive, steering_sensor, topics
from path_tracker.nodes.base import Program, stamp
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.numerics import clamp
from path_tracker.path.route import build_route
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.run import starting_pose
from path_tracker.simulation.settings import Settings


class SimulatorNode(Program):
    def __init__(self) -> None:
        super().__init__('simulator')
        self._server = ParameterServer(
            self, Settings, lambda settings: self._plant.configure(settings)
        )
        settings = self._server.values
        self._plant = Plant(settings)
        self._placed, self._steering = not settings.simulator.start_on_path, 0.0
        self._due = time.monotonic()
        self._clock_publisher = (
            topics.publisher(self, Clock, '/clock') if settings.simulator.publish_clock else None
        )
        self._time = 1.0 if self._clock_publisher else self.seconds()
        self._odometry = topics.publisher(self, Odometry, 'odom', QoSProfile(depth=5))
        self._tf = topics.publisher(self, TFMessage, '/tf', QoSProfile(depth=5))
        kind = steering_sensor.TYPES.get(settings.steering_sensor.type)
        self._wheels = kind and topics.publisher(self, kind, 'steering')
        self._reading, self._transform = Odometry(), TransformStamped()
        topics.subscribe(self, drive.TYPES[settings.output.type], 'drive', self._on_drive)
        topics.subscribe(self, PoseWithCovarianceStamped, 'initialpose', self._on_initial_pose)
        if not self._placed:
            self.take_orders(Path, 'path', self._on_path)

    def _on_drive(self, message: Any) -> None:
        command = read_command(message, self._server.values, self._steering)
        if not math.isfinite(sum(command)):
            return
        if not self._clock_publisher:
            self._advance_to(self.seconds())
        if isinstance(command, PedalCommand):
            self._plant.press(command)
        else:
            self._steering = command[0]
            self._plant.command(*command)

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        place, turn = message.pose.pose.position, message.pose.pose.orientation
        if math.isfinite(place.x + place.y + turn.z + turn.w):
            self._plant.reset(place.x, place.y, 2 * math.atan2(turn.z, turn.w))
            self._placed = True

    def _on_path(self, data: bytes, latched: bool) -> None:
        if not self._placed:
            settings = self._server.values
            try:
                route = build_route(to_path(wire.read_path(data), False), settings)
                self._plant.reset(*starting_pose(route, settings.tracked_ahead))
            except InputError as error:
                self.get_logger().warning(f'starting at the origin: {error}')
            self._placed = True

    def _advance_to(self, now: float) -> None:
        if now > self._time:
            self._plant.advance(clamp(now - self._time, 0.0, 1.0))
        self._time = now

    def attend(self) -> float:
        period, wall = 1 / self._server.values.simulator.rate, time.monotonic()
        if wall >= self._due:
            self._due = max(self._due + period, wall)
            self._advance_to(self._time + period if self._clock_publisher else self.seconds())
            self._publish()
        return self._due - time.monotonic()

    def _wheel_message(self, angle: float) -> Any:
        sensor = self._server.values.steering_sensor
        if sensor.type == 'float64':
            return Float64(data=angle)
        return JointState(name=sensor.joint_names, position=[angle] * len(sensor.joint_names))

    def _publish(self) -> None:
        state, own = self._plant.sense(), self._server.values.simulator
        reading, transform = self._reading, self._transform
        reading.header.stamp.sec, reading.header.stamp.nanosec = stamp(self._time)
        if self._clock_publisher:
            self._clock_publisher.publish(Clock(clock=reading.header.stamp))
        if not (self._placed and state):
            return
        if self._wheels and state.steering_angle is not None:
            self._wheels.publish(self._wheel_message(state.steering_angle))
        early = self._plant.time - state.time
        reading.header.stamp.sec, reading.header.stamp.nanosec = stamp(self._time - early)
        reading.header.frame_id, reading.child_frame_id = own.frame_id, own.child_frame_id
        pose, twist = reading.pose.pose, reading.twist.twist
        pose.position.x, pose.position.y = state.x, state.y
        pose.orientation.z, pose.orientation.w = math.sin(state.yaw / 2), math.cos(state.yaw / 2)
        reading.pose.covariance[[0, 7, 35]] = (
            own.position_noise**2,
            own.position_noise**2,
            own.yaw_noise**2,
        )
        twist.linear.x, twist.angular.z = state.speed or 0.0, state.yaw_rate or 0.0
        self._odometry.publish(reading)
        transform.header, transform.child_frame_id = reading.header, own.child_frame_id
        transform.transform.translation.x, transform.transform.translation.y = state.x, state.y
        transform.transform.rotation = pose.orientation
        self._tf.publish(TFMessage(transforms=[transform]))
