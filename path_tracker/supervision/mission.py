"""The route being followed, the orders that have been given, and whether the vehicle may go on."""

from __future__ import annotations

import math
from numbers import Integral
from typing import NamedTuple

from path_tracker.errors import InputError
from path_tracker.faults import Fault, Resume, Stop
from path_tracker.messages import Milestone, Report
from path_tracker.parameters import Parameters
from path_tracker.path import replanning
from path_tracker.path.laps import Laps
from path_tracker.path.progress import Bookmark, Progress
from path_tracker.path.route import Route
from path_tracker.supervision.modes import Event, Mode, transition
from path_tracker.supervision.straying import Straying
from path_tracker.supervision.whereabouts import Record, Whereabouts, gap, same_points

NO_PATH, NOT_ENABLED = Stop('waiting for a path'), Stop('waiting to be enabled')
UNDER_IT = 0.5  # share of path.max_error within which a halted vehicle is on a new path
# M or rad; a failed search costs as much as the route is long, so it waits for more.
SAME_POSE = 0.05
REPLANNING = 1.1  # s; paths that come more often are a planner's steady stream
STRICTNESS = list(Resume)


class Memory(NamedTuple):
    """What a restarted controller needs in order to carry on."""

    mode: Mode
    halt: Stop | None
    enabled: bool
    speed_limit: float
    digest: str  # of the path
    bookmark: Bookmark | None  # None if the vehicle has no place on it
    allowance: float
    record: Record
    path_age: float


