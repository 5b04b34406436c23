"""What other projects' drivers, localisers and bases do by default."""

import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from benchmarks.timing import record
from path_tracker import Fault, Status, load_parameters, load_path
from path_tracker.bundled import CONFIG
from path_tracker.estimation.freshness import Freshness
from path_tracker.parameters import LATERAL, LONGITUDINAL
from path_tracker.simulation.run import Simulation
from test.support import BENDS, ROVER, advance, plant_with, straight
from test.test_failover import cruising
from test.world import World

CAR = load_parameters('f1tenth', simulated=True) | load_parameters(
    CONFIG / 'platforms' / 'f1tenth_car.yaml'
)


def reporting(deviation, changes=None):
    simulation = Simulation(BENDS, ROVER | (changes or {}))
    simulation.sensor = lambda state: replace(state, position_std=deviation(state.time))
    return simulation


@pytest.mark.parametrize('variance', [7.0, 0.2], ids=['ros2_control', 'vesc_to_odom'])
def test_a_constant_covariance_is_no_fault(variance):
    simulation = reporting(lambda _: math.sqrt(variance), {'path.max_error': 0.3})
    assert not any(command.fault for command in advance(simulation, 3))
    assert simulation.run().finished
    assert sum('covariance is a constant' in note for note in simulation.notes) == 1


@pytest.mark.parametrize(
    ('deviation', 'changes'),
    [
        (lambda time: 5 - math.floor(time) / 10, {}),
        (lambda _: 1.0, {'odometry.max_position_std': 0.5}),
    ],
    ids=['a fix each second', 'a stated limit'],
)
def test_a_large_covariance_that_means_something_never_lets_it_move(deviation, changes):
    commands = advance(reporting(deviation, changes), 5)
    assert not any(command.speed for command in commands)
    assert commands[-1].fault is Fault.POSE_UNCERTAIN


@pytest.mark.parametrize('corrected', [True, False])
def test_a_growing_covariance_is_no_fault_only_if_a_localiser_corrects_it(corrected):
    simulation = reporting(lambda time: 0.2 * time)
    simulation.tracker.pilot.monitor.covariance.corrected = corrected
    assert simulation.run().finished == corrected


def test_a_large_covariance_is_no_fault_while_the_localiser_is_being_looked_for():
    simulation = reporting(lambda time: 2 + time)
    covariance = simulation.tracker.pilot.monitor.covariance
    covariance.corrected = None
    assert not any(command.speed or command.fault for command in advance(simulation, 1))
    covariance.corrected = True
    assert simulation.run().finished


@pytest.mark.parametrize('silence', [0.3, 2.0])
def test_a_link_that_is_slow_to_come_up_is_no_restart(silence):
    world = World(ROVER)
    world.sensor = lambda state: replace(state, position_std=2 + state.time)
    world.publish('path', straight(20))
    world.is_lost = lambda sender: sender == LONGITUDINAL
    world.run(silence)
    world.hung[LATERAL] = True
    world.run(0.21)
    world.hung[LATERAL] = False
    world.run(0.1)
    world.is_lost, world.sensor = lambda _: False, lambda state: state
    assert world.run(3)[-1].status is Status.TRACKING


def test_a_restart_does_not_take_a_lost_fix_for_a_constant():
    world = cruising()
    world.sensor = lambda state: replace(state, position_std=5.0)
    world.run(3)
    world.start(LATERAL)
    assert not any(command.speed for command in world.run(4))


@pytest.mark.parametrize(
    ('period', 'ahead', 'stated', 'expected'),
    [
        (0.025, 1.0, None, 1.5),  # AMCL
        (0.02, 0.2, None, 1.0),  # slam_toolbox
        (0.02, -0.3, None, 1.0),
        (0.8, 0.0, None, 2.0),
        (0.025, 1.0, 0.3, 0.3),
    ],
)
def test_how_long_a_transform_may_stay_the_same(period, ahead, stated, expected):
    freshness, times = Freshness(), 100 + np.arange(60) * period
    assert not any(freshness.is_stale(now + ahead, now, stated) for now in times)
    assert not freshness.is_stale(times[-1] + ahead, times[-1] + expected - 0.02, stated)
    assert freshness.is_stale(times[-1] + ahead, times[-1] + expected + 0.02, stated)


@pytest.mark.parametrize('exact', [False, True], ids=['particle filter', 'vesc_to_odom'])
def test_a_dead_man_button_may_be_let_go_at_any_time(exact):
    values = CAR | {'path.loop': True, 'limits.max_speed': 4, 'vehicle.max_steering_angle': 0.41}
    if exact:
        values = plant_with(values, position_noise=0, yaw_noise=0, position_wander=0, yaw_wander=0)
    simulation = Simulation(load_path('small_circuit'), values)
    obey = simulation.plant.command
    for seconds in np.linspace(3, 6, 8):
        simulation.plant.command = lambda *_: obey(0.0, 0.0)
        held = advance(simulation, 5)
        simulation.plant.command = obey
        driven = advance(simulation, seconds)
        assert {command.status for command in held[5:] + driven} == {Status.TRACKING}
        assert held[-1].speed < 1.6
        assert simulation.plant.speed > 0.9


def test_a_dead_man_button_does_not_hide_reversed_steering():
    simulation = Simulation(BENDS, ROVER | {'output.dead_man': True})
    obey = simulation.plant.command
    simulation.plant.command = lambda angle, speed: obey(-angle, speed)
    assert advance(simulation, 8)[-1].fault is Fault.STEERING_WRONG


def test_the_overlays_keep_within_what_the_platforms_can_do():
    gain, offset = -1.2135, 0.5304  # vesc.yaml, which clips the servo to 0.15 and 0.85
    assert CAR['vehicle.max_steering_angle'] == pytest.approx((offset - 0.85) / gain, abs=0.005)
    gym = load_parameters(CONFIG / 'platforms' / 'f1tenth_gym.yaml')
    assert gym['limits.max_reverse_speed'] < 0.5


def test_the_gazebo_buggy_steers_as_far_as_its_file_says():
    world = ElementTree.parse(CONFIG / 'gazebo' / 'world.sdf')
    lock = math.atan(math.sin(float(world.findtext('.//steering_limit'))))
    stated = load_parameters(CONFIG / 'gazebo' / 'buggy.yaml')['vehicle.max_steering_angle']
    assert lock == pytest.approx(stated, abs=0.001)
    assert all(limit.findtext('effort') for limit in world.iter('limit'))


def test_a_speed_limit_that_only_the_lateral_node_heard_stops_it():
    world = cruising()
    world.publish('speed_limit', 0.0)
    world.inbox[LONGITUDINAL].pop()
    assert world.run(0.1)[-1].reason == 'the outside speed limit is zero'
    world.publish('speed_limit', math.inf)
    world.inbox[LATERAL].pop()
    assert world.run(0.2)[-1].status is Status.TRACKING


def test_a_steady_speed_needs_fewer_plans_and_an_order_still_acts_at_once():
    simulation = Simulation(straight(60), plant_with(ROVER, rate=50))
    advance(simulation, 10)
    plans = record(simulation.tracker.navigator, 'step')
    distances = [command.distance for command in advance(simulation, 4)]
    assert 45 <= len(plans) <= 80
    assert np.diff(distances) == pytest.approx(1.5 / 50, abs=0.015)
    simulation.tracker.enable(False)
    assert simulation.step().speed == pytest.approx(1.5 - 1.5 / 50, abs=0.02)
