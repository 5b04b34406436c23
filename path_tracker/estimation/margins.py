"""What the controllers may count on, given how unsure the estimates are."""

from __future__ import annotations

from typing import NamedTuple

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.learning import Learning

MISFIT_TIME = 30.0  # s per rad; a wrong timing leaves its error times the steering rate unexplained
LONGEST_GUESS = 2.5  # s; more than any dead time plus lag that can be driven
BRIEF_MISFIT = 2.0  # s for which a jump or a slide may keep the steering from obeying
CALMING = 0.3  # s added to the timing's deviation, for each second more
STRETCH = 1.1  # times the fastest steering so far
FIRST_BEND = 1.0  # rad; until it has turned this far, much about a vehicle is unknown
FIRST_BEND_RATE = 0.55  # share of the steering rate that it is planned for
# Share of the tyres' prior that is doubted until then, with a stepping servo.
FIRST_BEND_SLIP = 0.55
HEADROOM, UNSTATED_HEADROOM = 1.5, 1.2  # times the likely rate that the laws may ask for
SIGNIFICANT = 2.0  # standard deviations at which half of an estimate's move is acted on
RATE_MARGIN = 0.8  # standard deviations by which the steering is taken to be slow


class Margins(NamedTuple):
    """The first four are standard deviations."""

    steering_timing: float  # of the steering's dead time plus lag
    drive_timing: float  # and of the drive's
    steering_offset: float
    rear_slip: float
    slack: float  # there is at least this much play and dead band
    steering_rate: float  # that the laws may count on
    planning_rate: float  # the lower one that speeds are planned for, to leave some for corrections
    pose_ahead: float  # as far as it has been shown to differ from its start


def margins(belief: Belief, learning: Learning, stepping: bool) -> Margins:
    """`stepping` says whether the servo moves in steps."""
    if not belief.learns:
        return _frozen(belief, learning)
    planned = rate = _likely_rate(belief, learning.fastest)
    slip = belief.deviation('rear_slip')
    if learning.turned < FIRST_BEND:
        if not learning.was_fast:  # the pose's place and the steering's curve matter in tight bends
            planned *= FIRST_BEND_RATE
        if stepping:  # the size of a step is a guess until a bend has crossed several
            slip = max(slip, FIRST_BEND_SLIP * belief.start.of('rear_slip')[1])
    # Steering that is far slower than believed makes the vehicle weave, and the weaving looks like an
    # override, which teaches nothing. Gentler steering ends that.
    misfit = CALMING * max(learning.misfit_for - BRIEF_MISFIT, 0.0)
    return Margins(
        belief.steering_timing + misfit,
        belief.drive_timing,
        belief.deviation('steering_offset'),
        slip,
        _sure_slack(belief),
        _most(belief, rate),
        planned,
        _shown(belief, 'pose_ahead'),
    )


def _frozen(belief: Belief, learning: Learning) -> Margins:
    """Going slowly would never find out more, so only the steering is made gentle."""
    calibration = belief.model.calibration
    timing = belief.steering_timing
    # A guess that is wrong stays so, and shows only as steering that the model cannot explain.
    timing += min(MISFIT_TIME * learning.worst_error, LONGEST_GUESS)
    rate = _rate(belief, calibration.steering_lock_time - belief.deviation('steering_lock_time'))
    return Margins(
        timing, 0.0, 0.0, 0.0, belief.model.slack, _most(belief, rate), rate, calibration.pose_ahead
    )


def _shown(belief: Belief, name: str) -> float:
    """Return an estimate, drawn back to its start while noise could have moved it that far."""
    start, noise = belief.start.of(name)[0], SIGNIFICANT * belief.deviation(name)
    moved: float = getattr(belief.model.calibration, name) - start
    return start + moved**5 / (moved**4 + noise**4 + 1e-30)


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


def _most(belief: Belief, likely: float) -> float:
    vehicle = belief.model.vehicle
    headroom = HEADROOM if vehicle.max_steering_rate else UNSTATED_HEADROOM
    return min(headroom * likely, vehicle.rate_limit)


def _rate(belief: Belief, lock_time: float) -> float:
    vehicle = belief.model.vehicle
    return min(vehicle.max_steering_angle / max(lock_time, 1e-9), vehicle.rate_limit)
