"""Small numeric helpers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

GRAVITY = 9.81


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class Maths(NamedTuple):
    """Functions for equations that serve both floats and arrays. Numpy's own are slow on floats."""

    sin: Callable[[Any], Any]
    cos: Callable[[Any], Any]
    tan: Callable[[Any], Any]
    tanh: Callable[[Any], Any]
    atanh: Callable[[Any], Any]
    expm1: Callable[[Any], Any]
    clip: Callable[[Any, Any, Any], Any]
    centre: Callable[[Any], float]  # of an array of sigma points, the one at the mean


FLOATS = Maths(math.sin, math.cos, math.tan, math.tanh, math.atanh, math.expm1, clamp, float)
ARRAYS = Maths(
    np.sin,
    np.cos,
    np.tan,
    np.tanh,
    np.arctanh,
    np.expm1,
    lambda value, low, high: np.minimum(np.maximum(value, low), high),
    lambda values: values.item(0),
)


def rms(values: Array) -> float:
    return math.sqrt(np.mean(np.square(values))) if len(values) else 0.0


def gaps_between(xy: Array) -> Array:
    """Return the distance from each of N x 2 points to the next."""
    gaps: Array = np.hypot(*np.diff(xy, axis=0).T)
    return gaps


def runs(mask: Mask) -> list[tuple[int, int]]:
    """Return the start and the end (exclusive) of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def yaw_of(x: Any, y: Any, z: Any, w: Any) -> Any:
    """Return the heading of a quaternion of any length, or of arrays of them."""
    sin, cos = 2 * (w * z + x * y), w * w + x * x - y * y - z * z
    return math.atan2(sin, cos) if isinstance(sin, float) else np.arctan2(sin, cos)
