"""The cells of a file, before they have a meaning."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.formats.columns import Column
from path_tracker.numerics import Array
from path_tracker.path.waypoints import MAX_POINTS

MAX_COLUMNS = 64  # of a file whose rows are built, and of those that are searched for a path
SAMPLE = 500  # rows kept whole, or up to twice as many
BATCH = 500  # rows
SHOWN = 40  # characters of a cell that a message repeats


class Table(NamedTuple):
    names: list[str]  # empty if the file has no header
    rows: Iterable[tuple[int, Sequence[Any]]]  # where each stands in the file, and its cells
    notes: list[str]  # a reader may add to them until its rows run out
    counted_in: str = 'line'
    frame: str = ''
    recorded: bool = False  # by path_recorder


class _Numbers:
    """One column, and the first of its cells that a message may have to show."""

    def __init__(self) -> None:
        self.values: list[Array] = []
        self.empty: list[int] = []
        self.dotted = False
        self.first: dict[str, tuple[int, str]] = {}  # with a comma, infinite, or no number

    def extend(self, start: int, cells: list[Any]) -> None:
        texts = list(map(text_of, cells))
        values, joined = np.array(list(map(to_number, texts))), ''.join(texts)
        self.values.append(values)
        self.dotted |= '.' in joined
        if ',' in joined:
            index = next(index for index, text in enumerate(texts) if ',' in text)
            self.first.setdefault('comma', (start + index, texts[index][:SHOWN]))
        for index in np.flatnonzero(~np.isfinite(values)).tolist():
            if not texts[index]:
                self.empty.append(start + index)
            else:
                kind = 'infinite' if values[index] == math.inf else 'bad'
                self.first.setdefault(kind, (start + index, texts[index][:SHOWN]))


class Cells:
    """Some columns of a table. Rows pass through in batches, so a large file costs little memory."""

    def __init__(self, table: Table, columns: Iterable[Column]) -> None:
        self.sample: list[Sequence[Any]] = []  # evenly spaced
        self._counted_in = table.counted_in
        self._places: list[int] = []
        self._columns = {column.number: _Numbers() for column in columns}
        rows, stride = iter(table.rows), 1
        while batch := list(islice(rows, BATCH)):
            start = len(self._places)
            self._places += [place for place, _ in batch]
            if len(self._places) > MAX_POINTS:
                raise InputError(f'it has too many points; the limit is {MAX_POINTS:,}')
            for at, column in self._columns.items():
                column.extend(start, [row[at] if at < len(row) else '' for _, row in batch])
            self.sample += [row[:MAX_COLUMNS] for _, row in batch[-start % stride :: stride]]
            if len(self.sample) > 2 * SAMPLE:
                self.sample, stride = self.sample[::2], 2 * stride
        if not self._places:
            raise InputError('it holds no points')

    def error(self, index: int, text: str) -> InputError:
        return InputError(f'{self._counted_in} {self._places[index]}: {text}')

    def numbers(self, column: Column, missing: float | None = None, endless: bool = False) -> Array:
        """Return one column. An empty cell is `missing`, or an error if that is None.

        `endless` allows infinity.
        """
        read, name = self._columns[column.number], column.name
        if read.dotted and (comma := read.first.get('comma')):
            raise self.error(
                comma[0],
                f'{comma[1]!r} has a comma, but {name} also has decimal points; use one decimal '
                'mark and no thousands separator',
            )
        problems = [
            (index, f'{name} is {text!r}, not a finite number')
            for kind, (index, text) in read.first.items()
            if kind == 'bad' or (kind == 'infinite' and not endless)
        ]
        if missing is None and read.empty:
            problems.append((read.empty[0], f'{name} is missing'))
        if problems:
            raise self.error(*min(problems))
        values = np.concatenate(read.values)
        values[read.empty] = missing or 0.0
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
