"""Follow the vehicle's motion from odometry and from the commands sent, and forecast it."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.messages import Estimates, State
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle import kalman, priors
from path_tracker.vehicle.history import History
from path_tracker.vehicle.kalman import ACROSS, ALONG, CURVATURE, SLIP, SPEED, YAW
from path_tracker.vehicle.learning import Learning
from path_tracker.vehicle.model import Calibration, Motion
from path_tracker.vehicle.odometry import Noise, TwistCheck

UNUSED = 1e12  # the variance of a measurement that is not there
OUTLIER = 36.0  # squared standard deviations
JUMP = 3  # so many outliers in a row are the truth
LONGEST_STEP = 0.06  # s
LONGEST_GAP = 2.0  # s; after that the motion starts afresh
FASTEST = 150.0  # m/s


class Estimator:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.filter = kalman.Filter(parameters.vehicle)
        self.model, self.learning = self.filter.model, Learning(self.filter)
        self.steering, self.drive = History(), History()  # the commands that were sent
        self.time = self._jumped_at = -math.inf  # of the motion, and of the last jump in it
        self.notes: list[str] = []
        self.along, self.across, self.yaw = Noise(0.02, 1e-3), Noise(0.02, 1e-3), Noise(0.01, 5e-4)
        self.twist = TwistCheck()
        self._outliers: list[State] = []
        self._mean_steering_error = 0.0

    def estimates(self) -> Estimates:
        values, covariance = self.filter.calibration()
        pairs = zip(values.tolist(), np.sqrt(np.abs(covariance.diagonal())).tolist(), strict=True)
        return {
            f'vehicle.{name}': pair for name, pair in zip(Calibration._fields, pairs, strict=True)
        }

    def adopt(self, estimates: Estimates) -> None:
        """Start from what another estimator has learned."""
        values, deviations = np.array(list(estimates.values())).T
        self.filter.set_calibration(values, np.diag(deviations**2))
        self.learning.keep()

    def configure(self, parameters: Parameters) -> None:
        """Take new parameters. Only the estimates whose starting value changed start again."""
        before, after = priors.given(self.parameters.vehicle), priors.given(parameters.vehicle)
        changed = (before != after) & ~(np.isnan(before) & np.isnan(after))
        self.parameters, self.model.vehicle = parameters, parameters.vehicle
        if changed.any():
            values, covariance = self.filter.calibration()
            starts, deviations = priors.start(parameters.vehicle)
            self.filter.set_calibration(
                np.where(changed, starts, values),
                covariance * np.outer(~changed, ~changed) + np.diag(changed * deviations**2),
            )
        if changed.any() or not parameters.learning.enabled:
            self.learning.keep()

    def record(self, time: float, steering: float, speed: float) -> None:
        self.steering.add(time, steering)
        self.drive.add(time, speed)
        if speed:
            self.learning.driven_at = time

    def restart_clock(self) -> None:
        self.steering.restart(self.steering.latest)
        self.drive.restart(self.drive.latest)
        self.learning.restart_clock()
        self.time = self._jumped_at = -math.inf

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
            self.learning.undo()
            self._restart(state)

    def _restart(self, state: State) -> None:
        speed = 0.0 if self.twist.speed.refuted else clamp(state.speed or 0.0, -FASTEST, FASTEST)
        servo, wheelbase = self.steering.latest, self.model.vehicle.wheelbase
        self.time, self.twist.last, self._outliers = state.time, None, []
        self._mean_steering_error = 0.0
        if abs(speed) > 0.3:  # already rolling, and nothing is known of what it was told
            self.learning.pause(state.time + 1.0)
            self.learning.commanded = False
        self.filter.forget(
            Motion(
                state.x,
                state.y,
                state.yaw,
                speed,
                math.tan(servo) / wheelbase,
                0.0,
                servo,
                0.0,
                0.0,
                0.0 if self.learning.commanded else speed - self.drive.latest,
            ),
            {
                **self._pose_variances(),
                SPEED: 0.01 + (0.05 * speed) ** 2,
                CURVATURE: (0.05 / wheelbase) ** 2,
                SLIP: 1e-4,
                kalman.SERVO: 1e-4,
                kalman.PUSH: 0.05,
                kalman.STEERING_ERROR: 1e-7,
                kalman.SPEED_ERROR: 1e-4 + speed * speed,
            },
        )

    def _pose_variances(self) -> dict[int, float]:
        return {ALONG: self.along.variance, ACROSS: self.across.variance, YAW: self.yaw.variance}

    def _predict(self, dt: float) -> None:
        """Innovations that keep one sign say that the model is wrong, so let the motion stray."""
        steering_doubt = _doubt(max(self.across.surprise, self.yaw.surprise))
        speed_doubt = min(_doubt(self.along.surprise), 5e3)
        if not self.parameters.learning.enabled:  # what would have been learned has to go somewhere
            steering_doubt, speed_doubt = max(steering_doubt, 100), max(speed_doubt, 10)
        if not self.learning.commanded:
            steering_doubt, speed_doubt = max(steering_doubt, 3e4), max(speed_doubt, 1e3)
        steps = math.ceil(dt / LONGEST_STEP)
        for step in range(steps):
            self.filter.predict(
                self.time + step * dt / steps,
                dt / steps,
                self.steering,
                self.drive,
                steering_doubt,
                speed_doubt,
                self.parameters.learning.enabled,
            )

    def _correct(self, state: State, dt: float) -> None:
        kalman_filter, motion, twist = self.filter, self.filter.motion, self.twist
        cos, sin = math.cos(motion.yaw), math.sin(motion.yaw)
        dx, dy = state.x - motion.x, state.y - motion.y
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        yaw = math.remainder(state.yaw - motion.yaw, math.tau)
        share = dt / (0.25 + dt)
        if (
            self.along.add(along, kalman_filter.variance(ALONG), share)
            + self.across.add(across, kalman_filter.variance(ACROSS), share)
            + self.yaw.add(yaw, kalman_filter.variance(YAW), share)
        ) > OUTLIER:
            self._take_outlier(state, dt > 0.25)
            return
        if self._outliers:
            self._outliers = []
        if note := twist.add(state, self.along.variance, self.yaw.variance):
            self.notes.append(note)
        innovation = [along, across, yaw, 0.0, 0.0]
        variances = [self.along.variance, self.across.variance, self.yaw.variance, UNUSED, UNUSED]
        if twist.speed.trusted and state.speed is not None:
            innovation[SPEED] = state.speed - motion.speed
            variances[SPEED] = (0.03 + 0.03 * abs(motion.speed) + 3 * abs(twist.speed.gap)) ** 2
        if twist.yaw_rate.trusted and state.yaw_rate is not None and abs(motion.speed) > 0.2:
            innovation[CURVATURE] = state.yaw_rate / motion.speed - motion.curvature
            variances[CURVATURE] = ((0.007 + abs(twist.yaw_rate.gap)) / motion.speed) ** 2 + (
                0.03 * motion.curvature
            ) ** 2
        lessons = self.learning.lessons(self.parameters, self.steering.latest, state.time, dt)
        if lessons & kalman.STEERING and max(self.across.surprise, self.yaw.surprise) > 10:
            kalman_filter.reopen_timing(dt)
        change = kalman_filter.correct(innovation, variances, lessons)
        self.along.residual -= change[ALONG]
        self.across.residual -= change[ACROSS]
        self.yaw.residual -= change[YAW]
        if not self.parameters.learning.enabled:
            share = dt / (dt + 0.25 + 100 * kalman_filter.timing_doubt() ** 2)
        self._mean_steering_error += share * (
            clamp(motion.steering_error, -0.1, 0.1) - self._mean_steering_error
        )

    def _take_outlier(self, state: State, after_gap: bool) -> None:
        """Ignore a lone outlier. Follow a lasting jump, in a way that teaches nothing."""
        self._outliers.append(state)
        if len(self._outliers) < JUMP and not after_gap:
            return
        first, motion, variances = self._outliers[0], self.filter.motion, self._pose_variances()
        span = state.time - first.time
        if span and state.time < self._jumped_at + max(
            0.5, 3 * span
        ):  # jump after jump: the motion is wrong
            travel = (state.x - first.x) * math.cos(state.yaw) + (state.y - first.y) * math.sin(
                state.yaw
            )
            speed = clamp(travel / span, -FASTEST, FASTEST)
            motion = motion._replace(
                speed=speed, speed_error=speed - self.drive.latest, slip=0.0, steering_error=0.0
            )
            doubt = 2 * self.along.variance / span**2
            variances.update(
                {
                    SPEED: doubt,
                    kalman.SPEED_ERROR: doubt + 0.1,
                    SLIP: 0.05**2,
                    kalman.STEERING_ERROR: 0.1**2,
                    CURVATURE: (0.2 / self.model.vehicle.wheelbase) ** 2,
                }
            )
            self.twist.speed.trusted = self.twist.yaw_rate.trusted = False
        self.filter.forget(motion._replace(x=state.x, y=state.y, yaw=state.yaw), variances)
        self.along.residual = self.across.residual = self.yaw.residual = 0.0
        self._outliers, self._jumped_at, self.twist.last = [], state.time, None
        self.learning.pause(state.time + 0.5)

    def forecast(self, now: float) -> Motion:
        """Return the motion at the moment when a steering command sent now reaches the servo."""
        model, calibration, motion = self.model, self.model.calibration, self.filter.motion
        # Answering unexplained steering at once would fight an override, or a wrong dead time.
        motion = Motion(*motion[:8], self._mean_steering_error, motion.speed_error)
        span = clamp(now - self.time, 0.0, LONGEST_GAP) + calibration.steering_delay
        if span < 1e-4:
            return motion
        steps = math.ceil(span / (LONGEST_STEP + span / 6))
        dt, start = span / steps, self.time - calibration.steering_delay
        drive = self.drive.over(self.time - calibration.speed_delay, span)[0]
        for step in range(steps):
            motion = model.advance(motion, self.steering.over(start + step * dt, dt)[0], drive, dt)
        return motion

    def forecast_drive(self, now: float) -> tuple[float, float]:
        """Return the distance until a speed command sent now takes effect, and the speed by then."""
        speed, calibration = self.filter.motion.speed, self.model.calibration
        span = clamp(now - self.time, 0.0, LONGEST_GAP) + calibration.speed_delay + 1e-4
        if not self.learning.commanded:
            return speed * span, speed
        target = (
            calibration.speed_gain * self.drive.over(self.time - calibration.speed_delay, span)[0]
        )
        gained = (speed - target) * math.expm1(-span / calibration.speed_time_constant)
        return target * span - calibration.speed_time_constant * gained, speed + gained


def _doubt(surprise: float) -> float:
    return 1.0 if surprise < 9 else min(1 + 10 * (surprise - 9) ** 2, 1e5)
