"""Progress, holds and resuming."""

import math

import numpy as np
import pytest

from path_tracker import Fault, InputError, Path, Status, load_parameters
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import PI, ROVER, advance, started, straight
from test.world import OTHER, World

ROWS = Path([(0, 0), (10, 0), (10, 2), (0, 2), (0, 4), (10, 4)])
RING = arcs([(4 * PI, 0.5)], 0.1)


def with_hold(path, waypoint, seconds):
    return Path(path.xy, path.yaw, hold=np.where(np.arange(len(path)) == waypoint, seconds, 0))


def by_hand(simulation, speed, seconds):
    for _ in range(round(25 * seconds)):
        simulation.tracker.step(simulation.plant.sense(), simulation.plant.time)
        simulation.plant.command(-0.05 * math.copysign(1, speed) * simulation.plant.yaw, speed)
        simulation.plant.advance(0.04)


def paused(path, seconds=4):
    simulation = started(path, ROVER, seconds)
    simulation.tracker.enable(False)
    advance(simulation, 2)
    return simulation


def test_progress_counts_the_users_own_waypoints():
    x = np.array([0, 0, 0, 1, 1.001, 2.5, 2.5, 4, 7, 7.2, 9])
    simulation = Simulation(Path(np.column_stack([x, 0 * x])), ROVER)
    for _ in range(225):
        command, at = simulation.step(), simulation.plant.x
        assert (command.distance, command.remaining) == pytest.approx((at, 9 - at), abs=0.2)
        assert np.sum(x < at - 0.2) <= command.waypoint + 1 <= np.sum(x < at + 0.05)
    assert (command.status, command.waypoint, command.lap, command.lap_time) == (
        Status.ARRIVED,
        10,
        0,
        None,
    )
    simulation.tracker.set_path(Path([]))
    assert simulation.step().waypoint is None


def test_distance_runs_on_through_a_cusp():
    command = advance(Simulation(arcs([(3, 0), (-2, 0.3)], 0.1), ROVER), 8)[-1]
    assert (command.distance, command.waypoint) == (pytest.approx(5, abs=0.04), 50)


@pytest.mark.parametrize(('start', 'laps'), [(0, 3), (60, 2)])
def test_whole_laps_are_counted_and_timed(start, laps):
    simulation = Simulation(RING, ROVER | {'path.loop': True})
    simulation.plant.reset(*RING.xy[start], RING.yaw[start])
    commands = advance(simulation, 29)
    last = commands[-1]
    assert (last.lap, last.remaining) == (laps, math.inf)
    assert last.lap_time == pytest.approx(4 * PI / 1.5, rel=0.01)
    assert last.distance == pytest.approx(simulation.distance + start / 10, abs=0.3)
    assert last.waypoint == pytest.approx(last.distance % (4 * PI) * 10, abs=2)
    assert {each.lap for each in commands} == set(range(laps + 1))


@pytest.mark.parametrize('waypoint', [0, 15, 30, 40, 50])
def test_a_timed_hold_lasts_its_time_wherever_it_is(waypoint):
    path = arcs([(3, 0), (-2, 0.3)], 0.1)
    simulation = Simulation(with_hold(path, waypoint, 2), ROVER)
    commands = advance(simulation, 13)
    waiting = [index for index, each in enumerate(commands) if each.status is Status.WAITING]
    assert len(waiting) == pytest.approx(50, abs=2) and np.ptp(waiting) == len(waiting) - 1
    held, log = commands[waiting[10]], simulation.log()
    assert (held.reason, held.waypoint) == (f'holding at waypoint {waypoint} for 2 s', waypoint)
    assert math.dist((log.x[waiting[-1]], log.y[waiting[-1]]), path.xy[waypoint]) < 0.05
    assert commands[-1].status is Status.ARRIVED


def test_only_a_release_at_the_hold_ends_it():
    simulation = started(with_hold(straight(10), 10, math.inf), ROVER, 1)
    assert not simulation.tracker.release()
    advance(simulation, 8)
    simulation.tracker.enable()
    assert advance(simulation, 2)[-1].reason == 'holding at waypoint 10 until released'
    assert simulation.tracker.release()
    assert advance(simulation, 7)[-1].status is Status.ARRIVED


@pytest.mark.parametrize('waypoint', [0, 60])
def test_a_hold_on_a_loop_comes_every_lap(waypoint):
    commands = advance(Simulation(with_hold(RING, waypoint, 1), ROVER | {'path.loop': True}), 31)
    holds = [b for a, b in zip(commands, commands[1:], strict=False) if a.reason and not b.reason]
    assert [each.distance for each in holds] == pytest.approx(
        waypoint / 10 + 4 * PI * np.arange(3), abs=0.15
    )


