"""Decide whether the steering and the drive obey, and what the present motion may teach."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from path_tracker.estimation.belief import MOVING, Belief
from path_tracker.estimation.history import History
from path_tracker.estimation.priors import (
    ACCELERATING,
    CORNERING,
    DRIVING,
    PRIORS,
    ROLLING,
    STEERING,
    STRAINING,
    TIMED,
)
from path_tracker.estimation.review import Review
from path_tracker.estimation.trust import Trust
from path_tracker.numerics import GRAVITY, Array, clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle.model import Calibration, Motion

RECENT = 1.0  # s over which changes of steering and speed count as excitation
SMOOTHING = 0.25  # s; briefer errors may only be a wrong dead time
WORST_MEMORY = 60.0  # s for which the worst of them is remembered
LONGEST_MISFIT = 10.0  # s of disobedience that are remembered
RIPPLE = 0.15  # s; quicker changes of curvature are not cornering
SLOWEST = 0.04  # m/s; slower motion is lost in the pose's noise
SLOWEST_FOREIGN = 0.3  # m/s; the same when the speed cannot be foreseen from its command
HELD = 0.1  # m/s; a vehicle that is slower, and far short of its command, is being held
# No plausible calibration leaves more unexplained than these, so it is an override, a hold or a push.
FOREIGN_ANGLE = 0.06  # rad
FOREIGN_CORNERING = 0.015  # rad more per m/s², because tyres near their limit stray from any model
FOREIGN_SLIDE = 0.2  # metres sideways per metre driven
FOREIGN_LAG = 1.8  # s; steering that seems so slow is not following our commands
FOREIGN_SPEED, FOREIGN_SPEED_SHARE = 0.2, 0.15  # m/s, and share of the speed
PLAUSIBLE = 2.0  # standard deviations by which the drive's timing and gain may be out on top
GENTLE = 1.0  # m/s²; sharper changes meet a drive's limit, so they are allowed one deviation only
# Steering that has just turned at some rate still has this share of it, fading in so many seconds.
# Without that bound, a servo that the model believes to be stuck is never again asked to move.
KEPT_RATE, RATE_MEMORY = 0.5, 5.0
INFORMATIVE_SWING = 0.02  # rad of recent steering that say something about its timing
UNSURE_TIMING, UNSURE_SWING = 0.05, 0.005  # s, rad; while it is this unsure, less already says much
INFORMATIVE_ANGLE = 0.03  # rad of cornering that say something about the tyres
# Share of the stated friction. Gentler cornering that goes wrong has another cause than grip.
INFORMATIVE_STRAIN = 0.2
INFORMATIVE_SURGE = 0.1  # m/s of recent change that say something about the drive's timing
SENSITIVITY = 10.0  # m/s² per rad at which an angle counts double, because the vehicle is fast


class Learning:
    def __init__(self, belief: Belief) -> None:
        self._belief, self.review = belief, Review(belief)
        steered = ROLLING | STEERING | CORNERING | STRAINING | TIMED
        self.steering = Trust(belief, steered, 'slope_x', 'slope_y')
        self.drive = Trust(belief, DRIVING | ACCELERATING)
        self.driven_at = -math.inf  # the last command to move
        self.withheld = False  # this stretch of driving is kept for testing what has been learned
        self.active = False  # learning is on, and the vehicle is being driven
        self.steering_error = self._corrected = 0.0  # both smoothed
        self.worst_error = 0.0  # the largest of the former, lately
        self.misfit_for = 0.0  # s of driving in which the steering did not obey, less those since
        self.fastest = self._fastest_lately = 0.0  # steering rates
        self.turned = self._turn = 0.0  # rad of cornering: the furthest so far, and now
        self.was_fast = False
        self.experience = 0.0  # s for which learning has been active
        self._mean_servo = self._mean_steering = self._mean_speed = self._mean_curvature = 0.0

    def keep(self) -> None:
        """Put the present estimates beyond undoing."""
        self.steering.keep()
        self.drive.keep()
        self.review.keep()

    def restart_clock(self) -> None:
        """What was learned on the old clock is not to blame for a misfit on the new one."""
        self.keep()
        self.steering.restart_clock()
        self.drive.restart_clock()
        self.driven_at = -math.inf

    def judge(self, foreseen: Motion, drive: History, time: float, dt: float) -> None:
        """Distrust whichever actuator the motion contradicts. `foreseen` is from before the reading."""
        self._watch_rate(dt)
        self._judge_steering(time, dt)
        self._judge_drive(foreseen, drive, time, dt)

    def _watch_rate(self, dt: float) -> None:
        belief, servo = self._belief, self._belief.motion.servo
        self._mean_servo += dt / (SMOOTHING + dt) * (servo - self._mean_servo)
        rate = abs(servo - self._mean_servo) / SMOOTHING * (self.active and self.steering.obeys)
        self.fastest = max(self.fastest, rate)
        self._fastest_lately = max(rate, self._fastest_lately * (1 - dt / RATE_MEMORY))
        longest = belief.model.vehicle.max_steering_angle / (
            KEPT_RATE * self._fastest_lately + 1e-9
        )
        belief.cap('steering_lock_time', longest)

    def _judge_steering(self, time: float, dt: float) -> None:
        belief, motion = self._belief, self._belief.motion
        self.steering_error += dt / (SMOOTHING + dt) * (motion.steering_error - self.steering_error)
        gained = -dt if self.steering.obeys else dt
        self.misfit_for = clamp(self.misfit_for + gained * self.active, 0.0, LONGEST_MISFIT)
        error, lateral = abs(self.steering_error), motion.speed**2 * abs(motion.curvature)
        self.worst_error = max(error, self.worst_error * (1 - dt / WORST_MEMORY))
        allowed = FOREIGN_ANGLE + FOREIGN_CORNERING * lateral + belief.deviation('steering_offset')
        # A wrong timing leaves its error times the steering rate unexplained.
        rate = abs(motion.servo - self._mean_servo) / SMOOTHING
        allowed += PLAUSIBLE * belief.steering_timing * rate
        implausible = (
            belief.model.calibration.steering_time_constant > FOREIGN_LAG
            or math.hypot(motion.slope_x, motion.slope_y) > FOREIGN_SLIDE
        )
        if error > allowed or (self.active and implausible):
            self.steering.distrust(time)

    def _judge_drive(self, foreseen: Motion, drive: History, time: float, dt: float) -> None:
        motion, calibration = self._belief.motion, self._belief.model.calibration
        # A speed that keeps being corrected one way says as much as one that settles elsewhere.
        corrected = (motion.speed - foreseen.speed) / dt * calibration.speed_time_constant
        self._corrected += dt / (SMOOTHING + dt) * (corrected * self.drive.obeys - self._corrected)
        speed, shortfall = abs(motion.speed), motion.speed_error + self._corrected
        gain, deviation = self.drive.kept('speed_gain')  # a drive that is flat out drags it down
        shortfall -= max(gain - PLAUSIBLE * deviation - calibration.speed_gain, 0.0) * drive.latest
        if not self.drive.obeys:  # it is left out of the model, so compare it with its command
            span = 2 * calibration.speed_time_constant
            command = drive.mean(time - calibration.speed_delay - span, span)
            shortfall = motion.speed - calibration.speed_gain * command
        excess = abs(shortfall) - FOREIGN_SPEED - FOREIGN_SPEED_SHARE * speed
        if excess < 0:
            return
        surge = abs(drive.latest - drive.mean(time - RECENT, RECENT)) / (RECENT / 2)
        timing = self._belief.drive_timing
        if excess > timing * max(surge, PLAUSIBLE * min(surge, GENTLE)):
            if speed < HELD:  # it is held, so its wheels have shown nothing either
                self.steering.distrust(time)
            self.drive.distrust(time)

    def excitation(
        self, parameters: Parameters, steering: float, timed: bool, time: float, dt: float
    ) -> int:
        """Return the kinds of motion that are going on, and that may teach."""
        self.experience += dt * self.active
        allowed = self.steering.teachers(time, self.experience)
        allowed |= self.drive.teachers(time, self.experience)
        motion = self._belief.motion
        share, speed = dt / (RECENT + dt), abs(motion.speed)
        self._mean_steering += share * (steering - self._mean_steering)
        self._mean_curvature += dt / (RIPPLE + dt) * (motion.curvature - self._mean_curvature)
        self._mean_speed += share * (motion.speed - self._mean_speed)
        self.active = (
            parameters.learning.enabled
            and not self.withheld
            and time <= self.driven_at + RECENT
            and speed > (SLOWEST if self.drive.obeys else SLOWEST_FOREIGN)
        )

        # With nothing to time the pose against, its lateness is all one with the dead times.
        self._belief.take_at_word(['pose_delay'], not (timed and self.steering.obeys))
        wheelbase = parameters.vehicle.wheelbase
        weight = 1 + speed * speed / (SENSITIVITY * wheelbase)
        timing = self._belief.steering_timing
        swing = UNSURE_SWING if timing > UNSURE_TIMING else INFORMATIVE_SWING
        strain = abs(self._mean_curvature) * speed * speed / (GRAVITY * parameters.limits.friction)
        present: int = (
            ROLLING
            | STEERING * (abs(steering - self._mean_steering) * weight > swing)
            | CORNERING * (abs(self._mean_curvature) * wheelbase * weight > INFORMATIVE_ANGLE)
            | STRAINING * (strain > INFORMATIVE_STRAIN)
            | DRIVING * (parameters.output.type != 'pedals')  # their loop has a gain of one
            | ACCELERATING
            * (min(abs(motion.speed - self._mean_speed), speed / 2) > INFORMATIVE_SURGE)
        )
        self.was_fast |= not self._belief.is_slow
        # Tyres hardly show on a slow vehicle, and very soft ones would stand in for a slow servo.
        softest = math.inf if self.was_fast else sum(self._belief.start.of('rear_slip'))
        self._belief.cap('rear_slip', softest)
        if self.active and present & allowed & CORNERING:
            self._turn += self._mean_curvature * speed * dt
            self.turned = max(self.turned, abs(self._turn))
        if timed and present & (STEERING | CORNERING | ACCELERATING):
            present |= TIMED  # steady motion looks the same however late it is reported
        return allowed & present if self.active else 0

    def free_states(self, excitation: int, dt: float) -> Array:
        """Return 1 for each state that may move under this excitation, and 0 for the others."""
        free = _free_states(excitation)
        self.review.taught += free * dt
        return free


@cache
def _free_states(excitation: int) -> Array:
    taught = [bool(PRIORS[name].taught_by & excitation) for name in Calibration._fields]
    return np.array([True] * MOVING + taught, float)
