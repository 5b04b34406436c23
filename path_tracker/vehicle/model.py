"""The vehicle, once: a bicycle with slipping tyres, behind a worn steering and a lagging drive.

The estimator, the forecasts and the steering laws all use these equations, and docs/theory.md lists
them. Each works alike on floats and on numpy arrays that hold a column for each sigma point.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from path_tracker.numerics import FLOATS, GRAVITY, Array, Maths, clamp
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.vehicle.envelope import Strength

Value = Any  # a float, or an array of them

HARDEST_TRANSFER = 7.0  # m/s²; beyond this acceleration an axle would carry nothing
LEAST_LEFT = 0.1  # share of an axle's squared grip that driving or braking leaves for cornering
PEAK = 0.97  # share of the grip beyond which more slip is not worth having
WIDEST_ANGLE = 1.5  # rad; keeps the tangent of a wheel angle finite
NARROWEST_GAP = 1e-6  # rad; play and dead band are crossed over at least this, to stay continuous
SHARPEST = 24.0  # a rate limit this sharp is 3% short at its corner
PUSH_MEMORY = 10.0  # s for which a gust or a banked stretch lasts
STEERING_MEMORY = 3.0  # s for which a rut or a sticking valve lasts
SPEED_MEMORY = 2.0  # s in which a drive's own loop makes up for a load
WANDER_MEMORY = 0.6  # s; particle filters and RTK receivers show 0.35 to 0.65
PROBE = 0.01  # rad either side of an angle, over which the steering curve gives its slope
NEWTON_STEPS = 5  # enough for the most bent steering curve that the parameters allow
ROLLING_RATE = 0.25  # wheelbases a second, below which the ground under the tyres hardly changes


class Calibration(NamedTuple):
    """What is learned and kept. Each field is also the `vehicle.*` parameter that starts it."""

    steering_delay: Value
    steering_time_constant: Value
    steering_lock_time: Value
    steering_dead_band: Value
    steering_play: Value
    steering_offset: Value
    steering_gain: Value
    steering_asymmetry: Value
    steering_softening: Value
    understeer: Value
    rear_slip: Value
    load_transfer: Value
    tyre_saturation: Value
    rear_grip: Value
    inertia_ratio: Value
    speed_delay: Value
    speed_time_constant: Value
    speed_gain: Value
    pose_ahead: Value
    pose_delay: Value
    heading_offset: Value
    heading_delay: Value
    course_share: Value
    speedometer_gain: Value
    steering_sensor_offset: Value
    steering_sensor_gain: Value


class Motion(NamedTuple):
    """What changes as the vehicle drives."""

    x: Value = 0.0  # of the point that odometry reports
    y: Value = 0.0
    yaw: Value = 0.0  # as odometry reports it, without the heading offset
    speed: Value = 0.0
    curvature: Value = 0.0  # yaw rate over speed
    slip: Value = 0.0  # the rear axle's sideways speed over its forward speed
    servo: Value = 0.0  # where the steering actuator is, in units of its command
    flank: Value = 0.0  # where that is in the play: 1 when it pushes left, -1 when it pushes right
    steering_error: Value = 0.0  # wheel angle that the calibration does not explain
    speed_error: Value = 0.0  # the same for the drive
    side_push: Value = 0.0  # wind and banking, m/s²
    slope_x: Value = 0.0  # points downhill; its size is the slide per metre driven across the slope
    slope_y: Value = 0.0
    wander_along: Value = 0.0  # the slow part of the pose's error
    wander_across: Value = 0.0
    wander_yaw: Value = 0.0
    gyro_bias: Value = 0.0


class Reading(NamedTuple):
    """What the sensors report. The position is relative to (x, y), along and across the vehicle."""

    along: Value
    across: Value
    yaw: Value
    speed: Value
    yaw_rate: Value
    steering_angle: Value


class Axle(NamedTuple):
    """Its lateral acceleration is grip × tanh(slip angle / (compliance × grip))."""

    compliance: Value  # slip angle per lateral acceleration, while that is small
    grip: Value  # the most lateral acceleration that it can give

    def secant(self, angle: Value, maths: Maths) -> Value:
        """Return the lateral acceleration per slip angle, at that angle."""
        angle = abs(angle) + NARROWEST_GAP
        return self.grip * maths.tanh(angle / (self.compliance * self.grip)) / angle

    def tangent(self, lateral: float) -> float:
        """Return the slope of that curve, where it gives this lateral acceleration."""
        slope: float = (1 - min(abs(lateral) / self.grip, PEAK) ** 2) / self.compliance
        return slope

    def angle(self, lateral: Value, maths: Maths) -> Value:
        """Return the slip angle that gives a lateral acceleration, or as much of it as there is."""
        share = maths.clip(lateral / self.grip, -PEAK, PEAK)
        return self.compliance * self.grip * maths.atanh(share)


class Tyres(NamedTuple):
    """One row of |v| d/dt (curvature, slip) = A (curvature, slip) + B tan(wheel angle)."""

    curvature: Value
    slip: Value
    steering: Value


def friction_of(saturation: Value) -> Value:
    """Return the friction of tyres whose slip exceeds linear by saturation × (lateral / g)² at first."""
    return (3 * abs(saturation) + NARROWEST_GAP) ** -0.5


def saturation_of(friction: float) -> float:
    return 1 / (3 * friction * friction)


class Model(NamedTuple):
    """The equations for one vehicle and calibration."""

    vehicle: Vehicle
    calibration: Calibration
    maths: Maths = FLOATS
    strength: Strength = Strength()
    # While their sizes are unsure, the dead band and the play are crossed over this much more.
    band_blur: float = 0.0
    play_blur: float = 0.0
    sharpness: float = SHARPEST  # of the corner at the rate limit, which is rounder while unsure

    def advance(self, motion: Motion, steering: Value, drive: Value | None, dt: float) -> Motion:
        """Return the motion after `dt`, given the mean commands that reach the actuators meanwhile.

        With no `drive`, the speed stays as it is.
        """
        if drive is None:
            return self.roll(motion, steering, 0.0 * motion.speed, dt)
        target = self.calibration.speed_gain * drive + motion.speed_error
        return self.roll(motion, steering, self.speed_gained(motion.speed, target, dt), dt)

    def speed_gained(self, speed: Value, target: Value, dt: float) -> Value:
        maths, (top, up, down) = self.maths, self.strength
        share = -maths.expm1(-dt / self.calibration.speed_time_constant)
        low, high = (-down, up) if maths.centre(speed) >= 0 else (-up, down)
        return maths.clip((maths.clip(target, -top, top) - speed) * share, low * dt, high * dt)

    def roll(self, motion: Motion, steering: Value, gained: Value, dt: float) -> Motion:
        """Return the motion after `dt`, in which the speed changes by `gained`."""
        m, c, maths = motion, self.calibration, self.maths
        servo, flank = self.actuate(m.servo, m.flank, steering, dt)
        wheel = self.wheel_angle(servo, flank) + m.steering_error
        speed = m.speed + gained
        curvature, slip = self.corner(m, wheel, maths.centre(speed), maths.centre(gained) / dt, dt)

        # The reported point moves along an arc, at the step's mean curvature and slip. The speed is
        # taken as known for turning, or a filter would explain a wrong yaw rate by a wrong speed.
        travel = (m.speed + speed) * (dt / 2)
        known = maths.centre(travel)
        turn = (m.curvature + curvature) * (known / 2)
        heading = self.heading(m) + (2 * m.curvature + curvature) * (known / 6)
        cos, sin = maths.cos(heading), maths.sin(heading)
        slide = self.slide(m, cos, sin)
        aside = (m.slip + slip) * (known / 2) + c.pose_ahead * turn + slide * abs(known)

        rolled, wander = self.rolling(maths.centre(speed)) * dt, 1 - dt / WANDER_MEMORY
        return Motion(
            m.x + travel * cos - aside * sin,
            m.y + travel * sin + aside * cos,
            m.yaw + turn,
            speed,
            curvature,
            slip,
            servo,
            flank,
            m.steering_error * (1 - rolled / STEERING_MEMORY),
            m.speed_error * (1 - dt / SPEED_MEMORY),
            m.side_push * (1 - rolled / PUSH_MEMORY),
            m.slope_x,
            m.slope_y,
            m.wander_along * wander,
            m.wander_across * wander,
            m.wander_yaw * wander,
            m.gyro_bias,
        )

    def heading(self, motion: Motion) -> Value:
        """Return the way that the body really points."""
        return motion.yaw + self.calibration.heading_offset

    def rolling(self, speed: float) -> float:
        """Return 0 at rest, rising to 1. Disturbances are seen, and so change, only on the move."""
        return min(abs(speed) / (ROLLING_RATE * self.vehicle.wheelbase), 1.0)

    def actuate(self, servo: Value, flank: Value, command: Value, dt: float) -> tuple[Value, Value]:
        """Move the servo through its dead band, lag and rate limit, and then across the play."""
        c, maths = self.calibration, self.maths
        gap, band = command - servo, c.steering_dead_band
        inside = maths.clip(gap / (abs(band) + (self.band_blur + NARROWEST_GAP)), -1.0, 1.0)
        gap = gap - band * inside
        turn = -gap * maths.expm1(-dt / c.steering_time_constant)
        # Nearly clip(turn, -reach, reach), where the reach is the lock × dt / the lock time.
        demand = abs(turn * c.steering_lock_time) / (self.vehicle.max_steering_angle * dt)
        turn = turn * (1 + demand**self.sharpness) ** (-1 / self.sharpness)
        crossed = 2 * turn / (abs(c.steering_play) + (self.play_blur + NARROWEST_GAP))
        return servo + turn, maths.clip(flank + crossed, -1.0, 1.0)

    def wheel_angle(self, servo: Value, flank: Value = 0.0) -> Value:
        """Return the angle that the linkage gives the wheels."""
        c = self.calibration
        linkage = servo - flank * c.steering_play * 0.5
        share = linkage / self.vehicle.max_steering_angle
        uneven = linkage + c.steering_asymmetry * abs(linkage)
        softened = uneven / (1 + c.steering_softening * share * share)
        return c.steering_offset + c.steering_gain * softened

    def steering_slope(self, linkage: float) -> float:
        """Return the wheel angle per unit of command, there."""
        rise: float = self.wheel_angle(linkage + PROBE) - self.wheel_angle(linkage - PROBE)
        return rise / (2 * PROBE)

    def linkage_for(self, wheel_angle: float) -> float:
        """Invert `wheel_angle` by Newton's method, within the lock."""
        lock, linkage = self.vehicle.max_steering_angle, 0.0
        for _ in range(NEWTON_STEPS):
            miss = wheel_angle - self.wheel_angle(linkage)
            if abs(miss) < PROBE**2:
                break
            linkage = clamp(linkage + miss / self.steering_slope(linkage), -lock, lock)
        return linkage

    @property
    def slack(self) -> float:
        """How far a command has to turn back before the wheels do."""
        slack: float = self.calibration.steering_play + 2 * self.calibration.steering_dead_band
        return slack

    def slide(self, motion: Motion, cos: Value, sin: Value) -> Value:
        """Return the slide to the left per metre driven, at a heading with this cosine and sine."""
        return motion.slope_y * cos - motion.slope_x * sin

    def drift(self, motion: Motion, ahead: float) -> float:
        """Return the angle from the heading to the line along which a point `ahead` of the axle moves."""
        heading, gear = self.heading(motion), math.copysign(1, motion.speed)
        slide = gear * self.slide(motion, math.cos(heading), math.sin(heading))
        return math.atan(motion.slip + ahead * motion.curvature + slide)

    def axles(self, acceleration: Value) -> tuple[Axle, Axle]:
        """Return the front and the rear axle. Speeding up takes grip from both, and loads the rear."""
        c, clip = self.calibration, self.maths.clip
        surge = clip(acceleration, -HARDEST_TRANSFER, HARDEST_TRANSFER)
        moved, grip = c.load_transfer * surge, GRAVITY * friction_of(c.tyre_saturation)
        front, rear, least = 1 - moved, 1 + moved, LEAST_LEFT * grip * grip
        front_left = clip((grip * front) ** 2 - surge * surge, least, math.inf)
        rear_left = clip((grip * rear * c.rear_grip) ** 2 - surge * surge, least, math.inf)
        return (
            Axle(abs(c.rear_slip + c.understeer) / front, front_left**0.5),
            Axle(c.rear_slip / rear, rear_left**0.5),
        )

    def tyres(self, speed: float, front: Value, rear: Value) -> tuple[Tyres, Tyres]:
        """Return the rows for curvature and for slip, for axles that are this stiff.

        F and R are the lateral accelerations that the axles give, signed by the gear g:

            F = front × (tan(wheel angle) - slip - L curvature)     |v| k L curvature' = F - R
            R = rear × -slip            |v| slip' = R + m (F - R) + g (push - v² curvature)

        k is the inertia ratio, and m = (1 - 1/k) × the centre of mass as a share of L. Nothing
        divides by the speed, so the same equations serve standstill, reverse and racing.
        """
        wheelbase, centre = self.vehicle.wheelbase, self.vehicle.centre_of_mass
        spin = (1 / wheelbase) / self.calibration.inertia_ratio
        m = centre - centre * wheelbase * spin
        by_curvature, by_slip = -wheelbase * front, rear - front  # of F - R
        return (
            Tyres(spin * by_curvature, spin * by_slip, spin * front),
            Tyres(m * by_curvature - speed * abs(speed), m * by_slip - rear, m * front),
        )

    def corner(
        self, motion: Motion, wheel: Value, speed: float, acceleration: float, dt: float
    ) -> tuple[Value, Value]:
        """Return the next curvature and slip, by an implicit step: slow tyres are stiff."""
        maths, wheelbase, pace = self.maths, self.vehicle.wheelbase, abs(speed) / dt
        tangent = maths.tan(maths.clip(wheel, -WIDEST_ANGLE, WIDEST_ANGLE))
        front, rear = self.axles(acceleration)
        front_slip = tangent - motion.slip - wheelbase * motion.curvature
        yawing, sliding = self.tyres(
            speed, front.secant(front_slip, maths), rear.secant(motion.slip, maths)
        )
        push = motion.side_push if speed >= 0 else -motion.side_push
        # (|v| / dt - A) × next = |v| / dt × present + B tan(wheel angle) + push, by Cramer's rule
        first = pace * motion.curvature + yawing.steering * tangent
        second = pace * motion.slip + sliding.steering * tangent + push
        left, right = pace - yawing.curvature, pace - sliding.slip
        determinant = left * right - yawing.slip * sliding.curvature
        curvature = (right * first + yawing.slip * second) / determinant
        slip = (left * second + sliding.curvature * first) / determinant
        # Past its critical speed an oversteering or reversing vehicle spins. Keep that finite.
        tightest = math.tan(WIDEST_ANGLE) / wheelbase
        if abs(maths.centre(curvature)) > tightest or abs(maths.centre(slip)) > 1.0:
            return maths.clip(curvature, -tightest, tightest), maths.clip(slip, -1.0, 1.0)
        return curvature, slip

    def sense(self, motion: Motion) -> Reading:
        """Return what the sensors report, but for their white noise."""
        m, c = motion, self.calibration
        yaw_rate, behind = self.maths.centre(m.speed) * m.curvature, m.speed * c.pose_delay
        drift = m.slip + c.pose_ahead * m.curvature  # from the heading to the point's course
        wheel = self.wheel_angle(m.servo, m.flank) + m.steering_error
        return Reading(
            m.wander_along - behind,
            m.wander_across - behind * (drift - 0.5 * behind * m.curvature),
            m.wander_yaw
            + m.yaw
            + c.course_share * drift
            - yaw_rate * (c.pose_delay + c.heading_delay),
            c.speedometer_gain * m.speed,
            yaw_rate + m.gyro_bias,
            c.steering_sensor_gain * wheel + c.steering_sensor_offset,
        )

    def steady(
        self, curvature: Value, speed_squared: Value, acceleration: Value, push: float, gear: int
    ) -> tuple[Value, Value]:
        """Return the slip and the tangent of the wheel angle that hold a curvature, so that F = R."""
        lateral = speed_squared * curvature
        front, rear = self.axles(acceleration)
        force = lateral - push if gear > 0 else push - lateral
        slip = -rear.angle(force, self.maths)
        return slip, self.vehicle.wheelbase * curvature + slip + front.angle(force, self.maths)

    def steering_length(self, speed: float) -> float:
        """Return the wheel angle needed per unit of curvature: the wheelbase, plus understeer."""
        wheelbase = self.vehicle.wheelbase
        length: float = wheelbase + self.calibration.understeer * speed * abs(speed)
        return max(length, 0.5 * wheelbase)

    def stiffness(self, lateral: float, acceleration: float) -> tuple[float, float]:
        """Return the slope of the front and the rear axle's curve in a steady bend."""
        front, rear = self.axles(acceleration)
        return front.tangent(lateral), rear.tangent(lateral)

    def linear(self, speed: float, stiffness: tuple[float, float]) -> Array:
        """Return the rates of lateral error, heading error, curvature and slip near a steady state.

        The columns are those four and the wheel angle. The errors are seen along the travel.
        """
        pace = abs(speed)
        rates = np.array([[0, pace, 0, pace, 0], [0, 0, speed, 0, 0], [0] * 5, [0] * 5], float)
        rates[2:, 2:] = np.divide(self.tyres(speed, *stiffness), pace)
        return rates
