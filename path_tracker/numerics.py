"""Small numeric helpers."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

GRAVITY = 9.81


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def runs(mask: Mask) -> list[tuple[int, int]]:
    """Return the start and the end (exclusive) of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
