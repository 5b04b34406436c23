"""A drive that falls short of its stated limits."""

import numpy as np
import pytest

from path_tracker import Path, load_path
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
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
)

NAMES = 'top_speed', 'top_acceleration', 'top_deceleration'
BEND_THEN_GOAL = arcs([(250, 0), (30, 0.05), (200, 0)], 0.5, easing=8)


def found(simulation):
    return [learned(simulation)[name] for name in NAMES]


@pytest.mark.parametrize(
    ('track', 'vehicle'),
    [
        ('circuit', SEDAN),
        ('circuit', plant_with(SEDAN, speed_time_constant=1.2, speed_delay=0.3)),
        ('circuit', SEDAN | {'output.type': 'pedals'}),
        ('small_circuit', plant_with(RACER, speed_gain=0.85)),
        ('field_rows', TRACTOR),
    ],
)
def test_a_sound_drive_is_not_called_weak(track, vehicle):
    assert found(started(load_path(track), vehicle, 35)) == [0, 0, 0]


def test_brakes_that_were_weak_before_a_bend_are_allowed_for_at_the_goal():
    simulation = Simulation(BEND_THEN_GOAL, plant_with(SEDAN, max_deceleration=2.2))
    run = simulation.run()
    assert run.finished
    assert found(simulation) == pytest.approx([0, 0, 2.2], rel=0.06)
    assert np.hypot(*(BEND_THEN_GOAL.xy[-1] - (run.log.x[-1], run.log.y[-1]))) < 0.1


def test_a_flat_battery_is_found_and_so_is_a_fresh_one():
    weak = plant_with(SEDAN, top_speed=12, max_acceleration=1.2)
    simulation = started(straight(1500), weak, 20)
    assert found(simulation) == pytest.approx([12, 1.2, 0], rel=0.06)
    assert simulation.command.acceleration == 0
    assert learned(simulation)['speed_gain'] == pytest.approx(1, abs=0.03)
    change_plant(simulation, {'simulator.top_speed': 100, 'simulator.max_acceleration': 50})
    advance(simulation, 25)
    assert simulation.plant.speed == pytest.approx(22, rel=0.01)
    assert found(simulation)[0] == 0


@pytest.mark.parametrize(
    ('vehicle', 'changes', 'speed'),
    [
        (SEDAN, {'simulator.speed_gain': 0.75}, 16.5),
        (RACER, {'simulator.speed_gain': 0.75}, 4.5),
        (SEDAN, {'vehicle.top_speed': 0.25, 'vehicle.top_acceleration': 0.3}, 22),
    ],
)
def test_neither_a_low_gain_nor_an_old_estimate_cripples_it(vehicle, changes, speed):
    assert started(straight(900), vehicle | changes, 25).plant.speed == pytest.approx(speed, 0.02)


def test_repaired_brakes_are_found_in_a_pause():
    simulation = started(straight(900), SEDAN | {'vehicle.top_deceleration': 1.5}, 15)
    simulation.tracker.enable(False)
    advance(simulation, 8)
    assert found(simulation) == [0, 0, 0]


def test_a_vehicle_that_is_flat_out_still_stops_on_the_mark():
    run = Simulation(straight(250), plant_with(SEDAN, top_speed=12)).run()
    assert run.log.x[-1] == pytest.approx(250, abs=0.1)


def test_known_weak_brakes_serve_the_first_stop_and_a_zone():
    path = straight(400, 1)
    zone = np.where(abs(path.xy[:, 0] - 230) <= 20, 5.0, 22.0)
    values = plant_with(SEDAN, max_deceleration=1.5) | {'vehicle.top_deceleration': 1.5}
    log = Simulation(Path(path.xy, speed=zone), values).run().log
    assert log.speed[abs(log.x - 230) <= 20].max() < 5.2
    assert log.x[-1] == pytest.approx(400, abs=0.05)


def test_zero_forgets_and_frozen_learning_finds_nothing():
    simulation = started(straight(900), plant_with(SEDAN, top_speed=6), 10)
    assert found(simulation)[0] == pytest.approx(6, rel=0.05)
    simulation.tracker.set_parameters({'vehicle.top_speed': 0, 'learning.enabled': False})
    advance(simulation, 10)
    assert found(simulation) == [0, 0, 0]
