import math
from dataclasses import replace

import numpy as np
import pytest

from path_tracker import InputError, Observer, State
from path_tracker.parameters import schema
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.settings import Settings, for_controllers
from test.support import ROVER, plant_with

WORN = plant_with(
    ROVER,
    steering_delay=0.12,
    steering_play=0.02,
    pose_ahead=0.2,
    pose_delay=0.04,
    heading_bias=0.1,
)


def joystick(time):
    return 0.25 * np.sin(1.3 * time) + 0.1 * np.sin(3.1 * time)


def watched(values=WORN, seconds=30, speed=1.5):
    plant, observer = Plant(schema.build(Settings, values)), Observer(for_controllers(values))
    while plant.time < seconds:
        observer.observe(plant.sense())
        observer.command(plant.time, joystick(plant.time), speed)
        plant.command(joystick(plant.time), speed)
        plant.advance(0.04)
    return plant, observer


def assert_foresees(plant, observer, speed):
    times, before = plant.time + np.arange(26) * 0.04, observer.estimates
    poses = observer.forecast(times, joystick(times), np.full(26, plant.speed))
    assert (observer.forecast(times, joystick(times), np.full(26, plant.speed)) == poses).all()
    assert observer.estimates == before
    for time, (x, y, yaw) in zip(times, poses, strict=True):
        state = plant.sense()
        assert math.dist((x, y), (state.x, state.y)) < 0.03
        assert abs(math.remainder(yaw - state.yaw, math.tau)) < 0.02
        plant.command(joystick(time), speed)
        plant.advance(0.04)


def test_it_foresees_what_odometry_will_report_and_changes_nothing():
    assert_foresees(*watched(), 1.5)


def test_a_drive_that_falls_short_does_not_keep_the_steering_from_being_learned():
    plant, observer = watched(plant_with(WORN, top_speed=1.2), speed=5.0)
    assert observer.estimates['vehicle.steering_play'][0] == pytest.approx(0.02, abs=0.005)
    assert observer.estimates['vehicle.speed_gain'][0] == pytest.approx(1.0, abs=0.05)
    assert_foresees(plant, observer, 5.0)


def test_hard_cornering_is_no_override():
    _, observer = watched(plant_with(ROVER, friction=0.9, steering_gain=0.85), speed=3.2)
    assert observer.estimates['vehicle.steering_gain'][1] < 0.04
    assert observer.estimates['vehicle.steering_delay'][1] < 0.02


def test_readings_that_are_no_news_change_nothing():
    plant, observer = watched(seconds=3)
    state = plant.sense()
    observer.observe(state)
    before = observer.estimates, observer.forecast([state.time], [0], [1]).tolist()
    for bad in (state, replace(state, time=state.time - 0.1), replace(state, time=0, x=math.nan)):
        observer.observe(bad)
    assert (observer.estimates, observer.forecast([state.time], [0], [1]).tolist()) == before


@pytest.mark.parametrize(
    ('arguments', 'words'),
    [
        (([1, 2], [0], [1, 1]), 'equally long'),
        ((1, 0, 1), 'equally long'),
        ((['a'], [0], [1]), 'numbers'),
        (([1, math.nan], [0, 0], [1, 1]), 'finite'),
        (([2, 1], [0, 0], [1, 1]), 'go back'),
        (([1e9], [0], [1]), 'at most 600 s'),
    ],
)
def test_a_bad_forecast_is_refused(arguments, words):
    observer = Observer(for_controllers(ROVER))
    with pytest.raises(InputError, match='reading first'):
        observer.forecast([0], [0], [0])
    observer.observe(State(0.0, 0.0, 0.0, 0.0))
    with pytest.raises(InputError, match=words):
        observer.forecast(*arguments)
    with pytest.raises(InputError, match='finite'):
        observer.command(0.0, math.nan, 1.0)
    assert observer.forecast([], [], []).shape == (0, 3)
