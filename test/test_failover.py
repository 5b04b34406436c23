"""The two sides without ROS. `test/ros` repeats the main cases with real processes."""

import itertools
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from path_tracker import Fault, Path, Status
from path_tracker.faults import Resume
from path_tracker.parameters import LATERAL, LONGITUDINAL
from path_tracker.simulation.run import Simulation
from path_tracker.supervision.modes import Event, Mode, transition
from path_tracker.supervision.sharing import Arrivals
from test import chaos
from test.support import BENDS, ROVER, SEDAN, SLALOM, advance, straight
from test.world import OTHER, World

LOST = {LATERAL: Fault.LATERAL_LOST, LONGITUDINAL: Fault.LONGITUDINAL_LOST}


def cruising(path=SLALOM, latched=False, **changes):
    world = World(ROVER | changes)
    world.publish('path', path, latched)
    world.run(0.2)
    world.enable()
    world.run(4)
    assert world.plant.speed > 1.3
    return world


# The last five found faults.
@pytest.mark.parametrize('seed', [*range(24), 39, 79, 1072, 1128, 1484])
def test_a_random_sequence_keeps_every_invariant(seed):
    assert not chaos.attempt(seed)


def test_the_tracker_gives_the_very_commands_that_the_two_sides_do():
    world, simulation = World(ROVER | {'start_enabled': False}), Simulation(BENDS, ROVER)
    simulation.plant.reset(0.0, 0.0, 0.0)
    simulation.tracker.enable(False)
    world.publish('path', BENDS)
    world.run(1), advance(simulation, 1)
    world.enable(), simulation.tracker.enable()
    ours, theirs = ([each[:3] for each in run] for run in (advance(simulation, 13), world.run(13)))
    assert np.array(ours) == pytest.approx(np.array(theirs), abs=1e-6)
    assert world.command.status is Status.ARRIVED


@pytest.mark.parametrize('role', OTHER)
def test_the_survivor_brakes_along_the_path_and_a_restart_carries_on(role):
    world = cruising()
    world.set('limits.max_speed', 1.4)
    world.run(1)
    remaining = world.mission.progress.remaining
    world.kill(role)
    commands = world.run(2)
    assert [each.fault for each in commands].index(LOST[role]) * world.period < 0.25
    assert np.diff([each.speed for each in commands]).min() == pytest.approx(-1.5 * world.period)
    assert (commands[-1].speed, abs(commands[-1].lateral_error) < 0.05) == (0, True)
    world.start(role)
    assert world.run(4)[-1].speed == pytest.approx(1.4, abs=0.02)
    assert 4 < remaining - world.mission.progress.remaining < 6.5


@pytest.mark.parametrize('order', [('path', Path([])), ('speed_limit', 0.0)])
@pytest.mark.parametrize('while_down', [False, True])
def test_a_stop_outlasts_restarts_and_old_latched_messages(order, while_down):
    world = cruising(latched=True)
    world.publish('speed_limit', math.inf, latched=True)
    world.run(2)
    if while_down:
        world.kill(LONGITUDINAL)
        world.run(0.5)
    world.publish(*order)
    world.run(2)
    for role in (LONGITUDINAL, LATERAL, LONGITUDINAL):
        world.start(role)
        commands = world.run(1)
        world.replay(role)  # discovery may also be slower than the link
        assert not any(each.speed for each in commands + world.run(1))
        assert world.command.status is Status.WAITING


@pytest.mark.parametrize('first', OTHER)
def test_an_old_latched_path_stays_old_if_the_later_one_is_lost_between_two_restarts(first):
    world = cruising(latched=True)
    world.publish('path', Path(np.zeros((0, 2))))
    world.run(2)
    world.sides[OTHER[first]].shared.offer = lambda now: None
    world.start(first)
    world.run(0.4)
    assert world.sides[first].shared.linked
    world.start(OTHER[first])
    assert not any(each.speed for each in world.run(2))
    assert world.command.reason == 'waiting for a path'
    world.publish('path', SLALOM)
    assert world.run(2)[-1].speed > 1


