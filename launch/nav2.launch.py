"""Run Nav2's navigator, planner and collision monitor, with the tracker as their controller."""

from launch import LaunchDescription
from path_tracker.nodes.launching.nav2 import describe


def generate_launch_description() -> LaunchDescription:
    return describe()
