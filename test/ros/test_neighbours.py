"""Beside other nodes, and inside other launch files."""

import copy
import math
import signal
import subprocess
import time

import pytest
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Path
from rclpy.publisher import PublisherEventCallbacks
from std_msgs.msg import Float64
from std_srvs.srv import SetBool
from tf2_msgs.msg import TFMessage

from path_tracker import load_path
from path_tracker.nodes import topics
from path_tracker.nodes.executor import FairExecutor
from path_tracker.nodes.transforms import DISCOVERY
from path_tracker.parameters import LATERAL
from test.ros.support import RING, assert_stops, cruise, end, launched, off_ring, until_cruising
from test.support import SEDAN, straight

# As Nav2's bring-up does it: the namespace is pushed and passed on too, as is its own parameter file.
PARENT = """
from launch import LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource as Source
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import PushRosNamespace
from launch_ros.substitutions import FindPackageShare

def generate_launch_description():
    ours = Source([FindPackageShare('path_tracker'), '/launch/tracker.launch.py'])
    push = PushRosNamespace(LaunchConfiguration('namespace'))
    return LaunchDescription([GroupAction([push, IncludeLaunchDescription(ours)])])
"""


def test_a_namespaced_include_uses_its_own_tf_and_trusts_corrected_dead_reckoning(make_rig):
    rig = make_rig()

    def sensor(message):
        fix = TransformStamped(header=copy.deepcopy(message.header), child_frame_id='odom')
        rig.publish(TFMessage, 'tf', TFMessage(transforms=[fix]))
        fix.transform.translation.y = 1.0  # another robot's, with the same names
        rig.publish(TFMessage, '/tf', TFMessage(transforms=[fix]))
        message.header.frame_id, message.pose.covariance[0] = 'odom', 4 + rig.plant.time
        return message

    rig.sensor = sensor
    (parent := rig.folder / 'parent.launch.py').write_text(PARENT)
    (theirs := rig.folder / 'nav2.yaml').write_text('amcl: {ros__parameters: {alpha1: 0.2}}')
    (ours := rig.folder / 'car.yaml').write_text(
        '{vehicle: {wheelbase: 0.33, max_steering_angle: 0.2}, limits.max_speed: 1.5}'
    )
    with launched(
        rig,
        parent,
        f'vehicle:={ours}',
        'platform:=f1tenth_car',
        f'params_file:={theirs}',
        'use_namespace:=true',
    ):
        rig.until(lambda: rig.status == 'waiting: waiting for a path')
        rig.send_path(RING, listeners=2)
        until_cruising(rig)
        assert off_ring(rig) < 0.1
        assert rig.get(LATERAL, 'vehicle.max_steering_angle') == [0.2]  # a platform only lowers it


def test_another_robots_tf_is_not_driven_on_while_its_own_is_being_found(make_rig):
    rig, own_from = make_rig(), [math.inf]

    def sensor(message):
        fix = TransformStamped(header=copy.deepcopy(message.header), child_frame_id='odom')
        if time.monotonic() > own_from[0]:
            rig.publish(TFMessage, 'tf', TFMessage(transforms=[fix]))
        fix.transform.translation.y = 0.2
        rig.publish(TFMessage, '/tf', TFMessage(transforms=[fix]))
        message.header.frame_id = 'odom'
        return message

    rig.sensor = lambda message: None
    rig.start()
    rig.send_path(RING, listeners=2)
    rig.until(lambda: rig.status == 'waiting: waiting for odometry')
    rig.sensor, own_from[0] = sensor, time.monotonic() + 2.8  # as long as Fast DDS often takes
    rig.until(lambda: time.monotonic() > own_from[0])
    assert not any(command.speed for command in rig.commands)
    until_cruising(rig)
    assert off_ring(rig) < 0.1


