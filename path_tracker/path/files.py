"""The one reader for path files."""

from __future__ import annotations

import math
import os
import pathlib
import re
from collections.abc import Sequence

import numpy as np

from path_tracker.bundled import find_track
from path_tracker.errors import InputError
from path_tracker.numerics import Array
from path_tracker.path.columns import SPEED_UNITS, Column, letters, position, recognise
from path_tracker.path.tables import Table, read_gpx, read_text, read_yaml
from path_tracker.path.waypoints import Path

MAX_BYTES = 256 * 2**20
GEOGRAPHIC = 'x is east and y is north of the origin'  # starts the note on a projected path


def load_path(
    file: str | os.PathLike[str],
    columns: str | Sequence[str] | None = None,
    speed_unit: str | None = None,
    origin: str | Sequence[float] | None = None,
) -> Path:
    """Read a CSV, text, YAML or GPX file, or a bundled track by name.

    `columns` names the columns in order, as in 'x,y,_,speed', in place of any header. `speed_unit`
    is m/s, km/h or mph, for a speed column that does not state one. `origin` is the latitude and
    longitude that become (0, 0), or 'first' for the first point, which is the default.
    """
    found = find_track(pathlib.Path(file).expanduser())
    try:
        if found.stat().st_size > MAX_BYTES:
            raise InputError(f'it is larger than the limit of {MAX_BYTES >> 20} MiB')
        data, kind = found.read_bytes(), found.suffix.lower()
        table = (
            read_gpx(data)
            if kind == '.gpx'
            else read_yaml(data)
            if kind in ('.yaml', '.yml')
            else read_text(data, lambda cells: position(recognise(cells)) is not None)
        )
        if not table.rows:
            raise InputError('it holds no points')
        names = columns.split(',') if isinstance(columns, str) else list(columns or ())
        path = _interpret(table, names if columns else [], speed_unit, origin)
        path.check()
    except OSError as error:
        raise InputError(f'{file}: {error.strerror}') from None
    except InputError as error:
        raise InputError(f'{file}: {error}') from None
    return path


def _interpret(
    table: Table, named: list[str], speed_unit: str | None, origin: str | Sequence[float] | None
) -> Path:
    notes: list[str] = []
    names = named or table.names or ['x', 'y']
    columns = recognise(names)
    pair = position(columns)
    if pair is None:
        raise InputError(
            f'the columns {", ".join(map(str.strip, names))} include neither x and y nor lat and '
            'lon; name them in order with the columns option, as in _,x,y'
        )
    if not named:
        _check_unnamed(table, len(names), notes)
    xy = np.column_stack(
        [_numbers(table, columns[each]) * (columns[each].scale or 1.0) for each in pair]
    )
    if pair[0] == 'lon':
        xy = _project(xy, table, origin, notes)
    elif not named and columns['x'].scale is None and _looks_like_degrees(xy):
        raise InputError(
            'its positions look like degrees, not metres; give the columns option as '
            'lat,lon or lon,lat, or as x,y if they are metres'
        )
    yaw = speed = None
    if 'yaw' in columns:
        yaw = _yaw(_numbers(table, columns['yaw'], math.nan), columns['yaw'], xy, notes)
    if 'speed' in columns:
        scale = columns['speed'].scale or _speed_scale(speed_unit or ('m/s' if named else None))
        if scale:
            speed = _numbers(table, columns['speed'], 0.0) * scale
        else:
            notes.append(
                f'left out the column {columns["speed"].name}, whose unit is not stated; the '
                'speed unit option takes it in'
            )
    elif speed_unit:
        raise InputError(
            'a speed unit was given, but no column is a speed; name one with the columns option'
        )
    return Path(xy, yaw, speed, notes)


def _check_unnamed(table: Table, named: int, notes: list[str]) -> None:
    sample = [[cell for cell in row if cell.strip()] for row in table.rows[:50]]
    width = max(map(len, sample))
    if width >= max(named + 1, 4) and all(
        re.fullmatch(r'\s*-?\d+\s*', cell) for row in sample for cell in row
    ):
        raise InputError(
            f'line {table.lines[0]}: commas may be both separators and decimal marks here; save '
            'it with semicolons, or name the columns with the columns option'
        )
    if width > named:
        notes.append(
            f'left out {width - named} unnamed column{"s" * (width - named > 1)}; the columns '
            'option names them, as in x,y,_,speed'
        )


