"""Speeds and holds from a trajectory's velocities and times."""

from __future__ import annotations

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array, gaps_between, runs
from path_tracker.path.stands import ZERO
from path_tracker.path.waypoints import STANDSTILL, Path

SHORTEST_HOLD = 0.5  # s; a smooth start stays as good as still for nearly that long


def from_trajectory(xy: Array, yaw: Array, times: Array, speed: Array | None) -> Path:
    """With no speeds it takes them from the times. Where time passes at one place, that is a hold."""
    path = Path(xy, yaw, speed, scheduled=True)
    path.check()
    if len(xy) < 2 or not np.ptp(times):
        return path
    steps, periods = gaps_between(xy), np.diff(times)
    still = steps <= ZERO * np.maximum(periods, 0.0)
    if speed is None:
        if (late := np.flatnonzero((periods < 0) | ((periods == 0) & ~still))).size:
            raise InputError(
                f'point {late[0] + 1} has no velocity, and no later time than the last'
            )
        speed = _speeds(np.append(0.0, np.cumsum(steps)), times)
        resting = np.flatnonzero(still & (periods > 0))
        speed[resting] = speed[resting + 1] = 0.0
    hold = np.zeros(len(xy))
    for first, end in runs(still):
        if end < len(still) and speed[first : end + 1].min() < STANDSTILL:  # at the goal it stays
            hold[first] = times[end] - times[first]
    hold[hold < SHORTEST_HOLD] = 0.0
    return Path(xy, yaw, speed, hold if hold.any() else None, scheduled=True)


def _speeds(distance: Array, times: Array) -> Array:
    """Second-order differences are exact for a steady acceleration."""
    distinct, index, back = np.unique(times, return_index=True, return_inverse=True)
    speed = np.gradient(distance[index], distinct, edge_order=2 if len(distinct) > 2 else 1)
    speeds: Array = np.maximum(speed, 0.0)[back]
    return speeds
