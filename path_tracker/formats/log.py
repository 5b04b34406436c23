"""What a vehicle was told and what it reported, whether that comes from a bag, a simulation or a node."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from path_tracker.messages import State, Status
from path_tracker.numerics import Array, Mask
from path_tracker.path.waypoints import MAX_COORDINATE, Path

# Seconds after which a command no longer says what the vehicle is doing: one of a steady stream, and
# one of those that are sent only when they change.
STALE, HELD = 1.0, 5.0
STREAM = 0.01  # share of the gaps between commands that may be long, in a steady stream


class Readings(NamedTuple):
    """A column for each field of a State, with NaN for none. Times are the stamps."""

    time: Array
    x: Array
    y: Array
    yaw: Array
    speed: Array
    yaw_rate: Array
    steering_angle: Array
    age: Array  # s from the stamp to the arrival

    def where(self, rows: Mask | slice) -> Readings:
        return Readings(*(column[rows] for column in self))

    def usable(self, period: float = 0.0) -> Readings:
        """Return those that are finite and in order. With a period, about one in each."""
        finite = np.abs(self.x) + np.abs(self.y) + np.abs(self.yaw) < MAX_COORDINATE
        readings = self.where(finite & np.isfinite(self.time))
        newest = np.maximum.accumulate(readings.time)
        readings = readings.where(np.diff(newest, prepend=-math.inf) > 0)
        if len(readings.time) < 2:
            return readings
        # Every so many of them, because a grid of times would beat with their own period.
        stride = round(period / float(np.percentile(np.diff(readings.time), 75)))
        return readings.where(slice(None, None, max(stride, 1)))

    @property
    def places(self) -> Array:
        """Return x + iy."""
        return self.x + 1j * self.y


class Commands(NamedTuple):
    """In order of time. Each holds until the next."""

    time: Array
    steering: Array
    speed: Array  # NaN for pedals

    def at(self, times: Array) -> Commands:
        """Return those that held at these times. Before the first, that is the first."""
        rows = np.maximum(np.searchsorted(self.time, times, 'right') - 1, 0)
        return Commands(times, self.steering[rows], self.speed[rows])

    def drives(self, times: Array) -> Mask:
        """Return whether the vehicle was being told to move. With no commands at all, it may have been."""
        if not len(self.time):
            return np.ones(len(times), bool)
        rows = np.searchsorted(self.time, times, 'right') - 1
        gaps = np.diff(self.time)[self.speed[:-1] != 0]
        life = STALE if gaps.size and np.mean(gaps > STALE / 2) < STREAM else HELD
        driving: Mask = (rows >= 0) & (self.speed[rows] != 0) & (times < self.time[rows] + life)
        return driving


class Order(NamedTuple):
    """A path, and the time for which it held."""

    start: float
    end: float
    path: Path


class Notice(NamedTuple):
    """A change of the tracker's status."""

    time: float
    status: str
    reason: str
    fault: str


@dataclass
class Log:
    readings: Readings
    commands: Commands
    orders: list[Order] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)  # none, if another controller drove
    notes: list[str] = field(default_factory=list)  # on what was assumed or left out
    frame: str = ''  # of the readings and the paths
    frame_fault: str = ''  # a transform that was needed and missing
    unstamped: bool = False  # the odometry has no stamps, so its arrivals stand in


class Logbook:
    """Makes a Log as things happen."""

    def __init__(self) -> None:
        self._readings, self._commands = array('d'), array('d')
        self._notices: list[Notice] = []

    def __len__(self) -> int:
        return len(self._readings) // len(Readings._fields)

    def read(self, state: State, now: float) -> None:
        optional = state.speed, state.yaw_rate, state.steering_angle
        rest = (math.nan if each is None else each for each in optional)
        self._readings.extend((state.time, state.x, state.y, state.yaw, *rest, now - state.time))

    def command(self, time: float, steering: float, speed: float | None) -> None:
        self._commands.extend((time, steering, math.nan if speed is None else speed))

    def notice(self, time: float, status: Status, reason: str, fault: object) -> None:
        notice = Notice(time, str(status), reason, str(fault or ''))
        if not self._notices or self._notices[-1][1::2] != notice[1::2]:
            self._notices.append(notice)

    def forget_older_half(self) -> None:
        del self._readings[: len(self) // 2 * len(Readings._fields)]
        width = len(Commands._fields)
        held = bisect_right(self._commands[::width], self._readings[0]) - 1
        del self._commands[: max(held, 0) * width]

    def log(self) -> Log:
        readings = np.array(self._readings).reshape(-1, len(Readings._fields))
        commands = np.array(self._commands).reshape(-1, len(Commands._fields))
        return Log(Readings(*readings.T), Commands(*commands.T), notices=list(self._notices))
