"""Check that the heading, the steering, the wheelbase, the stamps and the frames agree with one another.

The estimator takes these for granted, so the checks do without it. They compare short windows of the
raw readings with the commands.
"""

from __future__ import annotations

import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from path_tracker.analysis.windows import (
    DRIVEN,
    FEWEST,
    SURE,
    Response,
    Windows,
    find_windows,
    response,
)
from path_tracker.estimation.monitor import EARLIEST, SHORTEST_TIMEOUT
from path_tracker.formats.log import Log
from path_tracker.parameters import Parameters

# The length of the mean of unit vectors that point roughly one way, and just one way.
STEADY, STRAIGHT = 0.8, 0.99
ASKEW = 0.4  # rad; a heading that is further out cannot be learned
WEAKEST, STRONGEST = 0.62, 1.45  # gains that a sound steering has, even near its lock
NO_GAIN = 0.15  # a lower gain is no steering at all
UNDERSTEER = 0.008  # rad per m/s² that sound tyres may add
HARD = 4.0  # m/s² of cornering, past which they may add any amount
TWIST_ERROR = 0.25  # share by which the twist's speed may differ from the pose's
NOT_RADIANS = 0.2  # share of the commands that are past a right angle
WIRING = ('heading', 'steering', 'wheelbase')  # if one is wrong, no estimate can be trusted
EARLY = 0.05  # s by which a stamp may be ahead of its arrival
LONGEST_PERIOD = 0.21  # s between poses
REPEATS = 0.3  # share of the stamps that may fail to advance


class Outcome(str, Enum):
    AGREES = 'ok'
    UNKNOWN = 'not yet known'
    DOUBTFUL = 'doubtful'  # the tracker copes with it
    WRONG = 'WRONG'


class Verdict(NamedTuple):
    subject: str
    outcome: Outcome
    text: str
    remedy: str = ''

    def __str__(self) -> str:
        return f'{self.subject}: {self.outcome.value}. {self.text} {self.remedy}'.rstrip()


def check(log: Log, parameters: Parameters) -> list[Verdict]:
    windows = find_windows(log)
    heading = _heading(windows, parameters)
    if heading.outcome is Outcome.WRONG:
        text = 'It cannot be judged by a wrong heading.'
        steering = [Verdict(each, Outcome.UNKNOWN, text) for each in ('steering', 'wheelbase')]
    elif (
        np.mean(np.abs(log.commands.steering) > math.pi / 2 if len(log.commands.time) else 0)
        > NOT_RADIANS
    ):
        text = f'The steering commands reach {np.abs(log.commands.steering).max():.3g}.'
        steering = [
            Verdict(
                'steering',
                Outcome.WRONG,
                text,
                'They have to be the angle of the wheels, in radians.',
            ),
            Verdict('wheelbase', Outcome.UNKNOWN, 'It shows only with the steering.'),
        ]
    else:
        steering = _steering(response(windows, log.commands), parameters)
    return [heading, *steering, _stamps(log, parameters), _frames(log, windows)]


def is_sound(verdicts: list[Verdict]) -> bool:
    """Whether what is learned meanwhile can be trusted."""
    outcomes = {each.subject: each.outcome for each in verdicts}
    return Outcome.WRONG not in outcomes.values() and outcomes['wheelbase'] is Outcome.AGREES


def _heading(windows: Windows, parameters: Parameters) -> Verdict:
    forwards = windows.distance > 0  # a course over ground turns round in reverse
    rows = forwards if forwards.sum() >= FEWEST else np.ones_like(forwards)
    if rows.sum() < FEWEST:
        return Verdict(
            'heading',
            Outcome.UNKNOWN,
            'It has hardly been driven.',
            f'Drive forwards, at over {DRIVEN:g} m/s.',
        )
    course = np.angle(windows.chord * windows.distance)[rows]
    mean, mirrored = (np.mean(np.exp(1j * (course + side * windows.yaw[rows]))) for side in (-1, 1))
    askew = math.degrees(np.angle(mean))
    # A point ahead of the rear axle moves to the inside of its heading.
    bend = abs(np.mean(windows.turn[rows] / windows.distance[rows])) * parameters.vehicle.wheelbase
    stuck = not windows.turn.any() and abs(mean) < STRAIGHT
    if stuck or abs(mean) < STEADY or abs(mirrored) > (1 + abs(mean)) / 2 + 0.01:
        how = 'turns against' if abs(mirrored) > STEADY and not stuck else 'has little to do with'
        return Verdict(
            'heading',
            Outcome.WRONG,
            f'The heading {how} the direction of travel.',
            'It has to be in the frame of the position, anticlockwise from x, and not a compass bearing.',
        )
    if abs(askew) > 135:
        return Verdict(
            'heading',
            Outcome.WRONG,
            'The vehicle moves backwards from its heading when it is told to go forwards.',
            'The sensor is turned round, or the drive is reversed.',
        )
    if abs(math.radians(askew)) > ASKEW + math.atan(bend):
        return Verdict(
            'heading',
            Outcome.WRONG,
            f'The vehicle moves {abs(askew):.0f}° to the {"left" if askew > 0 else "right"} of its heading.',
            "Give the sensor's mounting in TF, and set odometry.base_frame.",
        )
    return Verdict(
        'heading', Outcome.AGREES, f'The vehicle moves along it, within {abs(askew) + 0.5:.0f}°.'
    )


