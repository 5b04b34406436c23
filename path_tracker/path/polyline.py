"""Measures of a polyline. Points are complex numbers, x + iy."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from path_tracker.numerics import Array

Points = NDArray[np.complex128]

BLOCK = 32  # points over which roughness is taken as uniform
MEDIAN_OF_NOISE = 0.6745  # of its magnitude, in standard deviations


def stations(points: Points) -> Array:
    """Return the distance along the polyline to each point."""
    return np.concatenate(([0.0], np.cumsum(np.abs(np.diff(points)))))


def turns(points: Points) -> Array:
    """Return the change of direction at each point: left is positive, and the ends have none."""
    steps = np.diff(points)
    turn = np.zeros(len(points))
    turn[1:-1] = np.angle(steps[1:] * steps[:-1].conj())
    return turn


def along(offset: complex, direction: complex) -> float:
    """Return the part of an offset that lies in a direction."""
    return float((offset * direction.conjugate()).real / (abs(direction) or 1.0))


def jaggedness(points: Points) -> tuple[Array, Array, Array]:
    """Return, for each point, two estimates of sideways noise, and the spacing.

    They come from the fourth and the third difference. Both vanish on arcs, however unevenly
    sampled. They agree for white noise, while on a coarsely sampled curve the first is smaller.
    """
    steps = np.diff(points)
    lengths = np.abs(steps)
    before, after = lengths[:-1], lengths[1:]
    chord = np.maximum(np.abs(steps[1:] + steps[:-1]), np.maximum(before, after))
    curvature = 2 * (steps[1:] * steps[:-1].conj()).imag / (before * after * chord)
    area = (before * after)[1:-1]
    change = np.diff(curvature)
    fourth = np.abs(np.diff(change)) * area / 70**0.5
    third = np.abs(change[1:]) * area / 20**0.5
    return (
        np.pad(fourth, 2, 'edge'),
        np.pad(third, 2, 'edge'),
        np.pad((before + after) / 2, 1, 'edge'),
    )


def typical(values: Array, size: int = BLOCK) -> Array:
    """Return the median of each value's block of neighbours."""
    size = min(size, len(values))
    whole = len(values) // size * size
    blocks = np.vstack([values[:whole].reshape(-1, size), values[-size:]])
    middles = np.partition(blocks, size // 2, axis=1)[:, size // 2]
    return np.repeat(middles, size)[: len(values)]
