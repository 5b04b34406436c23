"""The places short of the goal at which a path tells the vehicle to stand."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.numerics import Array, runs
from path_tracker.path.waypoints import STANDSTILL, Path


class Stand(NamedTuple):
    """A hold, or a stretch of zero speed."""

    start: float  # distance along the route; minus infinity if the route starts with zeros
    end: float
    waypoint: int
    seconds: float | None  # infinity waits to be released, and None for a new path

    @property
    def reason(self) -> str:
        if self.seconds is None:
            return f"the path's speed is zero at waypoint {self.waypoint}"
        until = 'until released' if self.seconds == math.inf else f'for {self.seconds:g} s'
        return f'holding at waypoint {self.waypoint} {until}'


def find_stands(path: Path, distance: Array, rests: Array, near: float) -> list[Stand]:
    """Return them in order. `rests` are where the vehicle stops anyway: at the cusps and the goal.

    A zero that is `near` one of those, or a hold, only says the same, and a zero at the start is where a
    profile begins.
    """
    stands: list[Stand] = []
    if path.hold is not None:
        held = np.flatnonzero(path.hold)
        at = distance[held].tolist()
        stands += map(Stand, at, at, held.tolist(), path.hold[held].tolist())
        rests = np.union1d(rests, at)
    if path.speed is not None:
        first, after = np.array(runs(np.abs(path.speed) < STANDSTILL), int).reshape(-1, 2).T
        start, end = distance[first], distance[after - 1]
        rest = np.append(rests, math.inf)[np.searchsorted(rests, end - near)]
        wanted = (rest > start + near) & ((first > 0) | (end > near))
        opening = first == 0
        end = np.where(opening, np.where(after == len(path), math.inf, end - near), end)
        start, wanted = np.where(opening, -math.inf, start), wanted | (end == math.inf)
        places = zip(
            start[wanted].tolist(), end[wanted].tolist(), first[wanted].tolist(), strict=True
        )
        stands += [Stand(*place, None) for place in places]
    return sorted(stands, key=lambda stand: stand.start)
