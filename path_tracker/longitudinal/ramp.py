"""Turn speed limits into a smooth command that leads the drive's lag."""

from __future__ import annotations

import math

from path_tracker.longitudinal.profile import Profile
from path_tracker.messages import Report
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters

URGENT = 0.1  # s in which to get back under the ceiling
GLANCE = 0.01  # m over which the ceiling's slope is taken, at the least
LANDING = 0.92  # share of the braking limit that is planned for a stop
STEADY = 0.03  # share of the acceleration limit, below which the speed counts as steady
APPROACH = 1.0  # s before the braking for a stop, from which it does not


class Ramp:
    """All values are magnitudes along the direction of travel."""

    def __init__(self) -> None:
        self.speed = 0.0  # the reference, for the moment when the command takes effect
        self.acceleration = 0.0
        self.command = 0.0
        self.limit = 0.0  # the lowest limit now in force
        self.is_steady = False  # the command may be kept for a few steps
        self._lead = math.inf

    def restart(self, speed: float) -> None:
        self.speed = self.command = max(speed, 0.0)
        self.acceleration = 0.0

    def brake(self, parameters: Parameters, spare: float, dt: float) -> None:
        braking = parameters.limits.braking_within(spare)
        self.command = parameters.braked(self.command, braking * dt)
        self.acceleration = -braking if self.command else 0.0
        self.limit, self.is_steady = 0.0, False

    def follow(
        self,
        parameters: Parameters,
        report: Report,
        profile: Profile,
        station: float,
        outside: float,
        dt: float,
    ) -> float:
        """Return the command that follows the profile. `station` is where it will take effect."""
        limits, dead_band = parameters.limits, parameters.vehicle.min_speed
        up = min(profile.acceleration, report.spare_acceleration)
        down = limits.braking_within(report.spare_braking)
        trailing = max(report.speed_lag - self._lead, 0.0)
        wanted, most = self._aim(parameters, profile, station, outside, max(dt, URGENT), trailing)
        jerk = limits.jerk * dt
        acceleration = min(
            clamp(wanted, self.acceleration - jerk, self.acceleration + jerk),
            max(most, self.acceleration - max(jerk, limits.urgent_jerk * dt)),
        )
        acceleration = clamp(acceleration, -down, up)
        # A vehicle that is held back must not be owed the difference when it is let go.
        furthest = (
            1.25 * abs(report.speed_ahead)
            + dead_band
            + limits.max_acceleration
            * (0.1 + report.speed_lag - min(self._lead, report.sure_speed_lag))
        )
        self.speed = clamp(self.speed + acceleration * dt, 0.0, furthest)
        self.acceleration = acceleration
        self.is_steady = max(abs(acceleration), abs(wanted)) < STEADY * limits.max_acceleration
        # As the lag is learned, the lead grows slowly, because the vehicle has to catch it up.
        self._lead = min(report.sure_speed_lag, self._lead + 0.1 * dt)
        command = (self.speed + self._lead * acceleration) / report.speed_gain
        top = min(limits.top_speed(profile.track.gear), outside)
        return min(max(command, dead_band), max(top, self.command - down * dt, dead_band))

    def land(
        self,
        parameters: Parameters,
        report: Report,
        profile: Profile,
        command: float,
        room: float,
        dt: float,
    ) -> None:
        """Take that command, unless a stop is due. A zero command would leave `room` before it.

        The place where the vehicle would coast to rest moves at the commanded speed, whatever the
        lag. So a command of sqrt(2 × braking × room) brings that place onto the mark.
        """
        braking = parameters.limits.braking_within(report.spare_braking)
        dead_band = parameters.vehicle.min_speed
        planned = LANDING * profile.stopping
        step = planned * dt / 2
        # A gain below 1 may only be a drive that is flat out, and that will brake as it is told.
        landing = math.sqrt(2 * planned * max(room, 0.0) + step * step) - step
        landing /= max(report.speed_gain, 1.0)
        self.is_steady &= landing > command + planned * APPROACH
        if max(landing, dead_band) < command or room <= max(dead_band, step) * dt / 2:
            command = min(command, max(landing, dead_band, self.command - braking * dt))
            if room <= max(dead_band, step) * dt / 2 and command <= dead_band:
                command = 0.0
            measured = abs(report.speed_ahead)
            self.acceleration = clamp(
                (report.speed_gain * command - measured) / report.speed_lag,
                -braking,
                self.acceleration,
            )
            self.speed = min(self.speed, measured)
        self.command = command

    def _aim(
        self,
        parameters: Parameters,
        profile: Profile,
        station: float,
        outside: float,
        urgent: float,
        trailing: float,
    ) -> tuple[float, float]:
        """Return the acceleration that meets the limits smoothly, and the most that meets them at all.

        The vehicle follows the reference `trailing` seconds late, so the reference is that far ahead on
        a slope. Otherwise a planner that starts from the measured speed would keep pulling it back.
        """
        shaping, speed = parameters.speed, self.speed
        easing = max(parameters.limits.easing_time, urgent)
        ceiling = profile.read(profile.ceiling, station)
        self.limit = target = min(ceiling, outside)
        ahead = max(urgent / 2 * speed, GLANCE)
        next_ceiling = profile.read(profile.ceiling, max(station, 0.0) + ahead)
        slope = (next_ceiling**2 - ceiling**2) / (2 * ahead)  # the acceleration that follows it
        if slope < 0:  # a slower vehicle meets it more slowly
            slope *= min(speed / ceiling, 1.0)
        led = ceiling + slope * trailing
        wanted = min(slope + (led - speed) / easing, (outside - speed) / easing)
        if shaping.preview:
            target = min(target, profile.read(profile.target, station))
        if (target > speed and shaping.ease_up) or target < self.limit:
            rate = shaping.ease_up if target > speed else shaping.ease_down
            wanted = min(wanted, (target - speed) * min(rate or math.inf, 1 / easing))
        return wanted, slope + (max(ceiling, led) - speed) / urgent
