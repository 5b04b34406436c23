"""What the two launch files share."""

from __future__ import annotations

import os
import re
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from path_tracker.bundled import CONFIG, find, find_track, names
from path_tracker.errors import InputError
from path_tracker.formats.bags.storage import is_bag
from path_tracker.formats.files import frame_for, load_path
from path_tracker.nodes.main import LAUNCHER
from path_tracker.parameters import LATERAL, LONGITUDINAL, schema
from path_tracker.parameters.presets import load_parameters, parse
from path_tracker.simulation.settings import Settings

PLATFORMS = CONFIG / 'platforms'
ARGUMENTS = {
    'vehicle': ('', f'A preset ({", ".join(names(CONFIG, ".yaml"))}) or a parameter file.'),
    'platform': ('', f'An overlay for the base: {", ".join(names(PLATFORMS, ".yaml"))}.'),
    'params_file': ('', 'Parameter files that override both, with commas between. The last wins.'),
    'calibration': ('', 'A file of estimates, which is loaded at start and kept up to date.'),
    'passive': ('false', 'Publish no command: only learn, and check, while something else drives.'),
    'record': ('', 'A folder in which to record a new bag of what `path-tracker report` needs.'),
    'path_file': ('', 'A path file or a bundled track, to publish on the path topic.'),
    'loop': ('', 'true laps the path.'),
    'path_frame': (
        '',
        "The frame of the file's positions: by default the one that it names, or map.",
    ),
    'columns': ('', "The file's columns in order, such as x,y,_,speed."),
    'speed_unit': ('', 'm/s, km/h or mph, where the file does not say.'),
    'origin': ('', 'For a GPS file: LATITUDE,LONGITUDE of the origin of that frame, or first.'),
    'bag_topic': ('', 'For a bag as path_file: its path, or its odometry for the driven line.'),
    'path_topic': ('path', 'nav_msgs/Path in.'),
    'trajectory_topic': ('trajectory', 'trajectory_msgs/MultiDOFJointTrajectory in.'),
    'odom_topic': ('odom', 'nav_msgs/Odometry in.'),
    'steering_topic': ('steering', "The wheels' angle in, if steering_sensor.type is set."),
    'drive_topic': ('drive', 'The command out.'),
    'namespace': ('', 'For the nodes and their topics.'),
    'use_sim_time': ('false', 'Take the time from /clock.'),
    'single_process': (
        'false',
        'Run both controllers in one process. Then neither can cover for the other.',
    ),
    'nav2': ('false', "Serve Nav2's FollowPath action."),
    'rviz': ('false', 'Start RViz.'),
}
REMAPPED = ('path', 'trajectory', 'odom', 'steering', 'drive')
RECORDED = ('status', 'tracking/parameters', '/tf', '/tf_static')  # besides those
IN_SIMULATION = {'vehicle': 'f1tenth', 'origin': 'first'}


def describe(simulated: bool) -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(
            name,
            default_value=IN_SIMULATION.get(name, default) if simulated else default,
            description=text,
        )
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes, args=[simulated])])


def _flag(arguments: dict[str, str], name: str) -> bool:
    value = parse(arguments[name])
    if not isinstance(value, bool):
        raise InputError(f'{name} cannot be {arguments[name]!r}: it takes true or false')
    return value


def _namespace(arguments: dict[str, str]) -> str:
    return '/'.join(filter(None, (arguments.get('ros_namespace', ''), arguments['namespace'])))


def _values(arguments: dict[str, str], simulated: bool) -> dict[str, Any]:
    """Merge the files here, so that every node starts from the same values."""
    if not (arguments['vehicle'] or arguments['params_file']):
        raise InputError('give vehicle:=PRESET or params_file:=FILE')
    namespace = _namespace(arguments)
    platform = arguments['platform'] and str(
        find(Path(arguments['platform']), PLATFORMS, '.yaml', 'platform')
    )
    values: dict[str, Any] = {}
    several = arguments['params_file']
    files = [several] if os.path.isfile(several) else [each.strip() for each in several.split(',')]
    for file in filter(None, (arguments['vehicle'], platform, *files)):
        values.update(load_parameters(file, simulated, namespace))
    if file := arguments['calibration']:
        values['learning.file'] = os.path.abspath(os.path.expanduser(file))
        if not os.path.isdir(os.path.dirname(values['learning.file'])):
            raise InputError(f'{file}: its folder does not exist')
    if arguments['loop']:
        values['path.loop'] = _flag(arguments, 'loop')
    if simulated:  # the simulator's pose is on the centre line, wherever the platform's would be
        values.update({'odometry.offset_y': 0.0, 'odometry.offset_z': 0.0})
        values.setdefault('simulator.start_on_path', True)
        values.setdefault('simulator.child_frame_id', f'{namespace}/base_link'.lstrip('/'))
        values['simulator.publish_clock'] = values.get(
            'simulator.publish_clock', _flag(arguments, 'use_sim_time')
        )
    schema.build(Settings, schema.select(Settings, values)[0])
    return values


