"""The `path-tracker` command line. It parses arguments without loading anything heavy."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from path_tracker.bundled import CONFIG, TRACKS, names
from path_tracker.errors import InputError, printable

ON_PATHS = {
    'simulate': 'drive a path in simulation, and score the run',
    'compare': 'do the same with every steering law',
    'inspect': 'show what a path file holds, and whether a vehicle can drive it',
}
ON_BAGS = {
    'calibrate': 'learn a vehicle from a bag of its odometry and drive commands',
    'report': 'score the run in a bag, and say what limits its accuracy',
}
PATH_FILE = f'a path file, such as CSV, GPX, a mission or a bag, or one of {", ".join(names(TRACKS, ".csv"))}'


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog='path-tracker', description='Try paths and vehicles, and study real runs, without ROS.'
    )
    commands = top.add_subparsers(dest='command', required=True)
    for name, purpose in (ON_PATHS | ON_BAGS).items():
        command = commands.add_parser(name, help=purpose, description=purpose.capitalize() + '.')
        _add_inputs(command, name)
        _add_outputs(command, name)
    return top


def _add_inputs(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    if name in ON_PATHS:
        add('file', metavar='FILE', help=PATH_FILE)
    else:
        add('bag', metavar='BAG', help="a ROS 2 bag's folder, or an .mcap, .db3 or .bag file")
    add(
        '--vehicle',
        action='append',
        required=name in ('simulate', 'compare'),
        metavar='PRESET_OR_YAML',
        help=f'{", ".join(names(CONFIG, ".yaml"))} or a parameter file; repeat it to add another on top',
    )
    add(
        '--set',
        action='append',
        default=[],
        metavar='NAME=VALUE',
        help='a parameter, such as limits.max_speed=5',
    )
    if name in ('simulate', 'compare'):
        add('--calibration', metavar='YAML', help='start warm, from this calibration file')
    if name in ON_BAGS:
        for role in ('odom', 'drive', 'steering', *['path'] * (name == 'report')):
            add(
                f'--{role}-topic', metavar='NAME', help='where the bag has several that could be it'
            )
    if name == 'report':
        add('--path', metavar='FILE', help=f"in place of the bag's own: {PATH_FILE}")
    if name != 'calibrate':
        add(
            '--loop',
            action='store_true',
            help='close the path into a lap; the same as --set path.loop=true',
        )
        add(
            '--columns',
            metavar='NAMES',
            help="the path file's columns in order, such as x,y,_,speed or lat,lon",
        )
        add('--speed-unit', metavar='UNIT', help='m/s, km/h or mph, where the file does not say')
        add(
            '--origin',
            metavar='LAT,LON',
            help='the place that becomes (0, 0); by default the first point',
        )
    if name in ON_PATHS:
        add(
            '--topic',
            metavar='NAME',
            help="a bag's path, or its odometry for the line that was driven",
        )


def _add_outputs(command: argparse.ArgumentParser, name: str) -> None:
    add = command.add_argument
    add('--json', action='store_true', help='print the result as JSON')
    if name in ON_PATHS:
        add('--plot', metavar='PNG', help='save a figure')
    if name in ('simulate', 'compare', 'report'):
        add(
            '--html',
            metavar='FILE',
            help='save a page of findings and plots, which needs no network',
        )
    if name in ('simulate', 'calibrate'):
        add('--save-learned', metavar='YAML', help='write the estimates to a new calibration file')


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 on success, 2 for bad input, and 1 if a run, a path or a calibration is no good."""
    options = parser().parse_args(arguments)
    os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')  # threads only slow such small matrices down
    module = import_module(f'{__name__}.{"simulating" if options.command in ON_PATHS else "bags"}')
    try:
        return int(not getattr(module, options.command)(options))
    except InputError as error:
        print(f'path-tracker: {printable(str(error))}', file=sys.stderr)
        return 2
    except BrokenPipeError:  # as with `| head`; Python would complain again as it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
