"""Start from an earlier run's estimates, and let go of them if the vehicle has changed since."""

from __future__ import annotations

import math

from path_tracker.errors import InputError
from path_tracker.estimation.belief import Belief
from path_tracker.estimation.learning import Learning
from path_tracker.estimation.margins import FIRST_BEND
from path_tracker.estimation.priors import GIVEN
from path_tracker.messages import Estimates
from path_tracker.parameters import Parameters
from path_tracker.parameters.schema import definitions, unknown
from path_tracker.vehicle.model import Calibration

AGEING = 0.1  # share of a cold start's standard deviation that comes back between runs
# More comes back to these. A kerb changes the first, many sensors align their heading anew at power-on,
# and the last takes so long to learn that it is often saved half way.
FICKLE = {'vehicle.steering_offset': 0.4, 'vehicle.heading_offset': 0.6, 'vehicle.pose_ahead': 1.0}
KNOWN = 0.8  # share of that deviation, below which an estimate has been learned
CHANGED = 4.0  # standard deviations that an estimate has to move, to show a change
# These move on an unchanged vehicle too, whenever it is driven harder or more finely than before.
SHAPES = (
    'steering_softening',
    'steering_dead_band',
    'steering_play',
    'inertia_ratio',
    'load_transfer',
    'rear_grip',
)
UNEXPLAINED = 0.03  # rad of steering that show one too
PROBATION = 60.0  # s of driving, after which the usual fading of old evidence is enough
FIRST_BEND_ESTIMATES = ('steering_gain', 'steering_offset')  # that it is slowed down for
NOTE = '{} is not as the calibration has it, so the vehicle is being learned again'


def aged(saved: Estimates, cold: Estimates) -> Estimates:
    """Return the estimates to start from. `cold` are those that there would be with nothing saved."""
    known = definitions(Parameters)
    for name, (value, deviation) in saved.items():
        if name not in cold:
            raise unknown(name, cold)
        if known[name].check(name, value) is None or not deviation >= 0:
            raise InputError(f'the estimate of {name} needs a value and a standard deviation')
    estimates = cold | saved
    for name in (f'vehicle.{each}' for each in Calibration._fields):
        (mean, deviation), (_, widest) = estimates[name], cold[name]
        if deviation == math.inf:  # it was not saved, so the value counts as one that the user gave
            deviation = GIVEN * widest
        if deviation and widest:
            older = math.hypot(deviation, FICKLE.get(name, AGEING) * widest)
            estimates[name] = mean, min(older, max(deviation, widest))
        else:  # it was stated then, or it is now
            estimates[name] = cold[name]
    # The ground may be wetter today, so grip is earned again.
    estimates['vehicle.friction'] = cold['vehicle.friction']
    return estimates


class Probation:
    """Watches the first driving on estimates that were learned before."""

    def __init__(self, belief: Belief, learning: Learning) -> None:
        self._belief, self._learning, self._left = belief, learning, PROBATION
        loaded = {
            n: (each, belief.deviation(n)) for n, each in belief.model.calibration._asdict().items()
        }
        belief.start_from(loaded)
        self._loaded = {
            n: each for n, each in loaded.items() if each[1] < KNOWN * belief.cold_start.of(n)[1]
        }
        if all(name in self._loaded for name in FIRST_BEND_ESTIMATES):
            learning.turned = FIRST_BEND

    def check(self, dt: float) -> list[str]:
        """Return a warning if the vehicle has changed, and make the estimates as unsure as at first."""
        belief, learning = self._belief, self._learning
        if self._left <= 0 or not learning.active:
            return []
        self._left -= dt
        calibration = belief.model.calibration
        moved = [
            f'vehicle.{name}'
            for name, (mean, deviation) in self._loaded.items()
            if name not in SHAPES and abs(getattr(calibration, name) - mean) > CHANGED * deviation
        ]
        if not moved and learning.steering.obeys and abs(learning.steering_error) < UNEXPLAINED:
            return []
        self._left = learning.turned = 0.0
        cold = {name: belief.cold_start.of(name) for name in self._loaded}
        belief.start_from({name: (self._loaded[name][0], cold[name][1]) for name in cold})
        learning.keep()
        return [NOTE.format(moved[0] if moved else 'the steering')]
