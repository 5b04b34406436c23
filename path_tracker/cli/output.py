"""What the subcommands print and write."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from path_tracker.analysis.metrics import UNITS, Figures, label
from path_tracker.errors import InputError, printable
from path_tracker.messages import Estimates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from path_tracker.analysis.report import Report

PATIENCE = 1.0  # s of work before progress is shown


def say(*lines: str) -> None:
    print(*map(printable, lines), sep='\n')


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(f'note: {printable(note)}', file=sys.stderr)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, indent=2))


def json_estimates(estimates: Estimates) -> dict[str, dict[str, float]]:
    return {name: {'value': value, 'std': std} for name, (value, std) in estimates.items()}


def estimate_line(name: str, value: float, deviation: float) -> str:
    return f'  {name:32}{value:9.4f} ± {deviation:.4f}'


def words(value: Any) -> str:
    if isinstance(value, dict):
        return ', '.join(f'{count} {what}' for what, count in value.items()) or 'nothing'
    if isinstance(value, list):
        return ', '.join(value)
    if isinstance(value, bool):
        return 'yes' if value else 'no'
    return f'{value:.2f} m' if isinstance(value, float) else 'none' if value is None else str(value)


def print_figures(runs: Mapping[str, tuple[bool | None, Figures]]) -> None:
    """Each run has a name, whether it finished, and its figures."""
    rows = [('', list(runs))] if len(runs) > 1 else []
    rows.append(('finished', ['-' if done is None else words(done) for done, _ in runs.values()]))
    for name in UNITS:
        values = (figures[name] for _, figures in runs.values())
        rows.append((label(name), ['-' if each is None else f'{each:.3f}' for each in values]))
    for title, cells in rows:
        print(f'{title:34}' + ''.join(f'{cell:>13}' for cell in cells))


@contextlib.contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Show the share that is done: in one line on a terminal, and by quarters in a log."""
    terminal, shown, due = sys.stderr.isatty(), 0, time.monotonic() + PATIENCE
    parts = 100 if terminal else 4

    def show(share: float) -> None:
        nonlocal shown
        if shown < int(parts * share) < parts and time.monotonic() > due:
            shown = int(parts * share)
            print(
                f'{title} {shown / parts:.0%}',
                end='\r' if terminal else '\n',
                file=sys.stderr,
                flush=True,
            )

    try:
        yield show
    finally:
        if terminal and shown:
            print('\x1b[K', end='', file=sys.stderr, flush=True)


def check_outputs(*files: str | None, new: str | None = None) -> None:
    """Refuse before the work what could not be written after it."""
    for file in filter(None, (*files, new)):
        if not os.path.isdir(os.path.dirname(file) or '.'):
            raise InputError(f'{file}: its folder does not exist')
    if new and os.path.lexists(new):
        raise InputError(f'{new} exists already')


def check_page(file: str | None) -> None:
    """A page replaces an earlier one, but a slip of the hand must not cost a bag or a path."""
    if (
        file
        and os.path.isfile(file)
        and os.path.getsize(file)
        and not file.lower().endswith(('.html', '.htm'))
    ):
        raise InputError(f'{file} exists already, and is not named as a page')
    check_outputs(file)


def save_figure(figure: Figure, file: str) -> None:
    try:
        figure.savefig(file, dpi=100)
    except (OSError, ValueError) as error:
        raise InputError(f'{file}: {error}') from None
    print(f'saved {file}', file=sys.stderr)


def save_page(title: str, reports: Mapping[str, Report], file: str) -> None:
    from path_tracker.analysis.page import to_page

    page = to_page(title, reports)
    try:
        with open(file, 'w', encoding='utf-8', errors='replace') as stream:
            stream.write(page)
    except OSError as error:
        raise InputError(f'{file}: {error.strerror}') from None
    print(f'saved {file}', file=sys.stderr)
