"""Close a path into a lap, however it ends."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from path_tracker.errors import InputError
from path_tracker.path.polyline import stations, turns
from path_tracker.path.reversals import REVERSAL
from path_tracker.path.vertices import Vertices

NOT_A_LOOP = 'path.loop is set, but the end of the path does not lead back to its start'
OVERLAP = 30  # vertices and turning radii by which a fit runs on into the next lap


def close(leg: Vertices, radius: float) -> tuple[Vertices, int, int]:
    """Return the lead-in, one lap and the start of the next, and two vertices one lap apart.

    Both of those vertices are far from the ends of the result, so a fit repeats between them.
    """
    if len(leg) < 3:
        raise InputError(NOT_A_LOOP)
    entry = _entry(leg, radius)
    leg, entry = _bridge(leg, entry, radius)
    ring = np.arange(entry, len(leg))
    seam = np.abs(turns(leg.points[np.r_[len(leg) - 2, len(leg) - 1, np.resize(ring, 2)]]))
    if seam.max() > REVERSAL or len(ring) < 3:
        raise InputError(NOT_A_LOOP)
    margin = max(OVERLAP, int(np.searchsorted(stations(leg.points[ring]), OVERLAP * radius / 3)))
    order = np.concatenate([np.arange(len(leg)), np.resize(ring, 2 * margin)])
    return leg[order], entry + margin, entry + margin + len(ring)


def _entry(leg: Vertices, radius: float) -> int:
    """Return the vertex that follows the last: the first, unless the end runs onto the path."""
    points = leg.points
    steps, offsets = np.diff(points), points[-1] - points[:-1]
    share = np.clip((offsets / steps).real, 0, 1)
    gaps = np.abs(offsets - share * steps)
    turned = np.abs(np.cumsum(turns(points)[::-1])[::-1])[1:]
    # Only a stretch that runs the same way, with a real turn between it and the end, can be met.
    turned = np.maximum.accumulate(turned[::-1])[::-1]
    gaps[(turned < np.pi) | (np.abs(np.angle(steps / steps[-1])) > 0.6)] = np.inf
    if gaps.min() > radius or gaps.min() > 0.9 * abs(offsets[0]):
        return 0
    first = int(np.argmax(gaps <= gaps.min() + radius / 20))
    return first + int(np.argmin(gaps[first : first + 3])) + 1


def _bridge(leg: Vertices, entry: int, radius: float) -> tuple[Vertices, int]:
    """Join the last vertex to the entry with no kink, moving the entry on if that needs room."""
    points = leg.points
    usual = float(np.median(np.abs(np.diff(points[-6:]))))
    if abs(points[entry] - points[-1]) < min(usual / 4, radius):
        leg, points = leg[:-1], points[:-1]
    if usual > 2 * radius or len(points) < 8:
        return leg, entry  # far-apart corners: the closing leg is one more of them
    if abs(points[entry] - points[-1]) > max(stations(points)[-1] / 3, 5 * usual):
        raise InputError(NOT_A_LOOP)
    leaving = (points[-1] - points[-2]) / abs(points[-1] - points[-2])
    for target in range(entry, (entry + len(points)) // 2):
        joining = (points[target + 1] - points[target]) / abs(points[target + 1] - points[target])
        chord = points[target] - points[-1]
        bends = np.angle([chord / leaving, joining / chord]) if chord else np.array([np.pi, 0])
        if abs(chord) < 2.5 * usual and np.abs(bends).max() < abs(chord) / radius + 0.02:
            if abs(bends[0] - bends[1]) < 0.1 * abs(chord) / radius + 0.02:
                return leg, target
        elif (
            np.abs(bends).max() < np.pi / 2
            and 3 * abs(bends[0] - bends[1]) + abs(bends.sum()) < 0.6 * abs(chord) / radius
        ):
            curve = CubicHermiteSpline([0, abs(chord)], points[[-1, target]], [leaving, joining])
            between = curve(np.linspace(0, abs(chord), min(int(abs(chord) / usual), 200) + 2)[1:-1])
            padded = leg[np.minimum(np.arange(len(leg) + len(between)), len(leg) - 1)]
            return replace(padded, points=np.append(points, between)), target
    return leg, entry
