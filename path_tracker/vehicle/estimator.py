"""Follow the vehicle's motion, and learn its calibration only when that is safe."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.messages import State
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle import kalman, priors
from path_tracker.vehicle.history import History
from path_tracker.vehicle.kalman import ACROSS, ALONG, CURVATURE, SPEED, YAW
from path_tracker.vehicle.model import Calibration, Model, Motion
from path_tracker.vehicle.odometry import Noise, TwistCheck

UNUSED = 1e12  # the variance of a measurement that is not there
OUTLIER = 36.0  # squared standard deviations
JUMP = 3  # so many outliers in a row are the truth
LONGEST_STEP = 0.06  # s
LONGEST_GAP = 2.0  # s; after that the motion starts afresh
UNDO = 3.0  # s; uncommanded motion undoes between this and twice this of learning
FOREIGN_STEERING = 0.06  # rad of unexplained wheel angle mean that someone else is steering
USE_RATE = True


class Estimator:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.filter = kalman.Filter(parameters.vehicle)
        self.model: Model = self.filter.model
        self.steering, self.drive = History(), History()  # the commands that were sent
        self.time = -math.inf  # of the motion
        self.commanded = True  # the vehicle is doing what it was told
        self.notes: list[str] = []
        self.along, self.across = Noise(0.02, 1e-3), Noise(0.02, 1e-3)
        self.yaw = Noise(0.01, 5e-4)
        self.twist = TwistCheck()
        self._outliers: list[State] = []
        self._paused_until = self._driven_at = self._saved_at = -math.inf
        self._saved = [self.filter.calibration()] * 2
        self._mean_servo = self._mean_speed = 0.0

    @property
    def motion(self) -> Motion:
        return self.filter.motion

    def estimates(self) -> dict[str, tuple[float, float]]:
        """Return each learned parameter's value and standard deviation."""
        values, covariance = self.filter.calibration()
        deviations = np.sqrt(np.abs(np.diag(covariance)))
        return {f'vehicle.{name}': (float(value), float(deviation))
                for name, value, deviation in zip(Calibration._fields, values, deviations, strict=True)}

    def adopt(self, estimates: dict[str, tuple[float, float]]) -> None:
        """Start from what another estimator has learned."""
        values, deviations = np.array(list(estimates.values())).T
        self.filter.set_calibration(values, np.diag(deviations ** 2))
        self._saved = [self.filter.calibration()] * 2

    def configure(self, parameters: Parameters) -> None:
        """Take new parameters. Only the estimates whose starting value changed start again."""
        before, after = priors.given(self.parameters.vehicle), priors.given(parameters.vehicle)
        changed = (before != after) & ~(np.isnan(before) & np.isnan(after))
        self.parameters, self.model.vehicle = parameters, parameters.vehicle
        if changed.any():
            (values, covariance), (starts, deviations) = self.filter.calibration(), priors.start(parameters.vehicle)
            covariance = covariance * np.outer(~changed, ~changed) + np.diag(changed * deviations ** 2)
            self.filter.set_calibration(np.where(changed, starts, values), covariance)
        if changed.any() or not parameters.learning.enabled:
            self._saved = [self.filter.calibration()] * 2

    def record(self, time: float, steering: float, speed: float) -> None:
        self.steering.add(time, steering)
        self.drive.add(time, speed)
        if speed:
            self._driven_at = time

    def update(self, state: State) -> None:
        """Take in a finite reading that is newer than the last."""
        dt = state.time - self.time
        if not 0 < dt < LONGEST_GAP:
            self._restart(state)
            return
        try:
            self._predict(dt)
            self.time = state.time
            self._correct(state, dt)
            healthy = math.isfinite(sum(self.filter.motion) + sum(self.model.calibration))
        except (ArithmeticError, ValueError):
            healthy = False
        if not healthy:
            self.filter.covariance = np.eye(kalman.SIZE)
            self.filter.set_calibration(*self._saved[0])
            self._restart(state)

    def restart_clock(self) -> None:
        self.steering.restart(self.steering.latest)
        self.drive.restart(self.drive.latest)
        self.time = self._paused_until = self._driven_at = self._saved_at = -math.inf

    def _restart(self, state: State) -> None:
        speed = clamp(state.speed or 0.0, -150.0, 150.0) if not self.twist.speed.refuted else 0.0
        servo, wheelbase = self.steering.latest, self.model.vehicle.wheelbase
        self.time, self.twist.last, self._outliers = state.time, None, []
        self._mean_servo, self._mean_speed = servo, speed
        if abs(speed) > 0.3:  # already rolling: the drive was presumably told to
            self.drive.restart(speed)
            self._paused_until = state.time + 0.5
        self.filter.forget(
            Motion(state.x, state.y, state.yaw, speed, math.tan(servo) / wheelbase, 0.0, servo, 0, 0, 0),
            {**self._pose_variances(), SPEED: 0.01 + (0.05 * speed) ** 2,
             CURVATURE: (0.05 / wheelbase) ** 2, kalman.SLIP: 1e-4, kalman.SERVO: 1e-4,
             kalman.PUSH: 0.05, kalman.STEERING_ERROR: 1e-7, kalman.SPEED_ERROR: 1e-4})

    def _pose_variances(self) -> dict[int, float]:
        return {ALONG: self.along.variance, ACROSS: self.across.variance, YAW: self.yaw.variance}

    def _predict(self, dt: float) -> None:
        """Innovations that keep one sign say that the model is wrong, so let the motion stray."""
        steering_doubt = _doubt(max(self.across.surprise, self.yaw.surprise))
        speed_doubt = _doubt(self.along.surprise)
        if not self.commanded:
            steering_doubt, speed_doubt = max(steering_doubt, 3e4), max(speed_doubt, 1e3)
        steps = math.ceil(dt / LONGEST_STEP)
        for step in range(steps):
            self.filter.predict(self.time + step * dt / steps, dt / steps, self.steering, self.drive,
                                steering_doubt, speed_doubt)

    def _correct(self, state: State, dt: float) -> None:
        kalman_filter, motion = self.filter, self.filter.motion
        cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
        dx, dy = state.x - motion.x, state.y - motion.y
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        yaw = math.remainder(state.yaw - motion.yaw, math.tau)
        share = dt / (0.25 + dt)
        if (self.along.add(along, kalman_filter.variance(ALONG), share)
                + self.across.add(across, kalman_filter.variance(ACROSS), share)
                + self.yaw.add(yaw, kalman_filter.variance(YAW), share)) > OUTLIER:
            self._take_outlier(state)
            return
        if self._outliers:
            self._outliers = []
        twist = self.twist
        if note := twist.add(state, self.along.variance, self.yaw.variance):
            self.notes.append(note)
            self._undo()
        innovation = [along, across, yaw, 0.0, 0.0]
        variances = [self.along.variance, self.across.variance, self.yaw.variance, UNUSED, UNUSED]
        if twist.speed.trusted and state.speed is not None:
            innovation[SPEED] = state.speed - motion.speed
            variances[SPEED] = (0.03 + 0.03 * abs(motion.speed)) ** 2
        if USE_RATE and twist.yaw_rate.trusted and state.yaw_rate is not None and abs(motion.speed) > 0.2:
            innovation[CURVATURE] = state.yaw_rate / motion.speed - motion.curvature
            variances[CURVATURE] = (0.01 / motion.speed) ** 2 + (0.03 * motion.curvature) ** 2
        change = kalman_filter.correct(innovation, variances, self._lessons(motion, dt))
        self.along.residual -= change[ALONG]
        self.across.residual -= change[ACROSS]
        self.yaw.residual -= change[YAW]

    def _take_outlier(self, state: State) -> None:
        """Ignore a lone outlier. Follow a lasting jump, in a way that teaches nothing."""
        self.twist.last = None
        self._outliers.append(state)
        if len(self._outliers) < JUMP:
            return
        first, motion = self._outliers[0], self.filter.motion
        span, variances = state.time - first.time, self._pose_variances()
        speed = ((state.x - first.x) * math.cos(state.yaw) + (state.y - first.y) * math.sin(state.yaw)) / span
        variance = 2 * self.along.variance / span ** 2
        if (speed - motion.speed) ** 2 > 16 * variance and abs(speed) < 150:  # not a jump: a wrong speed
            motion = motion._replace(speed=speed)
            variances[SPEED] = variance
        self.filter.forget(motion._replace(x=state.x, y=state.y, yaw=state.yaw), variances)
        self.along.residual = self.across.residual = self.yaw.residual = 0.0
        self._outliers, self._paused_until = [], state.time + 0.5

    def _lessons(self, motion: Motion, dt: float) -> int:
        """Return what the present motion can teach."""
        speed, time = abs(motion.speed), self.time
        self._watch_for_others(motion)
        share = dt / (1.0 + dt)
        self._mean_servo += share * (self.steering.latest - self._mean_servo)
        self._mean_speed += share * (motion.speed - self._mean_speed)
        if (not self.parameters.learning.enabled or time < self._paused_until
                or time > self._driven_at + 1.0 or speed < 0.1):
            return 0
        if time > self._saved_at + UNDO:
            self._saved, self._saved_at = [self._saved[1], self.filter.calibration()], time
        # An angle matters if it is large, or if at this speed it gives a real lateral acceleration.
        wheelbase = self.model.vehicle.wheelbase
        weight = 1 + speed * speed / (10 * wheelbase)
        return (kalman.ROLLING
                | kalman.STEERING * (abs(self.steering.latest - self._mean_servo) * weight > STEER_GATE)
                | kalman.CORNERING * (abs(motion.curvature) * wheelbase * weight > CORNER_GATE)
                | kalman.ACCELERATING * (abs(motion.speed - self._mean_speed) > 0.1))

    def _watch_for_others(self, motion: Motion) -> None:
        """Notice motion that no plausible calibration explains: an override, a hold, a push."""
        foreign = max(abs(motion.steering_error) / FOREIGN_STEERING,
                      abs(motion.speed_error) / (0.2 + 0.15 * abs(motion.speed)))
        if foreign > 1:
            if self.commanded:
                self._undo()
            self.commanded, self._paused_until = False, self.time + 1.0
        elif self.time > self._paused_until:
            self.commanded = True

    def _undo(self) -> None:
        if self.parameters.learning.enabled:
            self.filter.set_calibration(*self._saved[0])
            self._saved[1] = self._saved[0]

    def forecast(self, now: float, steps: int = 3) -> Motion:
        """Return the motion at the moment when a steering command sent now reaches the servo."""
        model, motion = self.model, self.filter.motion
        calibration = model.calibration
        span = clamp(now - self.time, 0.0, LONGEST_GAP) + calibration.steering_delay
        if span < 1e-4:
            return motion
        steps = math.ceil(span / (0.06 + span / 6))
        dt = span / steps
        steering_from = self.time - calibration.steering_delay
        drive = self.drive.over(self.time - calibration.speed_delay, span)[0]
        for step in range(steps):
            motion = model.advance(motion, self.steering.over(steering_from + step * dt, dt)[0], drive, dt)
        return motion

    def forecast_drive(self, now: float) -> tuple[float, float]:
        """Return the distance until a speed command sent now takes effect, and the speed by then."""
        motion, calibration = self.filter.motion, self.model.calibration
        span = clamp(now - self.time, 0.0, LONGEST_GAP) + calibration.speed_delay + 1e-4
        command, slope = self.drive.over(self.time - calibration.speed_delay, span)
        target, lag = calibration.speed_gain * command, calibration.speed_time_constant
        if not self.commanded:
            return motion.speed * span, motion.speed
        gained = (motion.speed - target) * math.expm1(-span / lag)
        return target * span - lag * gained, motion.speed + gained


STEER_GATE = 0.01
CORNER_GATE = 0.03


def _doubt(surprise: float) -> float:
    return 1.0 if surprise < 9 else 1 + 10 * (surprise - 9) ** 2
