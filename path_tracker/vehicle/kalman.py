"""An extended Kalman filter over a vehicle's motion and its calibration.

Position errors are held in the vehicle's own frame, so the result does not depend on where the
world's origin or axes lie.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from scipy.linalg.lapack import dposv

from path_tracker.numerics import Array, clamp
from path_tracker.parameters import Vehicle
from path_tracker.vehicle import priors
from path_tracker.vehicle.history import History
from path_tracker.vehicle.model import Calibration, Model, Motion

# Rows of the covariance: the fields of Motion, then of Calibration, then four white noises.
(ALONG, ACROSS, YAW, SPEED, CURVATURE, SLIP, SERVO, PUSH, STEERING_ERROR, SPEED_ERROR,
 DELAY, LAG, OFFSET, GAIN, UNDERSTEER, REAR_SLIP, TRANSFER, SATURATION, INERTIA, HEADING,
 SPEED_DELAY, SPEED_LAG, SPEED_GAIN,
 FRONT_NOISE, REAR_NOISE, SERVO_NOISE, SPEED_NOISE) = range(27)  # fmt: skip
MEASURED, MOVING, STATES, SIZE = SLIP, DELAY, FRONT_NOISE, SPEED_NOISE + 1

# What a stretch of motion can teach, as bit flags, and the rows that each covers.
ROLLING, STEERING, CORNERING, DRIVING, ACCELERATING = 1, 2, 4, 8, 16
TEACHES = {
    ROLLING: (OFFSET, HEADING),
    STEERING: (DELAY, LAG, INERTIA),
    CORNERING: (GAIN, UNDERSTEER, REAR_SLIP, TRANSFER, SATURATION),
    DRIVING: (SPEED_GAIN,),
    ACCELERATING: (SPEED_DELAY, SPEED_LAG),
}

# What the model leaves out, as standard deviations.
FRONT_WHITE = 2e-4  # rad √s
REAR_WHITE = 1e-4  # rad √s
SPEED_WHITE = 0.03  # m/s per √s
POSITION_WALK = 5e-4  # m per √m
PUSH_WALK, PUSH_MEMORY = 0.1, 10.0  # m/s² per √s; s
STEERING_WALK, STEERING_MEMORY = 3e-4, 3.0  # rad per √s; s
SPEED_WALK, SPEED_MEMORY = 0.02, 2.0  # m/s per √s; s

# While a part of the calibration is being taught, old lessons fade, so that a changed load or an
# early mistake is soon put right.
MEMORY = 10.0  # s
_MOST_FADING = np.pad(priors.TYPICAL_DEVIATION**2 / 10, (MOVING, SIZE - STATES))
# The lags and the rear slip span decades, so their doubt scales with their distance from an origin
# just below zero. With a fixed scale the filter is sure of them too early on a slow, soft vehicle.
_ORIGIN = np.full(STATES - MOVING, 1e9)
_ORIGIN[[LAG - MOVING, REAR_SLIP - MOVING, SPEED_LAG - MOVING]] = 0.1, 0.003, 0.1

# The Jacobian is DIRECT + MIX × SOURCES. The sources are the new servo angle, the new speed, and
# the right-hand sides of the rear and the front tyre equation.
_DIRECT = [(ALONG, ACROSS), (ALONG, SPEED), (ACROSS, ALONG), (ACROSS, YAW), (ACROSS, HEADING),
           (ACROSS, SLIP), (ACROSS, CURVATURE), (YAW, CURVATURE), (YAW, SPEED), (PUSH, PUSH),
           (STEERING_ERROR, STEERING_ERROR), (SPEED_ERROR, SPEED_ERROR)]  # fmt: skip
_MIX = [
    (ALONG, 1),
    *((row, source) for source in (2, 3, 0) for row in (CURVATURE, SLIP, YAW, ACROSS)),
]
_TYRE = (SLIP, CURVATURE, SPEED, PUSH, REAR_SLIP, TRANSFER, SATURATION, INERTIA)
_SOURCES = [
    *((0, column) for column in (SERVO, DELAY, SERVO_NOISE, LAG)),
    *(
        (1, column)
        for column in (SPEED, SPEED_ERROR, SPEED_GAIN, SPEED_DELAY, SPEED_LAG, SPEED_NOISE)
    ),
    *((2, column) for column in (*_TYRE, REAR_NOISE)),
    *((3, column) for column in (*_TYRE, FRONT_NOISE, UNDERSTEER, OFFSET, STEERING_ERROR, GAIN)),
]
_WALKS = [(row, row) for row in (ALONG, ACROSS, PUSH, STEERING_ERROR, SPEED_ERROR)]
_SLOTS = np.array(
    [
        (block * SIZE + row) * SIZE + column
        for block, entries in enumerate((_DIRECT, _MIX, _SOURCES, _WALKS))
        for row, column in entries
    ]
)


@cache
def _masks(lessons: int) -> tuple[Array, Array, Array]:
    """Return which states may move, which covariances may shrink, and the calibration's drift."""
    free = np.zeros(SIZE)
    free[:MOVING] = 1.0
    free[[row for flag, rows in TEACHES.items() if lessons & flag for row in rows]] = 1.0
    drift = np.diag(free * np.pad(priors.DRIFT**2, (MOVING, SIZE - STATES)))
    return free, np.maximum.outer(free, free), drift


