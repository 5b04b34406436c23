"""A blend of pursuit, heading and cross-track error, scheduled on the bend."""

from __future__ import annotations

import math

from path_tracker.lateral.law import Law, Situation, View
from path_tracker.numerics import clamp
from path_tracker.parameters.laws import Blend as Settings

LOOKAHEAD = 4.0  # settling distances


class Blend(Law):
    def steer(self, situation: Situation) -> float:
        parameters = situation.parameters
        angle, self.lookahead = blend(
            situation.ideal(), parameters.blend, parameters.vehicle.max_steering_angle
        )
        return situation.command_for(angle)


def blend(view: View, settings: Settings, full_lock: float) -> tuple[float, float]:
    """Return full lock × clamp(yaw command / full-lock error - gain × error), and the look-ahead."""
    here = view.leg.pose_at(view.station)
    span = settings.bend_span or view.wheelbase
    bend = min(3 * abs(view.leg.pose_at(view.station + span)[2] - here[2]), 1.0)
    distance = view.lookahead(settings.min_lookahead, settings.lookahead_time, LOOKAHEAD) * _lerp(
        1.0, settings.bend_lookahead, bend
    )
    target = view.leg.pose_at(view.station + distance)
    weight = _lerp(settings.straight_heading_weight, settings.bend_heading_weight, bend)
    command, steady = _yaw_command(view.pose(), target, weight), 0.0
    if (
        settings.feed_forward
    ):  # on the path, the bend's own angle takes the place of the yaw command
        command -= _yaw_command(here, target, weight)
        steady = math.atan(view.wheelbase * view.curvature) / full_lock

    # The automatic gains damp the error as a second-order system, with pursuit's share counted in.
    yaw_gain = (
        full_lock / settings.full_lock_error
        if settings.full_lock_error
        else 0.5 * view.wheelbase / view.settling
    )
    error_gain = settings.cross_track_gain
    if error_gain is None:
        error_gain = (
            max(yaw_gain / (4 * view.settling) - yaw_gain * (1 - weight) / distance, 0.0)
            / full_lock
        )
    return full_lock * clamp(
        steady + yaw_gain * command / full_lock - error_gain * view.error, -1.0, 1.0
    ), distance


def _yaw_command(
    pose: tuple[float, float, float], target: tuple[float, float, float], weight: float
) -> float:
    aim = math.remainder(math.atan2(target[1] - pose[1], target[0] - pose[0]) - pose[2], math.tau)
    align = math.remainder(target[2] - pose[2], math.tau)
    return _lerp(aim, align, weight)


def _lerp(start: float, end: float, share: float) -> float:
    return start + share * (end - start)
