"""A rigid body on two saturating tyres, behind imperfect actuators and a noisy sensor.

It works in forces at the centre of mass, and on purpose shares no equation with the controllers.
"""

from __future__ import annotations

import cmath
import math
import random
from collections import deque

from path_tracker.messages import PedalCommand, State
from path_tracker.numerics import GRAVITY, clamp
from path_tracker.simulation.sensors import Sensors, Truth
from path_tracker.simulation.settings import Settings

STEP = 0.004  # s
LOCKED = 0.95  # share of an axle's grip that driving or braking can take
DRIFT_TIME = 3.0  # s; the correlation time of simulator.steering_drift


class Plant:
    """Like a real base, it holds its last command for ever."""

    def __init__(
        self, settings: Settings, x: float = 0.0, y: float = 0.0, yaw: float = 0.0
    ) -> None:
        self.time = 0.0
        self._random = random.Random(f'drift {settings.simulator.seed}')
        self._sensors = Sensors(settings)
        self.configure(settings)
        self.reset(x, y, yaw)

    def configure(self, settings: Settings) -> None:
        self.settings, own, wheelbase = settings, settings.simulator, settings.vehicle.wheelbase
        self._sensors.settings = settings
        unladen = own.mass or 80 * wheelbase**3
        self._mass = mass = unladen + own.payload
        self._wheelbase = wheelbase
        self._laden = mass / unladen
        self._behind = wheelbase * (0.55 * unladen + 0.25 * own.payload) / mass
        self._height = wheelbase * (0.18 * unladen + 0.3 * own.payload) / mass
        self._inertia = 0.21 * mass * wheelbase**2
        # Stiffness grows more slowly than load does, here as its power 0.7.
        self._front = own.tyre_stiffness * own.front_stiffness * (0.55 * unladen * GRAVITY) ** 0.3
        self._rear = own.tyre_stiffness * own.rear_stiffness * (0.45 * unladen * GRAVITY) ** 0.3
        # Below this speed the tyres act as dampers, which keeps the explicit step stable.
        self._creep = (
            1.2 * STEP * GRAVITY * own.tyre_stiffness * max(own.front_stiffness, own.rear_stiffness)
        )
        self._wind = 0.6 * 0.5 * wheelbase**2 * own.crosswind * abs(own.crosswind)

    def reset(self, x: float, y: float, yaw: float) -> None:
        """Put the rear axle there, at rest, with no command."""
        self.x, self.y, self.yaw = x, y, yaw
        self.speed = self.sway = self.yaw_rate = self.servo = self.lateral_acceleration = 0.0
        self.wheel_angle = self._linkage = self._drift = self._engine = self._surge = 0.0
        self._sensors.forget()
        self._steering: deque[tuple[float, float]] = deque([(-math.inf, 0.0)])
        self._drive: deque[tuple[float, float | PedalCommand]] = deque([(-math.inf, 0.0)])

    def command(self, steering: float, speed: float) -> None:
        lock, own = self.settings.vehicle.max_steering_angle, self.settings.simulator
        self._steering.append((self.time, clamp(steering, -lock, lock)))
        self._drive.append((self.time, speed if abs(speed) >= own.dead_band else 0.0))

    def press(self, pedals: PedalCommand) -> None:
        lock = self.settings.vehicle.max_steering_angle * (
            -1 if self.settings.pedals.invert_steering else 1
        )
        self._steering.append((self.time, lock * clamp(pedals.steering, -1.0, 1.0)))
        self._drive.append((self.time, pedals))

    def point(self, ahead: float) -> complex:
        """Return x + iy of the point that is this far ahead of the rear axle."""
        return complex(self.x, self.y) + cmath.rect(ahead, self.yaw)

    def velocity(self, ahead: float) -> complex:
        return cmath.rect(1, self.yaw) * complex(self.speed, self._aside() + ahead * self.yaw_rate)

    def _aside(self) -> float:
        """Return the rear axle's speed to the left, over ground that may give way."""
        return self.sway + self.settings.simulator.slide * abs(self.speed) * math.cos(self.yaw)

    def sense(self) -> State | None:
        ahead, drive = self.settings.pose_ahead, self._drive[-1][1]
        place = self.point(ahead), self.velocity(ahead), self.yaw
        return self._sensors.read(
            Truth(self.time, *place, self.speed, self.yaw_rate, self.wheel_angle),
            self._steering[-1][1],
            self.speed if isinstance(drive, PedalCommand) else drive,
        )

    def advance(self, duration: float) -> None:
        steps = max(math.ceil(duration / STEP - 1e-9), 1)
        dt, own = duration / steps, self.settings.simulator
        kept = math.exp(-duration / DRIFT_TIME)
        self._drift = kept * self._drift + self._random.gauss(
            0, own.steering_drift * math.sqrt(1 - kept * kept)
        )
        for _ in range(steps):
            middle = self.time + dt / 2
            for queue, delay in (
                (self._steering, own.steering_delay),
                (self._drive, own.speed_delay),
            ):
                while len(queue) > 1 and queue[1][0] + delay <= middle:
                    queue.popleft()
            self._steer(self._steering[0][1], dt)
            drive = self._drive[0][1]
            if isinstance(drive, PedalCommand):
                acceleration = self._pedal_acceleration(drive, dt)
            else:
                acceleration = (
                    clamp(own.speed_gain * drive, -own.top_speed, own.top_speed) - self.speed
                ) / (own.speed_time_constant + dt / 2)
                most = (
                    own.max_deceleration if acceleration * self.speed < 0 else own.max_acceleration
                )
                acceleration = clamp(acceleration, -most, most)
            self._move(acceleration, dt)
            self.time += dt

    def _steer(self, command: float, dt: float) -> None:
        own, vehicle = self.settings.simulator, self.settings.vehicle
        if own.steering_step:
            command = own.steering_step * round(command / own.steering_step)
        error, rate = command - self.servo, own.steering_rate or vehicle.rate_limit
        if abs(error) > own.steering_dead_band:
            error -= math.copysign(own.steering_dead_band, error)
            self.servo += dt * clamp(error / (own.steering_time_constant + dt / 2), -rate, rate)
        half = own.steering_play / 2
        self._linkage = linkage = clamp(self._linkage, self.servo - half, self.servo + half)
        gain = own.steering_gain * (1 + (1 if linkage > 0 else -1) * own.steering_asymmetry)
        gain *= 1 - own.steering_softening * abs(linkage / vehicle.max_steering_angle) ** 1.5
        self.wheel_angle = gain * linkage + own.steering_offset + self._drift

    def _pedal_acceleration(self, pedals: PedalCommand, dt: float) -> float:
        own = self.settings.simulator
        thrust = pedals.throttle * own.full_throttle * (-1 if pedals.reverse else 1)
        self._engine += (thrust - self._engine) * dt / (own.speed_time_constant + dt)
        drag = 0.05 * self.settings.vehicle.wheelbase**2 * self.speed * abs(self.speed) / self._mass
        free = self._engine / self._laden - drag - GRAVITY * math.sin(own.grade)
        holding = pedals.brake * own.full_brake / self._laden + 0.012 * GRAVITY
        # Friction can stop the vehicle, but not reverse it.
        return free - clamp(free + self.speed / dt, -holding, holding)

    def loads(self, acceleration: float) -> tuple[float, float]:
        """Return the weight on the front and on the rear axle."""
        front = (GRAVITY * self._behind - acceleration * self._height) / self._wheelbase
        front = self._mass * clamp(front, 0.5, GRAVITY - 0.5)
        return front, self._mass * GRAVITY - front

    def _tyre(
        self, friction: float, load: float, stiffness: float, slip: float, push: float
    ) -> tuple[float, float]:
        """Return an axle's forces along and across it. The second is Pacejka's magic formula."""
        grip, shape = friction * load, self.settings.simulator.tyre_shape
        push = clamp(push, -LOCKED * grip, LOCKED * grip)
        peak = math.sqrt(grip * grip - push * push)
        return push, peak * math.sin(shape * math.atan(stiffness * load**0.7 * slip / shape / peak))

    def _move(self, acceleration: float, dt: float) -> None:
        own, wheelbase, mass = self.settings.simulator, self.settings.vehicle.wheelbase, self._mass
        speed, sway, yaw_rate, behind = self.speed, self.sway, self.yaw_rate, self._behind
        cos, sin = math.cos(self.wheel_angle), math.sin(self.wheel_angle)
        front_load, rear_load = self.loads(self._surge)
        front_sway = sway + wheelbase * yaw_rate
        front_slip = math.atan2(
            speed * sin - front_sway * cos, max(abs(speed * cos + front_sway * sin), self._creep)
        )
        rear_slip = math.atan2(-sway, max(abs(speed), self._creep))
        push = mass * acceleration
        front_push, front = self._tyre(
            own.friction, front_load, self._front, front_slip, (1 - own.rear_drive) * push
        )
        rear_push, rear = self._tyre(
            own.friction * own.rear_grip, rear_load, self._rear, rear_slip, own.rear_drive * push
        )
        front, acceleration = cos * front, (front_push + rear_push - sin * front) / mass
        self._surge = acceleration

        rolling = min(abs(speed) / self._creep, 1.0)  # parked tyres hold against wind and slope
        wind = rolling * self._wind
        lateral = (front + rear + wind) / mass + rolling * GRAVITY * math.sin(own.banking)
        spin = (
            (wheelbase - behind) * front - behind * rear + 0.1 * wheelbase * wind
        ) / self._inertia
        self.speed += dt * (acceleration + (sway + behind * yaw_rate) * yaw_rate)
        self.sway += dt * (lateral - speed * yaw_rate - behind * spin)
        self.yaw_rate += dt * spin
        self.lateral_acceleration = lateral
        heading = self.yaw + dt * self.yaw_rate / 2
        cos, sin, speed = math.cos(heading), math.sin(heading), (speed + self.speed) / 2
        aside = self._aside()
        self.x += dt * (speed * cos - aside * sin)
        self.y += dt * (speed * sin + aside * cos)
        self.yaw += dt * self.yaw_rate
