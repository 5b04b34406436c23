"""What a new path inherits from the one before: its stops, and having arrived."""

from __future__ import annotations

import math
from bisect import bisect_left

from path_tracker.parameters import Parameters
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path.progress import Progress
from path_tracker.path.route import Route
from path_tracker.path.stands import Stand
from path_tracker.path.waypoints import STANDSTILL

JITTER = 0.1  # m by which a goal that is replanned all the time may wander and still be the same


def first_stand(route: Route, distance: float, slack: float) -> int:
    """Return the number of the first stand that is not more than `slack` behind."""
    number = max(bisect_left(route.stands, distance - slack, key=lambda each: each.start) - 1, 0)
    # Zeros that open a path and end behind the vehicle are only where its profile begins.
    while (stand := route.stand(number)) and stand.end < distance - slack * (not stand.opens):
        number += 1
    return number


def inherit_stands(
    place: Progress, before: Progress | None, parameters: Parameters, moving: bool
) -> None:
    """Set which stand a place that has just been joined comes to next.

    A new path neither undoes a stop that the vehicle has overrun, nor restarts or repeats a hold. Nor
    does it lift one by being trimmed up to it.
    """
    route, distance, vehicle = place.route, place.distance, parameters.vehicle
    slack, near = vehicle.wheelbase / 2, 2 * vehicle.stop_tolerance
    place.passed = first_stand(route, distance, slack)
    if not before:
        return
    # A trajectory's holds are parts of its timing, so each one states them afresh.
    afresh = route.path.scheduled and route.digest != before.route.digest
    served, due = (
        None if not each or (afresh and each.seconds) else each.shifted(distance - before.distance)
        for each in (before.served, before.stand)
    )

    def is_at(number: int, old: Stand) -> bool:
        new = route.stand(number)
        return bool(
            new
            and new.seconds == old.seconds
            and abs(new.start - old.start) < slack + near
            and math.dist((new.x, new.y), (old.x, old.y)) < near
        )

    if served and abs(distance - served.start) < slack + near:
        place.served = served
        place.passed += is_at(place.passed, served)
    if due and is_at(place.passed - 1, due):
        place.passed -= 1
    elif due and not is_at(place.passed, due) and _is_trimmed_off(due, route, parameters, moving):
        upcoming = place.stand
        if not (upcoming and upcoming.start < due.start + slack):
            place.carried = due._replace(waypoint=0)
    if (
        before.waited is not None
        and due
        and place.to_stand < slack
        and (place.carried or is_at(place.passed, due))
    ):
        place.waited = before.waited
    elif before.waited is not None and place.to_stand < vehicle.stop_tolerance:
        place.waited = 0.0  # it stands at another


def _is_trimmed_off(due: Stand, route: Route, parameters: Parameters, moving: bool) -> bool:
    """A zero that has become the first waypoint holds until the vehicle has stopped at it."""
    speed, near = route.path.speed, 2 * parameters.vehicle.stop_tolerance
    apart = math.dist(route.path.xy[0], (due.x, due.y))
    if due.seconds:
        return due.start < near and apart < parameters.max_join_distance
    return moving and apart < near and speed is not None and abs(speed[0]) < STANDSTILL


def goal_shift(route: Route, before: Progress, error: float, vehicle: Vehicle) -> float:
    """Return how far a route's goal is from the old one, or infinity if the vehicle is not at that."""
    if math.hypot(before.remaining, error) > vehicle.wheelbase / 2:
        return math.inf
    return math.dist(route.path.xy[-1], before.route.path.xy[-1])


def is_stub(route: Route, shift: float, vehicle: Vehicle) -> bool:
    """Whether a replanned path has shrunk to next to nothing at the goal, so that it may point any way."""
    return route.length < vehicle.wheelbase and shift < JITTER + vehicle.stop_tolerance


def still_there(found: Progress, shift: float, vehicle: Vehicle, replanned: bool) -> bool:
    """Whether a vehicle that has arrived is at a new path's goal too."""
    near = vehicle.stop_tolerance
    return found.remaining < (vehicle.wheelbase / 2 if shift < near else near + JITTER * replanned)