class Mission:
    """`mode` changes only in `_on`, by `transition`."""

    def __init__(self, enabled: bool) -> None:
        self.mode, self.enabled = Mode.IDLE, enabled
        self.speed_limit = math.inf  # from outside
        self.planner_limit = math.inf  # Nav2's, which neither lifts that one nor is lifted by it
        self.route: Route | None = None
        self.where, self.straying = Whereabouts(), Straying()
        self.path_age = 0.0  # s since a path last came, even the same one
        self._replanned = False  # the last one came soon after the one before
        self._halt: Stop | None = None
        self._obstacle: Stop | None = None  # why the newest path cannot be followed
        self._digest = ''  # of the newest path
        self._recalled: Memory | None = None  # until its path is here
        self._tried: tuple[Parameters, tuple[float, ...]] | None = None  # in the last search
        self._untried = False  # a new path came, and has not been searched

    @property
    def progress(self) -> Progress | None:
        return self.where.progress

    @property
    def outside_limit(self) -> float:
        return min(self.speed_limit, self.planner_limit)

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
        if not (same or same_points(self.route, route)):
            self.where.covered = self.where.resuming = None
        self.route, self._digest, self._recalled = route, route.digest, None
        self._obstacle = self._tried = None
        self._untried |= not same
        if same and recalled and recalled.bookmark and recalled.bookmark.number < len(route.legs):
            self.where.progress = Progress(route, *recalled.bookmark)
            self.where.unfinished = None if self.mode is Mode.ARRIVED else self.progress
        else:
            self._on(Event.DISPLACED if same else Event.NEW_PATH)

    def hear_planner(self) -> None:
        """A path has come, whether or not it is news."""
        self._replanned, self.path_age = self.path_age < REPLANNING, 0.0

    def refuse(self, reason: str) -> None:
        self._clear(Fault.PATH_REFUSED.stop(reason))

    def _clear(self, obstacle: Stop | None) -> None:
        self.route = self.where.unfinished = self._recalled = None
        self._digest, self._obstacle = '', obstacle
        self.where.at_goal, self.where.laps = False, Laps()
        self._on(Event.CLEARED)

    def set_speed_limit(self, limit: float) -> None:
        if not limit >= 0:
            raise InputError(f'a speed limit cannot be {limit}: 0 stops and infinity clears it')
        self.speed_limit = limit

    def enable(self, enabled: bool) -> None:
        self.enabled = enabled
        self._on(Event.ENABLED if enabled else Event.PAUSED)

    def resume_from(self, waypoint: int) -> None:
        """Join the path anew, at this waypoint."""
        count = len(self.route.path) if self.route else 0
        if not (isinstance(waypoint, Integral) and 0 <= waypoint < count):
            known = f'the path has 0 to {count - 1}' if count else 'there is no path'
            raise InputError(f'cannot resume from waypoint {waypoint}: {known}')
        self.where.resuming, self.where.at_goal = int(waypoint), False
        self.where.covered = self.where.unfinished = self._obstacle = None
        self._on(Event.REDIRECTED)

    def release(self) -> bool:
        """End the hold that the vehicle stands at, and say whether there was one."""
        return bool(self.where.unfinished and self.where.unfinished.release())

    def tick(self, seconds: float) -> None:
        self.path_age += seconds
        if self.where.unfinished:
            self.where.unfinished.wait(seconds)

    @property
    def is_standing(self) -> bool:
        """Whether it has come to rest where its path tells it to."""
        return self.mode is Mode.DRIVING and bool(
            self.progress and self.progress.waited is not None
        )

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
        self.where.progress = self.where.unfinished = self.where.covered = None
        self.set_off_afresh()

    def settle(self, report: Report, parameters: Parameters) -> None:
        """Make whatever changes of mode a believed pose allows."""
        if self.mode is Mode.DRIVING:
            return
        if (
            self.mode is Mode.READY
            and self.enabled
            and not self.where.is_in_place(report, parameters)
        ):
            self._on(Event.DISPLACED)  # it was moved while it stood
        if self.mode is Mode.HALTED and self._untried:
            self._untried, reach = False, UNDER_IT * parameters.max_error
            found = self.where.search(self.route, report, parameters)
            if isinstance(found, Progress) and gap(found, found.follow(report.x, report.y)) < reach:
                self._on(Event.FOUND_ON_PATH)
        if self.mode in (Mode.JOINING, Mode.SWITCHING):
            self._join(report, parameters)
        if self.mode is Mode.READY and self.progress and not self._own_stop(parameters):
            self.straying.allowance = self.where.room(report, parameters)
            self.where.set_off(report, parameters)
            self._on(Event.DEPARTED)

    def _join(self, report: Report, parameters: Parameters) -> None:
        route, pose = self.route, (report.x, report.y, report.yaw, report.oriented)
        tried = self._tried if self._obstacle else None
        if not route or (
            tried and tried[0] is parameters and math.dist(tried[1], pose) < SAME_POSE
        ):
            return
        self._tried = parameters, pose
        found = self.where.search(self.route, report, parameters)
        vehicle, shift = parameters.vehicle, math.inf
        if self.progress:
            shift = replanning.goal_shift(route, self.progress, self.where.place.error, vehicle)
        on_its_way = self.where.at_goal or (self.where.unfinished and not route.stands)
        if isinstance(found, Stop) and on_its_way and replanning.is_stub(route, shift, vehicle):
            self._obstacle = None  # the old path leads there better
            self._on(Event.REACHED if self.where.at_goal else Event.JOINED)
        elif not route.legs and math.dist(route.path.xy[-1], pose[:2]) <= parameters.max_error:
            self._obstacle = None
            if report.may_shift and not report.commanded:  # it is at rest
                self._arrive()
        elif isinstance(found, Stop):
            if not (self._obstacle and self._obstacle.fault is found.fault):
                self._obstacle = found
        elif self.progress and _opposes(found.gear, report):
            self._obstacle = None  # it brakes along the old path first
        else:
            # A new path earns room only by as much as it has itself moved away from the vehicle.
            room, self._obstacle = self.where.room(report, parameters), None
            self.where.take(found, report, parameters, self.mode is Mode.SWITCHING)
            moved = self.where.room(report, parameters) - room
            self.straying.allowance = max(self.straying.allowance + moved, 0.0)
            there = self.where.at_goal and self.where.gap < parameters.max_error
            if there and replanning.still_there(found, shift, vehicle, self._replanned):
                self._arrive()
            else:
                self._on(Event.JOINED)

    def come_to_rest(self, parameters: Parameters) -> None:
        """Wait at a stand, turn back at a cusp, or finish at the goal."""
        progress = self.progress
        assert progress
        if progress.to_stand < progress.to_end + parameters.vehicle.stop_tolerance:
            progress.waited = 0.0
        elif not progress.on_last_leg:
            progress.turn_back()
        elif (
            miss := math.hypot(self.where.place.error, progress.remaining)
        ) > parameters.max_error:
            self.halt(Fault.GOAL_MISSED.stop(miss))
        else:
            self._arrive()

    def _arrive(self) -> None:
        self.where.unfinished = self._obstacle = self.where.resuming = None
        self.where.at_goal = True
        self._on(Event.REACHED)

    def stop(self, parameters: Parameters) -> Stop | None:
        """Return the mission's own reason not to drive. Having arrived is none."""
        progress = self.progress
        if (stop := self._own_stop(parameters)) or not (self.is_standing and progress):
            return stop
        return progress.stand and Stop(progress.stand.reason)

    def _own_stop(self, parameters: Parameters) -> Stop | None:
        if self._halt or self._obstacle:
            return self._halt or self._obstacle
        if self.route is None:
            return NO_PATH
        if self.mode is Mode.ARRIVED:
            return None
        if 0 < parameters.path.timeout < self.path_age:
            return Fault.PATH_STALE.stop(parameters.path.timeout)
        if not self.enabled:
            return NOT_ENABLED
        limits, slowest = parameters.limits, parameters.vehicle.min_speed or 1e-3
        reverse = limits.max_reverse_speed if self.progress and self.progress.gear < 0 else math.inf
        cap = min(self.outside_limit, limits.max_speed, reverse)
        if cap < slowest:
            names = {reverse: 'limits.max_reverse_speed', limits.max_speed: 'limits.max_speed'}
            name = 'the outside speed limit' if cap == self.outside_limit else names[cap]
            return Stop(f'{name} is {"below vehicle.min_speed" if cap >= 1e-3 else "zero"}')
        return None

    def milestone(self) -> Milestone:
        progress, route, arrived = self.progress, self.route, self.mode is Mode.ARRIVED
        placed = self.mode is Mode.DRIVING or (progress and progress.route.digest == self._digest)
        last = len(route.path) - 1 if route and arrived else None
        if not (progress and placed):
            return Milestone(waypoint=last)
        distance, remaining = max(progress.distance, 0.0), max(progress.remaining, 0.0)
        return Milestone(distance, remaining, last or progress.waypoint, *self.where.laps[:2])

    def memory(self) -> Memory:
        progress, bookmark = self.progress, None
        if self._recalled:
            bookmark = self._recalled.bookmark
        elif progress and progress.route is self.route:
            bookmark = progress.bookmark()
        orders = self.mode, self._halt, self.enabled, self.speed_limit
        record = Record(self.where.covered, self.where.resuming, self.where.laps)
        return Memory(
            *orders, self._digest, bookmark, self.straying.allowance, record, self.path_age
        )

    def recall(self, memory: Memory) -> None:
        """Carry on from another controller's memory, once its path has been set here too."""
        self.mode, self._halt, self.enabled, self.speed_limit, self._digest = memory[:5]
        self.straying.allowance, self.path_age = memory.allowance, memory.path_age
        self.where.covered, self.where.resuming, self.where.laps = memory.record
        self._recalled, self.where.at_goal = memory, memory.mode is Mode.ARRIVED


def _opposes(gear: int, report: Report) -> bool:
    """Whether the vehicle has yet to stop before it can be driven in this gear."""
    return gear * report.commanded < 0 or (gear * report.speed < 0 and not report.may_shift)
