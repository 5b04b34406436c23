"""Turn speed limits into a smooth command that leads the drive's lag."""

from __future__ import annotations

import math

from path_tracker.longitudinal.profile import Profile
from path_tracker.messages import Report
from path_tracker.numerics import GRAVITY, Array, clamp
from path_tracker.parameters import Parameters

NEAR = 0.1  # s; a limit is met this long before its place
LANDING = 0.9  # share of the braking limit that is planned for a stop


class Ramp:
    """All values are magnitudes along the direction of travel."""

    def __init__(self) -> None:
        self.speed = 0.0  # the reference, for the moment when the command takes effect
        self.acceleration = 0.0
        self.command = 0.0
        self.limit = 0.0  # the lowest limit now in force

    def restart(self, speed: float) -> None:
        self.speed = self.command = max(speed, 0.0)
        self.acceleration = 0.0

    def brake(self, parameters: Parameters, dt: float) -> None:
        braking = parameters.limits.max_deceleration
        self.command = self.speed = max(self.command - braking * dt, 0.0)
        if self.command <= parameters.vehicle.min_speed:
            self.command = self.speed = 0.0
        self.acceleration, self.limit = -braking if self.command else 0.0, 0.0

    def follow(self, parameters: Parameters, report: Report, profile: Profile, spacing: float,
               station: float, outside: float, room: float, dt: float) -> None:
        """`station` is where the command takes effect. A zero command would leave `room` to the stop."""
        limits, dead_band = parameters.limits, parameters.vehicle.min_speed
        braking, gain = limits.max_deceleration, report.speed_gain
        measured = abs(report.speed_ahead)
        lateral = report.speed * report.speed * report.curvature
        spare = math.sqrt(max((limits.friction * GRAVITY) ** 2 - lateral * lateral, 0.01))
        wanted, needed = self._wanted(parameters, profile, spacing, station, outside)
        jerk = limits.jerk * dt
        acceleration = min(clamp(wanted, self.acceleration - jerk, self.acceleration + jerk), needed)
        acceleration = clamp(acceleration, -braking, min(limits.max_acceleration, spare))
        # A vehicle that is held back must not be owed the difference when it is let go.
        furthest = 1.25 * measured + dead_band + limits.max_acceleration * (
            dt + 0.1 + report.speed_lag - report.sure_speed_lag)
        speed = clamp(self.speed + acceleration * dt, 0.0, furthest)
        lead = report.sure_speed_lag * acceleration
        command = max(min(speed + lead, max(self.limit, speed)), 0.0) / gain
        command = min(max(command, dead_band), max(limits.max_speed, self.command - braking * dt))

        # Coasting distance grows at the commanded speed, so this ramp puts it on the mark.
        easing = LANDING * braking * dt / 2
        landing = (math.sqrt(2 * LANDING * braking * max(room, 0.0) + easing * easing) - easing) / gain
        if landing < command:
            command = max(landing, min(self.command - braking * dt, command))
            if room > dead_band * dt / 2:
                command = max(command, dead_band)
            elif command <= dead_band:
                command = 0.0
            acceleration = clamp((gain * command - measured) / report.speed_lag, -braking, acceleration if acceleration > 0 else 0.0)
            speed = min(speed, max(measured + acceleration * dt, 0.0))
        self.speed, self.acceleration, self.command = speed, acceleration, command

    def _wanted(self, parameters: Parameters, profile: Profile, spacing: float, station: float,
                outside: float) -> tuple[float, float]:
        """Return the acceleration that meets the limits smoothly, and the most that meets them at all."""
        limits, shaping, speed = parameters.limits, parameters.speed, self.speed
        far = max((limits.max_acceleration + limits.max_deceleration) / limits.jerk, 2 * NEAR)
        here = _read(profile.ceiling, (station + NEAR * speed) / spacing)
        near = _read(profile.ceiling, (station + 2 * NEAR * speed) / spacing)
        ahead = _read(profile.ceiling, (station + (NEAR + far) * speed) / spacing)
        self.limit = target = min(here, outside)
        needed = (min(here, near) - speed) / NEAR
        wanted = (min(ahead, outside) - speed) / far
        if profile.target is not None:
            target = min(target, _read(profile.target, station / spacing))
        rate = shaping.ease_up if target > speed else shaping.ease_down if target < self.limit else 0.0
        if rate or target < self.limit:
            wanted = min(wanted, (target - speed) * min(rate or 1 / far, 1 / far))
        return min(wanted, needed), needed if speed > 0.98 * here else math.inf


def _read(table: Array, position: float) -> float:
    position = clamp(position, 0.0, len(table) - 1.000001)
    index = int(position)
    before: float = table.item(index)
    return before + (position - index) * (float(table.item(index + 1)) - before)
