"""The time between steps, on a clock that may pause or jump."""

from __future__ import annotations

import math

LONGEST_STEP = 0.25  # s; no ramp moves further than this in one step
STEP_BACK = 0.5  # s; a clock that goes back further has been reset


class Clock:
    def __init__(self) -> None:
        self.now = -math.inf
        self.dt = 0.0
        self.was_reset = False

    def tick(self, now: float) -> float:
        """Move to `now` and return the time passed, which is zero if the clock paused or went back."""
        passed = now - self.now
        self.was_reset = passed < -STEP_BACK
        if passed > 0 or self.was_reset:
            self.now = now
        self.dt = 0.02 if passed == math.inf else min(passed, LONGEST_STEP) if passed > 0 else 0.0
        return self.dt
