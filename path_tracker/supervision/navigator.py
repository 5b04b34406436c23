"""The longitudinal node's work: it answers each report with a plan."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
from path_tracker.faults import Fault, Stop
from path_tracker.longitudinal.controller import LongitudinalController
from path_tracker.messages import Plan, Report, Status, status_of
from path_tracker.parameters import Parameters
from path_tracker.path.progress import Progress
from path_tracker.path.route import Route, build_route
from path_tracker.path.waypoints import Path
from path_tracker.supervision.mission import Mission
from path_tracker.supervision.modes import Mode

UNATTENDED = 3.0  # s at rest after a fault, in which someone may have walked up to the vehicle


class Navigator:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.mission = Mission(parameters.start_enabled)
        self.longitudinal = LongitudinalController()
        self.notes: list[str] = []
        self.enables = 0
        self.ordered = False  # it has been enabled or paused
        self.active_at = math.inf  # when the vehicle last moved or was free of faults
        self.under_way = False  # it drove when it last could
        self._clock = Clock()
        self._last: Report | None = None
        self._followed: Progress | None = None  # on that report
        self._coasting = 0.0  # m/s that the vehicle has kept from earlier commands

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
            if not (before and before.warnings()):  # replanning must not repeat it
                self.notes += route.warnings()
            self.mission.set_route(route)

    def enable(self, enabled: bool) -> None:
        self.mission.enable(enabled)
        self.ordered = True
        if enabled:
            self.enables, self.active_at, self.under_way = self.enables + 1, math.inf, False

    def step(self, report: Report, hold: Stop | None = None) -> Plan:
        """Plan the next command. `hold` is a reason to stop from outside.

        A report may be answered again, as after a new path. That takes no time off any ramp.
        """
        mission, parameters, longitudinal = self.mission, self.parameters, self.longitudinal
        self._clock.tick(report.time, report.kept)
        self._check_absence(report)
        mission.tick(self._clock.elapsed)
        self._supervise(report)
        stop = report.stop or hold or mission.stop(parameters)
        if stop and not stop.fault and mission.is_standing and report.freewheeling:
            stop = Fault.ROLLING.stop()
        progress, dt = mission.progress, self._clock.dt
        if progress and report.located:
            longitudinal.survey(parameters, report, progress)
        if stop or mission.mode is not Mode.DRIVING or not progress:
            longitudinal.brake(parameters, report, dt)
        else:
            longitudinal.drive(
                parameters, report, progress, mission.where.place, mission.outside_limit, dt
            )
            stop = self._check_rest(report)
        status = Status.ARRIVED if mission.mode is Mode.ARRIVED else Status.TRACKING
        status = status_of(stop) if stop else status
        self._note_standing(report, status, is_ready=not (report.stop or hold))
        self._last, self._followed = report, progress if report.located else None
        plan = longitudinal.plan(report.time, status, stop, progress)
        return plan._replace(milestone=mission.milestone(), enables=self.enables)

    def _note_standing(self, report: Report, status: Status, is_ready: bool) -> None:
        """A wait that breaks off a drive, as a restarted node's for TF, counts like a fault.

        Any other wait to be ready neither adds to the time stood nor clears it.
        """
        if status is Status.STOPPED or (self.under_way and not is_ready):
            self.active_at = min(self.active_at, report.time)
        elif not is_ready:
            self.active_at = min(self.active_at + self._clock.elapsed, report.time)
        else:
            self.active_at = report.time
            self.under_way = status is Status.TRACKING or bool(report.commanded)

    def _check_absence(self, report: Report) -> None:
        """A long time between two reports counts too, since a controller was hung or dead."""
        if report.commanded and report.speed * report.commanded > 0 and not report.may_shift:
            self.active_at = report.time
        if report.time > self.active_at + UNATTENDED and not self.parameters.start_enabled:
            self.mission.enable(False)

    def _supervise(self, report: Report) -> None:
        mission, parameters, last = self.mission, self.parameters, self._last or report
        if report.stop and report.stop.fault and report.stop.fault.resume.halts:
            mission.halt(report.stop)
        if report.oriented != last.oriented or self._clock.was_reset:
            mission.set_off_afresh()
            mission.straying.forget_progress()
        placed = mission.progress is self._followed
        advance = mission.where.follow(report, parameters, mission.mode is Mode.DRIVING)
        if mission.mode in (Mode.DRIVING, Mode.SWITCHING) and placed:
            self._check_skipping(report, last, advance)
        else:
            mission.straying.skipped, self._coasting = 0.0, abs(report.speed)
        if not report.stop:
            mission.settle(report, parameters)
        straying, progress = mission.straying, mission.progress
        if progress and progress.route.lap and mission.mode is Mode.DRIVING:
            slack = parameters.vehicle.wheelbase / 2
            mission.where.laps = mission.where.laps.after(
                progress, advance, self._clock.elapsed, slack
            )
        if not self.longitudinal.following:
            straying.forget_progress()
        if mission.mode is Mode.DRIVING and progress and not report.stop:
            span = min(self._clock.dt + report.kept, self._clock.elapsed)
            stop = straying.check_error(parameters, report, progress, mission.where.place)
            if stop := stop or straying.check_progress(parameters, report, advance, span):
                mission.halt(stop)

    def _check_skipping(self, report: Report, last: Report, advance: float) -> None:
        """The estimated speed follows a sliding pose, so while it is driven the commands vouch for it."""
        speed = max(abs(last.commanded), abs(report.commanded or report.speed), self._coasting)
        driven = speed * max(report.pose_time - last.pose_time, 0.0)
        self._coasting = min(speed, abs(report.speed))
        mission, progress = self.mission, self.mission.progress
        if progress and (
            stop := mission.straying.check_skipping(self.parameters, progress, advance, driven)
        ):
            mission.halt(stop)

    def _check_rest(self, report: Report) -> Stop | None:
        """End a leg once the vehicle is at rest there, or say that it does not come to rest."""
        mission, longitudinal = self.mission, self.longitudinal
        assert mission.progress
        # A slow roll is caught by driving off the other way, which only a cusp has.
        caught = report.freewheeling and report.may_shift and not mission.progress.on_last_leg
        caught &= mission.progress.to_stand > mission.progress.to_end
        if longitudinal.at_end and (caught or longitudinal.is_at_rest(report)):
            mission.come_to_rest(self.parameters)
            mission.where.follow(report, self.parameters, True)
            longitudinal.survey(self.parameters, report, mission.progress)
            return mission.stop(self.parameters)
        if report.freewheeling and (longitudinal.at_end or not report.may_shift):
            return None if longitudinal.following else Fault.ROLLING.stop()
        return None
