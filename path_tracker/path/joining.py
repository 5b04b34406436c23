"""Find a vehicle's place on a route."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.faults import Fault, Stop
from path_tracker.path.progress import Progress
from path_tracker.path.route import Route

CROSSING = 0.25  # rad; stretches that differ by more do not run the same way
ANYWHERE = -math.inf, math.inf


def join(
    route: Route,
    pose: tuple[float, float, float | None],
    reach: float,
    slack: float,
    before: Progress | None,
    window: tuple[float, float] = ANYWHERE,
) -> Progress | Stop:
    """Return where to join a route, between the distances in `window`, or the reason why not.

    Places within `slack` of the nearest are equally good. Of those it takes the earliest, unless
    the vehicle was already on its way to the same goal: then the one that carries that on. A vehicle
    with no heading is taken to face as the route expects.
    """
    x, y, yaw = pose
    if before and (route.lap or math.dist(before.route.path.xy[-1], route.path.xy[-1]) > slack):
        before = None
    places, nearest, first_gears = [], math.inf, _first_gears(route, before)
    likely = route.likely_gear
    for number, leg in enumerate(route.legs):
        low, high = (each - route.starts[number] for each in window)
        if low > leg.length or high < 0:
            continue
        first, last = leg.index(max(low, 0.0)), leg.index(min(high, route.loop.wrap, leg.length))
        inner = np.hypot(leg.x[first : last + 1] - x, leg.y[first : last + 1] - y)
        nearest = min(nearest, gap := float(inner.min()))
        if gap > reach:
            continue
        gaps, flip = np.pad(inner, 1, constant_values=np.inf), (-1) ** number
        for index in np.flatnonzero((inner <= reach) & (inner <= gaps[:-2]) & (inner < gaps[2:])):
            gear = likely * flip if yaw is None else gear_along(yaw, leg.heading[first + index])
            if gear * flip in first_gears:
                station = float(first + index) * leg.spacing
                places.append((inner[index], Progress(route, number, gear, station)))
    if nearest > reach:
        return Fault.PATH_TOO_FAR.stop(nearest, reach)
    if not places:
        return Fault.FACING_AWAY.stop()
    best = min(gap for gap, _ in places)
    near = [place for gap, place in places if gap <= best + slack]
    if yaw is not None:  # of two stretches that cross, take the one that runs the vehicle's way
        turns = [_turn(yaw, place) for place in near]
        most = min(turns) + CROSSING
        near = [place for place, turn in zip(near, turns, strict=True) if turn < most]
    return (
        min(near, key=lambda place: abs(place.remaining - before.remaining)) if before else near[0]
    )


def around(route: Route, waypoint: int, reach: float) -> tuple[float, float]:
    """Return the window for a vehicle that is on its way to a waypoint, or from it to the next."""
    distances = route.waypoints[max(waypoint - 1, 0) : waypoint + 2]
    return float(distances[0]) - reach, float(distances[-1]) + reach


def _turn(yaw: float, place: Progress) -> float:
    heading = place.leg.pose_at(place.station)[2] + math.pi * (place.gear < 0)
    return abs(math.remainder(yaw - heading, math.tau))


def gear_along(yaw: float, heading: float) -> int:
    """Return the gear in which a vehicle would follow a heading. One that stands across it goes forwards."""
    return 1 if math.cos(yaw - heading) > -0.1 else -1


def _first_gears(route: Route, before: Progress | None) -> tuple[int, ...]:
    """Return the gears in which the first leg may be driven. Nothing reverses without being asked to."""
    if route.gear:
        return (route.gear,)
    if len(route.legs) > 1:  # a manoeuvre has to reverse on one leg or another
        return 1, -1
    # What is left of a manoeuvre may be its last leg alone.
    return (1, -1) if before and before.gear < 0 else (1,)
