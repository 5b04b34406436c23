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

    def tick(self, now: float, skipped: float = 0.0) -> None:
        """`skipped` is the time of steps that were left out on purpose. It counts only in `elapsed`."""
        passed = now - self.now
        self.was_reset = passed < -STEP_BACK
        if passed > 0 or self.was_reset:
            self.now = float(now)
        self.elapsed = (
            self.period if passed == math.inf else min(passed, LONGEST_STEP) if passed > 0 else 0.0
        )
        step = self.elapsed - skipped if skipped < self.elapsed else self.elapsed
        if 0 < passed < math.inf:
            self._count = min(self._count + 1, 20)
            self.period += (step - self.period) / self._count
        self.dt = min(step, 2 * self.period)
