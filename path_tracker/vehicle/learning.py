"""Decide what the present motion may teach, and take back what it should not have."""

from __future__ import annotations

import math

from path_tracker.parameters import Parameters
from path_tracker.vehicle import kalman

UNDO = 3.0  # s; uncommanded motion undoes between this and twice this of learning
FOREIGN_STEERING = 0.06  # rad of unexplained wheel angle mean that someone else is steering
INFORMATIVE_SWING = 0.015  # rad of recent steering that say something about its timing
INFORMATIVE_ANGLE = 0.05  # rad of cornering that say something about the tyres


class Learning:
    def __init__(self, kalman_filter: kalman.Filter) -> None:
        self.commanded = True  # the vehicle is doing what it was told
        self._filter = kalman_filter
        self._mean_steering = self._mean_speed = 0.0
        self.keep()
        self.restart_clock()

    def restart_clock(self) -> None:
        self.driven_at = self._paused_until = self._saved_at = -math.inf

    def pause(self, until: float) -> None:
        self._paused_until = max(self._paused_until, until)

    def keep(self) -> None:
        """Put the present calibration beyond undoing."""
        self._saved = [self._filter.calibration()] * 2

    def undo(self) -> None:
        self._filter.set_calibration(*self._saved[0])
        self._saved[1] = self._saved[0]

    def lessons(self, parameters: Parameters, steering: float, time: float, dt: float) -> int:
        """Return the flags of the parts of the calibration that may move on this reading."""
        motion = self._filter.motion
        speed = abs(motion.speed)
        # No plausible calibration explains this much: it is an override, a hold or a push.
        calibration = self._filter.model.calibration
        deaf = calibration.steering_gain < 0.55 and calibration.steering_time_constant > 1.0
        if (
            abs(motion.steering_error) > FOREIGN_STEERING
            or abs(motion.speed_error) > 0.2 + 0.15 * speed
            or (deaf and parameters.learning.enabled)
        ):
            if self.commanded:
                self.undo()
            self.commanded, self._paused_until = False, time + 1.0
        elif time > self._paused_until:
            self.commanded = True
        share = dt / (1.0 + dt)
        self._mean_steering += share * (steering - self._mean_steering)
        self._mean_speed += share * (motion.speed - self._mean_speed)
        if (
            not parameters.learning.enabled
            or time < self._paused_until
            or time > self.driven_at + 1.0
            or speed < 0.1
        ):
            return 0
        if time > self._saved_at + UNDO:
            self._saved, self._saved_at = [self._saved[1], self._filter.calibration()], time

        # An angle counts if it is large, or if at this speed it gives a real lateral acceleration.
        wheelbase = self._filter.model.vehicle.wheelbase
        weight = 1 + speed * speed / (10 * wheelbase)
        # While the timing is unknown, a little steering already says much.
        swing = INFORMATIVE_SWING * (0.3 if self._filter.timing_doubt() > 0.05 else 1.0)
        return (
            kalman.ROLLING
            | kalman.STEERING * (abs(steering - self._mean_steering) * weight > swing)
            | kalman.CORNERING * (abs(motion.curvature) * wheelbase * weight > INFORMATIVE_ANGLE)
            | kalman.DRIVING * (parameters.output.type != 'pedals')  # their loop has a gain of one
            | kalman.ACCELERATING * (abs(motion.speed - self._mean_speed) > 0.1)
        )
