"""Turn far-apart corners into straight legs joined by drivable turns."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.numerics import Array, Mask
from path_tracker.path.polyline import Points, stations, turns

SHARP = math.radians(40)  # no sampled curve turns more at one point
ABRUPT = math.radians(15)  # nor does its turn differ this much from its neighbours'
LOCK = 0.75  # share of the tightest curvature that a rounded corner asks for
SAMPLES = 16


def round_corners(points: Points, radius: float) -> tuple[Points, Array, int]:
    """Return points that a spline can follow, where they lie along the input, and the corners made.

    `radius` is the vehicle's turning radius. Points that sample a curve are left as they are.
    """
    distance = stations(points)
    needed = _off_long_straights(points, distance, radius)
    points, distance = points[needed], distance[needed]
    lengths, turn = np.diff(distance), turns(points)
    straight = _straight_segments(lengths, turn, radius)
    if not straight.any():
        return points, distance, 0

    before, after = np.append(False, straight), np.append(straight, False)
    corner = (before & after & (np.abs(turn) > 1e-3)) | ((before | after) & (np.abs(turn) > SHARP))
    index = np.flatnonzero(corner)
    share = lengths * np.where(corner[1:] & corner[:-1], 0.49, 0.9)
    room = np.minimum(share[index - 1], share[index])
    # An eased turn needs more room than an arc does. Where there is less, ease it less.
    arc = np.tan(np.abs(turn[index]) / 2) * radius / LOCK
    easing = np.clip((room / arc - 1) / 0.8, 0.0, 1.0)
    shapes, tangent, peak = _eased_turns(turn[index], easing)
    cut = np.zeros(len(points))
    cut[index] = np.minimum(np.maximum(tangent * peak * radius / LOCK, radius), room)
    direction = np.diff(points) / lengths
    scale = cut[index] * direction[index - 1]
    turning = points[index, None] + scale[:, None] * (shapes / tangent[:, None] - 1)
    turning_at = distance[index, None] + cut[index, None] * np.linspace(-1, 1, SAMPLES + 1)

    pins, pins_at = _pin_straights(points, distance, straight, cut, radius)
    where = np.concatenate([distance[~corner], turning_at.ravel(), pins_at])
    order = np.argsort(where)
    return np.concatenate([points[~corner], turning.ravel(), pins])[order], where[order], len(index)


def _off_long_straights(points: Points, distance: Array, radius: float) -> Mask:
    """Mark all points but those inside a long, exactly straight run, so that its ends are corners."""
    lengths = np.diff(distance)
    bent = np.ones(len(points), dtype=bool)
    bent[1:-1] = np.abs(turns(points)[1:-1]) > 1e-5 * (lengths[1:] + lengths[:-1]) / radius
    marks = np.flatnonzero(bent)
    chords = np.abs(np.diff(points[marks]))
    spans = np.diff(distance[marks])
    long_run = (spans > 2 * radius) & (
        spans * (spans - chords) < 1e-6
    )  # bows by under a millimetre
    needed: Mask = bent | ~np.append(np.repeat(long_run, np.diff(marks)), False)
    return needed


def _straight_segments(lengths: Array, turn: Array, radius: float) -> Mask:
    """Mark the long segments that are legs of a polygon, or gaps, rather than chords of a curve."""
    beside = np.pad(turn, 1)
    kinked = (np.abs(turn) > SHARP) | (np.abs(turn - (beside[2:] + beside[:-2]) / 2) > ABRUPT)
    around = np.pad(lengths, 1, constant_values=np.inf)
    gap = lengths > 4 * np.minimum(around[2:], around[:-2])
    straight: Mask = (lengths > 2 * radius) & (kinked[1:] | kinked[:-1] | gap | (len(lengths) < 5))
    return straight


def _eased_turns(turn: Array, easing: Array) -> tuple[Points, Array, Array]:
    """Return turns of unit length that are arcs, or with `easing` start and end straight.

    They start at the origin along +x. Also returned: the distance to their corner, and their peak
    curvature.
    """
    middles = (np.arange(SAMPLES) + 0.5) / SAMPLES
    eased = middles**2 * (3 - 2 * middles)
    heading = turn[:, None] * (middles + easing[:, None] * (eased - middles))
    shapes = np.pad(np.cumsum(np.exp(1j * heading), axis=1) / SAMPLES, ((0, 0), (1, 0)))
    return shapes, np.abs(shapes[:, -1]) / (2 * np.cos(turn / 2)), (1 + easing / 2) * np.abs(turn)


def _pin_straights(
    points: Points, distance: Array, straight: Mask, cut: Array, radius: float
) -> tuple[Points, Array]:
    """Return points along the straights, close together at their ends, that hold a spline to them."""
    lengths, index = np.diff(distance), np.flatnonzero(straight)
    spacing = np.pad(lengths, 1, constant_values=radius)
    free = lengths[index] - cut[index] - cut[index + 1]
    growing = np.cumsum(1.3 ** np.arange(60))
    pins, pins_at = [], []
    for end, neighbour, sign in ((index, spacing[index], 1), (index + 1, spacing[index + 2], -1)):
        first = np.where(cut[end] > 0, cut[end] / 8, np.minimum(neighbour, radius / 2))
        steps = first[:, None] * growing
        row, column = np.nonzero(steps < 0.45 * free[:, None])
        reach = sign * (cut[end][row] + steps[row, column])
        pins.append(points[end][row] + reach * (np.diff(points) / lengths)[index][row])
        pins_at.append(distance[end][row] + reach)
    return np.concatenate(pins), np.concatenate(pins_at)
