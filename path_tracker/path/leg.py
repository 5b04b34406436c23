"""A smooth stretch of path, driven in one direction, tabulated by arc length."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.numerics import Array, clamp


class Place(NamedTuple):
    """Where a point lies relative to a leg. Left and heading are those of the direction of travel."""

    station: float
    error: float
    heading: float
    curvature: float


class Leg:
    """Rows of x, y, unwrapped heading and curvature, `spacing` apart.

    Past either end a leg carries on along its last arc, so that steering stays calm up to a stop.
    """

    def __init__(self, table: Array, spacing: float) -> None:
        self.table = np.ascontiguousarray(table)
        self.x, self.y, self.heading, self.curvature = self.table
        self.spacing = spacing
        self.last = table.shape[1] - 1
        self.length = self.last * spacing
        self.stations = np.arange(self.last + 1) * spacing
        # Indexing a memoryview gives a plain float, several times faster than numpy does.
        self._x, self._y, self._heading, self._curvature = (row.data for row in self.table)

    def index(self, station: float) -> int:
        index = int(station / self.spacing + 0.5)
        return 0 if index < 0 else self.last if index > self.last else index

    def curvature_at(self, station: float) -> float:
        position = clamp(station / self.spacing, 0.0, self.last - 1e-6)
        index = int(position)
        before: float = self._curvature[index]
        after: float = self._curvature[index + 1]
        return before + (position - index) * (after - before)

    def pose_at(self, station: float) -> tuple[float, float, float]:
        """Return x, y and heading."""
        index = self.index(station)
        run = station - index * self.spacing
        half = self._curvature[index] * run / 2
        chord = run * math.sin(half) / half if half else run
        heading = self._heading[index] + half
        return (
            self._x[index] + chord * math.cos(heading),
            self._y[index] + chord * math.sin(heading),
            heading + half,
        )

    def locate(self, x: float, y: float, near: float) -> Place:
        """Return the foot of the point that is reached by sliding along the leg from `near`.

        Sliding is what gives progress its memory, and makes its cost independent of the length.
        """
        following = self.index(near)
        for _ in range(12):
            index = following
            heading, curvature = self._heading[index], self._curvature[index]
            cos, sin = math.cos(heading), math.sin(heading)
            dx, dy = x - self._x[index], y - self._y[index]
            ahead, left = dx * cos + dy * sin, dy * cos - dx * sin
            inward = 1 - curvature * left
            if inward < 0.2:  # near the centre of a bend the foot is ill-defined: use the tangent
                curvature, inward = 0.0, 1.0
            run = math.atan(curvature * ahead / inward) / curvature if curvature else ahead
            station = index * self.spacing + run
            following = self.index(station)
            if -2 < following - index < 2:
                break
        else:
            return self._nearest(x, y, min(index, following), max(index, following))
        error = (2 * left - curvature * (ahead * ahead + left * left)) / (
            1 + math.hypot(curvature * ahead, inward)
        )
        here = self.curvature_at(station)
        return Place(station, error, heading + run * (curvature + here) / 2, here)

    def _nearest(self, x: float, y: float, first: int, last: int) -> Place:
        """Beyond the tip of a fold no tangent leads to a foot, and sliding only swings to and fro."""
        gaps = np.hypot(self.x[first : last + 1] - x, self.y[first : last + 1] - y)
        index = first + int(np.argmin(gaps))
        heading = self._heading[min(index + 1, self.last)]  # the way on, from the tip itself too
        left = (y - self._y[index]) * math.cos(heading) - (x - self._x[index]) * math.sin(heading)
        error = math.copysign(gaps.min(), left)
        return Place(index * self.spacing, error, heading, self._curvature[index])
