"""The time between steps, on a clock that may pause or jump."""

from __future__ import annotations

import math

LONGEST_STEP = 0.25  # s; no ramp moves further than this in one step
STEP_BACK = 0.5  # s; a clock that goes back further has been reset
SKEW = 1.0  # s; clocks that differ by more are different clocks


class Clock:
    def __init__(self) -> None:
        self.now = -math.inf
        self.period = 0.02  # the usual time between steps
        self.elapsed = 0.0  # since the last step; zero if the clock paused or went back
        self.dt = 0.0  # the same, but never much over the period, so that a jump causes no lurch
        self.was_reset = False
        self._count = 0

    def tick(self, now: float) -> None:
        passed = now - self.now
        self.was_reset = passed < -STEP_BACK
        if passed > 0 or self.was_reset:
            self.now = float(now)
        self.elapsed = (
            self.period if passed == math.inf else min(passed, LONGEST_STEP) if passed > 0 else 0.0
        )
        if 0 < passed < math.inf:
            self._count = min(self._count + 1, 20)
            self.period += (self.elapsed - self.period) / self._count
        self.dt = min(self.elapsed, 2 * self.period)
