"""The subcommands for paths and simulated runs. Each returns whether all went well."""

from __future__ import annotations

import math
import os
import sys
from argparse import Namespace
from typing import Any

import numpy as np

from path_tracker.analysis.metrics import measure
from path_tracker.cli import output
from path_tracker.cli.inputs import read_path, read_values
from path_tracker.formats.calibration import load_calibration, save_calibration
from path_tracker.numerics import gaps_between
from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.laws import LAWS
from path_tracker.path.route import build_route
from path_tracker.path.waypoints import Path
from path_tracker.simulation.run import Run, Simulation
from path_tracker.simulation.settings import Settings, for_controllers


def simulate(options: Namespace) -> bool:
    output.check_outputs(new=options.save_learned)
    path, values = _read(options), read_values(options, options.vehicle)
    run = _drive(path, values, 'driving', options.calibration)
    if options.json:
        output.print_json({**_result(run), 'estimates': output.json_estimates(run.estimates)})
    else:
        output.print_figures({'': (run.finished, measure(run))})
        output.say(
            '', 'learned', *(output.estimate_line(n, *each) for n, each in run.estimates.items())
        )
    if options.save_learned:
        save_calibration(options.save_learned, run.estimates, schema.build(Settings, values))
    _show_runs(options, values, {'driven': run})
    return run.finished


def compare(options: Namespace) -> bool:
    path, values = _read(options), read_values(options, options.vehicle)
    runs = {
        law: _drive(path, {**values, 'lateral.controller': law}, law, options.calibration)
        for law in LAWS
    }
    if options.json:
        output.print_json({law: _result(run) for law, run in runs.items()})
    else:
        output.print_figures({law: (run.finished, measure(run)) for law, run in runs.items()})
    _show_runs(options, values, runs)
    return all(run.finished for run in runs.values())


def inspect(options: Namespace) -> bool:
    path = _read(options)
    length = float(gaps_between(path.xy).sum())
    # Cleaning works at a vehicle's scale, so one has to be assumed.
    vehicles = options.vehicle or ['f1tenth' if length < 500 else 'sedan']
    settings = schema.build(Settings, read_values(options, vehicles))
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
        'loop': bool(route.lap) or route.is_closed,
        'gap_to_start': round(gap, 3),
        'cleaned': dict(route.cleaned),
        'tightest_radius': round(1 / tightest, 3) if tightest > 1e-6 else None,
        'vehicle': ' + '.join(vehicles) + ('' if options.vehicle else ' (assumed)'),
        'turning_radius': round(settings.vehicle.turning_radius, 3),
        'drivable': drivable,
    }
    output.tell(route.warnings())
    if options.json:
        output.print_json({**facts, 'notes': [*path.notes, *route.warnings()]})
    else:
        for name, value in facts.items():
            output.say(f'{name.replace("_", " "):17}{output.words(value)}')
    if options.plot:
        from path_tracker.analysis.plots import plot_route

        output.save_figure(
            plot_route(os.path.basename(options.file), route, 1 / settings.vehicle.turning_radius),
            options.plot,
        )
    return drivable or not options.vehicle


def _read(options: Namespace) -> Path:
    output.check_outputs(options.plot)
    output.check_page(getattr(options, 'html', None))
    return read_path(options, options.file, options.topic)


def _drive(path: Path, values: dict[str, Any], title: str, calibration: str | None) -> Run:
    simulation = Simulation(path, values)
    if calibration:
        tracker = simulation.tracker
        tracker.start_from(load_calibration(calibration, tracker.parameters))
    with output.progress(title) as show:
        run = simulation.run(show=show)
    output.tell(run.notes)
    if not run.finished:
        print(f'path-tracker: the run did not finish: {run.reason}', file=sys.stderr)
    return run


def _result(run: Run) -> dict[str, Any]:
    return {'finished': run.finished, 'reason': run.reason, **measure(run)}


def _show_runs(options: Namespace, values: dict[str, Any], runs: dict[str, Run]) -> None:
    title = f'{os.path.basename(options.file)}, {os.path.basename(options.vehicle[0])}'
    if options.plot:
        from path_tracker.analysis.plots import plot_runs

        output.save_figure(plot_runs(title, runs), options.plot)
    if options.html:
        from path_tracker.analysis.report import explain_simulated

        parameters, reports = schema.build(Parameters, for_controllers(values)), {}
        for name, run in runs.items():
            with output.progress('explaining') as show:
                reports[name] = explain_simulated(run, parameters, show)
        output.save_page(title, reports, options.html)
