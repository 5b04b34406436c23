"""The places short of the goal at which a path tells the vehicle to stand."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.numerics import Array, Mask, runs
from path_tracker.path.vertices import Indices
from path_tracker.path.waypoints import STANDSTILL, Path

ZERO = 1e-3  # m/s; what rounding leaves of a speed that is meant to be none
CREEP = 0.05  # m; samples of a slow start or stop are no farther apart


class Stand(NamedTuple):
    """A hold, or a stretch of zero speed."""

    start: float  # distance along the route; minus infinity if the route starts with zeros
    end: float
    waypoint: int
    x: float
    y: float
    seconds: float | None  # infinity waits to be released, and None for a new path

    @property
    def opens(self) -> bool:
        return self.start == -math.inf

    @property
    def reason(self) -> str:
        if self.seconds is None:
            return f"the path's speed is zero at waypoint {self.waypoint}"
        until = 'until released' if self.seconds == math.inf else f'for {self.seconds:g} s'
        return f'holding at waypoint {self.waypoint} {until}'

    def shifted(self, by: float) -> Stand:
        return self._replace(start=self.start + by, end=self.end + by)


def find_stands(path: Path, distance: Array, rests: Array, near: float) -> list[Stand]:
    """Return them in order. `rests` are where the vehicle stops anyway: at the cusps and the goal.

    A zero that is `near` one of those, or a hold, only says the same, and a zero at the start is
    where a profile begins.
    """
    stands: list[Stand] = []

    def add(
        start: Array, end: Array, waypoints: Indices, seconds: list[float] | list[None]
    ) -> None:
        x, y = path.xy[waypoints].T.tolist()
        stands.extend(map(Stand, start.tolist(), end.tolist(), waypoints.tolist(), x, y, seconds))

    if path.hold is not None:
        held = np.flatnonzero(path.hold)
        add(distance[held], distance[held], held, path.hold[held].tolist())
        rests = np.union1d(rests, distance[held])
    if path.speed is not None:
        first, after = np.array(runs(_zeros(np.abs(path.speed), distance)), int).reshape(-1, 2).T
        start, end, opening = distance[first], distance[after - 1], first == 0
        rest = np.append(rests, math.inf)[np.searchsorted(rests, end - near)]
        wanted = (rest > start + near) & (~opening | (end > start + near)) | (
            after - first == len(path)
        )
        start = np.where(opening, -math.inf, start)
        end = np.where(opening, np.where(after == len(path), math.inf, end - near), end)
        add(start[wanted], end[wanted], first[wanted], [None] * int(wanted.sum()))
    return sorted(stands, key=lambda stand: stand.start)


def _zeros(speed: Array, distance: Array) -> Mask:
    """Mark the speeds that mean stop: the slow ones, but for those on the way down to them or up again."""
    close = np.diff(distance) < CREEP
    falling, rising = close & (speed[1:] < speed[:-1]), close & (speed[1:] > speed[:-1])
    sloping = np.append(falling, False) | np.append(False, rising)
    zeros: Mask = (speed < ZERO) | ((speed < STANDSTILL) & ~sloping)
    return zeros
