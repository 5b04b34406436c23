"""The route being followed, the vehicle's place on it, and whether it may go on."""

from __future__ import annotations

import math
from typing import NamedTuple

from path_tracker.errors import InputError
from path_tracker.faults import Fault, Resume, Stop
from path_tracker.messages import Report
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.path.leg import Place
from path_tracker.path.progress import Progress, gear_along, join
from path_tracker.path.route import Route
from path_tracker.supervision.modes import Event, Mode, transition
from path_tracker.supervision.straying import Straying, room_to_join

NO_PATH, NOT_ENABLED = Stop('waiting for a path'), Stop('waiting to be enabled')
UNDER_IT = 0.5  # share of path.max_error within which a halted vehicle is on a new path
# M or rad; a failed search costs as much as the route is long, so it waits for more.
SAME_POSE = 0.05
STRICTNESS = list(Resume)


class Memory(NamedTuple):
    """What a restarted controller needs in order to carry on."""

    mode: Mode
    halt: Stop | None
    enabled: bool
    speed_limit: float
    digest: str  # of the path
    leg: int
    gear: int  # 0 if the vehicle has no place on it
    station: float
    allowance: float


class Mission:
    """`mode` changes only in `_on`, by `transition`."""

    def __init__(self, enabled: bool) -> None:
        self.mode, self.enabled = Mode.IDLE, enabled
        self.speed_limit = math.inf  # from outside
        self.route: Route | None = None
        # After a path is refused or cannot be joined this stays on the old one, to steer by while braking.
        self.progress: Progress | None = None
        self.place = Place(0.0, 0.0, 0.0, 0.0)  # of the vehicle, by that progress
        self.straying = Straying()
        self._halt: Stop | None = None
        self._obstacle: Stop | None = None  # why the newest path cannot be followed
        self._digest = ''  # of the newest path
        self._unfinished: Progress | None = (
            None  # where it is on a way that a new path may carry on
        )
        self._recalled: Memory | None = None  # until its path is here
        self._tried: tuple[Parameters, tuple[float, ...]] | None = None  # in the last search
        self._untried = False  # a new path came, and has not been searched

    def _on(self, event: Event) -> None:
        resume = self._halt.fault.resume if self._halt and self._halt.fault else Resume.BY_ITSELF
        self.mode = transition(self.mode, event, resume, bool(self._digest))
        if self.mode is not Mode.HALTED:
            self._halt = None

    def set_route(self, route: Route) -> None:
        if not len(route.path):
            self._clear(None)
            return
        recalled, same = self._recalled, route.digest == self._digest
        self.route, self._digest, self._recalled = route, route.digest, None
        self._obstacle = self._tried = None
        self._untried |= not same
        if same and recalled and recalled.gear and recalled.leg < len(route.legs):
            self.progress = Progress(route, recalled.leg, recalled.gear, recalled.station)
            self._unfinished = None if self.mode is Mode.ARRIVED else self.progress
        else:
            self._on(Event.DISPLACED if same else Event.NEW_PATH)

    def refuse(self, reason: str) -> None:
        self._clear(Fault.PATH_REFUSED.stop(reason))

    def _clear(self, obstacle: Stop | None) -> None:
        self.route = self._unfinished = self._recalled = None
        self._digest, self._obstacle = '', obstacle
        self._on(Event.CLEARED)

    def set_speed_limit(self, limit: float) -> None:
        if not limit >= 0:
            raise InputError(f'a speed limit cannot be {limit}: 0 stops and infinity clears it')
        self.speed_limit = limit

    def enable(self, enabled: bool) -> None:
        self.enabled = enabled
        self._on(Event.ENABLED if enabled else Event.PAUSED)

    def halt(self, stop: Stop) -> None:
        """Of two faults it keeps the one that is harder to resume from, or else the first."""
        self._halt = max(
            self._halt or stop,
            stop,
            key=lambda each: STRICTNESS.index(each.fault.resume) if each.fault else 0,
        )
        self._untried = False
        self._on(Event.FAILED)

    def set_off_afresh(self) -> None:
        """Find the place anew, because the pose no longer means what it did."""
        self._on(Event.PAUSED)
        self._on(Event.DISPLACED)

    def change_frame(self) -> None:
        self.progress = self._unfinished = None
        self.set_off_afresh()

    def follow(self, report: Report) -> float:
        """Slide the place along with the vehicle, and return how far."""
        if not (self.progress and report.located):
            return 0.0
        before = self.progress.station
        self.place = self.progress.follow(report.x, report.y)
        return math.remainder(self.place.station - before, self.progress.route.lap or math.inf)

    def settle(self, report: Report, parameters: Parameters) -> None:
        """Make whatever changes of mode a believed pose allows."""
        if self.mode is Mode.DRIVING:
            return
        if self.mode is Mode.READY and self.enabled and not self._is_in_place(report, parameters):
            self._on(Event.DISPLACED)  # it was moved while it stood
        if self.mode is Mode.HALTED and self._untried:
            self._untried, reach = False, UNDER_IT * parameters.max_error
            found = self._search(report, parameters)
            if (
                isinstance(found, Progress)
                and _gap(found, found.follow(report.x, report.y)) < reach
            ):
                self._on(Event.FOUND_ON_PATH)
        if self.mode in (Mode.JOINING, Mode.SWITCHING):
            self._join(report, parameters)
        if self.mode is Mode.READY and self.progress and not self.stop(parameters):
            self.straying.allowance = self._room(report, parameters)
            self._on(Event.DEPARTED)

    def _is_in_place(self, report: Report, parameters: Parameters) -> bool:
        place, progress = self.place, self.progress
        return bool(
            progress
            and _gap(progress, place) <= parameters.max_error
            and (not report.oriented or gear_along(report.yaw, place.heading) == progress.gear)
        )

    def _room(self, report: Report, parameters: Parameters) -> float:
        progress = self.progress
        return room_to_join(parameters, report, progress.gear, self.place) if progress else 0.0

    def _search(self, report: Report, parameters: Parameters) -> Progress | Stop:
        if not (self.route and self.route.legs):
            return Fault.SINGLE_POINT.stop()
        pose = report.x, report.y, report.yaw if report.oriented else None
        reach, slack = parameters.max_join_distance, parameters.vehicle.wheelbase / 2
        return join(self.route, pose, reach, slack, self._unfinished)

    def _join(self, report: Report, parameters: Parameters) -> None:
        route, pose = self.route, (report.x, report.y, report.yaw, report.oriented)
        tried = self._tried if self._obstacle else None
        if not route or (
            tried and tried[0] is parameters and math.dist(tried[1], pose) < SAME_POSE
        ):
            return
        self._tried = parameters, pose
        if not route.legs and math.dist(route.path.xy[-1], pose[:2]) <= parameters.max_error:
            self._obstacle = None
            if report.may_shift and not report.commanded:  # it is at rest
                self._arrive()
        elif isinstance(found := self._search(report, parameters), Stop):
            if not (self._obstacle and self._obstacle.fault is found.fault):
                self._obstacle = found
        elif self.progress and _opposes(found.gear, report):
            self._obstacle = None  # it brakes along the old path first
        else:
            # A new path earns room only by as much as it has itself moved away from the vehicle.
            before, self._obstacle = self._room(report, parameters), None
            self.progress = self._unfinished = found
            self.follow(report)
            moved = self._room(report, parameters) - before
            self.straying.allowance = max(self.straying.allowance + moved, 0.0)
            self._on(Event.JOINED)

    def end_leg(self, parameters: Parameters) -> None:
        """Turn back at a cusp, or finish at the goal."""
        assert self.progress
        if not self.progress.on_last_leg:
            self.progress.turn_back()
        elif (miss := math.hypot(self.place.error, self.progress.remaining)) > parameters.max_error:
            self.halt(Fault.GOAL_MISSED.stop(miss))
        else:
            self._arrive()

    def _arrive(self) -> None:
        self._unfinished = self._obstacle = None
        self._on(Event.REACHED)

    def stop(self, parameters: Parameters) -> Stop | None:
        """Return the mission's own reason not to drive. Having arrived is none."""
        if self._halt or self._obstacle:
            return self._halt or self._obstacle
        if self.route is None:
            return NO_PATH
        if self.mode is Mode.ARRIVED:
            return None
        if not self.enabled:
            return NOT_ENABLED
        limits, slowest = parameters.limits, parameters.vehicle.min_speed or 1e-3
        reverse = limits.max_reverse_speed if self.progress and self.progress.gear < 0 else math.inf
        cap = min(self.speed_limit, limits.max_speed, reverse)
        if cap < slowest:
            names = {reverse: 'limits.max_reverse_speed', limits.max_speed: 'limits.max_speed'}
            name = 'the outside speed limit' if cap == self.speed_limit else names[cap]
            return Stop(f'{name} is {"below vehicle.min_speed" if cap >= 1e-3 else "zero"}')
        return None

    def memory(self) -> Memory:
        progress, place = self.progress, (0, 0, 0.0)
        if recalled := self._recalled:
            place = recalled.leg, recalled.gear, recalled.station
        elif progress and progress.route is self.route:
            place = progress.number, progress.gear, progress.station
        orders = self.mode, self._halt, self.enabled, self.speed_limit
        return Memory(*orders, self._digest, *place, self.straying.allowance)

    def recall(self, memory: Memory) -> None:
        """Carry on from another controller's memory, once its path has been set here too."""
        self.mode, self._halt, self.enabled, self.speed_limit, self._digest = memory[:5]
        self._recalled, self.straying.allowance = memory, memory.allowance


def _gap(progress: Progress, place: Place) -> float:
    """Return the distance from a leg, which ends where it does."""
    return math.hypot(place.error, place.station - clamp(place.station, 0.0, progress.leg.length))


def _opposes(gear: int, report: Report) -> bool:
    """Whether the vehicle has yet to stop before it can be driven in this gear."""
    return gear * report.commanded < 0 or (gear * report.speed < 0 and not report.may_shift)
