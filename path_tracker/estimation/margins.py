"""What the controllers may count on, given how unsure the estimates are."""

from __future__ import annotations

from typing import NamedTuple

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.learning import Learning

MISFIT_TIME = 30.0  # s per rad; a wrong timing leaves its error times the steering rate unexplained
LONGEST_GUESS = 2.5  # s; more than any dead time plus lag that can be driven
STRETCH = 1.1  # times the fastest steering so far
RATE_MARGIN = 0.8  # standard deviations by which the steering is taken to be slow


class Margins(NamedTuple):
    steering_timing: float  # the standard deviation of the steering's dead time plus lag
    drive_timing: float  # and of the drive's
    slack: float  # there is at least this much play and dead band
    steering_rate: float  # at which the steering is likely to be able to turn, within its limit


def margins(belief: Belief, learning: Learning) -> Margins:
    timing = belief.deviation_of_sum('steering_delay', 'steering_time_constant')
    if belief.learns:
        drive = belief.deviation_of_sum('speed_delay', 'speed_time_constant')
        return Margins(timing, drive, _sure_slack(belief), _likely_rate(belief, learning.fastest))
    # A frozen guess that is wrong stays so, and shows only as steering that the model cannot explain.
    timing += min(MISFIT_TIME * learning.worst_error, LONGEST_GUESS)
    # Going slowly would never find out more, so the rate is taken to be on the quick side.
    time = belief.model.calibration.steering_lock_time - belief.deviation('steering_lock_time')
    return Margins(timing, 0.0, belief.model.slack, _rate(belief, time))


def _sure_slack(belief: Belief) -> float:
    """The sum of play and dead band is often known before either."""
    calibration = belief.model.calibration
    play = max(calibration.steering_play - belief.deviation('steering_play'), 0.0)
    band = max(calibration.steering_dead_band - belief.deviation('steering_dead_band'), 0.0)
    together = belief.model.slack - belief.deviation_of_sum('steering_play', 'steering_dead_band')
    return float(max(play + 2 * band, together))


def _likely_rate(belief: Belief, fastest: float) -> float:
    """An estimate may drift up without proof, so count on little more than has been seen."""
    start, deviation = belief.start.of('steering_lock_time')
    shown = max(_rate(belief, start + RATE_MARGIN * deviation), STRETCH * fastest)
    time = belief.model.calibration.steering_lock_time
    return min(_rate(belief, time + RATE_MARGIN * belief.deviation('steering_lock_time')), shown)


def _rate(belief: Belief, lock_time: float) -> float:
    vehicle = belief.model.vehicle
    return min(vehicle.max_steering_angle / max(lock_time, 1e-9), vehicle.rate_limit)
