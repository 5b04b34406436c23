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
from path_tracker.numerics import clamp


class Tail(NamedTuple):
    names: tuple[str, ...]  # of the states that are judged together
    factors: tuple[float, ...]  # how many times wider each later prior is
    rejection: float  # standard deviations of evidence that end a prior
    plausible: Callable[[Belief], bool]  # nothing else is the likelier cause
    hidden: Callable[[Belief], bool] = lambda _: False  # another estimate may have taken it up


def _crabs(belief: Belief) -> bool:
    """Until the vehicle turns, a slide looks just like a heading sensor that is askew."""
    moved = belief.model.calibration.heading_offset - belief.start.of('heading_offset')[0]
    return bool(CRAB[0] < abs(moved) < CRAB[1]) and belief.deviation('heading_offset') < SETTLED


def _is_not_slip(belief: Belief) -> bool:
    """Tyre slip looks like a pose behind the rear axle, and so a pose ahead can cancel a wrong slip."""
    calibration, (mean, deviation) = belief.model.calibration, belief.start.of('rear_slip')
    if calibration.pose_ahead > 0:
        return bool(calibration.rear_slip < mean + deviation)
    return belief.is_slow


TAILS = (
    Tail(('heading_offset',), (1.8, 4.0), 2.0, lambda _: True),
    # A fast vehicle that drifts is being pushed, rather than sliding.
    Tail(('slope_x', 'slope_y'), (8.0,), 2.0, lambda belief: belief.is_slow, _crabs),
    # A wrong value of this one jerks the steering, so it needs more proof.
    Tail(('pose_ahead',), (6.0,), 2.4, _is_not_slip),
)
CRAB = 0.035, 0.085  # rad; most sensors are mounted better, and most slopes slide less
SETTLED = 0.016  # rad; the heading offset is known as well as a straight can show it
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
        self._earned = [0] * len(TAILS)  # widenings, which are made again if they are undone

    def check(self, sideways: float, dt: float) -> None:
        """`sideways` is the innovation across the vehicle, in standard deviations."""
        belief, slow = self._belief, self._belief.is_slow
        share = dt / (DRIFT_TIME + dt)
        self._drift += share * (clamp(sideways, -DRIFT, DRIFT) - self._drift)
        if slow and self._drift**2 * (2 - share) / share > DRIFT**2:  # it is on other ground
            belief.widen({'slope_x': NEW_SLOPE, 'slope_y': NEW_SLOPE})
            self._drift = 0.0
        self._waited += dt
        if self._waited >= PERIOD:
            for index, tail in enumerate(TAILS):
                self._rested[index] += self._waited
                if tail.plausible(belief):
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
        rejected = seen > 0 and moved > tail.rejection**2 * max(seen, LEAST_SEEN * prior)
        wider = tail.factors[count] ** 2 * prior
        if count < self._earned[index]:  # it was undone, and the same jump might be undone again
            belief.widen(dict.fromkeys(tail.names, math.sqrt(wider - prior)))
        elif rejected or (not count and tail.hidden(belief)):
            for row in rows:
                kalman.widen_prior(row, mean, prior, wider)
            belief.refresh()
            self._earned[index] = count + 1
        else:
            return
        belief.widenings[name], self._rested[index] = count + 1, 0.0
