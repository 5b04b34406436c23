"""Turn far-apart corners into straight legs joined by drivable turns."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.numerics import Array, Mask, runs
from path_tracker.path.polyline import Points, stations, turns
from path_tracker.path.reversals import REVERSAL

SHARP = math.radians(40)  # no sampled curve turns more at one point
ABRUPT = math.radians(15)  # nor does its turn differ this much from its neighbours'
LOCK = 0.75  # share of the tightest curvature that a rounded corner asks for
HAIRPIN = math.radians(120)  # inside a sharper corner, a turn would fall far short of the waypoint
SAMPLES = 32


def round_corners(points: Points, radius: float) -> tuple[Points, Array, int]:
    """Return points that a spline can follow, where they lie along the input, and the corners made.

    `radius` is the vehicle's turning radius. Points that sample a curve are left as they are.
    """
    distance = stations(points)
    needed = _off_long_straights(points, distance, radius)
    points, distance = points[needed], distance[needed]
    lengths, turn = np.diff(distance), turns(points)
    straight = _straight_segments(lengths, turn, radius)
    hairpin = np.abs(turn) > HAIRPIN
    if not (straight.any() or (np.abs(turn) > REVERSAL).any()):
        return points, distance, 0

    before, after = np.append(False, straight), np.append(straight, False)
    corner = (before & after & (np.abs(turn) > 1e-3)) | ((before | after) & (np.abs(turn) > SHARP))
    corner |= np.abs(turn) > REVERSAL
    index = np.flatnonzero(corner)
    share = lengths * np.where(corner[1:] & corner[:-1], 0.49, 0.9)
    room = np.minimum(share[index - 1], share[index])
    cut, shapes = np.zeros(len(points)), np.empty((len(index), SAMPLES + 1), complex)
    for chosen, shape in ((~hairpin[index], _inside_turns), (hairpin[index], _bulb_turns)):
        shapes[chosen], wanted = shape(turn[index][chosen], room[chosen], radius)
        cut[index[chosen]] = np.minimum(wanted, room[chosen])
    scale = cut[index] * (np.diff(points) / lengths)[index - 1]
    turning = points[index, None] + scale[:, None] * shapes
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
    # A straight run bows by under a millimetre.
    long_run = (spans > 2 * radius) & (spans * (spans - chords) < 1e-6)
    needed: Mask = bent | ~np.append(np.repeat(long_run, np.diff(marks)), False)
    return needed


def _straight_segments(lengths: Array, turn: Array, radius: float) -> Mask:
    """Mark the long segments that are legs of a polygon, or gaps, rather than chords of a curve."""
    beside = np.pad(turn, 1)
    kinked = (np.abs(turn) > SHARP) | (np.abs(turn - (beside[2:] + beside[:-2]) / 2) > ABRUPT)
    around = np.pad(lengths, 1, constant_values=np.inf)
    gap = lengths > 4 * np.minimum(around[2:], around[:-2])
    straight: Mask = (lengths > 2 * radius) & (kinked[1:] | kinked[:-1] | gap | (len(lengths) < 5))
    for first, end in runs(~straight):  # too few to be the samples of a curve
        straight[first:end] = end - first < 3 and lengths[first:end].min() > 2 * radius
    return straight


def _inside_turns(turn: Array, room: Array, radius: float) -> tuple[Points, Array]:
    """Return turns from -1 round a corner at 0, and how far before it each should start.

    An eased turn starts and ends straight, and needs more room than an arc. With less, it is eased less.
    """
    easing = np.clip((room / (np.tan(np.abs(turn) / 2) * radius / LOCK) - 1) / 0.8, 0.0, 1.0)
    middles = (np.arange(SAMPLES) + 0.5) / SAMPLES
    eased = middles**2 * (3 - 2 * middles)
    heading = turn[:, None] * (middles + easing[:, None] * (eased - middles))
    shapes = np.pad(np.cumsum(np.exp(1j * heading), axis=1) / SAMPLES, ((0, 0), (1, 0)))
    tangent, peak = np.abs(shapes[:, -1]) / (2 * np.cos(turn / 2)), (1 + easing / 2) * np.abs(turn)
    return shapes / tangent[:, None] - 1, np.maximum(tangent * peak * radius / LOCK, radius)


def _bulb_turns(turn: Array, room: Array, radius: float) -> tuple[Points, Array]:
    """The same for turns that swing out, go round a circle inside the corner, and swing back.

    All three arcs have one radius. The circle's centre lies `depth` of them from the corner: two
    where it just fits between the legs, and one where they coincide, so that it touches the waypoint.
    """
    angle = np.abs(turn)[:, None]
    half, depth = (np.pi - angle) / 2, 1 + (np.pi - angle) / (np.pi - HAIRPIN)
    swing = np.arccos(np.minimum((1 + depth * np.sin(half)) / 2, 1.0))
    start = depth * np.cos(half) + 2 * np.sin(swing)
    driven = (angle + 4 * swing) * np.linspace(0, 1, SAMPLES + 1)
    shapes, heading = -start + 0j, np.zeros_like(driven)
    for side, length in ((-1, swing), (1, angle + 2 * swing), (-1, swing)):
        turned = heading + side * np.clip(driven, 0, length)
        shapes = shapes + (np.exp(1j * turned) - np.exp(1j * heading)) / (1j * side)
        heading, driven = turned, driven - length
    return np.where(turn[:, None] > 0, shapes, shapes.conj()) / start, start[:, 0] * radius / LOCK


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
