"""Priors with heavy tails, for faults that most vehicles lack and a few have badly.

One wide prior would let noise steer every sound vehicle, and one narrow prior would take too long over
a real fault. So each starts narrow, and is exchanged for a wide one when the evidence rejects it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from path_tracker.estimation import priors
from path_tracker.estimation.belief import STATE, Belief
from path_tracker.numerics import GRAVITY, clamp
from path_tracker.vehicle.model import Calibration


class Tail(NamedTuple):
    names: tuple[str, ...]  # of the states that are judged together
    factors: tuple[float, ...]  # how many times wider each later prior is
    rejection: float  # standard deviations of evidence that end a prior
    # Tyre slip looks like a slope to a fast vehicle, and like a pose behind the rear axle.
    shows_at_speed: Callable[[Calibration], bool]


TAILS = (
    Tail(('heading_offset',), (1.8, 4.0), 2.0, lambda _: True),
    Tail(('slope_x', 'slope_y'), (8.0,), 2.0, lambda _: False),
    # A wrong value of this one jerks the steering, so it needs more proof.
    Tail(('pose_ahead',), (4.0, 2.0), 3.0, lambda calibration: calibration.pose_ahead > 0),
)
SLOW = 2.0  # Froude number, v² / (g L); a faster vehicle that drifts is being pushed, not sliding
DRIFT, DRIFT_TIME = 5.0, 0.7  # standard deviations and s of drifting aside that mean a new slope
NEW_SLOPE = 0.03  # its standard deviation
PERIOD = 0.05  # s between looks at the evidence, at least
REST = 0.4  # s between two widenings, so that one burst of noise cannot cause both
LEAST_SEEN = 0.1  # share of a prior's variance that the evidence is taken to have removed, at least


class Tails:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        self._drift = self._waited = 0.0
        self._rested = [math.inf] * len(TAILS)  # s since each was last widened

    def check(self, sideways: float, dt: float) -> None:
        """`sideways` is the innovation across the vehicle, in standard deviations."""
        belief = self._belief
        slow = belief.motion.speed**2 < SLOW * GRAVITY * belief.model.vehicle.wheelbase
        share = dt / (DRIFT_TIME + dt)
        self._drift += share * (clamp(sideways, -DRIFT, DRIFT) - self._drift)
        if slow and self._drift**2 * (2 - share) / share > DRIFT**2:  # it is on other ground
            belief.widen({'slope_x': NEW_SLOPE, 'slope_y': NEW_SLOPE})
            self._drift = 0.0
        self._waited += dt
        if self._waited >= PERIOD:
            for index, tail in enumerate(TAILS):
                self._rested[index] += self._waited
                if slow or tail.shows_at_speed(belief.model.calibration):
                    self._test(index, tail)
            self._waited = 0.0

    def _test(self, index: int, tail: Tail) -> None:
        belief, kalman, name = self._belief, self._belief.filter, tail.names[0]
        count = belief.widenings.get(name, 0)
        if count == len(tail.factors) or self._rested[index] < REST:
            return
        rows = [STATE[each] for each in tail.names]
        mean, first = belief.start.of(name) if name in priors.PRIORS else (0.0, priors.SLOPE)
        prior = (first * math.prod(tail.factors[:count])) ** 2
        # Under the prior, the mean moves by as much variance as the estimate loses.
        moved = sum((kalman.mean.item(row) - mean) ** 2 for row in rows)
        seen = sum(prior - kalman.covariance.item(row, row) for row in rows)
        if seen > 0 and moved > tail.rejection**2 * max(seen, LEAST_SEEN * prior):
            belief.widenings[name], self._rested[index] = count + 1, 0.0
            for row in rows:
                kalman.widen_prior(row, mean, prior, tail.factors[count] ** 2 * prior)
            belief.refresh()
