"""Every controller parameter, once: default, range, unit and advice."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from path_tracker.errors import InputError
from path_tracker.numerics import GRAVITY
from path_tracker.schema import AUTO, REQUIRED, number, option

LAWS = ('mpc', 'lqr', 'stanley', 'pure_pursuit', 'blend')
LATERAL, LONGITUDINAL = 'lateral_controller', 'longitudinal_controller'


def owner(name: str) -> str:
    """Return the node on which a parameter is changed. The other one follows."""
    return (
        LONGITUDINAL
        if name.partition('.')[0] in ('limits', 'path', 'speed', 'start_enabled')
        else LATERAL
    )


@dataclass(frozen=True)
class Vehicle:
    wheelbase: float = number(REQUIRED, 0.05, 20, 'm', 'Distance between the axles.')
    max_steering_angle: float = number(REQUIRED, 0.05, 1.4, 'rad', 'Largest front wheel angle.')
    max_steering_rate: float | None = number(
        AUTO,
        0.02,
        50,
        'rad/s',
        'Fastest turning of the wheels. Auto is 1.2 m / wheelbase, within 0.3 and 3.',
    )
    min_speed: float = number(
        0.0, 0, 3, 'm/s', "The motor's dead band: it ignores slower commands."
    )

    steering_delay: float | None = number(AUTO, 0, 0.8, 's', 'Steering dead time. Learned.')
    steering_time_constant: float | None = number(AUTO, 0.01, 2, 's', 'Steering lag. Learned.')
    steering_lock_time: float | None = number(
        AUTO, 0, 70, 's', 'The least time in which the steering really turns to full lock. Learned.'
    )
    steering_dead_band: float | None = number(
        AUTO, 0, 0.08, 'rad', 'The servo or valve ignores smaller errors. Learned.'
    )
    steering_play: float | None = number(
        AUTO, 0, 0.15, 'rad', 'Free play in the linkage, from end to end. Learned.'
    )
    steering_step: float | None = number(
        AUTO, 0, 0.1, 'rad', 'The servo moves in steps of this size; 0 is smoothly. Learned.'
    )
    steering_step_edge: float | None = number(
        AUTO, -0.05, 0.05, 'rad', 'A command at which it changes step. Learned.'
    )
    steering_offset: float | None = number(
        AUTO, -0.15, 0.15, 'rad', 'Wheel angle at a zero command. Learned.'
    )
    steering_gain: float | None = number(
        AUTO, 0.5, 1.6, '', 'Wheel angle per commanded angle. Learned.'
    )
    steering_asymmetry: float | None = number(
        AUTO, -0.4, 0.4, '', 'Share by which the gain is higher left and lower right. Learned.'
    )
    steering_softening: float | None = number(
        AUTO, -0.4, 0.9, '', 'At full lock the gain is divided by 1 plus this. Learned.'
    )
    understeer: float | None = number(
        AUTO, -0.002, 0.05, 'rad/(m/s²)', 'Extra wheel angle per lateral acceleration. Learned.'
    )
    rear_slip: float | None = number(
        AUTO, 0.0005, 0.06, 'rad/(m/s²)', 'Rear slip angle per lateral acceleration. Learned.'
    )
    load_transfer: float | None = number(
        AUTO, 0, 0.1, '1/(m/s²)', 'Share of grip that acceleration moves to the rear. Learned.'
    )
    tyre_saturation: float | None = number(
        AUTO, 0, 3, '', 'Share by which slip exceeds linear at 1 g. Learned.'
    )
    inertia_ratio: float | None = number(
        AUTO, 0.2, 2, '', 'Yaw inertia over mass times both axle distances. Learned.'
    )
    speed_delay: float | None = number(AUTO, 0, 0.8, 's', 'Drive dead time. Learned.')
    speed_time_constant: float | None = number(AUTO, 0.02, 3, 's', 'Drive lag. Learned.')
    speed_gain: float | None = number(AUTO, 0.6, 1.5, '', 'Speed per commanded speed. Learned.')
    pose_ahead: float | None = number(
        AUTO, -30, 30, 'm', 'How far the pose is ahead of the rear axle, if not given. Learned.'
    )
    pose_delay: float | None = number(
        AUTO, -0.2, 0.4, 's', 'How much older the pose is than the twist. Learned.'
    )
    heading_offset: float | None = number(
        AUTO, -0.45, 0.45, 'rad', 'True heading minus the reported one. Learned.'
    )
    heading_delay: float | None = number(
        AUTO, -0.3, 0.8, 's', 'How much older the heading is than the position. Learned.'
    )
    course_share: float | None = number(
        AUTO, 0, 1, '', '0 for a true heading, 1 for the course over ground. Learned.'
    )
    speedometer_gain: float | None = number(
        AUTO, 0.7, 1.4, '', "The twist's speed per true speed. Learned."
    )
    steering_sensor_offset: float | None = number(
        AUTO, -0.3, 0.3, 'rad', "The steering sensor's reading straight ahead. Learned."
    )
    steering_sensor_gain: float | None = number(
        AUTO, 0.6, 1.5, '', 'Its reading per wheel angle. Learned.'
    )

    mass: float | None = number(
        AUTO, 0.1, 1e5, 'kg', 'Needed only with yaw_inertia or a cornering stiffness.'
    )
    centre_of_mass: float = number(
        0.5, 0.1, 0.9, '', 'Its distance ahead of the rear axle, as a share of the wheelbase.'
    )
    yaw_inertia: float | None = number(AUTO, 1e-4, 1e7, 'kg m²', 'Starts inertia_ratio.')
    front_cornering_stiffness: float | None = number(
        AUTO, 1, 1e7, 'N/rad', 'Of the whole axle. Starts understeer.'
    )
    rear_cornering_stiffness: float | None = number(
        AUTO, 1, 1e7, 'N/rad', 'Of the whole axle. Starts rear_slip.'
    )

    def __post_init__(self) -> None:
        for name in ('yaw_inertia', 'front_cornering_stiffness', 'rear_cornering_stiffness'):
            if self.mass is None and getattr(self, name) is not None:
                raise InputError(f'vehicle.{name} needs vehicle.mass')

    @cached_property
    def rate_limit(self) -> float:
        return self.max_steering_rate or min(max(1.2 / self.wheelbase, 0.3), 3.0)

    @cached_property
    def corridor(self) -> float:
        """How far a vehicle of this size may stray from its path, unless the user says."""
        return max(0.5, 0.75 * self.wheelbase)

    @cached_property
    def turning_radius(self) -> float:
        return self.wheelbase / math.tan(self.max_steering_angle)


@dataclass(frozen=True)
class Limits:
    max_speed: float = number(1.0, 0, 100, 'm/s', 'Top speed, in either direction.')
    max_reverse_speed: float = number(
        0.5, 0, 20, 'm/s', 'Top speed in reverse; 0 forbids reversing.'
    )
    max_acceleration: float = number(1.0, 0.05, 20, 'm/s²', 'Hardest speeding up.')
    max_deceleration: float = number(2.0, 0.05, 20, 'm/s²', 'Hardest braking, also after a fault.')
    max_lateral_acceleration: float = number(2.0, 0.05, 40, 'm/s²', 'Comfort limit in bends.')
    friction: float = number(0.7, 0.05, 4, '', 'Tyre grip, shared by cornering and braking.')
    max_jerk: float | None = number(
        AUTO,
        0.1,
        1000,
        'm/s³',
        'Fastest change of acceleration, unless a limit or a stop needs '
        'more. Auto goes from full acceleration to full braking in 0.4 s.',
    )

    @cached_property
    def braking(self) -> float:
        return min(self.max_deceleration, self.friction * GRAVITY)

    def top_speed(self, gear: int) -> float:
        return self.max_speed if gear > 0 else min(self.max_speed, self.max_reverse_speed)

    @cached_property
    def jerk(self) -> float:
        return self.max_jerk or self.urgent_jerk

    @cached_property
    def urgent_jerk(self) -> float:
        return (self.max_acceleration + self.max_deceleration) / 0.4

    @cached_property
    def easing_time(self) -> float:
        """How long the jerk limit takes from full acceleration to full braking."""
        return (self.max_acceleration + self.max_deceleration) / self.jerk


@dataclass(frozen=True)
class PathSettings:
    loop: bool = option(False, 'Lap for ever. Otherwise a path is driven once, even a closed one.')
    speed_from_z: bool = option(False, "In ROS, read each pose's position.z as a speed limit.")
    tracked_point: float | None = number(
        AUTO,
        -30,
        30,
        'm',
        'The point that follows the path is this far ahead of the rear axle. Auto is the point that '
        'odometry reports, or the rear axle if odometry.offset_x or odometry.base_frame is given.',
    )
    max_error: float | None = number(
        AUTO,
        0.02,
        100,
        'm',
        'Stop when this far off the path. Auto is 0.75 wheelbases, at least 0.5 m.',
    )
    max_join_distance: float | None = number(
        AUTO,
        0.02,
        1000,
        'm',
        'Stay stopped when a new path is farther away. Auto is 3 wheelbases, at least 1.5 m.',
    )


@dataclass(frozen=True)
class Speed:
    preview: float = number(0.0, 0, 1000, 'm', "Take on a bend's speed this far before it.")
    crawl: float = number(
        0.0,
        0,
        30,
        'm/s',
        'Floor on the speed in bends. It overrides max_lateral_acceleration only.',
    )
    ease_up: float = number(0.0, 0, 20, '1/s', 'Rate of easing up to the target speed; 0 is off.')
    ease_down: float = number(
        0.0, 0, 20, '1/s', 'Rate of easing down to a previewed speed; 0 is off.'
    )


@dataclass(frozen=True)
class Lateral:
    controller: str = option('mpc', 'The steering law.', LAWS)
    responsiveness: float = number(
        1.0, 0.2, 3, '', 'Scales every automatic gain. Lower is calmer, higher is tighter.'
    )


@dataclass(frozen=True)
class Mpc:
    horizon: float = number(
        5.0, 3, 12, '', 'In settling distances. Lag and steering rate add to it.'
    )
    damping: float = number(1.2, 0, 5, '', 'Weight of the course error, in settling distances.')


@dataclass(frozen=True)
class Lqr:
    error_weight: float | None = number(AUTO, 1e-6, 1e6, '1/m²', 'Q for the lateral error.')
    error_rate_weight: float = number(0.0, 0, 1e6, 's²/m²', 'Q for its rate.')
    heading_weight: float = number(0.0, 0, 1e6, '1/rad²', 'Q for the heading error.')
    heading_rate_weight: float = number(0.0, 0, 1e6, 's²/rad²', 'Q for its rate.')
    steering_weight: float = number(1.0, 1e-6, 1e6, '1/rad²', 'R for the steering angle.')


@dataclass(frozen=True)
class Stanley:
    gain: float | None = number(AUTO, 0, 100, '1/s', 'k, on the lateral error of the front axle.')
    softening: float = number(0.0, 0, 20, 'm/s', 'Added to the speed that divides it.')
    heading_gain: float | None = number(
        AUTO, 0, 5, '', 'On the heading error. The textbook has 1; auto lowers it with speed.'
    )


@dataclass(frozen=True)
class PurePursuit:
    min_lookahead: float | None = number(AUTO, 0.02, 200, 'm', 'Look-ahead at rest.')
    lookahead_time: float | None = number(AUTO, 0, 10, 's', 'Look-ahead added per unit of speed.')
    feed_forward: bool = option(
        True, "Steer by the bend's steady angle when on the path, so as not to cut corners."
    )


@dataclass(frozen=True)
class Blend:
    min_lookahead: float | None = number(AUTO, 0.02, 200, 'm', 'Look-ahead at rest on a straight.')
    lookahead_time: float | None = number(AUTO, 0, 10, 's', 'Look-ahead added per unit of speed.')
    bend_span: float | None = number(
        AUTO, 0.01, 100, 'm', 'Stretch whose turn measures the bend. Auto is one wheelbase.'
    )
    bend_lookahead: float = number(0.5, 0.1, 1, '', 'Share of the look-ahead left in a full bend.')
    straight_heading_weight: float = number(
        0.7, 0, 1, '', 'Weight of heading against aim, straight.'
    )
    bend_heading_weight: float = number(0.3, 0, 1, '', 'The same in a full bend.')
    full_lock_error: float | None = number(
        AUTO, 0.01, 100, 'rad', 'Yaw command that gives full lock.'
    )
    cross_track_gain: float | None = number(
        AUTO, 0, 100, '1/m', 'Share of full lock per metre off.'
    )
    feed_forward: bool = option(True, "Steer by the bend's steady angle when on the path.")


@dataclass(frozen=True)
class Learning:
    enabled: bool = option(True, 'False freezes the calibration at its present values.')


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
        AUTO, 0.001, 1e6, 'm', 'Stop when a pose reports more uncertainty. Auto is path.max_error.'
    )
    transform_timeout: float | None = number(
        AUTO,
        0.05,
        1e6,
        's',
        "In ROS, stop when the transform to the path's frame has not changed for "
        'this long. Auto is 2.5 of its periods, within 0.2 and 2.5 s.',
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
    max_rate: float = number(100.0, 20, 1000, 'Hz', 'In ROS, faster odometry is thinned to this.')

    @property
    def steers_at_rest(self) -> bool:
        return not (self.type.startswith('twist') and self.angular_z == 'yaw_rate')


@dataclass(frozen=True)
class Pedals:
    gain: float = number(0.2, 0.01, 10, 's/m', 'Pedal per unit of speed error.')
    integral_gain: float = number(0.1, 0, 10, '1/m', 'Pedal per metre of summed speed error.')
    dead_zone: float = number(0.05, 0, 0.5, '', 'The vehicle coasts when the pedal is smaller.')
    full_throttle: float = number(4.0, 0.1, 50, 'm/s²', 'Acceleration at full throttle, roughly.')
    full_brake: float = number(8.0, 0.1, 50, 'm/s²', 'Deceleration at full brake, roughly.')
    hold_brake: float = number(0.5, 0.05, 1, '', 'Brake held at rest.')
    invert_steering: bool = option(False, 'Make right positive, as game engines have it.')


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """One snapshot of every value. A step sees exactly one."""

    vehicle: Vehicle
    limits: Limits
    path: PathSettings
    speed: Speed
    lateral: Lateral
    mpc: Mpc
    lqr: Lqr
    stanley: Stanley
    pure_pursuit: PurePursuit
    blend: Blend
    learning: Learning
    odometry: Odometry
    steering_sensor: SteeringSensor
    output: Output
    pedals: Pedals
    start_enabled: bool = option(
        True, 'False waits for `enable` before the first move.', live=False
    )

    @cached_property
    def max_error(self) -> float:
        return self.path.max_error or self.vehicle.corridor

    @cached_property
    def max_join_distance(self) -> float:
        return self.path.max_join_distance or max(1.5, 3 * self.vehicle.wheelbase)

    @cached_property
    def shape(self) -> tuple[float, float, bool]:
        """The values on which the route made from a path depends."""
        return self.vehicle.wheelbase, self.vehicle.max_steering_angle, self.path.loop

    def tracked_point(self, pose_ahead: float) -> float:
        """Return how far ahead of the rear axle the point is that has to follow the path."""
        if self.path.tracked_point is not None:
            return self.path.tracked_point
        return 0.0 if self.odometry.at_rear_axle else pose_ahead

    def braked(self, speed: float, dt: float) -> float:
        """Return a speed command one step further down the braking ramp."""
        slower = abs(speed) - self.limits.braking * dt
        return math.copysign(slower, speed) if slower > self.vehicle.min_speed else 0.0
