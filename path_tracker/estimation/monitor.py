"""Decide whether odometry is good enough to drive on."""

from __future__ import annotations

import math

from path_tracker.estimation.covariance import Covariance
from path_tracker.faults import NO_ODOMETRY, Fault, Stop
from path_tracker.messages import State
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters

MISSED = 2.5  # periods; one lost reading never stops the vehicle
SHORTEST_TIMEOUT = 0.2  # s; leaves a fast vehicle a step in which to brake within 0.3 s
LONGEST_TIMEOUT = 1.0  # s
EARLIEST = 0.5  # s by which a stamp may be ahead of the clock
TURNING_WHEELS = 0.1  # m/s of twist at which the pose has to change
SLOWEST_FIXES = 1.0  # s; a position may be updated this seldom under a heading that is not
FASTEST_RATE = 1e3  # a twist or an angle past this is nonsense, in any unit


def is_finite(state: State) -> bool:
    return math.isfinite(state.time + state.yaw) and abs(state.x) + abs(state.y) < 1e12


class Monitor:
    """Passes on readings that are new and finite, and says why there has been none for too long."""

    def __init__(self, notes: list[str]) -> None:
        self.covariance, self._notes = Covariance(), notes
        self.period = 0.02  # between usable readings
        self.speed = 0.0  # at which the vehicle would drive blind
        self.driven = False  # it is being told to move
        self.heard = False
        self._count = 0
        self.restart_clock()

    def restart_clock(self) -> None:
        self._last: State | None = None
        self._trouble: Stop | None = None
        self._placed_at, self._fix_period = -math.inf, SLOWEST_FIXES / 2
        self.thaw()

    def thaw(self) -> None:
        """Take a pose that does not change for a vehicle at rest, until it is seen to be frozen again."""
        self._frozen = False

    def screen(
        self, state: State, now: float, parameters: Parameters, moving: bool
    ) -> State | None:
        """Return the reading, less any part that is unusable, or None if it is no news."""
        last, self.heard = self._last, True
        self._trouble = self._flaw(state, now, parameters)
        if not self._trouble and last and self._is_frozen(state, last, parameters, moving):
            self._trouble = Fault.POSE_FROZEN.stop()
        if self._trouble:
            return None
        if last is None:
            self._placed_at = state.time
        if last is not None and state.time - last.time < 0.5:
            self._count = min(self._count + 1, 20)
            self.period += (state.time - last.time - self.period) / self._count
        # A copy in plain floats, because callers may fill one State again and again.
        speed, yaw_rate, angle = (
            None if each is None or not abs(each) < FASTEST_RATE else float(each)
            for each in (state.speed, state.yaw_rate, state.steering_angle)
        )
        pose = float(state.time), float(state.x), float(state.y), float(state.yaw)
        self._last = State(*pose, speed, yaw_rate, None, angle)
        return self._last

    def _flaw(self, state: State, now: float, parameters: Parameters) -> Stop | None:
        deviation = state.position_std or 0.0
        if not is_finite(state) or math.isnan(deviation):
            return Fault.ODOMETRY_NOT_FINITE.stop()
        if stop := self.covariance.check(deviation, now, parameters, self._notes):
            return stop
        if self._last and state.time == self._last.time:
            return Fault.STAMP_FROZEN.stop()
        if now - state.time > self.timeout(parameters):
            return Fault.ODOMETRY_STALE.stop()
        if state.time > now + EARLIEST:
            return Fault.ODOMETRY_EARLY.stop()
        if self._last and state.time < self._last.time + 1e-5:
            return Fault.STAMP_FROZEN.stop()
        return None

    def _is_frozen(self, state: State, last: State, parameters: Parameters, moving: bool) -> bool:
        """A position that sticks on the move stays frozen at rest, or the vehicle would creep on blind."""
        waited = state.time - self._placed_at
        if state.x != last.x or state.y != last.y:
            self._fix_period += (min(waited, SLOWEST_FIXES) - self._fix_period) / 4
            self._placed_at, self._frozen = state.time, False
            return False
        rolling = abs(state.speed or 0.0) > TURNING_WHEELS
        if state.yaw == last.yaw:
            stuck = rolling or (moving and not last.speed)
        else:
            stuck = moving and waited > max(MISSED * self._fix_period, self.timeout(parameters))
        if not moving:
            self._placed_at = state.time
        self._frozen |= stuck and self.driven
        return stuck or self._frozen

    def timeout(self, parameters: Parameters) -> float:
        """Bridge a gap for as long as the vehicle could not stray too far, even straight off its path."""
        if parameters.odometry.timeout:
            return parameters.odometry.timeout
        blind = min(parameters.max_error, parameters.vehicle.corridor) / (self.speed + 1e-9)
        return clamp(max(blind, MISSED * self.period), SHORTEST_TIMEOUT, LONGEST_TIMEOUT)

    def stop(self, now: float, parameters: Parameters) -> Stop | None:
        if self._last is None:
            return self._trouble or NO_ODOMETRY
        timeout, news_at = self.timeout(parameters), self._last.time
        if self._frozen:  # unlike a gap, that is not likely to pass
            news_at = min(news_at, self._placed_at)
            timeout = clamp(MISSED * self._fix_period, max(timeout / 2, SHORTEST_TIMEOUT), timeout)
        uncertain = self._trouble and self._trouble.fault is Fault.POSE_UNCERTAIN
        if now - news_at > timeout or (uncertain and not self.driven):  # it must not set off
            return self._trouble or Fault.ODOMETRY_LOST.stop()
        return None
