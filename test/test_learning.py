import math
import random
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import fleet
from path_tracker import State, load_path
from path_tracker.estimation import priors
from path_tracker.parameters import Parameters, schema
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from path_tracker.vehicle.model import Calibration
from test.support import (
    PI,
    ROVER,
    SEDAN,
    SLALOM,
    TRACTOR,
    advance,
    assert_follows,
    change_plant,
    learned,
    rms,
    started,
    straight,
    tracker_for,
)

SLOW = ROVER | {
    'simulator.steering_delay': 0.15,
    'simulator.steering_time_constant': 0.2,
    'simulator.steering_offset': 0.03,
}


def assert_calibrated(simulation):
    truth, values = simulation.plant.settings.simulator, learned(simulation)
    assert values['steering_delay'] + values['steering_time_constant'] == pytest.approx(
        truth.steering_delay + truth.steering_time_constant, rel=0.2
    )
    assert values['steering_offset'] == pytest.approx(truth.steering_offset, abs=0.003)
    assert values['steering_gain'] == pytest.approx(truth.steering_gain, abs=0.06)
    assert values['speed_gain'] == pytest.approx(truth.speed_gain, abs=0.03)


@pytest.mark.parametrize(
    ('path', 'vehicle'),
    [(SLALOM, SLOW), (load_path('circuit'), SEDAN), (load_path('field_rows'), TRACTOR)],
)
def test_a_well_excited_run_learns_the_vehicle(path, vehicle):
    simulation = Simulation(path, vehicle)
    assert simulation.run().finished
    assert_calibrated(simulation)


# 1266 and 2012 are distrusted early, and 4087 has play and a steering that the guard holds back.
@pytest.mark.parametrize('seed', [*range(12), 1266, 2012, 4087])
def test_a_share_of_the_random_fleet(seed):
    result = fleet.drive(seed)
    assert not result.reason
    assert result.share < 1


@pytest.mark.parametrize('changes', [{'simulator.payload': 600}, {'simulator.tyre_stiffness': 0.6}])
def test_it_follows_a_change_in_mid_run(changes):
    simulation = started(load_path('circuit'), SEDAN | {'path.loop': True}, 50)
    before = learned(simulation)['rear_slip']
    change_plant(simulation, changes)
    errors = np.abs([command.lateral_error for command in advance(simulation, 70)])
    assert errors.max() < 0.3
    assert errors[-1500:].max() < 0.06
    assert learned(simulation)['rear_slip'] > 1.1 * before


@pytest.mark.parametrize('moving', [True, False])
def test_estimates_stay_put_through_an_hour(moving):
    simulation = started(SLALOM, SLOW | {'simulator.rate': 10}, 20)
    x, y, yaw = simulation.plant.x, simulation.plant.y, simulation.plant.yaw
    simulation.tracker.set_path(
        type(SLALOM)([(x, y), (x + 6000 * math.cos(yaw), y + 6000 * math.sin(yaw))])
    )
    simulation.tracker.enable(moving)
    advance(simulation, 10)
    before = learned(simulation)
    assert advance(simulation, 3600)[-1].speed == pytest.approx(1.5 * moving, abs=0.02)
    for name, deviation in zip(
        Calibration._fields, priors.start(simulation.tracker.parameters).typical, strict=True
    ):
        assert learned(simulation)[name] == pytest.approx(
            before[name], abs=0.15 * deviation * moving
        ), name


def test_steering_that_has_just_turned_is_not_taken_to_be_stuck():
    simulation = started(SLALOM, SLOW, 12)
    belief = simulation.tracker.pilot.estimator.belief
    belief.shift(steering_lock_time=0.5)
    simulation.step()
    belief.shift(steering_lock_time=60)
    simulation.step()
    assert learned(simulation)['steering_lock_time'] < 5
    assert_follows(simulation.run(), SLALOM, error=0.1)


def test_it_walks_off_and_takes_its_first_bend_gently():
    rows = arcs([(30, 0), (6 * PI, 1 / 6), (30, 0), (6 * PI, 1 / 6), (9, 0)], 0.5, easing=3)
    values = TRACTOR | {'limits.max_speed': 2.0, 'simulator.twist': 'none'}
    cold, frozen = (
        Simulation(rows, values | {'learning.enabled': each}).run().log for each in (True, False)
    )
    assert np.interp(1.5, cold.distance, cold.speed) < 0.9 * np.interp(
        1.5, frozen.distance, frozen.speed
    )
    first, second = np.interp([30, 60 + 6 * PI], cold.distance, cold.speed)
    assert first < 0.85 * second


