"""Every stop, without ROS. `test/ros` repeats them with real processes."""

import math
from dataclasses import replace

import numpy as np
import pytest

from path_tracker import Fault, Path, State, Status, load_path
from path_tracker.simulation.run import Simulation
from test.support import (
    BENDS,
    ROVER,
    SEDAN,
    SLALOM,
    advance,
    assert_follows,
    started,
    straight,
    tracker_for,
)

FAULTS = {
    'has stopped': lambda state, first: None,
    'time does not advance|stale': lambda state, first: first,
    'pose does not change': lambda state, first: replace(first, time=state.time),
    'stale': lambda state, first: replace(state, time=state.time - 0.5),
    'not finite': lambda state, first: replace(state, x=math.nan),
    'uncertain': lambda state, first: replace(state, position_std=5.0),
}


@pytest.mark.parametrize('rate', [10, 50])
@pytest.mark.parametrize('fault', FAULTS)
def test_bad_odometry_ends_in_a_stop_along_the_path_and_passes(fault, rate):
    simulation = started(
        load_path('circuit'), SEDAN | {'simulator.rate': rate, 'limits.max_speed': 9}, 24
    )
    first = simulation.plant.sense()
    simulation.sensor = lambda state: first
    last = simulation.step()
    simulation.sensor = lambda state: FAULTS[fault](state, first)
    commands = advance(simulation, 6)
    speeds = np.array([command.speed for command in (last, *commands)])
    assert commands[round(0.3 * rate) - 1].status is Status.STOPPED
    assert np.diff(speeds).min() >= -3.0 / rate - 1e-9
    assert speeds[-1] == 0
    assert any(words in commands[-1].reason for words in fault.split('|'))
    assert len({command.reason for command in commands} - {''}) == 1
    assert abs(simulation.log().error[-1]) < 0.4

    simulation.sensor = lambda state: state
    assert simulation.run().finished
    assert np.diff(simulation.log().speed).max() * rate < 2.6


def test_a_reading_without_a_time_is_a_fault():
    tracker = tracker_for(ROVER)
    tracker.set_path(BENDS)
    assert tracker.step(State(math.nan, 0, 0, 0)).reason == 'odometry is not finite'
    assert [tracker.step(State(1e9 + tick / 50, 0, 0, 0)) for tick in range(20)][-1].speed > 0


def test_a_brief_fault_resumes_from_the_measured_speed():
    simulation = started(straight(900), SEDAN, 14)
    simulation.sensor = lambda state: None
    advance(simulation, 1)
    simulation.sensor = lambda state: state
    advance(simulation, 5)
    acceleration = np.diff(simulation.log().speed) * 50
    assert -3.05 < acceleration.min() < -2 < acceleration.max() < 2.4
    assert simulation.plant.speed > 21


@pytest.mark.parametrize('remedy', ['enable', 'a path under it'])
def test_leaving_the_path_lasts_until_someone_acts(remedy):
    simulation = started(straight(30))
    simulation.plant.y += 0.8
    assert advance(simulation, 0.24)[-1].fault is Fault.POSE_JUMPED
    for path in (straight(30), straight(25), Path([]), straight(30)):
        simulation.tracker.set_path(path)
        command = advance(simulation, 3)[-1]
        assert (command.speed, command.status, command.fault) == (0, 'stopped', Fault.OFF_PATH)
    under_it = Path(straight(30).xy + (0, 0.8))
    simulation.tracker.enable() if remedy == 'enable' else simulation.tracker.set_path(under_it)
    assert simulation.run().finished


@pytest.mark.parametrize('replanning', [False, True])
def test_no_progress_ends_in_a_stop(replanning):
    simulation = Simulation(straight(30), ROVER | {'simulator.dead_band': 2})
    reasons = []
    for second in range(5):
        if replanning:
            simulation.tracker.set_path(straight(31 + second))
        reasons += [command.reason for command in advance(simulation, 1)]
    assert any('no progress' in reason for reason in reasons)
    assert replanning or simulation.command.speed == 0


def test_it_waits_to_be_enabled_and_pauses():
    simulation = Simulation(BENDS, ROVER)
    simulation.tracker = tracker_for(ROVER | {'start_enabled': False})
    assert simulation.tracker.step(None, now=-0.1).reason == 'waiting for odometry'
    assert simulation.step().reason == 'waiting for a path'
    simulation.tracker.set_path(BENDS)
    for enabled in (True, False, True):
        assert (advance(simulation, 2)[-1].reason == 'waiting to be enabled') == enabled
        assert (simulation.command.speed == 0) == enabled
        simulation.tracker.enable(enabled)
    assert_follows(simulation.run(), BENDS, error=0.05)


def test_it_says_stop_until_the_first_odometry_and_for_a_second_after_a_stop():
    tracker = tracker_for(ROVER)
    assert not any(tracker.step(None, now=tick / 10).idle for tick in range(50))
    idle = [tracker.step(State(5 + tick / 10, 0.0, 0.0, 0.0)).idle for tick in range(20)]
    assert 9 <= idle.index(True) <= 11
    assert idle[-1]


@pytest.mark.parametrize('jump', [-1000, -0.3, 0.4, 1000, 'pause'])
def test_a_clock_that_jumps_or_pauses_causes_no_lurch(jump):
    simulation = started(SLALOM, seconds=8)
    last, tracker, step = simulation.command, simulation.tracker, simulation.tracker.step
    if jump == 'pause':
        assert {step(None, simulation.plant.time - 0.04)[:2] for _ in range(50)} == {last[:2]}
    else:
        tracker.step = lambda state, now: step(replace(state, time=state.time + jump), now + jump)
    commands = np.array([command[:2] for command in (last, *advance(simulation, 3))])
    assert np.abs(np.diff(commands[:, 0])).max() < 0.13
    assert np.abs(np.diff(commands[:, 1])).max() < 0.13
    assert_follows(simulation.run(), SLALOM, error=0.12)


def test_the_safety_page_matches_the_faults():
    from scripts.document_faults import PAGE, table

    assert table() in PAGE.read_text(encoding='utf-8')
    assert all(fault.value == fault.name.lower() == str(fault) for fault in Fault)
