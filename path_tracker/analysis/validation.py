"""Test a fit on the part of its log that it was not fitted to."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from path_tracker.analysis.fitting import Fit
from path_tracker.analysis.replay import feed
from path_tracker.analysis.windows import DRIVEN
from path_tracker.formats.log import Commands, Readings
from path_tracker.numerics import Array, rms, runs
from path_tracker.observer import Observer
from path_tracker.parameters import Parameters, schema

MOST_BLOCKS = 20  # that are tested
AHEAD = np.linspace(0.0, 1.0, 51)  # s
FORECAST_EVERY = 0.25  # s
LONGEST_GAP = 0.3  # s between the readings of a forecast
RUN_IN = 4.0  # s before one, in which the motion is picked up


class Validation(NamedTuple):
    """RMS misses of forecasts one second ahead, in m and rad."""

    seconds: float  # of driving that they cover
    aside: float
    yaw: float
    plain_aside: float  # by a kinematic bicycle with the stated wheelbase
    plain_yaw: float


def validate(result: Fit, commands: Commands, parameters: Parameters) -> Validation | None:
    """Forecast the withheld blocks from their commands and their measured speeds."""
    readings, speeds = result.trace.readings, result.trace.steps.speed
    blocks, misses = runs(result.withheld), []
    time, yaw = readings.time, np.unwrap(readings.yaw)
    fair = (
        commands.drives(time)
        & (np.abs(speeds) > DRIVEN)
        & (np.diff(time, prepend=time[0]) < LONGEST_GAP)
    )
    for first, end in blocks[:: math.ceil(len(blocks) / MOST_BLOCKS) or 1]:
        observer = Observer(schema.flatten(parameters) | {'learning.enabled': False})
        observer.estimator.adopt(result.estimates)
        start, due = int(np.searchsorted(time, time[first] - RUN_IN)), time[first]
        for row in feed(observer, readings.where(slice(start, end)), commands):
            times = time[start + row] + AHEAD
            seen = int(np.searchsorted(time, times[-1]))
            if times[0] < due or seen >= end or not fair[start + row : seen + 1].all():
                continue
            speed, due = np.interp(times, time, speeds), times[0] + FORECAST_EVERY
            angles = commands.at(times).steering
            x, y, heading = observer.forecast(times, angles, speed)[-1]
            plain = _bicycle(readings, start + row, angles, speed, parameters)
            true = [
                np.interp(times[-1], readings.time, each) for each in (readings.x, readings.y, yaw)
            ]
            misses.append([*_miss(complex(x, y), heading, *true), *_miss(*plain, *true)])
    if not misses:
        return None
    return Validation(
        len(misses) * FORECAST_EVERY + len(blocks[:MOST_BLOCKS]) * AHEAD[-1],
        *map(rms, np.array(misses).T),
    )


def _bicycle(
    readings: Readings, row: int, angles: Array, speeds: Array, parameters: Parameters
) -> tuple[complex, float]:
    vehicle, travel = parameters.vehicle, speeds[:-1] * np.diff(AHEAD)
    angles = np.clip(angles[:-1], -vehicle.max_steering_angle, vehicle.max_steering_angle)
    turns = travel * np.tan(angles) / vehicle.wheelbase
    yaw = readings.yaw[row] + np.cumsum(turns)
    moved = travel @ np.exp(1j * (yaw - turns / 2))
    return complex(readings.x[row], readings.y[row]) + moved, yaw[-1]


def _miss(place: complex, heading: float, x: float, y: float, yaw: float) -> tuple[float, float]:
    aside = (place - complex(x, y)) * cmath.rect(1.0, -yaw)
    return aside.imag, math.remainder(heading - yaw, math.tau)
