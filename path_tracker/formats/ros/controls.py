"""Read a command, or the wheels' angle, from any message that may carry it."""

from __future__ import annotations

import math
from typing import Any

from path_tracker.messages import PedalCommand
from path_tracker.parameters import Parameters

OLDEST_ANGLE = 0.1  # s; an older angle of the wheels does not belong to the next odometry


def body(message: Any) -> Any:
    """Return a command without its header."""
    return getattr(message, 'drive', None) or getattr(message, 'twist', message)


def read_command(
    message: Any, parameters: Parameters, steering: float
) -> tuple[float, float] | PedalCommand:
    """Return the steering angle and the speed, as a base would. `steering` stays if none is implied."""
    if hasattr(message, 'axes'):
        wheel, throttle, brake = [*message.axes, 0.0, 0.0, 0.0][:3]
        return PedalCommand(wheel, throttle, brake, any(message.buttons[:1]))
    if hasattr(command := body(message), 'speed'):
        return command.steering_angle, command.speed
    speed, turn, meaning = command.linear.x, command.angular.z, parameters.output.angular_z
    if meaning == 'yaw_rate':
        return math.atan(turn * parameters.vehicle.wheelbase / speed) if speed else steering, speed
    return -turn if meaning == 'signed_steering_angle' and speed < 0 else turn, speed


def overhear(message: Any, parameters: Parameters, steering: float) -> tuple[float, float | None]:
    """The same for one who only learns from it. Pedals ask for no speed."""
    command = read_command(message, parameters, steering)
    if not isinstance(command, PedalCommand):
        return command
    side = -1 if parameters.pedals.invert_steering else 1
    return side * float(command.steering) * parameters.vehicle.max_steering_angle, None


def wheel_angle(message: Any, joints: list[str]) -> float | None:
    """Read a Float64 or a JointState. Other joints may share the topic, and give None."""
    if hasattr(message, 'data'):
        return float(message.data)
    positions = dict(zip(message.name, message.position, strict=False))
    if not all(name in positions for name in joints):
        return None
    return bicycle_angle([positions[name] for name in joints])


def bicycle_angle(wheels: list[float]) -> float:
    """Ackermann's wheels have the mean cotangent of the bicycle's. Near straight, any mean will do."""
    if not math.isfinite(sum(wheels)) or min(wheels) * max(wheels) <= 0:
        return sum(wheels) / len(wheels)
    return math.atan(len(wheels) / sum(1 / math.tan(each) for each in wheels))
