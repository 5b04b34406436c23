"""Waypoints on their way through cleaning."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from path_tracker.numerics import Mask
from path_tracker.path.polyline import Points

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Vertices:
    points: Points
    source: Indices  # the waypoint that each came from
    jitter: float = 0.0  # the noise in the waypoints

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: slice | Mask | Indices) -> Vertices:
        return Vertices(self.points[index], self.source[index], self.jitter)

    def merged(self, starts: Indices) -> Vertices:
        """Replace each group of points by its mean."""
        if len(starts) == len(self):
            return self
        means: Points = np.add.reduceat(self.points, starts)
        means /= np.diff(starts, append=len(self))
        return Vertices(means, self.source[starts], self.jitter)

    def spaced(self, gap: float = 1e-7) -> Vertices:
        """Merge each point that is within `gap` of the one before it."""
        return self.merged(np.flatnonzero(np.abs(np.diff(self.points, prepend=np.inf)) > gap))
