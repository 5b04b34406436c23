"""Read the run in a bag, with the topics and the vehicle that the options choose."""

from __future__ import annotations

import math
import pathlib
import sys
from argparse import Namespace
from typing import Any, NamedTuple

from path_tracker.analysis.guessing import assume_vehicle
from path_tracker.cli import output
from path_tracker.cli.inputs import read_values
from path_tracker.errors import InputError, printable
from path_tracker.formats.bags import topics
from path_tracker.formats.bags.reading import Sources, find_odometry, read_log, stated_values
from path_tracker.formats.bags.storage import Bag, open_bag
from path_tracker.formats.log import Log, Order
from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.vehicle import ANY_VEHICLE, LEARNED
from path_tracker.path.waypoints import Path

ROLES = {
    'odom': 'odometry',
    'drive': 'drive commands',
    'path': 'paths',
    'steering': 'steering angles',
}


class Recorded(NamedTuple):
    log: Log
    parameters: Parameters
    assumed: bool  # no vehicle was stated


def read_run(options: Namespace, path: Path | None = None) -> Recorded:
    given = read_values(options, options.vehicle or [], simulated=False)
    schema.build(Parameters, ANY_VEHICLE | given)
    try:
        with (
            open_bag(pathlib.Path(options.bag).expanduser()) as bag,
            output.progress('reading') as show,
        ):
            sources = _sources(bag, options, bool(path))
            values = _stated(bag, sources) | given
            assumed = 'vehicle.wheelbase' not in values
            if options.command == 'calibrate' and not ANY_VEHICLE.keys() <= values.keys():
                raise InputError('it does not say what the vehicle is: give --vehicle')
            if sources.drive:
                values['output.type'] = topics.COMMANDS[sources.drive.type]
            parameters = schema.build(Parameters, ANY_VEHICLE | values if assumed else values)
            steering = topics.find_steering(
                bag, parameters.steering_sensor, options.steering_topic, _ask
            )
            log = read_log(
                bag,
                sources._replace(steering=steering),
                parameters,
                show,
                path.frame if path else '',
            )
    except InputError as error:
        raise InputError(f'{options.bag}: {error}') from None
    if path:
        log.orders = [Order(-math.inf, math.inf, path)]
    if assumed:
        log, vehicle = assume_vehicle(log, parameters)
        parameters = schema.build(Parameters, vehicle | values)
        log.notes.append(
            f'assumed a wheelbase of {parameters.vehicle.wheelbase:g} m; --vehicle gives the real one'
        )
    return Recorded(log, parameters, assumed)


def _sources(bag: Bag, options: Namespace, has_path: bool) -> Sources:
    odometry = find_odometry(bag, options.odom_topic, _ask)
    drive = topics.choose(bag, 'drive', topics.COMMANDS, options.drive_topic, _ask)
    if options.command == 'report':
        path = (
            None if has_path else topics.choose(bag, 'path', topics.PATHS, options.path_topic, _ask)
        )
        return Sources(odometry, drive, path)
    if not drive:
        raise topics.lacking(bag, 'drive commands as Ackermann, Twist or pedals')
    return Sources(odometry, drive)


def _stated(bag: Bag, sources: Sources) -> dict[str, Any]:
    """Return the tracker's own parameters, less the guesses that its estimates started from."""
    known = schema.definitions(Parameters).keys() - set(LEARNED)
    return {name: value for name, value in stated_values(bag, sources).items() if name in known}


def _ask(role: str, names: list[str]) -> str:
    question = f'it has {ROLES[role]} on {topics.listed(names)}'
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print(f'The bag has {ROLES[role]} on several topics.', file=sys.stderr)
        choices = {str(number): name for number, name in enumerate(names, 1)}
        for number, name in choices.items():
            print(f'  {number}  {printable(name)}', file=sys.stderr)
        print('Which one? ', end='', file=sys.stderr, flush=True)
        if answer := sys.stdin.readline().strip():
            return choices.get(answer, answer)
    raise InputError(f'{question}: choose one with --{role}-topic')
