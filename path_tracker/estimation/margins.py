"""What the controllers may count on, given how unsure the estimates are."""

from __future__ import annotations

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.learning import Learning

MISFIT_TIME = 30.0  # s per rad; a wrong timing leaves its error times the steering rate unexplained
LONGEST_GUESS = 2.5  # s; more than any dead time plus lag that can be driven
STRETCH = 1.1  # times the fastest steering so far
RATE_MARGIN = 0.8  # standard deviations by which the steering is taken to be slow


def timing_deviation(belief: Belief, learning: Learning) -> float:
    """Return the standard deviation of the steering's dead time plus lag."""
    deviation = belief.deviation_of_sum('steering_delay', 'steering_time_constant')
    if belief.learns:
        return deviation
    # A frozen guess that is wrong stays so, and shows only as steering that the model cannot explain.
    return deviation + min(MISFIT_TIME * learning.worst_error, LONGEST_GUESS)


def sure_slack(belief: Belief) -> float:
    """Return how much play and dead band there is at least. Their sum is often known before either."""
    slack, calibration = belief.model.slack, belief.model.calibration
    if not belief.learns:
        return slack
    play = max(calibration.steering_play - belief.deviation('steering_play'), 0.0)
    band = max(calibration.steering_dead_band - belief.deviation('steering_dead_band'), 0.0)
    together = slack - belief.deviation_of_sum('steering_play', 'steering_dead_band')
    return float(max(play + 2 * band, together))


def steering_rate(belief: Belief, learning: Learning) -> float:
    """Return the rate at which the steering is likely to be able to turn, within its limit."""
    vehicle, time = belief.model.vehicle, belief.model.calibration.steering_lock_time
    doubt = belief.deviation('steering_lock_time')
    lock, quickest = vehicle.max_steering_angle, vehicle.max_steering_angle / vehicle.rate_limit
    if not belief.learns:  # going slowly would never find out more
        return float(lock / max(time - doubt, quickest))
    # An estimate may drift up without proof, so count on little more than has been seen.
    mean, deviation = belief.start.of('steering_lock_time')
    shown = max(lock / max(mean + RATE_MARGIN * deviation, quickest), STRETCH * learning.fastest)
    return float(min(lock / max(time + RATE_MARGIN * doubt, quickest), shown))
