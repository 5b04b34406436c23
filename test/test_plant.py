import math

import numpy as np
import pytest

from path_tracker.analysis.metrics import settling_time
from path_tracker.parameters import schema
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.run import Sample
from path_tracker.simulation.settings import Settings
from test.support import RACER, SEDAN, plant_with


def plant(steering, speed, seconds=10, **changes):
    values = {'steering_offset': 0, 'steering_gain': 1, **changes}
    plant = Plant(
        schema.build(
            Settings, SEDAN | {f'simulator.{name}': value for name, value in values.items()}
        )
    )
    plant.command(steering, speed)
    plant.advance(seconds)
    return plant


@pytest.mark.parametrize(('steering', 'speed'), [(0.3, 0.5), (0.3, -0.5), (0.005, 20)])
def test_steady_cornering_follows_the_understeer_equation(steering, speed):
    understeer = (1 / 14 - 1 / 18) / 9.81
    assert plant(steering, speed).yaw_rate == pytest.approx(
        speed * math.tan(steering) / (2.7 + understeer * speed**2), rel=0.01
    )


def test_tyres_saturate():
    assert 3 < plant(0.3, 20, friction=0.4).lateral_acceleration < 0.4 * 9.81


def test_actuators_are_late_slow_and_have_a_dead_band():
    assert plant(0.05, 1, 0.1).servo == 0
    assert plant(0.05, 1, 0.26).servo == pytest.approx(0.05 * (1 - 1 / math.e), rel=0.02)
    assert plant(0, 0.4, dead_band=0.5).x == 0


@pytest.mark.parametrize('push', [{'crosswind': 15}, {'banking': 0.1}])
def test_wind_and_banking_push_to_the_left_but_not_at_rest(push):
    assert plant(0, 10, **push).y > 0.3
    assert plant(0, 0, **push).y == 0


def test_noise_is_seeded():
    assert plant(0, 0, seed=1).sense() == plant(0, 0, seed=1).sense() != plant(0, 0, seed=2).sense()


def test_settling_is_timed_from_the_end_of_the_bend():
    time = np.arange(0, 10, 0.01)
    log = Sample(*[time] * len(Sample._fields))._replace(
        curvature=0.1 * (abs(time - 2) < 1), course_error=math.radians(0.5) * np.exp(5 - time)
    )
    assert settling_time(log) == pytest.approx(2, abs=0.02)


def test_a_spin_gains_no_energy():
    plant = Plant(schema.build(Settings, plant_with(RACER, rear_grip=0.5, max_acceleration=0.05)))
    plant.speed = 6.0
    plant.command(0.3, 6.0)
    plant.advance(4)
    assert abs(plant.yaw) > 3
    assert abs(plant.velocity(0.15)) < 6
