"""What the controllers may count on, given how unsure the estimates are."""

from __future__ import annotations

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.priors import PRIORS

LONGEST_GUESS = 1.8  # s of dead time plus lag that frozen guesses have to stay stable with
RATE_MARGIN = 0.8  # standard deviations by which the steering is taken to be slow


def timing_deviation(belief: Belief) -> float:
    """Return the standard deviation of the steering's dead time plus lag."""
    names = 'steering_delay', 'steering_time_constant'
    deviation = belief.deviation_of_sum(*names)
    if belief.learns:
        return deviation
    # A guess that is frozen stays one, and knowing one of the two does not make up for the other.
    unknown = max(belief.deviation(name) / PRIORS[name].deviation for name in names)
    return max(deviation, LONGEST_GUESS * (2 * min(unknown, 1.0) - 1))


def sure_slack(belief: Belief) -> float:
    """Return how much play and dead band there is at least. Their sum is often known before either."""
    slack, calibration = belief.model.slack, belief.model.calibration
    if not belief.learns:
        return slack
    play = max(calibration.steering_play - belief.deviation('steering_play'), 0.0)
    band = max(calibration.steering_dead_band - belief.deviation('steering_dead_band'), 0.0)
    together = slack - belief.deviation_of_sum('steering_play', 'steering_dead_band')
    return float(max(play + 2 * band, together))


def steering_rates(belief: Belief) -> tuple[float, float]:
    """Return the least and the most at which the steering is likely to be able and allowed to turn."""
    vehicle, time = belief.model.vehicle, belief.model.calibration.steering_lock_time
    doubt = belief.deviation('steering_lock_time')
    lock, quickest = vehicle.max_steering_angle, vehicle.max_steering_angle / vehicle.rate_limit
    most = lock / max(time - doubt, quickest)
    if not belief.learns:  # going slowly would never find out more
        return most, most
    return lock / max(time + RATE_MARGIN * doubt, quickest), most
