"""A bicycle with slipping tyres, behind late and slow actuators.

The lateral state is the curvature c (yaw rate over speed) and the rear axle's slip angle b. With
F and R the lateral accelerations that the front and rear tyres provide, signed by the gear g:

    tan(wheel angle) - b - L c = front compliance × F        |v| k L c' = F - R
                            -b = rear compliance × R         |v| b' = R + m (F - R) + g (push - v² c)

k is the inertia ratio, and m = (1 - 1/k) × the centre of mass as a share of the wheelbase. Nothing
divides by the speed, so one model serves standstill, reverse and racing.
"""

from __future__ import annotations

import math
from typing import NamedTuple, TypeVar

import numpy as np

from path_tracker.numerics import GRAVITY, Array, clamp
from path_tracker.parameters import Vehicle

Values = TypeVar('Values', float, Array)


class Calibration(NamedTuple):
    """What is learned. Each field is also the `vehicle.*` parameter that starts it."""

    steering_delay: float
    steering_time_constant: float
    steering_offset: float
    steering_gain: float
    understeer: float
    rear_slip: float
    load_transfer: float
    tyre_saturation: float
    inertia_ratio: float
    heading_offset: float
    speed_delay: float
    speed_time_constant: float
    speed_gain: float


class Motion(NamedTuple):
    x: float
    y: float
    yaw: float  # as odometry reports it, without the heading offset
    speed: float
    curvature: float
    slip: float
    servo: float  # the steering command after its dead time and lag
    side_push: float  # wind and banking, m/s²
    steering_error: float  # wheel angle that the calibration does not explain
    speed_error: float  # the same for the drive


