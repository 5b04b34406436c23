"""Explain a run: its figures, its laps, its stops, and what limits it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from path_tracker.analysis import findings
from path_tracker.analysis.checkup import Outcome, Verdict, check
from path_tracker.analysis.findings.evidence import Evidence, Finding, centimetres
from path_tracker.analysis.findings.localiser import wander_of
from path_tracker.analysis.fitting import Fit, follow
from path_tracker.analysis.metrics import Figures, figures, measure
from path_tracker.analysis.placing import place
from path_tracker.analysis.replay import Show
from path_tracker.analysis.scoring import miss_of_goal, to_sample, tracked_point, why_unfinished
from path_tracker.analysis.stops import Halt, find_stops
from path_tracker.analysis.windows import DRIVEN
from path_tracker.formats.log import Log
from path_tracker.parameters import Parameters
from path_tracker.path.route import Route
from path_tracker.simulation.run import Run, Sample

ACCOUNTED = 3.0  # times the pose's own error, within which a run's error needs no other cause
OFF_PATH = 0.05  # share of the driving that is worth a note when it is left out
REPLANNED = 10  # paths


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
    drive = tracked_point(log, result, parameters)
    placement = place(drive, log.orders, parameters)
    sample, stop_error = (
        to_sample(log, result, drive, placement),
        miss_of_goal(drive, placement, parameters),
    )
    numbers = figures(sample, stop_error)
    evidence = Evidence(log, parameters, result, placement, assumed)
    found, stops = findings.find(evidence, verdicts), find_stops(log, drive, placement, parameters)
    notes = [*log.notes, *placement.notes, *result.notes]
    if not len(log.commands.time):
        numbers['rms_steering_rate'] = None
    notes += _left_out(evidence)
    reason = why_unfinished(drive, placement, stop_error, stops, parameters) if log.orders else ''
    return Report(
        not reason if log.orders else None,
        reason,
        numbers,
        _summary(evidence, found, verdicts, numbers),
        found,
        verdicts,
        placement.lap_times,
        stops,
        sample,
        placement.routes,
        result,
        notes,
    )


def _left_out(evidence: Evidence) -> list[str]:
    orders, error, notes = evidence.log.orders, evidence.placement.error, []
    moving = np.abs(evidence.fit.trace.steps.speed) > DRIVEN
    for rows, text in (
        (
            ~evidence.moving,
            'was not commanded on the drive topic, and says nothing about the vehicle',
        ),
        (np.isnan(error) & bool(orders), 'was not along a path, and has no error'),
    ):
        if (count := np.sum(rows & moving)) > OFF_PATH * moving.sum():
            notes.append(f'{count / moving.sum():.0%} of the driving {text}')
    if len(orders) > REPLANNED:
        notes.append(
            'the path was replanned, which hides errors and laps; --path gives the whole route'
        )
    return notes if orders else [*notes, 'there is no path to measure errors from']


def explain_simulated(run: Run, parameters: Parameters, show: Show) -> Report:
    """The findings come from what a bag would hold, and the figures from the truth."""
    report = explain(run.record, parameters, show)
    truth = {'figures': measure(run), 'log': run.log, 'notes': run.notes}
    return replace(report, finished=run.finished, reason=run.reason, **truth)  # type: ignore[arg-type]


def _summary(
    evidence: Evidence, found: list[Finding], verdicts: list[Verdict], numbers: Figures
) -> str:
    if found:
        return found[0].text
    if not evidence.moving.any():
        return f'The vehicle was not driven at over {DRIVEN:g} m/s, so there is nothing to judge.'
    if not len(evidence.log.commands.time):
        return 'With no drive commands, the vehicle cannot be judged.'
    if unknown := [each for each in verdicts if each.outcome is Outcome.UNKNOWN]:
        first = unknown[0]
        why = f'{first.text} {first.remedy}'.rstrip()
        return f'No fault shows, but the {first.subject} could not be checked. {why}'
    own = math.hypot(evidence.noise('position'), wander_of(evidence))
    text = f"No fault shows in the vehicle or its localiser. The pose's own error is about {centimetres(own)}"
    if (error := numbers['rms_lateral_error']) and error > max(
        ACCOUNTED * own, evidence.parameters.vehicle.stop_tolerance
    ):
        return (
            f'{text}, so most of the {centimetres(error)} is due to the controller or to the start.'
        )
    return f'{text}.'
