"""The last thing that every command passes, in every mode and from either node.

It works from the stated limits and the commands that it has let through. What the estimator believes
only moves its bounds within the fixed caps here.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from path_tracker.numerics import GRAVITY, clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle.rest import AT_REST

LONGEST_LEAD = 1.0  # s of the drive's lag that a command may make up for
LEAD_RATE = 3.0  # times the limits at which a command may change while it does so
# Times the comfort limit that steering back to the path may take, if the grip allows.
CORRECTING = 2.0
SHORTFALL = 1.4  # times its real speed that a weak drive may be asked for
LARGEST_ALLOWANCE = 0.3  # rad of steering that may do nothing: offset, play and understeer together
ALLOWANCE_RATE = 0.03  # rad/s at which that may grow, so that a wild estimate causes no swerve
OVERSPEED = 1.5  # times the top speed; a vehicle that seems to roll faster has a faulty sensor


class Beliefs(NamedTuple):
    """What the guard is told about the vehicle. The defaults allow the least."""

    speed: float = 0.0
    may_shift: bool = True  # it is slow enough to be driven against that motion
    rolling: float = 0.0  # a speed that it has had for a while, without being told to
    lag: float = 0.0  # of the drive, at least
    allowance: float = math.nan  # steering past the geometric angle; NaN leaves it as it was
    slide: float = 0.0  # the rear axle's slip angle, while it slides


def hardest_cornering(parameters: Parameters, speed: float) -> float:
    limits = parameters.limits
    grip = limits.friction * GRAVITY
    if speed <= SHORTFALL * parameters.speed.crawl:  # that floor overrides comfort
        return grip
    return min(CORRECTING * limits.max_lateral_acceleration, grip)


def geometric_angle(parameters: Parameters, speed: float) -> float:
    """Return the wheel angle that corners hardest at this speed, on tyres that do not slip."""
    return math.atan2(
        parameters.vehicle.wheelbase * hardest_cornering(parameters, speed), speed * speed
    )


class Guard:
    def __init__(self, steering: float = 0.0, speed: float = 0.0) -> None:
        self.steering, self.speed = steering, speed  # the last command
        self._driven = speed  # what the commands make of a drive with that lag
        self._allowance = LARGEST_ALLOWANCE

    def hold_back(self, speed: float) -> None:
        """Go on from a vehicle that has been put at rest, as by resetting its simulator."""
        if abs(speed) < AT_REST:
            self.speed = self._driven = 0.0

    def limit_speed(
        self, parameters: Parameters, wanted: float, beliefs: Beliefs, dt: float
    ) -> float:
        last, lag = self.speed, clamp(beliefs.lag, 0.0, LONGEST_LEAD) if beliefs.lag > 0 else 0.0
        gear, limits = 1 if (last or wanted) > 0 else -1, parameters.limits
        wanted = gear * wanted if gear * wanted > 0 else 0.0  # NaN or the other gear means stop
        if not last and self._is_moving_against(gear, beliefs):
            wanted = 0.0
        elif not last and wanted and 0 < gear * beliefs.rolling < OVERSPEED * limits.max_speed:
            last = self._driven = gear * min(abs(beliefs.rolling), wanted)
        self.speed = (
            gear * _ramp(parameters, gear, wanted, abs(last), gear * self._driven, lag, dt) + 0.0
        )
        if dt:
            self._driven += dt / (lag + dt) * (self.speed - self._driven)
        return self.speed

    def _is_moving_against(self, gear: int, beliefs: Beliefs) -> bool:
        return gear * self._driven < -AT_REST or (
            gear * beliefs.speed < 0 and not beliefs.may_shift
        )

    def limit_steering(
        self, parameters: Parameters, wanted: float, beliefs: Beliefs, dt: float
    ) -> float:
        if beliefs.allowance >= 0:
            most = min(self._allowance + ALLOWANCE_RATE * dt, LARGEST_ALLOWANCE)
            self._allowance = min(beliefs.allowance, most)
        speed = max(abs(self._driven) / SHORTFALL, abs(beliefs.speed))
        widest = geometric_angle(parameters, speed) + self._allowance
        # Steering into a slide lessens the cornering, so it may go that much further.
        right, left = min(0.0, beliefs.slide) - widest, max(0.0, beliefs.slide) + widest
        angle = clamp(wanted, right, left) if math.isfinite(wanted) else self.steering
        self.steering = parameters.vehicle.reachable(angle, self.steering, dt)
        return self.steering


def _ramp(
    parameters: Parameters,
    gear: int,
    wanted: float,
    last: float,
    driven: float,
    lag: float,
    dt: float,
) -> float:
    """Return the nearest command to `wanted` that keeps the limits. Speeds are along the gear.

    A drive with this lag accelerates at (command - driven) / lag, so that is what is bounded. A command
    that changes no faster than the limits is safe for any drive.
    """
    limits, dead_band = parameters.limits, parameters.vehicle.min_speed
    up, down = limits.max_acceleration, limits.braking
    high = clamp(driven + up * (lag + dt), last + up * dt, last + LEAD_RATE * up * dt)
    low = clamp(driven - down * (lag + dt), last - LEAD_RATE * down * dt, last - down * dt)
    top = max(limits.top_speed(gear), last - down * dt)
    command = clamp(min(wanted, top), low, max(high, dead_band))
    return command if command > dead_band or wanted >= command >= dead_band else 0.0
