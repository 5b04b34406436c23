"""The lateral controller: it watches the vehicle, steers it, and has the last word on the command."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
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
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle import kalman
from path_tracker.vehicle.estimator import Estimator
from path_tracker.vehicle.monitor import Monitor
from path_tracker.vehicle.pedals import PedalController

WHEELS_SET = 0.02  # rad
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
        if state is not None:
            moving = abs(estimator.filter.motion.speed) > 0.2 and abs(estimator.drive.latest) > 0.2
            if news := monitor.screen(state, self.clock.now, self.parameters, moving):
                estimator.update(news)
        self.fault = fault or monitor.fault(self.clock.now, self.parameters)

    def report(self, lateness: float = 0.0) -> Report:
        """Describe the vehicle, for a speed command that will be sent `lateness` from now."""
        estimator, now = self.estimator, self.clock.now
        if estimator.time == -math.inf:
            return Report(now, self.fault or NO_ODOMETRY, commanded=estimator.drive.latest)
        motion, calibration, deviation = (
            estimator.filter.motion,
            estimator.model.calibration,
            estimator.filter.deviation,
        )
        travel, speed = estimator.forecast_drive(now + lateness)
        lag = calibration.speed_time_constant
        return Report(
            now,
            self.fault,
            True,
            motion.x,
            motion.y,
            motion.yaw,
            motion.speed,
            motion.curvature,
            math.sqrt(estimator.across.variance),
            travel,
            speed,
            lag,
            max(lag - deviation(kalman.SPEED_LAG), 0.0),
            calibration.speed_gain,
            calibration.steering_time_constant + deviation(kalman.LAG),
            deviation(kalman.REAR_SLIP) if self.parameters.learning.enabled else 0.0,
            estimator.drive.latest,
            self._wheels_set,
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
        steering, error, heading_error = estimator.steering.latest, 0.0, 0.0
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
                None
                if self.monitor.fault(self.clock.now, parameters)
                else estimator.filter.motion.speed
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
        motion, command = self.estimator.filter.motion, self.estimator.steering.latest
        near = self._followed[1] if self._followed and self._followed[0] is plan else plan.station
        station, error, heading, _ = track.leg.locate(motion.x, motion.y, near)
        self._followed = plan, station
        departing = plan.departure >= 0 and status is Status.TRACKING
        if departing and not parameters.output.steers_at_rest:
            self._wheels_set = plan.departure
        elif dt and (
            departing or speed or (abs(motion.speed) > 0.3 and self._stopped_for < LINGER)
        ):
            situation = steering.look(track, station, self.clock, speed, acceleration)
            if departing:
                lock = parameters.vehicle.max_steering_angle
                command = clamp(steering.set_wheels(situation), -lock, lock)
                if abs(command - situation.motion.servo) < WHEELS_SET:
                    self._wheels_set = plan.departure
            else:
                command = steering.follow(situation)
        return (
            steering.limit(command, dt),
            error,
            math.remainder(motion.yaw - heading + (track.gear < 0) * math.pi, math.tau),
        )
