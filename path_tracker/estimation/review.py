"""Keep the calibration open to correction, and warn of an estimate that sits at its bound."""

from __future__ import annotations

import numpy as np

from path_tracker.estimation.belief import MOVING, STATE, Belief
from path_tracker.estimation.priors import PRIORS
from path_tracker.numerics import Array
from path_tracker.vehicle.model import Calibration

MEMORY = 20.0  # s in which old evidence fades, so that a changed load or a mistake is put right
MOST_FADING = 0.1  # share of the prior's variance that comes back in that time, at most
STALE = 0.3  # share of an estimate's squared move that is added to its variance: its slopes changed
JITTER = 1e-14 * np.eye(len(STATE))  # lets the covariance be inverted when a state is known exactly
SLOW = STATE['slope_x']  # the first state that can stand in for a calibration
NEAR_BOUND = 0.1  # standard deviations of the prior
PINNED = 4  # reviews in a row at a bound, before a warning


class Review:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        self.taught = np.zeros(len(STATE))  # s for which each state has been free since the last
        self._pinned: dict[str, int] = {}
        self.keep()

    def keep(self) -> None:
        """Do not count the moves so far as learning."""
        self._last = self._belief.filter.mean[MOVING:].copy()

    def run(self) -> list[str]:
        """Return any new warnings."""
        mean, taught = self._belief.filter.mean[MOVING:], self.taught[MOVING:]
        self._fade(mean, taught)
        warnings = self._warn(mean, taught)
        self.taught[:] = 0.0
        self.keep()
        return warnings

    def _fade(self, mean: Array, taught: Array) -> None:
        kalman, start = self._belief.filter, self._belief.start
        # An estimate far from its start shows that the prior was too narrow.
        widest = start.typical**2 + (0.5 * (mean - start.mean)) ** 2
        room = np.maximum(widest - kalman.covariance.diagonal()[MOVING:], 0.0)
        # Fade only what is known of each estimate alone, or states that can stand in for one another
        # would drift apart.
        information = np.linalg.inv((kalman.covariance + JITTER)[SLOW:, SLOW:])
        alone = 1 / np.abs(information.diagonal()[MOVING - SLOW :])
        fading = np.minimum(alone, MOST_FADING * widest) / MEMORY + start.drift**2
        moved = mean - self._last
        moved[STATE['heading_offset'] - MOVING] = 0.0  # it is linear, so its slopes never change
        growth = fading * taught + STALE * moved**2
        kalman.covariance = (kalman.covariance + kalman.covariance.T) / 2
        kalman.covariance[MOVING:, MOVING:] += np.diag(np.minimum(growth, room))

    def _warn(self, mean: Array, taught: Array) -> list[str]:
        start, warnings = self._belief.start, []
        margin = NEAR_BOUND * start.typical
        high, low = mean > start.high - margin, mean < start.low + margin
        for row in np.flatnonzero(taught).tolist():
            name = Calibration._fields[row]
            count, prior = self._pinned.get(name, 0), PRIORS[name]
            if count < PINNED:
                pinned = prior.cause and (high[row] or (low[row] and prior.either_way))
                self._pinned[name] = count + 1 if pinned else 0
                if self._pinned[name] == PINNED:
                    warnings.append(
                        f'vehicle.{name} is at its bound, {mean[row]:.3g}: probably {prior.cause}'
                    )
        return warnings