def share_tf(rig, shift=0.0):
    """Report odometry in odom, which the /tf outside the namespace places in map."""

    def sensor(message):
        fix = TransformStamped(header=copy.deepcopy(message.header), child_frame_id='odom')
        fix.transform.translation.y = shift
        rig.publish(TFMessage, '/tf', TFMessage(transforms=[fix]))
        message.header.frame_id = 'odom'
        return message

    rig.sensor = sensor
    return rig


def test_a_later_path_in_another_frame_does_not_wait_for_discovery_again(make_rig):
    rig = cruise(share_tf(make_rig()), frame='odom')
    rig.run(DISCOVERY)
    first = len(rig.commands)
    rig.send_path(RING, 'map')
    rig.run(DISCOVERY)
    resting = [command for command in rig.commands[first:] if not command.speed]
    assert len(resting) < 0.25 * len(rig.commands[first:])
    until_cruising(rig)


def test_the_recorder_keeps_what_is_driven_while_it_waits_for_tf(make_rig):
    rig = share_tf(make_rig(), shift=2.0)
    file = rig.folder / 'route.csv'
    rig.start('path_recorder', values={'file': str(file), 'frame_id': 'map'})
    rig.until(lambda: 'waiting for a transform' in rig.log())
    rig.obey(0.0, 1.5)
    rig.until(lambda: 'the frame is map' in rig.log())
    rig.run(0.5)
    rig.processes['path_recorder'].send_signal(signal.SIGINT)
    assert rig.processes['path_recorder'].wait(10) == 0
    points = load_path(file).xy
    assert points[0] == pytest.approx((0, 2), abs=0.05)
    assert len(points) > 5 * points[-1, 0] > 15
    assert 'left out' not in rig.log()


def test_the_recorder_saves_a_drive_that_ends_while_it_waits_for_tf(make_rig):
    rig = share_tf(make_rig(), shift=2.0)
    file = rig.folder / 'route.csv'
    rig.start('path_recorder', values={'file': str(file), 'frame_id': 'map'})
    rig.until(lambda: 'waiting for a transform' in rig.log())
    rig.obey(0.0, 1.5)
    rig.run(1.5)
    recorder = rig.processes['path_recorder']
    recorder.send_signal(signal.SIGINT)
    rig.until(lambda: recorder.poll() == 0)
    points = load_path(file).xy
    assert points[0] == pytest.approx((0, 2), abs=0.05)
    assert points[-1, 0] > 0.5


@pytest.mark.parametrize(('frame', 'x'), [('site', 0.0), ('map', math.nan)])
def test_the_recorder_says_what_it_left_out(make_rig, frame, x):
    rig = make_rig()

    def sensor(message):
        message.pose.pose.position.x = x
        return message

    rig.start('path_recorder', values={'file': str(rig.folder / 'route.csv'), 'frame_id': frame})
    rig.until(lambda: 'the frame is' in rig.log() or 'waiting for a transform' in rig.log())
    rig.sensor = sensor
    rig.run(1)
    rig.processes['path_recorder'].send_signal(signal.SIGINT)
    assert rig.processes['path_recorder'].wait(10) == 0
    assert 'readings, which were not finite or had no transform' in rig.log()


def test_the_passive_mode_names_odometry_that_stopped_while_it_waited_for_tf(make_rig):
    rig = make_rig({'odometry.base_frame': 'axle'})
    rig.start('observer')
    rig.until(lambda: 'passive: waiting for a transform' in rig.status)
    rig.sensor = lambda message: None
    rig.until(lambda: 'passive: waiting for odometry' in rig.status)


