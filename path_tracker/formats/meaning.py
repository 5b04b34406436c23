"""Make a path of a table: which column is what, and in which unit."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from path_tracker.errors import InputError
from path_tracker.formats import guessing
from path_tracker.formats.columns import (
    SPEED_UNITS,
    Column,
    letters,
    near_misses,
    position,
    recognise,
)
from path_tracker.formats.table import SHOWN, Cells, Table, to_array
from path_tracker.numerics import Array, yaw_of
from path_tracker.path.waypoints import MAX_COORDINATE, STANDSTILL, Path

GEOGRAPHIC = 'x is east and y is north of the origin'  # starts the note on a projected path
QUATERNION = ('qx', 'qy', 'qz', 'qw')
Origin = str | Sequence[float] | None


def interpret(table: Table, named: list[str], speed_unit: str | None, origin: Origin) -> Path:
    """`named` are the columns as the user has named them, which nothing second-guesses."""
    names, notes = named or table.names or ['x', 'y'], table.notes
    columns = recognise(names)
    pair = position(columns)
    if pair is None:
        shown = ', '.join(' '.join(name[:SHOWN].split()) for name in names[:SHOWN])
        raise InputError(
            f'the columns {shown} include neither x and y nor lat and lon; name them in order '
            'with the columns option, as in _,x,y'
        )
    for name in near_misses(names, columns):
        notes.append(f'left out the column {name[:SHOWN]}, whose name or unit is not known')
    cells = Cells(table, columns.values())
    xy = np.column_stack([cells.numbers(columns[q]) * (columns[q].scale or 1.0) for q in pair])
    if pair[0] == 'lon':
        xy = _project(xy, cells, origin, notes)
    elif not named:
        _check_columns(table, cells, columns, xy)
    yaw = _yaw(cells, columns, xy, notes)
    speed = _speed(cells, columns, speed_unit, bool(named), notes)
    if speed is not None:
        speed = _without_standstills(speed, [] if table.recorded else notes)
    hold = None
    if column := columns.get('hold'):
        hold = cells.numbers(column, 0.0, endless=True) * (column.scale or 1.0)
    return Path(
        xy, yaw, speed, hold if hold is not None and hold.any() else None, notes, table.frame
    )


def _check_columns(table: Table, cells: Cells, columns: dict[str, Column], xy: Array) -> None:
    """Refuse what may not be metres, and columns that were guessed and make no sense as a path."""
    sample, named = to_array(cells.sample), len(table.names) or 2
    unnamed, pair = sample.shape[1] - named, [columns['x'].number, columns['y'].number]
    if unnamed > 0 and sample.shape[1] >= 4 and all(map(_are_whole, cells.sample)):
        raise cells.error(
            0,
            'commas may be both separators and decimal marks here; save it with semicolons, or '
            'name the columns with the columns option',
        )
    objection = ''
    if unnamed > 0 or not table.names:  # a header that is too short may be shifted
        rest = np.delete(sample, pair, axis=1) if len(xy) > 3 or not table.names else sample[:, :0]
        too_large = np.abs(xy).max() >= MAX_COORDINATE
        objection = 'they are too large' if too_large else guessing.objection(sample[:, pair], rest)
    if not objection and columns['x'].scale is None and guessing.looks_like_degrees(xy):
        raise InputError(
            'its positions look like degrees, not metres; give the columns option as '
            'lat,lon or lon,lat, or as x,y if they are metres'
        )
    if objection:
        raise InputError(
            f'columns {pair[0] + 1} and {pair[1] + 1} may not be x and y: {objection}; name the '
            'columns in order with the columns option, as in x,y or _,x,y'
        )
    if unnamed > 0:
        table.notes.append(
            f'left out {unnamed} unnamed column{"s" * (unnamed > 1)}; the columns option names '
            'them, as in x,y,_,speed'
        )


def _are_whole(row: Sequence[object]) -> bool:
    return all(isinstance(cell, str) and re.fullmatch(r'\s*(-?\d+\s*)?', cell) for cell in row)


def _project(lon_lat: Array, cells: Cells, origin: Origin, notes: list[str]) -> Array:
    """Return metres east and north of the origin."""
    from pyproj import Proj  # slow to load, and most paths do not need it

    if (bad := np.flatnonzero((np.abs(lon_lat) > (180, 90)).any(axis=1))).size:
        raise cells.error(
            bad[0],
            f'latitude {lon_lat[bad[0], 1]:g}, longitude {lon_lat[bad[0], 0]:g} is not on Earth; '
            'are the columns swapped?',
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


def _yaw(cells: Cells, columns: dict[str, Column], xy: Array, notes: list[str]) -> Array | None:
    """Return the headings if they lie along the path. That also tells radians from degrees."""
    if column := columns.get('yaw'):
        angles, unit = cells.numbers(column, math.nan), column.scale or 0.0
        name = f'the column {column.name}'
    elif all(part in columns for part in QUATERNION):
        parts = [cells.numbers(columns[part], math.nan).clip(-1, 1) for part in QUATERNION]
        angles, unit, name = yaw_of(*parts), 1.0, 'the orientations'
    else:
        return None
    if np.isfinite(angles).all() and (scale := guessing.heading_scale(angles, xy, unit=unit)):
        return angles * scale
    notes.append(f'left out {name}, whose angles do not follow the path')
    return None


def _speed(
    cells: Cells, columns: dict[str, Column], unit: str | None, named: bool, notes: list[str]
) -> Array | None:
    if 'speed' not in columns:
        if unit:
            raise InputError(
                'a speed unit was given, but no column is a speed; name one with the columns option'
            )
        return None
    column = columns['speed']
    if unit and not column.scale and letters(unit) not in SPEED_UNITS:
        raise InputError(f'the speed unit cannot be {unit!r}: it takes m/s, km/h or mph')
    if not (column.scale or unit or named):
        notes.append(
            f'left out the column {column.name}, whose unit is not stated; the speed unit option '
            'takes it in'
        )
        return None
    speed = cells.numbers(column, math.inf, endless=True)
    if 'vy' in columns and letters(column.name).startswith('vx'):  # they may be in the path's frame
        speed = np.hypot(speed, cells.numbers(columns['vy'], 0.0))
    return speed * (column.scale or SPEED_UNITS[letters(unit or 'm/s')])


def _without_standstills(speed: Array, notes: list[str]) -> Array | None:
    """A recording has zeros wherever the vehicle stood, and whoever replays it wants all of it."""
    if (still := np.abs(speed) < STANDSTILL).any():
        notes.append(
            f'a speed of zero in a file means no limit, and this one has {still.sum():,}; to stop '
            'at a point, give it a hold'
        )
    return None if np.isinf(speed).all() else np.where(still, math.inf, speed)
