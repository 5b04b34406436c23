import numpy as np
import pytest

from path_tracker import Status, load_path
from path_tracker.simulation.run import Simulation
from test.support import SEDAN, advance, assert_follows, change_plant, plant_with, straight

PEDALS = SEDAN | {'output.type': 'pedals'}
SLOW = PEDALS | {'limits.max_speed': 3}


@pytest.mark.parametrize('grade', [-0.12, 0.0, 0.12])
@pytest.mark.parametrize('payload', [0, 500])
def test_a_low_limit_is_reached_and_not_passed(grade, payload):
    run = Simulation(straight(40), plant_with(SLOW, grade=grade, payload=payload)).run()
    assert run.finished
    assert run.log.speed.max() == pytest.approx(3, rel=0.06)
    assert run.log.x.min() > -0.5
    assert run.log.x[-1] == pytest.approx(40, abs=0.25)


def test_a_hump_does_not_run_away_with_it():
    simulation = Simulation(straight(70), SLOW)
    while simulation.plant.x < 55:
        x = simulation.plant.x
        change_plant(simulation, {'simulator.grade': 0.12 * np.sin(x / 4) * (25 < x < 50)})
        advance(simulation, 0.1)
    log = simulation.log()
    assert 0.85 * 3 < log.speed[log.x > 20].min() < log.speed.max() < 1.07 * 3


@pytest.mark.parametrize(('cause', 'value'), [('full_throttle', 0.1), ('grade', 0.3)])
def test_a_throttle_that_has_been_of_no_use_causes_no_surge(cause, value):
    simulation, name = Simulation(straight(100), SLOW), f'simulator.{cause}'
    usual = getattr(simulation.plant.settings.simulator, cause)
    if cause == 'grade':
        advance(simulation, 5)
    change_plant(simulation, {name: value})
    advance(simulation, 2)
    for each in np.linspace(value, usual, 20 if cause == 'grade' else 2):
        change_plant(simulation, {name: each})
        advance(simulation, 0.1)
    assert advance(simulation, 8)[-1].status is Status.TRACKING
    assert simulation.log().speed.max() == pytest.approx(3, rel=0.08)


@pytest.mark.parametrize(('grade', 'integral_gain'), [(0.1, 0.1), (-0.1, 0.0)])
def test_low_gains_still_move_off_and_stop_on_a_hill(grade, integral_gain):
    gains = {'pedals.gain': 0.2, 'pedals.integral_gain': integral_gain, 'pedals.dead_zone': 0.05}
    run = Simulation(straight(30), plant_with(SLOW, grade=grade) | gains).run()
    assert run.finished, run.reason


def test_the_profile_is_fed_forward():
    """With next to no feedback, it still speeds up as planned."""
    values = plant_with(PEDALS, full_throttle=4.0) | {'pedals.gain': 0.01}
    simulation = Simulation(straight(300), values | {'pedals.integral_gain': 0})
    commanded = advance(simulation, 6)[-1].speed
    assert commanded > 6
    assert simulation.plant.speed == pytest.approx(commanded, rel=0.25)


@pytest.mark.parametrize('grade', [-0.1, 0.0, 0.1])
def test_pedals_hold_speed_on_a_grade_and_the_brake_at_rest(grade):
    simulation = Simulation(
        straight(300),
        SEDAN | {'output.type': 'pedals', 'simulator.grade': grade, 'limits.max_speed': 10},
    )
    pedals = np.array([command.pedals for command in advance(simulation, 50)])
    log = simulation.log()
    assert log.speed[(log.x > 180) & (log.x < 260)] == pytest.approx(10, abs=0.25)
    assert simulation.command.status is Status.ARRIVED
    assert (log.x[-1], log.speed[-1]) == pytest.approx((300, 0), abs=0.3)
    assert pedals[-1, 2] == 0.5
    assert not (pedals[:, 1] * pedals[:, 2])[log.speed > 0.1].any()  # but to hold it on a hill
    assert 0 <= pedals[:, 1:3].min() <= pedals[:, 1:3].max() <= 1


@pytest.mark.parametrize('invert', [False, True])
def test_pedals_park_and_never_throttle_against_the_motion(invert):
    path = load_path('parking')
    simulation = Simulation(
        path, SEDAN | {'output.type': 'pedals', 'pedals.invert_steering': invert}
    )
    for _ in range(2000):
        speed, command = simulation.plant.speed, simulation.step()
        assert command.pedals.steering == pytest.approx(
            command.steering_angle / 0.6 * (-1 if invert else 1)
        )
        if command.pedals.throttle:
            assert (-speed if command.pedals.reverse else speed) > -0.15
            assert command.pedals.reverse == (command.speed < 0)
    assert_follows(simulation.run(), path, error=0.25, stop=0.25)
