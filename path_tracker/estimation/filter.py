"""A Kalman filter for any model, which is a plain function over columns of states.

Its sigma points lie either side of the mean along each state, one standard deviation out. The slopes
between them take the place of Jacobians (a central-difference filter). So nothing is derived by hand,
and kinks such as play or an unknown dead time are averaged over what is not known about them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from path_tracker.numerics import Array

# Gives a column of results for each column of states. It is always passed `Filter.points`.
Function = Callable[[Array], Array]

FARTHEST = 1.5  # standard deviations of a new prior to which `widen_prior` may move a state
SMALLEST_SPREAD = 1e-5  # a state that is known exactly still needs a slope


_identity = cache(np.identity)


class Linear(NamedTuple):
    """A function near the mean."""

    value: Array
    slope: Array  # a column for each state
    missed: Array  # the covariance of what those slopes miss at the sigma points


class Expectation(NamedTuple):
    """What the filter expects of some measurements, but for their noise."""

    value: Array
    slope: Array  # H
    cross: Array  # H P
    covariance: Array  # H P H'


class Filter:
    """The first states move, and any that the model returns no row for are its constants.

    The mean stays from `low` to `high`. Sigma points go at most half way to `floor`, where the model
    would break down: a time constant must stay positive, for instance.
    """

    def __init__(self, mean: Array, covariance: Array) -> None:
        self.mean, self.covariance = mean, covariance
        size = len(mean)
        self.low, self.floor = np.full((2, size), -np.inf)
        self.high = np.full(size, np.inf)
        self.projected = np.zeros(size)  # 1 where a bound is knowledge, rather than a safeguard
        self.uncertain = np.ones(size)  # 0 for a state that is taken at its word
        self.points = np.empty((size, 1 + 2 * size))  # the mean, those above it, and those below
        diagonal = 2 * size + 2
        self._above = self.points.reshape(-1)[1::diagonal]
        self._below = self.points.reshape(-1)[1 + size :: diagonal]

    def linearise(self, function: Function) -> Linear:
        """Run a function on the sigma points. Its slopes may serve for a few steps."""
        mean, size = self.mean, len(self.mean)
        spread = np.minimum(np.sqrt(self.covariance.diagonal()), (mean - self.floor) * 0.5)
        spread += SMALLEST_SPREAD
        step = spread * self.uncertain
        self.points[:] = mean[:, None]
        self._above += step
        self._below -= step
        results = function(self.points)
        changes = results[:, 1:] - results[:, :1]
        above, below = changes[:, :size], changes[:, size:]
        bend = (above + below) * 0.5
        return Linear(results[:, 0], (above - below) * (0.5 / spread), bend.dot(bend.T))

    def predict(self, move: Linear, noise: Array, persistence: float = 0.0) -> None:
        """x = f(x) and P = F P F' + Q, where Q is diagonal.

        What the slopes miss of a curved f is noise too. Being much the same from step to step, it adds
        up faster than white noise does, so it is counted `persistence` times.
        """
        moved, slope, missed = move
        count, covariance = len(moved), self.covariance
        self.mean[:count] = moved
        rows = slope.dot(covariance)
        corner = rows.dot(slope.T) + missed * persistence
        corner.reshape(-1)[:: count + 1] += noise
        covariance[:count], covariance[:, :count] = rows, rows.T
        covariance[:count, :count] = (corner + corner.T) * 0.5

    def expect(self, value: Array, slope: Array) -> Expectation:
        cross = slope.dot(self.covariance)
        return Expectation(value, slope, cross, cross.dot(slope.T))

    def update(
        self, expected: Expectation, innovation: Array, noise: Array, free: Array
    ) -> tuple[Array, Array]:
        """K = P H' / S, x += K × innovation and P -= K H P, where S = H P H' + R. Return K and 1 / S.

        `noise` is the diagonal of R. States where `free` is 0 keep their value and their variance,
        which still counts against the measurement (Schmidt's filter).
        """
        identity = _identity(len(noise))
        _, inverse, failed = dposv(expected.covariance + identity * noise, identity)
        if failed:
            raise FloatingPointError('the covariance is no longer positive')
        gain = expected.cross.T.dot(inverse)
        self.covariance -= gain.dot(expected.cross) * np.maximum(free[:, None], free)
        mean = self.mean + gain.dot(innovation) * free
        self.mean = self._bounded(mean)
        # What a state cannot explain past its bound, the correlated ones have to.
        excess = (mean - self.mean) * self.projected
        if np.count_nonzero(excess):
            mean -= self.covariance.dot(excess / (self.covariance.diagonal() + 1e-14)) * free
            self.mean = self._bounded(mean)
        return gain, inverse

    def _bounded(self, mean: Array) -> Array:
        bounded: Array = np.minimum(np.maximum(mean, self.low), self.high)
        return bounded

    def widen_prior(self, row: int, mean: float, before: float, after: float) -> None:
        """Make the belief what it would be had this state's prior had the variance `after`.

        That takes back part of a measurement, which is an update with a negative variance.
        """
        column = self.covariance[row].copy()
        variance, moved = column.item(row), abs(self.mean.item(row) - mean)
        # The variance may have grown since the prior, so keep the result plausible under the new one.
        most = max(min(after / before, FARTHEST * after**0.5 / moved if moved else np.inf), 1.0)
        taken = min(1 / before - 1 / after, (1 - 1 / most) / variance)
        gain = column * (taken / (1 - taken * variance))
        self.covariance += np.outer(gain, column)
        self.mean = self._bounded(self.mean + gain * (self.mean.item(row) - mean))

    def reset(self, rows: list[int], mean: Array, covariance: Array) -> None:
        """Give some states a new belief, independent of the others."""
        self.mean[rows] = mean
        self.covariance[rows] = self.covariance[:, rows] = 0.0
        self.covariance[np.ix_(rows, rows)] = covariance