@pytest.mark.parametrize('deaf', OTHER)
def test_a_latched_path_that_only_one_side_has_heard_at_the_start_is_driven(deaf):
    world = World(ROVER)
    world.publish('path', SLALOM, latched=True)
    for role, inbox in world.inbox.items():
        inbox.clear()
        if role != deaf:
            world.replay(role)
    assert world.run(2)[-1].speed > 1


def test_a_halt_outlasts_restarts():
    world = cruising(straight(30))
    world.plant.y += 0.8
    world.run(3)
    for role in OTHER:
        world.start(role)
        assert not any(each.speed for each in world.run(2))
        assert world.command.fault is Fault.OFF_PATH


def test_the_time_for_which_a_side_was_dead_counts_as_standing():
    world = cruising(start_enabled=False)
    world.kill(LONGITUDINAL)
    world.run(5)
    world.start(LONGITUDINAL)
    assert world.run(2)[-1].reason == 'waiting to be enabled'
    world.enable()
    assert world.run(3)[-1].speed > 1.3


@pytest.mark.parametrize('dead', [0, 1.5])
@pytest.mark.parametrize(('seconds', 'reason'), [(1.5, ''), (5, 'waiting to be enabled')])
def test_the_time_that_a_restarted_side_waits_for_a_pose_counts_as_standing(dead, seconds, reason):
    world = cruising(start_enabled=False)
    world.kill(LATERAL)
    world.run(dead)
    world.sensor = lambda state: None
    world.start(LATERAL)
    assert world.run(seconds)[-1].reason == 'waiting for odometry'
    world.sensor = lambda state: state
    assert world.run(2)[-1].reason == reason


def test_a_vehicle_that_still_brakes_counts_as_driving():
    world = cruising(straight(60), start_enabled=False)
    world.publish('speed_limit', 0.0)
    world.run(0.1)
    world.sensor = lambda state: None
    world.start(LATERAL)
    world.run(0.1)
    world.publish('speed_limit', math.inf)
    world.run(5)
    world.sensor = lambda state: state
    assert world.run(2)[-1].reason == 'waiting to be enabled'


def enabled_before_any_pose():
    world = World(ROVER | {'start_enabled': False})
    world.sensor = lambda state: None
    world.publish('path', SLALOM)
    world.run(0.2)
    world.enable()
    world.run(1)
    return world


@pytest.mark.parametrize('role', OTHER)
@pytest.mark.parametrize('restarted', [False, True])
def test_an_enable_outlasts_the_wait_for_the_first_pose_and_a_short_fault_in_it(role, restarted):
    world = enabled_before_any_pose()
    if restarted:
        world.start(role)
    else:
        world.hung[role] = True
        world.run(0.4)
        world.hung[role] = False
    world.run(6)
    world.sensor = lambda state: state
    assert world.run(3)[-1].speed > 1.3


@pytest.mark.parametrize('in_one_process', [False, True])
@pytest.mark.parametrize(('seconds', 'reason'), [(1, ''), (2, 'waiting to be enabled')])
def test_a_wait_between_two_faults_does_not_clear_their_time(in_one_process, seconds, reason):
    if in_one_process:
        world = Simulation(SLALOM, ROVER)
        world.tracker.set_parameters({'start_enabled': False})
        world.tracker.enable()
    else:
        world = enabled_before_any_pose()
    run = partial(advance, world) if in_one_process else world.run
    for change in {'x': math.nan}, {'position_std': 7.0}, {'x': math.nan}:
        world.sensor = partial(replace, **change)
        last = run(seconds if 'x' in change else 0.5)[-1]
        assert last.status is (Status.STOPPED if 'x' in change else Status.WAITING)
    world.sensor = lambda state: state
    assert run(2)[-1].reason == reason


