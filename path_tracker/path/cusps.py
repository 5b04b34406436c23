"""Of the turns that double back, find those at which the vehicle is meant to change direction."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array, Mask
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path.polyline import Points, along, stations, turns
from path_tracker.path.reversals import REVERSAL
from path_tracker.path.vertices import Indices, Vertices
from path_tracker.path.waypoints import STANDSTILL, Path

LONGEST_SLIP = 2.0  # m
MAX_CUSPS = 2000  # each leg takes about a millisecond to prepare
ROOM = 2.0  # turning radii that both legs of a corner have at least
ASKEW = 0.15  # rad; lines that meet at less may be the gentle arcs of a cusp
STRAIGHT = 0.035  # rad between the chords to a straight stretch's middle and to its end
CLOSING = 0.75  # share of that angle that a corner keeps right up to its tip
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
    lengths = np.diff(distance[ends])
    roomy, sparse = lengths > ROOM * radius, lengths > radius * np.diff(ends)
    reach = np.minimum(np.minimum(lengths[1:], lengths[:-1]), 2 * ROOM * radius)
    filled = _are_filled_in(points, distance, tips, reach, radius)
    # A logged vehicle slows down for a cusp, so its points crowd there however sparse the rest are.
    apart = (
        np.maximum(distance[tips] - distance[tips - 1], distance[tips + 1] - distance[tips])
        > radius
    )
    corner = roomy[1:] & roomy[:-1] & (sparse[1:] & sparse[:-1] & apart | filled)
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
            length > min(radius, LONGEST_SLIP)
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


def _are_filled_in(
    points: Points, distance: Array, tips: Indices, reach: Array, radius: float
) -> Mask:
    """Mark the tips where straight lines meet at an angle, as points put between far-apart ones do.

    A real cusp closes up towards its tip, since a vehicle leaves along the line by which it came.
    """
    near, middle, far = (
        np.interp(distance[tips] + np.array([[-1], [1]]) * way, distance, points) - points[tips]
        for way in (radius / 4, reach / 2, reach)
    )
    opening, at_tip = (np.abs(np.angle(back * on.conj())) for back, on in (far, near))
    straight = (np.abs(np.angle(middle * far.conj())) < STRAIGHT).all(axis=0)
    filled: Mask = straight & (opening > ASKEW) & (at_tip > CLOSING * opening)
    return filled


def _tips(vertices: Vertices) -> Indices:
    return np.flatnonzero(np.abs(turns(vertices.points)) > REVERSAL)


def _stops(path: Path, first: int, end: int) -> bool:
    """Whether the path stops or slows right down here. A file's standstills have become infinity."""
    if path.hold is not None and path.hold[first:end].any():
        return True
    if path.speed is None:
        return False
    here = np.abs(path.speed[first:end])
    around = np.abs(path.speed[max(2 * first - end, 0) : 2 * end - first])
    slowest, fastest = np.nan_to_num(here, posinf=0).min(), np.nan_to_num(around, posinf=0).max()
    return bool(here.min() < STANDSTILL or slowest < fastest / 2)


def _signed(vertices: Vertices, tips: Indices, path: Path) -> Mask:
    """Mark the tips at which the speed changes its sign."""
    if path.speed is None:
        return np.zeros(len(tips), dtype=bool)
    before, at, after = (
        path.speed[vertices.source[tips + step]] <= -STANDSTILL for step in (-1, 0, 1)
    )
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
