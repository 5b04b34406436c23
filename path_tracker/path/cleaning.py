"""Take recording and planning artefacts out of waypoints, and find the cusps that remain."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path.cusps import drop_slips, find_cusps
from path_tracker.path.polyline import (
    BLOCK,
    MEDIAN_OF_NOISE,
    Points,
    along,
    jaggedness,
    turns,
    typical,
)
from path_tracker.path.reversals import REVERSAL, drop_false_reversals
from path_tracker.path.vertices import Vertices
from path_tracker.path.waypoints import Path

CROWDING = 2.0  # turning radii from a hairpin within which another point leaves it no room


def clean(points: Points, path: Path, vehicle: Vehicle, tally: Counter[str]) -> list[Vertices]:
    """Return the stretches between cusps, and count in `tally` what was taken out.

    `points` are the path's, from its first.
    """
    raw = Vertices(points, np.arange(len(points))).spaced()
    tally['repeated points'] += len(points) - len(raw)
    if len(raw) < 2:
        return []
    jitter = _jitter(raw.points, vehicle.wheelbase)
    radius = max(vehicle.wheelbase / 20, 6 * jitter)
    thinned = _thin(raw, radius)
    tally['close points merged'] += len(raw) - len(thinned)
    if len(thinned) < 2:
        thinned = raw[np.array([0, -1])]
        return [thinned] if abs(raw.points[-1] - raw.points[0]) > 1e-6 else []
    # Noise along the path has long tails, so a real leg has to be much longer than the jitter.
    shortest = max(2 * radius, min(60 * jitter, vehicle.wheelbase / 2))
    ordered = drop_false_reversals(replace(thinned, jitter=jitter), shortest, vehicle)
    ordered = drop_slips(ordered, path, vehicle)
    tally['points out of order or out of line'] += len(thinned) - len(ordered)
    ends = [0, *find_cusps(ordered, path, vehicle), len(ordered) - 1]
    ordered = _restore_tips(ordered, ends, raw, radius, jitter)
    return [
        _align_ends(_clear_hairpins(ordered[first : last + 1], vehicle), vehicle, tally)
        for first, last in zip(ends[:-1], ends[1:], strict=True)
    ]


def _jitter(points: Points, wheelbase: float) -> float:
    """Return the noise where the points are dense enough for it to look like a reversal."""
    if len(points) < BLOCK:
        return 0.0
    fourth, _, spacing = jaggedness(points)
    local = np.where(typical(spacing) < wheelbase / 2, typical(fourth) / MEDIAN_OF_NOISE, 0.0)
    return min(float(np.quantile(local, 0.75)), wheelbase / 4)


def _thin(vertices: Vertices, radius: float) -> Vertices:
    """Merge points until they leave a circle. Unlike arc length, this does not count jitter."""
    if np.abs(np.diff(vertices.points)).min() > radius:
        return vertices
    starts, anchor = [], complex(math.inf)
    for index, point in enumerate(vertices.points.tolist()):
        if abs(point - anchor) > radius:
            starts.append(index)
            anchor = point
    merged = vertices.merged(np.array(starts))
    # The means of two groups can still lie close together, as they do in a standstill cluster.
    while len(spaced := merged.spaced(radius / 2)) < len(merged):
        merged = spaced
    return merged


def _restore_tips(
    vertices: Vertices, ends: list[int], raw: Vertices, radius: float, jitter: float
) -> Vertices:
    """Merging pulls the start, the cusps and the goal inwards. Put them back."""
    points, last = vertices.points.copy(), len(vertices) - 1
    for index in ends:
        low = vertices.source[index - 1] if index else 0
        high = vertices.source[index + 2] if index + 2 <= last else raw.source[-1] + 1
        near = raw.points[np.searchsorted(raw.source, low) : np.searchsorted(raw.source, high)]
        near = near[np.abs(near - points[index]) < 1.5 * radius]
        outward = points[index] - points[index - 1 if index else 1]
        reach = (near * outward.conjugate()).real / abs(outward)
        if not len(near):
            continue
        cluster = near[reach >= reach.max() - 5 * jitter]
        # Where the vehicle stood, the mean is the better guess. Elsewhere it would fall short.
        tip = cluster.mean() if len(cluster) >= 10 else near[np.argmax(reach)]
        if along(tip - points[index], outward) > 0:
            points[index] = tip
    return replace(vertices, points=points)


def _clear_hairpins(leg: Vertices, vehicle: Vehicle) -> Vertices:
    """Make room for the turn round a corner that doubles back, where a lone point crowds it."""
    turn, steps = np.abs(turns(leg.points)), np.abs(np.diff(leg.points))
    hairpin, short = turn > REVERSAL, steps < CROWDING * vehicle.turning_radius
    before = hairpin[2:] & short[1:] & (steps[:-1] > steps[1:] * 1.5)
    after = hairpin[:-2] & short[:-1] & (steps[1:] > steps[:-1] * 1.5)
    return leg[~np.pad((before | after) & ~hairpin[1:-1], 1)]


def _align_ends(leg: Vertices, vehicle: Vehicle, tally: Counter[str]) -> Vertices:
    """Bring a first or last point into line when the short hook to it could not be driven."""
    for _ in ('goal', 'start'):
        if len(leg) > 4:
            points = leg.points.copy()
            hook, line = points[-1] - points[-2], points[-2] - points[-3]
            drivable = 1.5 * (abs(hook) + abs(line)) / 2 / vehicle.turning_radius + 0.05
            if abs(hook) < vehicle.turning_radius and abs(np.angle(hook / line)) > drivable:
                ahead = along(hook, line)
                points[-1] = points[-2] + ahead * line / abs(line)
                leg = replace(leg, points=points)[: None if ahead > abs(line) / 10 else -1]
                tally['end points brought into line'] += 1
        leg = leg[::-1]
    return leg
