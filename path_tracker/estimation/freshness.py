"""Judge whether the localiser that corrects odometry through a transform is still at work."""

from __future__ import annotations

import math

from path_tracker.estimation.monitor import MISSED
from path_tracker.numerics import clamp

# In s. A stamp freezes while a scan is matched, and odometry carries the pose on meanwhile.
SHORTEST_TIMEOUT, LONGEST_TIMEOUT = 1.0, 2.5
GRACE = 0.5  # s for which a transform serves after the time until which it was dated ahead
OLDEST = 1.0  # s by which a transform may be dated behind
SMOOTHING = 0.3  # share of each new period in their mean


class Freshness:
    """Localisers date their transforms ahead or behind, so it goes by when the stamp last changed."""

    def __init__(self) -> None:
        self._stamp, self._changed_at, self._period = 0.0, -math.inf, LONGEST_TIMEOUT / MISSED

    def is_stale(self, stamp: float, now: float, timeout: float | None) -> bool:
        """With no `timeout`, it is fitted to the localiser."""
        if stamp != self._stamp or now < self._changed_at:
            if 0 < now - self._changed_at < LONGEST_TIMEOUT:
                self._period += SMOOTHING * (now - self._changed_at - self._period)
            self._stamp, self._changed_at = stamp, now
        usual = max(MISSED * self._period, stamp - self._changed_at + GRACE)
        timeout = timeout or clamp(usual, SHORTEST_TIMEOUT, LONGEST_TIMEOUT)
        return now - self._changed_at > timeout or now - stamp > timeout + OLDEST
