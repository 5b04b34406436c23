"""The longitudinal controller: the speed along a leg, from setting off to the stop at its end."""

from __future__ import annotations

import math

from path_tracker.faults import Stop
from path_tracker.longitudinal.profile import Profile
from path_tracker.longitudinal.ramp import Ramp
from path_tracker.messages import Plan, Report, Status
from path_tracker.parameters import Parameters
from path_tracker.parameters.driving import LEEWAY
from path_tracker.path.leg import Place
from path_tracker.path.progress import Progress
from path_tracker.vehicle.rest import ROLLING, SETTLED

# Standard deviations by which the drive is taken to be late for a stop. An overrun cannot be mended.
STOP_MARGIN = 2.0
# Share of the room to path.max_error that may be lost before the steering can answer.
STRAYING = 0.25
TURNING_BACK = 0.3  # s that its answer takes, on top of its dead time and lag
# The speed to which straying may slow a vehicle, in m/s per square root of a metre of wheelbase.
SLOWEST = 0.5
# It walks, in m/s, until the steering's offset is known this well, in rad.
WALK, UNTRIMMED = 1.0, 0.025
UNPLANNED = 0.5  # share of the spare grip that slowing for the steering may take; it needs the rest
RECOVERY = 0.5  # share of the acceleration limit at which speed comes back afterwards
LIFE = 0.085  # s for which a plan serves at a steady speed; no drive responds much in that time


class LongitudinalController:
    """Each step is `survey`, then `drive` or `brake`, then `plan`."""

    def __init__(self) -> None:
        self.following = False  # the last step was not one of braking or waiting
        self.at_end = False  # of the leg or at a stand, where it has said stop
        self._ramp = Ramp()
        self._profile: Profile | None = None
        self._safe = math.inf  # the speed limit for straying
        self._gear = 1  # of the last command
        self._departures = 0  # starts from rest
        self._departure = -1  # the one for which the wheels have to be set

    def survey(self, parameters: Parameters, report: Report, progress: Progress) -> None:
        if not (self._profile and self._profile.serves(progress, parameters, report)):
            self._profile = Profile(progress, parameters, report)

    def plan(
        self, time: float, status: Status, stop: Stop | None, progress: Progress | None
    ) -> Plan:
        ramp, profile = self._ramp, self._profile
        speed, acceleration = self._gear * ramp.command + 0.0, self._gear * ramp.acceleration + 0.0
        if not (progress and profile):
            return Plan(time, status, stop, speed, acceleration)
        if ramp.speed > profile.reach:  # it is flat out
            acceleration = self._gear * min(ramp.acceleration, 0.0)
        place = profile.track, progress.station - profile.start, self._departure
        return Plan(
            time, status, stop, speed, acceleration, *place, ramp.limit, life=LIFE * ramp.is_steady
        )

    def brake(self, parameters: Parameters, report: Report, dt: float) -> None:
        self._take_up(report)
        self.following, self.at_end, self._departure = False, False, -1
        self._ramp.brake(parameters, report.spare_braking, dt)

    def _take_up(self, report: Report) -> None:
        """Go on from the command that was sent, which may have been the other node's own."""
        self._ramp.command = abs(report.commanded)
        if report.commanded:
            self._gear = 1 if report.commanded > 0 else -1

    def is_at_rest(self, report: Report) -> bool:
        return not report.commanded and abs(report.speed) < SETTLED + report.position_noise

    def drive(
        self,
        parameters: Parameters,
        report: Report,
        progress: Progress,
        place: Place,
        limit: float,
        dt: float,
    ) -> None:
        """Follow the leg, below an outside limit."""
        ramp, gear, profile = self._ramp, progress.gear, self._profile
        assert profile
        if not self.following:
            self._take_up(report)
        station = progress.station + gear * report.travel_ahead
        coasting = report.speed_lag + STOP_MARGIN * report.drive_deviation
        room = min(progress.to_end, progress.to_stand)
        room -= gear * (report.travel_ahead + report.speed_ahead * coasting)
        near_enough = parameters.vehicle.stop_tolerance + 2 * report.position_noise
        from_rest = not (self.following or ramp.command) and abs(report.speed) < ROLLING
        if gear != self._gear if ramp.command else gear * report.speed < 0 and not report.may_shift:
            self.brake(parameters, report, dt)
        elif not ramp.command and room < near_enough:
            self.brake(parameters, report, dt)
            self.at_end = True
        elif from_rest and report.wheels_set != self._departures:
            self.brake(parameters, report, dt)
            self._departure = self._departures
        else:
            if not self.following:
                top = max(ramp.command, parameters.limits.top_speed(gear))
                ramp.restart(min(gear * report.speed_ahead, top))
                self._departures += 1
            self._gear, self.following, self.at_end, self._departure = gear, True, False, -1
            ramp.is_steady = False
            if dt:
                limit = min(limit, self._caution(parameters, report, place, station, dt))
                command = ramp.follow(parameters, report, profile, station, limit, dt)
                ramp.land(parameters, report, profile, command, room, dt)

    def _caution(
        self, parameters: Parameters, report: Report, place: Place, station: float, dt: float
    ) -> float:
        """Return a limit for a vehicle that is off its path, leaves it or turns harder than planned."""
        profile, error = self._profile, abs(place.error)
        assert profile
        limit, turning = math.inf, abs(report.curvature)
        if turning > LEEWAY * abs(place.curvature):
            limit = max(math.sqrt(parameters.limits.correcting / turning), parameters.speed.crawl)
        share = 1.25 - error / parameters.max_error
        if share < 1:
            limit = min(limit, max(share, 0.6) * profile.read(profile.ceiling, station))
        outward = math.copysign(1.0, place.error) * self._gear * report.oriented
        straying = outward * math.sin(report.yaw + report.drift - place.heading)  # per metre driven
        safe, slowest = report.steering_speed, SLOWEST * math.sqrt(parameters.vehicle.wheelbase)
        if straying > 0:
            room = STRAYING * (parameters.max_error - error)
            safe = min(safe, room / (straying * (report.response_time + TURNING_BACK)))
        braking = parameters.limits.braking_within(UNPLANNED * report.spare_braking)
        lowest = min(self._safe, self._ramp.command) - braking * dt
        highest = self._safe + RECOVERY * parameters.limits.max_acceleration * dt
        self._safe = min(highest, max(safe, slowest, lowest))
        rolling = max(self._ramp.speed, abs(report.speed))  # which is no reason to brake
        trimmed = (UNTRIMMED / (report.offset_deviation + 1e-9)) ** 2
        return min(limit, self._safe, max(WALK * trimmed, WALK, rolling))
