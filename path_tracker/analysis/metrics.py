"""Score a run."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.numerics import rms, runs
from path_tracker.simulation.run import Run, Sample
from path_tracker.vehicle.rest import MOVING

SETTLED = math.radians(0.5)

UNITS = {
    'distance': 'm',
    'time': 's',
    'max_lateral_error': 'm',
    'mean_lateral_error': 'm',
    'rms_lateral_error': 'm',
    'heading_settling_time': 's',
    'rms_steering_rate': 'rad/s',
    'peak_lateral_acceleration': 'm/s²',
    'stop_error': 'm',
}
Figures = dict[str, float | None]


def label(name: str) -> str:
    return f'{name.replace("_", " ")} ({UNITS[name]})'


def measure(run: Run) -> Figures:
    """Return the figures named in UNITS. A loop has no stop error."""
    log, goal = run.log, run.route.legs[-1]
    miss = math.hypot(log.x[-1] - goal.x[-1], log.y[-1] - goal.y[-1])
    return figures(log, None if run.route.lap else miss)


def figures(log: Sample, stop_error: float | None) -> Figures:
    """An error of NaN is that of a step with no path, and does not count."""
    placed = np.isfinite(log.error)
    moving = placed & (np.abs(log.speed) > MOVING)
    error = np.abs(log.error[moving if moving.any() else placed])
    rate = np.diff(log.servo) / np.diff(log.time) if len(log.time) > 1 else np.zeros(1)
    return {
        'distance': float(log.distance[-1]),
        'time': float(log.time[-1] - log.time[0]),
        'max_lateral_error': float(error.max()) if error.size else None,
        'mean_lateral_error': float(error.mean()) if error.size else None,
        'rms_lateral_error': rms(error) if error.size else None,
        'heading_settling_time': settling_time(log) if error.size else None,
        'rms_steering_rate': rms(rate),
        'peak_lateral_acceleration': float(np.abs(log.lateral_acceleration).max()),
        'stop_error': stop_error,
    }


def settling_time(log: Sample) -> float:
    """Return the longest wait, after a bend, for the course to hold within half a degree for a second."""
    straight = np.abs(log.curvature) <= 0.05 * np.abs(log.curvature).max() + 1e-6
    settled = (np.abs(log.course_error) <= SETTLED) | (np.abs(log.speed) <= MOVING)
    longest = 0.0
    for first, end in runs(straight):
        time = log.time[first:end] - log.time[first]
        calm = (
            time[start]
            for start, stop in runs(settled[first:end])
            if stop == len(time) or time[stop] - time[start] >= 1
        )
        if first:
            longest = max(longest, float(next(calm, time[-1])))
    return longest
