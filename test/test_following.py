"""Awkward paths, under every law."""

import math
from dataclasses import replace

import numpy as np
import pytest

from path_tracker import InputError, Path, Status, load_path
from path_tracker.parameters.laws import LAWS
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import (
    BENDS,
    PI,
    RACER,
    ROVER,
    SEDAN,
    advance,
    assert_follows,
    distances,
    driven,
    started,
    straight,
)
from test.test_route import rough

OVAL = [(3, 0), (1.5 * PI, 1 / 1.5), (3, 0), (1.5 * PI, 1 / 1.5)]
KINDS = {
    'figure of eight': [(1, 0), (3 * PI, 0.5), (4, 0), (3 * PI, -0.5), (4, 0)],
    'ends at its start': [(4 * PI, 0.5)],
    'same lap twice': [(8 * PI, 0.5), (1, 0)],
    'passes its goal': [(2, 0), (4 * PI + 2, 0.5)],
    'three-point turn': [(2, 0), (1.3, 0.8), (-1.3, -0.8), (1.3, 0.8), (2, 0)],
    'short leg': [(2, 0), (-0.15, 0.5), (2, 0)],
    'wholly in reverse': [(-1, 0), (-2, 0.5), (-2, -0.5), (-1, 0)],
}


@pytest.fixture(params=LAWS)
def rover(request):
    return ROVER | {'lateral.controller': request.param}


@pytest.mark.parametrize('kind', KINDS)
def test_the_whole_path_is_driven(rover, kind):
    path = arcs(
        KINDS[kind],
        0.05,
        easing=0.5
        * all(np.sign(length) == np.sign(KINDS[kind][0][0]) for length, _ in KINDS[kind]),
    )
    run = Simulation(path, rover).run()
    assert_follows(run, path, error=0.1, stop=0.06)
    assert run.log.distance[-1] == pytest.approx(
        sum(abs(length) for length, _ in KINDS[kind]), abs=0.15
    )


@pytest.mark.parametrize(
    'kind', ['standstill', 'jitter', 'staircase', 'block early', 'goal beside']
)
def test_rough_input_is_no_crawl(rover, kind):
    run = Simulation(Path(rough(kind)), rover).run()
    assert_follows(run, BENDS, error=0.1, stop=0.08)
    assert run.log.time[-1] < 12.5


@pytest.mark.parametrize('law', LAWS)
def test_parallel_parking_sets_the_wheels_before_each_leg(law):
    path = arcs([(8, 0), (-4, -1 / 6), (-4, 1 / 6), (1.5, 0)], 0.25)
    run = Simulation(Path(path.xy), SEDAN | {'lateral.controller': law}).run()
    reversing = np.flatnonzero(run.log.speed < -0.001)[0]
    assert run.log.servo[reversing] == pytest.approx(-math.atan(2.7 / 6), abs=0.08)
    assert (
        np.abs(run.log.servo[: np.flatnonzero(run.log.speed_command[:reversing] > 0)[-1]]).max()
        < 0.05
    )
    assert run.finished
    assert math.dist(driven(run)[-1], path.xy[-1]) < 0.25


def test_nothing_waits_for_wheels_that_cannot_be_set():
    simulation = Simulation(
        arcs([(3, 1.0)], 0.1), ROVER | {'output.type': 'twist', 'vehicle.max_steering_rate': 0.2}
    )
    assert advance(simulation, 0.2)[-1].speed > 0


def test_a_nearer_leg_of_a_hairpin_does_not_capture_it(rover):
    path = arcs([(5, 0), (1.3, -0.7), (PI / 0.7 + 2.6, 0.7), (1.3, -0.7), (5, 0)], 0.1, easing=0.4)
    simulation = Simulation(Path(path.xy), rover)
    simulation.plant.reset(0.0, 0.5, 0.0)
    run = simulation.run()
    assert run.finished
    assert run.log.distance[-1] > 19


def test_it_joins_midway(rover):
    simulation = Simulation(BENDS, rover)
    simulation.plant.reset(*BENDS.xy[70], BENDS.yaw[70])
    run = simulation.run()
    assert run.reason == 'it passed 5.8 m from waypoint 0'
    assert_follows(replace(run, finished=True), Path(BENDS.xy[69:]), error=0.1)


@pytest.mark.parametrize(('left', 'askew'), [(1.0, 0.0), (-0.8, -0.7), (0.0, 1.3), (1.2, -1.0)])
def test_it_merges_from_beside_or_askew(rover, left, askew):
    simulation = Simulation(straight(15), rover)
    simulation.plant.reset(0.0, left, askew)
    run = simulation.run()
    assert run.finished, run.reason
    assert np.abs(run.log.y[run.log.x > 9]).max() < 0.04
    assert np.abs(run.log.lateral_acceleration).max() < 1.3 * 2.0


@pytest.mark.parametrize(('pose', 'words'), [((0, 5, 0), 'm away'), ((1, 0, PI), 'faces against')])
def test_it_stays_put_and_says_why(pose, words):
    simulation = Simulation(BENDS, ROVER)
    simulation.plant.reset(*pose)
    commands = advance(simulation, 2)
    assert not any(command.speed for command in commands)
    assert commands[-1].status is Status.STOPPED
    assert words in commands[-1].reason


@pytest.mark.parametrize(
    'pieces',
    [
        [(3, 0), (0.3 * PI, 1 / 0.3), (7, 0)],
        [(3, 0), (0.1 * PI, 5), (6, 0)],
        [(3, 0), (0.8 * PI, 2.5), (6, 0)],
    ],
)
def test_a_bend_that_is_too_tight_is_rejoined_without_orbiting(rover, pieces):
    path = arcs(pieces, 0.03)
    run = Simulation(path, rover).run()
    assert_follows(run, path, error=1.6, stop=0.08)
    assert run.log.time[-1] < 25


