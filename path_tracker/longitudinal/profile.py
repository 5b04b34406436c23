"""The fastest speed that the limits allow along a leg."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from path_tracker.messages import Report, Track
from path_tracker.numerics import Array, clamp
from path_tracker.parameters import Parameters
from path_tracker.path.leg import Leg
from path_tracker.path.progress import Progress
from path_tracker.path.waypoints import STANDSTILL
from path_tracker.vehicle.envelope import Traction

GRIP_SHARE = 0.9  # of the grip, that is planned; the rest is for corrections
REPLAN = 0.02  # share by which the grip or the drive has to change, before it is planned again
REBALANCE = 0.15  # the same for what only moves the braking points a little
MORE_ACCELERATION = 1.25  # times what a weak drive gives, in case it has recovered
MARGIN = 0.95  # share of the braking limit that is planned; the rest is for catching up
FIRST_BRAKING = 0.75  # share of that for the first fast bend, where the brakes are untried too
UNKNOWN_SLIP = 0.02  # rad of uncertainty in the slip angle that a bend may bring
MORE_GRIP = 1.05  # times the planned cornering that has to be trusted, before it is planned again
TRAILING = 0.3  # share of the grip that braking takes, on average through a bend
EASINGS = 6  # rounds of lowering the speed; with fewer than four, the average may not stay under
STRIDE = 500  # samples driven between one profile and the next


class Profile:
    """Speeds for a stretch of the leg that reaches past any braking distance.

    That gives the same speeds as planning the whole leg, at a cost that does not depend on its
    length. The stop at the end of the leg is left to the ramp, which knows the drive's lag.
    """

    def __init__(self, progress: Progress, parameters: Parameters, report: Report) -> None:
        whole, limits, gear = progress.leg, parameters.limits, progress.gear
        strength, traction = report.strength, report.traction.share(GRIP_SHARE)
        top, self.reach = limits.top_speed(gear), strength.top_speed
        self.acceleration = min(
            limits.max_acceleration, MORE_ACCELERATION * strength.top_acceleration
        )
        braking = min(limits.braking, strength.top_deceleration)
        fastest = max(top, abs(report.speed))
        self.stopping = min(braking, traction.braking(0.0, 0.0))  # the braking for a stop
        steering_lag, self._lateral = report.steering_lag, trusted_cornering(parameters, report)
        gentle = min(braking, traction.braking(0.0, fastest * fastest), TRAILING * traction.rear)
        sight = (
            fastest * (fastest / (2 * gentle) + limits.easing_time + 5) + parameters.speed.preview
        )
        here, ahead = whole.index(progress.station), math.ceil(sight / whole.spacing) + STRIDE // 2
        first, end = max(here - STRIDE // 2, 0), here + STRIDE + ahead
        leg = Leg(whole.table[:, first:end], whole.spacing)
        road = progress.route.limits[progress.number][int(gear < 0), first:end]
        if progress.station < -leg.spacing and not road[0]:  # it has yet to reach a start from rest
            road = np.append(road[1], road[1:])

        cap = np.minimum(
            np.minimum(cornering_speed(leg, parameters, self._lateral, traction.cornering), road),
            steering_speed(leg, parameters, steering_lag, report.steering_rate),
        )
        cap = np.minimum(np.maximum(cap, max(parameters.vehicle.min_speed, STANDSTILL)), top)
        up, down, spacing = self.acceleration, MARGIN * braking, leg.spacing
        if self._lateral < min(limits.max_lateral_acceleration, traction.cornering):
            down *= FIRST_BRAKING
        bend, squared = np.abs(leg.curvature), cap**2
        squared = _reachable(squared, bend, up, traction.acceleration, spacing)
        squared = _reachable(squared[::-1], bend[::-1], down, traction.braking, spacing)[::-1]
        if end > whole.last and not progress.route.lap:
            squared = _before_a_stop(squared, bend, self.stopping, traction, spacing)
        # From here on, braking can meet every limit.
        self.ceiling = _limit_jerk(np.sqrt(squared), spacing, limits.easing_time)
        self.target = self.ceiling  # what the preview asks for
        if preview := round(parameters.speed.preview / leg.spacing):
            lowest = minimum_filter1d(
                cap, preview + 1, mode='nearest', origin=-((preview + 1) // 2)
            )
            self.target = np.minimum(lowest, self.ceiling)
        # It asks for more than it reaches, or a drive with a low gain would get ever slower.
        self.track = Track(leg, np.minimum(self.target, self.reach), gear)
        self.start = first * leg.spacing
        self._report = report
        self._whole, self._parameters = whole, parameters
        self._span = (
            self.start + STRIDE // 4 * leg.spacing if first else -math.inf,
            (here + STRIDE) * leg.spacing if end <= whole.last else math.inf,
        )

    def serves(self, progress: Progress, parameters: Parameters, report: Report) -> bool:
        then = self._report
        return (
            self._span[0] < progress.station < self._span[1]
            and progress.leg is self._whole
            and progress.gear == self.track.gear
            and parameters is self._parameters
            and abs(report.steering_lag - then.steering_lag) < 0.05 + 0.2 * report.steering_lag
            and _are_close(
                report.traction[:2] + report.strength, then.traction[:2] + then.strength, REPLAN
            )
            and _are_close(report.traction[2:], then.traction[2:], REBALANCE)
            and report.steering_rate == then.steering_rate
            and (
                self._lateral == parameters.limits.max_lateral_acceleration
                or trusted_cornering(parameters, report)
                < min(MORE_GRIP * self._lateral, parameters.limits.max_lateral_acceleration)
            )
        )

    def read(self, speeds: Array, station: float) -> float:
        """Between samples the acceleration is steady, so the squared speed is linear."""
        leg = self.track.leg
        position = clamp((station - self.start) / leg.spacing, 0.0, leg.last - 1e-6)
        index = int(position)
        before, after = speeds.item(index) ** 2, speeds.item(index + 1) ** 2
        return math.sqrt(before + (position - index) * (after - before))


def _are_close(first: tuple[float, ...], second: tuple[float, ...], share: float) -> bool:
    return all(
        math.isclose(a, b, rel_tol=share, abs_tol=1e-3) for a, b in zip(first, second, strict=True)
    )


def trusted_cornering(parameters: Parameters, report: Report) -> float:
    """Return the lateral acceleration to plan for: less than the limit until the tyres are known."""
    return min(
        parameters.limits.max_lateral_acceleration, UNKNOWN_SLIP / (report.slip_deviation + 1e-9)
    )


def cornering_speed(leg: Leg, parameters: Parameters, lateral: float, grip: float) -> Array:
    """The crawl floor lifts the comfort limit, but never the friction limit."""
    vehicle = parameters.vehicle
    # The centre of mass is ahead of the rear axle, so it feels a bend earlier.
    ahead = np.interp(
        leg.stations + vehicle.centre_of_mass * vehicle.wheelbase, leg.stations, leg.curvature
    )
    radius = 1 / np.maximum(np.maximum(np.abs(leg.curvature), np.abs(ahead)), 1e-9)
    comfort = np.maximum(np.sqrt(lateral * radius), parameters.speed.crawl)
    speed: Array = np.minimum(comfort, np.sqrt(grip * radius))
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


def _before_a_stop(
    squared: Array, bend: Array, stopping: float, traction: Traction, spacing: float
) -> Array:
    """The ramp stops at a steady rate. Lower the squared speeds where the tyres cannot give that."""
    to_rest = np.append(0.0, squared[-2::-1])
    steady = _reachable(to_rest, bend[::-1], stopping, lambda *_: math.inf, spacing)[::-1]
    gripping = _reachable(to_rest, bend[::-1], stopping, traction.braking, spacing)[::-1]
    return np.where(gripping < steady - 1e-6, gripping, squared)


def _reachable(
    cap: Array, bend: Array, most: float, spare: Callable[[float, float], float], spacing: float
) -> Array:
    """Return the highest squared speeds below the cap that grow by at most 2 a × spacing a sample.

    The acceleration a is `most`, or what the grip has to spare in the bend at that speed.
    """
    gained = np.arange(len(cap)) * (2 * most * spacing)
    squared: Array = np.maximum(np.minimum.accumulate(cap - gained) + gained, 0.0)
    if spare((squared * bend).max(), squared.max()) >= most:
        return squared
    speeds, bends = squared.tolist(), bend.tolist()
    for i in range(1, len(speeds)):
        if (before := speeds[i - 1]) < speeds[i]:
            gain = 2 * spacing * min(spare(before * bends[i - 1], before), most)
            speeds[i] = min(speeds[i], before + gain)
    return np.array(speeds)


def _limit_jerk(speed: Array, spacing: float, window: float) -> Array:
    """Average the speed over a time window, having first lowered it so that the average stays under.

    It is lowered by the most that averaging adds nearby, which costs nothing on a steady slope. It
    need never go below the window's minimum, so the slowest point of a bend keeps its speed.
    """
    if np.ptp(speed) < 1e-6:
        return speed
    time = np.append(0.0, np.cumsum(2 * spacing / np.maximum(speed[1:] + speed[:-1], STANDSTILL)))
    # Ticks as fine as the samples miss no dip. Their number stays in proportion to the samples'.
    tick = max(min(window / 8, spacing / speed.max()), time[-1] / (8 * len(speed) + 1000))
    ticks, size = np.arange(time[0], time[-1] + tick, tick), 2 * round(window / tick / 2) + 1
    # A slope carries on before the start, or each new plan would ease in again.
    even = np.pad(np.interp(ticks, time, speed), (size, 0), 'reflect', reflect_type='odd')
    lowest = minimum_filter1d(even, size, mode='nearest')
    lowered, mean = even, uniform_filter1d(even, size, mode='nearest')
    for _ in range(EASINGS):
        added = maximum_filter1d(np.maximum(mean - even, 0.0), size, mode='nearest')
        lowered = np.maximum(lowered - added, lowest)
        mean = uniform_filter1d(lowered, size, mode='nearest')
    eased: Array = np.clip(np.interp(time, ticks, mean[size:]), speed.min(), speed)
    return eased
