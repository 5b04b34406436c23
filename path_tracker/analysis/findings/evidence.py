"""What the findings are drawn from, and the scale on which they are ranked."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from path_tracker.analysis.fitting import Fit
from path_tracker.analysis.placing import Placement
from path_tracker.analysis.windows import DRIVEN
from path_tracker.formats.log import Log
from path_tracker.numerics import Array, Mask, rms
from path_tracker.parameters import Parameters

CORRECTING = 0.3  # s that any tracker takes over an error, on top of the steering's own time
SHORTEST_SETTLING = 1.5  # wheelbases
SURE = 0.7  # standard deviations by which an estimate has to pass what a sound vehicle has
REAL = 2.5  # and by which it has to differ from none
ALLOWED_FOR = 0.3  # share of a learned fault's cost that is left when this tracker drives
SWEEP = 0.3  # s over which the steering's rate is taken, so that its jitter does not count


class Finding(NamedTuple):
    kind: str
    cost: float  # roughly the lateral error that it causes beyond the ordinary, in m
    text: str
    evidence: str
    remedy: str


@dataclass
class Evidence:
    log: Log
    parameters: Parameters
    fit: Fit
    placement: Placement
    assumed: bool  # the wheelbase is only what the run implies

    def estimate(self, name: str) -> tuple[float, float]:
        return self.fit.estimates[f'vehicle.{name}']

    def excess(self, size: float, deviation: float, ordinary: float) -> float:
        """Return by how much something is surely more than is ordinary, or zero."""
        return max(abs(size) - ordinary - SURE * deviation, 0.0) * (abs(size) > REAL * deviation)

    @cached_property
    def moving(self) -> Mask:
        """The steps at which it moved, and was told to."""
        told = self.log.commands.drives(self.fit.trace.readings.time)
        moving: Mask = told & (np.abs(self.fit.trace.steps.speed) > DRIVEN)
        return moving

    @cached_property
    def speed(self) -> float:
        return rms(self.fit.trace.steps.speed[self.moving])

    @cached_property
    def timing(self) -> float:
        return self.estimate('steering_delay')[0] + self.estimate('steering_time_constant')[0]

    @cached_property
    def angle(self) -> float:
        """The RMS steering angle."""
        return rms(self.fit.trace.steps.servo[self.moving])

    @cached_property
    def steering_rates(self) -> Array:
        time, servo = self.fit.trace.readings.time, self.fit.trace.steps.servo
        rates: Array = (servo - np.interp(time - SWEEP, time, servo))[self.moving] / SWEEP
        return rates

    @cached_property
    def settling(self) -> float:
        """The distance over which a tracker corrects an error."""
        shortest = SHORTEST_SETTLING * self.parameters.vehicle.wheelbase
        return max(shortest, self.speed * (self.timing + CORRECTING))

    def steered(self, angle: float) -> float:
        """Return the error that builds up over that distance, with the wheels out by this angle."""
        return angle * self.settling**2 / (2 * self.parameters.vehicle.wheelbase)

    def late(self, seconds: float) -> float:
        """The same for steering that comes so much too late."""
        return self.steered(seconds * rms(self.steering_rates))

    @property
    def learned(self) -> float:
        """The factor on the cost of a fault that this tracker makes up for."""
        return ALLOWED_FOR if self.log.notices else 1.0

    def noise(self, name: str) -> float:
        """Return the usual size of one of the estimator's noises, while the vehicle was driven."""
        trace = self.fit.trace
        return float(
            np.median(trace.noises[name][self.moving[trace.rows] | ~self.moving[trace.rows].any()])
        )

    def where(self, row: int) -> str:
        readings = self.fit.trace.readings
        return f'({readings.x[row]:.1f}, {readings.y[row]:.1f}), {readings.time[row]:.1f} s into the run'

    def worst_error(self, rows: Mask) -> float:
        return float(np.nan_to_num(np.abs(self.placement.error[rows])).max(initial=0.0))


def degrees(angle: float, deviation: float | None = None) -> str:
    return f'{np.degrees(abs(angle)):.1f}°' + (
        '' if deviation is None else f' ± {degrees(deviation)}'
    )


def centimetres(length: float) -> str:
    return f'{100 * length:.{int(length < 0.1)}f} cm' if length < 1 else f'{length:.1f} m'
