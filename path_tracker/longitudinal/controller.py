"""The longitudinal controller: it decides the leg, the direction and the speed."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
from path_tracker.errors import InputError
from path_tracker.longitudinal.mission import Mission
from path_tracker.longitudinal.profile import Profile
from path_tracker.longitudinal.ramp import Ramp
from path_tracker.longitudinal.supervisor import Supervisor
from path_tracker.messages import Plan, Report, Status, stopped_for
from path_tracker.parameters import Parameters
from path_tracker.path.progress import Progress
from path_tracker.path.route import Route, build_route
from path_tracker.path.waypoints import Path

AT_REST = 0.03  # m/s
# Standard deviations by which the drive is taken to be late for a stop. An overrun cannot be mended.
STOP_MARGIN = 2.0
# Share of the room to path.max_error that may be lost before the steering can answer.
STRAYING = 0.25
TURNING_BACK = 0.3  # s that its answer takes, on top of its dead time and lag
# The speed to which straying may slow a vehicle, in m/s per square root of a metre of wheelbase.
SLOWEST = 0.5
# It walks, in m/s, until the steering's offset is known this well, in rad.
WALK, UNTRIMMED = 1.0, 0.025
RECOVERY = 0.5  # share of the acceleration limit at which speed comes back afterwards


class LongitudinalController:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.mission = Mission(parameters.start_enabled)
        self.notes: list[str] = []
        self._clock, self._ramp, self._supervisor = Clock(), Ramp(), Supervisor()
        self._profile: Profile | None = None
        self._error = self._straying = 0.0  # the latter is its growth per metre driven
        self._oriented = True
        self._safe = math.inf  # the speed limit for straying
        self._gear = 1  # of the last command
        self._following = False  # the last step was not one of braking or waiting
        self._departure = 0  # counts the starts from rest

    def prepare(self, path: Path, parameters: Parameters) -> Route:
        """Return the route for a path. This is the slow part, and may run in another thread."""
        path.check()
        route = self.mission.route
        if route and route.shape == parameters.shape and route.digest == path.digest():
            return route
        return build_route(path, parameters)

    def set_route(self, route: Route) -> None:
        before = self.mission.route
        if route is not before:
            if not (before and before.tight):  # replanning must not repeat it
                self.notes += route.warnings()
            self.mission.set_route(route)

    def set_speed_limit(self, limit: float) -> None:
        if not limit >= 0:
            raise InputError(f'a speed limit cannot be {limit}: 0 stops and infinity clears it')
        self.mission.speed_limit = limit

    def step(self, report: Report, hold: str = '') -> Plan:
        """Plan the next command. `hold` is a reason to stop from outside."""
        self._clock.tick(report.time)
        dt, mission, ramp = self._clock.dt, self.mission, self._ramp
        if report.oriented != self._oriented:  # the direction that it chose rested on the heading
            self._oriented, mission.must_join = report.oriented, True
        if mission.must_join and not report.fault and mission.join(report, self.parameters):
            self._supervisor.rejoin()
        progress = mission.progress
        if progress and report.located:
            self._keep_place(report, progress, dt)
        fault = report.fault or hold
        if not self._following:  # the lateral controller may have been braking on its own
            ramp.command = abs(report.commanded)
            if report.commanded:
                self._gear = 1 if report.commanded > 0 else -1
        status, reason = (stopped_for(fault), fault) if fault else mission.status(self.parameters)
        departure, profile = -1, self._profile
        if status is Status.TRACKING and progress and profile:
            departure = self._drive(report, progress, profile, dt)
        else:
            self._brake(dt)
        speed, acceleration = self._gear * ramp.command + 0.0, self._gear * ramp.acceleration + 0.0
        if not (progress and profile and self._profile):  # the last is None just after a cusp
            return Plan(report.time, status, reason, speed, acceleration)
        place = profile.track, progress.station - profile.start, departure
        return Plan(
            report.time,
            status,
            reason,
            speed,
            acceleration,
            *place,
            ramp.limit,
            max(progress.remaining, 0.0),
        )

    def _keep_place(self, report: Report, progress: Progress, dt: float) -> None:
        mission, parameters, supervisor = self.mission, self.parameters, self._supervisor
        before = progress.station
        place = progress.follow(report.x, report.y)
        self._error = abs(place.error)
        outward = math.copysign(1.0, place.error) * progress.gear
        self._straying = (
            outward * math.sin(report.yaw + report.drift - place.heading) * report.oriented
        )
        if not (self._profile and self._profile.serves(progress, parameters, report)):
            self._profile = Profile(progress, parameters, report)
        if not self._following:
            supervisor.forget_progress()
            settled = mission.must_join or mission.halted or mission.arrived
            if self._error > parameters.max_join_distance and not settled:
                mission.rejoin()  # it was moved while it stood
            supervisor.rejoin()
        elif not (mission.must_join or report.fault):
            advance = math.remainder(place.station - before, progress.route.lap or math.inf)
            strayed = supervisor.check_error(parameters, report, progress, place)
            stuck = supervisor.check_progress(parameters, report, advance, self._ramp.command, dt)
            mission.halted = strayed or stuck

    def _brake(self, dt: float) -> None:
        self._following = False
        self._ramp.brake(self.parameters, dt)

    def _drive(self, report: Report, progress: Progress, profile: Profile, dt: float) -> int:
        """Follow the leg. Return the departure for which the wheels have to be set first, or -1."""
        parameters, ramp, gear = self.parameters, self._ramp, progress.gear
        station = progress.station + gear * report.travel_ahead
        end = math.inf if progress.route.lap else progress.leg.length
        coasting = report.speed_lag + STOP_MARGIN * report.drive_deviation
        room = end - station - gear * report.speed_ahead * coasting
        rolls_back = gear * report.speed < -0.1 - 5 * report.position_noise
        if gear != self._gear if ramp.command else rolls_back:
            self._brake(dt)
            return -1
        near_enough = max(0.03 * parameters.vehicle.wheelbase, 0.02) + 2 * report.position_noise
        if not ramp.command and room < near_enough:
            self._brake(dt)
            if abs(report.speed) < AT_REST + report.position_noise:
                self._end_leg(progress)
            return -1
        from_rest = not (self._following or ramp.command) and abs(report.speed) < 0.3
        if from_rest and report.wheels_set != self._departure:
            self._brake(dt)
            return self._departure
        if not self._following:
            ramp.restart(
                min(gear * report.speed_ahead, max(ramp.command, parameters.limits.top_speed(gear)))
            )
            self._departure += 1
        self._gear, self._following = gear, True
        if dt:
            command = ramp.follow(
                parameters, report, profile, station, self._caution(report, profile, station), dt
            )
            ramp.land(parameters, report, command, room, dt)
        return -1

    def _caution(self, report: Report, profile: Profile, station: float) -> float:
        """Return the outside limit, lowered while the vehicle is off its path, leaves it or turns harder."""
        parameters = self.parameters
        turning = math.sqrt(
            1.3 * parameters.limits.max_lateral_acceleration / (abs(report.curvature) + 1e-9)
        )
        limit = min(self.mission.speed_limit, max(turning, parameters.speed.crawl))
        share = 1.25 - self._error / parameters.max_error
        if share < 1:
            limit = min(limit, max(share, 0.6) * profile.read(profile.ceiling, station))
        self._safe += RECOVERY * parameters.limits.max_acceleration * self._clock.dt
        if self._straying > 0:
            room = STRAYING * (parameters.max_error - self._error)
            safe = room / (self._straying * (report.response_time + TURNING_BACK))
            slowest = SLOWEST * math.sqrt(parameters.vehicle.wheelbase)
            self._safe = min(self._safe, max(safe, slowest))
        rolling = max(self._ramp.speed, abs(report.speed))  # which is no reason to brake
        trimmed = (UNTRIMMED / (report.offset_deviation + 1e-9)) ** 2
        return min(limit, self._safe, max(WALK * trimmed, WALK, rolling))

    def _end_leg(self, progress: Progress) -> None:
        if not progress.on_last_leg:
            progress.turn_back()
            self._profile = None
        elif (miss := math.hypot(self._error, progress.remaining)) > self.parameters.max_error:
            self.mission.halted = (
                f'the vehicle stopped {miss:.2f} m from the goal, which it could not reach'
            )
        else:
            self.mission.arrived = True
