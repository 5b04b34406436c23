"""The file that holds a driven route: how it is written, and how it is read."""

from __future__ import annotations

import contextlib
import math
import os
import re
from urllib.parse import quote, unquote

from path_tracker.errors import InputError
from path_tracker.formats.table import Table
from path_tracker.formats.text import read_text

FORMAT = 2
MARK = re.compile(rb'path_tracker recording\W+format (\d{1,9})(?:\W+frame: ([\w/%.~-]+))?')
HEADER = 'x_m,y_m,yaw_rad,speed_mps'
SPACING = 0.1  # m between the points, by default
Row = tuple[float, float, float, float]


def is_recording(data: bytes) -> bool:
    return bool(MARK.search(data, 0, 2000))


def read_recording(data: bytes) -> Table:
    """Format 1 names no frame, and a full disk may have cut its last row."""
    mark = MARK.search(data, 0, 2000)
    assert mark
    if int(mark[1]) > FORMAT:
        raise InputError(f'it is a recording in format {int(mark[1])}, from a later version')
    return read_text(data, regular=1)._replace(frame=unquote(mark[2] or b''), recorded=True)


class Trail:
    """Thins a vehicle's poses to one in each `spacing`, and the very tip of each cusp."""

    def __init__(self, spacing: float) -> None:
        self._spacing = spacing
        self._kept: Row | None = None
        self._farthest: Row | None = None  # from that one, so far
        self._latest: Row | None = None

    def add(self, x: float, y: float, yaw: float, speed: float) -> list[Row]:
        """Return the rows to keep."""
        if not math.isfinite(x + y + yaw):
            return []
        self._latest = row = x, y, yaw, abs(speed) if math.isfinite(speed) else 0.0
        rows = []
        if self._farthest and self._gap(self._farthest) > self._gap(row) + self._spacing / 4:
            rows.append(self._keep(self._farthest))  # it has turned back
        if self._gap(row) >= self._spacing:
            rows.append(self._keep(row))
        elif self._gap(row) > max(
            self._spacing / 2, self._gap(self._farthest) if self._farthest else 0.0
        ):
            self._farthest = row
        return rows

    def end(self) -> list[Row]:
        return [self._keep(self._latest)] if self._latest and self._gap(self._latest) > 1e-3 else []

    def _gap(self, row: Row) -> float:
        return math.dist(row[:2], self._kept[:2]) if self._kept else math.inf

    def _keep(self, row: Row) -> Row:
        self._kept, self._farthest = row, None
        return row


class Recording:
    """Every row reaches the file whole, as it is added, so an interruption loses nothing."""

    def __init__(self, file: str | os.PathLike[str], spacing: float) -> None:
        try:
            self._file = open(os.path.expanduser(file), 'xb', buffering=0)  # noqa: SIM115
        except OSError as error:
            raise InputError(f'{file}: {error.strerror}') from None
        self._name, self._trail = file, Trail(spacing)
        self.frame = ''  # it has to be set before the first row
        self.count = 0

    def add(self, x: float, y: float, yaw: float, speed: float) -> None:
        """Raise InputError, and close the file, if a row cannot be written."""
        for row in [] if self._file.closed else self._trail.add(x, y, yaw, speed):
            self._write(row)

    def close(self) -> None:
        for row in [] if self._file.closed else self._trail.end():
            self._write(row)
        self._file.close()

    def _write(self, row: Row) -> None:
        text = '{:.5f},{:.5f},{:.5f},{:.3f}\n'.format(*row)
        if not self.count:
            frame = f'# frame: {quote(self.frame)}\n' if self.frame else ''
            text = f'# path_tracker recording, format {FORMAT}\n{frame}{HEADER}\n{text}'
        data, whole = text.encode(), self._file.tell()
        try:
            while data:  # a full disk takes part of it first, and refuses the rest
                data = data[self._file.write(data) :]
        except OSError as error:
            with self._file, contextlib.suppress(OSError):
                self._file.truncate(whole)
            raise InputError(
                f'{self._name}: {error.strerror}; the recording ends after {self.count} points'
            ) from None
        self.count += 1
