"""Put a bag's stamps and arrivals on one clock.

A recorder notes each arrival by its own clock, which may be another computer's, or the wall clock
during a simulation. So the odometry's stamps are the clock, and the rest is fitted to them.
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import median_filter

from path_tracker.clock import SKEW
from path_tracker.numerics import Array

EARLY = 0.005  # s; odometry that arrives this much before its stamp shows another clock
RESET_GAP = 3.0  # s that are put in where the clock went back, so that the motion starts afresh
MOSTLY = 0.9  # share of the messages
PROMPT, PARTS = 30, 4  # percentile of the ages, in each of so many parts of a bag
NEIGHBOURS = 9  # readings, among which a stray stamp stands out


class Clock:
    """Made from the odometry's arrivals and stamps. A stamp of NaN stands for none."""

    def __init__(self, arrivals: Array, stamps: Array) -> None:
        self.unstamped = bool(np.isnan(stamps).mean() > 0.5)
        stamps = arrivals if self.unstamped else stamps
        ages = np.nan_to_num(arrivals - stamps, nan=np.inf)
        with np.errstate(invalid='ignore'):
            self.sound = np.abs(ages - median_filter(ages, NEIGHBOURS, mode='mirror')) < SKEW
        arrivals, stamps, ages = arrivals[self.sound], stamps[self.sound], ages[self.sound]
        # Messages may come in late bursts, so it is the promptest that show the clocks to agree.
        prompt = [np.percentile(each, PROMPT) for each in np.array_split(ages, PARTS) if each.size]
        self.shared = all(-EARLY < each < SKEW for each in prompt)
        steps = np.diff(stamps, prepend=stamps[:1])
        self._shifts = np.cumsum(np.where(steps < -SKEW, RESET_GAP - steps, 0.0))
        self.resets = int(np.count_nonzero(steps < -SKEW))
        self.shared &= not self.resets
        if not self.shared:  # times still count from the start of the bag
            self._shifts += ages[0]
        self._arrivals = arrivals
        self.times: Array = stamps + self._shifts  # of the sound readings
        self.ages: Array = ages if self.shared else np.full(len(ages), np.nan)

    def arrived(self, arrivals: Array) -> Array:
        """Return the times of messages that have no stamps."""
        if self.shared:
            return arrivals
        lead = np.maximum.accumulate(self.times) - self._arrivals
        times: Array = arrivals + np.interp(arrivals, self._arrivals, lead)
        return times

    def stamped(self, arrivals: Array, stamps: Array) -> Array | None:
        """Return the times of messages by their stamps, or None if those are not on this clock."""
        if self.unstamped or not self._arrivals.size:
            return None
        rows = np.maximum(np.searchsorted(self._arrivals, arrivals, 'right') - 1, 0)
        times, rough = stamps + self._shifts[rows], self.arrived(arrivals)
        near = np.abs(times - rough) < SKEW
        if near.mean() < MOSTLY or len(np.unique(stamps)) < len(stamps) / 2:
            return None
        return np.where(near, times, rough)
