"""Speeds, stops and replanning, as a behaviour planner asks for them."""

import math

import numpy as np
import pytest

from path_tracker import Fault, InputError, Path, Status, load_parameters
from path_tracker.path.timing import from_trajectory
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import PI, ROVER, SEDAN, advance, plant_with, straight

WORN = {name: load_parameters(name, simulated=True) for name in ('f1tenth', 'sedan', 'tractor')}
VEHICLES = WORN | {
    'late, weak drive': plant_with(
        WORN['sedan'], speed_delay=0.25, speed_time_constant=0.6, speed_gain=0.9
    ),
    'pedals': WORN['sedan'] | {'output.type': 'pedals'},
}


def along_x(x, **columns):
    return Path(np.column_stack([x, 0 * x]), **columns)


def where(simulation):
    return simulation.plant.point(simulation.plant.settings.tracked_ahead).real


def replan(simulation, seconds, plan, rate=5):
    """`plan` makes a path from the vehicle's x and speed. Return the statuses, without repeats."""
    statuses = [None]
    for _ in range(round(seconds * rate)):
        simulation.tracker.set_path(plan(where(simulation), simulation.plant.speed))
        for command in advance(simulation, 1 / rate):
            statuses += [command.status] * (command.status is not statuses[-1])
    return statuses[1:]


@pytest.mark.parametrize('vehicle', VEHICLES)
@pytest.mark.parametrize('profile', ['ramp', 'step', 'lone zero'])
def test_it_stops_at_a_zero_and_goes_on_when_that_is_lifted(vehicle, profile):
    x = np.arange(0, 30.1, 0.5)
    speeds = {
        'ramp': np.minimum(2.5, np.sqrt(np.maximum(20 - x, 0))),
        'step': 2.5 * (x < 20),
        'lone zero': 2.5 * (x != 20),
    }
    simulation = Simulation(along_x(x, speed=speeds[profile]), VEHICLES[vehicle])
    command = advance(simulation, 20)[-1]
    assert (command.status, command.reason) == (
        Status.WAITING,
        "the path's speed is zero at waypoint 40",
    )
    assert where(simulation) == pytest.approx(20, abs=0.2 if vehicle == 'pedals' else 0.15)
    assert not simulation.tracker.release()
    simulation.tracker.set_path(along_x(x, speed=np.full(len(x), np.inf)))
    assert advance(simulation, 14)[-1].status is Status.ARRIVED


@pytest.mark.parametrize('speed', [0.0, 0.02, -0.01])
@pytest.mark.parametrize('start', [-1.0, 0.0, 3.0])
def test_all_zeros_hold_wherever_the_vehicle_is(speed, start):
    simulation = Simulation(along_x(np.arange(20.0), speed=np.full(20, speed)), WORN['f1tenth'])
    simulation.plant.reset(start, 0.0, 0.0)
    commands = advance(simulation, 2)
    assert (max(abs(each.speed) for each in commands), commands[-1].status) == (0, Status.WAITING)


def test_a_stop_that_comes_too_late_is_still_a_stop_when_it_is_sent_again():
    x = np.arange(0, 200.0)
    simulation = Simulation(along_x(x), SEDAN)
    advance(simulation, 8)
    line, random = round(where(simulation)) + 3, np.random.default_rng(0)
    statuses = replan(
        simulation, 8, lambda *_: along_x(x, speed=random.uniform(20, 21) * (x != line))
    )
    assert statuses == [Status.TRACKING, Status.WAITING]
    assert where(simulation) > line + 10


def test_trimming_a_path_up_to_its_zero_does_not_lift_it():
    x = np.arange(0, 10, 0.25)
    speeds = np.minimum(np.sqrt(np.abs(x - 5)), 1)

    def ahead(at, _):
        return along_x(x[round(4 * at) :], speed=speeds[round(4 * at) :])

    simulation = Simulation(along_x(x), ROVER)
    assert replan(simulation, 10, ahead) == [Status.TRACKING, Status.WAITING]
    assert where(simulation) == pytest.approx(5, abs=0.04)


@pytest.mark.parametrize('start', [0.0, -1.0])
def test_zeros_at_the_start_a_cusp_and_the_goal_are_no_stops(start):
    path = arcs([(4, 0), (-3, 0.3)], 0.05)
    s = np.arange(len(path)) * 0.05
    speeds = np.sqrt(np.abs(s[:, None] - s[[0, 80, -1]]).min(axis=1)) * np.where(s > 4, -1, 1)
    simulation = Simulation(Path(path.xy, path.yaw, speeds), ROVER)
    simulation.plant.reset(start, 0.0, 0.0)
    assert simulation.run().finished
    assert simulation.plant.time < 13.5 - 4 * start


