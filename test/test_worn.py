"""Worn steering and real localisers, one fault at a time."""

import math
from dataclasses import replace

import numpy as np
import pytest

from path_tracker import Path, Status, load_parameters, load_path, save_calibration
from path_tracker.parameters.laws import LAWS
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import (
    PI,
    RACER,
    ROVER,
    SEDAN,
    SLALOM,
    TRACTOR,
    advance,
    change_plant,
    learned,
    plant_with,
    rms,
    started,
    straight,
    tracker_for,
)

ROWS = arcs([(20, 0), (6 * PI, 1 / 6), (20, 0), (6 * PI, -1 / 6), (20, 0)], 0.5, easing=3)
FARM = TRACTOR | {'limits.max_speed': 2.0, 'simulator.position_noise': 0.005}


@pytest.mark.parametrize(
    ('fault', 'estimate', 'value', 'tolerance'),
    [
        ({'steering_play': 0.04}, 'slack', 0.04, 0.005),
        ({'steering_dead_band': 0.02}, 'slack', 0.04, 0.005),
        ({'steering_step': 0.03, 'rate': 50}, 'steering_step', 0.03, 0.003),
        ({'steering_asymmetry': -0.15}, 'steering_asymmetry', -0.15, 0.03),
        ({'steering_softening': 0.3}, 'steering_softening', 0.45, 0.2),
        ({'pose_delay': 0.1}, 'pose_delay', 0.1, 0.02),
        ({'pose_ahead': 0.27}, 'pose_ahead', 0.27, 0.02),
        ({'heading_bias': 0.35}, 'heading_offset', -0.35, 0.01),
        ({'heading_bias': -0.35, 'twist': 'none'}, 'heading_offset', 0.35, 0.01),
    ],
    ids=str,
)
def test_each_fault_is_learned_and_allowed_for(fault, estimate, value, tolerance):
    simulation = Simulation(SLALOM, plant_with(ROVER, **fault))
    run = simulation.run()
    assert run.finished
    values = learned(simulation)
    values['slack'] = values['steering_play'] + 2 * values['steering_dead_band']  # they act alike
    assert values[estimate] == pytest.approx(value, abs=tolerance)
    assert rms(run, after=15) < 0.008
    assert (learned(simulation)['steering_step'] > 0) == ('steering_step' in fault)
    assert not run.notes


def test_a_steering_that_is_slower_than_stated_is_given_time():
    simulation = Simulation(
        SLALOM, plant_with(ROVER, steering_rate=0.3) | {'vehicle.max_steering_rate': 0.7}
    )
    assert rms(simulation.run(), after=15) < 0.008
    assert learned(simulation)['steering_lock_time'] == pytest.approx(0.41 / 0.3, rel=0.1)


@pytest.mark.parametrize('law', LAWS)
def test_every_law_makes_up_for_worn_steering(law):
    worn = {'steering_play': 0.04, 'steering_asymmetry': 0.15, 'steering_softening': 0.2}
    new, old = (
        Simulation(SLALOM, plant_with(ROVER, **each) | {'lateral.controller': law}).run()
        for each in ({}, worn)
    )
    assert rms(old, after=15) < rms(new, after=15) + 0.005


def test_play_is_made_up_for_without_chatter_on_a_straight():
    path = arcs([(20, 0), (20, 0.1), (20, -0.1), (140, 0)], 0.5, easing=4)
    log = Simulation(path, plant_with(FARM, steering_play=0.04)).run().log
    late = (log.distance > 90) & (log.distance < 195)
    crossings = np.abs(np.diff(log.steering_command[late])).sum() / 0.04
    assert crossings / np.ptp(log.time[late]) < 1.5
    assert np.abs(log.error[late]).max() < 0.02


