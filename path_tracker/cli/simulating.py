"""What the command line's subcommands do. Each returns whether all went well."""

from __future__ import annotations

import json
import math
import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from path_tracker.analysis.metrics import UNITS, measure
from path_tracker.errors import InputError
from path_tracker.formats.files import load_path
from path_tracker.parameters import schema
from path_tracker.parameters.laws import LAWS
from path_tracker.parameters.presets import learned_yaml, load_parameters, parse
from path_tracker.path.route import build_route
from path_tracker.path.waypoints import Path
from path_tracker.simulation.run import Run, Simulation
from path_tracker.simulation.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def simulate(options: Namespace) -> bool:
    if options.save_learned and os.path.exists(options.save_learned):
        raise InputError(f'{options.save_learned} exists already')
    path, values = _read(options), _values(options, options.vehicle)
    run = _drive(path, values, 'driving')
    if options.json:
        estimates = {
            name: {'value': value, 'std': deviation}
            for name, (value, deviation) in run.estimates.items()
        }
        print(json.dumps({**_result(run), 'estimates': estimates}, indent=2))
    else:
        _print_table({'': run})
        print('\nlearned')
        for name, (value, deviation) in run.estimates.items():
            print(f'  {name:32}{value:9.4f} ± {deviation:.4f}')
    if options.save_learned:
        try:
            with open(options.save_learned, 'x', encoding='utf-8') as file:
                file.write(learned_yaml(run.estimates))
        except OSError as error:
            raise InputError(f'{options.save_learned}: {error.strerror}') from None
    _plot_runs(options, {'driven': run})
    return run.finished


def compare(options: Namespace) -> bool:
    path, values = _read(options), _values(options, options.vehicle)
    runs = {law: _drive(path, {**values, 'lateral.controller': law}, law) for law in LAWS}
    if options.json:
        print(json.dumps({law: _result(run) for law, run in runs.items()}, indent=2))
    else:
        _print_table(runs)
    _plot_runs(options, runs)
    return all(run.finished for run in runs.values())


def inspect(options: Namespace) -> bool:
    path = _read(options)
    length = float(np.hypot(*np.diff(path.xy, axis=0).T).sum())
    # Cleaning works at a vehicle's scale, so one has to be assumed.
    vehicles = options.vehicle or ['f1tenth' if length < 500 else 'sedan']
    settings = schema.build(Settings, _values(options, vehicles))
    route = build_route(path, settings)
    gap, drivable = math.dist(path.xy[0], path.xy[-1]), bool(route.legs) and not route.tight
    tightest = max((float(np.abs(leg.curvature).max()) for leg in route.legs), default=0.0)
    facts = {
        'points': len(path),
        'columns': [
            'x',
            'y',
            *(name for name in ('yaw', 'speed', 'hold') if getattr(path, name) is not None),
        ],
        'frame': path.frame or None,
        'length': round(route.length, 3),
        'legs': len(route.legs),
        'starts': {1: 'forwards', -1: 'in reverse', 0: 'whichever way the vehicle faces'}[
            route.gear
        ],
        'loop': bool(route.lap) or (len(route.legs) == 1 and gap < 0.05 * route.length),
        'gap_to_start': round(gap, 3),
        'cleaned': dict(route.cleaned),
        'tightest_radius': round(1 / tightest, 3) if tightest > 1e-6 else None,
        'vehicle': ' + '.join(vehicles) + ('' if options.vehicle else ' (assumed)'),
        'turning_radius': round(settings.vehicle.turning_radius, 3),
        'drivable': drivable,
    }
    _tell(route.warnings())
    if options.json:
        print(json.dumps({**facts, 'notes': [*path.notes, *route.warnings()]}, indent=2))
    else:
        for name, value in facts.items():
            print(f'{name.replace("_", " "):17}{_words(value)}')
    if options.plot:
        from path_tracker.analysis.plots import plot_route

        _save(
            plot_route(os.path.basename(options.file), route, 1 / settings.vehicle.turning_radius),
            options.plot,
        )
    return drivable or not options.vehicle


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ', '.join(f'{count} {what}' for what, count in value.items()) or 'nothing'
    if isinstance(value, list):
        return ', '.join(value)
    if isinstance(value, bool):
        return 'yes' if value else 'no'
    return f'{value:.2f} m' if isinstance(value, float) else 'none' if value is None else str(value)


def _read(options: Namespace) -> Path:
    if options.plot and not os.path.isdir(os.path.dirname(options.plot) or '.'):
        raise InputError(f'{options.plot}: its folder does not exist')
    path = load_path(options.file, options.columns, options.speed_unit, options.origin)
    _tell(path.notes)
    return path


def _values(options: Namespace, vehicles: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for vehicle in vehicles:
        values.update(load_parameters(vehicle, simulated=True))
    for setting in options.set:
        name, equals, text = setting.partition('=')
        if not equals:
            raise InputError(f'--set takes NAME=VALUE, not {setting!r}')
        values[name.strip()] = parse(text.strip())
    return {**values, 'path.loop': True} if options.loop else values


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f'note: {note}', file=sys.stderr)


def _drive(path: Path, values: dict[str, Any], label: str) -> Run:
    """Show progress in one line on a terminal, and by quarters in a log."""
    terminal, shown = sys.stderr.isatty(), 0

    def show(share: float) -> None:
        nonlocal shown
        if terminal:
            print(f'\r{label} {share:.0%}', end='', file=sys.stderr, flush=True)
        elif shown < int(4 * share) < 4:
            shown = int(4 * share)
            print(f'{label} {shown / 4:.0%}', file=sys.stderr)

    run = Simulation(path, values).run(show=show)
    if terminal:
        print('\r\x1b[K', end='', file=sys.stderr)
    _tell(run.notes)
    if not run.finished:
        print(f'path-tracker: the run did not finish: {run.reason}', file=sys.stderr)
    return run


def _result(run: Run) -> dict[str, Any]:
    return {'finished': run.finished, 'reason': run.reason, **measure(run)}


def _print_table(runs: dict[str, Run]) -> None:
    figures = [measure(run) for run in runs.values()]
    rows = [('', list(runs))] if len(runs) > 1 else []
    rows.append(('finished', [_words(run.finished) for run in runs.values()]))
    rows += [
        (
            f'{name.replace("_", " ")} ({unit})',
            ['-' if each[name] is None else f'{each[name]:.3f}' for each in figures],
        )
        for name, unit in UNITS.items()
    ]
    for label, cells in rows:
        print(f'{label:34}' + ''.join(f'{cell:>13}' for cell in cells))


def _plot_runs(options: Namespace, runs: dict[str, Run]) -> None:
    if options.plot:
        from path_tracker.analysis.plots import plot_runs

        title = f'{os.path.basename(options.file)}, {os.path.basename(options.vehicle[0])}'
        _save(plot_runs(title, runs), options.plot)


def _save(figure: Figure, file: str) -> None:
    try:
        figure.savefig(file, dpi=100)
    except (OSError, ValueError) as error:
        raise InputError(f'{file}: {error}') from None
    print(f'saved {file}', file=sys.stderr)
