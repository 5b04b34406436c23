"""The cells of a file, before they have a meaning."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.formats.columns import Column
from path_tracker.numerics import Array
from path_tracker.path.waypoints import MAX_POINTS

MAX_COLUMNS = 64  # of a file whose rows are built, and of those that are searched for a path
SAMPLE = 500  # rows kept whole, or up to twice as many
SHOWN = 40  # characters of a cell that a message repeats


class Table(NamedTuple):
    names: list[str]  # empty if the file has no header
    rows: Iterable[tuple[int, Sequence[Any]]]  # where each stands in the file, and its cells
    notes: list[str]  # a reader may add to them until its rows run out
    counted_in: str = 'line'
    frame: str = ''
    recorded: bool = False  # by path_recorder


class Cells:
    """Some columns of a table. Rows pass through one by one, so a wide file costs no memory."""

    def __init__(self, table: Table, columns: Iterable[Column]) -> None:
        self.sample: list[Sequence[Any]] = []  # evenly spaced
        self._counted_in = table.counted_in
        self._places: list[int] = []
        self._cells: dict[int, list[Any]] = {column.number: [] for column in columns}
        stride, takers = 1, [(number, cells.append) for number, cells in self._cells.items()]
        for count, (place, row) in enumerate(table.rows):
            self._places.append(place)
            for number, take in takers:
                take(row[number] if number < len(row) else '')
            if count % stride == 0:
                self.sample.append(row[:MAX_COLUMNS])
                if len(self.sample) > 2 * SAMPLE:
                    self.sample, stride = self.sample[::2], 2 * stride
            if count == MAX_POINTS:
                raise InputError(f'it has too many points; the limit is {MAX_POINTS:,}')
        if not self._places:
            raise InputError('it holds no points')

    def error(self, index: int, text: str) -> InputError:
        return InputError(f'{self._counted_in} {self._places[index]}: {text}')

    def numbers(self, column: Column, missing: float | None = None, endless: bool = False) -> Array:
        """Return one column. An empty cell is `missing`, or an error if that is None.

        `endless` allows infinity.
        """
        cells = [text_of(cell) for cell in self._cells[column.number]]
        comma = next((index for index, cell in enumerate(cells) if ',' in cell), None)
        if comma is not None and any('.' in cell for cell in cells):
            raise self.error(
                comma,
                f'{cells[comma][:SHOWN]!r} has a comma, but {column.name} also has decimal points; '
                'use one decimal mark and no thousands separator',
            )
        values = np.array([to_number(cell) for cell in cells])
        for index in np.flatnonzero(~np.isfinite(values)).tolist():
            if not cells[index] and missing is not None:
                values[index] = missing
            elif not (endless and values[index] == math.inf):
                found = f'{cells[index][:SHOWN]!r}, not a finite number'
                raise self.error(index, f'{column.name} is {found if cells[index] else "missing"}')
        return values


def text_of(cell: object) -> str:
    """A list or a mapping is never spelt out, since aliases can make it endless."""
    if isinstance(cell, str):
        return cell.strip()
    return '[...]' if isinstance(cell, (list, dict)) else str(cell)


def to_number(text: str) -> float:
    """Return NaN for what is no number. YAML writes infinity as .inf."""
    try:
        return float(text)
    except ValueError:
        try:
            return float(text.replace(',', '.').replace('−', '-').replace('.inf', 'inf'))
        except ValueError:
            return math.nan


def to_array(rows: Sequence[Sequence[Any]]) -> Array:
    """Return a few ragged rows as numbers, with NaN for the rest, and no empty columns at the end."""
    texts = [[text_of(cell) for cell in row] for row in rows]
    width = max((n + 1 for row in texts for n, cell in enumerate(row) if cell), default=0)
    numbers = [[*map(to_number, row), *[math.nan] * width][:width] for row in texts]
    return np.array(numbers).reshape(len(rows), width)
