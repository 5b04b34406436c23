"""Fit Nav2 to the vehicle, and put its collision monitor between the tracker and the base."""

from __future__ import annotations

import ast
import math
import os
from typing import Any
from xml.etree import ElementTree

from ament_index_python.packages import PackageNotFoundError, get_package_share_path
from launch.actions import ExecuteProcess, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile

from path_tracker.bundled import CONFIG
from path_tracker.errors import InputError
from path_tracker.nodes.launching import tracker
from path_tracker.nodes.launching.arguments import ARGUMENTS, Arguments, declare
from path_tracker.nodes.topics import UNCHECKED
from path_tracker.parameters import Parameters, schema
from path_tracker.simulation.settings import for_controllers

SHARED = (
    'vehicle',
    'platform',
    'params_file',
    'calibration',
    'record',
    'odom_topic',
    'steering_topic',
    'namespace',
    'use_sim_time',
)
FOOTPRINT = '[[0.45, 0.15], [0.45, -0.15], [-0.1, -0.15], [-0.1, 0.15]]'
OWN = {
    'footprint': ('', f"The vehicle's outline in base_frame, such as {FOOTPRINT}."),
    'map': ('', "A map's YAML file. Without one, something else has to publish on map."),
    'drive_topic': ('cmd_vel', 'The command out, after the collision monitor.'),
    'scan_topic': ('scan', 'sensor_msgs/LaserScan in.'),
    'base_frame': ('base_link', 'The frame at the middle of the rear axle.'),
    'odom_frame': ('odom', "The odometry's frame."),
    'shared_tf': ('false', "Use /tf in a namespace too, rather than the namespace's own tf."),
    'nav2_params_file': (str(CONFIG / 'nav2' / 'params.yaml'), "Nav2's parameters."),
}
SERVERS = {'planner_server': 'nav2_planner', 'bt_navigator': 'nav2_bt_navigator'}
PATH_TIMEOUT = 2.5  # s; the trees plan once a second, so by then a server has died
STEERING_ROOM = 1.3  # times the tightest radius that is planned; the rest is for corrections
MANOEUVRE = 8.0  # turning radii that the planner's last curve to the goal may be long
# In footprint radii: the room that is always kept, and the distance over which obstacles have a cost.
PADDING, INFLATION = 0.15, 2.5
REACTION, SHORTEST_WARNING = 0.3, 1.2  # s
PROFILE = 'FASTRTPS_DEFAULT_PROFILES_FILE'  # the variable that names Fast DDS's settings

Version = tuple[int, ...]
JAZZY, KILTED = (1, 3), (1, 4)  # Nav2's versions in those distributions


def describe() -> LaunchDescription:
    table = {name: ARGUMENTS[name] for name in SHARED} | OWN
    return LaunchDescription([*declare(table), OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[ExecuteProcess]:
    given = {name: context.launch_configurations[name] for name in (*SHARED, *OWN)}
    arguments = Arguments(context, given | {'nav2': 'true', 'drive_topic': UNCHECKED})
    version = _nav2_version()
    usual = 'twist' if version < KILTED else 'twist_stamped'
    values = {'output.type': usual, 'path.timeout': PATH_TIMEOUT} | arguments.values()
    parameters = schema.build(Parameters, schema.select(Parameters, for_controllers(values))[0])
    _check_output(parameters, version)
    context.launch_configurations.update(_variables(arguments, parameters, version))
    if not version:
        raise InputError('Nav2 is not installed: it needs the package navigation2')
    watchdog = tracker.node(
        arguments.changed(drive_topic=given['drive_topic']),
        'watchdog',
        {'output.type': parameters.output.type},
    )
    return [*tracker.nodes(arguments, values), watchdog, *_servers(arguments)]


def _nav2_version() -> Version:
    """Return its major and minor number, or nothing if it is not installed."""
    try:
        manifest = ElementTree.parse(get_package_share_path('nav2_planner') / 'package.xml')
    except PackageNotFoundError:
        return ()
    return tuple(map(int, manifest.findtext('version', '').split('.')[:2]))


def _check_output(parameters: Parameters, version: Version) -> None:
    output, kinds = parameters.output, ['twist'] + ['twist_stamped'] * (version >= JAZZY)
    if output.type not in kinds or output.angular_z != 'yaw_rate':
        raise InputError(
            f"Nav2's collision monitor needs output.type {' or '.join(kinds)}, with a yaw rate. "
            'Set that in params_file, and convert the command for your base after the monitor'
        )


def _variables(arguments: Arguments, parameters: Parameters, version: Version) -> dict[str, str]:
    """Return what params.yaml leaves open."""
    limits, radius = parameters.limits, STEERING_ROOM * parameters.vehicle.turning_radius
    # The monitor allows the distance left over this time as the speed, which has to be one to brake from.
    warning = max(limits.max_speed / limits.braking + REACTION, SHORTEST_WARNING)
    size = _footprint_radius(arguments['footprint'])
    variables = {
        'planner': f'nav2_smac_planner{"/" if version < JAZZY else "::"}SmacPlannerHybrid',
        'motion_model': 'REEDS_SHEPP' if limits.max_reverse_speed else 'DUBIN',
        'turning_radius': radius,
        'manoeuvre_length': MANOEUVRE * radius,
        'footprint_padding': PADDING * size,
        'inflation_radius': INFLATION * size,
        'cost_scaling_factor': 1 / size,
        'time_before_collision': warning,
        'stamped': parameters.output.type == 'twist_stamped',
        'full_scan_topic': arguments.resolve(arguments['scan_topic']),
    }
    return {name: str(value) for name, value in variables.items()}


def _footprint_radius(text: str) -> float:
    try:
        radii = [math.hypot(x, y) for x, y in ast.literal_eval(text.strip())]
    except (SyntaxError, TypeError, ValueError):
        radii = []
    if len(radii) < 3 or not 0 < sum(radii) < math.inf:
        raise InputError(f"give the vehicle's corners in metres, such as footprint:='{FOOTPRINT}'")
    return max(radii)


def _servers(arguments: Arguments) -> list[Node]:
    file = ParameterFile(arguments.file('nav2_params_file'), allow_substs=True)
    clock = {'use_sim_time': arguments.flag('use_sim_time')}
    own_tf = [('/tf', 'tf'), ('/tf_static', 'tf_static')] * (not arguments.flag('shared_tf'))
    profile = os.environ.get(PROFILE) or str(CONFIG / 'nav2' / 'fastdds.xml')

    def node(package: str, executable: str, *parameters: Any, **options: Any) -> Node:
        return Node(
            package=package,
            executable=executable,
            namespace=arguments.namespace,
            output='screen',
            parameters=[*parameters, clock],
            remappings=own_tf,
            additional_env={PROFILE: profile},
            **options,
        )

    def manager(name: str, managed: list[str]) -> Node:
        settings = {'autostart': True, 'node_names': managed}
        return node('nav2_lifecycle_manager', 'lifecycle_manager', settings, name=name)

    nodes, managed = [node(package, name, file) for name, package in SERVERS.items()], [*SERVERS]
    if arguments['map']:
        nodes.append(
            node('nav2_map_server', 'map_server', {'yaml_filename': arguments.file('map')})
        )
        managed.insert(0, 'map_server')
    # With a manager of its own, the monitor still passes the braking on when another server fails.
    return [
        *nodes,
        node('nav2_collision_monitor', 'collision_monitor', file),
        manager('lifecycle_manager_navigation', managed),
        manager('lifecycle_manager_collision_monitor', ['collision_monitor']),
    ]
