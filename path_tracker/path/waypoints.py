"""A path as users give it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from path_tracker.errors import InputError
from path_tracker.numerics import Array

MAX_POINTS = 1_000_000
MAX_COORDINATE = 1e9  # beyond any map projection; float64 still resolves a micrometre
STANDSTILL = 0.05  # m/s; less counts as zero, which a measured speed never quite is


class Path:
    """Waypoints for the point of the vehicle that follows them, in metres.

    `yaw` is the vehicle's heading at each point, and serves only to tell forwards from reverse.
    `speed` is an upper limit at each point: zero stops the vehicle, and infinity is no limit. `hold`
    is how many seconds to wait at each, or infinity to wait until released. `notes` says what a file
    reader left out or assumed, and `frame` is the one that the file names, if any. A `scheduled`
    path comes from a trajectory: its speeds are one profile, and its holds count from when it came.
    """

    def __init__(
        self,
        xy: ArrayLike,
        yaw: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        hold: ArrayLike | None = None,
        notes: Sequence[str] = (),
        frame: str = '',
        scheduled: bool = False,
    ) -> None:
        self.xy = _numbers('xy', xy)
        if self.xy.size == 0:
            self.xy = self.xy.reshape(0, 2)
        if self.xy.ndim != 2 or self.xy.shape[1] != 2:
            raise InputError(f"a path's xy must be N x 2, not of shape {self.xy.shape}")
        self.yaw = None if yaw is None else self._column('yaw', yaw)
        self.speed = None if speed is None else self._column('speed', speed)
        self.hold = None if hold is None else self._column('hold', hold)
        self.notes, self.frame, self.scheduled = tuple(notes), frame, scheduled

    def __len__(self) -> int:
        return len(self.xy)

    def __repr__(self) -> str:
        return f'<Path of {len(self)} points>'

    def _column(self, name: str, values: ArrayLike) -> Array:
        column = _numbers(name, values)
        if column.shape != (len(self),):
            raise InputError(f"a path's {name} needs one value for each of its {len(self)} points")
        return column

    def check(self) -> None:
        """Refuse a path that cannot be driven.

        The constructor leaves this to the tracker, which has to hear of a bad path in order to stop.
        """
        check_size(len(self))
        problems = [('position', ~(np.abs(self.xy) < MAX_COORDINATE))]
        if self.yaw is not None:
            problems.append(('yaw', ~np.isfinite(self.yaw)))
        if self.speed is not None:
            problems.append(('speed', np.isnan(self.speed)))
        if self.hold is not None:
            problems.append(('hold', ~(self.hold >= 0)))
        for name, bad in problems:
            if bad.any():
                raise InputError(
                    f'the {name} of point {np.nonzero(bad)[0][0]} is NaN, infinite or out of range'
                )

    def digest(self) -> str:
        """Return a short name that equal paths share."""
        digest = hashlib.sha256(b'scheduled' * self.scheduled)
        for column in (self.xy, self.yaw, self.speed, self.hold):
            digest.update(b'-' if column is None else column.tobytes())
        return digest.hexdigest()[:16]


def check_size(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f'the path has {count:,} points; the limit is {MAX_POINTS:,}')


def _numbers(name: str, values: ArrayLike) -> Array:
    try:
        return np.array(values, dtype=np.float64, order='C')
    except (TypeError, ValueError) as error:
        raise InputError(f"a path's {name} must hold numbers: {error}") from None
