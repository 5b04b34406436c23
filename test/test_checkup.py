import math
from dataclasses import replace

import numpy as np
import pytest

from path_tracker import State
from path_tracker.analysis import watch
from path_tracker.analysis.checkup import Outcome, check, is_sound
from path_tracker.analysis.watch import Watch
from path_tracker.faults import Fault, Stop
from path_tracker.parameters import schema
from test.runs import PARAMETERS, by_hand

ROUGH = {'position_wander': 0.03, 'yaw_wander': 0.03, 'position_jump': 0.2, 'heading_glitch': 0.5}


def outcomes(log, changes=None):
    verdicts = check(log, schema.updated(PARAMETERS, changes or {}))
    return {each.subject: each for each in verdicts if each.outcome is not Outcome.AGREES}


def slalom(time):
    return 0.3 * math.sin(2.5 * time), 1.0


def to_and_fro(time):
    return 0.3 * math.sin(0.9 * time), 1.0 if time % 10 < 4 else -1.0


@pytest.mark.parametrize(
    'log',
    [
        lambda: by_hand(),
        lambda: by_hand(**ROUGH),
        lambda: by_hand(steering_delay=0.4, steering_time_constant=0.4, steering_play=0.04),
        lambda: by_hand(pose_ahead=0.3, heading_bias=0.3, twist='none'),
        lambda: by_hand(heading='course', rate=5),
        lambda: by_hand(driver=slalom),
        lambda: by_hand(driver=to_and_fro),
    ],
)
def test_a_vehicle_that_is_wired_rightly_passes_however_worn(log):
    assert not outcomes(log())
    assert is_sound(check(log(), PARAMETERS))


@pytest.mark.parametrize('faults', [{}, ROUGH, {'driver': slalom}])
@pytest.mark.parametrize(
    ('column', 'change', 'subject', 'words'),
    [
        ('yaw', lambda yaw: math.pi / 2 - yaw, 'heading', 'compass'),
        ('yaw', lambda yaw: yaw + math.pi, 'heading', 'backwards'),
        ('yaw', lambda yaw: yaw + math.pi / 2, 'heading', 'to the right'),
        ('yaw', np.zeros_like, 'heading', 'little to do'),
        ('steering', np.negative, 'steering', 'turns it right'),
        ('steering', lambda angle: angle / 0.41, 'wheelbase', 'in radians'),
        ('steering', lambda angle: angle / 2, 'wheelbase', 'in radians'),
        ('age', lambda age: age + 1e9, 'stamps', 'use_sim_time'),
        ('age', lambda age: age - 2, 'stamps', 'before their stamps'),
        ('time', lambda time: time // 0.1 * 0.1, 'stamps', 'repeat'),
    ],
)
def test_each_mistake_in_the_wiring_is_named(column, change, subject, words, faults):
    log, part = by_hand(**faults), 'commands' if column == 'steering' else 'readings'
    table = getattr(log, part)
    log = replace(log, **{part: table._replace(**{column: change(getattr(table, column))})})
    (wrong,) = (each for each in outcomes(log).values() if each.outcome is Outcome.WRONG)
    assert wrong.subject == subject
    assert words in str(wrong)
    assert not is_sound(check(log, PARAMETERS))


def test_the_wheelbase_that_it_reports_is_the_real_one():
    text = outcomes(by_hand(steering_gain=1.0), {'vehicle.wheelbase': 2.7})['wheelbase'].text
    assert float(text.split(' of ')[1].split()[0]) == pytest.approx(0.33, rel=0.07)


def test_a_twist_in_the_wrong_frame_and_commands_that_are_not_obeyed_are_noticed():
    log = by_hand()
    readings = log.readings._replace(speed=log.readings.speed * np.cos(log.readings.yaw))
    assert outcomes(replace(log, readings=readings))['frames'].outcome is Outcome.DOUBTFUL
    steady = by_hand(driver=lambda _: (0.0, 1.0))
    assert outcomes(steady)['steering'].outcome is Outcome.UNKNOWN
    assert 'does not turn' in outcomes(replace(steady, commands=log.commands))['steering'].text


def watched(log, watcher, skew=0.0):
    for (time, *reading, _, _), (sent, *command) in zip(
        np.transpose(log.readings), np.transpose(log.commands), strict=True
    ):
        watcher.set_frame('map', None)
        watcher.observe(State(time, *reading), time + skew)
        watcher.command(sent + skew, *command)
    watcher.review()
    return watcher


def test_watching_learns_and_keeps_its_verdict_while_parked(monkeypatch):
    monkeypatch.setattr(watch, 'MOST_READINGS', 600)
    watcher = Watch(PARAMETERS)
    watcher.review()
    assert (watcher.summary, watcher.is_sound) == ('waiting for odometry', False)
    watcher.set_frame('map', Stop('waiting for a transform'))
    watcher.review()
    assert watcher.summary == 'waiting for a transform'
    watched(log := by_hand(pose_delay=0.1, steering_offset=0.04), watcher)
    assert watcher.observer.estimates['vehicle.steering_offset'][0] == pytest.approx(
        0.04, abs=0.003
    )
    watcher.command(25.0, 0.0, 0.0)
    for time in np.arange(25, 65, 0.04):
        watcher.observe(State(time, *(each[-1] for each in log.readings[1:4])), time)
    assert not watcher.review()
    assert (watcher.summary, watcher.is_sound) == ('everything agrees', True)
    assert 'older than its stamp' in str(watcher.verdicts[3])
    watcher.set_frame('map', Fault.NO_TRANSFORM.stop('odom', 'map'))
    assert 'no transform from odom to map' in str(watcher.review()[0])
    assert (watcher.summary, watcher.is_sound) == ('do not enable it: check the frames', False)


def test_a_wrong_clock_is_not_blamed_on_the_steering_and_a_new_wheelbase_starts_afresh():
    watcher = watched(by_hand(), Watch(PARAMETERS), skew=1e9)
    assert watcher.summary == 'do not enable it: check the stamps'
    watcher.configure(other := schema.updated(PARAMETERS, {'vehicle.wheelbase': 0.5}))
    assert watcher.observer.estimates == Watch(other).observer.estimates
