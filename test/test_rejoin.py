"""Large errors, and paths that ask for more than the steering has."""

import math

import numpy as np
import pytest

from path_tracker import Path
from path_tracker.parameters.laws import LAWS
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import ROVER, SEDAN, TRACTOR, distances, driven, straight


def turning_radius(values):
    return values['vehicle.wheelbase'] / math.tan(values['vehicle.max_steering_angle'])


@pytest.mark.parametrize('law', LAWS)
@pytest.mark.parametrize(
    ('vehicle', 'aside', 'gear'), [(ROVER, 3, 1), (ROVER, -3, -1), (SEDAN, -8, 1), (TRACTOR, 8, 1)]
)
def test_it_returns_from_far_nearly_as_directly_as_its_lock_allows(law, vehicle, aside, gear):
    radius = turning_radius(vehicle)
    values = vehicle | {'lateral.controller': law, 'path.max_join_distance': 20}
    simulation = Simulation(arcs([(gear * 16 * radius, 0)], 0.2), values | {'limits.max_speed': 2})
    simulation.plant.y = aside
    run = simulation.run()
    assert run.finished, run.reason
    assert np.abs(run.log.steering_command).max() > 0.9 * vehicle['vehicle.max_steering_angle']
    back = np.abs(run.log.x[np.abs(run.log.y) > 0.1 * abs(aside)]).max()
    assert back < 3 * radius + 0.4 * abs(aside)  # two arcs at full lock, and the slant between
    assert (-np.sign(aside) * run.log.y).max() < 0.1 * radius


@pytest.mark.parametrize('law', LAWS)
def test_a_new_lane_at_speed_is_joined_within_the_cornering_limit(law):
    values = SEDAN | {'lateral.controller': law, 'path.max_join_distance': 9}
    simulation = Simulation(straight(700), values)
    while simulation.plant.x < 200:
        simulation.step()
    simulation.tracker.set_path(Path(straight(700).xy + (0, 3.5)))
    log = simulation.run().log
    assert np.abs(log.lateral_acceleration).max() < 1.3 * 3.5 * 1.1
    assert log.y.max() < 3.5 + 0.3
    assert log.y[log.x > 290] == pytest.approx(3.5, abs=0.15)


@pytest.mark.parametrize('law', LAWS)
def test_rows_closer_than_a_turn_are_overshot_by_little_more_than_the_turn(law):
    corners = [(x, 0.4 * row) for row in range(3) for x in ((0, 5), (5, 0))[row % 2]]
    run = Simulation(Path(np.array(corners)), ROVER | {'lateral.controller': law}).run()
    assert run.finished, run.reason
    assert distances(driven(run), corners).max() < 2.3 * turning_radius(ROVER)


@pytest.mark.parametrize('law', LAWS)
@pytest.mark.parametrize('turn', [1.5, 3.0, 5.0])
def test_a_tight_curl_at_the_goal_costs_no_roaming(law, turn):
    radius = 0.4 * turning_radius(ROVER)
    path = arcs([(5, 0), (turn * radius, 1 / radius)], 0.03)
    run = Simulation(path, ROVER | {'lateral.controller': law}).run()
    assert np.abs(run.log.speed).sum() / 25 < 5 + math.tau * turning_radius(ROVER)
    assert abs(run.log.speed[-1]) < 0.01


@pytest.mark.parametrize('law', LAWS)
def test_steering_of_five_degrees_a_second_holds_the_path(law):
    path = arcs([(10, 0), (15, 0.15), (10, 0), (10, -0.1), (10, 0)], 0.3)
    values = SEDAN | {'lateral.controller': law, 'vehicle.max_steering_rate': math.radians(5)}
    run = Simulation(path, values).run()
    assert run.finished, run.reason
    assert distances(driven(run), path.xy).max() < (0.12 if law == 'mpc' else 0.3)
