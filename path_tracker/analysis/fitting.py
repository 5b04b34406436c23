"""Fit the calibration to a log, but for a part that is withheld to test it on."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from path_tracker.analysis.replay import Show, Trace, replay
from path_tracker.analysis.windows import DRIVEN, SPAN
from path_tracker.formats.log import Commands, Log, Readings
from path_tracker.messages import Estimates
from path_tracker.numerics import Array, Mask, clamp
from path_tracker.observer import Observer
from path_tracker.parameters import Parameters, schema
from path_tracker.vehicle.model import Calibration

SHORTEST_PERIOD, LONGEST_PERIOD = 0.02, 0.05  # s between the readings that are used
MOST_READINGS = 30_000  # in all passes; a longer log gets one, and is thinned further
PASSES = 6  # at most
# Later passes start on the move, where a large offset would throw them. These come from the first.
OFFSETS = ('vehicle.steering_offset', 'vehicle.heading_offset')
SHORTEST_TESTED = 10.0  # s of driving; less is all needed for the fit
BLOCKS, TESTED_BLOCK = 5, 3  # of so many blocks of driving, this one is withheld
SHORTEST_BLOCK, LONGEST_BLOCK = 2.0, 8.0  # s
GAP = 4.0  # s between the end of a log and its start, so that the motion is picked up afresh


class Fit(NamedTuple):
    estimates: Estimates
    cold: Estimates  # before anything was learned
    trace: Trace  # of the first pass
    withheld: Mask
    timed: bool  # there was a twist or a steering sensor to time the pose against
    gyro: bool  # and among that, a measured yaw rate
    notes: list[str]


def follow(log: Log, parameters: Parameters, show: Show) -> Fit:
    """Go through a log once, as the tracker would from a cold start."""
    readings = _thinned(log)
    if len(log.commands.time):
        return _first_pass(
            readings, log.commands, parameters, np.zeros(len(readings.time), bool), show
        )
    result = follow(replace(log, commands=_implied(readings, parameters)), parameters, show)
    values, deviations = (
        {name: np.full(len(result.trace.rows), pair[part]) for name, pair in result.cold.items()}
        for part in (0, 1)
    )
    trace = result.trace._replace(values=values, deviations=deviations)
    return result._replace(estimates=result.cold, trace=trace, notes=[])  # only the motion is real


def fit(log: Log, parameters: Parameters, show: Show) -> Fit:
    """Go through a short log several times, each from another place in it, and pool the passes.

    Estimates that can stand in for one another settle by what a pass meets first. So the scatter of
    the passes shows an uncertainty that no single one knows of.
    """
    readings = _thinned(log)
    driving = driving_time(readings)
    withheld = _withheld(driving)
    passes = int(clamp(MOST_READINGS // len(driving), 1, PASSES)) if withheld.any() else 1
    first = _first_pass(
        readings, log.commands, parameters, withheld, partial(_part, show, 0, passes)
    )
    start = first.cold | {name: (first.estimates[name][0], first.cold[name][1]) for name in OFFSETS}
    results = [_averaged(first.trace)]
    for done in range(1, passes):
        observer, row = (
            _learner(parameters),
            int(np.searchsorted(driving, driving[-1] * done / passes)),
        )
        observer.estimator.adopt(start)
        turned = *_rotated(readings, log.commands, row), np.roll(withheld, -row)
        results.append(_averaged(replay(observer, *turned, partial(_part, show, done, passes))))
    return first._replace(estimates=first.estimates | _pooled(results))


def _thinned(log: Log) -> Readings:
    every = log.readings.usable()
    period = float(np.ptp(every.time)) / MOST_READINGS
    return every.usable(clamp(period, SHORTEST_PERIOD, LONGEST_PERIOD))


def _learner(parameters: Parameters) -> Observer:
    return Observer(schema.flatten(parameters) | {'learning.enabled': True})


def _first_pass(
    readings: Readings, commands: Commands, parameters: Parameters, withheld: Mask, show: Show
) -> Fit:
    observer = _learner(parameters)
    cold, trace = observer.estimates, replay(observer, readings, commands, withheld, show)
    estimates, used = observer.estimates | _averaged(trace), observer.estimator.measurements
    gyro = used.yaw_rate.used and not used.yaw_rate.refuted
    return Fit(estimates, cold, trace, withheld, used.timed, gyro, [*dict.fromkeys(observer.notes)])


def _implied(readings: Readings, parameters: Parameters) -> Commands:
    """Return commands that would have given the motion that follows them."""
    time, yaw = readings.time, np.unwrap(readings.yaw)
    moved, turn = (np.interp(time + SPAN, time, each) - each for each in (readings.places, yaw))
    travel = (moved * np.exp(-1j * (yaw + turn / 2))).real
    travel *= np.abs(travel) > DRIVEN * SPAN / 2
    curvature = turn * travel / (travel**2 + 1e-9)
    return Commands(time, np.arctan(parameters.vehicle.wheelbase * curvature), travel / SPAN)


def _part(show: Show, done: int, passes: int, share: float) -> None:
    show((done + share) / passes)


def _rotated(readings: Readings, commands: Commands, row: int) -> tuple[Readings, Commands]:
    """Return the log from this reading on, and after a gap the part before it."""
    later = float(np.ptp(np.append(readings.time, commands.time))) + GAP
    time = readings.time + later * (np.arange(len(readings.time)) < row)
    twice = Commands(
        np.append(commands.time, commands.time + later),
        *(np.tile(each, 2) for each in commands[1:]),
    )
    return Readings(*(np.roll(each, -row) for each in readings._replace(time=time))), twice


def _mixture(values: Array, deviations: Array, weights: Array | None = None) -> tuple[float, float]:
    """The scatter of the values adds to their own uncertainty."""
    mean = float(np.average(values, weights=weights))
    return mean, math.sqrt(np.average(deviations**2 + (values - mean) ** 2, weights=weights))


def _pooled(results: list[Estimates]) -> Estimates:
    names = results[0]
    return {n: _mixture(*np.array([each[n] for each in results if n in each]).T) for n in names}


def driving_time(readings: Readings) -> Array:
    """Return for how long the vehicle has been moving, by each reading."""
    time = readings.time
    later = np.minimum(np.searchsorted(time, time + 1.0), len(time) - 1)
    moving = np.abs(readings.places[later] - readings.places) > DRIVEN
    driving: Array = np.cumsum(np.minimum(np.diff(time, prepend=time[0]), 1.0) * moving)
    return driving


def _withheld(driving: Array) -> Mask:
    block = clamp(driving[-1] / (3 * BLOCKS), SHORTEST_BLOCK, LONGEST_BLOCK)
    withheld: Mask = (driving // block % BLOCKS == TESTED_BLOCK) & (driving[-1] > SHORTEST_TESTED)
    return withheld


def _averaged(trace: Trace) -> Estimates:
    """The estimator forgets within a minute. Its whole history says more than its last word does."""
    learning = trace.steps.learning[trace.rows] > 0
    estimates = {}
    for name in (f'vehicle.{each}' for each in Calibration._fields):
        values, deviations = trace.values[name][learning], trace.deviations[name][learning]
        if learning.any() and deviations.all():
            estimates[name] = _mixture(values, deviations, deviations**-4)
    return estimates
