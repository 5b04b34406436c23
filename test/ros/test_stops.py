"""Stops that depend on ROS or on real processes. The vehicle holds its last command for ever."""

import copy
import math
import signal
import time
from functools import partial

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

from path_tracker import Path
from path_tracker.parameters import LATERAL, LONGITUDINAL
from test.ros.support import RING, assert_stops, cruise, off_ring, until_cruising
from test.support import straight


def uncertain(message):
    message.pose.covariance[7] = 4.0
    return message


def test_an_odometry_fault_stops_it_once_and_passes(make_rig):
    rig = cruise(make_rig())
    for words, fault in {'odometry has stopped': lambda _: None, 'uncertain': uncertain}.items():
        rig.sensor = lambda message: message
        until_cruising(rig)
        before = rig.log().count(words)
        # It may drive half a metre blind.
        assert_stops(rig, partial(setattr, rig, 'sensor', fault), words, within=0.4)
        assert rig.log().count(words) == before + 1


def test_a_missing_or_stale_transform_stops_it(make_rig):
    rig, localised = make_rig(), []

    def sensor(message):
        transform = TransformStamped(header=copy.deepcopy(message.header), child_frame_id='odom')
        if localised:
            rig.publish(TFMessage, '/tf', TFMessage(transforms=[transform]))
        message.header.frame_id = 'odom'
        return message

    rig.sensor = sensor
    rig.start()
    rig.send_path(RING, listeners=2)
    rig.until(lambda: 'no transform from odom to map' in rig.status)
    assert not any(command.speed for command in rig.commands)
    localised.append(True)
    until_cruising(rig)
    assert_stops(rig, localised.clear, 'transform from odom to map is stale', within=1.1)
    localised.append(True)
    until_cruising(rig)
    assert_stops(
        rig, lambda: rig.send_path(RING, 'nowhere'), 'no transform from odom to nowhere', off=0.3
    )


def test_a_node_ends_although_it_hangs_after_its_last_command(make_rig):
    hang = (
        'import atexit, threading, path_tracker.nodes.main as main\n'
        'main.TEARDOWN = 1; atexit.register(threading.Event().wait)'
    )
    rig = cruise(make_rig(), prelude=hang)
    for process in rig.processes.values():
        process.send_signal(signal.SIGINT)
    rig.until(lambda: all(each.poll() == -signal.SIGALRM for each in rig.processes.values()))
    rig.until(lambda: rig.commands[-1].speed == 0)


def test_an_empty_or_bad_path_stops_it(make_rig):
    rig = cruise(make_rig())
    assert_stops(rig, lambda: rig.send_path(Path([])))
    assert rig.status == 'waiting: waiting for a path'
    rig.send_path(RING)
    until_cruising(rig)
    assert_stops(rig, lambda: rig.send_path(Path([(0, 0), (math.nan, 1)])), 'NaN')


@pytest.mark.parametrize('node', [LATERAL, LONGITUDINAL])
def test_the_other_node_stops_it_after_a_kill_and_a_restart_carries_on(make_rig, node):
    # Of its three laps, only memory can tell the second from the first.
    rig = cruise(make_rig(), path=Path(RING.xy[:283]))
    assert rig.set(LONGITUDINAL, 'limits.max_reverse_speed', 0.25).successful
    assert rig.set(LATERAL, 'lateral.controller', 'lqr').successful
    distances = []
    rig.listen(Float64, 'tracking/distance_to_goal', lambda message: distances.append(message.data))
    rig.until(lambda: distances and 30 < distances[-1] < 36.5)
    assert_stops(rig, rig.processes[node].kill, f'{node} has stopped answering')
    rig.start(node)
    until_cruising(rig)
    rig.run(0.7)
    assert 25 < distances[-1] < 36
    for each in (LATERAL, LONGITUDINAL):
        assert rig.get(each, 'limits.max_reverse_speed', 'lateral.controller') == [0.25, 'lqr']


@pytest.mark.parametrize(('node', 'seconds'), [(LATERAL, 0.5), (LONGITUDINAL, 2)])
def test_a_node_that_hangs_is_covered_for_and_wakes_without_a_lurch(make_rig, node, seconds):
    rig = cruise(make_rig())
    first = len(rig.commands)
    rig.processes[node].send_signal(signal.SIGSTOP)
    rig.run(seconds)
    assert f'{node} has stopped answering' in rig.status
    rig.processes[node].send_signal(signal.SIGCONT)
    rig.run(0.5)
    until_cruising(rig)
    speeds = np.array([command.speed for command in rig.commands[first:]])
    assert np.diff(speeds).max() < 0.35
    assert speeds.min() == 0  # the lateral node yields until standstill
    assert off_ring(rig) < 0.1


