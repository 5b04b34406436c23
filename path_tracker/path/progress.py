"""A vehicle's place on a route, and how it first finds one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from path_tracker.path.leg import Leg, Place
from path_tracker.path.route import Route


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


class _Candidate(NamedTuple):
    progress: Progress
    gap: float
    implied_reverse: bool  # the path gives no direction, and this reading starts it in reverse


def join(
    route: Route,
    pose: tuple[float, float, float | None],
    reach: float,
    slack: float,
    before: Progress | None,
) -> Progress | str:
    """Return where to join a route, or the reason why not.

    Places within `slack` of the nearest are equally good. Of those it takes the earliest, unless
    the vehicle was already on its way to the same goal: then the one that carries that on. A vehicle
    with no heading is taken to face as the route expects.
    """
    x, y, yaw = pose
    candidates, nearest = [], math.inf
    for number, leg in enumerate(route.legs):
        end = leg.index(route.wrap) + 1 if route.lap else None
        gaps = np.pad(np.hypot(leg.x[:end] - x, leg.y[:end] - y), 1, constant_values=np.inf)
        nearest = min(nearest, float(gaps.min()))
        inner = gaps[1:-1]
        for index in np.flatnonzero((inner <= reach) & (inner <= gaps[:-2]) & (inner < gaps[2:])):
            if yaw is None:
                gear = route.likely_gear * (-1) ** number
            else:
                gear = 1 if math.cos(yaw - leg.heading[index]) > -0.1 else -1
            first_gear = gear * (-1) ** number
            if first_gear == (route.gear or (1 if route.lap else first_gear)):
                progress = Progress(route, number, gear, float(index) * leg.spacing)
                candidates.append(
                    _Candidate(progress, inner[index], not route.gear and first_gear < 0)
                )
    if nearest > reach:
        return f'the path is {nearest:.2f} m away, and path.max_join_distance is {reach:.2f} m'
    if not candidates:
        return 'the vehicle faces against the path'
    if len(route.legs) == 1:  # reversing along one stretch is a worse guess than joining another
        candidates = [each for each in candidates if not each.implied_reverse] or candidates
    best = min(each.gap for each in candidates)
    places = [each.progress for each in candidates if each.gap <= best + slack]
    if (
        before is None
        or route.lap
        or math.dist(before.route.path.xy[-1], route.path.xy[-1]) > slack
    ):
        return places[0]
    return min(places, key=lambda place: abs(place.remaining - before.remaining))
