"""An order to stop has to get through, and has to last, whatever publishes it and whatever restarts."""

import math
import signal
import time

import numpy as np
import psutil
import pytest
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Path as PathMessage
from std_msgs.msg import Float64
from tf2_msgs.msg import TFMessage

from path_tracker import Path
from path_tracker.formats.ros import wire
from path_tracker.nodes import topics
from path_tracker.parameters import LATERAL, LONGITUDINAL
from test.ros.support import RING, assert_stops, cruise, launched, until_cruising
from test.support import straight


def latch(rig, kind, topic, message):
    publisher = topics.publisher(rig.node, kind, topic, topics.LATCHED)
    publisher.publish(message)
    return publisher


def restart(rig, node):
    rig.processes[node].kill()
    rig.until(lambda: f'{node} has stopped answering' in rig.status)
    rig.start(node)
    rig.until(lambda: 'answering' not in rig.status and node not in rig.status)


def test_a_zero_limit_is_heard_after_a_latched_one_was_cleared(make_rig):
    rig = make_rig()
    latched = latch(rig, Float64, 'speed_limit', Float64(data=0.0))
    volatile = topics.publisher(rig.node, Float64, 'speed_limit')
    rig.start()
    rig.send_path(RING, listeners=2)
    rig.until(lambda: 'limit is zero' in rig.status and volatile.get_subscription_count() == 2)
    latched.publish(Float64(data=math.inf))
    until_cruising(rig)
    assert_stops(rig, lambda: volatile.publish(Float64(data=0.0)))
    restart(rig, LONGITUDINAL)  # it is sent the latched infinity again
    rig.until(lambda: 'limit is zero' in rig.status)
    rig.run(1.5)
    assert rig.status == 'waiting: the outside speed limit is zero'


def test_a_latched_route_does_not_come_back_after_a_restart(make_rig):
    rig, poses = make_rig(), wire.Poses((1, 0), 'map', wire.planar_poses(RING.xy, RING.yaw))
    latch(rig, PathMessage, 'path', wire.write_path(poses))
    rig.start()
    until_cruising(rig)
    assert_stops(rig, lambda: rig.send_path(Path([])))
    first = len(rig.commands)
    for node in (LONGITUDINAL, LATERAL, LONGITUDINAL):
        restart(rig, node)
        rig.until(lambda: rig.status == 'waiting: waiting for a path')
        rig.run(1.5)
    assert rig.status == 'waiting: waiting for a path'
    assert not any(command.speed for command in rig.commands[first:])
    rig.send_path(RING)
    until_cruising(rig)


@pytest.mark.parametrize('number', [signal.SIGTERM, signal.SIGKILL])
def test_the_nodes_stop_it_and_end_when_ros2_launch_does(make_rig, number):
    rig = make_rig({'limits.max_speed': 1.0})
    with launched(rig, 'tracker', 'vehicle:=f1tenth', piped=True) as launch:
        rig.send_path(RING, listeners=2)
        nodes = launch.children()
        rig.until(lambda: rig.plant.speed > 0.9)
        began = time.monotonic()
        launch.stdout.close()  # as when its terminal has gone
        launch.send_signal(number)
        rig.until(lambda: rig.commands[-1].speed == 0)
        assert rig.commands[-1].time - began < 2
        rig.until(lambda: not any(map(is_alive, nodes)))
        assert len(nodes) == 2
        assert rig.commands[-1].speed == 0


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_blind_braking_holds_the_wheels_of_a_pedal_vehicle(make_rig):
    rig = make_rig({'output.type': 'pedals'})
    rig.start(
        prelude='import signal, path_tracker.lateral.controller as it\n'
        'signal.signal(signal.SIGUSR1, lambda *_: setattr(it.LateralController, "steer", None))'
    )
    rig.send_path(RING, listeners=2)
    rig.until(lambda: rig.plant.speed > 1.4)
    rig.run(1)
    first = len(rig.commands)
    for process in rig.processes.values():  # so neither node can steer
        process.send_signal(signal.SIGUSR1)
    rig.until(lambda: rig.processes[LATERAL].poll() is not None and rig.plant.speed < 0.01)
    wheel, throttle, brake = np.array([each.message.axes for each in rig.commands[first:]]).T
    assert wheel == pytest.approx(math.atan(0.33 / 3) / 0.41, abs=0.1)
    assert (throttle[-1], brake[-1]) == (0, 0.5)


@pytest.mark.parametrize(('frame', 'ahead'), [('base_link', 0.0), ('laser', 0.25)])
def test_a_path_in_a_frame_on_the_vehicle_is_anchored(make_rig, frame, ahead):
    rig, mount = make_rig(), TransformStamped(child_frame_id='laser')
    mount.header.frame_id, mount.transform.translation.x = 'base_link', 0.25
    mount.transform.rotation.w = 1.0
    latch(rig, TFMessage, '/tf_static', TFMessage(transforms=[mount]))
    rig.plant.reset(5.0, 2.0, math.pi / 2)
    rig.start()
    rig.until(lambda: rig.status == 'waiting: waiting for a path')
    rig.run(1)
    rig.send_path(straight(6), frame, listeners=2)
    rig.until(lambda: rig.plant.y > 3)
    restart(rig, LONGITUDINAL)
    rig.until(lambda: rig.status == 'arrived: ')
    assert (rig.plant.x, rig.plant.y) == pytest.approx((5, 8 + ahead), abs=0.08)


def test_a_covariance_that_is_nan_stops_it(make_rig):
    def sensor(message):
        message.pose.covariance[7] = math.nan
        return message

    rig = cruise(make_rig())
    assert_stops(rig, lambda: setattr(rig, 'sensor', sensor), 'not finite', within=0.4)
