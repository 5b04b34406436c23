"""Start the controllers, and whatever the arguments ask for beside them."""

from __future__ import annotations

import os
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from launch.actions import ExecuteProcess, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from path_tracker.bundled import CONFIG, find_track
from path_tracker.errors import InputError
from path_tracker.formats.bags.storage import is_bag
from path_tracker.formats.files import frame_for, load_path
from path_tracker.nodes.launching.arguments import ARGUMENTS, Arguments, declare
from path_tracker.nodes.main import LAUNCHER
from path_tracker.parameters import LATERAL, LONGITUDINAL

REMAPPED = ('path', 'trajectory', 'odom', 'steering', 'drive')
# What a bag holds, besides those.
RECORDED = ('status', 'tracking/parameters', '/tf', '/tf_static', 'tf', 'tf_static')
IN_SIMULATION = {'vehicle': 'f1tenth', 'origin': 'first'}
WINDING_DOWN = '30'  # s; braking from speed can take longer than launch's usual 5


def describe(simulated: bool) -> LaunchDescription:
    def start(context: LaunchContext) -> list[ExecuteProcess]:
        arguments = Arguments(context, context.launch_configurations)
        if simulated and not arguments['path_file']:
            track = 'small_circuit' if arguments['vehicle'] == 'f1tenth' else 'circuit'
            arguments = arguments.changed(path_file=track)
        return nodes(arguments, arguments.values(simulated), simulated)

    changes = IN_SIMULATION if simulated else {}
    table = {name: (changes.get(name, each[0]), each[1]) for name, each in ARGUMENTS.items()}
    return LaunchDescription([*declare(table), OpaqueFunction(function=start)])


def nodes(
    arguments: Arguments, values: dict[str, Any], simulated: bool = False
) -> list[ExecuteProcess]:
    source = _source(arguments) if arguments['path_file'] else {}
    executables = ['tracker'] if arguments.flag('single_process') else [LATERAL, LONGITUDINAL]
    if passive := arguments.flag('passive'):
        executables = ['observer']
    if simulated:
        values = {'simulator.frame_id': source['frame_id']} | values
        executables.append('simulator')
    started = [node(arguments, executable, values) for executable in executables]
    if source:
        source['frame_id'] = arguments['path_frame']
        started.append(node(arguments, 'path_publisher', source))
    if arguments['record']:
        started.append(_recorder(arguments))
    if arguments.flag('nav2') and not passive:
        started.append(node(arguments, 'follow_path_server', {}))
    if arguments.flag('rviz'):
        view = ['-d', str(CONFIG / 'path_tracker.rviz')]
        started.append(node(arguments, 'rviz2', {}, 'rviz2', view))
    return started


def node(
    arguments: Arguments,
    executable: str,
    parameters: dict[str, Any],
    package: str = 'path_tracker',
    options: list[str] | None = None,
) -> Node:
    typed = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in parameters.items()
        if value not in ('', None)
    }
    return Node(
        package=package,
        executable=executable,
        namespace=arguments.namespace,
        arguments=options,
        output='screen',
        parameters=[{**typed, 'use_sim_time': arguments.flag('use_sim_time')}],
        remappings=[(topic, arguments[f'{topic}_topic']) for topic in REMAPPED],
        sigterm_timeout=WINDING_DOWN,
        additional_env={LAUNCHER: str(os.getpid())},
    )


def _source(arguments: Arguments) -> dict[str, str]:
    """Return path_publisher's parameters. The file is read here too, so that a bad one ends the launch."""
    named = Path(arguments['path_file']).expanduser()
    file = str((named if is_bag(named) else find_track(named)).absolute())
    reading = {name: arguments[name] for name in ('columns', 'speed_unit', 'origin')}
    reading['topic'] = arguments['bag_topic']
    path = load_path(file, **{name: text or None for name, text in reading.items()})
    return {'file': file, 'frame_id': frame_for(path, arguments['path_frame']), **reading}


def _recorder(arguments: Arguments) -> ExecuteProcess:
    """Each launch makes a bag of its own, named after the time."""
    if not find_spec('ros2bag'):
        raise InputError('record needs the package ros2bag')
    folder = Path(arguments['record']).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f'{folder}: {error.strerror}') from None
    wanted = [*(arguments[f'{topic}_topic'] for topic in REMAPPED), *RECORDED]
    topics = map(arguments.resolve, wanted)
    bag = folder / time.strftime('run_%Y-%m-%d_%H-%M-%S')
    clock = ['--use-sim-time'] * arguments.flag('use_sim_time')
    return ExecuteProcess(
        cmd=['ros2', 'bag', 'record', *clock, '-o', str(bag), *dict.fromkeys(topics)],
        output='screen',
    )
