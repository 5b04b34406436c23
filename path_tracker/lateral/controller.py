"""The lateral controller: it watches the vehicle, steers it, and has the last word on the command."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
from path_tracker.lateral.steering import Steering
from path_tracker.messages import NO_ODOMETRY, Command, Plan, Report, State, Track, stopped_for
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle import kalman
from path_tracker.vehicle.estimator import Estimator
from path_tracker.vehicle.monitor import Monitor
from path_tracker.vehicle.pedals import PedalController

WHEELS_SET = 0.02  # rad


class LateralController:
    """Each step is `observe`, then `command`. `report` may come between or after."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.estimator = Estimator(parameters)
        self.steering = Steering(parameters, self.estimator)
        self.monitor, self.clock, self._pedals = Monitor(), Clock(), PedalController()
        self.fault = NO_ODOMETRY
        self._wheels_set = -1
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
            moving = min(abs(estimator.filter.motion.speed), abs(estimator.drive.latest)) > 0.2
            if news := monitor.screen(state, self.clock.now, self.parameters, moving):
                estimator.update(news)
        self.fault = fault or monitor.fault(self.clock.now, self.parameters)

    def report(self, lateness: float = 0.0) -> Report:
        """Describe the vehicle, for a speed command that will be sent `lateness` from now."""
        estimator, now = self.estimator, self.clock.now
        if estimator.time == -math.inf:
            return Report(now, self.fault)
        motion, calibration = estimator.filter.motion, estimator.model.calibration
        travel, speed = estimator.forecast_drive(now + lateness)
        lag = calibration.speed_time_constant
        sure_lag = max(lag - estimator.filter.deviation(kalman.SPEED_LAG), 0.0)
        return Report(now, self.fault, True, motion.x, motion.y, motion.yaw, motion.speed,
                      motion.curvature, math.sqrt(estimator.across.variance), travel, speed, lag, sure_lag,
                      calibration.speed_gain, calibration.steering_time_constant + estimator.filter.deviation(kalman.LAG), estimator.filter.deviation(kalman.REAR_SLIP) * self.parameters.learning.enabled, self._wheels_set)

    def command(self, plan: Plan, lost: str = '') -> Command:
        """Carry out a plan. If `lost` says why it is out of date, brake along its path instead."""
        estimator, parameters, dt = self.estimator, self.parameters, self.clock.dt
        status, reason, speed, acceleration = plan.status, plan.reason, plan.speed, plan.acceleration
        if fault := self.fault or lost:
            status, reason = stopped_for(fault), fault
            speed = parameters.braked(estimator.drive.latest, dt)  # without waiting for a new plan
            acceleration = -math.copysign(parameters.limits.max_deceleration, speed) if speed else 0.0
        failures, steering, error, heading_error = self.steering.failures, estimator.steering.latest, 0.0, 0.0
        if plan.track is not None and estimator.time > -math.inf and dt:
            steering, error, heading_error = self._steer(plan, plan.track, speed, dt)
        steering = self.steering.limit(steering, dt)
        estimator.record(self.clock.now, steering, speed)

        if self.steering.failures == 1 > failures:
            estimator.notes.append(f'{parameters.lateral.controller} found no solution, so pure pursuit stood in')
        notes: tuple[str, ...] = ()
        if estimator.notes:
            notes, estimator.notes = tuple(estimator.notes), []
        pedals = None
        if parameters.output.type == 'pedals':
            measured = None if self.monitor.fault(self.clock.now, parameters) else estimator.filter.motion.speed
            pedals = self._pedals.update(parameters, steering, speed, acceleration, measured, dt)
        return Command(steering, speed, acceleration, status, reason, error, heading_error, pedals, notes)

    def _steer(self, plan: Plan, track: Track, speed: float, dt: float) -> tuple[float, float, float]:
        estimator, steering = self.estimator, self.steering
        motion, near = estimator.filter.motion, plan.station
        if self._followed and self._followed[0] is plan:
            near = self._followed[1]
        place = track.leg.locate(motion.x, motion.y, near)
        self._followed = plan, place.station
        heading_error = math.remainder(motion.yaw - place.heading + (track.gear < 0) * math.pi, math.tau)
        command = estimator.steering.latest
        if plan.departure >= 0:
            lock = self.parameters.vehicle.max_steering_angle
            if self.parameters.output.steers_at_rest:
                command = clamp(steering.set_wheels(steering.look(track, place.station, self.clock.now, dt, speed, plan.acceleration)), -lock, lock)
            if not self.parameters.output.steers_at_rest or abs(command - motion.servo) < WHEELS_SET:
                self._wheels_set = plan.departure
        elif speed or abs(motion.speed) > 0.3:
            command = steering.follow(steering.look(track, place.station, self.clock.now, dt, speed, plan.acceleration))
        return command, place.error, heading_error