def test_one_parameter_freezes_learning():
    simulation = started(SLALOM, SLOW, 8)
    simulation.tracker.set_parameters({'learning.enabled': False})
    before = learned(simulation)
    change_plant(simulation, {'simulator.steering_offset': 0.05})
    assert_follows(simulation.run(), SLALOM, error=0.12)
    assert learned(simulation) == before


@pytest.mark.parametrize('learning', [True, False])
def test_it_is_stable_on_a_slow_vehicle_that_it_does_not_know(learning):
    simulation = Simulation(
        straight(150),
        TRACTOR
        | {
            'simulator.steering_delay': 0.4,
            'simulator.steering_time_constant': 1.0,
            'learning.enabled': learning,
        },
    )
    simulation.plant.reset(0.0, 0.5, 0.0)
    run = simulation.run()
    assert run.finished
    early, late = (np.abs(run.log.y[part]).max() for part in (run.log.x < 50, run.log.x > 100))
    assert late < (0.1 if learning else early / 2)


@pytest.mark.parametrize('seconds', [0.5, 15])
@pytest.mark.parametrize('how', ['joystick', 'steering only', 'held', 'disabled', 'carried'])
def test_motion_that_it_did_not_command_teaches_nothing(how, seconds):
    simulation, history = (
        Simulation(SLALOM, SLOW | {'path.max_error': 50, 'path.max_join_distance': 50}),
        [],
    )
    while simulation.plant.time < seconds:
        simulation.step()
        history.append(learned(simulation))
    plant, command = simulation.plant, simulation.plant.command
    pose = plant.x, plant.y, plant.yaw
    plant.command = {
        'joystick': lambda *_: command(0.2 * math.sin(2 * plant.time), 2.2),
        'steering only': lambda _, speed: command(-0.15, speed),
    }.get(how, lambda *_: command(0, 0))
    for tick in range(70):
        simulation.step()
        if how in ('held', 'carried'):
            moved = tick / 25 * (how == 'carried')
            plant.reset(pose[0] + 0.2 * moved, pose[1] + 0.5 * moved, pose[2] + 0.3 * moved)
    for of_drive in (False, True)[: 1 + (how != 'steering only')]:  # each is distrusted on its own

        def part(values, of_drive=of_drive):
            drive = 'speed_', 'top_'
            names = [name for name in values if name.startswith(drive) == of_drive]
            return [
                round(values[name], 1) if name == 'friction' else values[name] for name in names
            ]

        assert part(learned(simulation)) in map(part, history[-6 * 25 :])
    plant.command = command
    advance(simulation, 1)
    simulation.tracker.enable()
    advance(simulation, 20)
    assert_calibrated(simulation)


BUGGY = {
    'vehicle.wheelbase': 1.0,
    'vehicle.max_steering_angle': 0.5,
    'limits.max_speed': 3.0,
    'simulator.rate': 25.0,
    'simulator.steering_delay': 0.02,
    'simulator.steering_time_constant': 1.0,
}


def test_slow_steering_that_is_overridden_before_it_is_known_does_not_weave_on():
    simulation = started(load_path('field_rows'), BUGGY, 8)
    command = simulation.plant.command
    simulation.plant.command = lambda _, speed: command(-0.3, speed)
    advance(simulation, 0.8)
    simulation.plant.command = command
    advance(simulation, 16)
    assert np.abs(simulation.log().error[-4 * 25 :]).max() < 0.08


def test_a_reset_of_the_clock_in_the_first_bend_undoes_no_learning():
    simulation = started(load_path('field_rows'), BUGGY, 15.5)
    tracker, plant, before = simulation.tracker, simulation.plant, learned(simulation)
    assert before['steering_time_constant'] > 0.8
    plant.reset(0.0, 0.0, 0.0)
    plant.time = 0.0
    for _ in range(25):
        tracker.step(State(plant.time, 0.0, 0.0, 0.0, 1.0), plant.time)
        plant.time += 0.04
    assert learned(simulation)['steering_time_constant'] == pytest.approx(
        before['steering_time_constant'], abs=0.02
    )


def test_lone_outliers_are_ignored():
    simulation, ticks = Simulation(SLALOM, SLOW), iter(range(10**6))
    simulation.sensor = lambda state: (
        replace(state, y=state.y + 3, yaw=state.yaw + 1) if next(ticks) % 40 == 39 else state
    )
    assert_follows(simulation.run(), SLALOM, error=0.06)
    assert_calibrated(simulation)


def test_a_lasting_jump_is_followed_without_spoiling_the_estimates():
    simulation = started(SLALOM, SLOW, 15)
    simulation.plant.y += 0.25
    simulation.plant.yaw += 0.1
    assert abs(advance(simulation, 0.2)[-1].lateral_error) > 0.1
    advance(simulation, 1)
    assert_calibrated(simulation)
    assert abs(advance(simulation, 5)[-1].lateral_error) < 0.02