class Filter:
    def __init__(self, vehicle: Vehicle) -> None:
        self.motion = Motion(*[0.0] * MOVING)
        self.covariance = np.eye(SIZE)
        values, deviations = priors.start(vehicle)
        self.model = Model(vehicle, Calibration(*values.tolist()))
        self.set_calibration(values, np.diag(deviations**2))
        self._blocks = np.zeros((4, SIZE, SIZE))
        self._direct, self._mix, self._sources, self._walks = self._blocks
        steady = [ALONG, ACROSS, YAW, *range(MOVING, STATES)]
        self._direct[steady, steady] = 1.0
        self._mix[SERVO, 0] = self._mix[SPEED, 1] = 1.0
        self._mix, self._sources = self._mix[:, :4], self._sources[:4]
        self._walks[STATES:, STATES:] = np.eye(SIZE - STATES)
        self._noise = np.zeros((MEASURED, MEASURED))
        self._noise_diagonal = self._noise.reshape(-1)[:: MEASURED + 1]
        self._undrifted = 0.0
        self._scale = np.ones(SIZE)

    def variance(self, row: int) -> float:
        value: float = self.covariance.item(row, row)
        return value

    def timing_doubt(self) -> float:
        """Return the standard deviation of the steering's dead time plus lag."""
        item = self.covariance.item
        return math.sqrt(abs(item(DELAY, DELAY) + item(LAG, LAG) + 2 * item(DELAY, LAG)))

    def reopen_timing(self, dt: float) -> None:
        """Lose some faith in the dead time and the lag, which may have settled in the wrong place."""
        for row in (DELAY, LAG):
            if self.variance(row) < 0.1**2:
                self.covariance[row, row] += 0.03 * dt

    def deviation(self, row: int) -> float:
        return math.sqrt(abs(self.covariance.item(row, row)))

    def calibration(self) -> tuple[Array, Array]:
        """Return a copy of the calibration and of its covariance."""
        return self._values.copy(), self.covariance[MOVING:STATES, MOVING:STATES].copy()

    def set_calibration(self, values: Array, covariance: Array) -> None:
        self.covariance[MOVING:STATES] = self.covariance[:, MOVING:STATES] = 0.0
        self.covariance[MOVING:STATES, MOVING:STATES] = covariance
        self._adopt(values)

    def _adopt(self, values: Array) -> None:
        self._values = values = np.minimum(np.maximum(values, priors.LOWEST), priors.HIGHEST)
        listed = values.tolist()
        least_understeer = -0.3 * listed[REAR_SLIP - MOVING]
        if listed[UNDERSTEER - MOVING] < least_understeer:
            values[UNDERSTEER - MOVING] = listed[UNDERSTEER - MOVING] = least_understeer
        self.model.calibration = Calibration(*listed)

    def forget(self, motion: Motion, variances: dict[int, float]) -> None:
        """Take a new motion, with these rows' errors independent of all that went before."""
        self.motion, rows = motion, list(variances)
        self.covariance[rows] = self.covariance[:, rows] = 0.0
        self.covariance[rows, rows] = list(variances.values())

    def predict(
        self,
        time: float,
        dt: float,
        steering: History,
        drive: History,
        steering_doubt: float,
        speed_doubt: float,
        learning: bool,
    ) -> None:
        """Move on from `time`. A doubt above one widens the variance of what is unexplained."""
        model = self.model
        terms: list[float] = []
        (delay, lag, _, gain, understeer, rear_slip, _, _, _, _, speed_delay, speed_lag,
         speed_gain) = model.calibration  # fmt: skip
        angle, angle_slope, angle_doubt = self._delayed(
            steering, time - delay + dt / 2, dt, learning
        )
        pace, pace_slope = drive.over(time - speed_delay, dt)
        x, y, yaw, speed, curvature, slip, servo, push, steering_error, speed_error = model.advance(
            self.motion, angle, pace, dt, terms
        )
        (servo_share, turn, speed_share, gained, travel, turned, tangent, gear, mass, spin, sway,
         front, rear, front_scale, rear_scale, load, shift, front_force, rear_force, bent,
         slip_by_rear, slip_by_front, bend_by_rear, bend_by_front) = terms  # fmt: skip

        # Disturbances can only be seen, and so only change, while the vehicle rolls.
        wheelbase = model.vehicle.wheelbase
        rolling = dt * clamp(4 * gear * speed / wheelbase, 0.0, 1.0)
        push_kept, steering_kept = 1 - rolling / PUSH_MEMORY, 1 - rolling / STEERING_MEMORY
        speed_kept = 1 - dt / SPEED_MEMORY
        self.motion = Motion(
            x,
            y,
            yaw,
            speed,
            curvature,
            slip,
            servo,
            push * push_kept,
            steering_error * steering_kept,
            speed_error * speed_kept,
        )

        half, sixth, root = travel / 2, travel * travel / 6, math.sqrt(dt)
        secant = 1 + tangent * tangent
        servo_effect, cornering = secant * gain, -2 * gear * speed * curvature
        across_by_rear = half * slip_by_rear + sixth * bend_by_rear
        across_by_front = half * slip_by_front + sixth * bend_by_front
        behind = wheelbase * model.vehicle.centre_of_mass
        wander = POSITION_WALK**2 * (gear * travel + 0.1 * dt)
        # fmt: off
        self._blocks.put(_SLOTS, (
            turned, dt / 2, -turned, travel, travel, half, 2 * sixth, half, curvature * dt,
            push_kept, steering_kept, speed_kept,

            dt / 2, bend_by_rear, slip_by_rear, half * bend_by_rear, across_by_rear,
            bend_by_front, slip_by_front, half * bend_by_front, across_by_front,
            servo_effect * bend_by_front, servo_effect * slip_by_front,
            servo_effect * half * bend_by_front, servo_effect * across_by_front,

            1 - servo_share, -servo_share * angle_slope, servo_share * angle_doubt,
            turn * (1 - 1 / servo_share) * dt / (lag * lag) if servo_share else 0.0,
            1 - speed_share, speed_share, speed_share * pace, -speed_share * speed_gain * pace_slope,
            gained * (1 - 1 / speed_share) * dt / (speed_lag * speed_lag), SPEED_WHITE * root,
            rear * mass, rear * sway, rear * cornering, rear * gear, -rear_force * rear_scale,
            rear_force * rear_slip * shift, -rear_force * rear * load, rear * mass * behind * bent,
            REAR_WHITE / root,
            front * mass, front * (sway + spin), front * cornering, front * gear,
            -front_force * front_scale, -front_force * (rear_slip + understeer) * shift,
            -front_force * front * load, front * mass * (behind - wheelbase) * bent,
            FRONT_WHITE / root, -front_force * front_scale, secant, secant, secant * servo,

            wander, wander, PUSH_WALK ** 2 * rolling * min(steering_doubt, 30.0),
            STEERING_WALK ** 2 * rolling * steering_doubt,
            SPEED_WALK ** 2 * dt * speed_doubt,
        ))
        # fmt: on
        jacobian = self._mix.dot(self._sources)
        jacobian += self._direct
        if not learning:  # a frozen calibration is taken at its word
            jacobian[:MOVING, MOVING:STATES] = 0.0
        self.covariance = jacobian.dot(self.covariance).dot(jacobian.T)
        self.covariance += self._walks
        self._undrifted += dt

    def _delayed(
        self, steering: History, time: float, dt: float, learning: bool
    ) -> tuple[float, float, float]:
        """Return the command that acts around `time`, its slope, and how far it may be from both.

        The value and slope at one instant say nothing about a dead time that may be far from here,
        and in a quick oscillation they even point the wrong way. So average over the doubt.
        """
        doubt = 1.5 * self.deviation(DELAY) if learning else 0.0
        angle = steering.over(time - dt / 2, dt)[0]
        blur = max(doubt, 0.12)
        before, after = steering.over(time - blur, blur)[0], steering.over(time, blur)[0]
        bend = ((before + after) / 2 - angle) * (doubt / blur) ** 2
        return angle + bend, (after - before) / blur, 1.3 * bend * math.sqrt(blur / dt)

    def correct(self, innovation: list[float], variances: list[float], lessons: int) -> list[float]:
        """Take in a measurement of the first rows, and return the change that it made to them.

        Calibration rows outside `lessons` stay as they are, though their doubt still counts.
        """
        covariance = self.covariance
        free, shrinking, drift = _masks(lessons)
        self._noise_diagonal[:] = variances
        cross = covariance[:MEASURED]
        _, gain, failed = dposv(cross[:, :MEASURED] + self._noise, cross)
        if failed:
            raise FloatingPointError('the covariance is no longer positive')
        change = np.dot(innovation, gain)
        shrink = cross.T.dot(gain)
        shrink *= shrinking
        covariance -= shrink
        if self._undrifted > 0.2:  # slow upkeep, which need not cost every step
            fading = np.diag(
                np.minimum(covariance.diagonal(), _MOST_FADING) * (drift.diagonal() > 0) / MEMORY
            )
            self.covariance = (covariance + covariance.T) / 2 + (drift + fading) * min(
                self._undrifted, 1.0
            )
            self._undrifted = 0.0
        if lessons:
            before = self._values
            self._adopt(before + (change * free)[MOVING:STATES])
            if lessons & (STEERING | CORNERING | ACCELERATING):
                scale = self._scale
                scale[MOVING:STATES] = (self._values + _ORIGIN) / (before + _ORIGIN)
                self.covariance *= scale[:, None] * scale

        listed: list[float] = change.tolist()
        along, across, yaw, speed, curvature, slip, servo, push, steering, drive = listed[:MOVING]
        old = self.motion
        cos, sin = math.cos(old.yaw), math.sin(old.yaw)
        self.motion = Motion(
            old.x + along * cos - across * sin,
            old.y + along * sin + across * cos,
            old.yaw + yaw,
            old.speed + speed,
            old.curvature + curvature,
            old.slip + slip,
            old.servo + servo,
            clamp(old.side_push + push, -5.0, 5.0),
            clamp(old.steering_error + steering, -1.5, 1.5),
            old.speed_error + drive,
        )
        return listed
