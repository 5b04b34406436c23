"""Where the vehicle is on its route, and what of that carries over to the next place that it joins."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.faults import Fault, Stop
from path_tracker.messages import Report
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.path import replanning
from path_tracker.path.joining import ANYWHERE, around, gear_along, join
from path_tracker.path.laps import Laps
from path_tracker.path.leg import Place
from path_tracker.path.progress import Progress
from path_tracker.path.route import Route
from path_tracker.supervision.straying import room_to_join


class Record(NamedTuple):
    """What has been done on the present points."""

    covered: float | None = None  # how far along the vehicle has been, once it has set off
    resuming: int | None = None  # the waypoint to join at, until it has set off
    laps: Laps = Laps()


class Whereabouts:
    def __init__(self) -> None:
        # After a path is refused or cannot be joined this stays on the old one, to steer by while braking.
        self.progress: Progress | None = None
        self.place = Place(0.0, 0.0, 0.0, 0.0)  # of the vehicle, by that progress
        self.unfinished: Progress | None = None  # the same, while a new path may carry it on
        self.at_goal = False  # it has arrived, and has not set off since
        self.covered, self.resuming, self.laps = Record()

    @property
    def gap(self) -> float:
        return gap(self.progress, self.place) if self.progress else math.inf

    def follow(self, report: Report, parameters: Parameters, driving: bool) -> float:
        """Slide the place along with the vehicle, and return how far."""
        if not ((progress := self.progress) and report.located):
            return 0.0
        before = progress.distance
        self.place = progress.follow(report.x, report.y)
        distance, near = progress.distance, parameters.max_error
        # What someone else drives along the path counts too, but not what the vehicle is lifted over.
        if self.covered is not None and (
            driving or (0 < distance - self.covered < near and self.gap < near)
        ):
            self.covered = distance
        return distance - before

    def is_in_place(self, report: Report, parameters: Parameters) -> bool:
        progress = self.progress
        return bool(
            progress
            and self.gap <= parameters.max_error
            and not self._skips(progress, parameters)
            and (not report.oriented or gear_along(report.yaw, self.place.heading) == progress.gear)
        )

    def _skips(self, progress: Progress, parameters: Parameters) -> Stop | None:
        """A loop comes round again, so nothing of it is lost."""
        route, covered, distance = progress.route, self.covered, progress.distance
        if covered is None or route.lap or distance < covered + parameters.max_join_distance:
            return None
        waypoints = route.waypoint_at(covered), route.waypoint_at(distance)
        return Fault.MOVED_AHEAD.stop(*waypoints, distance - covered)

    def room(self, report: Report, parameters: Parameters) -> float:
        progress = self.progress
        return room_to_join(parameters, report, progress.gear, self.place) if progress else 0.0

    def search(
        self, route: Route | None, report: Report, parameters: Parameters
    ) -> Progress | Stop:
        if not (route and route.legs):
            return Fault.SINGLE_POINT.stop()
        pose = report.x, report.y, report.yaw if report.oriented else None
        reach, slack = parameters.max_join_distance, parameters.vehicle.wheelbase / 2
        window = ANYWHERE if self.resuming is None else around(route, self.resuming, reach)
        found = join(route, pose, reach, slack, self.unfinished, window)
        return found if isinstance(found, Stop) else self._skips(found, parameters) or found

    def take(self, found: Progress, report: Report, parameters: Parameters, driving: bool) -> None:
        """Move to a place that `search` has found."""
        route, before = found.route, self.unfinished
        again = before is not None and route.lap and same_points(before.route, route)
        if before and again:
            found.wraps = max(round((before.distance - found.distance) / route.lap), 0)
        if not (before and route.lap and driving):
            self.laps = Laps(*self.laps[:2]) if again else Laps()
        self.progress = found
        self.follow(report, parameters, False)
        self._find_stands(found, report, parameters)
        if driving:
            self.covered, self.resuming = found.distance, None

    def set_off(self, report: Report, parameters: Parameters) -> None:
        """It may have been moved back past a stand meanwhile."""
        assert self.progress
        self._find_stands(self.progress.without_stands(), report, parameters)
        self.covered, self.resuming, self.at_goal = self.progress.distance, None, False

    def _find_stands(self, place: Progress, report: Report, parameters: Parameters) -> None:
        route = place.route
        if self.resuming is None:
            replanning.inherit_stands(place, self.unfinished, parameters, bool(report.commanded))
        else:
            place.passed = replanning.first_stand(route, route.waypoints.item(self.resuming), 0.0)
        self.progress = self.unfinished = place


def same_points(one: Route | None, other: Route) -> bool:
    return one is not None and np.array_equal(one.path.xy, other.path.xy)


def gap(progress: Progress, place: Place) -> float:
    """Return the distance from a leg, which ends where it does."""
    return math.hypot(place.error, place.station - clamp(place.station, 0.0, progress.leg.length))
