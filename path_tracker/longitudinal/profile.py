"""The fastest speed that the limits allow along a leg."""

from __future__ import annotations

import math

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from path_tracker.messages import Report, Track
from path_tracker.numerics import GRAVITY, Array, clamp
from path_tracker.parameters import Parameters
from path_tracker.parameters.driving import Limits
from path_tracker.path.leg import Leg
from path_tracker.path.progress import Progress

CORNERING_GRIP = 0.95  # share of the friction that a bend may take; the rest is for braking
MARGIN = 0.95  # share of the braking limit that is planned; the rest is for catching up
UNKNOWN_SLIP = 0.02  # rad of doubt about the slip angle that a bend may bring
MORE_GRIP = 1.05  # times the planned cornering that has to be trusted, before it is planned again
STRIDE = 500  # samples driven between one profile and the next


class Profile:
    """Speeds for a stretch of the leg that reaches past any braking distance.

    That gives the same speeds as planning the whole leg, at a cost that does not depend on its
    length. The stop at the end of the leg is left to the ramp, which knows the drive's lag.
    """

    def __init__(self, progress: Progress, parameters: Parameters, report: Report) -> None:
        whole, limits, gear = progress.leg, parameters.limits, progress.gear
        top = limits.top_speed(gear)
        fastest = max(top, abs(report.speed))
        steering_lag, self._lateral = report.steering_lag, trusted_cornering(parameters, report)
        braking = min(limits.max_deceleration, 0.3 * limits.friction * GRAVITY) * MARGIN
        sight = (
            fastest * (fastest / (2 * braking) + limits.easing_time + 5) + parameters.speed.preview
        )
        here, ahead = whole.index(progress.station), math.ceil(sight / whole.spacing) + STRIDE // 2
        first, end = max(here - STRIDE // 2, 0), here + STRIDE + ahead
        leg = Leg(whole.table[:, first:end], whole.spacing)
        road = progress.route.limits[progress.number][int(gear < 0), first:end]

        cap = np.minimum(
            np.minimum(cornering_speed(leg, parameters, self._lateral), road),
            steering_speed(leg, parameters, steering_lag, report.steering_rate),
        )
        cap = np.minimum(np.maximum(cap, parameters.vehicle.min_speed), top)
        stops = end > whole.last and not progress.route.lap
        if stops and _spare_grip(cap, leg, limits).min() < limits.braking:
            cap[-1] = min(
                cap[-1], max(parameters.vehicle.min_speed, 0.5)
            )  # the ramp brakes as on a straight
        self.ceiling = _drivable(cap, leg, limits)  # from here on, braking can meet every limit
        self.target = self.ceiling  # what the preview asks for
        if preview := round(parameters.speed.preview / leg.spacing):
            lowest = minimum_filter1d(
                cap, preview + 1, mode='nearest', origin=-((preview + 1) // 2)
            )
            self.target = np.minimum(lowest, self.ceiling)
        self.track = Track(leg, self.target, gear)
        self.start, self.steering_lag = first * leg.spacing, steering_lag
        self._steering_rate = report.steering_rate
        self._whole, self._parameters = whole, parameters
        self._span = (
            self.start + STRIDE // 4 * leg.spacing if first else -math.inf,
            (here + STRIDE) * leg.spacing if end <= whole.last else math.inf,
        )

    def serves(self, progress: Progress, parameters: Parameters, report: Report) -> bool:
        return (
            self._span[0] < progress.station < self._span[1]
            and progress.leg is self._whole
            and progress.gear == self.track.gear
            and parameters is self._parameters
            and abs(report.steering_lag - self.steering_lag) < 0.05 + 0.2 * report.steering_lag
            and report.steering_rate == self._steering_rate
            and (
                self._lateral == parameters.limits.max_lateral_acceleration
                or trusted_cornering(parameters, report)
                < min(MORE_GRIP * self._lateral, parameters.limits.max_lateral_acceleration)
            )
        )

    def read(self, speeds: Array, station: float) -> float:
        leg = self.track.leg
        position = clamp((station - self.start) / leg.spacing, 0.0, leg.last - 1e-6)
        index = int(position)
        before: float = speeds.item(index)
        return before + (position - index) * (float(speeds.item(index + 1)) - before)


def trusted_cornering(parameters: Parameters, report: Report) -> float:
    """Return the lateral acceleration to plan for: less than the limit until the tyres are known."""
    return min(
        parameters.limits.max_lateral_acceleration, UNKNOWN_SLIP / (report.slip_doubt + 1e-9)
    )


def cornering_speed(leg: Leg, parameters: Parameters, lateral: float) -> Array:
    """The crawl floor lifts the comfort limit, but never the friction limit."""
    limits, vehicle = parameters.limits, parameters.vehicle
    # The centre of mass is ahead of the rear axle, so it feels a bend earlier.
    ahead = np.interp(
        leg.stations + vehicle.centre_of_mass * vehicle.wheelbase, leg.stations, leg.curvature
    )
    radius = 1 / np.maximum(np.maximum(np.abs(leg.curvature), np.abs(ahead)), 1e-9)
    comfort = np.maximum(np.sqrt(lateral * radius), parameters.speed.crawl)
    speed: Array = np.minimum(comfort, np.sqrt(CORNERING_GRIP * limits.friction * GRAVITY * radius))
    return speed


def steering_speed(leg: Leg, parameters: Parameters, lag: float, rate: float) -> Array:
    """Leave the steering time for each change of angle, spread over about a wheelbase.

    The command has to lead the wheels by their lag, so v |angle'| + 2 lag v² |angle''| <= rate.
    The 2 restores the peaks of the second derivative, which the spreading flattens.
    """
    vehicle = parameters.vehicle
    lock, half = vehicle.max_steering_angle, max(round(vehicle.wheelbase / 2 / leg.spacing), 1)
    half = min(half, leg.last)
    span = max(2 * half * leg.spacing, vehicle.wheelbase / 2)
    wanted = np.arctan(vehicle.wheelbase * leg.curvature)
    angle = np.pad(np.clip(wanted, -lock, lock), 3 * half, 'edge')
    slope = (angle[2 * half :] - angle[: -2 * half]) / span
    bend = np.abs(slope[4 * half :] - slope[: -4 * half]) / (2 * span)
    slope = np.abs(slope[2 * half : -2 * half]) + 1e-9
    speed = 2 * rate / (slope + np.sqrt(slope * slope + 8 * lag * rate * bend))
    # Where the wheels run out of lock, go slowly enough to rejoin at once.
    slow = 0.5 * math.sqrt(parameters.limits.max_lateral_acceleration * vehicle.turning_radius)
    allowed: Array = np.where(np.abs(wanted) > 1.02 * lock, np.minimum(speed, slow), speed)
    return allowed


def _drivable(cap: Array, leg: Leg, limits: Limits) -> Array:
    """Lower the cap until acceleration, braking, the friction circle and jerk all allow it."""
    if np.ptp(cap) < 1e-6:
        return cap
    speed = _reachable(cap, np.full(len(cap), np.inf), limits, leg.spacing)
    spare = _spare_grip(speed, leg, limits)
    if spare.min() < max(limits.max_acceleration, limits.max_deceleration):
        speed = _reachable(cap, spare, limits, leg.spacing)
    return _limit_jerk(speed, leg.spacing, limits.easing_time)


def _spare_grip(speed: Array, leg: Leg, limits: Limits) -> Array:
    """Return what the friction circle leaves for braking or speeding up."""
    spare: Array = np.sqrt(
        np.maximum((limits.friction * GRAVITY) ** 2 - (speed**2 * leg.curvature) ** 2, 0.0)
    )
    return spare


def _reachable(cap: Array, spare: Array, limits: Limits, spacing: float) -> Array:
    """Return the highest speeds below the cap that the drive, the brakes and the spare grip allow."""
    gained = np.cumsum(np.minimum(spare, limits.max_acceleration)) * (2 * spacing)
    lost = np.cumsum(np.minimum(spare, limits.max_deceleration)) * (2 * spacing * MARGIN)
    squared = np.minimum.accumulate(cap**2 - gained) + gained
    squared = np.minimum.accumulate((squared + lost)[::-1])[::-1] - lost
    speed: Array = np.minimum(np.sqrt(np.maximum(squared, 0.0)), cap)
    return speed


def _limit_jerk(speed: Array, spacing: float, window: float) -> Array:
    """Average the speed over a time window. Taking the window's minimum first keeps it underneath."""
    time = np.cumsum(spacing / np.maximum(speed, 0.05))
    tick = max(window / 8, time[-1] / (8 * len(speed) + 1000))
    ticks, size = np.arange(time[0], time[-1] + tick, tick), 2 * round(window / tick / 2) + 1
    lowest = minimum_filter1d(np.interp(ticks, time, speed), size, mode='nearest')
    eased: Array = np.minimum(
        np.interp(time, ticks, uniform_filter1d(lowest, size, mode='nearest')), speed
    )
    return eased
