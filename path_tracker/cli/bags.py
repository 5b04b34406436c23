"""The subcommands for real runs. Each returns whether all went well."""

from __future__ import annotations

import math
import os
import sys
from argparse import Namespace

from path_tracker.analysis import checkup, coverage, fitting
from path_tracker.analysis.checkup import Outcome, Verdict
from path_tracker.analysis.findings.evidence import centimetres, degrees
from path_tracker.analysis.report import explain
from path_tracker.analysis.validation import Validation, validate
from path_tracker.analysis.windows import DRIVEN
from path_tracker.cli import output
from path_tracker.cli.inputs import read_path
from path_tracker.cli.output import say
from path_tracker.cli.recorded import read_run
from path_tracker.errors import InputError, printable
from path_tracker.formats.calibration import save_calibration

SHORTEST = 2.0  # s of driving, below which there is nothing to learn
LISTED = 20  # stops or laps that are printed


def calibrate(options: Namespace) -> bool:
    output.check_outputs(new=options.save_learned)
    log, parameters, _ = read_run(options)
    if (seconds := fitting.driving_time(log.readings.usable())[-1]) < SHORTEST:
        raise InputError(
            f'{options.bag}: the vehicle goes faster than {DRIVEN:g} m/s for only {seconds:.1f} s'
        )
    with output.progress('fitting') as show:
        result = fitting.fit(log, parameters, show)
    if not result.trace.steps.learning.any():
        raise InputError(f'{options.bag}: the vehicle never moves while it is told to')
    verdicts, exercises = checkup.check(log, parameters), coverage.missing(result, log)
    validation, notes = validate(result, log.commands, parameters), log.notes + result.notes
    wrong = [
        each for each in verdicts if each.outcome is Outcome.WRONG and each.subject != 'stamps'
    ]
    if any(each[:2] == ('wheelbase', Outcome.UNKNOWN) for each in verdicts) and not wrong:
        notes.append('this run could not confirm the steering and the wheelbase; see the checks')
    output.tell(notes)
    if options.json:
        output.print_json(
            {
                'estimates': output.json_estimates(result.estimates),
                'checks': [each._asdict() for each in verdicts],
                'not_shown': [each._asdict() for each in exercises],
                'validation': validation and validation._asdict(),
                'notes': notes,
            }
        )
    else:
        say(f'learned from {seconds:.0f} s of driving')
        _print_calibration(result, verdicts, exercises)
        say('', *_predicts(validation))
    if wrong:
        unsaved = ', and is not saved' * bool(options.save_learned)
        print(
            printable(f'path-tracker: the result cannot be trusted{unsaved}. {wrong[0]}'),
            file=sys.stderr,
        )
    elif options.save_learned:
        save_calibration(options.save_learned, result.estimates, parameters)
        print(f'saved {options.save_learned}', file=sys.stderr)
    return not wrong


def _print_calibration(
    result: fitting.Fit, verdicts: list[Verdict], exercises: list[coverage.Exercise]
) -> None:
    for name, pair in result.estimates.items():
        mark = '' if coverage.is_shown(result, name) else '  not shown'
        say(output.estimate_line(name, *pair) + mark)
    say('', 'checks', *(f'  {each}' for each in verdicts))
    advice = [f'  {each.subject}: {each.advice}' for each in exercises]
    say('', 'not shown by this run', *advice or ['  nothing that matters'])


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
    log, parameters, assumed = read_run(options, path)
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
