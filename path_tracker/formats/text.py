"""CSV and other separated values, as people and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from path_tracker.errors import InputError, Unsupported
from path_tracker.formats.columns import position, recognise
from path_tracker.formats.table import Table
from path_tracker.path.waypoints import MAX_POINTS

# Empty rows and comments. A spreadsheet's #N/A or #REF! is a spoilt point, not a comment.
SKIPPED = re.compile(r'[,;|\s"\0]*$|"?(?!#N/A|#[A-Z/0]+[!?])(#|%|//)')
NUMBER = re.compile(r'[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?')
QUOTED = re.compile(r'"[^"]*("|$)')
LABEL = re.compile(r'[#%/ ]*(\w+: )?')  # before the names in a comment, as in `# columns: x y`
PREAMBLE = 200  # rows in which to look for the header and the first point
MAX_ROW = 50_000  # characters
MAX_LINES = 4 * MAX_POINTS  # with comments and empty ones
MAX_CELLS = 256  # of a row; any more are left out
REGULAR = 20  # rows of one width, after which a shorter last one with no line end has been cut off


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]  # none for a comment or an empty row


def read_text(data: bytes, regular: int = REGULAR) -> Table:
    lines = _lines(data)
    opening = list(islice(lines, 2 * PREAMBLE))
    if len(opening) == 2 * PREAMBLE:  # pass over any more comments
        opening += islice((each for each in lines if not SKIPPED.match(each[1])), PREAMBLE)
    numeric = [text for _, text in opening if not SKIPPED.match(text) and _is_point(text)]
    if not numeric:
        raise Unsupported('found no row with two numbers in UTF-8')
    separator = max(numeric[::-1][:PREAMBLE], key=lambda text: _count_numbers(_cells(text)))
    separator = _separator(separator)
    rows = _rows(chain(opening, lines), separator)
    head = []
    for row in rows:
        head.append(row)
        if row.line >= opening[-1][0]:
            break
    names, first = _layout(head, separator)
    notes: list[str] = []
    return Table(names, _points(chain(head[first:], rows), regular, notes), notes)


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    if max(data.count(b'\n'), data.count(b'\r')) > MAX_LINES:
        raise InputError(f'it has more than {MAX_LINES:,} lines')
    file = io.TextIOWrapper(io.BytesIO(data), 'utf-8-sig', 'replace')
    return enumerate((line.strip(' ') for line in iter(lambda: file.readline(MAX_ROW + 1), '')), 1)


def _rows(lines: Iterator[tuple[int, str]], separator: str) -> Iterator[Row]:
    for number, text in lines:
        try:
            if SKIPPED.match(text):
                cells: list[str] = []
            elif '"' in text:
                text, cells = _quoted(text, lines, separator)
            else:
                cells = text.rstrip('\n\0').split(separator.strip(' ') or None, MAX_CELLS)
        except csv.Error:
            raise InputError(f'line {number}: a quotation mark is not closed') from None
        if len(text) > MAX_ROW:
            raise InputError(f'line {number} is longer than the limit of {MAX_ROW:,} characters')
        yield Row(number, text, cells[:MAX_CELLS])


def _quoted(text: str, lines: Iterator[tuple[int, str]], separator: str) -> tuple[str, list[str]]:
    """Return a row's text and cells. A quoted cell with line breaks takes more of the lines."""
    taken = [text]

    def feed() -> Iterator[str]:
        yield text.replace('\0', '?')
        size = 0
        for _, more in lines:
            taken.append(more)
            if (size := size + len(more)) > MAX_ROW:
                break
            yield more.replace('\0', '?')
        raise csv.Error

    cells = _split(feed(), separator)
    if len(taken) > 1:  # two stray marks must not swallow the rows between them
        _split(taken, separator, strict=True)
    return ''.join(taken), cells


def _points(rows: Iterable[Row], regular: int, notes: list[str]) -> Iterator[tuple[int, list[str]]]:
    width, alike = 0, 0
    for line, text, cells in rows:
        if not cells:
            continue
        if text[-1] != '\n' and alike >= regular and len(cells) < width:
            notes.append(f'left out line {line}, the last, which was cut off')
        else:
            width, alike = len(cells), alike + 1 if len(cells) == width else 1
            yield line, cells


def _layout(head: list[Row], separator: str) -> tuple[list[str], int]:
    """Return the header's names, and the index of the first point's row."""
    filled = [index for index, row in enumerate(head) if row.cells]
    numeric = [index for index in filled if _is_point(head[index].text)]
    if not numeric:
        raise Unsupported('found no row with two numbers')
    # A comment is the header only if no row is, and only if it fits the points.
    width = max(len(head[index].cells) for index in numeric)
    for index in sorted(range(numeric[-1]), key=lambda index: not head[index].cells):
        text = head[index].text
        names = _cells(text if head[index].cells else LABEL.sub('', text, count=1))
        if position(recognise(names)) and (head[index].cells or sum(map(bool, names)) <= width):
            # A row of units may come between, but a spoilt point may not be passed over.
            rows = (each for each in filled if each > index and re.search(r'\d', head[each].text))
            return names, next(rows)
    # With no known header, the row above is a title, a spoilt point, or names that we do not know.
    first = numeric[0]
    if above := [index for index in filled if index < first]:
        cells = [cell.strip() for cell in head[above[-1]].cells]
        tabular = separator != ' ' or len(cells) == len(head[first].cells)
        if tabular and len(cells) > 1 and _count_numbers(cells):
            return [], above[-1]
        if tabular and sum(map(bool, cells)) > 1:
            return cells, first
    return [], first


def _is_point(text: str) -> bool:
    return _count_numbers(_cells(text)) >= 2


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _separator(text: str) -> str:
    bare = QUOTED.sub('0', text).strip()
    for separator in ';\t|':
        if separator in bare:
            return separator
    words = bare.split()
    spaced = len(words) > 1 and all(map(NUMBER.fullmatch, words)) and not words[0].endswith(',')
    return ' ' if ',' not in bare or spaced else ','


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> list[str]:
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), [])


def _cells(text: str) -> list[str]:
    """Split one row by its own separator, which in a header may differ from the points'."""
    short = text.replace('\0', '?').rstrip('\n ').replace('\n', ' ')
    return [cell.strip() for cell in _split([short], _separator(short))[:MAX_CELLS]]
