"""What the vehicle is like: what its owner states, and where each estimate starts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from path_tracker.errors import InputError
from path_tracker.numerics import clamp
from path_tracker.parameters.schema import AUTO, REQUIRED, definitions, number, option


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
    name: str = option(
        '', "Tells this vehicle's calibration file from those of others of its size."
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
        AUTO, 0, 200, '', 'How soon the tyres soften: 1 / (3 × their friction²). Learned.'
    )
    rear_grip: float | None = number(
        AUTO, 0.7, 1.4, '', "The rear tyres' friction over the front tyres'. Learned."
    )
    friction: float | None = number(
        AUTO, 0.001, 4, '', 'The friction that plans count on, up to limits.friction. Learned.'
    )
    inertia_ratio: float | None = number(
        AUTO, 0.2, 2, '', 'Yaw inertia over mass times both axle distances. Learned.'
    )
    speed_delay: float | None = number(AUTO, 0, 0.8, 's', 'Drive dead time. Learned.')
    speed_time_constant: float | None = number(AUTO, 0.02, 3, 's', 'Drive lag. Learned.')
    speed_gain: float | None = number(AUTO, 0.6, 1.5, '', 'Speed per commanded speed. Learned.')
    top_speed: float | None = number(
        AUTO, 0, 100, 'm/s', 'Real top speed, or 0 if the vehicle reaches its limit. Learned.'
    )
    top_acceleration: float | None = number(
        AUTO, 0, 20, 'm/s²', 'The same for speeding up. Learned.'
    )
    top_deceleration: float | None = number(AUTO, 0, 20, 'm/s²', 'The same for braking. Learned.')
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
    rear_drive: float | None = number(
        AUTO,
        0.1,
        1,
        '',
        'Share of driving and braking at the rear axle. Auto is a little over half.',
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

    def reachable(self, angle: float, last: float, dt: float) -> float:
        """Return the nearest steering angle that the lock allows, and the rate from the last one."""
        reach, lock = self.rate_limit * dt, self.max_steering_angle
        return clamp(clamp(angle, -lock, lock), last - reach, last + reach)

    @cached_property
    def corridor(self) -> float:
        """How far a vehicle of this size may stray from its path, unless the user says."""
        return max(0.5, 0.75 * self.wheelbase)

    @cached_property
    def stop_tolerance(self) -> float:
        """How near to a mark a vehicle of this size is at it."""
        return max(0.02, 0.03 * self.wheelbase)

    @cached_property
    def turning_radius(self) -> float:
        return self.wheelbase / math.tan(self.max_steering_angle)


@dataclass(frozen=True)
class Learning:
    enabled: bool = option(True, 'False freezes the calibration at its present values.')
    file: str = option(
        '', 'In ROS, the calibration file: it is loaded at start and kept up to date.', live=False
    )


LEARNED = [f'vehicle.{name}' for name, each in definitions(Vehicle).items() if each.learned]
ANY_VEHICLE = {'vehicle.wheelbase': 1.0, 'vehicle.max_steering_angle': 1.4}  # until more is known
