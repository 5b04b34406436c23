"""Tell real changes of direction from rows out of order, outliers and a wandering fix."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array, Mask, runs
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path.polyline import Points, along, stations, turns, typical
from path_tracker.path.vertices import Vertices

REVERSAL = math.radians(135)  # only a sharper turn can be a change of direction
CONTEXT = 4  # points looked at on each side of a reversal, up to the next one
FIX_SPACING = 2.0  # m; points no farther apart may be a localiser's, however small the vehicle
MOST_JUDGED = 30_000  # runs between sharp turns, over all rounds; each takes about 0.1 ms


def drop_false_reversals(vertices: Vertices, shortest: float, vehicle: Vehicle) -> Vertices:
    """Leave only reversals that a vehicle could have made, and no leg under `shortest`."""
    vertices = _drop_spikes(vertices, max(vehicle.turning_radius, FIX_SPACING))
    for _ in ('goal', 'start'):
        vertices = _drop_overshoot(vertices, vehicle.wheelbase)[::-1]
    dropped: list[float] = []
    judged = 0
    for _ in range(30):  # dropping one can lay bare another
        flips = _flips(vertices.points, vehicle.turning_radius)
        if (judged := judged + len(flips)) > MOST_JUDGED:
            raise InputError(
                f'the path turns back {len(flips):,} times, which is too many to clean'
            )
        keep = _without_backtracks(vertices.points, flips, shortest, vehicle, dropped)
        if keep.all() or keep.sum() < 2:
            break
        vertices = vertices[keep].spaced()
        if len(dropped) >= 2:  # a fix that keeps slipping back will sometimes do so convincingly
            shortest = max(shortest, min(4 * max(dropped), vehicle.turning_radius))
    return vertices


def _drop_spikes(vertices: Vertices, dense: float) -> Vertices:
    """Among points less than `dense` apart, drop single ones that lie far from both neighbours."""
    points = vertices.points
    if len(points) < 6:
        return vertices
    lengths = np.abs(np.diff(points))
    reach, usual = np.minimum(lengths[1:], lengths[:-1]), typical(lengths)[1:]
    spike = (reach > 2.5 * usual) & (
        np.abs(points[2:] - points[:-2]) < np.minimum(reach, 4 * usual)
    )
    return vertices[~np.pad(spike & (usual < dense), 1)].spaced()


def _drop_overshoot(vertices: Vertices, wheelbase: float) -> Vertices:
    """Where one short step leads back to the last point, stop there on the way."""
    points = vertices.points
    if len(points) <= 8 or not (line := points[-2] - points[-4]):
        return vertices
    dense = max(abs(points[-1] - points[-2]), abs(line) / 2) < wheelbase
    beyond = ((points[-2:-30:-1] - points[-1]) / line).real > 0
    if dense and beyond[0] and not beyond.all() and along(points[-2] - points[-3], line) > 0:
        return vertices[np.append(np.arange(len(points) - 1 - np.argmin(beyond)), -1)].spaced()
    return vertices


def _flips(points: Points, radius: float) -> list[int]:
    """Return the points at which the path turns by more than a right angle."""
    sharp = np.abs(turns(points)) > math.pi / 2
    if not sharp.any():
        return []
    # A wandering fix may also turn back gradually, yet far more tightly than any vehicle.
    distance = stations(points)
    folds = _turns_from_afar(points, distance, distance, radius / 4, radius / 4)
    for first, end in runs(folds > math.pi / 2)[:MOST_JUDGED]:
        sharp[first + np.argmax(folds[first:end])] |= not sharp[max(first - 1, 0) : end + 1].any()
    flips: list[int] = (np.flatnonzero(sharp[1:-1]) + 1).tolist()
    return flips


def _without_backtracks(
    points: Points, flips: list[int], shortest: float, vehicle: Vehicle, dropped: list[float]
) -> Mask:
    """Judge each run between two flips of direction, and mark the points to keep.

    The length of each run that goes is added to `dropped`.
    """
    keep, last = np.ones(len(points), dtype=bool), len(points) - 1
    if not flips:
        return keep
    distance, usual, free = stations(points), typical(np.abs(np.diff(points))), 0
    marks = [0, 0, *flips, last, last]
    for before, tip, tail, after in zip(marks, marks[1:], marks[2:], marks[3:], strict=False):
        first, end = max(tip - CONTEXT, before), min(tail + CONTEXT, after) + 1
        short = distance[tail] - distance[tip] < shortest
        if tip < free:  # its surroundings have just changed
            continue
        if tip == 0:
            keep[:tail], free = not short, (tail + 1) * short
        elif tail == last:
            keep[tip + 1 :] = not short
        elif short or _is_glitch(points[first:end], tip - first, tail - first, usual[tip], vehicle):
            start, end = _overlap(points, tip, tail)
            keep[start:end], free = False, end + 1
            dropped.append(distance[tail] - distance[tip])
    return _without_lone_flips(points, distance, vehicle.turning_radius) if keep.all() else keep


def _without_lone_flips(points: Points, distance: Array, radius: float) -> Mask:
    """Mark all but the flips that vanish when seen from a turning radius away, or the next cusp."""
    turn = np.abs(turns(points))
    flips, cusps = np.flatnonzero(turn > math.pi / 2), distance[turn > REVERSAL]
    at, bounds = distance[flips], np.concatenate(([0.0], cusps, distance[-1:]))
    back = np.minimum(at - bounds[np.searchsorted(cusps, at)], radius)
    on = np.minimum(bounds[np.searchsorted(cusps, at, 'right') + 1] - at, radius)
    keep = np.ones(len(points), dtype=bool)
    keep[flips] = _turns_from_afar(points, distance, at, back, on) > 0.6 * turn[flips]
    return keep


def _is_glitch(points: Points, tip: int, tail: int, usual: float, vehicle: Vehicle) -> bool:
    """Say whether the run from `tip` to `tail` is an artefact. `usual` is the spacing around it."""
    radius, steps = vehicle.turning_radius, np.diff(points)
    lengths, back = np.abs(steps), points[tail] - points[tip]
    ahead, onward = points[tip] - points[0], points[-1] - points[tail]
    if along(onward, ahead) < 0 or along(back, ahead) > 0:
        u_turn = along(onward, ahead) < -0.5 * abs(onward)
        return not u_turn and bool(lengths[tip:tail].sum() < radius / 2)  # a small zigzag

    # A vehicle comes to a cusp smoothly, and leaves along the line by which it came.
    kinks = np.abs(turns(points))
    kinks[[tip, tail]] = math.pi - kinks[[tip, tail]]
    ragged = (kinks[1:-1] > 0.6 + (lengths[1:] + lengths[:-1]) / 2 / radius).any()
    # Rows out of order make jumps among dense points, and go nowhere new.
    dense = len(points) > 5 and usual < 2 * vehicle.wheelbase
    jumps = dense and lengths[[tip - 1, tip, tail - 1, tail]].max() > 1.7 * usual
    swerves = np.abs(np.angle(np.array([steps[tail], -back]) / steps[tip - 1]))
    retraced = swerves[0] < 0.1 and swerves[1] < 0.05
    short = lengths[tip:tail].sum() < (3 if dense else 1) * radius
    return bool((short and ragged) or (jumps and (tail == tip + 1 or (short and retraced))))


def _turns_from_afar(
    points: Points, distance: Array, at: Array, back: Array | float, on: Array | float
) -> Array:
    """Return the size of the turn at some distances, between chords that reach back and on."""
    before, here, after = (np.interp(each, distance, points) for each in (at - back, at, at + on))
    turn: Array = np.abs(np.angle((after - here) * (here - before).conj()))
    return turn


def _overlap(points: Points, tip: int, tail: int) -> tuple[int, int]:
    """Return the fewest points whose removal makes the step from `tip` back to `tail` go forwards."""
    direction = points[tip] - points[tip - 1]
    for count in range(1, min(tip, len(points) - 1 - tail, 200) + 1):
        if along(points[tail + count] - points[tip], direction) > 0:
            return tip + 1, tail + count
        if along(points[tail] - points[tip - count], direction) > 0:
            return tip - count + 1, tail
    return tip + 1, tail + 1
