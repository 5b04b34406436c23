"""Read the cells of a CSV, text, YAML or GPX file, without yet giving them a meaning."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable
from typing import NamedTuple
from xml.parsers import expat

import yaml

from path_tracker.errors import InputError
from path_tracker.path.waypoints import check_size

# Empty rows and comments. A spreadsheet's #N/A or #REF! is a spoilt point, not a comment.
SKIPPED = re.compile(r'[,;|\t"]*$|"?(?!#N/A|#[A-Z/0]+[!?])(#|%|//)')
PREAMBLE = 200  # lines in which to look for the header and the first row
NUMBER = re.compile(r'[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?')


class Table(NamedTuple):
    names: list[str]  # empty if the file has no header
    rows: list[list[str]]
    lines: list[int]  # where each row stands in the file


def read_text(data: bytes, is_header: Callable[[list[str]], bool]) -> Table:
    """Read separated values. `is_header` says whether some cells name the position columns."""
    lines = [line.strip(' ') for line in data.decode('utf-8-sig', errors='replace').splitlines()]
    numbers = [number for number, line in enumerate(lines, 1) if not SKIPPED.match(line)]
    if len(numbers) > PREAMBLE:
        check_size(len(numbers) - PREAMBLE)
    names, first, separator = _layout(lines, numbers[:PREAMBLE], is_header)
    numbers = numbers[numbers.index(first) :]
    try:
        rows = _split([lines[number - 1] for number in numbers], separator)
    except csv.Error as error:
        raise InputError(f'it is not valid CSV: {error}') from None
    if len(rows) != len(numbers):
        broken = next(number for number in numbers if lines[number - 1].count('"') % 2)
        raise InputError(f'line {broken}: a quotation mark is not closed')
    return Table(names, rows, numbers)


def _layout(
    lines: list[str], numbers: list[int], is_header: Callable[[list[str]], bool]
) -> tuple[list[str], int, str]:
    """Return the header's names, the number of the first point's line, and the separator."""
    numeric = [number for number in numbers if _count_numbers(_cells(lines[number - 1])) >= 2]
    if not numeric:
        raise InputError(
            'found no row with two numbers; it must be CSV or text in UTF-8, YAML or GPX'
        )
    first, separator = numeric[0], _separator(lines[numeric[-1] - 1])
    for number in range(1, numeric[-1]):
        if is_header(names := _cells(lines[number - 1].lstrip('#%/ '))):
            # A row of units may come between, but a spoilt point may not be passed over.
            rows = (each for each in numbers if each > number and re.search(r'\d', lines[each - 1]))
            return names, next(rows), separator
    # With no known header, the line above is a title, a spoilt point, or names that we do not know.
    if above := [number for number in numbers if number < first]:
        cells = [cell.strip() for cell in _split([lines[above[-1] - 1]], separator)[0]]
        tabular = separator != ' ' or len(cells) == len(_cells(lines[first - 1]))
        if tabular and len(cells) > 1 and _count_numbers(cells):
            return [], above[-1], separator
        if tabular and sum(map(bool, cells)) > 1:
            return cells, first, separator
    return [], first, separator


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _separator(line: str) -> str:
    for separator in ';\t|':
        if separator in line.strip():
            return separator
    words = line.split()
    return (
        ' '
        if ',' not in line
        or (len(words) > 1 and all(map(NUMBER.fullmatch, words)) and not words[0].endswith(','))
        else ','
    )


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _cells(line: str) -> list[str]:
    short = line[:10_000].replace('\0', '?')
    return [cell.strip() for cell in _split([short], _separator(short))[0]]


def read_yaml(data: bytes) -> Table:
    """Read a list of points, either at the top or under `waypoints`, `points` or `path`."""
    try:
        root = yaml.compose(data, getattr(yaml, 'CSafeLoader', yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise InputError(' '.join(str(error).split())) from None
    if isinstance(root, yaml.MappingNode):
        root = next(
            (
                value
                for key, value in root.value
                if str(key.value).lower() in ('waypoints', 'points', 'path')
            ),
            None,
        )
    if not isinstance(root, yaml.SequenceNode):
        raise InputError('expected a list of points under `waypoints`')
    check_size(len(root.value))
    names: dict[str, None] = {}
    rows, lines = [], [point.start_mark.line + 1 for point in root.value]
    for point, line in zip(root.value, lines, strict=True):
        if isinstance(point, yaml.MappingNode):
            cells = {str(key.value): _scalar(value) for key, value in point.value}
            names.update(dict.fromkeys(cells))
            rows.append([cells.get(name, '') for name in names])
        elif isinstance(point, yaml.SequenceNode):
            rows.append([_scalar(value) for value in point.value])
        else:
            raise InputError(f'line {line}: a point must be a mapping or a list of numbers')
    return Table(list(names), rows, lines)


def _scalar(node: yaml.Node) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else '[...]'


def read_gpx(data: bytes) -> Table:
    """Read the track points, or failing that the route points, or the waypoints."""
    tables = {kind: Table(['lat', 'lon'], [], []) for kind in ('trkpt', 'rtept', 'wpt')}
    parser = expat.ParserCreate()

    def take(tag: str, attributes: dict[str, str]) -> None:
        if table := tables.get(tag.rpartition(':')[2]):
            table.rows.append([attributes.get('lat', ''), attributes.get('lon', '')])
            table.lines.append(parser.CurrentLineNumber)
            check_size(len(table.rows))

    parser.StartElementHandler = take
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(
            f'line {error.lineno}: it is not valid GPX: {expat.ErrorString(error.code)}'
        ) from None
    return next((table for table in tables.values() if table.rows), tables['trkpt'])
