"""Score a run."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.numerics import runs
from path_tracker.simulation.run import Run, Sample

MOVING = 0.05  # m/s; errors count only above this speed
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


def measure(run: Run) -> dict[str, float | None]:
    """Return the figures named in UNITS. A loop has no stop error."""
    log, goal = run.log, run.route.legs[-1]
    moving = np.abs(log.speed) > MOVING
    error = np.abs(log.error[moving] if moving.any() else log.error)
    rate = np.diff(log.servo) / np.diff(log.time) if len(log.time) > 1 else np.zeros(1)
    return {
        'distance': float(log.distance[-1]),
        'time': float(log.time[-1]),
        'max_lateral_error': float(error.max()),
        'mean_lateral_error': float(error.mean()),
        'rms_lateral_error': float(np.sqrt(np.mean(error**2))),
        'heading_settling_time': settling_time(log),
        'rms_steering_rate': float(np.sqrt(np.mean(rate**2))),
        'peak_lateral_acceleration': float(np.abs(log.lateral_acceleration).max()),
        'stop_error': None
        if run.route.lap
        else math.hypot(log.x[-1] - goal.x[-1], log.y[-1] - goal.y[-1]),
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