QUIRKS = {
    'no twist': lambda state, _: replace(state, speed=None, yaw_rate=None),
    'zero twist': lambda state, _: replace(state, speed=0.0, yaw_rate=0.0),
    'zero yaw rate': lambda state, _: replace(state, yaw_rate=0.0),
    'commanded yaw rate': lambda state, command: replace(
        state, yaw_rate=state.speed * math.tan(command.steering_angle) / 0.33
    ),
    'commanded twist': lambda state, command: replace(
        state, speed=command.speed, yaw_rate=command.speed * math.tan(command.steering_angle) / 0.3
    ),
    'flipped yaw rate': lambda state, _: replace(state, yaw_rate=-state.yaw_rate),
    'flipped sign': lambda state, _: replace(state, speed=-state.speed, yaw_rate=-state.yaw_rate),
    'world frame': lambda state, _: replace(state, speed=state.speed * math.cos(state.yaw)),
}
NAMED = {'no twist': 0, 'zero twist': 2, 'commanded twist': 2, 'flipped sign': 2}  # warnings


@pytest.mark.parametrize('quirk', QUIRKS)
def test_a_wrong_twist_is_overruled_and_named_once(quirk):
    simulation = Simulation(SLALOM, SLOW)
    simulation.sensor = lambda state: QUIRKS[quirk](state, simulation.command)
    run = simulation.run()
    # These two are right at first, or look it, and mislead until the pose has clearly disagreed.
    assert_follows(run, SLALOM, 0.25 if quirk in ('flipped yaw rate', 'world frame') else 0.08)
    assert rms(run, after=12) < 0.01
    assert_calibrated(simulation)
    assert len(run.notes) == len(set(run.notes)) == NAMED.get(quirk, 1)
    assert all(('repeats' if 'commanded' in quirk else 'disagrees') in note for note in run.notes)


@pytest.mark.parametrize(('rate', 'noise'), [(10, 0.001), (10, 0.05), (250, 0.0), (250, 0.05)])
def test_any_rate_and_noise(rate, noise):
    run = Simulation(
        SLALOM, SLOW | {'simulator.rate': rate, 'simulator.position_noise': noise}
    ).run()
    assert run.finished
    assert np.sqrt(np.mean(run.log.error**2)) < 0.015 + noise
    assert not run.notes


def test_poses_that_repeat_under_fresh_stamps():
    simulation, held = (
        Simulation(
            SLALOM,
            SLOW | {'simulator.rate': 250, 'simulator.position_noise': 0, 'simulator.yaw_noise': 0},
        ),
        {},
    )
    simulation.sensor = lambda state: replace(
        held.setdefault(int(state.time * 100), state), time=state.time
    )
    assert_follows(simulation.run(), SLALOM, error=0.05)
    assert_calibrated(simulation)


def test_late_and_unevenly_spaced_odometry():
    simulation, queue, dice = (
        Simulation(SLALOM, SLOW | {'simulator.rate': 100}),
        [],
        random.Random(0),
    )

    def sensor(state):
        queue.append(state)
        return queue[-9] if len(queue) > 9 and dice.random() < 0.5 else None

    simulation.sensor = sensor
    assert_follows(simulation.run(), SLALOM, error=0.06)
    assert_calibrated(simulation)


def test_a_pose_whose_error_wanders_slowly():
    simulation, dice, error = (
        Simulation(load_path('circuit'), SEDAN),
        np.random.default_rng(0),
        np.zeros(3),
    )

    def sensor(state):
        error[:] = 0.98 * error + 0.2 * dice.normal(0, (0.03, 0.03, 0.003))
        return replace(
            state, x=state.x + error[0], y=state.y + error[1], yaw=state.yaw + error[2] + 0.02
        )

    simulation.sensor = sensor
    run = simulation.run()
    assert run.finished
    assert np.sqrt(np.mean(run.log.error**2)) < 0.08
    assert np.sqrt(np.mean(np.diff(run.log.servo) ** 2)) * 50 < 0.1


def test_estimates_stay_within_their_bounds_on_nonsense():
    tracker, dice = tracker_for(ROVER | {'path.max_error': 100}), np.random.default_rng(0)
    tracker.set_path(straight(50))
    for tick, (x, y, yaw) in enumerate(
        np.cumsum(dice.normal((0.02, 0, 0), 0.03, (2000, 3)), axis=0)
    ):
        tracker.step(State(tick / 50, x, y, yaw, *dice.normal(0, 3, 2)))
        for name, (value, _) in tracker.estimates.items():
            low, high = schema.definitions(Parameters)[name].bounds
            assert low <= value <= high, name