class Model:
    """The equations above for one vehicle and calibration."""

    __slots__ = ('calibration', 'vehicle')

    def __init__(self, vehicle: Vehicle, calibration: Calibration) -> None:
        self.vehicle = vehicle
        self.calibration = calibration

    def advance(
        self,
        motion: Motion,
        steering: float,
        drive: float,
        dt: float,
        terms: list[float] | None = None,
    ) -> Motion:
        """Return the motion after `dt`, given the mean commands that reach the actuators meanwhile.

        The tyre equations are stiff at low speed, so they take an implicit step. `terms` receives
        the intermediate values from which the estimator builds its Jacobian.
        """
        x, y, yaw, speed, curvature, slip, servo, push, steering_error, speed_error = motion
        (_, lag, offset, gain, understeer, rear_slip, transfer, saturation, inertia, heading_offset,
         _, speed_lag, speed_gain) = self.calibration  # fmt: skip
        vehicle = self.vehicle
        wheelbase = vehicle.wheelbase

        reach = vehicle.steering_rate * dt
        servo_share = -math.expm1(-dt / lag)
        turn = (steering - servo) * servo_share
        if not -reach < turn < reach:
            turn, servo_share = math.copysign(reach, turn), 0.0
        servo += turn
        speed_share = -math.expm1(-dt / speed_lag)
        gained = (speed_gain * drive + speed_error - speed) * speed_share
        travel = (speed + gained / 2) * dt
        speed += gained

        acceleration = clamp(gained / dt, -7.0, 7.0)
        load = (speed * speed * curvature / GRAVITY) ** 2
        softness = 1 + saturation * (load if load < 2.0 else 2.0)
        front_scale = softness * (1 + transfer * acceleration)
        rear_scale = softness * (1 - transfer * acceleration)
        front, rear = (rear_slip + understeer) * front_scale, rear_slip * rear_scale
        tangent = math.tan(clamp(gain * servo + offset + steering_error, -1.5, 1.5))

        gear = 1.0 if speed >= 0 else -1.0
        mass = gear * speed / dt
        spin = mass * inertia * wheelbase
        sway = mass * vehicle.centre_of_mass * wheelbase * (1 - inertia)
        coupling = gear * speed * speed + sway
        steady = gear * (speed * speed * curvature - push)
        # Rear and front tyre equations, in the changes of slip and curvature.
        rear_b, rear_c = 1 + rear * mass, rear * coupling
        front_b, front_c = 1 + front * mass, wheelbase + front * (coupling + spin)
        determinant = rear_b * front_c - rear_c * front_b
        if determinant < 0.3 * wheelbase:  # far past the critical speed of an oversteering vehicle
            determinant = 0.3 * wheelbase
        rear_gap = -slip - rear * steady
        front_gap = tangent - slip - wheelbase * curvature - front * steady
        slid = (front_c * rear_gap - rear_c * front_gap) / determinant
        bent = (rear_b * front_gap - front_b * rear_gap) / determinant

        turned = (curvature + bent / 2) * travel
        course = yaw + heading_offset + slip + slid / 2 + turned / 2 - bent * travel / 12
        if terms is not None:
            rear_force = steady + mass * slid + coupling * bent
            terms += (servo_share, turn, speed_share, gained, travel, turned, tangent, gear,
                      mass, spin, sway, front, rear, front_scale, rear_scale, load / softness,
                      acceleration * softness, rear_force + spin * bent, rear_force, bent,
                      front_c / determinant, -rear_c / determinant,
                      -front_b / determinant, rear_b / determinant)  # fmt: skip
        return Motion(
            x + travel * math.cos(course),
            y + travel * math.sin(course),
            yaw + turned,
            speed,
            clamp(curvature + bent, -15 / wheelbase, 15 / wheelbase),
            clamp(slip + slid, -1.0, 1.0),
            servo,
            push,
            steering_error,
            speed_error,
        )

    def steady(
        self, curvature: Values, speed_squared: Values, acceleration: Values, push: float, gear: int
    ) -> tuple[Values, Values]:
        """Return the slip and the tangent of the wheel angle that hold a curvature."""
        calibration = self.calibration
        lateral = speed_squared * curvature
        force = (lateral - push) * (
            lateral * lateral * (gear * calibration.tyre_saturation / GRAVITY**2) + gear
        )
        shifted = force * acceleration
        rear, front = calibration.rear_slip, calibration.rear_slip + calibration.understeer
        slip = shifted * (rear * calibration.load_transfer) - force * rear
        tangent = (
            curvature * self.vehicle.wheelbase
            + force * calibration.understeer
            + shifted * ((front + rear) * calibration.load_transfer)
        )
        return slip, tangent

    def command_for(self, wheel_angle: float, steering_error: float) -> float:
        calibration = self.calibration
        return (
            wheel_angle - calibration.steering_offset - steering_error
        ) / calibration.steering_gain

    def steering_length(self, speed: float) -> float:
        """Return the wheel angle needed per unit of curvature: the wheelbase, plus understeer."""
        wheelbase = self.vehicle.wheelbase
        length = wheelbase + self.calibration.understeer * speed * abs(speed)
        return length if length > 0.5 * wheelbase else 0.5 * wheelbase

    def linear(self, speed: float) -> Array:
        """Return the rates of lateral error, heading error, curvature and slip on a straight.

        The columns are those four and the wheel angle. The errors are seen along the travel.
        """
        calibration, wheelbase = self.calibration, self.vehicle.wheelbase
        pace, gear = abs(speed), math.copysign(1.0, speed)
        front = 1 / (calibration.rear_slip + calibration.understeer)
        rear = 1 / calibration.rear_slip
        spin = 1 / (pace * calibration.inertia_ratio * wheelbase)
        share = self.vehicle.centre_of_mass * (1 - 1 / calibration.inertia_ratio) / pace
        return np.array(
            [
                [0, pace, 0, pace, 0],
                [0, 0, speed, 0, 0],
                [0, 0, -wheelbase * front * spin, (rear - front) * spin, front * spin],
                [
                    0,
                    0,
                    -wheelbase * front * share - gear * pace,
                    (rear - front) * share - rear / pace,
                    front * share,
                ],
            ]
        )
