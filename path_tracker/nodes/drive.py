"""The messages that can carry a command."""

from __future__ import annotations

import math
from typing import Any

from ackermann_msgs.msg import AckermannDrive, AckermannDriveStamped
from geometry_msgs.msg import Twist, TwistStamped
from sensor_msgs.msg import Joy

from path_tracker.formats.ros import controls
from path_tracker.messages import Command, PedalCommand
from path_tracker.nodes.base import stamp
from path_tracker.parameters import Parameters

TYPES = {
    'ackermann_stamped': AckermannDriveStamped,
    'ackermann': AckermannDrive,
    'twist': Twist,
    'twist_stamped': TwistStamped,
    'pedals': Joy,
}


def set_stamp(message: Any, now: float) -> None:
    """Only some of the TYPES have a header."""
    if header := getattr(message, 'header', None):
        header.stamp.sec, header.stamp.nanosec = stamp(now)


def fill(message: Any, command: Command, parameters: Parameters) -> None:
    """Write a command into a message of one of the TYPES."""
    if isinstance(message, Joy):
        pedals = command.pedals or PedalCommand(0.0, 0.0, parameters.pedals.hold_brake, False)
        message.axes, message.buttons = list(pedals[:3]), [int(pedals.reverse)]
    elif isinstance(body := controls.body(message), Twist):
        angle, meaning = command.steering_angle, parameters.output.angular_z
        body.linear.x = command.speed
        if meaning == 'yaw_rate':
            body.angular.z = command.speed * math.tan(angle) / parameters.vehicle.wheelbase + 0.0
        else:
            body.angular.z = (
                -angle if meaning == 'signed_steering_angle' and command.speed < 0 else angle
            )
    else:
        body.steering_angle, body.speed = command.steering_angle, command.speed
        limits, send = parameters.limits, parameters.output.send_limits
        braking = command.acceleration * command.speed <= 0
        body.acceleration = send * (limits.max_deceleration if braking else limits.max_acceleration)
        body.jerk, body.steering_angle_velocity = (
            send * limits.jerk,
            send * parameters.vehicle.rate_limit,
        )
