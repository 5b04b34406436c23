"""What comes in from the sensors, and what goes out to the base."""

from __future__ import annotations

from dataclasses import dataclass

from path_tracker.errors import InputError
from path_tracker.parameters.schema import AUTO, number, option


@dataclass(frozen=True)
class Odometry:
    timeout: float | None = number(
        AUTO,
        0.02,
        5,
        's',
        'Stop when the newest pose is older. Auto is the time to drive 0.75 wheelbases or 0.5 m, '
        'whichever is more: at least 0.2 s or 2.5 periods, and at most 1 s.',
    )
    max_position_std: float | None = number(
        AUTO,
        0.001,
        1e6,
        'm',
        'Stop when a pose reports more uncertainty. Auto is path.max_error, but ignores a constant '
        'covariance, and that of dead reckoning which TF corrects.',
    )
    transform_timeout: float | None = number(
        AUTO,
        0.05,
        1e6,
        's',
        "In ROS, stop when the transform to the path's frame has not changed for "
        'this long. Auto is 1 to 2.5 s, by its period and how far ahead it is dated.',
    )
    base_frame: str = option(
        '', 'In ROS, the TF frame of the rear axle. If set, odometry is moved there through TF.'
    )
    offset_x: float | None = number(
        AUTO,
        -30,
        30,
        'm',
        'How far the reported point is ahead of the rear axle. The nodes move odometry back by this '
        'much; a State has to be moved already. Auto learns it, as vehicle.pose_ahead.',
    )
    offset_y: float = number(0.0, -10, 10, 'm', 'In ROS, the same to the left.')
    offset_z: float = number(0.0, -10, 10, 'm', 'In ROS, the same above.')

    @property
    def at_rear_axle(self) -> bool:
        """Whether the pose is known to be the rear axle's, once the given offset is taken off."""
        return self.offset_x is not None or bool(self.base_frame)

    @property
    def known_offset(self) -> float:
        """How far back along its heading the pose has been moved, unless TF did that."""
        return 0.0 if self.base_frame else self.offset_x or 0.0


@dataclass(frozen=True)
class SteeringSensor:
    type: str = option(
        'none',
        "In ROS, the message on `steering`, which gives the front wheels' angle in radians.",
        ('none', 'joint_state', 'float64'),
        live=False,
    )
    joints: str = option(
        '', "A JointState's steering joint, or both wheels' with a comma between.", live=False
    )

    def __post_init__(self) -> None:
        if self.type == 'joint_state' and not self.joint_names:
            raise InputError('steering_sensor.type joint_state needs steering_sensor.joints')

    @property
    def joint_names(self) -> list[str]:
        return [name.strip() for name in self.joints.split(',') if name.strip()]


@dataclass(frozen=True)
class Output:
    type: str = option(
        'ackermann_stamped',
        'The message on `drive`.',
        ('ackermann_stamped', 'ackermann', 'twist', 'twist_stamped', 'pedals'),
        live=False,
    )
    angular_z: str = option(
        'yaw_rate',
        "What a Twist's angular.z holds. The last is the angle, negated in reverse.",
        ('yaw_rate', 'steering_angle', 'signed_steering_angle'),
    )
    send_limits: bool = option(
        False, "Fill an Ackermann message's acceleration, jerk and steering_angle_velocity."
    )
    dead_man: bool = option(
        False,
        'The base ignores `drive` unless someone holds a button, so standing still is no fault.',
    )
    max_rate: float = number(100.0, 20, 1000, 'Hz', 'In ROS, faster odometry is thinned to this.')

    def is_too_soon(self, since_last: float) -> bool:
        """Whether to pass over a reading. One that is a little early is not, or every other would be."""
        return 0 < since_last < 0.75 / self.max_rate

    @property
    def steers_at_rest(self) -> bool:
        return not (self.type.startswith('twist') and self.angular_z == 'yaw_rate')


@dataclass(frozen=True)
class Pedals:
    gain: float = number(0.4, 0.01, 10, 's/m', 'Pedal per unit of speed error.')
    integral_gain: float = number(
        1.0, 0, 10, '1/m', 'The grade is learned in about gain / integral_gain seconds.'
    )
    dead_zone: float = number(0.02, 0, 0.5, '', 'The vehicle coasts when the pedal is smaller.')
    full_throttle: float = number(4.0, 0.1, 50, 'm/s²', 'Acceleration at full throttle, roughly.')
    full_brake: float = number(8.0, 0.1, 50, 'm/s²', 'Deceleration at full brake, roughly.')
    hold_brake: float = number(0.5, 0.05, 1, '', 'Brake held at rest.')
    invert_steering: bool = option(False, 'Make right positive, as game engines have it.')