@pytest.mark.parametrize(
    'fault',
    [
        {'position_wander': 0.03, 'yaw_wander': 0.03},
        {'position_wander': 0.02, 'fix_period': 0.3, 'twist': 'commanded'},
        {'position_wander': 0.01, 'position_jump': 0.15},
        {'heading_glitch': 0.5, 'stamp_jitter': 0.02},
        {'heading_period': 0.2, 'gap': 0.25, 'twist': 'none'},
    ],
    ids=str,
)
def test_a_poor_pose_is_not_learned_as_calibration(fault):
    simulation = Simulation(SLALOM, plant_with(ROVER, **fault))
    run, values = simulation.run(), learned(simulation)
    assert run.finished
    own = fault.get('position_wander', 0) + 0.05 * fault.get('position_jump', 0)  # the pose's error
    assert rms(run, after=5) < 0.013 + 1.2 * own
    early = 0.8 * fault.get('stamp_jitter', 0)  # the stamps' mean error, which hides as much delay
    # At one speed only the sum of the heading's delays shows well. The plant's tyres add 0.046 s.
    others = 1.5 * (2 * values['rear_slip'] + values['understeer']) + values['heading_delay']
    timing = values['steering_delay'] + values['steering_time_constant'] + others
    assert timing == pytest.approx(0.11 + 0.046 - early, abs=0.05)
    # At one speed, more gain and more understeer cancel.
    gain = values['steering_gain'] / (1 + values['understeer'] * 1.5**2 / 0.33)
    assert gain == pytest.approx(0.93, abs=0.05)
    assert values['steering_play'] + 2 * values['steering_dead_band'] < 0.012


def test_the_size_of_the_poses_errors_is_learned():
    simulation = Simulation(
        SLALOM, plant_with(ROVER, position_wander=0.04, yaw_wander=0.03, rate=50)
    )
    advance(simulation, 10)
    noise, seen = simulation.tracker.pilot.estimator.noise, []
    for _ in range(20):
        advance(simulation, 1)
        seen.append([noise['wander'], noise['yaw wander']])
    assert np.mean(seen, axis=0) == pytest.approx([0.04, 0.03], rel=0.25)


@pytest.mark.parametrize('seed', range(4))
def test_one_antenna_starts_pauses_and_reverses(seed):
    path = arcs([(25, 0), (10, 0.1), (-8, -0.1), (15, 0)], 0.25)
    turned = (path.xy @ (1, 1j)) * np.exp(2j * seed)
    simulation = Simulation(
        Path(np.column_stack([turned.real, turned.imag]), path.yaw + 2 * seed),
        plant_with(FARM, heading='course', seed=seed, pose_ahead=0.5),
    )
    advance(simulation, 8)
    simulation.tracker.enable(False)
    advance(simulation, 10)
    simulation.tracker.enable()
    run = simulation.run()
    assert run.finished, run.reason
    assert run.log.speed[run.log.distance < 30].min() > -0.01
    assert np.abs(run.log.error).max() < 0.35


def test_a_side_slope_stays_downhill_through_the_turns():
    simulation = Simulation(ROWS, plant_with(FARM, slide=0.06))
    run, motion = simulation.run(), simulation.tracker.pilot.estimator.motion
    assert (motion.slope_x, motion.slope_y) == pytest.approx((0, 0.06), abs=0.01)
    assert np.abs(run.log.error[run.log.distance > 45]).max() < 0.04


@pytest.mark.parametrize('law', ['mpc', 'stanley', 'pure_pursuit'])
@pytest.mark.parametrize(
    ('changes', 'point'),
    [
        ({'simulator.pose_ahead': 1.5}, 1.5),
        ({'odometry.offset_x': 1.5}, 0.0),
        ({'simulator.pose_ahead': 1.5, 'path.tracked_point': 0.0}, 0.0),
        ({'path.tracked_point': -1.5}, -1.5),
        ({'path.tracked_point': 2.4, 'odometry.offset_x': 0.0}, 2.4),
    ],
    ids=str,
)
def test_the_chosen_point_follows_the_path(changes, point, law):
    simulation, radii = Simulation(ROWS, FARM | changes | {'lateral.controller': law}), []
    centre = complex(*ROWS.xy[136]) - 6j * np.exp(1j * ROWS.yaw[136])
    while simulation.step().status is not Status.ARRIVED:
        if 65 < simulation.distance < 72:  # the middle of the second turn
            radii.append(abs(simulation.plant.point(point) - centre))
        assert simulation.plant.time < 90
    advance(simulation, 3)
    assert np.array(radii) == pytest.approx(6.0, abs=0.05)
    assert abs(simulation.plant.point(point) - complex(*ROWS.xy[-1])) < 0.1


