"""A vehicle's place on a route, and how it first finds one."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from path_tracker.faults import Fault, Stop
from path_tracker.path.leg import Leg, Place
from path_tracker.path.route import Route

CROSSING = 0.25  # rad; stretches that differ by more do not run the same way


@dataclass
class Progress:
    route: Route
    number: int  # of the leg
    gear: int
    station: float

    @property
    def leg(self) -> Leg:
        return self.route.legs[self.number]

    @property
    def on_last_leg(self) -> bool:
        return self.number == len(self.route.legs) - 1

    @property
    def remaining(self) -> float:
        """Distance to the goal; infinite on a loop."""
        if self.route.lap:
            return math.inf
        return sum(leg.length for leg in self.route.legs[self.number :]) - self.station

    def follow(self, x: float, y: float) -> Place:
        place = self.leg.locate(x, y, self.station)
        if place.station > self.route.wrap:
            place = self.leg.locate(x, y, place.station - self.route.lap)
        self.station = place.station
        return place

    def turn_back(self) -> None:
        self.number, self.gear, self.station = self.number + 1, -self.gear, 0.0


def join(
    route: Route,
    pose: tuple[float, float, float | None],
    reach: float,
    slack: float,
    before: Progress | None,
) -> Progress | Stop:
    """Return where to join a route, or the reason why not.

    Places within `slack` of the nearest are equally good. Of those it takes the earliest, unless
    the vehicle was already on its way to the same goal: then the one that carries that on. A vehicle
    with no heading is taken to face as the route expects.
    """
    x, y, yaw = pose
    if before and (route.lap or math.dist(before.route.path.xy[-1], route.path.xy[-1]) > slack):
        before = None
    places, nearest, first_gears = [], math.inf, _first_gears(route, before)
    for number, leg in enumerate(route.legs):
        end = leg.index(route.wrap) + 1 if route.lap else None
        gaps = np.pad(np.hypot(leg.x[:end] - x, leg.y[:end] - y), 1, constant_values=np.inf)
        nearest = min(nearest, float(gaps.min()))
        inner = gaps[1:-1]
        for index in np.flatnonzero((inner <= reach) & (inner <= gaps[:-2]) & (inner < gaps[2:])):
            likely = route.likely_gear * (-1) ** number
            gear = likely if yaw is None else gear_along(yaw, leg.heading[index])
            if gear * (-1) ** number in first_gears:
                places.append(
                    (inner[index], Progress(route, number, gear, float(index) * leg.spacing))
                )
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
