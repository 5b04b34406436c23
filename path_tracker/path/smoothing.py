"""Fit a smooth curve to clean vertices, and no smoother than their roughness asks."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from path_tracker.numerics import Array
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path.polyline import MEDIAN_OF_NOISE, Points, jaggedness, stations, typical

STEERING_NOISE = 0.003  # rad RMS that the path's roughness may leave in the steering
SAMPLES_PER_WHEELBASE = 5


def fit(
    points: Points, source: Array, jitter: float, vehicle: Vehicle
) -> tuple[CubicSpline, Array, Array]:
    """Return a curve through or near the points, its knots, and each knot's value of `source`."""
    knots = stations(points)
    lengths = smoothing_lengths(points, jitter, vehicle)
    spacing = vehicle.wheelbase / SAMPLES_PER_WHEELBASE
    rough = lengths > np.maximum(spacing / 2, np.gradient(knots) / 3)
    if rough.any() and knots[-1] > 2 * spacing:
        grid = np.linspace(0, knots[-1], max(round(knots[-1] / spacing), 6))
        widths = _spread(np.interp(grid, knots, np.where(rough, lengths, 0.0)) / grid[1])
        points = _whittaker(CubicSpline(knots, points)(grid), widths)
        source, knots = np.interp(grid, knots, source), stations(points)
        moving = np.diff(knots, prepend=-1.0) > 1e-9
        points, source, knots = points[moving], source[moving], knots[moving]
    return CubicSpline(knots, points), knots, source


def smoothing_lengths(points: Points, jitter: float, vehicle: Vehicle) -> Array:
    """Return, for each point, the length over which to smooth so that steering stays calm.

    Noise s at spacing h, smoothed over a length l, leaves a curvature noise of 0.24 s sqrt(h / l^5).
    """
    if len(points) < 5:
        return np.zeros(len(points))
    fourth, third, spacing = jaggedness(points)
    radius, usual = vehicle.turning_radius, typical(fourth) / MEDIAN_OF_NOISE
    # Far-apart samples of a clean curve look rough too. Merging jittery points spaces them out as well.
    coarse = (typical(spacing) > vehicle.wheelbase / 2 + 12 * jitter) & (
        typical(fourth) < 0.8 * typical(third)
    ) | (len(points) < 8)
    local = typical(fourth, 11) / MEDIAN_OF_NOISE * (spacing < vehicle.wheelbase)
    noise = np.where(coarse, 0.0, np.maximum(usual, local))
    # Lone jags, such as the steps of a shallow staircase, escape a median. They count when not even
    # steering from lock to lock could explain them, and count for more, as they are not white noise.
    deviation = np.where(fourth > 0.17 * spacing**2 / radius + 4 * noise, 3 * fourth, noise)
    calming = (0.24 * deviation * np.sqrt(spacing) * vehicle.wheelbase / STEERING_NOISE) ** 0.4
    # Smoothing also shifts a bend's entry. Keep that shift near the noise, or too small to matter.
    shift = np.maximum(deviation, np.minimum(10 * deviation, vehicle.wheelbase / 300))
    lengths: Array = np.minimum(np.minimum(calming, np.sqrt(30 * shift * radius)), 0.8 * radius)
    return lengths


def _spread(widths: Array) -> Array:
    """Let smoothing reach past each rough spot and fade, so that it adds no kink of its own."""
    reach = 2 * int(2 * widths.max()) + 3
    spread: Array = uniform_filter1d(maximum_filter1d(widths, 2 * reach - 1), reach)
    return np.maximum(spread, 0.0)


def _whittaker(points: Points, widths: Array) -> Points:
    """Minimise |fit - points|² + |width³ × third differences of the fit|², which spares arcs."""
    stencil, weight = (-1.0, 3.0, -3.0, 1.0), widths[1:-2] ** 6
    bands = np.zeros((4, len(points)))
    bands[0] = 1.0
    for row, factor in enumerate(stencil):
        for band, other in enumerate(stencil[row:]):
            bands[band, row : row + len(weight)] += factor * other * weight
    # Solving for the correction keeps large coordinates out of an ill-conditioned system.
    pull = np.convolve(weight * np.diff(points, 3), stencil)
    shift = solveh_banded(
        bands, np.column_stack([pull.real, pull.imag]), lower=True, check_finite=False
    )
    smooth: Points = points - (shift[:, 0] + 1j * shift[:, 1])
    return smooth
