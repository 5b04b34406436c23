"""Where each waypoint lies on a route, and the bound on how far cleaning may have left it."""

from __future__ import annotations

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array, Mask, runs
from path_tracker.path.leg import Leg
from path_tracker.path.polyline import Points, stations
from path_tracker.path.vertices import Indices
from path_tracker.path.waypoints import Path

FARTHEST = 2.0  # turning radii from its place; a rounded corner passes within 1.7
DENSE = 2.5  # turning radii within which the route carries on after a stray fix


def place(
    points: Points, legs: list[Leg], starts: Array, source: Indices, known: Array
) -> tuple[Array, Array]:
    """Return each waypoint's distance along the route, and how far it is from that place.

    The waypoints `source` are at the distances `known`. Any other is sought between those around it.
    """
    table = np.hstack([leg.table for leg in legs])
    samples = np.concatenate(
        [start + leg.stations for start, leg in zip(starts, legs, strict=False)]
    )
    numbers, line = np.arange(len(points)), table[0] + 1j * table[1]
    distance = np.interp(numbers, source, known)
    if len(source) < len(points):
        vertex = np.searchsorted(source, numbers, 'right')
        bounds = np.concatenate([known[:1], known, known[-1:]])
        leg = np.clip(np.searchsorted(starts, distance, 'right'), 1, len(legs))
        heading = np.interp(distance, samples, table[2])
        ahead = ((points - np.interp(distance, samples, line)) * np.exp(-1j * heading)).real
        distance = np.clip(
            distance + ahead,
            np.maximum(bounds[vertex - 1], starts[leg - 1]),
            np.minimum(bounds[vertex + 1], starts[leg]),
        )
    off = np.abs(points - np.interp(distance, samples, line))
    return np.maximum.accumulate(distance), off


def strays(path: Path, distance: Array, off: Array, radius: float) -> Mask:
    """Mark the fixes that are far from their place, and refuse a route that leaves out anything else.

    A fix, or a few together, may leap out of a dense recording, which carries on where it was.
    """
    points, bound = path.xy.view(np.complex128)[:, 0], FARTHEST * radius
    far: Mask = off > bound
    length = stations(points) if far.any() else off
    for first, end in runs(far):
        steps = np.diff(length[max(first - 2, 0) : end + 2])
        if not (
            first > 1
            and end < len(points) - 1
            and steps[[0, -1]].max() < DENSE * radius / 2 < steps[[1, -2]].min()
            and steps[2:-2].sum() < bound
            and distance[end] - distance[first - 1] < DENSE * radius
            and not (path.hold is not None and path.hold[first:end].any())
        ):
            worst = first + int(np.argmax(off[first:end]))
            raise InputError(
                f'waypoint {worst} at ({points[worst].real:.2f}, {points[worst].imag:.2f}) is out of '
                f'order or out of line: a drivable route would miss it by {off[worst]:.2f} m, and '
                f'the limit for this vehicle is {bound:.2f} m'
            )
    return far
