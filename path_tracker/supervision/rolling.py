"""Watch a vehicle that moves while it is told to stop: on a slope, or under someone else's control."""

from __future__ import annotations

import math

from path_tracker.clock import LONGEST_STEP
from path_tracker.vehicle.rest import AT_REST

NOISES = 5.0  # m/s on top of AT_REST, for each metre of the pose's noise
WINDOW = 1.0  # s over which the speed is compared
# A vehicle that keeps more than this share of its speed over that time is not stopping.
SLOWING = 0.9
CATCHABLE = 1.0  # m/s; the drive may be engaged against a slower roll


def is_still(speed: float, noise: float) -> bool:
    return abs(speed) < AT_REST + NOISES * noise


class Rolling:
    def __init__(self) -> None:
        self.freewheeling = False  # it rolls on without slowing
        self.may_shift = True  # it is slow enough to be driven against its motion
        self.speed = 0.0  # that a command may take up; the pose and the twist long agree on it
        self._waited = self._before = 0.0
        self._rolled = math.inf  # s; a vehicle that is first seen rolling has done so for long

    def lose_sight(self, speed: float) -> None:
        """With no odometry there is only the dead-reckoned speed."""
        self.freewheeling, self.may_shift = False, abs(speed) < AT_REST
        self.speed = self._rolled = 0.0

    def watch(
        self, speed: float, twist: float | None, noise: float, command: float, dt: float
    ) -> None:
        still = is_still(speed, noise)
        self._waited += dt
        if command or still:
            self.freewheeling, self._waited, self._before = False, 0.0, speed
        elif self._waited > WINDOW:
            self.freewheeling = abs(speed) > SLOWING * abs(self._before)
            self._waited, self._before = 0.0, speed
        self.may_shift = still or (self.freewheeling and abs(speed) < CATCHABLE)

        agreed = speed if twist is None else min(speed, twist, key=abs) * (speed * twist > 0)
        seen = min(dt, LONGEST_STEP)  # a gap is no agreement
        self._rolled = 0.0 if command or abs(agreed) < AT_REST else self._rolled + seen
        self.speed = agreed if self._rolled > WINDOW else 0.0
