"""The lateral controller: it estimates the vehicle's motion, reports it, and steers."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
from path_tracker.estimation.estimator import Estimator
from path_tracker.estimation.forecasts import forecast_drive
from path_tracker.faults import NO_ODOMETRY, Stop
from path_tracker.lateral.law import Situation
from path_tracker.lateral.steering import Steering
from path_tracker.messages import Plan, Report, Status
from path_tracker.numerics import FLOATS
from path_tracker.parameters import Parameters
from path_tracker.vehicle.rest import ROLLING

WHEELS_SET = 0.02  # rad
RATE_TOLERANCE = 0.1  # share by which the steering rate may change before speeds are planned again
RATE_TIME = 0.5  # s over which it is smoothed
SURE_LAG = 0.9  # share of the drive's lag to lead by; a ramp cannot tell the rest from dead time
PLAUSIBLE = 2.0  # standard deviations by which the offset and the understeer may be larger


class LateralController:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.estimator = Estimator(parameters, wary=True)
        self.steering = Steering(parameters, self.estimator)
        self.sure_speed_lag = 0.0
        self._wheels_set = -1
        self._rate = self._mean_rate = self.estimator.margins.planning_rate  # reported, smoothed
        self._followed: tuple[Plan, float] | None = None  # the last plan, and the station on it

    def configure(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.estimator.configure(parameters)
        self.steering.configure(parameters)

    def review(self, dt: float) -> None:
        """Each change of the reported steering rate moves the planned speeds, so make few."""
        estimator = self.estimator
        self._mean_rate += (
            dt / (RATE_TIME + dt) * (estimator.margins.planning_rate - self._mean_rate)
        )
        if abs(self._mean_rate - self._rate) > RATE_TOLERANCE * self._rate:
            self._rate = self._mean_rate
        self._rate = min(self._rate, self.parameters.vehicle.rate_limit)
        lag = SURE_LAG * estimator.model.calibration.speed_time_constant
        self.sure_speed_lag = max(lag - estimator.belief.deviation('speed_time_constant'), 0.0)

    def widest_command(self, angle: float, lateral: float) -> float:
        """Return the most that this vehicle may need, to corner at a geometric angle and acceleration."""
        estimator, deviation = self.estimator, self.estimator.belief.deviation
        calibration = estimator.model.calibration
        front, rear = estimator.model.axles(0.0)
        # Speeding up softens the front tyres and not the rear ones.
        angle += max(front.angle(lateral, FLOATS) - rear.compliance * min(lateral, front.grip), 0.0)
        angle += PLAUSIBLE * deviation('understeer') * lateral
        angle += abs(calibration.steering_offset) + PLAUSIBLE * deviation('steering_offset')
        slack = estimator.model.slack / 2 + estimator.servo.stairs.size
        return float(angle / calibration.steering_gain + slack)

    def report(
        self,
        now: float,
        lateness: float,
        stop: Stop | None,
        freewheeling: bool,
        may_shift: bool,
        kept: float,
    ) -> Report:
        estimator = self.estimator
        if estimator.time == -math.inf:
            return Report(now, stop or NO_ODOMETRY, commanded=estimator.drive.latest)
        motion, calibration, margins = (
            estimator.motion,
            estimator.model.calibration,
            estimator.margins,
        )
        lag = calibration.steering_time_constant
        return Report(
            now,
            stop,
            True,
            *estimator.pose(),
            motion.speed,
            motion.curvature,
            estimator.pose_error,
            *forecast_drive(estimator, now + lateness),
            calibration.speed_time_constant,
            self.sure_speed_lag,
            calibration.speed_gain,
            lag + estimator.belief.deviation('steering_time_constant'),
            self._rate,
            margins.rear_slip,
            estimator.drive.latest,
            self._wheels_set,
            estimator.model.drift(motion, estimator.tracked_point),
            calibration.steering_delay + lag + margins.steering_timing,
            estimator.measurements.heading.known,
            margins.drive_timing,
            margins.steering_offset,
            freewheeling,
            may_shift,
            estimator.time,
            estimator.grip.planned(self.steering.law.grip),
            estimator.model.strength,
            *estimator.grip.spare(),
            self.steering.speed_limit,
            kept,
        )

    def steer(
        self,
        plan: Plan,
        clock: Clock,
        speed: float,
        acceleration: float,
        status: Status,
        active: bool,
    ) -> tuple[float, float, float]:
        """Return the steering command, and the lateral and heading errors. Unless `active`, it is held."""
        estimator, steering, track, aim = self.estimator, self.steering, plan.track, None
        if track is None or estimator.time == -math.inf:
            return estimator.servo.sent.latest, 0.0, 0.0
        x, y, yaw = estimator.pose()
        near = self._followed[1] if self._followed and self._followed[0] is plan else plan.station
        station, error, heading, _ = track.leg.locate(x, y, near)
        self._followed = plan, station
        departing = plan.departure >= 0 and status is Status.TRACKING
        # Against the motion, a law would steer the wrong way.
        onward = track.gear * estimator.motion.speed
        if departing and not self.parameters.output.steers_at_rest:
            self._wheels_set = plan.departure
        elif clock.dt and departing:
            aim = self._set_wheels(steering.look(track, station, clock, speed, acceleration), plan)
        elif clock.dt and active and onward > (-ROLLING if speed * track.gear > 0 else ROLLING):
            situation = steering.look(track, station, clock, speed, acceleration)
            known = estimator.measurements.heading.known
            aim = steering.follow(situation) if known else steering.set_wheels(situation)
        return (
            steering.compensation.command(aim, clock.dt),
            error,
            math.remainder(yaw - heading + (track.gear < 0) * math.pi, math.tau),
        )

    def _set_wheels(self, situation: Situation, plan: Plan) -> float:
        aim = self.steering.set_wheels(situation)
        slack = situation.model.slack / 2 + self.estimator.servo.stairs.size
        if abs(aim - situation.motion.servo) < WHEELS_SET + slack:
            self._wheels_set = plan.departure
        return aim