@pytest.mark.parametrize(
    ('executables', 'victims', 'number'),
    [
        ((), [LATERAL], signal.SIGTERM),
        ((), [LONGITUDINAL], signal.SIGINT),
        ((), [LATERAL, LONGITUDINAL], signal.SIGINT),
        (('tracker',), ['tracker'], signal.SIGTERM),
    ],
)
def test_a_signal_ends_a_process_only_after_a_stop(make_rig, executables, victims, number):
    rig = cruise(make_rig(), *executables)
    processes = [rig.processes[each] for each in victims]

    def send():
        for process in processes:
            process.send_signal(number)
        rig.until(lambda: any(process.poll() is not None for process in processes))
        rig.run(0.05)
        assert rig.commands[-1].speed == 0

    assert_stops(rig, send)
    assert [process.wait(10) for process in processes] == [0] * len(victims)


@pytest.mark.parametrize(
    ('executables', 'module', 'method'),
    [
        ((), 'lateral', 'LateralController.steer'),
        ((), 'longitudinal', 'LongitudinalController.drive'),
        (('tracker',), 'lateral', 'LateralController.steer'),
        (('tracker',), 'longitudinal', 'LongitudinalController.drive'),
    ],
)
def test_an_exception_ends_a_process_only_after_a_stop(make_rig, executables, module, method):
    rig = cruise(
        make_rig(),
        *executables,
        prelude=(
            f'import signal, path_tracker.{module}.controller as it\n'
            f'signal.signal(signal.SIGUSR1, lambda *_: exec("it.{method} = None", {{"it": it}}))'
        ),
    )
    process = rig.processes[executables[0] if executables else f'{module}_controller']
    assert_stops(rig, lambda: process.send_signal(signal.SIGUSR1))
    rig.until(lambda: process.poll() is not None)
    assert process.returncode == 1
    assert 'TypeError' in rig.log()


def test_zeros_come_until_odometry_does_and_then_silence(make_rig):
    rig = make_rig({'start_enabled': False})
    rig.sensor = lambda _: None
    rig.start()
    rig.until(lambda: len(rig.commands) > 60 and rig.status == 'waiting: waiting for odometry')
    rig.sensor = lambda message: message
    rig.send_path(straight(2), listeners=2)
    rig.until(lambda: rig.status == 'waiting: waiting to be enabled')
    rig.run(1.5)
    count = len(rig.commands)
    rig.run(0.5)
    assert len(rig.commands) == count
    assert not any(command.speed for command in rig.commands)
    assert rig.status == 'waiting: waiting to be enabled'
    rig.call(SetBool, 'enable', data=True)
    rig.until(lambda: rig.status == 'arrived: ')
    arrived = time.monotonic()
    rig.run(1.5)
    assert 0.6 < rig.commands[-1].time - arrived < 1.3

    rig.plant.x -= 0.4
    rig.processes[LONGITUDINAL].kill()
    rig.until(lambda: 'stopped answering' in rig.status)
    rig.start(LONGITUDINAL)
    rig.until(lambda: rig.status == 'arrived: ')
    assert rig.commands[-1].time < arrived + 1.3


@pytest.mark.parametrize('wrong', ['node', 'odometry'])
def test_a_wrong_use_sim_time_is_named(make_rig, wrong):
    rig = make_rig({'simulator.rate': 10.0})
    if wrong == 'odometry':
        rig.clock = time.monotonic
    rig.start(values=rig.values | {'use_sim_time': wrong == 'node'})
    rig.send_path(RING, listeners=2)
    rig.until(lambda: 'use_sim_time' in rig.status)
    rig.run(1)
    assert not any(command.speed for command in rig.commands)
    assert rig.log().count('use_sim_time') == 1


def test_a_clock_that_pauses_jumps_or_runs_backward_causes_no_lurch(make_rig):
    rig, clock = make_rig(), {'now': 5000.0, 'tick': 0.02}
    rig.clock = lambda: clock['now']

    def sensor(message):
        rig.publish(Clock, '/clock', Clock(clock=message.header.stamp))
        clock['now'] += clock['tick']
        return message if clock['tick'] else None

    rig.sensor = sensor
    cruise(rig, values=rig.values | {'use_sim_time': True})
    first, clock['tick'] = len(rig.commands), 0.0
    rig.run(1)
    assert rig.status == 'tracking: '
    for jump in (0, 1000, -3000):
        clock.update(now=clock['now'] + jump, tick=0.02)
        rig.run(0.5)
        until_cruising(rig)
    assert np.abs(np.diff([command[1:3] for command in rig.commands[first:]], axis=0)).max() < 0.45
    assert off_ring(rig) < 0.1
