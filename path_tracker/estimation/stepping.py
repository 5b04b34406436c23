"""Find out whether the steering servo moves in steps, and where they lie.

A staircase has no slope for a Kalman filter to follow, so a bank of staircases is tried instead. Each
is fitted, at each of several dead times d, to the wheel angle y that the vehicle's turning implies:

    y[k] = a1 y[k-1] + a2 y[k-2] + b × staircase(command[k - d]) + c

One is adopted once it has left far less unexplained than the plain command has.
"""

from __future__ import annotations

import math
import statistics
from collections import deque
from typing import NamedTuple

import numpy as np

from path_tracker.numerics import Array

SIZES = np.geomspace(0.008, 0.08, 76)  # rad, 3% apart; finer steps hardly matter
SIZE_ERROR = 0.03  # share of a step
EDGES = 8  # places tried for the edges, within a step
DELAYS = 12  # samples of dead time tried
SPACING = 0.019  # s between samples, at least
BLOCK = 25  # samples fitted at a time
# Evidence is the sum, over the blocks, of the logarithm of the share that a fit leaves unexplained.
KEPT = 0.98  # share of it that outlasts a block
EVIDENCE = 1.5  # by which a first staircase has to win; the best of the bank gets 0.5 by chance
SWITCH = 0.4  # and a later one
SIZE_SPREAD = 0.5  # as a logarithm; a size seldom turns out to be further than this from the first
TIE_BREAK = 0.5  # against a size that is e times the step which the wheels seem to make

_SIZE = np.repeat(SIZES, EDGES)[:, None]
_EDGE = _SIZE * np.tile(np.arange(EDGES) / EDGES - 0.5, len(SIZES))[:, None]


class Staircase(NamedTuple):
    size: float = 0.0  # 0 for a servo that moves smoothly
    edge: float = 0.0

    def level(self, command: float) -> float:
        """Return the middle of the step that a command falls on."""
        if not self.size:
            return command
        return self.edge + (math.floor((command - self.edge) / self.size) + 0.5) * self.size


class StepFinder:
    """Its rows are the bank, the plain command, and the staircase that is believed now."""

    def __init__(self) -> None:
        self._samples: list[tuple[float, float, float]] = []
        self._misfit = np.zeros((len(_SIZE) + 2, DELAYS))
        self._swings: deque[float] = deque(maxlen=8)  # of the wheels, in the last blocks
        self._heading = -math.inf, 0.0  # the last sample's time and heading

    def interrupt(self) -> None:
        self._samples, self._heading = [], (-math.inf, 0.0)

    def add(
        self, time: float, command: float, yaw: float, yaw_rate: float | None, per_yaw_rate: float
    ) -> None:
        """`per_yaw_rate` turns a yaw rate into a wheel angle. With none, the heading's change serves."""
        then, before = self._heading
        if time >= then + SPACING:
            self._heading = time, yaw
            if then > -math.inf:
                rate = (yaw - before) / (time - then) if yaw_rate is None else yaw_rate
                self._samples.append((time, command, rate * per_yaw_rate))

    def block(self) -> Array | None:
        """Return the times, commands and wheel angles of the next block, if it is complete."""
        if len(self._samples) < BLOCK + DELAYS:
            return None
        block, self._samples = np.array(self._samples).T, self._samples[BLOCK:]
        return block

    def dead_time(self, block: Array) -> float | None:
        """Return the dead time at which the plain command explains the wheels, if it clearly does."""
        misfit = self._misfit[-2]
        return (
            float(misfit.argmin() * np.diff(block[0]).mean()) if misfit.min() < -EVIDENCE else None
        )

    def fit(self, block: Array, present: Staircase, gain: float) -> tuple[Staircase, float] | None:
        """Return a staircase that is clearly better than the present one, with its dead time."""
        times, commands, angles = block
        stairs = (np.floor((commands - _EDGE) / _SIZE) + 0.5) * _SIZE
        inputs = np.vstack([stairs, commands, [present.level(each) for each in commands.tolist()]])
        self._misfit = KEPT * self._misfit + _log_misfit(inputs, angles)
        # Staircases tie when they differ only where the steering has not been.
        self._swings.append(float(np.ptp(angles)))
        likely = gain * present.size or max(statistics.median_low(self._swings), SIZES.item(0))
        sizes = np.append(_SIZE, [likely, present.size or likely])
        odd = np.abs(np.log(sizes / likely))
        prior = odd + (odd / SIZE_SPREAD) ** 2 if present.size else np.minimum(odd, 1.0)
        prior[-2] = 0.0  # the plain command has no size
        cost = self._misfit.min(axis=1) + TIE_BREAK * prior
        best = cost.argmin()
        margin = SWITCH if present.size and best < len(_SIZE) else EVIDENCE
        if cost[-1] - cost[best] < margin:
            return None
        self._misfit[-1] = self._misfit[best]
        found = Staircase(_SIZE.item(best), _EDGE.item(best)) if best < len(_SIZE) else Staircase()
        return found, float(self._misfit[best].argmin() * np.diff(times).mean())


def _log_misfit(inputs: Array, angles: Array) -> Array:
    """Return log(1 - r²), where r is the partial correlation of the angle with each delayed input."""
    present, *past = (angles[DELAYS - back : len(angles) - back] for back in range(3))
    basis, triangle = np.linalg.qr(np.column_stack([np.ones(BLOCK), *past, present]))
    # The last column is what the past leaves unexplained, scaled to length 1.
    basis[:, -1] *= np.sign(triangle[-1, -1])
    # Column d of each of these lines a column of the basis up with the inputs of d samples earlier.
    lined = np.zeros((4, len(angles), DELAYS))
    for delay in range(DELAYS):
        lined[:, DELAYS - delay : len(angles) - delay, delay] = basis.T
    parts = inputs @ lined
    fresh = inputs**2 @ (lined[0] != 0) - (parts[:-1] ** 2).sum(axis=0)
    explained = np.maximum(parts[-1], 0.0) ** 2 / (np.abs(fresh) + 1e-10)
    misfit: Array = np.log(1 - np.minimum(explained, 0.99))
    return misfit
