"""Learn how large a Kalman filter's noises are, from its innovations.

After each block of steps, a backward pass (Koopman's disturbance smoother) gives every noise a score r,
which says how much it would explain, and the variance N that r should have. A noise of the right size
has a mean r² of N, so its variance is moved towards itself times r² / N.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from path_tracker.numerics import Array

INERTIA = 0.5  # degrees of freedom that a block needs in order to move a variance half way
LARGEST_SHARE = 0.3  # of the way that one block may move it, so that its jitter stays small
LARGEST_GROWTH = 10.0  # times, in one block


class Source(NamedTuple):
    """A standard deviation: the first guess, and its range."""

    start: float
    least: float
    most: float


class Step(NamedTuple):
    """One prediction and update of the filter, over its moving states."""

    exposures: Array
    transition: Array  # F
    slope: Array  # H
    gain: Array  # K
    inverse: Array  # 1 / S
    innovation: Array


class Noise:
    """Rows are the moving states, and then the measurements.

    Each entry names a source and a row. The row gains the source's variance times the entry's
    exposure, which may change from step to step.
    """

    def __init__(
        self, sources: Mapping[str, Source], entries: Sequence[tuple[str, int]], rows: int
    ) -> None:
        self._names = {name: index for index, name in enumerate(sources)}
        self._start, self._least, self._most = np.array(list(sources.values())).T ** 2
        self._sources = np.array([self._names[name] for name, _ in entries])
        self._rows = np.identity(rows)[:, [row for _, row in entries]]  # 1 in the row of each entry
        self._variances = self._start.copy()
        self.steps: list[Step] = []
        self._tabulate()

    def _tabulate(self) -> None:
        self._deviations: dict[str, float] = dict(
            zip(self._names, np.sqrt(self._variances).tolist(), strict=True)
        )

    def __getitem__(self, name: str) -> float:
        """Return a source's standard deviation."""
        return self._deviations[name]

    def variances(self, exposures: Array) -> Array:
        """Return the variance of each row."""
        variances: Array = self._rows.dot(self._variances[self._sources] * exposures)
        return variances

    def fix(self, name: str, deviation: float) -> None:
        """Give a source this size for good."""
        row = self._names[name]
        self._variances[row] = self._least[row] = self._most[row] = deviation * deviation
        self._tabulate()

    def restart(self, *names: str) -> None:
        """Go back to the first guesses of some sources."""
        for name in names:
            self._variances[self._names[name]] = self._start[self._names[name]]
        self._tabulate()

    def learn(self) -> None:
        """Revise the variances from the steps that have been kept, and drop those."""
        exposures, *matrices = map(np.array, zip(*self.steps, strict=True))
        self.steps = []
        scores, variances = smooth(*matrices)
        seen, expected = (
            self._variances * np.bincount(self._sources, (each @ self._rows * exposures).sum(0))
            for each in (scores**2, variances)
        )
        growth = 1 + (seen - expected) / np.maximum(expected + INERTIA, expected / LARGEST_SHARE)
        self._variances = np.clip(
            self._variances * np.minimum(growth, LARGEST_GROWTH), self._least, self._most
        )
        self._tabulate()


def smooth(
    transition: Array, slope: Array, gain: Array, inverse: Array, innovation: Array
) -> tuple[Array, Array]:
    """Return r and the diagonal of N for each step and row.

    A step's noises d make the innovation C d, and leave the next step an error T d. So, backwards,
    r = C' innovation / S + T' r and N = C' C / S + T' N T.
    """
    steps, measured, moving = slope.shape
    seen = np.concatenate([slope, np.broadcast_to(np.eye(measured), inverse.shape)], axis=2)
    left = transition[1:] @ (np.eye(moving, moving + measured) - gain @ seen)[:-1]
    weighted = seen.transpose(0, 2, 1) @ inverse
    scores, variances = (weighted @ innovation[:, :, None])[:, :, 0], weighted @ seen
    for step in reversed(range(steps - 1)):
        onward = left[step]
        scores[step] += scores[step + 1, :moving].dot(onward)
        variances[step] += onward.T.dot(variances[step + 1, :moving, :moving]).dot(onward)
    return scores, variances.diagonal(axis1=1, axis2=2)
