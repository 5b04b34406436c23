"""Of the turns that double back, find those at which the vehicle is meant to change direction."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Mask
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path.polyline import along, stations, turns
from path_tracker.path.reversals import REVERSAL
from path_tracker.path.vertices import Indices, Vertices
from path_tracker.path.waypoints import STANDSTILL, Path

MAX_CUSPS = 2000  # each leg takes about a millisecond to prepare
ROOM = 2.0  # turning radii that both legs of a corner have at least
ASKEW = 0.1  # rad; a vehicle cannot leave a cusp so far off the line by which it came
STRAIGHT = 0.999  # the least that a straight stretch's chord is of its length
# The cosines within which an orientation points along a step, and an identity does.
ALONG, EXACTLY_ALONG = 0.6, 0.9998
# Shares of the most that a short reverse leg could turn the vehicle. More than the first shows a
# purpose, on top of up to the second for a bend that the path is in anyway.
SHUNT, GENTLE = 0.15, 0.5


def find_cusps(vertices: Vertices, path: Path, vehicle: Vehicle) -> list[int]:
    """Waypoints that are too far apart to describe a manoeuvre make corners, unless they say otherwise."""
    points, radius = vertices.points, vehicle.turning_radius
    if not len(tips := _tips(vertices)):
        return []
    distance, ends = stations(points), np.r_[0, tips, len(points) - 1]
    lengths, at = np.diff(distance[ends]), distance[tips]
    roomy, sparse = lengths > ROOM * radius, lengths > radius * np.diff(ends)
    # Points that were filled in between far-apart ones lie on straight lines that meet at an angle.
    back, on = (np.interp(at + side * ROOM * radius, distance, points) for side in (-1, 1))
    back, on = back - points[tips], on - points[tips]
    filled = np.minimum(np.abs(back), np.abs(on)) > STRAIGHT * ROOM * radius
    filled &= np.abs(np.angle(back * on.conj())) > ASKEW
    corner = roomy[1:] & roomy[:-1] & (sparse[1:] & sparse[:-1] | filled)
    cusps: list[int] = tips[
        ~corner | _turned(vertices, tips, path) | _signed(vertices, tips, path)
    ].tolist()
    if len(cusps) > MAX_CUSPS:
        raise InputError(
            f'the path changes direction {len(cusps):,} times; the limit is {MAX_CUSPS:,}'
        )
    return cusps


def drop_slips(vertices: Vertices, path: Path, vehicle: Vehicle) -> Vertices:
    """Drop each short run backwards that neither turns the vehicle nor has a speed or a hold of its own.

    A fix that slips back and carries on leaves such a run, and driving it would achieve nothing.
    """
    points, radius, tips = vertices.points, vehicle.turning_radius, _tips(vertices)
    if len(tips) < 2:
        return vertices
    distance, keep, free = stations(points), np.ones(len(points), dtype=bool), 0
    asked = _signed(vertices, tips, path)
    ends = [0, *tips.tolist(), len(points) - 1]
    for number, (tip, tail) in enumerate(pairwise(ends[1:-1])):
        before, after, length = ends[number], ends[number + 3], distance[tail] - distance[tip]
        reach = distance[tip] - length, distance[tail] + length
        if (
            length > radius
            or tip < free
            or reach[0] < distance[before]
            or reach[1] > distance[after]
            or max(distance[tip] - distance[tip - 1], distance[tail + 1] - distance[tail]) > radius
            or asked[number]
            or _stops(path, vertices.source[tip - 1] + 1, vertices.source[tail + 1])
        ):
            continue
        line = distance[before : after + 1], points[before : after + 1]
        earlier, start, end = np.interp([reach[0] - length, *reach], *line)
        arriving, leaving = points[tip] - start, end - points[tail]
        turned, bend = np.abs(np.angle(arriving.conjugate() * np.array([leaving, start - earlier])))
        most = length / radius
        if turned < SHUNT * most + min(bend, GENTLE * most) + 3 * vertices.jitter / length:
            free = tail + 1
            while free < after and along(points[free] - points[tip], arriving) < length / 2:
                free += 1
            keep[tip + 1 : free] = False
    return vertices[keep]


def _tips(vertices: Vertices) -> Indices:
    return np.flatnonzero(np.abs(turns(vertices.points)) > REVERSAL)


def _stops(path: Path, first: int, end: int) -> bool:
    held = path.hold is not None and path.hold[first:end].any()
    return bool(
        held or (path.speed is not None and (abs(path.speed[first:end]) < STANDSTILL).any())
    )


def _signed(vertices: Vertices, tips: Indices, path: Path) -> Mask:
    """Mark the tips at which the speed changes its sign."""
    if path.speed is None:
        return np.zeros(len(tips), dtype=bool)
    before, at, after = (path.speed[vertices.source[tips + step]] < 0 for step in (-1, 0, 1))
    changes: Mask = (before != at) | (at != after)
    return changes


def _turned(vertices: Vertices, tips: Indices, path: Path) -> Mask:
    """Mark the tips that the orientations reach in one gear and leave in the other."""
    if path.yaw is None:
        return np.zeros(len(tips), dtype=bool)
    points, facing = vertices.points, path.yaw[vertices.source]
    arriving = np.angle(points[tips] - points[tips - 1])
    leaving = np.angle(points[tips + 1] - points[tips]) + math.pi
    agreement = np.cos(
        [arriving - facing[tips - 1], arriving - facing[tips]]
        + [leaving - facing[tips], leaving - facing[tips + 1]]
    )
    least = ALONG if path.yaw.any() else EXACTLY_ALONG
    turned: Mask = (agreement * np.sign(agreement[0]) > least).all(axis=0)
    return turned
