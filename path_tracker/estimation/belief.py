"""The filter applied to the vehicle model, with its states known by name."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import compress

import numpy as np

from path_tracker.estimation import priors
from path_tracker.estimation.filter import Expectation, Filter, Linear
from path_tracker.estimation.history import History
from path_tracker.numerics import ARRAYS, FLOATS, GRAVITY, Array, Maths
from path_tracker.parameters import Parameters
from path_tracker.vehicle.envelope import Strength
from path_tracker.vehicle.model import SHARPEST, Calibration, Model, Motion

MOVING = len(Motion._fields)
STATE = {name: row for row, name in enumerate(Motion._fields + Calibration._fields)}

POSITIVE = (
    'steering_time_constant',
    'speed_time_constant',
    'rear_slip',
    'tyre_saturation',
    'inertia_ratio',
)
# These span decades, so their uncertainty scales with their distance from an origin just below zero.
# With a fixed scale the filter is sure of them too early on a slow vehicle.
ORIGINS = {'steering_time_constant': -0.17, 'speed_time_constant': -0.1}
WIDEST = 1.5  # times its prior's that it may grow to, or each move would make the next one larger
BOUNDS = {'flank': 1.0, 'slope_x': 0.3, 'slope_y': 0.3, 'side_push': 5.0, 'steering_error': 1.5}
LONGEST_STEP = 0.06  # s of the model at a time; a model car's tyres respond in about this long
PERSISTENCE = 0.05  # s for which an error of linearisation stays much the same
OVERSTEER = 0.3  # share of the rear slip by which the front's may be less; more would be unstable
ROUNDEST = 2.0  # the sharpness of a rate limit of which nothing is known
BLUR = 2.0  # standard deviations of the dead time, over which commands are averaged
SLOW = 2.0  # Froude number, v² / (g L)
SLOPES_LIFE = 0.07  # s for which the model's slopes serve; they cost five times what its value does
CROSSED = 0.002  # rad of the play that may be crossed meanwhile
UNEVEN = 0.5  # share by which a step may be longer or shorter than the one that they were taken for


class Belief:
    """`motion` and `model` hold the filter's mean as floats. Every method here keeps them current."""

    def __init__(self, parameters: Parameters) -> None:
        self.start = self.cold_start = start = priors.start(parameters)
        self.filter = kalman = Filter(
            np.append(np.zeros(MOVING), start.mean),
            np.diag(np.append(np.full(MOVING, priors.SLOPE**2), start.deviation**2)),
        )
        kalman.low[MOVING:], kalman.high[MOVING:] = start.low, start.high
        for name, bound in BOUNDS.items():
            kalman.low[STATE[name]], kalman.high[STATE[name]] = -bound, bound
        kalman.projected[MOVING:] = 1.0
        kalman.floor[[STATE[name] for name in POSITIVE]] = 0.0
        # Views of the sigma points.
        self._points = Motion(*kalman.points[:MOVING]), Calibration(*kalman.points[MOVING:])
        self.widenings: dict[str, int] = {}  # how often a state's prior has been made wider
        self.strength = Strength()
        self._moving: Linear | None = None
        self._sensing: Linear | None = None
        self._taken = 0.0, 0.0, 0.0  # the time, the step and the flank of those slopes
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> bool:
        """Start again only the estimates whose starting value changed. Say whether there were any."""
        before, after = self.cold_start, priors.start(parameters)
        self.cold_start, self._vehicle = after, parameters.vehicle
        self.learns = parameters.learning.enabled
        self.filter.uncertain[MOVING:] = self.learns  # a frozen calibration is taken at its word
        changed = (before.mean != after.mean) | (before.deviation != after.deviation)
        self.start = after._replace(mean=self.start.mean, deviation=self.start.deviation)
        self.start_from({name: after.of(name) for name in compress(Calibration._fields, changed)})
        return bool(changed.any())

    def start_from(self, beliefs: Mapping[str, tuple[float, float]]) -> None:
        """As `reset`, for the calibration, and make these the priors too."""
        table = [beliefs.get(name, self.start.of(name)) for name in Calibration._fields]
        means, deviations = np.array(table).T
        self.start = self.start._replace(mean=means, deviation=deviations)
        self.reset(beliefs)

    def take_at_word(self, names: list[str], whether: bool) -> None:
        """Leave these estimates' uncertainty out of the filter, or count it again."""
        for name in names:
            self.filter.uncertain[STATE[name]] = self.learns and not whether

    def cap(self, name: str, most: float) -> None:
        """Keep an estimate from rising past this, for now."""
        row = STATE[name]
        most = max(most, getattr(self.model.calibration, name))
        self.filter.high[row] = min(most, self.start.high.item(row - MOVING))

    def refresh(self) -> None:
        mean = self.filter.mean
        least = -OVERSTEER * mean.item(STATE['rear_slip'])
        if mean.item(STATE['understeer']) < least:
            mean[STATE['understeer']] = least
        values = mean.tolist()
        self.motion = Motion._make(values[:MOVING])
        self.model = Model(self._vehicle, Calibration._make(values[MOVING:]), FLOATS, self.strength)

    @property
    def is_slow(self) -> bool:
        """Whether geometry and the ground matter more than the tyres' slip does."""
        return bool(self.motion.speed**2 < SLOW * GRAVITY * self._vehicle.wheelbase)

    def deviation(self, name: str) -> float:
        row = STATE[name]
        return math.sqrt(abs(self.filter.covariance.item(row, row)))

    def deviation_of_sum(self, first: str, second: str) -> float:
        item, one, other = self.filter.covariance.item, STATE[first], STATE[second]
        return math.sqrt(abs(item(one, one) + item(other, other) + 2 * item(one, other)))

    @property
    def steering_timing(self) -> float:
        """The standard deviation of the steering's dead time plus lag."""
        return self.deviation_of_sum('steering_delay', 'steering_time_constant')

    @property
    def drive_timing(self) -> float:
        return self.deviation_of_sum('speed_delay', 'speed_time_constant')

    def reset(self, beliefs: Mapping[str, tuple[float, float]]) -> None:
        """Give these states a new mean and standard deviation, independent of all else."""
        means, deviations = np.reshape(list(beliefs.values()), (-1, 2)).T
        self.filter.reset([STATE[name] for name in beliefs], means, np.diag(deviations**2))
        self.drop_slopes()
        self.widenings = {name: n for name, n in self.widenings.items() if name not in beliefs}
        self.refresh()

    def shift(self, **changes: float) -> None:
        for name, change in changes.items():
            self.filter.mean[STATE[name]] += change
        self.refresh()

    def widen(self, deviations: Mapping[str, float]) -> None:
        """Admit that these states may be out by so much more."""
        self.drop_slopes()
        for name, deviation in deviations.items():
            self.filter.covariance[STATE[name], STATE[name]] += deviation * deviation

    def drop_slopes(self) -> None:
        """Have the next step take the model's slopes afresh."""
        self._moving = self._sensing = None

    def slopes_serve(self, time: float, dt: float) -> bool:
        """Whether the last ones will do for a step from this time."""
        if self._moving is None:
            return False
        then, usual, flank = self._taken
        crossed = abs(self.motion.flank - flank) / 2 * self.model.calibration.steering_play
        return time - then < SLOPES_LIFE and abs(dt - usual) < UNEVEN * usual and crossed < CROSSED

    def _edges(self) -> tuple[float, float, float]:
        """Return how soft the edges of the dead band, the play and the rate limit are."""
        if not self.learns:
            return 0.0, 0.0, SHARPEST
        band, play = self.deviation('steering_dead_band'), self.deviation('steering_play')
        sureness = self.model.calibration.steering_lock_time / self.deviation('steering_lock_time')
        return band, play, min(ROUNDEST * (1 + sureness), SHARPEST)

    def predict(
        self, time: float, dt: float, steering: History, drive: History | None, noise: Array
    ) -> Array:
        """Move on from `time`, and return F, which is the last one until `drop_slopes`.

        With no `drive`, the speed stays as it is.
        """
        steps = math.ceil(dt / LONGEST_STEP)
        # One instant of a command says nothing about a dead time that may be far from there, and in a
        # quick oscillation it even points the wrong way.
        step, blur = dt / steps, BLUR * self.deviation('steering_delay') * self.learns

        def move(motion: Motion, calibration: Calibration, maths: Maths) -> Array:
            model = Model(self._vehicle, calibration, maths, self.strength, *self._edges())
            for count in range(steps):
                start = time + count * step
                angle = steering.means(start - blur / 2, step + blur, calibration.steering_delay)
                speed = drive and drive.means(start, step, calibration.speed_delay)
                motion = model.advance(motion, angle, speed, step)
            return np.array(motion)

        if self._moving:
            moving = Linear(move(self.motion, self.model.calibration, FLOATS), *self._moving[1:])
        else:
            moving = self.filter.linearise(lambda _: move(*self._points, ARRAYS))
            self._moving, self._sensing, self._taken = moving, None, (time, dt, self.motion.flank)
        self.filter.predict(moving, noise, max(PERSISTENCE / dt, 0.5))
        self.motion = Motion._make(self.filter.mean[:MOVING].tolist())
        return moving.slope

    def expect(self, heading: float) -> Expectation:
        """Return the expected Reading, with the position along and across `heading`."""
        if self._sensing is None:
            motions, calibrations = self._points
            model = Model(self._vehicle, calibrations, ARRAYS)
            self._sensing = self.filter.linearise(lambda _: np.array(model.sense(motions)))
        along, across, *rest = self.model.sense(self.motion)
        (x, y), cos, sin = self.motion[:2], math.cos(heading), math.sin(heading)
        value = np.array([along + x * cos + y * sin, across + y * cos - x * sin, *rest])
        slope = self._sensing.slope.copy()
        slope[:2, :2] = (cos, sin), (-sin, cos)
        return self.filter.expect(value, slope)

    def update(
        self, expected: Expectation, innovation: Array, noise: Array, free: Array
    ) -> tuple[Array, Array]:
        """As `Filter.update`."""
        kalman = self.filter
        before = kalman.mean
        result = kalman.update(expected, innovation, noise, free)
        for name, origin in ORIGINS.items():
            row = STATE[name]
            if (old := before.item(row)) != (new := kalman.mean.item(row)):
                room = WIDEST * self.start.typical.item(row - MOVING) / self.deviation(name)
                scale = min((new - origin) / (old - origin), max(room, 1.0))
                kalman.covariance[row] *= scale
                kalman.covariance[:, row] *= scale
        self.refresh()
        return result
