"""Decide what the present motion may teach, and take back what it should not have."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from path_tracker.estimation.belief import MOVING, STATE, Belief
from path_tracker.estimation.history import History
from path_tracker.estimation.priors import (
    ACCELERATING,
    CORNERING,
    DRIVING,
    PRIORS,
    ROLLING,
    STEERING,
    TIMED,
)
from path_tracker.numerics import Array, Mask
from path_tracker.parameters import Parameters
from path_tracker.vehicle.model import Calibration, Motion

UNDO = 3.0  # s; uncommanded motion undoes between this and twice this of learning
PROBATION = 1.0  # s for which an actuator has to obey before it is trusted again
RECENT = 1.0  # s over which changes of steering and speed count as excitation
SMOOTHING = 0.25  # s; briefer surprises may only be a wrong dead time
GRUDGE = 60.0  # s for which the worst surprise is remembered
RIPPLE = 0.15  # s; quicker changes of curvature are not cornering
SLOWEST = 0.04  # m/s; slower motion is lost in the pose's noise
HELD = 0.1  # m/s; a vehicle that is slower, and far short of its command, is being held
SLOWEST_FOREIGN = 0.3  # the same when the speed cannot be foreseen from its command
# No plausible calibration leaves more unexplained than these, so it is an override, a hold or a push.
FOREIGN_ANGLE = 0.06  # rad
FOREIGN_CORNERING = 0.015  # rad more per m/s², because tyres near their limit stray from any model
FOREIGN_SLIDE = 0.2  # metres sideways per metre driven
DEAF = 1.8  # s of lag; steering that seems so slow is not listening
FOREIGN_SPEED, FOREIGN_SPEED_SHARE = 0.2, 0.15  # m/s, and share of the speed
INFORMATIVE_SWING = 0.02  # rad of recent steering that say something about its timing
UNSURE_TIMING, UNSURE_SWING = 0.05, 0.005  # s, rad; while it is this unsure, less already says much
INFORMATIVE_ANGLE = 0.03  # rad of cornering that say something about the tyres
INFORMATIVE_SURGE = 0.09  # m/s of recent change that say something about the drive's timing
SENSITIVITY = 10.0  # m/s² per rad at which an angle counts double, because the vehicle is fast
# The seconds in which old lessons fade, so that a changed load or an early mistake is put right.
MEMORY = 20.0
MOST_FADING = 0.1  # share of the prior's variance that comes back in that time, at most
STALE = 0.3  # share of an estimate's squared move that is added to its variance: the slopes have changed
JITTER = 1e-14 * np.eye(len(STATE))  # lets the covariance be inverted when a state is known exactly
SLOW = STATE['slope_x']  # the first state that can stand in for a calibration
PINNED = 4  # reviews in a row at a bound, before a warning


class Trust:
    """Whether one actuator follows our commands, and the estimates that rest on that."""

    def __init__(self, belief: Belief, teachers: int, *others: str) -> None:
        self.obeys = True
        self._belief, self._teachers = belief, teachers
        self._names = [name for name, prior in PRIORS.items() if prior.taught_by & teachers]
        self._rows = [STATE[name] for name in (*self._names, *others)]
        self.keep()
        self.restart_clock()

    def restart_clock(self) -> None:
        self._doubted_at = self._saved_at = -math.inf

    def _snapshot(self) -> tuple[Array, Array]:
        kalman = self._belief.filter
        return kalman.mean[self._rows], kalman.covariance[np.ix_(self._rows, self._rows)]

    def keep(self) -> None:
        """Put the present estimates beyond undoing."""
        self._saved = [self._snapshot()] * 2

    def undo(self) -> None:
        self._belief.filter.reset(self._rows, *self._saved[0])
        self._belief.refresh()
        self._saved[1] = self._saved[0]

    def forget(self) -> None:
        self._belief.reset({name: self._belief.start.of(name) for name in self._names})

    def doubt(self, time: float) -> None:
        if self.obeys:
            self.undo()
            self._belief.take_at_word(self._names, True)  # so that all else shows as unexplained
        self.obeys, self._doubted_at = False, time

    def teachers(self, time: float) -> int:
        """Return the kinds of motion that may teach now."""
        if time < self._doubted_at + PROBATION:
            return 0
        if not self.obeys:
            self.obeys = True
            self._belief.take_at_word(self._names, False)
        if time > self._saved_at + UNDO:
            self._saved, self._saved_at = [self._saved[1], self._snapshot()], time
        return self._teachers


class Learning:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        self.steering = Trust(belief, ROLLING | STEERING | CORNERING | TIMED, 'slope_x', 'slope_y')
        self.drive = Trust(belief, DRIVING | ACCELERATING)
        self.driven_at = -math.inf  # the last command to move
        self.active = False  # learning is on, and the vehicle is being driven
        self.steering_error = self._corrected = 0.0  # both smoothed
        self.worst_error = 0.0  # the largest of the former, lately
        self.fastest = self._mean_servo = 0.0  # the former is the highest steering rate so far
        self._mean_steering = self._mean_speed = self._mean_curvature = 0.0
        self._taught = np.zeros(
            len(STATE)
        )  # s for which each state has been free, since the review
        self._reviewed = belief.filter.mean[MOVING:].copy()
        self._pinned: dict[str, int] = {}

    def keep(self) -> None:
        self.steering.keep()
        self.drive.keep()
        self._reviewed = self._belief.filter.mean[MOVING:].copy()

    def restart_clock(self) -> None:
        self.steering.restart_clock()
        self.drive.restart_clock()
        self.driven_at = -math.inf

    def judge(self, foreseen: Motion, drive: History, time: float, dt: float) -> None:
        """Distrust whichever actuator the motion contradicts. `foreseen` is from before the reading."""
        motion, calibration = self._belief.motion, self._belief.model.calibration
        # A speed that keeps being corrected one way says as much as one that settles elsewhere.
        corrected = (motion.speed - foreseen.speed) / dt * calibration.speed_time_constant
        share = dt / (SMOOTHING + dt)
        self.steering_error += share * (motion.steering_error - self.steering_error)
        self.worst_error = max(abs(self.steering_error), self.worst_error * (1 - dt / GRUDGE))
        self._mean_servo += share * (motion.servo - self._mean_servo)
        if self.active and self.steering.obeys:
            self.fastest = max(self.fastest, abs(motion.servo - self._mean_servo) / SMOOTHING)
        self._corrected += share * (corrected * self.drive.obeys - self._corrected)
        speed, shortfall = abs(motion.speed), motion.speed_error + self._corrected
        lateral = speed * speed * abs(motion.curvature)
        deaf = self.active and calibration.steering_time_constant > DEAF
        allowed = (
            FOREIGN_ANGLE + FOREIGN_CORNERING * lateral + self._belief.deviation('steering_offset')
        )
        carried = self.active and math.hypot(motion.slope_x, motion.slope_y) > FOREIGN_SLIDE
        if deaf or carried or abs(self.steering_error) > allowed:
            self.steering.doubt(time)
        if not self.drive.obeys:  # it is left out of the model, so compare it with its command
            span = 2 * calibration.speed_time_constant
            command = drive.mean(time - calibration.speed_delay - span, span)
            shortfall = motion.speed - calibration.speed_gain * command
        surge = abs(drive.latest - drive.mean(time - RECENT, RECENT)) / (RECENT / 2)
        unsure = surge * self._belief.deviation_of_sum('speed_delay', 'speed_time_constant')
        if abs(shortfall) > FOREIGN_SPEED + FOREIGN_SPEED_SHARE * speed + unsure:
            if speed < HELD:  # it is held, so its wheels have shown nothing either
                self.steering.doubt(time)
            self.drive.doubt(time)

    def excitation(
        self, parameters: Parameters, steering: float, timed: bool, time: float, dt: float
    ) -> int:
        """Return the kinds of motion that are going on, and that may teach."""
        motion, allowed = (
            self._belief.motion,
            self.steering.teachers(time) | self.drive.teachers(time),
        )
        share, speed = dt / (RECENT + dt), abs(motion.speed)
        self._mean_steering += share * (steering - self._mean_steering)
        self._mean_curvature += dt / (RIPPLE + dt) * (motion.curvature - self._mean_curvature)
        self._mean_speed += share * (motion.speed - self._mean_speed)
        self.active = (
            parameters.learning.enabled
            and time <= self.driven_at + RECENT
            and speed > (SLOWEST if self.drive.obeys else SLOWEST_FOREIGN)
        )

        # With nothing to time the pose against, its lateness is all one with the dead times.
        self._belief.take_at_word(['pose_delay'], not (timed and self.steering.obeys))
        wheelbase = parameters.vehicle.wheelbase
        weight = 1 + speed * speed / (SENSITIVITY * wheelbase)
        timing = self._belief.deviation_of_sum('steering_delay', 'steering_time_constant')
        swing = UNSURE_SWING if timing > UNSURE_TIMING else INFORMATIVE_SWING
        present: int = (
            ROLLING
            | STEERING * (abs(steering - self._mean_steering) * weight > swing)
            | CORNERING * (abs(self._mean_curvature) * wheelbase * weight > INFORMATIVE_ANGLE)
            | DRIVING * (parameters.output.type != 'pedals')  # their loop has a gain of one
            | ACCELERATING
            * (min(abs(motion.speed - self._mean_speed), speed / 2) > INFORMATIVE_SURGE)
        )
        if timed and present & (STEERING | CORNERING | ACCELERATING):
            present |= TIMED  # steady motion looks the same however late it is reported
        return allowed & present if self.active else 0

    def free_states(self, excitation: int, dt: float) -> Array:
        """Return 1 for each state that may move under this excitation, and 0 for the others."""
        free = _free_states(excitation)
        self._taught += free * dt
        return free

    def review(self) -> list[str]:
        """Let what is being taught fade a little. Return warnings of estimates stuck at a bound."""
        kalman, start = self._belief.filter, self._belief.start
        mean, variance = kalman.mean[MOVING:], kalman.covariance.diagonal()[MOVING:]
        # An estimate far from its start shows that the prior was too narrow.
        widest = start.typical**2 + (0.5 * (mean - start.mean)) ** 2
        room = np.maximum(widest - variance, 0.0)
        # Fade only what is known of each estimate alone, or states that can stand in for one another
        # would drift apart. The heading offset is linear, so its moves leave no stale slopes.
        alone = (
            1
            / np.linalg.inv((kalman.covariance + JITTER)[SLOW:, SLOW:]).diagonal()[MOVING - SLOW :]
        )
        fading = np.minimum(np.abs(alone), MOST_FADING * widest) / MEMORY + start.drift**2
        moved = mean - self._reviewed
        moved[STATE['heading_offset'] - MOVING] = 0.0
        growth = fading * self._taught[MOVING:] + STALE * moved**2
        kalman.covariance = (kalman.covariance + kalman.covariance.T) / 2
        kalman.covariance[MOVING:, MOVING:] += np.diag(np.minimum(growth, room))
        warnings = self._warn(mean, self._taught[MOVING:] > 0)
        self._reviewed, self._taught[:] = mean.copy(), 0.0
        return warnings

    def _warn(self, mean: Array, taught: Mask) -> list[str]:
        start, warnings = self._belief.start, []
        margin = 0.1 * start.typical
        high, low = mean > start.high - margin, mean < start.low + margin
        for row in np.flatnonzero(taught).tolist():
            name = Calibration._fields[row]
            count, prior = self._pinned.get(name, 0), PRIORS[name]
            if count < PINNED:
                pinned = prior.cause and (high[row] or (low[row] and prior.either_way))
                self._pinned[name] = count + 1 if pinned else 0
                if self._pinned[name] == PINNED:
                    warnings.append(
                        f'vehicle.{name} is at its bound, {mean[row]:.3g}: probably {prior.cause}'
                    )
        return warnings


@cache
def _free_states(excitation: int) -> Array:
    taught = [bool(PRIORS[name].taught_by & excitation) for name in Calibration._fields]
    return np.array([True] * MOVING + taught, float)
