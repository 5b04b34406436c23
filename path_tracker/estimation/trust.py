"""Stop learning about an actuator that does not follow our commands, and take back what it taught."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.estimation.belief import STATE, Belief
from path_tracker.estimation.priors import PRIORS
from path_tracker.numerics import Array, clamp

UNDO = 3.0  # s; uncommanded motion undoes between this and twice this of learning
# Early on it undoes only this share of all that it has driven, or at least so many seconds. The
# priors alone may fit so badly that the actuator would never be trusted again.
UNDO_SHARE, SHORTEST_UNDO = 0.25, 1.5
PROBATION = 1.0  # s for which an actuator has to obey before it is trusted again


class Trust:
    """Whether one actuator follows our commands, and the estimates that rest on that."""

    def __init__(self, belief: Belief, teachers: int, *others: str) -> None:
        self.obeys = True
        self._belief, self._teachers = belief, teachers
        self._names = [name for name, prior in PRIORS.items() if prior.taught_by & teachers]
        self._states = *self._names, *others
        self._rows = [STATE[name] for name in self._states]
        self.keep()
        self.restart_clock()

    def restart_clock(self) -> None:
        self._distrusted_at = self._saved_at = -math.inf

    def _snapshot(self) -> tuple[Array, Array, dict[str, int]]:
        kalman, widenings = self._belief.filter, self._belief.widenings
        covariance = kalman.covariance[np.ix_(self._rows, self._rows)]
        return kalman.mean[self._rows], covariance, {n: widenings.get(n, 0) for n in self._states}

    def keep(self) -> None:
        """Put the present estimates beyond undoing."""
        self._saved = [self._snapshot()] * 2

    def kept(self, name: str) -> tuple[float, float]:
        """Return the mean and the standard deviation that `undo` would give a state."""
        (mean, covariance, _), row = self._saved[0], self._states.index(name)
        return mean.item(row), math.sqrt(abs(covariance.item(row, row)))

    def undo(self) -> None:
        mean, covariance, widenings = self._saved[0]
        self._belief.filter.reset(self._rows, mean, covariance)
        self._belief.widenings.update(widenings)
        self._belief.refresh()
        self._saved[1] = self._saved[0]

    def forget(self) -> None:
        self._belief.reset({name: self._belief.cold_start.of(name) for name in self._names})

    def distrust(self, time: float) -> None:
        if self.obeys:
            self.undo()
            self._belief.take_at_word(self._names, True)  # so that all else shows as unexplained
        self.obeys, self._distrusted_at = False, time

    def teachers(self, time: float, experience: float) -> int:
        """Return the kinds of motion that may teach now, after `experience` seconds of learning."""
        if time < self._distrusted_at + PROBATION:
            return 0
        if not self.obeys:
            self.obeys = True
            self._belief.take_at_word(self._names, False)
        if time > self._saved_at + clamp(UNDO_SHARE * experience, SHORTEST_UNDO, UNDO):
            self._saved, self._saved_at = [self._saved[1], self._snapshot()], time
        return self._teachers
