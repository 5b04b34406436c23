"""The launch files' arguments, and the parameters that they give."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from launch.action import Action
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_context import LaunchContext

from path_tracker.bundled import CONFIG, find, names
from path_tracker.errors import InputError
from path_tracker.parameters import schema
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
MISSPELT = 0.7  # the likeness to one of those, from 0 to 1, at which a name is taken for a slip
# A platform only lowers these.
CEILINGS = ('vehicle.max_steering_angle', 'limits.max_reverse_speed')


def declare(table: Mapping[str, tuple[str, str]]) -> list[Action]:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in table.items()
    ]
    return [OpaqueFunction(function=_check_spelling, args=[table]), *declarations]


def _check_spelling(context: LaunchContext, known: Collection[str]) -> None:
    """Launch ignores an argument that it does not know, so `pasive:=true` would drive off."""
    file = os.path.basename(context.get_locals_as_dict().get('current_launch_file_path', ''))
    if file not in map(os.path.basename, sys.argv):
        return  # another file has included this one, and the other arguments are that one's
    for name in context.launch_configurations.keys() - set(known):
        if match := schema.nearest(name.lower(), known, MISSPELT):
            raise InputError(f'there is no argument {name}; the nearest is {match}')


class Arguments:
    def __init__(self, context: LaunchContext, given: Mapping[str, str]) -> None:
        self._context = context
        self._texts = {name: default for name, (default, _) in ARGUMENTS.items()} | dict(given)
        # A file that includes this one may have pushed the very namespace that it passes on.
        pushed, own = context.launch_configurations.get('ros_namespace', ''), self['namespace']
        if not (own.startswith('/') or f'/{pushed}'.endswith(f'/{own}')):
            own = f'{pushed}/{own}'
        elif not own.startswith('/'):
            own = pushed
        self.namespace = '/' + own.strip('/')

    def __getitem__(self, name: str) -> str:
        return self._texts[name]

    def changed(self, **texts: str) -> Arguments:
        return Arguments(self._context, self._texts | texts)

    def flag(self, name: str) -> bool:
        value = parse(self[name])
        if not isinstance(value, bool):
            raise InputError(f'{name} cannot be {self[name]!r}: it takes true or false')
        return value

    def file(self, name: str) -> str:
        file = Path(self[name]).expanduser().absolute()
        if not file.is_file():
            raise InputError(f'{name}: there is no file {file}')
        return str(file)

    def resolve(self, topic: str) -> str:
        return re.sub('/+', '/', topic if topic.startswith('/') else f'{self.namespace}/{topic}')

    def values(self, simulated: bool = False) -> dict[str, Any]:
        """Merge the files here, so that every node starts from the same values."""
        values = self._read_files(simulated)
        if file := self['calibration']:
            values['learning.file'] = os.path.abspath(os.path.expanduser(file))
            if not os.path.isdir(os.path.dirname(values['learning.file'])):
                raise InputError(f'{file}: its folder does not exist')
        if self['loop']:
            values['path.loop'] = self.flag('loop')
        if simulated:  # the pose is on the centre line, wherever the platform's would be
            values.update({'odometry.offset_y': 0.0, 'odometry.offset_z': 0.0})
            values.setdefault('simulator.start_on_path', True)
            values.setdefault('simulator.child_frame_id', self.resolve('base_link').lstrip('/'))
            values.setdefault('simulator.publish_clock', self.flag('use_sim_time'))
        schema.build(Settings, schema.select(Settings, values)[0])
        return values

    def _read_files(self, simulated: bool) -> dict[str, Any]:
        def read(file: str | Path) -> dict[str, Any]:
            return load_parameters(file, simulated, self.namespace) if file else {}

        several = self['params_file']
        if not (self['vehicle'] or several):
            raise InputError('give vehicle:=PRESET or params_file:=FILE')
        values = read(self['vehicle'])
        if self['platform']:
            platform = read(find(Path(self['platform']), PLATFORMS, '.yaml', 'platform'))
            for name in CEILINGS:
                if isinstance(values.get(name), float | int) and name in platform:
                    platform[name] = min(platform[name], values[name])
            values |= platform
        for file in [several] if os.path.isfile(several) else several.split(','):
            values |= read(file.strip())
        return values