def _steering(found: Response | None, parameters: Parameters) -> list[Verdict]:
    """Return the verdicts on the steering's sign and on the wheelbase."""
    wheelbase = parameters.vehicle.wheelbase
    gain, error = (
        (found.curvature * wheelbase, found.error * wheelbase) if found else (0.0, math.inf)
    )
    unknown = Verdict('wheelbase', Outcome.UNKNOWN, 'It shows only with the steering.')
    if not found or error > max(SURE * abs(gain), NO_GAIN / 3 * (abs(gain) < NO_GAIN)):
        text = 'The steering has not been moved enough.', 'Drive bends to the left and the right.'
        return [Verdict('steering', Outcome.UNKNOWN, *text), unknown]
    if abs(found.curvature) < found.error / SURE:
        text = (
            'The vehicle does not turn with these commands.',
            'Use the topic that the base obeys, and check that the steering works.',
        )
        return [Verdict('steering', Outcome.WRONG, *text), unknown]
    sign = Verdict('steering', Outcome.AGREES, 'A positive angle turns it left.')
    if gain < 0:
        remedy = (
            'set pedals.invert_steering'
            if parameters.output.type == 'pedals'
            else 'reverse it in the base'
        )
        sign = Verdict(
            'steering',
            Outcome.WRONG,
            'A positive angle turns it right.',
            f'Left has to be positive: {remedy}.',
        )
    implied = 1 / abs(found.curvature)
    text_ = f'It turns like a vehicle of {implied:.3g} m, and {wheelbase:g} m is stated.'
    if wheelbase / STRONGEST < implied < wheelbase / WEAKEST + UNDERSTEER * found.speed**2:
        return [sign, Verdict('wheelbase', Outcome.AGREES, text_)]
    if implied > wheelbase and found.cornering > HARD:
        return [
            sign,
            Verdict(
                'wheelbase',
                Outcome.UNKNOWN,
                'The tyres slipped too much.',
                'Drive some bends slowly.',
            ),
        ]
    scale = 'the command is the angle of the wheels, in radians'
    if parameters.output.type.startswith('twist'):
        scale = 'output.angular_z says what the base takes angular.z for'
    return [
        sign,
        Verdict('wheelbase', Outcome.WRONG, text_, f'Check vehicle.wheelbase, and that {scale}.'),
    ]


def _stamps(log: Log, parameters: Parameters) -> Verdict:
    readings = log.readings
    if len(readings.time) < FEWEST:
        return Verdict('stamps', Outcome.UNKNOWN, 'Hardly any odometry has come.')
    steps, age = np.diff(readings.time), float(np.median(readings.age))
    if (stuck := np.mean(steps <= 0)) > REPEATS:
        text = f'{stuck:.0%} of the stamps repeat or go back.'
        return Verdict(
            'stamps', Outcome.WRONG, text, 'Stamp each pose with the time at which it was measured.'
        )
    period = float(np.median(steps[steps > 0]))
    text = f'Poses come at {1 / period:.3g} Hz'
    if period > LONGEST_PERIOD:
        return Verdict('stamps', Outcome.WRONG, f'{text}.', 'The tracker needs 5 Hz or more.')
    if log.unstamped:
        return Verdict(
            'stamps', Outcome.DOUBTFUL, f'{text}, with no stamps.', 'Their arrivals stand in.'
        )
    if math.isnan(age):
        return Verdict('stamps', Outcome.AGREES, f'{text}.')
    text += f', {abs(age) * 1e3:,.0f} ms {"after" if age >= 0 else "before"} their stamps.'
    if -EARLY < age < (parameters.odometry.timeout or SHORTEST_TIMEOUT):
        return Verdict('stamps', Outcome.AGREES, text)
    outcome = Outcome.DOUBTFUL if abs(age) < EARLIEST else Outcome.WRONG
    return Verdict(
        'stamps', outcome, text, "Check use_sim_time, and that the computers' clocks agree."
    )


def _frames(log: Log, windows: Windows) -> Verdict:
    if log.frame_fault:
        text = f'{log.frame_fault[0].upper()}{log.frame_fault[1:]}.'
        return Verdict('frames', Outcome.WRONG, text, 'Check the names, and that TF joins them.')
    text = f'Poses are in {log.frame or "a frame with no name"}'
    if len(windows.twist) < FEWEST:
        return Verdict('frames', Outcome.UNKNOWN, f'{text}, but it has hardly been driven.')
    if not np.nan_to_num(windows.twist).any():
        return Verdict('frames', Outcome.AGREES, f'{text}, with no twist.')
    if np.nanpercentile(np.abs(windows.twist / windows.distance - 1), 70) > TWIST_ERROR:
        return Verdict(
            'frames',
            Outcome.DOUBTFUL,
            f"{text}, but the twist's speed disagrees with them, so it goes unused.",
            "It should be in m/s, in the odometry's child frame.",
        )
    return Verdict('frames', Outcome.AGREES, f"{text}, and the twist's speed agrees with them.")
