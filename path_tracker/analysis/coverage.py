"""Say what a run could not show, and what to drive next."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.analysis.fitting import Fit
from path_tracker.formats.log import Log

SHOWN = 0.75  # share of its first standard deviation, below which a run has shown an estimate


class Exercise(NamedTuple):
    subject: str
    names: tuple[str, ...]  # of the estimates that have to be shown
    advice: str


# fmt: off
EXERCISES = (
    Exercise("the steering's trim and the heading's mounting", ('steering_offset', 'heading_offset'),
             'Drive a long straight.'),
    Exercise("the steering's timing", ('steering_delay', 'steering_time_constant'),
             'Weave left and right, at an uneven pace.'),
    Exercise("the steering's play", ('steering_play',),
             'Drive a straight with many small corrections.'),
    Exercise("the steering's curve", ('steering_gain', 'steering_asymmetry', 'steering_softening'),
             'Slowly drive wide circles and circles at full lock, each way.'),
    Exercise("the steering's top rate", ('steering_lock_time',),
             'At walking pace, swing the steering from lock to lock as fast as it goes.'),
    Exercise("the tyres' slip", ('understeer', 'rear_slip'),
             'Drive bends at the speed that the vehicle will work at. A slow one can do without.'),
    Exercise("the tyres' grip", ('tyre_saturation',),
             'Only a racer needs it: corner hard, where there is room to slide.'),
    Exercise("the drive's response", ('speed_delay', 'speed_time_constant', 'speed_gain'),
             'Speed up and slow down in steps, and hold each speed for a few seconds.'),
    Exercise("the pose's age", ('pose_delay',),
             'Weave at a good speed.'),
)
# fmt: on
NEEDS_TWIST = (
    'It shows only against a measured twist. Until then it counts as dead time, which does no harm.'
)
NEEDS_SPEED = 'Pedals ask for no speed, so the tracker learns this itself when it drives.'


def is_shown(result: Fit, name: str) -> bool:
    """What is stated or not there has no deviation, and counts as shown."""
    deviation, first = result.estimates[name][1], result.cold[name][1]
    return name == 'vehicle.friction' or deviation <= SHOWN * (first or math.inf)


def missing(result: Fit, log: Log) -> list[Exercise]:
    exercises = []
    for exercise in EXERCISES:
        names = (f'vehicle.{each}' for each in exercise.names)
        if unshown := tuple(name for name in names if not is_shown(result, name)):
            advice = exercise.advice
            if 'pose_delay' in exercise.names and not result.timed:
                advice = NEEDS_TWIST
            elif 'speed_gain' in exercise.names and np.isnan(log.commands.speed).all():
                advice = NEEDS_SPEED
            exercises.append(Exercise(exercise.subject, unshown, advice))
    return exercises