def test_a_loop_may_start_from_rest():
    ring = arcs([(4 * PI, 0.5)], 0.1)
    run = Simulation(
        Path(ring.xy, speed=np.arange(len(ring)) > 0), ROVER | {'path.loop': True}
    ).run(2.2)
    assert run.finished
    assert run.log.speed[run.log.time > 3].min() > 0.9


@pytest.mark.parametrize('vehicle', VEHICLES)
@pytest.mark.parametrize(('asked', 'spacing'), [(0.5, 0.1), (0.5, 2.0), (-0.4, 0.5)])
def test_a_planner_that_starts_from_the_measured_speed_gets_its_acceleration(
    vehicle, asked, spacing
):
    simulation, s = (
        Simulation(straight(300), VEHICLES[vehicle] | {'limits.max_speed': 3}),
        np.arange(0, 40, spacing),
    )
    advance(simulation, 12 * (asked < 0))

    def plan(x, speed):
        return along_x(x + s, speed=np.sqrt(np.maximum(speed**2 + 2 * asked * s, 0)))

    replan(simulation, 2, plan)
    time, speed = simulation.plant.time, simulation.plant.speed
    replan(simulation, 2.5, plan)
    got = (simulation.plant.speed - speed) / (simulation.plant.time - time)
    assert got == pytest.approx(asked, rel=0.3 if vehicle == 'pedals' else 0.2)


def test_between_far_apart_waypoints_the_lower_limit_holds():
    log = (
        Simulation(along_x(np.array([0, 8, 16, 24.0]), speed=[1.4, 0.5, 1.4, 1.4]), ROVER).run().log
    )
    assert log.speed[log.x < 16].max() < 0.53
    assert log.speed.max() > 1.35


@pytest.mark.parametrize('vehicle', WORN)
@pytest.mark.parametrize('jitter', [0.0, 0.02])
def test_a_path_cut_at_a_stop_line_arrives_once(vehicle, jitter):
    simulation, random = Simulation(straight(10), WORN[vehicle]), np.random.default_rng(0)

    def plan(x, _):
        return along_x(np.linspace(x + random.normal(0, 0.01), 10 + random.normal(0, jitter), 10))

    assert replan(simulation, 16, plan)[-2:] == [Status.TRACKING, Status.ARRIVED]
    assert replan(simulation, 10, plan) == [Status.ARRIVED]
    assert replan(simulation, 8, lambda x, _: along_x(np.linspace(x, 12, 10))) == [
        Status.TRACKING,
        Status.ARRIVED,
    ]
    assert where(simulation) == pytest.approx(12, abs=0.15)


def test_a_dead_planner_stops_the_vehicle_until_it_is_back():
    path = straight(50)
    simulation = Simulation(path, ROVER | {'path.timeout': 0.5})
    assert replan(simulation, 3, lambda *_: path) == [Status.TRACKING]
    commands = advance(simulation, 3)
    assert [each.fault for each in commands].index(Fault.PATH_STALE) in range(7, 11)
    simulation.tracker.enable()
    assert advance(simulation, 1)[-1][1:4] == (0, 0, Status.STOPPED)
    assert replan(simulation, 1, lambda *_: path) == [Status.TRACKING]


def timed(x, times, speed=None):
    return from_trajectory(np.column_stack([x, 0 * x]), 0 * x, times, speed)


def test_times_give_speeds_and_holds():
    times = np.array([0, 0.5, 2, 2.2, 3])
    assert timed(times**2, times).speed == pytest.approx(2 * times)
    path = timed(np.array([0, 1, 1, 1, 2, 2.0]), np.array([0, 1, 2, 4, 5, 9.0]))
    assert (path.hold.tolist(), path.speed[1:4].tolist()) == ([0, 3, 0, 0, 0, 0], [0, 0, 0])
    assert timed(times, 0 * times).speed is None
    with pytest.raises(InputError, match='point 2 has no velocity'):
        timed(times, np.array([0, 1, 1, 2, 3.0]))


@pytest.mark.parametrize('seconds', [6, 20])
def test_a_smooth_move_takes_about_its_time(seconds):
    share = np.linspace(0, 1, 10 * seconds + 1)
    run = Simulation(
        timed(3 * share**3 * (10 - 15 * share + 6 * share**2), seconds * share), ROVER
    ).run()
    assert run.finished
    assert run.log.time[-1] == pytest.approx(seconds, rel=0.2)
    assert run.log.speed.max() == pytest.approx(1.875 * 3 / seconds, rel=0.1)


def test_a_trajectory_that_keeps_putting_off_its_start_holds():
    simulation, times = Simulation(straight(10), ROVER), np.arange(0, 5, 0.25)
    replan(
        simulation,
        4,
        lambda x, _: timed(
            x + np.maximum(times - 1, 0) ** 2 / 4 + 1e-6 * simulation.plant.time, times
        ),
    )
    assert math.isclose(where(simulation), 0, abs_tol=1e-3)
    advance(simulation, 3)
    assert where(simulation) > 0.3
