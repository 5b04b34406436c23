"""The subcommands for real runs. Each returns whether all went well."""

from __future__ import annotations

import math
import os
import pathlib
import sys
from argparse import Namespace
from typing import Any, NamedTuple

from path_tracker.analysis import checkup, coverage, fitting
from path_tracker.analysis.findings.evidence import centimetres, degrees
from path_tracker.analysis.guessing import assume_vehicle
from path_tracker.analysis.report import explain
from path_tracker.analysis.validation import Validation, validate
from path_tracker.cli import output
from path_tracker.cli.inputs import read_path, read_values
from path_tracker.cli.output import say
from path_tracker.errors import InputError, printable
from path_tracker.formats.bags import topics
from path_tracker.formats.bags.reading import Sources, find_odometry, read_log, stated_values
from path_tracker.formats.bags.storage import Bag, open_bag
from path_tracker.formats.calibration import save_calibration
from path_tracker.formats.log import Log, Order
from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.vehicle import ANY_VEHICLE, LEARNED
from path_tracker.path.waypoints import Path

SHORTEST = 2.0  # s of driving, below which there is nothing to learn
LISTED = 20  # stops or laps that are printed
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


def calibrate(options: Namespace) -> bool:
    output.check_outputs(new=options.save_learned)
    log, parameters, _ = _read(options)
    if (seconds := fitting.driving_time(log.readings.usable())[-1]) < SHORTEST:
        raise InputError(
            f'{options.bag}: the vehicle goes faster than {fitting.DRIVEN:g} m/s for only {seconds:.1f} s'
        )
    with output.progress('fitting') as show:
        result = fitting.fit(log, parameters, show)
    if not result.trace.steps.learning.any():
        raise InputError(f'{options.bag}: the vehicle never moves while it is told to')
    verdicts, lessons = checkup.check(log, parameters), coverage.missing(result, log)
    validation, notes = validate(result, log.commands, parameters), log.notes + result.notes
    if not checkup.is_sound(verdicts) and not any(
        each.outcome is checkup.Outcome.WRONG for each in verdicts
    ):
        notes.append('this run could not confirm the steering and the wheelbase; see the checks')
    output.tell(notes)
    if options.json:
        output.print_json(
            {
                'estimates': output.json_estimates(result.estimates),
                'checks': [each._asdict() for each in verdicts],
                'not_shown': [each._asdict() for each in lessons],
                'validation': validation and validation._asdict(),
                'notes': notes,
            }
        )
    else:
        say(f'learned from {seconds:.0f} s of driving')
        for name, pair in result.estimates.items():
            say(
                output.estimate_line(name, *pair)
                + '  not shown' * (not coverage.is_shown(result, name))
            )
        say('', 'checks', *(f'  {each}' for each in verdicts))
        say(
            '',
            'not shown by this run',
            *(f'  {n.subject}: {n.advice}' for n in lessons),
            *['  nothing that matters'] * (not lessons),
        )
        say('', *_predicts(validation))
    if wrong := [
        each
        for each in verdicts
        if each.outcome is checkup.Outcome.WRONG and each.subject != 'stamps'
    ]:
        unsaved = ', and is not saved' * bool(options.save_learned)
        print(
            printable(f'path-tracker: the result cannot be trusted{unsaved}. {wrong[0]}'),
            file=sys.stderr,
        )
    elif options.save_learned:
        save_calibration(options.save_learned, result.estimates, parameters)
        print(f'saved {options.save_learned}', file=sys.stderr)
    return not wrong


def _predicts(test: Validation | None) -> list[str]:
    if not test:
        return [
            'There was too little steady driving to test the result on a part that it was not fitted to.'
        ]
    return [
        f'On {test.seconds:.0f} s that it was not fitted to, the result foresees the pose a second ahead',
        f'to {centimetres(test.aside)} aside and {degrees(test.yaw)} RMS. '
        f'A plain bicycle model misses by {centimetres(test.plain_aside)} and {degrees(test.plain_yaw)}.',
    ]


def report(options: Namespace) -> bool:
    output.check_page(options.html)
    path = read_path(options, options.path, None) if options.path else None
    log, parameters, assumed = _read(options, path)
    with output.progress('explaining') as show:
        result = explain(log, parameters, show, assumed)
    output.tell(result.notes)
    if options.json:
        output.print_json(
            {
                'finished': result.finished,
                'reason': result.reason,
                **result.figures,
                'estimates': output.json_estimates(result.fit.estimates),
                'summary': result.summary,
                'findings': [
                    {**each._asdict(), 'cost': each.cost if each.cost < math.inf else None}
                    for each in result.findings
                ],
                'checks': [each._asdict() for each in result.verdicts],
                'lap_times': result.lap_times,
                'stops': [each._asdict() for each in result.stops],
                'notes': result.notes,
            }
        )
    else:
        for number, each in enumerate(result.findings, 1):
            say(f'{number}. {each.text}', f'   {each.evidence}', f'   {each.remedy}')
        say(
            *[result.summary] * (not result.findings),
            *[f'The run did not finish: {result.reason}.'] * bool(result.reason),
            '',
        )
        output.print_figures({'': (result.finished, result.figures)})
        _print_list('laps', [f'{each:8.2f} s' for each in result.lap_times])
        _print_list('stops', [f'{each.time:8.1f} s  {each.cause}' for each in result.stops])
    if options.html:
        output.save_page(os.path.basename(os.path.abspath(options.bag)), {'': result}, options.html)
    return True


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        say(
            '',
            title,
            *lines[:LISTED],
            *[f'  and {len(lines) - LISTED:,} more'] * (len(lines) > LISTED),
        )


def _read(options: Namespace, path: Path | None = None) -> Recorded:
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
        held = topics.listed(sorted(each.name for each in bag.counts))
        raise InputError(
            f'it has no drive commands as Ackermann, Twist or pedals; its topics are {held}'
        )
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
