"""Tell real changes of direction from rows out of order, outliers and a wandering fix."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.numerics import Array, Mask
from path_tracker.parameters import Vehicle
from path_tracker.path.polyline import Points, along, stations, turns, typical
from path_tracker.path.vertices import Vertices

REVERSAL = math.radians(135)  # a sharper turn is a change of direction, not a corner
CONTEXT = 4  # points looked at on each side of a reversal


def drop_false_reversals(vertices: Vertices, shortest: float, vehicle: Vehicle) -> Vertices:
    """Leave only reversals that a vehicle could have made, and no leg under `shortest`."""
    vertices = _drop_spikes(vertices)
    for _ in ('goal', 'start'):
        vertices = _drop_overshoot(vertices, vehicle.wheelbase)[::-1]
    for _ in range(30):  # dropping one can lay bare another
        keep = _without_backtracks(vertices.points, shortest, vehicle)
        if keep.all() or keep.sum() < 2:
            break
        vertices = vertices[keep].spaced()
    return vertices


def _drop_spikes(vertices: Vertices) -> Vertices:
    """Drop single points that lie far from two neighbours which are close to each other."""
    points = vertices.points
    if len(points) < 6:
        return vertices
    lengths = np.abs(np.diff(points))
    reach, usual = np.minimum(lengths[1:], lengths[:-1]), typical(lengths)[1:]
    spike = (reach > 2.5 * usual) & (
        np.abs(points[2:] - points[:-2]) < np.minimum(reach, 4 * usual)
    )
    return vertices[~np.pad(spike, 1)].spaced()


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


def _without_backtracks(points: Points, shortest: float, vehicle: Vehicle) -> Mask:
    """Judge each run between two flips of direction, and mark the points to keep."""
    keep, last = np.ones(len(points), dtype=bool), len(points) - 1
    flips = np.flatnonzero(np.abs(turns(points)) > math.pi / 2).tolist()
    if not flips:
        return keep
    distance, usual, free = stations(points), typical(np.abs(np.diff(points))), 0
    for tip, tail in zip([0, *flips], [*flips, last], strict=True):
        short = distance[tail] - distance[tip] < shortest
        if tip < free:  # its surroundings have just changed
            continue
        if tip == 0:
            keep[:tail], free = not short, (tail + 1) * short
        elif tail == last:
            keep[tip + 1 :] = not short
        elif short or _is_glitch(points, tip, tail, usual[tip], vehicle):
            start, end = _overlap(points, tip, tail)
            keep[start:end], free = False, end + 1
    if keep.all():
        keep[flips] = _holds_up(points, distance, flips, vehicle.turning_radius / 2)
    return keep


def _is_glitch(points: Points, tip: int, tail: int, usual: float, vehicle: Vehicle) -> bool:
    """Say whether the run from `tip` to `tail` is an artefact. `usual` is the spacing around it."""
    first = max(tip - CONTEXT, 0)
    points, tip, tail = points[first : tail + CONTEXT + 1], tip - first, tail - first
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
    dense = len(points) > 7 and usual < 2 * vehicle.wheelbase
    jumps = dense and lengths[[tip - 1, tip, tail - 1, tail]].max() > 1.7 * usual
    swerves = np.abs(np.angle(np.array([steps[tail], -back]) / steps[tip - 1]))
    short, retraced = abs(back) < 3 * radius, swerves[0] < 0.1 and swerves[1] < 0.05
    return bool((short and ragged) or (jumps and (tail == tip + 1 or (short and retraced))))


def _holds_up(points: Points, distance: Array, flips: list[int], reach: float) -> Mask:
    """Mark the flips that are still sharp when seen from farther off, up to the next flip."""
    marks = distance[[0, *flips, -1]]
    before, after = (
        np.interp(marks[1:-1] + sign * np.minimum(room, reach), distance, points)
        for sign, room in ((-1, np.diff(marks)[:-1]), (1, np.diff(marks)[1:]))
    )
    sharp: Mask = (
        np.abs(np.angle((after - points[flips]) * (points[flips] - before).conj())) > math.pi / 3
    )
    return sharp


def _overlap(points: Points, tip: int, tail: int) -> tuple[int, int]:
    """Return the fewest points whose removal makes the step from `tip` back to `tail` go forwards."""
    direction = points[tip] - points[tip - 1]
    for count in range(1, min(tip, len(points) - 1 - tail, 200) + 1):
        if along(points[tail + count] - points[tip], direction) > 0:
            return tip + 1, tail + count
        if along(points[tail] - points[tip - count], direction) > 0:
            return tip - count + 1, tail
    return tip + 1, tail + 1
