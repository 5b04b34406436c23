"""Explain a run: its figures, its laps, its stops, and what limits it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from path_tracker.analysis import findings
from path_tracker.analysis.checkup import Verdict, check
from path_tracker.analysis.findings.evidence import Evidence, Finding, centimetres
from path_tracker.analysis.findings.localiser import wander_of
from path_tracker.analysis.fitting import Fit, follow
from path_tracker.analysis.metrics import MOVING, Figures, figures, measure
from path_tracker.analysis.placing import Drive, Placement, place
from path_tracker.analysis.replay import Show
from path_tracker.analysis.stops import ANSWER, Halt, find_stops, rests
from path_tracker.formats.log import Log
from path_tracker.messages import Status
from path_tracker.numerics import Array, Mask
from path_tracker.parameters import Parameters
from path_tracker.path.route import Route
from path_tracker.simulation.run import Run, Sample

ACCOUNTED = 3.0  # times the pose's own error, within which a run's error needs no other cause
OFF_PATH = 0.02  # share of the driving with no place on a path that is worth a note


@dataclass(frozen=True)
class Report:
    finished: bool | None  # None with no path
    reason: str  # why not
    figures: Figures
    summary: str
    findings: list[Finding]
    verdicts: list[Verdict]
    lap_times: list[float]
    stops: list[Halt]
    log: Sample
    routes: list[Route]
    fit: Fit
    notes: list[str]


def explain(log: Log, parameters: Parameters, show: Show, assumed: bool = False) -> Report:
    """`assumed` says that the wheelbase is only what the run implies."""
    result, verdicts = follow(log, parameters, show), check(log, parameters)
    drive = _drive(log, result, parameters)
    placement = place(drive, log.orders, parameters)
    sample, stop_error = (
        _sample(log, result, drive, placement),
        _stop_error(drive, placement, parameters),
    )
    numbers = figures(sample, stop_error)
    evidence = Evidence(log, parameters, result, placement, assumed)
    found, stops = findings.find(evidence, verdicts), find_stops(log, drive, placement, parameters)
    notes = [*log.notes, *placement.notes, *result.notes]
    if not len(log.commands.time):
        numbers['rms_steering_rate'] = None
    if not log.orders:
        notes.append('there is no path to measure errors from')
    elif (
        share := np.mean(np.isnan(placement.error[evidence.moving]) if evidence.moving.any() else 0)
    ) > OFF_PATH:
        notes.append(f'{share:.0%} of the driving was not along a path, and has no error')
    reason = _unfinished(placement, stop_error, stops, parameters) if log.orders else ''
    return Report(
        not reason if log.orders else None,
        reason,
        numbers,
        _summary(evidence, found, numbers),
        found,
        verdicts,
        placement.lap_times,
        stops,
        sample,
        placement.routes,
        result,
        notes,
    )


def explain_simulated(run: Run, parameters: Parameters, show: Show) -> Report:
    """The findings come from what a bag would hold, and the figures from the truth."""
    report = explain(run.record, parameters, show)
    truth = {'figures': measure(run), 'log': run.log, 'notes': run.notes}
    return replace(report, finished=run.finished, reason=run.reason, **truth)  # type: ignore[arg-type]


def _drive(log: Log, result: Fit, parameters: Parameters) -> Drive:
    readings, steps = result.trace.readings, result.trace.steps
    ahead = result.estimates['vehicle.pose_ahead'][0]
    # The readings have been moved back by any known offset already.
    shift = parameters.tracked_point(ahead) - (0.0 if parameters.odometry.at_rear_axle else ahead)
    point = readings.places + shift * np.exp(1j * steps.heading)
    counted = _counted(log, readings.time, steps.speed)
    return Drive(readings.time, point.real, point.imag, steps.heading, steps.speed, counted)


def _counted(log: Log, time: Array, speed: Array) -> Mask:
    """If this tracker was running, it was in charge from when it set off until it was next at rest."""
    if not any(each.status == Status.TRACKING for each in log.notices):
        return np.ones(len(time), bool)
    rows = np.searchsorted([each.time for each in log.notices], time, 'right')
    tracking = np.array([False, *(each.status == Status.TRACKING for each in log.notices)])[rows]
    tracked_at = np.maximum.accumulate(np.where(tracking, time, -np.inf))
    rested_at = np.minimum.accumulate(np.where(np.abs(speed) < MOVING, time, np.inf)[::-1])[::-1]
    last = np.minimum(np.searchsorted(time, tracked_at), len(time) - 1)
    counted: Mask = np.isfinite(tracked_at) & (time <= rested_at[last] + 2 * ANSWER)
    return counted


def _sample(log: Log, result: Fit, drive: Drive, placement: Placement) -> Sample:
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
    moved = np.flatnonzero(result.trace.steps.learning > 0) if told else np.flatnonzero(driven)
    rows = slice(max(moved[0] - 1, 0), None) if moved.size else slice(None)
    if (standing := rests(drive)) and standing[-1][1] == len(dt) - 1:
        rows = slice(rows.start, standing[-1][0] + 1)
    return Sample(*(column[rows] for column in sample))


def _stop_error(drive: Drive, placement: Placement, parameters: Parameters) -> float | None:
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


def _unfinished(
    placement: Placement, stop_error: float | None, stops: list[Halt], parameters: Parameters
) -> str:
    remaining = placement.remaining[~np.isnan(placement.remaining)]
    if not remaining.size:
        return 'the vehicle was never on its path'
    if stop_error is not None and stop_error < parameters.max_error:
        return ''
    if stops and stops[-1].fault:
        return stops[-1].cause
    if remaining[-1] == math.inf:
        return '' if placement.lap_times else 'it did not complete a lap'
    if stop_error is None and remaining[-1] < parameters.max_error:
        return '' if remaining[-1] > -parameters.max_error else 'it drove past the goal'
    return f'it ended {stop_error or remaining[-1]:.1f} m from the goal'


def _summary(evidence: Evidence, found: list[Finding], numbers: Figures) -> str:
    if found:
        return found[0].text
    if not evidence.moving.any():
        return 'The vehicle was not driven, so there is nothing to judge.'
    if not len(evidence.log.commands.time):
        return 'With no drive commands, the vehicle cannot be judged.'
    own = math.hypot(evidence.noise('position'), wander_of(evidence))
    text = f"No fault shows in the vehicle or its localiser. The pose's own error is about {centimetres(own)}"
    if (error := numbers['rms_lateral_error']) and error > max(
        ACCOUNTED * own, evidence.parameters.vehicle.stop_tolerance
    ):
        return (
            f'{text}, so most of the {centimetres(error)} is due to the controller or to the start.'
        )
    return f'{text}.'