def _source(arguments: dict[str, str]) -> dict[str, str]:
    """Return path_publisher's parameters. The file is read here too, so that a bad one ends the launch."""
    named = Path(arguments['path_file']).expanduser()
    file = str((named if is_bag(named) else find_track(named)).absolute())
    reading = {name: arguments[name] for name in ('columns', 'speed_unit', 'origin')}
    reading['topic'] = arguments['bag_topic']
    path = load_path(file, **{name: text or None for name, text in reading.items()})
    return {'file': file, 'frame_id': frame_for(path, arguments['path_frame']), **reading}


def _recorder(arguments: dict[str, str]) -> ExecuteProcess:
    """Each launch makes a bag of its own, named after the time."""
    if not find_spec('ros2bag'):
        raise InputError('record needs the package ros2bag')
    folder = Path(arguments['record']).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'{folder}: {error.strerror}') from None
    wanted = [*(arguments[f'{topic}_topic'] for topic in REMAPPED), *RECORDED]
    space = f'/{_namespace(arguments)}/'
    topics = [re.sub('/+', '/', each if each.startswith('/') else space + each) for each in wanted]
    bag = folder / time.strftime('run_%Y-%m-%d_%H-%M-%S')
    clock = ['--use-sim-time'] * _flag(arguments, 'use_sim_time')
    return ExecuteProcess(
        cmd=['ros2', 'bag', 'record', *clock, '-o', str(bag), *topics], output='screen'
    )


def _nodes(context: LaunchContext, simulated: bool) -> list[ExecuteProcess]:
    arguments = dict(context.launch_configurations)
    if simulated and not arguments['path_file']:
        arguments['path_file'] = 'small_circuit' if arguments['vehicle'] == 'f1tenth' else 'circuit'
    values = _values(arguments, simulated)
    remappings = [(topic, arguments[f'{topic}_topic']) for topic in REMAPPED]

    def node(
        executable: str, parameters: dict[str, Any], package: str = 'path_tracker', **options: Any
    ) -> Node:
        typed = {
            name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
            for name, value in parameters.items()
            if value not in ('', None)
        }
        # Braking from speed can take longer than the five seconds that launch allows by default.
        return Node(
            package=package,
            executable=executable,
            namespace=arguments['namespace'] or None,
            output='screen',
            parameters=[{**typed, 'use_sim_time': _flag(arguments, 'use_sim_time')}],
            remappings=remappings,
            sigterm_timeout='30',
            additional_env={LAUNCHER: str(os.getpid())},
            **options,
        )

    source = _source(arguments) if arguments['path_file'] else {}
    if simulated:
        values.setdefault('simulator.frame_id', source['frame_id'])
    controllers = ['tracker'] if _flag(arguments, 'single_process') else [LATERAL, LONGITUDINAL]
    if passive := _flag(arguments, 'passive'):
        controllers = ['observer']
    nodes = [node(executable, values) for executable in (*controllers, *['simulator'] * simulated)]
    if source:
        nodes.append(node('path_publisher', source | {'frame_id': arguments['path_frame']}))
    if arguments['record']:
        nodes.append(_recorder(arguments))
    if _flag(arguments, 'nav2') and not passive:
        nodes.append(node('follow_path_server', {}))
    if _flag(arguments, 'rviz'):
        nodes.append(
            node('rviz2', {}, 'rviz2', arguments=['-d', str(CONFIG / 'path_tracker.rviz')])
        )
    return nodes
