"""Give a logged run the figures of a simulated one."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.analysis.fitting import Fit
from path_tracker.analysis.placing import Drive, Placement
from path_tracker.analysis.stops import ANSWER, Halt, rests
from path_tracker.analysis.windows import DRIVEN
from path_tracker.formats.log import Log
from path_tracker.messages import Status
from path_tracker.numerics import Array, Mask
from path_tracker.parameters import Parameters
from path_tracker.simulation.run import Sample
from path_tracker.vehicle.rest import MOVING


def tracked_point(log: Log, result: Fit, parameters: Parameters) -> Drive:
    readings, steps = result.trace.readings, result.trace.steps
    ahead = result.estimates['vehicle.pose_ahead'][0]
    # The readings have been moved back by any known offset already.
    shift = parameters.tracked_point(ahead) - (0.0 if parameters.odometry.at_rear_axle else ahead)
    point = readings.places + shift * np.exp(1j * steps.heading)
    counted = _counted(log, readings.time, steps.speed)
    return Drive(readings.time, point.real, point.imag, steps.heading, steps.speed, counted)


def _counted(log: Log, time: Array, speed: Array) -> Mask:
    """A controller is in charge from when it sets off until it is next at rest. This tracker says when."""
    tracking = log.commands.drives(time)
    if any(said := [each.status == Status.TRACKING for each in log.notices]):
        rows = np.searchsorted([each.time for each in log.notices], time, 'right')
        tracking = np.array([False, *said])[rows]
    tracked_at = np.maximum.accumulate(np.where(tracking, time, -np.inf))
    rested_at = np.minimum.accumulate(np.where(np.abs(speed) < MOVING, time, np.inf)[::-1])[::-1]
    last = np.minimum(np.searchsorted(time, tracked_at), len(time) - 1)
    counted: Mask = np.isfinite(tracked_at) & (time <= rested_at[last] + 2 * ANSWER)
    return counted


def to_sample(log: Log, result: Fit, drive: Drive, placement: Placement) -> Sample:
    """Return the steps from the first motion to the end of the last."""
    steps, placed = result.trace.steps, np.isfinite(placement.error)
    course = steps.course + math.pi * (steps.speed < 0)
    error = np.where(
        placed & (np.abs(steps.speed) > MOVING),
        np.angle(np.exp(1j * (course - placement.heading))),
        0.0,
    )
    dt = np.minimum(np.diff(drive.time, prepend=drive.time[0]), ANSWER)
    driven = np.abs(steps.speed) * np.cos(error) * dt * (np.abs(steps.speed) > MOVING)
    told = log.commands.at(drive.time) if len(log.commands.time) else None
    nothing = np.full(len(dt), np.nan)
    sample = Sample(
        *drive[:3],
        steps.speed,
        steps.servo,
        steps.lateral,
        placement.error,
        error,
        np.nan_to_num(placement.curvature),
        np.cumsum(driven),
        told.speed if told else nothing,
        told.steering if told else nothing,
    )
    standing_at_first = np.flatnonzero(
        np.abs(steps.speed[: np.argmax(np.abs(steps.speed) > DRIVEN)]) < MOVING
    )
    rows = slice(standing_at_first.max(initial=0), None)
    if (standing := rests(drive)) and standing[-1][1] == len(dt) - 1:
        rows = slice(rows.start, standing[-1][0] + 1)
    return Sample(*(column[rows] for column in sample))


def miss_of_goal(drive: Drive, placement: Placement, parameters: Parameters) -> float | None:
    """Return the distance from the last path's goal, at the last rest near it."""
    if not placement.routes or placement.routes[-1].lap:
        return None
    leg = placement.routes[-1].legs[-1]
    for first, last in reversed(rests(drive)):
        if abs(placement.remaining[first]) < parameters.max_join_distance:
            # It still creeps at first, and may be driven away later.
            start, end = np.searchsorted(
                drive.time, drive.time[first] + np.array([0.5, 2]) * ANSWER
            )
            rows = slice(min(start, last), min(end, last + 1))
            return math.hypot(
                np.median(drive.x[rows]) - leg.x[-1], np.median(drive.y[rows]) - leg.y[-1]
            )
    return None


def why_unfinished(
    drive: Drive,
    placement: Placement,
    stop_error: float | None,
    stops: list[Halt],
    parameters: Parameters,
) -> str:
    remaining = placement.remaining[~np.isnan(placement.remaining)]
    if not remaining.size:
        return 'the vehicle was never on its path'
    if stop_error is not None and stop_error < parameters.max_error:
        return ''
    if stops and stops[-1].fault and not _drove_on(drive, stops[-1]):
        return stops[-1].cause
    if remaining[-1] == math.inf:
        return '' if placement.lap_times else 'it did not complete a lap'
    if stop_error is None and remaining[-1] < parameters.max_error:
        return '' if remaining[-1] > -parameters.max_error else 'it drove past the goal'
    return f'it ended {stop_error or remaining[-1]:.1f} m from the goal'


def _drove_on(drive: Drive, stop: Halt) -> bool:
    later = drive.counted & (drive.time > stop.time + stop.seconds + ANSWER)
    return bool((np.abs(drive.speed[later]) > DRIVEN).any())
