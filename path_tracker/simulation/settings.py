"""The parameters of the simulated vehicle. The controllers never see them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from path_tracker import schema
from path_tracker.parameters import Parameters
from path_tracker.schema import AUTO, number, option


@dataclass(frozen=True)
class Simulator:
    rate: float = number(50.0, 5, 1000, 'Hz', 'Odometry rate.')
    seed: float = number(0.0, 0, 2**31, '', 'Seeds the sensor noise.', live=False)
    position_noise: float = number(0.005, 0, 1, 'm', 'Standard deviation.')
    yaw_noise: float = number(0.002, 0, 0.2, 'rad', 'Standard deviation.')
    steering_delay: float = number(0.08, 0, 1, 's', 'Steering dead time.')
    steering_time_constant: float = number(0.12, 0.01, 3, 's', 'Steering lag.')
    steering_offset: float = number(0.005, -0.2, 0.2, 'rad', 'Wheel angle at a zero command.')
    steering_gain: float = number(0.97, 0.3, 2, '', 'Wheel angle per commanded angle.')
    speed_delay: float = number(0.05, 0, 1, 's', 'Drive dead time.')
    speed_time_constant: float = number(0.25, 0.02, 3, 's', 'Drive lag.')
    speed_gain: float = number(1.0, 0.3, 2, '', 'Speed per commanded speed.')
    dead_band: float = number(0.0, 0, 3, 'm/s', 'Slower commands count as zero.')
    mass: float | None = number(AUTO, 0.1, 1e5, 'kg', 'Unladen. Auto is 80 kg/m³ × wheelbase³.')
    payload: float = number(0.0, 0, 1e5, 'kg', 'Carried high, and towards the rear.')
    front_stiffness: float = number(14.0, 1, 40, '1/rad', 'Cornering force per unladen axle load.')
    rear_stiffness: float = number(18.0, 1, 40, '1/rad', 'The same at the rear.')
    tyre_stiffness: float = number(1.0, 0.2, 2, '', 'Scales both stiffnesses.')
    friction: float = number(1.0, 0.05, 3, '', 'Where the tyres saturate.')
    crosswind: float = number(0.0, -60, 60, 'm/s', 'Wind across the vehicle, towards its left.')
    banking: float = number(0.0, -0.5, 0.5, 'rad', 'Cross slope, falling to the left.')
    grade: float = number(0.0, -0.5, 0.5, 'rad', 'Slope, rising ahead. It acts on pedal vehicles.')
    full_throttle: float = number(3.5, 0.1, 50, 'm/s²', 'Unladen acceleration at full throttle.')
    full_brake: float = number(7.5, 0.1, 50, 'm/s²', 'Unladen deceleration at full brake.')
    publish_clock: bool = option(False, 'In ROS, publish /clock.', live=False)
    start_on_path: bool = option(
        False, 'In ROS, wait for a path and start at its beginning.', live=False
    )
    frame_id: str = option('map', "In ROS, the odometry's frame.")
    child_frame_id: str = option('base_link', "In ROS, the rear axle's frame.")


@dataclass(frozen=True)
class Settings(Parameters):
    """The controllers' parameters, of which the plant reads the geometry, and the plant's own."""

    simulator: Simulator


def for_controllers(values: Mapping[str, Any]) -> dict[str, Any]:
    known = schema.definitions(Parameters)
    return {name: value for name, value in values.items() if name in known}