def _numbers(table: Table, column: Column, missing: float | None = None) -> Array:
    """Return one column. An empty cell is `missing`, or an error if that is None."""
    number = column.number
    cells = [row[number].strip() if number < len(row) else '' for row in table.rows]
    text = '\n'.join(cells)
    if ',' in text and '.' in text:
        index = next(index for index, cell in enumerate(cells) if ',' in cell)
        raise InputError(
            f'line {table.lines[index]}: {cells[index]!r} has a comma, but {column.name} also '
            'has decimal points; use one decimal mark and no thousands separator'
        )
    values = np.empty(len(cells))
    for index, cell in enumerate(text.replace(',', '.').replace('−', '-').split('\n')):
        try:
            values[index] = value = float(cell) if cell or missing is None else missing
            if cell and not math.isfinite(value):
                raise ValueError
        except ValueError:
            found = f'{cells[index][:40]!r}, not a finite number' if cell else 'missing'
            raise InputError(f'line {table.lines[index]}: {column.name} is {found}') from None
    return values


def _speed_scale(unit: str | None) -> float | None:
    if unit and letters(unit) not in SPEED_UNITS:
        raise InputError(f'the speed unit cannot be {unit!r}: it takes m/s, km/h or mph')
    return SPEED_UNITS[letters(unit)] if unit else None


def _looks_like_degrees(xy: Array) -> bool:
    reach, extent = np.abs(xy).max(axis=0), np.ptp(xy, axis=0).max()
    step = np.hypot(*np.diff(xy, axis=0).T).sum() / len(xy)
    on_earth = reach.max() <= 180 and reach.min() <= 90
    return bool(on_earth and extent > 0 and (step < 5e-4 or extent < min(0.5, reach.max() / 10)))


def _project(
    lon_lat: Array, table: Table, origin: str | Sequence[float] | None, notes: list[str]
) -> Array:
    """Return metres east and north of the origin."""
    from pyproj import Proj  # slow to load, and most paths do not need it

    if (bad := np.flatnonzero((np.abs(lon_lat) > (180, 90)).any(axis=1))).size:
        raise InputError(
            f'line {table.lines[bad[0]]}: latitude {lon_lat[bad[0], 1]:g}, longitude '
            f'{lon_lat[bad[0], 0]:g} is not on Earth; are the columns swapped?'
        )
    longitude, latitude = lon_lat[0].tolist()
    if origin is not None and origin != 'first':
        try:
            latitude, longitude = map(
                float, origin.split(',') if isinstance(origin, str) else origin
            )
        except ValueError:
            latitude = math.nan
        if not (abs(latitude) <= 90 and abs(longitude) <= 180):
            raise InputError(
                f'the origin cannot be {origin!r}: it takes LATITUDE,LONGITUDE or first'
            )
    notes.append(f'{GEOGRAPHIC} {latitude:.8f},{longitude:.8f}')
    return np.column_stack(
        Proj(proj='aeqd', lat_0=latitude, lon_0=longitude, ellps='WGS84')(*lon_lat.T)
    )


def _yaw(values: Array, column: Column, xy: Array, notes: list[str]) -> Array | None:
    """Return the headings if they lie along the path. That also tells radians from degrees."""
    stride = max(len(xy) // 500, 1)
    chords = np.diff(xy[::stride] @ (1, 1j))
    agreement, scale = max(
        (np.abs(chords) @ np.cos(2 * (np.angle(chords) - scale * values[::stride][:-1])), scale)
        for scale in ((column.scale,) if column.scale else (1.0, math.pi / 180))
    )
    if agreement > 0.5 * np.abs(chords).sum() and np.isfinite(values).all():
        return values * scale
    notes.append(f'left out the column {column.name}, whose angles do not follow the path')
    return None
