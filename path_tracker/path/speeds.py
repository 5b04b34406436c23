"""The speed limits that waypoints set along a route."""

from __future__ import annotations

import numpy as np

from path_tracker.numerics import Array, runs
from path_tracker.path.waypoints import STANDSTILL

# Waypoints are samples of one profile if they are no farther apart than the larger of so many metres
# and wheelbases, plus so many seconds of driving.
SAMPLE_METRES, SAMPLE_WHEELBASES, SAMPLE_SECONDS = 2.0, 2.0, 1.0
STEP = 10.0  # m/s²; no planner asks for more, so a faster change is a step
PAUSE = 2.0  # wheelbases; a shorter gap in the limits is where a recording stood still
NO_LIMIT = 1e3  # m/s; it stands in for infinity, which arithmetic would turn into NaN


def speed_limits(
    distance: Array, speed: Array, at: Array, wheelbase: float, scheduled: bool
) -> Array:
    """Return 2 x N limits at even distances: if driven forwards, and if driven in reverse.

    `distance` is each waypoint's. A negative speed is the pace of a reverse leg, and otherwise no limit.
    """
    size = np.where(np.abs(speed) < STANDSTILL, 0.0, np.abs(speed))
    reverse = _sample(distance, size, at, wheelbase, scheduled)
    if not (backwards := speed <= -STANDSTILL).any():
        return np.array([reverse, reverse])
    return np.array(
        [_sample(distance, np.where(backwards, np.inf, size), at, wheelbase, scheduled), reverse]
    )


def _sample(distance: Array, speed: Array, at: Array, wheelbase: float, scheduled: bool) -> Array:
    """Between samples of a profile the acceleration is steady. Elsewhere the lower limit holds."""
    speed = np.minimum(_bridged(distance, speed, PAUSE * wheelbase), NO_LIMIT)
    low, high = np.minimum(speed[1:], speed[:-1]), np.maximum(speed[1:], speed[:-1])
    length = np.diff(distance)
    close = length <= max(SAMPLE_METRES, SAMPLE_WHEELBASES * wheelbase) + SAMPLE_SECONDS * low
    gradual = ((close | scheduled) & (high**2 - low**2 <= 2 * STEP * length)) | (high == 0)
    level = np.where(low > 0, low, high)  # a zero is a point to stop at, and no limit on the way
    segment = np.clip(np.searchsorted(distance, at, 'right') - 1, 0, len(length) - 1)
    limit = np.where(gradual[segment], np.sqrt(np.interp(at, distance, speed**2)), level[segment])
    # A step down or a dip between two samples counts from the first of them.
    dip = np.append((speed[1:-1] < speed[:-2]) & (speed[1:-1] <= speed[2:]), False) & (low > 0)
    edges = np.where(gradual & ~dip, NO_LIMIT, level)
    ahead = np.minimum(
        np.minimum.reduceat(edges, segment), edges[np.append(segment[1:], segment[-1])]
    )
    limit = np.minimum(limit, ahead)
    # A stop bars the way through a stretch of zeros, so only its ends have to shape the profile.
    inside = np.convolve(limit == 0, [1, 1, 1], 'full')[1:-1] == 3
    return np.where(inside | (limit >= NO_LIMIT), np.inf, limit)


def _bridged(distance: Array, speed: Array, length: float) -> Array:
    """Give a short stretch without a limit the lower of the limits on its two sides."""
    bridged, sides = speed.copy(), np.where(speed > 0, speed, np.inf)
    for first, end in runs(np.isinf(speed)):
        if distance[end - 1] - distance[first] < length:
            bridged[first:end] = sides[max(first - 1, 0) : end + 1].min()
    return bridged