@pytest.mark.parametrize('vehicle', ['f1tenth', 'tractor'])
@pytest.mark.parametrize('trimming', ['nearest', 'ahead', 'behind'])
def test_replanning_neither_restarts_nor_repeats_nor_skips_a_hold(vehicle, trimming):
    whole, waited = with_hold(straight(20), 10, 2), 0
    simulation = Simulation(
        whole, load_parameters(vehicle, simulated=True) | {'limits.max_speed': 1}
    )
    rate = simulation.plant.settings.simulator.rate
    while (x := simulation.plant.point(simulation.plant.settings.tracked_ahead).real) < 8:
        first = {
            'nearest': round(2 * x),
            'ahead': math.ceil(2 * x + 0.1),
            'behind': max(round(2 * x) - 3, 0),
        }[trimming]
        speeds = np.full(41 - first, 2 + simulation.plant.time)  # so that every path is a new one
        simulation.tracker.set_path(Path(whole.xy[first:], speed=speeds, hold=whole.hold[first:]))
        waited += sum('holding' in each.reason for each in advance(simulation, 0.2)) / rate
        assert simulation.plant.time < 25
    assert waited == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize('released', [False, True])
def test_a_vehicle_that_is_backed_up_by_hand_meets_its_hold_again(released):
    simulation = paused(with_hold(straight(10), 10, math.inf), 7)
    assert not released or simulation.tracker.release()
    by_hand(simulation, -0.5, 4)
    by_hand(simulation, 0, 1)
    simulation.tracker.enable()
    assert advance(simulation, 7)[-1].reason == 'holding at waypoint 10 until released'
    assert simulation.plant.x == pytest.approx(5, abs=0.04)


@pytest.mark.parametrize('place', [(5.0, 4.0), (9.0, 0.0)])
def test_a_vehicle_that_is_moved_ahead_does_not_skip_until_it_is_told_to(place):
    simulation = paused(ROWS)
    simulation.plant.reset(*place, 0.0)
    for path in (ROWS, Path(ROWS.xy, speed=np.ones(6))):
        advance(simulation, 1)
        simulation.tracker.set_path(path)
        simulation.tracker.enable()
        commands = advance(simulation, 2)
        assert (commands[-1].fault, max(each.speed for each in commands)) == (Fault.MOVED_AHEAD, 0)
    simulation.tracker.resume_from(4 if place[1] else 0)
    assert advance(simulation, 3)[-1].speed > 0.5


def test_it_carries_on_when_it_is_taken_back_or_driven_along_by_hand():
    simulation = paused(ROWS)
    simulation.plant.reset(5.0, 4.0, 0.0)
    advance(simulation, 1)
    simulation.plant.reset(2.0, 0.0, 0.0)
    by_hand(simulation, 1, 6)
    by_hand(simulation, 0, 1)
    simulation.tracker.enable()
    command = advance(simulation, 1)[-1]
    assert (command.status, command.waypoint) == (Status.TRACKING, 0)
    assert command.distance > 7.5


def test_resuming_takes_the_named_pass_and_its_holds():
    twice = with_hold(arcs([(8 * PI, 0.5)], 0.1), 20, math.inf)
    simulation = Simulation(twice, ROVER)
    simulation.tracker.resume_from(60)
    assert advance(simulation, 1)[-1].fault is Fault.PATH_TOO_FAR
    simulation.tracker.resume_from(126)
    assert advance(simulation, 13)[-1].status is Status.ARRIVED
    assert simulation.distance == pytest.approx(4 * PI, abs=0.2)
    simulation.tracker.resume_from(0)
    assert advance(simulation, 6)[-1].reason == 'holding at waypoint 20 until released'
    for waypoint in (-1, 999, 1.5):
        with pytest.raises(InputError, match='the path has 0 to 251'):
            simulation.tracker.resume_from(waypoint)


def test_simulation_sits_out_holds():
    run = Simulation(with_hold(straight(4), 4, math.inf), ROVER).run()
    assert (run.finished, run.notes[-1]) == (True, 'released the hold at waypoint 4 after 10 s')


def restart(world, role):
    world.kill(role)
    world.run(1)
    world.start(role)
    return world.run(3)[-1]


@pytest.mark.parametrize('role', OTHER)
def test_a_restart_forgets_no_hold_and_no_release(role):
    world = World(ROVER)
    world.publish('path', with_hold(straight(10), 6, math.inf), latched=True)
    world.run(7)
    assert restart(world, role).reason == 'holding at waypoint 6 until released'
    assert world.mission.release()
    world.run(0.1)
    assert restart(world, role).speed > 1


@pytest.mark.parametrize('role', OTHER)
def test_a_restart_does_not_revive_a_dead_planner(role):
    world = World(ROVER | {'path.timeout': 2})
    world.publish('path', straight(30), latched=True)
    world.run(5)
    before = world.plant.x
    assert (restart(world, role).fault, world.plant.x) == (
        Fault.PATH_STALE,
        pytest.approx(before, abs=0.01),
    )
