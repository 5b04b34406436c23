"""The longitudinal controller: it decides the leg, the direction and the speed."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.clock import Clock
from path_tracker.errors import InputError
from path_tracker.longitudinal.profile import Profile, plan_speeds
from path_tracker.longitudinal.ramp import Ramp
from path_tracker.longitudinal.supervisor import Supervisor
from path_tracker.messages import Plan, Report, Status, Track
from path_tracker.parameters import Parameters
from path_tracker.path.progress import Progress, join
from path_tracker.path.route import Route, build_route
from path_tracker.path.waypoints import Path
from path_tracker.vehicle.monitor import NO_ODOMETRY

AT_REST = 0.03  # m/s


class Memory(NamedTuple):
    """What a restarted controller needs in order to carry on."""

    enabled: bool
    arrived: bool = False
    halted: str = ''
    speed_limit: float = math.inf
    digest: str = ''
    leg: int = 0
    gear: int = 0  # 0 if the vehicle has no place on the path
    station: float = 0.0


class LongitudinalController:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.route: Route | None = None
        self.progress: Progress | None = None
        self.enabled = parameters.start_enabled
        self.speed_limit = math.inf  # from outside
        self.notes: list[str] = []
        self._arrived = False
        self._halted = ''  # a fault that lasts until a new path or `enable`
        self._refusal = ''  # why the last path was no good
        self._clock, self._ramp, self._supervisor = Clock(), Ramp(), Supervisor()
        self._track: Track | None = None
        self._profile: Profile | None = None
        self._gear = 1  # of the last command
        self._following = False  # the last step was not one of braking or waiting
        self._departure, self._departed = 0, False
        self._recalled: Memory | None = None

    def set_path(self, path: Path) -> None:
        """Follow a new path. One that is refused raises InputError, and stops the vehicle."""
        try:
            path.check()
            if self.route is None or path.digest() != self.route.digest:
                self.set_route(build_route(path, self.parameters.vehicle, self.parameters.path.loop))
        except InputError as error:
            self.refuse(str(error))
            raise

    def set_route(self, route: Route) -> None:
        if self.route is None or route.digest != self.route.digest:
            self._arrived, self._halted = False, ''
            if not (self.route and self.route.tight):
                self.notes += route.warnings()
        self.route, self._refusal = route, ''
        if self._recalled and self._recalled.digest == route.digest:
            self._resume(self._recalled, route)

    def refuse(self, reason: str) -> None:
        self.route, self._refusal = None, f'the path was refused: {reason}'

    def configure(self, parameters: Parameters) -> None:
        """Take new parameters. The caller rebuilds the route if `reshapes` says so."""
        self.parameters, self._profile = parameters, None

    def reshapes(self, parameters: Parameters) -> bool:
        """Say whether these parameters would make another route from the same path."""
        old, new = ((each.vehicle.wheelbase, each.vehicle.max_steering_angle, each.path.loop)
                    for each in (self.parameters, parameters))
        return old != new

    def enable(self, enabled: bool) -> None:
        self.enabled = enabled
        if enabled and self._halted:
            self._halted, self.progress = '', self._rejoin_at_next_step()

    def _rejoin_at_next_step(self) -> Progress | None:
        self._supervisor.forget_progress()
        self._stale = True
        return self.progress

    _stale = False

    def set_speed_limit(self, limit: float) -> None:
        if not limit >= 0:
            raise InputError(f'a speed limit cannot be {limit}: 0 stops and infinity clears it')
        self.speed_limit = limit

    def memory(self) -> Memory:
        if self._recalled:
            return self._recalled._replace(enabled=self.enabled, speed_limit=self.speed_limit)
        memory = Memory(self.enabled, self._arrived, self._halted, self.speed_limit,
                        self.route.digest if self.route else '')
        progress = self.progress
        if progress is None or progress.route is not self.route:
            return memory
        return memory._replace(leg=progress.number, gear=progress.gear, station=progress.station)

    def recall(self, memory: Memory) -> None:
        """Carry on from another controller's memory, as soon as its path is here."""
        self.enabled, self.speed_limit = memory.enabled, memory.speed_limit
        self._recalled = memory if memory.digest else None
        if self.route and self.route.digest == memory.digest:
            self._resume(memory, self.route)

    def _resume(self, memory: Memory, route: Route) -> None:
        self._arrived, self._halted, self._recalled = memory.arrived, memory.halted, None
        if memory.gear and memory.leg < len(route.legs):
            self.progress, self._profile = Progress(route, memory.leg, memory.gear, memory.station), None

    def step(self, report: Report, hold: str = '') -> Plan:
        """Plan the next command. `hold` is a reason to stop from outside."""
        dt, ramp = self._clock.tick(report.time), self._ramp
        status, reason = self._decide(report, hold, dt)
        departure = -1
        if status is Status.TRACKING and self.progress and self._track:
            departure = self._drive(report, self.progress, dt)
        else:
            self._brake(dt)
        if self._arrived and status is Status.TRACKING:
            status = Status.ARRIVED
        progress = self.progress
        return Plan(report.time, status, reason, self._gear * ramp.command + 0.0, self._gear * ramp.acceleration,
                    self._track, self._station, departure, ramp.limit,
                    max(progress.remaining, 0.0) if progress else 0.0)

    _station = 0.0

    def _decide(self, report: Report, hold: str, dt: float) -> tuple[Status, str]:
        """Keep the vehicle's place on the route, and say whether it may go on."""
        route, unjoined = self.route, ''
        if report.located and not report.fault and route and route.legs:
            unjoined = self._join(route, report)
        if self.progress and report.located:
            self._keep_place(report, self.progress, dt)
        if report.fault or hold:
            return Status.WAITING if report.fault == NO_ODOMETRY else Status.STOPPED, report.fault or hold
        if self._refusal or self._halted:
            return Status.STOPPED, self._refusal or self._halted
        if route is None or not len(route.path):
            return Status.WAITING, 'waiting for a path'
        if not route.legs:
            if math.dist(route.path.xy[-1], (report.x, report.y)) > self.parameters.max_error and not self._arrived:
                return Status.STOPPED, 'the path is a single point, and the vehicle is not there'
            self._arrived = True
        if self._arrived:
            return Status.ARRIVED, ''
        if not self.enabled:
            return Status.WAITING, 'waiting to be enabled'
        if unjoined:
            return Status.STOPPED, unjoined
        return self._check_limits()

    def _check_limits(self) -> tuple[Status, str]:
        limits, dead_band = self.parameters.limits, self.parameters.vehicle.min_speed
        caps = {'the outside speed limit': self.speed_limit, 'limits.max_speed': limits.max_speed}
        if self.progress and self.progress.gear < 0:
            caps['limits.max_reverse_speed'] = limits.max_reverse_speed
        for name, cap in caps.items():
            if not cap or cap < dead_band:
                return Status.WAITING, f'{name} is below vehicle.min_speed' if cap else f'{name} is zero'
        return Status.TRACKING, ''

    def _join(self, route: Route, report: Report) -> str:
        before, parameters = self.progress, self.parameters
        if before and before.route is route and not self._stale:
            return ''
        found = join(route, (report.x, report.y, report.yaw), parameters.max_join_distance,
                     parameters.vehicle.wheelbase / 2, None if self._finished is before else before)
        if isinstance(found, str):
            self._stale = True
            return found
        self.progress, self._profile, self._stale, self._recalled = found, None, False, None
        self._supervisor.rejoin()
        return ''

    _finished: Progress | None = None

    def _keep_place(self, report: Report, progress: Progress, dt: float) -> None:
        if self._profile is None:
            self._profile = plan_speeds(progress.leg, progress.route.limits[progress.number][int(progress.gear < 0)],
                                        progress.gear, self.parameters)
            self._track = Track(progress.leg, self._profile.ceiling if self._profile.target is None else np.minimum(*self._profile), progress.gear)
        before = progress.station
        place = progress.follow(report.x, report.y)
        self._station = place.station
        if not self._following:
            self._supervisor.forget_progress()
            if not (self.enabled and self._departed):
                self._stale = self._stale or abs(place.error) > self.parameters.max_join_distance
                self._supervisor.rejoin()
        elif progress.route is self.route and not report.fault:
            advance = place.station - before if abs(place.station - before) < progress.leg.length / 4 + 1 else 0.0
            self._halted = (self._supervisor.check_error(self.parameters, report, progress, place)
                            or self._supervisor.check_progress(report, advance, self._ramp.command, dt))

    def _brake(self, dt: float) -> None:
        self._following = False
        self._ramp.brake(self.parameters, dt)

    def _drive(self, report: Report, progress: Progress, dt: float) -> int:
        """Follow the leg. Return the departure for which the wheels have to be set first, or -1."""
        parameters, ramp, gear = self.parameters, self._ramp, progress.gear
        assert self._profile is not None
        at_rest = not ramp.command and abs(report.speed) < AT_REST + report.position_noise
        if (gear != self._gear and ramp.command) or (not ramp.command and gear * report.speed < -0.1 - 5 * report.position_noise):
            self._brake(dt)  # it is still rolling the other way
            self._departed = False
            return -1
        station = progress.station + gear * report.travel_ahead
        left = math.inf if progress.route.lap else progress.leg.length - station
        tolerance = max(0.03 * parameters.vehicle.wheelbase, 0.02) + 2 * report.position_noise
        room = left - gear * report.speed_ahead * report.speed_lag
        if not ramp.command and room < tolerance:
            self._brake(dt)
            if at_rest:
                self._end_leg(progress)
            return -1
        if not self._departed and not ramp.command and abs(report.speed) < 0.3:
            if report.wheels_set != self._departure:
                self._brake(dt)
                return self._departure
            self._departure += 1
        if not self._following:
            ramp.restart(gear * report.speed_ahead)
        self._gear, self._following, self._departed = gear, True, True
        turning = abs(report.curvature) + 1e-9  # as it merges, the vehicle may turn harder than the path
        outside = min(self.speed_limit, max(math.sqrt(1.3 * parameters.limits.max_lateral_acceleration / turning), parameters.speed.crawl))
        if dt:
            ramp.follow(parameters, report, self._profile, progress.leg.spacing, station, outside, room, dt)
        return -1

    def _end_leg(self, progress: Progress) -> None:
        self._departed = False
        if progress.on_last_leg:
            self._arrived, self._finished = True, progress
        else:
            progress.turn_back()
            self._profile = None