def test_a_fixed_transform_corrects_nothing_and_an_own_static_one_does_not_hide_it(make_rig):
    rig, variances = make_rig(), [0.01]

    def sensor(message):
        fixed = TransformStamped(header=copy.deepcopy(message.header), child_frame_id='map')
        fixed.header.frame_id, message.pose.covariance[0] = 'site', variances[-1]
        rig.publish(TFMessage, '/tf', TFMessage(transforms=[fixed]))
        return message

    rig.sensor, laser = sensor, TransformStamped(child_frame_id='laser')
    laser.header.frame_id = 'base_link'
    rig.publish(TFMessage, 'tf_static', TFMessage(transforms=[laser]), topics.LATCHED)
    cruise(rig, frame='site')
    assert_stops(rig, lambda: variances.append(100.0), 'uncertain', within=0.4)


def test_a_volatile_publisher_is_not_warned(make_rig):
    rig, warnings = make_rig(), []
    events = PublisherEventCallbacks(incompatible_qos=warnings.append)
    publishers = [
        rig.node.create_publisher(kind, topic, 1, event_callbacks=events)
        for kind, topic in ((Path, 'path'), (Float64, 'speed_limit'))
    ]
    rig.start()
    rig.until(lambda: all(each.get_subscription_count() == 2 for each in publishers))
    rig.run(1)
    assert not warnings


def test_a_busy_topic_starves_no_other(make_rig):
    rig, heard = make_rig(), []
    busy, quiet = (topics.publisher(rig.node, Float64, name) for name in ('busy', 'quiet'))
    rig.listen(Float64, 'busy', lambda message: (heard.append('busy'), busy.publish(message)))
    rig.listen(Float64, 'quiet', lambda _: heard.append('quiet'))
    rig.until(lambda: busy.get_subscription_count() and quiet.get_subscription_count())
    rig.executor.remove_node(rig.node)
    executor = FairExecutor(context=rig.context)
    executor.add_node(rig.node)
    busy.publish(Float64())
    for turn in range(200):
        quiet.publish(Float64())
        executor.spin_once(0.01 + turn * 1e-4)
    executor.shutdown()
    assert min(heard.count('busy'), heard.count('quiet')) > 150


@pytest.mark.parametrize(
    ('file', 'arguments', 'words'),
    [
        ('tracker', [], 'vehicle:=PRESET'),
        ('tracker', ['vehicle:=sedan', f'path_file:={__file__}'], 'test_neighbours.py: '),
        ('tracker', ['vehicle:=bus'], 'f1tenth, sedan'),
        ('tracker', ['vehicle:=sedan', 'loop:=maybe'], 'true or false'),
        ('tracker', ['vehicle:=f1tenth', 'pasive:=true'], 'the nearest is passive'),
        ('nav2', ['vehicle:=sedan', 'param_file:=slow.yaml'], 'the nearest is params_file'),
        ('nav2', ['vehicle:=sedan'], 'footprint:='),
        ('nav2', ['vehicle:=f1tenth', 'platform:=f1tenth_car'], 'needs output.type twist'),
    ],
)
def test_a_mistake_is_named_before_anything_starts(file, arguments, words):
    command = ['ros2', 'launch', 'path_tracker', f'{file}.launch.py', *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode
    assert words in done.stdout + done.stderr
    assert 'process started' not in done.stdout


def test_a_full_size_preset_on_ros2_control_waits_to_be_enabled_and_then_walks(make_rig):
    rig = make_rig(SEDAN | {'output.type': 'twist_stamped'})

    def sensor(message):
        message.pose.covariance[::7] = 0.0, 7.0, 14.0, 21.0, 28.0, 35.0  # its default
        return message

    rig.sensor = sensor
    with launched(rig, 'tracker', 'vehicle:=sedan', 'platform:=ros2_control') as launch:
        rig.send_path(straight(50), listeners=2)
        rig.until(lambda: rig.status == 'waiting: waiting to be enabled')
        rig.call(SetBool, 'enable', data=True)
        rig.until(lambda: rig.plant.x > 2)
        assert 0.95 < max(command.speed for command in rig.commands) <= 1
        end(rig, launch)
    assert rig.commands[-1].speed == 0
    assert not any(each['fault'] == 'pose_uncertain' for each in rig.statuses)
