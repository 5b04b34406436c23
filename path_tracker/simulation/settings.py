"""The parameters of the simulated vehicle. The controllers never see them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.schema import AUTO, number, option


@dataclass(frozen=True)
class Simulator:
    rate: float = number(50.0, 5, 1000, 'Hz', 'Odometry rate.')
    seed: float = number(0.0, 0, 2**31, '', 'Seeds the sensor noise.', live=False)
    position_noise: float = number(0.005, 0, 1, 'm', 'Standard deviation.')
    yaw_noise: float = number(0.002, 0, 0.2, 'rad', 'Standard deviation.')
    position_wander: float = number(0.0, 0, 1, 'm', 'Standard deviation of a slow error.')
    yaw_wander: float = number(0.0, 0, 0.2, 'rad', 'The same for the heading.')
    wander_time: float = number(0.5, 0.05, 100, 's', 'Correlation time of both.')
    fix_period: float = number(0.0, 0, 5, 's', 'Both change in steps this far apart.')
    position_jump: float = number(0.0, 0, 5, 'm', 'Joins the wander about every 10 s.')
    heading_glitch: float = number(0.0, 0, 3, 'rad', 'An error of 70 ms, about every 6 s.')
    gap: float = number(0.0, 0, 5, 's', 'No odometry comes for this long, about every 9 s.')
    pose_delay: float = number(0.0, 0, 1, 's', 'The pose is this much older than its stamp.')
    stamp_jitter: float = number(0.0, 0, 0.1, 's', 'Standard deviation, within one period.')
    heading_period: float = number(0.0, 0, 1, 's', 'The heading is repeated for this long.')
    heading_bias: float = number(0.0, -0.5, 0.5, 'rad', 'Reported heading minus the true one.')
    heading: str = option('body', 'One GNSS antenna gives only a course.', ('body', 'course'))
    twist: str = option('measured', 'Where it comes from.', ('measured', 'commanded', 'none'))
    pose_ahead: float | None = number(
        AUTO,
        -30,
        30,
        'm',
        'The reported point, from the rear axle. Auto is odometry.offset_x, or 0.',
    )
    steering_sensor: bool = option(
        False, 'Report the wheel angle too; in ROS, as steering_sensor.type.'
    )
    steering_sensor_offset: float = number(0.01, -0.3, 0.3, 'rad', 'Its reading straight ahead.')
    steering_delay: float = number(0.08, 0, 1, 's', 'Steering dead time.')
    steering_time_constant: float = number(0.12, 0.01, 3, 's', 'Steering lag.')
    steering_rate: float | None = number(
        AUTO, 0.02, 50, 'rad/s', "The servo's real limit. Auto is vehicle.max_steering_rate."
    )
    steering_step: float = number(0.0, 0, 0.1, 'rad', 'The servo moves in steps of this size.')
    steering_dead_band: float = number(0.0, 0, 0.1, 'rad', 'It ignores smaller errors.')
    steering_play: float = number(0.0, 0, 0.2, 'rad', 'In the linkage, from end to end.')
    steering_drift: float = number(
        0.0, 0, 0.1, 'rad', 'Standard deviation of an offset that changes over about 3 s.'
    )
    steering_offset: float = number(0.005, -0.2, 0.2, 'rad', 'Wheel angle at a zero command.')
    steering_gain: float = number(0.97, 0.3, 2, '', 'Wheel angle per commanded angle.')
    steering_asymmetry: float = number(0.0, -0.5, 0.5, '', 'More gain left, and less right.')
    steering_softening: float = number(0.0, -0.5, 0.5, '', 'Share of the gain lost at full lock.')
    speed_delay: float = number(0.05, 0, 1, 's', 'Drive dead time.')
    speed_time_constant: float = number(0.25, 0.02, 3, 's', 'Drive lag.')
    speed_gain: float = number(1.0, 0.3, 2, '', 'Speed per commanded speed.')
    dead_band: float = number(0.0, 0, 3, 'm/s', 'Slower commands count as zero.')
    top_speed: float = number(100.0, 0.1, 100, 'm/s', 'The drive goes no faster.')
    max_acceleration: float = number(50.0, 0.05, 50, 'm/s²', 'The drive speeds up no harder.')
    max_deceleration: float = number(50.0, 0.05, 50, 'm/s²', 'It slows down no harder.')
    mass: float | None = number(AUTO, 0.1, 1e5, 'kg', 'Unladen. Auto is 80 kg/m³ × wheelbase³.')
    payload: float = number(0.0, 0, 1e5, 'kg', 'Carried high, and towards the rear.')
    front_stiffness: float = number(14.0, 1, 40, '1/rad', 'Cornering force per unladen axle load.')
    rear_stiffness: float = number(18.0, 1, 40, '1/rad', 'The same at the rear.')
    tyre_stiffness: float = number(1.0, 0.2, 2, '', 'Scales both stiffnesses.')
    friction: float = number(1.0, 0.05, 3, '', 'Where the front tyres saturate.')
    rear_grip: float = number(1.0, 0.5, 2, '', "The rear tyres' friction over that.")
    tyre_shape: float = number(
        1.4, 1.1, 1.9, '', "The magic formula's C. With more, grip falls further past its peak."
    )
    rear_drive: float = number(0.5, 0, 1, '', 'Share of driving and braking that is at the rear.')
    crosswind: float = number(0.0, -60, 60, 'm/s', 'Wind across the vehicle, towards its left.')
    banking: float = number(0.0, -0.5, 0.5, 'rad', 'Cross slope, falling to the left.')
    slide: float = number(
        0.0,
        -0.3,
        0.3,
        '',
        'Soft ground that falls towards +y: metres slid per metre driven across it.',
    )
    grade: float = number(0.0, -0.5, 0.5, 'rad', 'Slope, rising ahead. It acts on pedal vehicles.')
    full_throttle: float = number(3.5, 0.1, 50, 'm/s²', 'Unladen acceleration at full throttle.')
    full_brake: float = number(7.5, 0.1, 50, 'm/s²', 'Unladen deceleration at full brake.')
    publish_clock: bool = option(False, 'In ROS, publish /clock.', live=False)
    start_on_path: bool = option(
        False, 'In ROS, wait for a path and start at its beginning.', live=False
    )
    frame_id: str = option('map', "In ROS, the odometry's frame.")
    child_frame_id: str = option('base_link', "In ROS, the reported point's frame.")


@dataclass(frozen=True)
class Settings(Parameters):
    """The controllers' parameters, of which the plant reads the geometry, and the plant's own."""

    simulator: Simulator

    @property
    def pose_ahead(self) -> float:
        """How far ahead of the rear axle the simulated odometry's point is."""
        given = self.simulator.pose_ahead
        return (self.odometry.offset_x or 0.0) if given is None else given

    @property
    def tracked_ahead(self) -> float:
        """The same for the point that should follow the path."""
        return self.tracked_point(self.pose_ahead)


def for_controllers(values: Mapping[str, Any]) -> dict[str, Any]:
    known = schema.definitions(Parameters)
    return {name: value for name, value in values.items() if name in known}
