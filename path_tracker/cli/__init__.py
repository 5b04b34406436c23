"""The `path-tracker` command line. It parses arguments without loading anything heavy."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence

from path_tracker.bundled import CONFIG, TRACKS, names
from path_tracker.errors import InputError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog='path-tracker', description='Try paths and vehicles without ROS.'
    )
    commands = top.add_subparsers(dest='command', required=True)
    for name, purpose in (
        ('simulate', 'drive a path in simulation, and score the run'),
        ('compare', 'do the same with every steering law'),
        ('inspect', 'show what a path file holds, and whether a vehicle can drive it'),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose.capitalize() + '.')
        add = command.add_argument
        add(
            'file',
            metavar='FILE',
            help=f'a path file, such as CSV, GPX or a mission, or one of {", ".join(names(TRACKS, ".csv"))}',
        )
        add(
            '--vehicle',
            action='append',
            required=name != 'inspect',
            metavar='PRESET_OR_YAML',
            help=f'{", ".join(names(CONFIG, ".yaml"))} or a parameter file; repeat it to add another on top',
        )
        add(
            '--set',
            action='append',
            default=[],
            metavar='NAME=VALUE',
            help='a parameter, such as limits.max_speed=5 or simulator.crosswind=15',
        )
        add(
            '--loop',
            action='store_true',
            help='close the path into a lap; the same as --set path.loop=true',
        )
        add(
            '--columns',
            metavar='NAMES',
            help="the file's columns in order, such as x,y,_,speed or lat,lon",
        )
        add('--speed-unit', metavar='UNIT', help='m/s, km/h or mph, where the file does not say')
        add(
            '--origin',
            metavar='LAT,LON',
            help='the place that becomes (0, 0); by default the first point',
        )
        add('--plot', metavar='PNG', help='save a figure')
        add('--json', action='store_true', help='print the result as JSON')
        if name == 'simulate':
            add(
                '--save-learned', metavar='YAML', help='write the estimates to a new parameter file'
            )
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Return 0 on success, 1 if a run does not finish or a path is not drivable, and 2 for bad input."""
    options = parser().parse_args(arguments)
    os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')  # threads only slow such small matrices down
    from path_tracker.cli import simulating as commands

    try:
        return int(not getattr(commands, options.command)(options))
    except InputError as error:
        print(f'path-tracker: {error}', file=sys.stderr)
        return 2
    except BrokenPipeError:  # as with `| head`; Python would complain again as it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
