"""Findings about the steering."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.analysis.findings.evidence import Evidence, Finding, degrees
from path_tracker.estimation.priors import FULL_SIZE
from path_tracker.numerics import clamp

# A sound vehicle has up to so much of each.
SLACK, LEAST_SLACK = 0.012, 0.005  # rad, and the same for the fastest vehicle
SLACK_CORNERING = 0.6  # m/s² that it makes a difference of, between those two
OFFSET = 0.025  # rad
GAIN = 0.13  # share
ASYMMETRY = 0.09  # share
TIMING = 0.3  # s at full size, besides the time to drive half a wheelbase
RATE = 0.5  # share of the stated steering rate, at least
TYRES = 0.001  # rad per m/s² of understeer that may pass for a lower gain
LEARNS = 'This tracker learns it; keep a calibration file, so that it is known from the start.'


def play(run: Evidence) -> Finding:
    (loose, loose_std), (band, band_std) = map(
        run.estimate, ('steering_play', 'steering_dead_band')
    )
    slack, std = loose + 2 * band, min(math.hypot(loose_std, 2 * band_std), loose_std + band_std)
    ordinary = clamp(
        SLACK_CORNERING * run.parameters.vehicle.wheelbase / run.speed**2, LEAST_SLACK, SLACK
    )
    excess = run.excess(slack, std, ordinary) * (not run.estimate('steering_step')[0])
    return Finding(
        'play',
        run.steered(excess / 2),
        f'The steering has {degrees(slack)} of play.',
        f'Each time that the command turns back, it moves {degrees(slack, std)} before the wheels follow.',
        'Look for a valve or servo that sticks, and then for loose joints.'
        if 2 * band > loose
        else 'Tighten or replace the joints of the linkage.',
    )


def steps(run: Evidence) -> Finding:
    size = run.estimate('steering_step')[0]
    return Finding(
        'steering_steps',
        run.steered(size / 2),
        f'The steering moves in steps of {degrees(size)}.',
        'The turning of the vehicle fits a staircase of the command better than the command itself.',
        "Raise the resolution of the servo's signal, or lower the dead band of its controller.",
    )


def offset(run: Evidence) -> Finding:
    angle, std = run.estimate('steering_offset')
    side = 'left' if angle > 0 else 'right'
    return Finding(
        'steering_offset',
        run.steered(run.excess(angle, std, OFFSET)) * run.learned,
        f'The steering is {degrees(angle)} out of trim, to the {side}.',
        f'At a command of zero the wheels point {degrees(angle, std)} {side}.',
        f'Trim it in the base. {LEARNS}',
    )


def gain(run: Evidence) -> Finding:
    """The gain counts at the angles that were driven, where its parts cannot stand in for one another."""
    (centre, std), softening = (
        run.estimate('steering_gain'),
        run.estimate('steering_softening')[0],
    )
    angles = np.abs(run.fit.trace.steps.servo[run.moving])
    angle = float(np.sqrt(np.sum(angles**4) / (np.sum(angles**2) + 1e-12)))
    share = centre / (1 + softening * (angle / run.parameters.vehicle.max_steering_angle) ** 2)
    speed_squared = np.average(
        run.fit.trace.steps.speed[run.moving] ** 2, weights=angles**2 + 1e-12
    )
    std = math.hypot(std, TYRES * speed_squared / run.parameters.vehicle.wheelbase * (share < 1))
    excess = run.excess(share - 1, std, GAIN) * (not run.assumed)
    return Finding(
        'steering_gain',
        run.steered(excess * run.angle) * run.learned,
        f'The vehicle turns {abs(share - 1):.0%} {"more" if share > 1 else "less"} than it is told to.',
        f'At commands of about {degrees(angle)}, the wheels turn {share:.2f} ± {std:.2f} times as far.',
        f"Check vehicle.wheelbase, and the scale of the base's steering. {LEARNS}",
    )


def asymmetry(run: Evidence) -> Finding:
    share, std = run.estimate('steering_asymmetry')
    more, less = ('left', 'right') if share > 0 else ('right', 'left')
    return Finding(
        'steering_asymmetry',
        run.steered(run.excess(share, std, ASYMMETRY) * run.angle) * run.learned,
        f'The vehicle turns more to the {more} than to the {less}.',
        f'The gain is {abs(share):.0%} ± {std:.0%} above its mean that way, and as far below it the other.',
        f'Centre the servo arm or the linkage. {LEARNS}',
    )


def slow(run: Evidence) -> Finding:
    wheelbase, (delay, std) = run.parameters.vehicle.wheelbase, run.estimate('steering_delay')
    ordinary = TIMING * min(wheelbase / FULL_SIZE, 1.0) ** 0.25 + wheelbase / 2 / run.speed
    return Finding(
        'slow_steering',
        run.late(run.excess(run.timing, std, ordinary)),
        f'The steering takes {run.timing:.2f} s to answer, in which the vehicle drives '
        f'{run.timing * run.speed:.1f} m.',
        f'Its dead time is {delay:.2f} s and its lag {run.timing - delay:.2f} s.'
        + (
            ''
            if run.fit.timed
            else ' With no twist to compare it with, a late pose looks the same.'
        ),
        'Look for a filter, a queue or a slow link between the command and the wheels, or drive more slowly.',
    )


def rate(run: Evidence) -> Finding | None:
    vehicle, (lock_time, std) = run.parameters.vehicle, run.estimate('steering_lock_time')
    if not (vehicle.max_steering_rate and lock_time):
        return None
    real, stated = vehicle.max_steering_angle / lock_time, vehicle.max_steering_rate
    soonest = vehicle.max_steering_angle / stated
    excess = run.excess(lock_time - soonest, std, soonest / RATE - soonest)
    busy = np.mean(np.abs(run.steering_rates) > RATE * real)
    return Finding(
        'steering_rate',
        run.steered(excess / lock_time * run.angle * math.sqrt(busy)),
        f'The steering turns at {real:.2g} rad/s at most, but {stated:g} rad/s is stated.',
        f'It was near that limit for {busy:.0%} of the driving.',
        f"Check the servo's supply or the oil flow, or set vehicle.max_steering_rate to {real:.2g}.",
    )


RULES = play, steps, offset, gain, asymmetry, slow, rate
