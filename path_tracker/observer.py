"""The tracker's own estimator, for a vehicle that something else drives."""

from __future__ import annotations

import cmath
import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from path_tracker.clock import STEP_BACK
from path_tracker.errors import InputError
from path_tracker.estimation.belief import LONGEST_STEP
from path_tracker.estimation.estimator import FASTEST, Estimator
from path_tracker.estimation.monitor import Monitor, is_finite
from path_tracker.messages import Estimates, State
from path_tracker.numerics import Array, clamp
from path_tracker.parameters import Parameters, schema
from path_tracker.path.waypoints import STANDSTILL

LONGEST_FORECAST = 600.0  # s past the last reading


class Observer:
    """Learns a vehicle from its odometry and from the commands that it is sent.

    It takes a Tracker's parameters. Give it commands and readings in the order of their times. Bad
    input raises InputError, and changes nothing.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = schema.build(Parameters, parameters)
        self.estimator = Estimator(self.parameters)
        self._monitor = Monitor(self.estimator.notes)

    def start_from(self, estimates: Estimates) -> None:
        """As `Tracker.start_from`."""
        self.estimator.start_from(estimates)

    def command(self, time: float, steering_angle: float, speed: float | None) -> None:
        """Note a command, which holds until the next. An angle past the lock counts as the lock.

        A speed of None is for a drive that is not told one, as with pedals. It is then not learned.
        """
        values = time, steering_angle, 0.0 if speed is None else speed
        if not all(isinstance(each, numbers.Real) and math.isfinite(each) for each in values):
            raise InputError(f'a command must be three finite numbers, not {values}')
        estimator = self.estimator
        if speed is None:
            estimator.learning.drive.distrust(time)
            speed = estimator.motion.speed if abs(estimator.motion.speed) > STANDSTILL else 0.0
        estimator.record(float(time), self._limited(steering_angle), float(speed))

    def observe(self, state: State) -> None:
        """Take in a reading. One that a Tracker would not use, such as a repeat, is passed over."""
        estimator, monitor = self.estimator, self._monitor
        if state.time < estimator.time - STEP_BACK and is_finite(state):
            estimator.restart_clock()
            monitor.restart_clock()
        if news := monitor.screen(state, state.time, self.parameters, estimator.is_driving):
            estimator.update(news)

    @property
    def estimates(self) -> Estimates:
        """The value and standard deviation of each learned parameter, by the name that starts it."""
        return self.estimator.estimates()

    @property
    def notes(self) -> tuple[str, ...]:
        """Every warning so far."""
        return tuple(self.estimator.notes)

    def forecast(self, times: ArrayLike, steering_angles: ArrayLike, speeds: ArrayLike) -> Array:
        """Return x, y and yaw at each time, as odometry is expected to report them.

        The angles are the commands that will be sent at those times, and the speeds those that the
        vehicle will really have. Times before the last reading get the pose of that reading.
        """
        estimator = self.estimator
        plan = self._check(times, steering_angles, speeds)
        model, motion, now = estimator.model, estimator.motion, estimator.time
        calibration, level = model.calibration, estimator.servo.stairs.level
        commands = estimator.servo.sent.mapped(level, until=plan[0][0] if plan else now)
        poses: list[tuple[float, float, float]] = []
        for time, angle, speed in plan:
            steps = max(math.ceil((time - now) / LONGEST_STEP), 0)
            if not poses:  # the given speed is better than the estimate
                motion = motion._replace(speed=speed)
            for left in range(steps, 0, -1):
                dt = (time - now) / left
                steering = commands.mean(now - calibration.steering_delay, dt)
                motion = model.roll(motion, steering, (speed - motion.speed) / left, dt)
                now += dt
            now = max(time, estimator.time)
            commands.add(time, level(self._limited(angle)))
            reading, heading = model.sense(motion), model.heading(motion)
            offset = complex(reading.along, reading.across) * cmath.rect(1.0, heading)
            offset -= cmath.rect(self.parameters.odometry.known_offset, reading.yaw)
            yaw = math.remainder(reading.yaw, math.tau)
            poses.append((motion.x + offset.real, motion.y + offset.imag, yaw))
        return np.reshape(poses, (-1, 3))

    def _limited(self, angle: float) -> float:
        lock = self.parameters.vehicle.max_steering_angle
        return clamp(float(angle), -lock, lock)

    def _check(self, *columns: ArrayLike) -> list[list[float]]:
        """Return a row for each time."""
        try:
            table = np.array([np.asarray(each, float) for each in columns], float)
        except (TypeError, ValueError):
            table = np.empty(0)
        if table.ndim != 2:
            raise InputError(
                'times, steering angles and speeds must be equally long lists of numbers'
            )
        if not np.isfinite(table).all() or (np.abs(table[2]) > FASTEST).any():
            raise InputError(f'a forecast needs finite numbers, and speeds up to {FASTEST:g} m/s')
        if (np.diff(table[0]) < 0).any():
            raise InputError("a forecast's times must not go back")
        if self.estimator.time == -math.inf:
            raise InputError('a forecast needs a reading first')
        if (table[0] > self.estimator.time + LONGEST_FORECAST).any():
            raise InputError(
                f'a forecast reaches at most {LONGEST_FORECAST:g} s past the last reading'
            )
        rows: list[list[float]] = table.T.tolist()
        return rows
