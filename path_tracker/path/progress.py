"""A vehicle's place on a route."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from path_tracker.path.leg import Leg, Place
from path_tracker.path.route import Route
from path_tracker.path.stands import Stand


class Bookmark(NamedTuple):
    """A Progress without its route."""

    number: int
    gear: int
    station: float
    wraps: int
    passed: int
    waited: float | None
    carried: Stand | None
    served: Stand | None


@dataclass
class Progress:
    route: Route
    number: int  # of the leg
    gear: int
    station: float
    wraps: int = 0  # how often the station has moved back by a lap
    passed: int = 0  # how many of the route's stands lie behind it
    waited: float | None = None  # s for which it has stood at the next; None until it is there
    carried: Stand | None = None  # from the path before, and due ahead of this one's own
    served: Stand | None = None  # the hold that it has last left

    @property
    def leg(self) -> Leg:
        return self.route.legs[self.number]

    @property
    def on_last_leg(self) -> bool:
        return self.number == len(self.route.legs) - 1

    @property
    def distance(self) -> float:
        """From the route's start, with every lap."""
        return self.route.starts[self.number] + self.station + self.wraps * self.route.lap

    @property
    def remaining(self) -> float:
        """Distance to the goal; infinite on a loop."""
        return math.inf if self.route.lap else self.route.length - self.distance

    @property
    def stand(self) -> Stand | None:
        return self.carried or self.route.stand(self.passed)

    @property
    def to_stand(self) -> float:
        stand = self.stand
        return stand.start - self.distance if stand else math.inf

    @property
    def to_end(self) -> float:
        """Distance to the cusp or the goal."""
        return math.inf if self.route.lap else self.leg.length - self.station

    @property
    def waypoint(self) -> int:
        """The last that it has reached."""
        route, distance, stand = self.route, self.distance, self.stand
        if stand and self.waited is not None and stand.seconds:
            return stand.waypoint
        if stand and self.waited is not None:
            distance = max(distance, stand.start)
        elif served := self.served:
            distance = max(distance, served.start)  # it may have stopped just short of it
        return route.waypoint_at(distance)

    def bookmark(self) -> Bookmark:
        return Bookmark(*(getattr(self, name) for name in Bookmark._fields))

    def follow(self, x: float, y: float) -> Place:
        place = self.leg.locate(x, y, self.station)
        if place.station > self.route.loop.wrap:
            place = self.leg.locate(x, y, place.station - self.route.lap)
            self.wraps += 1
        self.station = place.station
        return place

    def turn_back(self) -> None:
        self.number, self.gear, self.station = self.number + 1, -self.gear, 0.0

    def release(self) -> bool:
        """End the hold that it stands at, and say whether there was one."""
        stand = self.stand
        if not (stand and stand.seconds and self.waited is not None):
            return False
        self.passed += not self.carried
        self.served, self.carried, self.waited = stand, None, None
        return True

    def without_stands(self) -> Progress:
        return Progress(self.route, self.number, self.gear, self.station, self.wraps)

    def wait(self, seconds: float) -> None:
        if self.waited is not None and (stand := self.stand):
            self.waited += seconds
            if self.waited >= (stand.seconds or math.inf):
                self.release()
