"""The guard alone, against commands and beliefs that make no sense."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from path_tracker.supervision.guard import Beliefs, Guard
from test.support import SEDAN, tracker_for

DT = 0.02
CAR = tracker_for(SEDAN).parameters  # 22 m/s, 2 and 3 m/s², 0.6 rad, 0.5 rad/s, 3.5 m/s² in bends
ANY = st.floats() | st.floats(-30, 30)


def speeds(wishes, beliefs, guard=None, parameters=CAR):
    guard = guard or Guard()
    return np.array([guard.limit_speed(parameters, wish, beliefs, DT) for wish in wishes])


@settings(max_examples=200)
@given(st.lists(st.tuples(ANY, ANY, ANY, ANY, ANY, st.integers(1, 80)), max_size=12))
def test_whatever_is_asked_or_believed_the_command_stays_within_the_limits(stretches):
    guard = Guard()
    for steering, speed, believed, lag, allowance, steps in stretches:
        beliefs = Beliefs(believed, lag=lag, allowance=allowance)
        for _ in range(steps):
            last = guard.steering, guard.speed
            command = guard.limit_speed(CAR, speed, beliefs, DT)
            angle = guard.limit_steering(CAR, steering, beliefs, DT)
            assert -1 <= command <= 22
            assert command * last[1] >= 0
            assert -3 * 3 * DT - 1e-9 <= abs(command) - abs(last[1]) <= 3 * 2 * DT + 1e-9
            assert abs(angle) <= 0.6
            assert abs(angle - last[0]) <= 0.5 * DT + 1e-12


@pytest.mark.parametrize(('believed', 'lag'), [(0, 0.02), (0, 0.8), (0.3, 0.3), (0.3, 1), (9, 1)])
def test_a_drive_that_lags_as_much_as_is_believed_keeps_the_limits(believed, lag):
    commands = speeds([1e3] * 800 + [0] * 600, Beliefs(lag=believed))
    real = [0.0]
    for command in commands:
        real.append(command + (real[-1] - command) * math.exp(-DT / lag))
    acceleration = np.diff(real) / DT
    assert (acceleration.min(), acceleration.max()) == pytest.approx((-3, 2), rel=0.04)
    assert (commands.max(), commands[-1]) == (22, 0)


def test_a_command_may_lead_the_lag():
    assert speeds([30] * 100, Beliefs(lag=0.4))[-1] == pytest.approx(2 * (2 + 0.4), abs=0.25)
    assert speeds([30] * 100, Beliefs())[-1] == pytest.approx(2 * 2)


def test_it_changes_gear_only_at_rest():
    guard = Guard(0.0, 1.0)
    assert speeds([-1] * 100, Beliefs(0.8, may_shift=False), guard).min() == 0
    assert speeds([-1] * 100, Beliefs(0.0), guard)[-1] == -1
    # An estimate that says "at rest" is not enough: the drive has to have had time to stop.
    commands = speeds([-1] * 150, Beliefs(0.0, lag=0.5), Guard(0.0, 3.0))
    assert np.sum(commands == 0) * DT > 1.0
    assert commands[-1] < 0


def test_it_takes_up_only_a_likely_rolling_speed():
    assert speeds([20], Beliefs(12, rolling=12))[0] == pytest.approx(12, abs=0.05)
    assert speeds([20], Beliefs(12))[0] < 0.05
    assert speeds([20], Beliefs(90, rolling=90))[0] < 0.05


def test_a_dead_band_is_crossed_in_one_step():
    parameters = tracker_for(SEDAN | {'vehicle.min_speed': 0.5}).parameters
    commands = speeds([0.7] * 20 + [0] * 20, Beliefs(), parameters=parameters)
    assert commands[0] == commands[commands > 0].min() == 0.5
    assert commands[-1] == 0


@pytest.mark.parametrize(('friction', 'most'), [(0.8, 2 * 3.5), (0.4, 0.4 * 9.81)])
def test_the_angle_implies_no_more_than_the_grip_or_twice_the_comfort_limit(friction, most):
    parameters, guard = tracker_for(SEDAN | {'limits.friction': friction}).parameters, Guard(0, 20)
    for _ in range(100):
        angle = guard.limit_steering(parameters, 0.6, Beliefs(20, allowance=0.0), DT)
    assert 20**2 * math.tan(angle) / 2.7 == pytest.approx(most)
    # Neither a wild estimate of the vehicle nor one that it is at rest frees the steering.
    for _ in range(25):
        wild = guard.limit_steering(parameters, 0.6, Beliefs(0, allowance=9.0), DT)
    assert wild < 2 * angle + 0.015


@pytest.mark.parametrize('wanted', [-0.6, 0.6])
def test_a_slide_widens_the_steering_only_into_it(wanted):
    def settled(slide):
        guard = Guard(0.0, 20.0)
        return [
            guard.limit_steering(CAR, wanted, Beliefs(20.0, slide=slide), DT) for _ in range(99)
        ][-1]

    assert settled(-0.2) - settled(0.0) == pytest.approx(-0.2 * (wanted < 0))