def test_a_point_ahead_follows_the_path_in_reverse_too():
    path = arcs([(-2, 0), (-3, 0.5), (-3, -0.5), (-2, 0)], 0.05, easing=1)
    run = Simulation(path, ROVER | {'path.tracked_point': 0.3}).run()
    assert run.finished
    assert np.abs(run.log.error).max() < 0.03


DRIFTING = plant_with(
    FARM, steering_drift=0.02, twist='none', yaw_wander=0.008, position_wander=0.01
)


def test_a_steering_sensor_helps_on_a_valve_that_drifts():
    sensed = Simulation(
        ROWS, plant_with(DRIFTING, steering_sensor=True, steering_sensor_offset=0.05)
    )
    assert rms(sensed.run(), after=10) < 0.7 * rms(Simulation(ROWS, DRIFTING).run(), after=10)
    assert learned(sensed)['steering_sensor_offset'] == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize('angle', [None, math.nan, 0.2, 'flipped'])
def test_a_steering_sensor_that_fails_is_survived(angle):
    simulation = started(
        ROWS, plant_with(FARM, steering_sensor=True), 0 if angle == 'flipped' else 15
    )
    simulation.sensor = lambda state: replace(
        state, steering_angle=-state.steering_angle if angle == 'flipped' else angle
    )
    run = simulation.run()
    assert run.finished
    assert np.abs(run.log.error).max() < (0.5 if angle == 'flipped' else 0.3)
    assert rms(run, after=30) < 0.02


@pytest.mark.parametrize(
    ('fault', 'words'),
    [
        ({'heading_bias': 0.5}, 'mounted askew'),
        ({'steering_gain': 1.7}, 'vehicle.wheelbase is wrong'),
    ],
)
def test_an_estimate_at_its_bound_names_the_likely_cause_once(fault, words):
    run = Simulation(SLALOM, plant_with(ROVER, **fault) | {'path.max_error': 2}).run()
    assert sum(words in note and 'at its bound' in note for note in run.notes) == 1


@pytest.mark.parametrize(
    ('vehicle', 'speed', 'bridged', 'stopped'),
    [
        (TRACTOR, 3, 0.5, 0.7),
        (TRACTOR, 0.5, 0.9, 1.1),
        (SEDAN, 20, 0.18, 0.26),
        (RACER, 6, 0.18, 0.26),
    ],
)
def test_a_gap_is_bridged_by_the_distance_driven_blind(vehicle, speed, bridged, stopped):
    simulation = started(straight(400), vehicle | {'limits.max_speed': speed}, 12)
    simulation.sensor = lambda state: None
    assert {command.status for command in advance(simulation, bridged)} == {Status.TRACKING}
    assert advance(simulation, stopped - bridged)[-1].status is Status.STOPPED


def test_with_learning_frozen_one_true_value_does_no_harm():
    def worst(given):
        run = Simulation(
            load_path('lane_change'), SEDAN | {'learning.enabled': False} | given
        ).run()
        assert run.finished
        return np.abs(run.log.error).max()

    truth = {'delay': 0.1, 'time_constant': 0.16, 'offset': 0.005, 'gain': 0.97}
    untold = worst({})
    for name, value in truth.items():
        assert worst({f'vehicle.steering_{name}': value}) < 1.1 * untold, name
    assert worst({f'vehicle.steering_{name}': value for name, value in truth.items()}) < 0.05


def test_what_was_learned_starts_the_next_run_warm(tmp_path):
    worn = plant_with(
        ROVER, steering_play=0.03, pose_ahead=0.25, heading_bias=0.2, steering_delay=0.15
    )
    cold = Simulation(SLALOM, worn).run()
    save_calibration(
        file := tmp_path / 'learned.yaml', cold.estimates, tracker_for(worn).parameters
    )
    warm = Simulation(SLALOM, worn | load_parameters(file)).run()
    assert np.abs(warm.log.error).max() < 0.4 * np.abs(cold.log.error).max()


