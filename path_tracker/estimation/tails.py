"""Priors with heavy tails, for faults that most vehicles lack and a few have badly.

One wide prior would let noise steer every sound vehicle, and one narrow prior would take too long over
a real fault. So each starts narrow, and is exchanged for a wide one when the evidence rejects it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from path_tracker.estimation import priors
from path_tracker.estimation.belief import STATE, Belief
from path_tracker.numerics import GRAVITY, clamp


class Tail(NamedTuple):
    factors: tuple[float, ...]  # how many times wider each later prior is
    rejection: float  # standard deviations of evidence that end a prior


# By the states that are judged together. A wrong pose_ahead jerks the steering, so it needs more proof.
TAILS = {
    ('heading_offset',): Tail((1.8, 4.0), 2.0),
    ('slope_x', 'slope_y'): Tail((8.0,), 2.0),
    ('pose_ahead',): Tail((4.0, 2.0), 3.0),
}
_ROWS = {names: [STATE[name] for name in names] for names in TAILS}
SLOW = 2.0  # Froude number, v² / (g L); a faster vehicle that drifts is being pushed, not sliding
DRIFT, DRIFT_TIME = 5.0, 0.7  # standard deviations and s of drifting aside that mean a new slope
NEW_SLOPE = 0.03  # its standard deviation
REST = 0.4  # s between two widenings, so that one burst of noise cannot cause both
LEAST_SEEN = 0.1  # share of a prior's variance that the evidence is taken to have removed, at least


class Tails:
    def __init__(self, belief: Belief) -> None:
        self._belief = belief
        self._rested = dict.fromkeys(TAILS, math.inf)  # s since it was last widened
        self._drift = 0.0
        self._widened = dict.fromkeys(TAILS, 0)  # how often

    def check(self, sideways: float, dt: float) -> None:
        """`sideways` is the innovation across the vehicle, in standard deviations."""
        belief, kalman = self._belief, self._belief.filter
        slow = belief.motion.speed**2 < SLOW * GRAVITY * belief.model.vehicle.wheelbase
        share = dt / (DRIFT_TIME + dt)
        self._drift += share * (clamp(sideways, -DRIFT, DRIFT) - self._drift)
        if (
            slow and self._drift**2 * (2 - share) / share > DRIFT**2
        ):  # it has driven onto other ground
            belief.widen({'slope_x': NEW_SLOPE, 'slope_y': NEW_SLOPE})
            self._drift = 0.0
        for names, (factors, rejection) in TAILS.items():
            count, rows = self._widened[names], _ROWS[names]
            mean, deviation = (0.0, priors.SLOPE) if len(names) > 1 else belief.start.of(names[0])
            moved = sum([(kalman.mean.item(row) - mean) ** 2 for row in rows])
            self._rested[names] += dt
            if not moved:  # it has started again
                self._widened[names] = 0
            elif (
                count < len(factors) and self._rested[names] > REST and self._plausible(names, slow)
            ):
                prior = (deviation * math.prod(factors[:count])) ** 2
                # Under the prior, the mean moves by as much variance as the estimate loses.
                seen = sum([prior - kalman.covariance.item(row, row) for row in rows])
                if seen > 0 and moved > rejection**2 * max(seen, LEAST_SEEN * prior):
                    self._widened[names], self._rested[names] = count + 1, 0.0
                    for row in rows:
                        kalman.widen_prior(row, mean, prior, factors[count] ** 2 * prior)
                    belief.refresh()

    def _plausible(self, names: tuple[str, ...], slow: bool) -> bool:
        """Tyre slip looks like a slope to a fast vehicle, and like a pose behind the rear axle."""
        if 'pose_ahead' in names:
            return bool(slow or self._belief.model.calibration.pose_ahead > 0)
        return slow or 'slope_x' not in names
