"""TUM trajectories: rows of time, position and quaternion, as SLAM tools write them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from path_tracker.errors import InputError
from path_tracker.formats.columns import recognise
from path_tracker.formats.table import SAMPLE, Table, to_array

NAMES = ['time', 'x_m', 'y_m', 'z', 'qx', 'qy', 'qz', 'qw']
ROUNDING = 0.02  # of a unit quaternion's length
STEEPEST = 0.5  # height per metre of extent on the map that a ground vehicle's path may have
BUMPS = 0.5  # m of height on top of that, for noise


def is_tum(table: Table) -> bool:
    """Whether the first rows are poses in order of time. This uses them up."""
    if table.names and getattr(recognise(table.names).get('x'), 'number', None) != 1:
        return False
    values = to_array([cells[: len(NAMES) + 1] for _, cells in islice(table.rows, SAMPLE)])
    if values.shape[1] != len(NAMES) or not (np.abs(values) < 1e30).all():
        return False
    lengths = np.linalg.norm(values[:, 4:], axis=1)
    return bool((np.abs(lengths - 1) < ROUNDING).all() and (np.diff(values[:, 0]) >= 0).all())


def read_tum(table: Table) -> Table:
    if not table.names:
        table.notes.append('read it as a TUM trajectory: time, x, y, z and a quaternion')
    return table._replace(names=table.names or NAMES, rows=_upright(table))


def _upright(table: Table) -> Iterator[tuple[int, Sequence[Any]]]:
    """Visual SLAM works in a camera's frame, where z is ahead and x and y are no map."""
    positions = []
    for line, cells in table.rows:
        if len(cells) < len(NAMES):
            raise InputError(f'line {line}: a TUM pose has eight numbers')
        positions.append(cells[1:4])
        yield line, cells
    sample = to_array(positions[:: len(positions) // SAMPLE + 1])
    if sample.shape[1] == 3 and (np.abs(sample) < 1e30).all():
        *across, height = np.ptp(sample, axis=0)
        if height > STEEPEST * max(across) + BUMPS:
            raise InputError(
                "z is not up, as in a camera's frame; for that, give the columns option as _,x,_,y"
            )
