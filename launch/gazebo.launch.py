"""Drive a buggy along a path in Gazebo Fortress or Harmonic. It needs ros_gz_sim and ros_gz_bridge."""

import os

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription
from path_tracker.bundled import CONFIG

EXAMPLE = CONFIG / 'gazebo'
# Humble comes with Fortress, unless ros_gz was built for the version in GZ_VERSION.
IS_FORTRESS = os.environ.get('GZ_VERSION', os.environ.get('ROS_DISTRO')) in ('fortress', 'humble')


def include(package: str, file: str, **arguments: object) -> IncludeLaunchDescription:
    source = PythonLaunchDescriptionSource([FindPackageShare(package), f'/launch/{file}'])
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument('path_file', default_value='field_rows'),
            DeclareLaunchArgument(
                'gz_flags', default_value='-r', description='Add -s for no window.'
            ),
            include(
                'ros_gz_sim',
                'gz_sim.launch.py',
                gz_args=[LaunchConfiguration('gz_flags'), f' {EXAMPLE / "world.sdf"}'],
            ),
            Node(
                package='ros_gz_bridge',
                executable='parameter_bridge',
                parameters=[{'config_file': str(EXAMPLE / 'bridge.yaml')}],
            ),
            include(
                'path_tracker',
                'tracker.launch.py',
                vehicle=str(EXAMPLE / 'buggy.yaml'),
                platform='gazebo_fortress' if IS_FORTRESS else 'gazebo',
                use_sim_time='true',
            ),
        ]
    )