RELEASED = """\
/**:
  ros__parameters:
    vehicle.steering_delay: 0.050000  # standard deviation 0.0031
    vehicle.steering_time_constant: 0.060000  # standard deviation 0.0042
    vehicle.steering_offset: 0.010000  # standard deviation 0.00031
    vehicle.steering_gain: 0.950000  # standard deviation 0.011
    vehicle.understeer: 0.003400  # standard deviation 0.0002
    vehicle.rear_slip: 0.013600  # standard deviation 0.0003
    vehicle.load_transfer: 0.030000  # standard deviation 0.004
    vehicle.tyre_saturation: 0.400000  # standard deviation 0.06
    vehicle.inertia_ratio: 0.850000  # standard deviation 0.07
    vehicle.heading_offset: 0.020000  # standard deviation 0.0002
    vehicle.speed_delay: 0.030000  # standard deviation 0.01
    vehicle.speed_time_constant: 0.150000  # standard deviation 0.01
    vehicle.speed_gain: 1.000000  # standard deviation 0.002
"""


def test_estimates_in_the_format_of_0_1_0_mean_the_same(tmp_path):
    (file := tmp_path / 'learned.yaml').write_text(RELEASED)
    values = load_parameters(file)
    estimates = tracker_for(ROVER | values).estimates
    assert {name: estimates[name][0] for name in values} == values
    frozen = plant_with(ROVER, heading_bias=-0.02) | values | {'learning.enabled': False}
    assert rms(Simulation(SLALOM, frozen).run()) < 0.004


def test_a_slope_that_begins_later_is_found():
    simulation = started(straight(200), FARM, 30)
    change_plant(simulation, {'simulator.slide': 0.05})
    run = simulation.run()
    assert np.abs(run.log.error).max() < 0.15
    assert rms(run, after=45) < 0.01


def test_a_vehicle_that_is_moved_slowly_is_not_taken_for_a_wandering_pose():
    simulation = started(straight(50), ROVER | {'path.max_error': 10}, 1)
    simulation.tracker.enable(False)
    advance(simulation, 3)
    plant, estimator = simulation.plant, simulation.tracker.pilot.estimator
    for _ in range(100):
        plant.y, plant.yaw = plant.y + 0.02, plant.yaw + 0.01
        simulation.step()
        assert abs(estimator.pose()[1] - plant.y) < 0.25
    advance(simulation, 2)
    assert estimator.pose() == pytest.approx((plant.x, plant.y, plant.yaw), abs=0.03)


@pytest.mark.parametrize('fault', [{'heading_bias': 0.3}, {'heading': 'course'}], ids=str)
def test_a_given_offset_does_not_suffer_from_a_poor_heading(fault):
    run = Simulation(ROWS, plant_with(FARM, **fault) | {'odometry.offset_x': 1.5}).run()
    assert run.finished
    assert rms(run, after=12) < 0.025


@pytest.mark.parametrize('blank', [False, True])
def test_one_antenna_pulls_away_in_a_bend(blank):
    path = arcs([(10, 0.3), (2, 0)], 0.1)
    simulation = Simulation(Path(path.xy[70:], path.yaw[70:]), plant_with(ROVER, heading='course'))
    if blank:
        simulation.sensor = lambda state: (
            replace(state, yaw=0.0) if simulation.plant.speed < 0.4 else state
        )
    simulation.tracker.enable(False)
    advance(simulation, 2)
    simulation.tracker.enable()
    run = simulation.run()
    assert run.finished
    assert run.log.speed.min() > -0.01
    assert np.abs(run.log.error).max() < 0.1


def test_a_heading_that_scatters_only_at_first_is_believed_again():
    simulation, errors = Simulation(SLALOM, ROVER), iter([0.0, 1.0, -0.8, 0.5])
    simulation.plant.reset(1.0, 0.0, PI)
    simulation.sensor = lambda state: replace(state, yaw=state.yaw + next(errors, 0.0))
    simulation.tracker.enable(False)
    advance(simulation, 2)
    simulation.tracker.enable()
    assert not any(command.speed for command in advance(simulation, 2))
    assert learned(simulation)['course_share'] == 0


def test_a_heading_bias_is_learned_at_a_crawl():
    simulation = started(
        SLALOM, plant_with(ROVER, heading_bias=0.1) | {'limits.max_speed': 0.08}, 90
    )
    assert learned(simulation)['heading_offset'] == pytest.approx(-0.1, abs=0.02)
