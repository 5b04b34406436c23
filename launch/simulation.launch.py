"""Run the controllers against the simulator, on a path from a file."""

from launch import LaunchDescription
from path_tracker.nodes.launching.tracker import describe


def generate_launch_description() -> LaunchDescription:
    return describe(simulated=True)
