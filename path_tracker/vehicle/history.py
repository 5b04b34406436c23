"""The recent past of one command, for looking back across its dead time."""

from __future__ import annotations

from bisect import bisect_right

MEMORY = 3.0  # seconds; longer than any dead time plus the oldest usable pose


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

    def at(self, time: float) -> tuple[float, float]:
        """Return the value and its integral from some fixed time."""
        times = self._times
        index = bisect_right(times, time) - 1
        if index < 0:
            start, area = (times[0], self._areas[0]) if times else (0.0, 0.0)
            return self._initial, area + self._initial * (time - start)
        value = self._values[index]
        return value, self._areas[index] + value * (time - times[index])

    def over(self, start: float, duration: float) -> tuple[float, float]:
        """Return the mean and the mean slope."""
        first, before = self.at(start)
        last, after = self.at(start + duration)
        return (after - before) / duration, (last - first) / duration
