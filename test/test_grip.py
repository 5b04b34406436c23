"""Grip that is not as stated."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq

from path_tracker import Status, load_path
from path_tracker.lateral import steering
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from path_tracker.vehicle.envelope import Traction
from test.support import (
    RACER,
    SEDAN,
    TRACTOR,
    advance,
    change_plant,
    learned,
    plant_with,
    started,
    straight,
    tracker_for,
)

FLAT_OUT = plant_with(RACER, friction=0.7) | {
    'path.loop': True,
    'limits.max_speed': 9,
    'limits.max_lateral_acceleration': 30,
    'limits.friction': 0.7,
}


def race(simulation, laps):
    """Return the time of each lap, and the largest slip angle."""
    plant, lap, slip, start = simulation.plant, simulation.route.lap, 0.0, simulation.distance
    while simulation.distance < start + laps * lap:
        command = simulation.step()
        assert command.status is Status.TRACKING, command.reason
        slip = max(slip, abs(plant.sway) / max(plant.speed, 1.0))
    log = simulation.log()
    return np.diff(np.interp(start + lap * np.arange(laps + 1), log.distance, log.time)), slip


@pytest.mark.parametrize('lateral', [0.0, 3.0, -6.5])
def test_what_an_axle_has_to_spare_lies_on_its_own_circle(lateral):
    traction = Traction(front=7.0, rear=8.0, transfer=0.04, bias=1.35)
    front = brentq(lambda a: math.hypot(lateral, a) - 7 * (1 - 0.04 * a), 0, 9)
    rear = brentq(lambda a: math.hypot(lateral, 1.35 * a) - 8 * (1 - 0.04 * a), 0, 9)
    driven = brentq(lambda a: math.hypot(lateral, 2 * a) - 8 * (1 + 0.04 * a), 0, 9)
    assert traction._replace(bias=1).acceleration(lateral) == pytest.approx(front)
    assert traction._replace(bias=2, front=20).acceleration(lateral) == pytest.approx(driven)
    assert traction.braking(lateral, 25.0) == pytest.approx(rear)
    assert (traction.acceleration(7.5), traction.braking(8.5, 25.0)) == (0, 0)


def test_tyres_with_any_grip_have_some_to_spare():
    traction = Traction(front=39.0, rear=39.0, transfer=0.1, bias=1.35)
    assert traction.acceleration(0.0) == pytest.approx(39 / (1 + 3.9))


@pytest.mark.parametrize('lateral', [0.0, 3.0])
def test_braking_ends_about_where_the_vehicle_would_become_unstable(lateral):
    estimator = started(straight(9), RACER, 0.1).tracker.pilot.estimator
    estimator.belief.reset({'rear_slip': (0.03, 0.001), 'understeer': (0.004, 0.001)})
    estimator.grip.assume(0.9)
    model, speed = estimator.model, 12.0

    def fastest_growth(braking):
        rates = model.linear(speed, model.stiffness(lateral, -braking))[2:, 2:4]
        return np.linalg.eigvals(rates).real.max()

    allowed = estimator.grip.planned(1.0).braking(lateral, speed**2)
    assert fastest_growth(0.7 * allowed) < 0 < fastest_growth(1.2 * allowed)


@pytest.mark.parametrize('told', [0.9, 1.0, 1.3])
def test_a_racer_earns_its_grip_lap_by_lap(told):
    simulation = Simulation(load_path('small_circuit'), FLAT_OUT | {'limits.friction': 0.7 * told})
    laps, slip = race(simulation, 3)
    assert slip < 0.2
    assert np.abs(simulation.log().error).max() < 0.2
    assert laps[2] < 1.01 * laps[1] < laps[0]
    assert 0.6 < learned(simulation)['friction'] <= min(0.7 * told, 0.76)


@pytest.mark.parametrize('law', ['lqr', 'stanley', 'pure_pursuit', 'blend'])
def test_the_other_laws_keep_to_the_grip_that_they_can_use(law):
    values = FLAT_OUT | {'lateral.controller': law, 'limits.friction': 0.9}
    assert race(Simulation(load_path('small_circuit'), values), 3)[1] < 0.2


def test_a_warm_start_is_quick_from_the_first_lap():
    cold = Simulation(load_path('small_circuit'), FLAT_OUT)
    laps, _ = race(cold, 2)
    saved = {name: value for name, (value, _) in cold.tracker.estimates.items()}
    warm = Simulation(load_path('small_circuit'), FLAT_OUT | saved)
    assert learned(warm)['friction'] == learned(cold)['friction']
    assert race(warm, 1)[0][0] < 0.95 * laps[0]


def test_gentle_driving_earns_nothing():
    simulation = started(load_path('circuit'), SEDAN | {'limits.max_lateral_acceleration': 2}, 30)
    assert learned(simulation)['friction'] == pytest.approx(0.67 * 0.8, rel=0.02)


def test_a_sedan_stays_on_a_road_that_is_wetter_than_it_was_told():
    wet = plant_with(SEDAN, friction=0.4) | {'limits.max_lateral_acceleration': 9}
    run = Simulation(load_path('circuit'), wet | {'limits.friction': 0.52}).run()
    assert run.finished
    assert np.abs(run.log.error).max() < 0.3
    assert np.abs(run.log.lateral_acceleration).max() > 0.8 * 0.4 * 9.81


def test_it_backs_off_and_recovers_when_grip_is_lost_in_a_bend():
    ring = arcs([(math.tau * 4, 1 / 4)], 0.1)
    simulation = started(ring, FLAT_OUT | {'path.max_error': 1.5}, 12)
    before = learned(simulation)['friction']
    change_plant(simulation, {'simulator.friction': 0.56})
    _, slip = race(simulation, 2)
    assert slip < 0.4
    assert learned(simulation)['friction'] < 0.62 < before
    assert abs(simulation.command.lateral_error) < 0.1


def test_the_wheels_are_unwound_in_a_front_slide_and_turned_into_a_rear_one():
    situation = started(
        straight(60), FLAT_OUT | {'path.loop': False}
    ).tracker.pilot.lateral.steering.situation

    def allowed(wanted, slip, curvature):
        motion = situation.motion._replace(slip=slip, curvature=curvature)
        return steering.gripping(situation._replace(motion=motion, acceleration=0.0), wanted)

    assert allowed(0.05, -0.02, 0.1) == 0.05
    assert 0.1 < allowed(0.4, -0.05, 0.1) < 0.35
    assert allowed(0.1, -0.4, 0.2) < -0.2 < 0.2 < allowed(-0.1, 0.4, -0.2)


def test_steering_into_a_slide_catches_a_rear_that_would_spin(monkeypatch):
    def widest_slip():
        values = plant_with(FLAT_OUT, rear_grip=1.15) | {'lateral.controller': 'stanley'}
        simulation = started(arcs([(math.tau * 4, 1 / 4)], 0.1), values | {'path.max_error': 2}, 12)
        change_plant(simulation, {'simulator.rear_grip': 0.8})
        plant = simulation.plant
        return max(
            abs(math.atan2(plant.sway, plant.speed)) for _ in range(150) if simulation.step()
        )

    monkeypatch.setattr(steering.Stanley, 'grip', 1.0)
    caught = widest_slip()
    monkeypatch.setattr(steering, 'gripping', lambda _, command: command)
    assert caught < 0.6 < 1.2 < widest_slip()


def test_a_slow_vehicle_that_will_not_turn_is_not_taken_to_slide():
    simulation = started(arcs([(10, 0), (60, 0.12)], 0.2), TRACTOR | {'limits.max_speed': 2}, 12)
    change_plant(simulation, {'simulator.steering_gain': 0.6})
    advance(simulation, 10)
    assert learned(simulation)['friction'] == pytest.approx(0.67 * 0.5)


def test_a_pause_in_a_fast_bend_brakes_without_a_spin():
    simulation = started(arcs([(math.tau * 7, 1 / 7)], 0.1), FLAT_OUT, 12)
    assert simulation.plant.speed > 6
    simulation.tracker.enable(False)
    commands = advance(simulation, 4)
    assert abs(simulation.plant.speed) < 0.01
    assert max(abs(command.lateral_error) for command in commands) < 0.15


def test_a_fault_in_a_slide_comes_to_full_braking():
    icy = plant_with(RACER, friction=0.15)
    simulation = Simulation(arcs([(20, 0), (20, 0.15)], 0.1, easing=1), icy)
    while simulation.step().status is not Status.STOPPED:
        assert simulation.plant.time < 10
    assert advance(simulation, 1 + simulation.command.speed / 3)[-1].speed < 0.05


def test_a_saved_friction_above_the_ceiling_is_not_counted_on():
    tracker = tracker_for(FLAT_OUT | {'vehicle.friction': 0.6, 'limits.friction': 0.45})
    assert tracker.estimates['vehicle.friction'][0] == pytest.approx(0.67 * 0.45)


@pytest.mark.parametrize('seed', range(2))
def test_a_racer_that_brakes_only_its_rear_wheels_says_so_and_does_not_spin(seed):
    values = plant_with(FLAT_OUT, rear_drive=1, seed=seed) | {'vehicle.rear_drive': 1}
    assert race(Simulation(load_path('small_circuit'), values), 3)[1] < 0.2


def test_a_new_ceiling_starts_the_earning_again():
    simulation = started(load_path('small_circuit'), FLAT_OUT, 15)
    simulation.tracker.set_parameters({'limits.friction': 0.3})
    assert learned(simulation)['friction'] == pytest.approx(0.2, abs=0.005)
    advance(simulation, 3)
    now = len(simulation.log().time)
    advance(simulation, 15)
    assert np.abs(simulation.log().lateral_acceleration[now:]).max() < 0.3 * 9.81
