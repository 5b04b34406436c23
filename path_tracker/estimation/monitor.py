"""Decide whether odometry is good enough to drive on."""

from __future__ import annotations

import math

from path_tracker.messages import NO_ODOMETRY, State
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters

MISSED = 2.5  # periods; one lost reading never stops the vehicle
SHORTEST_TIMEOUT = 0.2  # s; leaves a fast vehicle a step in which to brake within 0.3 s
LONGEST_TIMEOUT = 1.0  # s


def is_finite(state: State) -> bool:
    return math.isfinite(state.time + state.yaw) and abs(state.x) + abs(state.y) < 1e12


class Monitor:
    """Passes on readings that are new and finite, and says why there has been none for too long."""

    def __init__(self) -> None:
        self.period = 0.02  # between usable readings
        self.speed = 0.0  # at which the vehicle would drive blind
        self.heard = False
        self._count = 0
        self.restart_clock()

    def restart_clock(self) -> None:
        self._last: State | None = None
        self._trouble = ''
        self._was_moving = False

    def screen(
        self, state: State, now: float, parameters: Parameters, moving: bool
    ) -> State | None:
        """Return the reading, less any part that is unusable, or None if it is no news."""
        last, self.heard = self._last, True
        if not is_finite(state):
            self._trouble = 'odometry is not finite'
        elif (state.position_std or 0.0) > (
            limit := parameters.odometry.max_position_std or parameters.max_error
        ):
            self._trouble = (
                f'the position is more uncertain than odometry.max_position_std, {limit:.2f} m'
            )
        elif now - state.time > self.timeout(parameters):
            self._trouble = 'odometry is stale'
        elif state.time > now + 0.5:
            self._trouble = 'odometry is stamped in the future'
        elif last is not None and state.time < last.time + 1e-5:
            self._trouble = 'odometry is frozen: its time does not advance'
        elif (
            last is not None
            and state.x == last.x
            and state.y == last.y
            and state.yaw == last.yaw
            and (abs(state.speed or 0.0) > 0.1 or (self._was_moving and not last.speed))
        ):
            self._trouble = 'odometry is frozen: its pose does not change'
        else:
            if last is not None and state.time - last.time < 0.5:
                self._count = min(self._count + 1, 20)
                self.period += (state.time - last.time - self.period) / self._count
            # A copy in plain floats, because callers may fill one State again and again.
            speed, yaw_rate, angle = (
                None if each is None or not abs(each) < 1e3 else float(each)
                for each in (state.speed, state.yaw_rate, state.steering_angle)
            )
            self._last = state = State(
                float(state.time),
                float(state.x),
                float(state.y),
                float(state.yaw),
                speed,
                yaw_rate,
                None,
                angle,
            )
            self._trouble, self._was_moving = '', moving
            return state
        return None

    def timeout(self, parameters: Parameters) -> float:
        """Bridge a gap for as long as the vehicle could not stray too far, even straight off its path."""
        if parameters.odometry.timeout:
            return parameters.odometry.timeout
        blind = min(parameters.max_error, parameters.vehicle.corridor) / (self.speed + 1e-9)
        return clamp(max(blind, MISSED * self.period), SHORTEST_TIMEOUT, LONGEST_TIMEOUT)

    def fault(self, now: float, parameters: Parameters) -> str:
        if self._last is None:
            return self._trouble or NO_ODOMETRY
        if now - self._last.time > self.timeout(parameters):
            return self._trouble or 'odometry has stopped'
        return ''