@pytest.mark.parametrize(
    'ending', ['repeated', 'one short', 'gap', 'overrun', 'lead-in', 'corners']
)
def test_every_kind_of_loop_laps_smoothly(rover, ending):
    ring = arcs(OVAL * 2, 0.1, easing=0.5).xy
    lap = len(ring) // 2
    xy = {
        'repeated': np.vstack([ring[20 : 20 + lap], ring[20]]),
        'one short': ring[20 : 20 + lap],
        'gap': ring[20 : lap + 8],
        'overrun': ring[20 : lap + 45] + np.linspace(0, 0.05, lap + 25)[:, None],
        'lead-in': np.vstack([straight(3, 0.1).xy[:-1] - (3, 0), ring[: lap + 1]]),
        'corners': [(0, 0), (6, 0), (6, 6), (0, 6)],
    }[ending]
    run = Simulation(Path(xy), rover | {'path.loop': True}).run(laps=2.5)
    assert run.finished, run.reason
    assert np.abs(run.log.error[run.log.time > 3]).max() < 0.08
    assert run.log.speed[run.log.time > 3].min() > 1.1
    if ending != 'corners':
        assert run.route.lap == pytest.approx(6 + 3 * PI, abs=0.15)


@pytest.mark.parametrize('rate', [1, 5, 25])
@pytest.mark.parametrize('replan', [False, True])
def test_resending_and_replanning_change_nothing(rover, rate, replan):
    once, simulation = Simulation(BENDS, rover).run(), Simulation(BENDS, rover)
    for tick in range(len(once.log.time)):
        if tick % (25 // rate) == 0:
            first = min(int(simulation.distance / 0.1), len(BENDS) - 4)
            simulation.tracker.set_path(
                Path(BENDS.xy[first : first + 50]) if replan else Path(BENDS.xy, BENDS.yaw)
            )
        simulation.step()
    log = simulation.log()
    assert np.abs(log.speed - once.log.speed)[once.log.distance < 13].max() < 0.03
    assert np.abs(log.distance - once.log.distance).max() < 0.03  # the landing too
    assert np.abs(log.servo - once.log.servo).max() < 0.02


def test_an_altered_copy_keeps_the_lap_it_was_on():
    path = arcs([(8 * PI, 0.5)], 0.1)
    simulation = started(path, seconds=12)
    simulation.tracker.set_path(Path(path.xy + 1e-4))
    assert simulation.run().log.distance[-1] == pytest.approx(8 * PI, abs=0.1)


def test_replanning_through_a_cusp_keeps_the_direction():
    path = arcs(KINDS['three-point turn'], 0.05)
    simulation = Simulation(path, ROVER)
    for tick in range(400):
        if tick % 5 == 0 and simulation.command.status is not Status.ARRIVED:
            first = min(int(simulation.distance / 0.05), len(path) - 3)
            simulation.tracker.set_path(Path(path.xy[first:], path.yaw[first:]))
        simulation.step()
    assert_follows(simulation.run(), path, error=0.06)


def test_arrival_is_remembered_until_a_new_path(rover):
    simulation = Simulation(straight(3), rover)
    run = simulation.run()
    assert np.ptp(run.log.servo[run.log.x > 2]) < 0.04
    simulation.plant.x -= 0.5
    simulation.tracker.set_path(straight(3))
    assert {(command.status, command.speed) for command in advance(simulation, 2)} == {
        (Status.ARRIVED, 0.0)
    }
    simulation.tracker.set_path(straight(5))
    assert_follows(simulation.run(), straight(5), error=0.05)


def test_it_starts_and_stops_through_a_dead_band(rover):
    run = Simulation(BENDS, rover | {'vehicle.min_speed': 0.5, 'simulator.dead_band': 0.5}).run()
    assert_follows(run, BENDS, error=0.1, stop=0.05)
    assert run.log.speed_command[run.log.speed_command > 0].min() >= 0.5


@pytest.mark.parametrize(
    ('xy', 'status'),
    [
        ([], Status.WAITING),
        ([(0, 0), (math.nan, 0)], Status.STOPPED),
        ([(50, 50), (51, 50)], Status.STOPPED),
    ],
)
def test_an_empty_bad_or_distant_path_ends_the_old_one(xy, status):
    simulation = started(BENDS)
    try:
        simulation.tracker.set_path(Path(xy))
    except InputError as error:
        assert 'NaN' in str(error)
    commands = advance(simulation, 2)
    assert commands[0].speed == pytest.approx(1.5 - 1.5 / 25, abs=0.02)
    assert (commands[-1].speed, commands[-1].status) == (0, status)
    assert distances([(simulation.plant.x, simulation.plant.y)], BENDS.xy) < 0.03


def test_a_single_point_is_reached_only_by_being_there():
    simulation = Simulation(BENDS, ROVER)
    simulation.tracker.set_path(Path([(0, 0)]))
    assert simulation.step().status is Status.ARRIVED
    simulation.tracker.set_path(Path([(3, 0)]))
    assert 'single point' in simulation.step().reason


def test_a_bundled_circuit_is_lapped_at_speed():
    run = Simulation(load_path('small_circuit'), RACER | {'path.loop': True}).run(laps=2)
    assert run.finished
    assert np.abs(run.log.error).max() < 0.06
    assert run.log.speed.max() > 5
