"""NumPy's .npy, with a row for each point."""

from __future__ import annotations

import io
import tokenize

import numpy as np

from path_tracker.errors import InputError
from path_tracker.formats.table import MAX_COLUMNS, Table
from path_tracker.path.waypoints import check_size


def read_npy(data: bytes) -> Table:
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, OverflowError, MemoryError, tokenize.TokenError):
        raise InputError('it is not a whole .npy array of numbers') from None
    names = list(array.dtype.names or ())
    kinds = [array.dtype[name].kind for name in names] or [array.dtype.kind]
    if not set(kinds) <= set('fiu') or array.ndim != (1 if names else 2):
        raise InputError(f'it must hold rows of real numbers, and its shape is {array.shape}')
    check_size(len(array))
    if (len(names) or array.shape[1]) > MAX_COLUMNS:
        raise InputError(f'its shape is {array.shape}; it needs a row for each point')
    return Table(names, enumerate((row.tolist() for row in array), 1), [], 'row')
