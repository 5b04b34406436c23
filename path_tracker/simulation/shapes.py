"""Build paths from straights and arcs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from path_tracker.path.waypoints import Path

FINE = 10  # integration steps for each waypoint


def arcs(pieces: Sequence[tuple[float, float]], spacing: float, easing: float = 0.0) -> Path:
    """Join (length, curvature) pieces from the origin. A negative length is driven in reverse.

    Each change of curvature is spread over the distance `easing`.
    """
    lengths, curvatures = np.array(pieces, dtype=float).T
    counts = FINE * np.maximum(np.round(np.abs(lengths) / spacing).astype(int), 1)
    steps = np.repeat(lengths / counts, counts)
    window = 2 * round(easing / spacing * FINE / 2) + 1
    turns = steps * uniform_filter1d(np.repeat(curvatures, counts), window, mode='nearest')
    yaw = np.append(0.0, np.cumsum(turns))
    points = np.append(0.0, np.cumsum(steps * np.exp(1j * (yaw[1:] - turns / 2))))[::FINE]
    return Path(np.column_stack([points.real, points.imag]), yaw=yaw[::FINE])