@pytest.mark.parametrize(('now', 'fault'), [(0.0, None), (500.0, Fault.CLOCKS_DIFFER)])
def test_another_clock_is_a_fault_but_one_that_has_yet_to_start_is_not(now, fault):
    world = cruising()
    lateral, longitudinal = world.sides[LATERAL], world.sides[LONGITUDINAL]
    world.publish('speed_limit', 9.0)  # which makes the lateral side report
    world._read(LATERAL)
    plan = longitudinal.receive(lateral.packet(), now).plan
    assert (plan.status is Status.TRACKING, plan.stop.fault) == (False, fault)


def test_a_restart_at_speed_skips_nothing():
    world = cruising(straight(900), **SEDAN | {'limits.max_speed': 10})
    world.kill(LONGITUDINAL)
    world.run(2)
    world.start(LONGITUDINAL)
    assert world.run(2)[-1].status is Status.TRACKING


def test_a_restart_does_not_forget_a_frozen_pose():
    world = cruising()
    first = world.plant.sense()
    world.sensor = lambda state: replace(state, x=first.x, y=first.y, yaw=first.yaw)
    world.run(4)
    world.start(LATERAL)
    assert not any(each.speed for each in world.run(3))
    assert world.command.fault is Fault.RESTARTED_BLIND


def test_a_path_that_one_side_missed_is_passed_on():
    world = cruising()
    world.publish('path', Path([]))
    world.inbox[LONGITUDINAL].pop()
    assert world.run(0.8)[-1].reason == 'waiting for a path'


@pytest.mark.parametrize('output', ['pedals', 'ackermann'])
def test_after_errors_on_both_sides_it_brakes_with_the_wheels_held(output):
    world = cruising(**{'output.type': output})
    side, last = world.sides[LATERAL], world.command
    side.fail()
    commands = list(filter(None, (side.limp(0.02) for _ in range(100))))
    assert {each.steering_angle for each in commands} == {last.steering_angle}
    assert (commands[0].speed, commands[-1].speed) == pytest.approx((last.speed - 0.03, 0))
    if output == 'pedals':
        assert {each.pedals[:2] for each in commands} == {(last.pedals.steering, 0)}
        assert min(each.pedals.brake for each in commands[20:]) > 0.1


def test_a_side_that_keeps_stalling_still_takes_over():
    world = cruising()
    side, now = world.sides[LONGITUDINAL], world.time
    for stall in (0.3, 0.6):
        side.watch(now + stall)
    assert side.step(None, now + 0.6).fault is Fault.LATERAL_LOST


@pytest.mark.parametrize('sides', [[False], [True, False], [False, True]])
def test_each_message_is_news_once_through_either_subscription(sides):
    arrivals = Arrivals()
    for time, name in enumerate((1, 2, 1, 1)):
        assert sum(arrivals.is_news(name, each, False, 2.0 * time) for each in sides) == 1


def test_only_an_act_that_its_rule_names_ends_a_halt():
    released = {
        (resume, event)
        for resume, event in itertools.product(Resume, Event)
        if resume.halts and transition(Mode.HALTED, event, resume, True) is not Mode.HALTED
    }
    assert released == {
        (Resume.ON_NEW_PATH, Event.NEW_PATH),
        (Resume.ON_NEW_PATH, Event.CLEARED),
        (Resume.ON_PATH_UNDER_IT, Event.FOUND_ON_PATH),
        *((resume, Event.ENABLED) for resume in Resume if resume.halts),
    }


def test_driving_starts_only_from_a_place_on_the_path():
    starts = {
        (mode, event)
        for mode, event in itertools.product(Mode, Event)
        if mode is not Mode.DRIVING
        and transition(mode, event, Resume.ON_ENABLE, True) is Mode.DRIVING
    }
    assert starts == {(Mode.READY, Event.DEPARTED), (Mode.SWITCHING, Event.JOINED)}
