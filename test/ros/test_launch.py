"""The installed launch files, under launch_testing."""

import contextlib
import time
import unittest

import launch_testing.actions
import launch_testing.asserts
import pytest
import rclpy
from ament_index_python import get_package_share_directory
from diagnostic_msgs.msg import DiagnosticStatus
from launch.launch_description_sources import PythonLaunchDescriptionSource
from nav_msgs.msg import Odometry
from std_msgs.msg import Float64

import launch
from path_tracker.nodes import topics
from test.ros.support import ros2_param


def include(name, **arguments):
    source = PythonLaunchDescriptionSource(
        f'{get_package_share_directory("path_tracker")}/launch/{name}.launch.py'
    )
    return launch.actions.GroupAction(
        [launch.actions.IncludeLaunchDescription(source, launch_arguments=arguments.items())]
    )


@pytest.mark.launch_test
def generate_test_description():
    """Two vehicles side by side: a racer that laps, and a pedal car that parks."""
    return launch.LaunchDescription(
        [
            include(
                'simulation',
                namespace='racer',
                vehicle='f1tenth',
                path_file='small_circuit',
                loop='true',
                odom_topic='pose',
                drive_topic='mux/auto',
            ),
            include(
                'simulation',
                namespace='car',
                vehicle='sedan',
                path_file='parking',
                single_process='true',
                use_sim_time='true',
                params_file=__file__.replace('test_launch.py', 'pedals.yaml'),
            ),
            launch_testing.actions.ReadyToTest(),
        ]
    )


class TestTwoVehicles(unittest.TestCase):
    def setUp(self):
        rclpy.init()
        self.addCleanup(rclpy.shutdown)
        self.node = rclpy.create_node('observer')
        self.addCleanup(self.node.destroy_node)

    def collect(self, kind, topic, qos=topics.RELIABLE):
        messages = []
        topics.subscribe(self.node, kind, topic, messages.append, qos)
        return messages

    def until(self, condition, timeout=90):
        end = time.monotonic() + timeout
        while True:
            with contextlib.suppress(IndexError):
                if condition():
                    return
            assert time.monotonic() < end
            rclpy.spin_once(self.node, timeout_sec=0.1)

    def test_the_racer_laps_and_slows_on_command(self):
        odometry, errors = (
            self.collect(Odometry, '/racer/pose'),
            self.collect(Float64, '/racer/tracking/lateral_error'),
        )
        self.until(lambda: odometry[-1].pose.pose.position.y > 10)
        self.until(
            lambda: odometry[-1].pose.pose.position.x > 5 and odometry[-1].pose.pose.position.y < 1
        )
        assert odometry[-1].twist.twist.linear.x > 3
        assert max(abs(error.data) for error in errors) < 0.2
        ros2_param(self.until, 'set', '/racer/longitudinal_controller', 'limits.max_speed', '1')
        self.until(lambda: abs(odometry[-1].twist.twist.linear.x - 1) < 0.05, 10)

    def test_the_pedal_car_parks(self):
        odometry, status = (
            self.collect(Odometry, '/car/odom'),
            self.collect(DiagnosticStatus, '/car/status', topics.LATCHED),
        )
        self.until(lambda: status[-1].message == 'arrived' and odometry[-1])
        place = odometry[-1].pose.pose.position
        assert (place.x, place.y) == pytest.approx((6.33, -2.46), abs=0.3)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_process_ends_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
