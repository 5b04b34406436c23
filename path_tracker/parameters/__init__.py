"""Every controller parameter, once: default, range, unit and advice."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from path_tracker.parameters.driving import Limits, PathSettings, Speed
from path_tracker.parameters.laws import Blend, Lateral, Lqr, Mpc, PurePursuit, Stanley
from path_tracker.parameters.schema import option
from path_tracker.parameters.vehicle import Learning, Vehicle
from path_tracker.parameters.wiring import Odometry, Output, Pedals, SteeringSensor

LATERAL, LONGITUDINAL = 'lateral_controller', 'longitudinal_controller'


def owner(name: str) -> str:
    """Return the node on which a parameter is changed. The other one follows."""
    return (
        LONGITUDINAL
        if name.partition('.')[0] in ('limits', 'path', 'speed', 'start_enabled')
        else LATERAL
    )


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
        True,
        'False waits for `enable` before the first move, and after standing for 3 s with a fault.',
        live=False,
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

    def braked(self, speed: float, by: float) -> float:
        """Return a speed command that is so much slower, or zero if the motor would ignore it."""
        slower = abs(speed) - by
        return math.copysign(slower, speed) if slower > self.vehicle.min_speed else 0.0
