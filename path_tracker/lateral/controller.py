"""The lateral controller: it watches the vehicle, steers it, and has the last word on the command."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
from path_tracker.estimation.estimator import Estimator
from path_tracker.estimation.monitor import Monitor
from path_tracker.lateral.steering import Steering
from path_tracker.messages import (
    NO_ODOMETRY,
    Command,
    Plan,
    Report,
    State,
    Status,
    Track,
    stopped_for,
)
from path_tracker.parameters import Parameters
from path_tracker.vehicle.pedals import PedalController

WHEELS_SET = 0.02  # rad
RATE_TOLERANCE = 0.1  # share by which the steering rate may change before speeds are planned again
RATE_TIME = 0.5  # s over which it is smoothed
SURE_LAG = 0.9  # share of the drive's lag to lead by; a ramp cannot tell the rest from dead time
LINGER = 1.0  # s for which a stop is repeated


class LateralController:
    """Each step is `observe`, then `command`. `report` may come between or after."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.estimator = Estimator(parameters)
        self.steering = Steering(parameters, self.estimator)
        self.monitor, self.clock, self._pedals = Monitor(), Clock(), PedalController()
        self.fault = NO_ODOMETRY
        self._wheels_set = -1
        self._rate = self._mean_rate = self.estimator.margins.planning_rate  # reported, smoothed
        self._stopped_for = 0.0
        self._followed: tuple[Plan, float] | None = None  # the last plan, and the station on it

    def configure(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.estimator.configure(parameters)
        self.steering.configure(parameters)

    def observe(self, state: State | None, now: float, fault: str = '') -> None:
        """Take in the time and any new odometry. `fault` is a reason to stop from outside."""
        estimator, monitor = self.estimator, self.monitor
        self.clock.tick(now)
        if self.clock.was_reset:
            estimator.restart_clock()
            monitor.restart_clock()
        monitor.speed = max(abs(estimator.motion.speed), abs(estimator.drive.latest))
        if state and (
            news := monitor.screen(state, self.clock.now, self.parameters, estimator.is_driving)
        ):
            estimator.update(news)
        self._review_rate()
        self.fault = fault or monitor.fault(self.clock.now, self.parameters)

    def _review_rate(self) -> None:
        """Each change of the reported steering rate moves the planned speeds, so make few."""
        dt, vehicle = self.clock.dt, self.parameters.vehicle
        change = self.estimator.margins.planning_rate - self._mean_rate
        self._mean_rate += dt / (RATE_TIME + dt) * change
        if abs(self._mean_rate - self._rate) > RATE_TOLERANCE * self._rate:
            self._rate = self._mean_rate
        self._rate = min(self._rate, vehicle.rate_limit)

    def report(self, lateness: float = 0.0) -> Report:
        """Describe the vehicle, for a speed command that will be sent `lateness` from now."""
        estimator, now = self.estimator, self.clock.now
        if estimator.time == -math.inf:
            return Report(now, self.fault or NO_ODOMETRY, commanded=estimator.drive.latest)
        motion, calibration, deviation = (
            estimator.motion,
            estimator.model.calibration,
            estimator.belief.deviation,
        )
        travel, speed = estimator.forecast_drive(now + lateness)
        lag = calibration.speed_time_constant
        return Report(
            now,
            self.fault,
            True,
            *estimator.pose(),
            motion.speed,
            motion.curvature,
            estimator.pose_error,
            travel,
            speed,
            lag,
            max(SURE_LAG * lag - deviation('speed_time_constant'), 0.0),
            calibration.speed_gain,
            calibration.steering_time_constant + deviation('steering_time_constant'),
            self._rate,
            estimator.margins.rear_slip,
            estimator.drive.latest,
            self._wheels_set,
            estimator.model.drift(motion, estimator.tracked_point),
            calibration.steering_delay
            + calibration.steering_time_constant
            + estimator.margins.steering_timing,
            estimator.measurements.heading.known,
            estimator.margins.drive_timing,
            estimator.margins.steering_offset,
        )

    def command(self, plan: Plan) -> Command:
        """Carry out a plan. After a fault it brakes along the plan's path, without waiting for a new one."""
        estimator, parameters, dt = self.estimator, self.parameters, self.clock.dt
        status, reason = (
            (stopped_for(self.fault), self.fault) if self.fault else (plan.status, plan.reason)
        )
        speed, acceleration = plan.speed, plan.acceleration
        if status is not Status.TRACKING:
            speed = parameters.braked(estimator.drive.latest, self.clock.elapsed)
            acceleration = -math.copysign(parameters.limits.braking, speed) if speed else 0.0
        steering, error, heading_error = estimator.servo.sent.latest, 0.0, 0.0
        if plan.track is not None and estimator.time > -math.inf:
            steering, error, heading_error = self._steer(
                plan, plan.track, speed, acceleration, status
            )
        estimator.record(self.clock.now, steering, speed)

        notes: tuple[str, ...] = ()
        if estimator.notes:
            notes, estimator.notes = tuple(estimator.notes), []
        pedals = None
        if parameters.output.type == 'pedals':
            measured = (
                None if self.monitor.fault(self.clock.now, parameters) else estimator.motion.speed
            )
            pedals = self._pedals.update(parameters, steering, speed, acceleration, measured, dt)
        # Some bases send no odometry until they have had a command.
        busy = speed or status is Status.TRACKING or not self.monitor.heard
        self._stopped_for = 0.0 if busy else self._stopped_for + self.clock.elapsed
        return Command(
            steering,
            speed,
            acceleration,
            status,
            reason,
            error,
            heading_error,
            pedals,
            notes,
            self._stopped_for > LINGER,
        )

    def _steer(
        self, plan: Plan, track: Track, speed: float, acceleration: float, status: Status
    ) -> tuple[float, float, float]:
        """Return the steering command, and the present lateral and heading errors."""
        steering, parameters, dt = self.steering, self.parameters, self.clock.dt
        motion, (x, y, yaw), aim = self.estimator.motion, self.estimator.pose(), None
        near = self._followed[1] if self._followed and self._followed[0] is plan else plan.station
        station, error, heading, _ = track.leg.locate(x, y, near)
        self._followed = plan, station
        departing = plan.departure >= 0 and status is Status.TRACKING
        if departing and not parameters.output.steers_at_rest:
            self._wheels_set = plan.departure
        elif dt and (
            departing or speed or (abs(motion.speed) > 0.3 and self._stopped_for < LINGER)
        ):
            situation = steering.look(track, station, self.clock, speed, acceleration)
            if departing:
                aim = steering.set_wheels(situation)
                slack = situation.model.slack / 2 + self.estimator.servo.stairs.size
                if abs(aim - situation.motion.servo) < WHEELS_SET + slack:
                    self._wheels_set = plan.departure
            elif self.estimator.measurements.heading.known:
                aim = steering.follow(situation)
            else:
                aim = steering.set_wheels(situation)
        return (
            steering.compensation.command(aim, dt),
            error,
            math.remainder(yaw - heading + (track.gear < 0) * math.pi, math.tau),
        )
