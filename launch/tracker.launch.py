"""Run the controllers on a robot. `ros2 launch path_tracker tracker.launch.py -s` lists the arguments."""

from launch import LaunchDescription
from path_tracker.nodes.launching.tracker import describe


def generate_launch_description() -> LaunchDescription:
    return describe(simulated=False)
