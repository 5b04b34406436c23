"""The recent past of one command, for looking back across its dead time."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable

import numpy as np

from path_tracker.numerics import Array

MEMORY = 4.0  # s; longer than any dead time plus the oldest usable pose


class History:
    """A signal that holds each value until the next."""

    def __init__(self, value: float = 0.0) -> None:
        self.restart(value)

    def restart(self, value: float) -> None:
        """Forget the past, as if the signal had always had this value."""
        self.latest = self._initial = value
        self._times: list[float] = []
        self._values: list[float] = []
        self._areas: list[float] = []

    def add(self, time: float, value: float) -> None:
        times, values, areas = self._times, self._values, self._areas
        self.latest = value
        if times and time <= times[-1]:
            values[-1] = value
            return
        areas.append(areas[-1] + values[-1] * (time - times[-1]) if times else 0.0)
        times.append(time)
        values.append(value)
        if time - times[0] > 2 * MEMORY:
            old = bisect_right(times, time - MEMORY) - 1
            self._initial = values[old]
            del times[:old], values[:old], areas[:old]

    def mapped(self, function: Callable[[float], float], until: float = math.inf) -> History:
        """Return the history of a function of this signal, without what was added after `until`."""
        other = History(function(self._initial))
        for time, value in zip(self._times, self._values, strict=True):
            if time <= until:
                other.add(time, function(value))
        return other

    def recent(self, count: int) -> list[float]:
        return self._values[-count:]

    def _area(self, time: float) -> float:
        """Return the integral from some fixed time."""
        times = self._times
        index = bisect_right(times, time) - 1
        if index < 0:
            start, area = (times[0], self._areas[0]) if times else (0.0, 0.0)
            return area + self._initial * (time - start)
        return self._areas[index] + self._values[index] * (time - times[index])

    def mean(self, start: float, duration: float) -> float:
        return (self._area(start + duration) - self._area(start)) / duration

    def means(self, start: float, duration: float, delays: Array | float) -> Array | float:
        """The same after a dead time, or after each sigma point's: two of those differ from the first."""
        if isinstance(delays, float):
            return self.mean(start - delays, duration)
        means = np.empty(len(delays))
        means.fill(self.mean(start - delays.item(0), duration))
        for column in (delays.argmin(), delays.argmax()):
            means[column] = self.mean(start - delays.item(column), duration)
        return means
