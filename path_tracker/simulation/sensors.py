"""Odometry as real localisers deliver it: noisy, wandering, late, jumping and with gaps."""

from __future__ import annotations

import cmath
import math
import random
from collections import deque
from typing import NamedTuple

from path_tracker.messages import State
from path_tracker.simulation.settings import Settings

JUMP_EVERY, GLITCH_EVERY, GAP_EVERY = 10.0, 6.0, 9.0  # s, on average
GLITCH_LENGTH = 0.07  # s
COURSE_NOISE = 0.03  # m/s, of a GNSS receiver's velocity
STEERING_NOISE = 0.002  # rad


class Truth(NamedTuple):
    """The reported point of the vehicle. Positions and velocities are x + iy."""

    time: float
    position: complex
    velocity: complex
    yaw: float
    speed: float
    yaw_rate: float
    wheel_angle: float


class Sensors:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._random = random.Random(int(settings.simulator.seed))
        self._wander, self._yaw_wander = 0j, 0.0
        self._fix = -math.inf, 0j, 0.0  # the time of the last fix, and both wanders then
        self._heading = -math.inf, 0.0  # when the heading was last updated, and to what
        self._glitch_until = self._gap_until = -math.inf
        self._past: deque[Truth] = deque()

    def forget(self) -> None:
        """The vehicle has been put somewhere else."""
        self._past.clear()

    def read(self, now: Truth, steering: float, speed: float) -> State | None:
        """Return a reading, or None in a gap. `steering` and `speed` are the last commands."""
        own, noise = self.settings.simulator, self._random.gauss
        dt = now.time - self._past[-1].time if self._past else 0.0
        self._drift(now.time, dt)
        then = self._delayed(now)
        position = then.position + self._fix[1] + self._scatter(own.position_noise)
        if now.time >= self._heading[0] + own.heading_period - 1e-6:
            yaw = then.yaw + self._fix[2] + own.heading_bias + noise(0, own.yaw_noise)
            if own.heading == 'course':
                yaw = cmath.phase(then.velocity + self._scatter(COURSE_NOISE))
            self._heading = now.time, yaw + own.heading_glitch * (now.time < self._glitch_until)
        twist: tuple[float | None, float | None] = None, None
        if own.twist == 'measured':
            twist = (
                now.speed + noise(0, 2 * own.position_noise),
                now.yaw_rate + noise(0, 2 * own.yaw_noise),
            )
        elif own.twist == 'commanded':
            twist = speed, speed * math.tan(steering) / self.settings.vehicle.wheelbase
        wheel = None
        if own.steering_sensor:
            wheel = now.wheel_angle + own.steering_sensor_offset + noise(0, STEERING_NOISE)
        if now.time < self._gap_until:
            return None
        early = min(abs(noise(0, own.stamp_jitter)), 0.9 * dt) if own.stamp_jitter else 0.0
        yaw = math.remainder(self._heading[1], math.tau)
        return State(now.time - early, position.real, position.imag, yaw, *twist, None, wheel)

    def _scatter(self, deviation: float) -> complex:
        return complex(self._random.gauss(0, deviation), self._random.gauss(0, deviation))

    def _drift(self, time: float, dt: float) -> None:
        own, dice = self.settings.simulator, self._random
        kept = math.exp(-dt / own.wander_time)
        fresh = math.sqrt(1 - kept * kept)
        self._wander = kept * self._wander + fresh * self._scatter(own.position_wander)
        self._yaw_wander = kept * self._yaw_wander + fresh * dice.gauss(0, own.yaw_wander)
        if dice.random() < dt / JUMP_EVERY:
            self._wander += cmath.rect(own.position_jump, dice.uniform(0, math.tau))
        if dice.random() < dt / GLITCH_EVERY and time > self._glitch_until + 1:
            self._glitch_until = time + GLITCH_LENGTH
        if dice.random() < dt / GAP_EVERY and time > self._gap_until + 1:
            self._gap_until = time + own.gap
        if time >= self._fix[0] + own.fix_period:
            self._fix = time, self._wander, self._yaw_wander

    def _delayed(self, now: Truth) -> Truth:
        past, time = self._past, now.time - self.settings.simulator.pose_delay
        past.append(now)
        while len(past) > 1 and past[1].time <= time:
            past.popleft()
        if len(past) == 1 or past[0].time >= time:
            return past[0]
        share = (time - past[0].time) / (past[1].time - past[0].time)
        return Truth._make(a + share * (b - a) for a, b in zip(past[0], past[1], strict=True))
