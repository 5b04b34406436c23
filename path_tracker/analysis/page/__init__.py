"""Write reports as one page of HTML that needs no network."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import math
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from path_tracker.analysis.coverage import is_shown
from path_tracker.analysis.metrics import UNITS, label
from path_tracker.analysis.report import Report
from path_tracker.numerics import Array
from path_tracker.parameters import Parameters, schema

MOST_STEPS = 60_000  # that are plotted; of more, those with the largest errors are kept
MOST_SNAPSHOTS = 1500  # of each estimate
MOST_POINTS = 20_000  # of the paths
MOST_ROWS = 500  # of a table


class Markup(str):
    """HTML that this module has made. Any other text is escaped wherever it is put."""


def tag(name: str, *children: object, **attributes: object) -> Markup:
    pairs = ''.join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inside = ''.join(
        each if isinstance(each, Markup) else html.escape(str(each)) for each in children
    )
    return Markup(f'<{name}{pairs}>{inside}</{name}>')


def to_page(title: str, reports: Mapping[str, Report]) -> str:
    """Several reports are shown one at a time, under their names."""
    folder = pathlib.Path(__file__).parent
    style, script = ((folder / name).read_text('utf-8') for name in ('page.css', 'page.js'))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    data = json.dumps([_data(each) for each in reports.values()], separators=(',', ':'))
    several = [_figures(reports), tag('nav', *(tag('button', name) for name in reports))]
    body = tag(
        'body',
        tag('h1', title),
        *several * (len(reports) > 1),
        *map(_section, reports.values()),
        tag('script', Markup(data.replace('<', r'\u003c')), type='application/json', id='data'),
        tag('script', Markup(script)),
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'{tag("title", title)}{tag("style", Markup(style))}</head>{body}</html>\n'
    )


def _section(report: Report) -> Markup:
    findings = [
        tag('li', tag('strong', each.text), ' ', each.evidence, ' ', tag('em', each.remedy))
        for each in report.findings
    ]
    charts = [tag('canvas', data_chart=name) for name in ('error', 'speed', 'steering')]
    chooser = tag(
        'select', *(tag('option', name) for name in report.fit.estimates), aria_label='Estimate'
    )
    hint = 'Scroll to zoom, drag to move, and double-click to see everything again.'
    return tag(
        'section',
        tag('h2', 'What limits accuracy'),
        tag('ol', *findings, class_='findings')
        if findings
        else tag('p', report.summary, class_='findings'),
        *[tag('p', f'The run did not finish: {report.reason}.', class_='unfinished')]
        * bool(report.reason),
        tag(
            'div',
            tag('canvas', class_='map'),
            tag('div', *charts, chooser, tag('canvas', data_chart='estimate'), class_='charts'),
            class_='plots',
        ),
        tag('p', hint, class_='hint'),
        tag('div', *(tag('div', *each) for each in _tables(report)), class_='tables'),
    )


def _tables(report: Report) -> list[tuple[Markup, Markup]]:
    stops = [
        (
            tag('button', f'{each.time:.1f}', data_time=f'{each.time:.2f}'),
            f'{each.seconds:.1f}',
            each.cause,
            each.fault,
        )
        for each in report.stops
    ]
    laps = [(number, f'{time:.2f}') for number, time in enumerate(report.lap_times, 1)]
    checks = [
        (each.subject, each.outcome.value, f'{each.text} {each.remedy}') for each in report.verdicts
    ]
    known = schema.definitions(Parameters)
    estimates = [
        (
            name,
            f'{value:.4f} ± {deviation:.4f}',
            known[name].unit,
            '' if is_shown(report.fit, name) else 'not shown',
        )
        for name, (value, deviation) in report.fit.estimates.items()
    ]
    tables = {
        'Figures': _figures({'': report}),
        'Laps': laps and _table(('Lap', 'Time (s)'), laps),
        'Stops': _table(('At (s)', 'For (s)', 'Cause', 'Fault'), stops)
        if stops
        else tag('p', 'None.'),
        'Checks': _table((), checks),
        'Notes': report.notes and tag('ul', *(tag('li', each) for each in report.notes)),
        'Estimates': tag('details', tag('summary', 'Show all'), _table((), estimates)),
    }
    return [
        (tag('h2', title), table) for title, table in tables.items() if isinstance(table, Markup)
    ]


def _figures(reports: Mapping[str, Report]) -> Markup:
    rows = [
        (
            label(name),
            *(
                '-' if (value := each.figures[name]) is None else f'{value:.3f}'
                for each in reports.values()
            ),
        )
        for name in UNITS
    ]
    return _table(('', *reports) if len(reports) > 1 else (), rows)


def _table(heads: Sequence[str], rows: Sequence[Iterable[object]]) -> Markup:
    lines = [tag('tr', *(tag('td', cell) for cell in row)) for row in rows[:MOST_ROWS]]
    if len(rows) > MOST_ROWS:
        lines.append(
            tag('tr', tag('td', f'and {len(rows) - MOST_ROWS:,} more', colspan=len(heads)))
        )
    return tag('table', *[tag('tr', *(tag('th', each) for each in heads))] * bool(heads), *lines)


def _data(report: Report) -> dict[str, Any]:
    log, trace = report.log, report.fit.trace
    stride = math.ceil(len(log.time) / MOST_STEPS)
    sizes = np.pad(np.nan_to_num(np.abs(log.error)), (0, -len(log.time) % stride)).reshape(
        -1, stride
    )
    rows = sizes.argmax(axis=1) + stride * np.arange(len(sizes))
    seldom = slice(None, None, math.ceil(len(trace.rows) / MOST_SNAPSHOTS))
    legs = [
        leg.table[:2, leg.stations <= route.loop.wrap]
        for route in report.routes
        for leg in route.legs
    ]
    every = math.ceil(sum(leg.shape[1] for leg in legs) / MOST_POINTS) or 1
    digits = {
        'time': 3,
        'x': 3,
        'y': 3,
        'error': 4,
        'speed': 3,
        'speed_command': 3,
        'servo': 4,
        'steering_command': 4,
    }
    return {
        **{name: _numbers(getattr(log, name)[rows], places) for name, places in digits.items()},
        'paths': [[_numbers(np.append(row[::every], row[-1]), 3) for row in leg] for leg in legs],
        'stops': [
            [each.time, each.x, each.y, bool(each.fault)] for each in report.stops[:MOST_ROWS]
        ],
        'noted': _numbers(trace.readings.time[trace.rows][seldom], 2),
        'estimates': {
            name: [_numbers(each[name][seldom], 5) for each in (trace.values, trace.deviations)]
            for name in report.fit.estimates
        },
    }


def _numbers(values: Array, places: int) -> list[float | None]:
    return [each if math.isfinite(each) else None for each in np.round(values, places).tolist()]
