"""Write a driven route as a file that `load_path` reads back."""

from __future__ import annotations

import math
import os

from path_tracker.errors import InputError
from path_tracker.messages import State


class Recording:
    """Every row reaches the file as it is added, so an interruption loses nothing."""

    def __init__(self, file: str | os.PathLike[str], spacing: float) -> None:
        try:
            self._file = open(os.path.expanduser(file), 'x', encoding='utf-8', buffering=1)  # noqa: SIM115
        except OSError as error:
            raise InputError(f'{file}: {error.strerror}') from None
        self._file.write('# path_tracker recording, format 1\nx_m,y_m,yaw_rad,speed_mps\n')
        self._spacing = spacing
        self._written: State | None = None
        self._farthest: State | None = None  # from that one, so far
        self._latest: State | None = None
        self.count = 0

    def add(self, state: State) -> None:
        if not math.isfinite(state.x + state.y + state.yaw):
            return
        self._latest = state
        if self._farthest and self._gap(self._farthest) > self._gap(state) + self._spacing / 4:
            self._write(self._farthest)  # it has turned back: keep the very tip of the cusp
        if self._gap(state) >= self._spacing:
            self._write(state)
        elif self._gap(state) > max(
            self._spacing / 2, self._gap(self._farthest) if self._farthest else 0.0
        ):
            self._farthest = state

    def close(self) -> None:
        if self._latest and self._gap(self._latest) > 1e-3:
            self._write(self._latest)
        self._file.close()

    def _gap(self, state: State) -> float:
        written = self._written
        return math.hypot(state.x - written.x, state.y - written.y) if written else math.inf

    def _write(self, state: State) -> None:
        speed = abs(state.speed) if state.speed and math.isfinite(state.speed) else 0.0
        self._file.write(f'{state.x:.5f},{state.y:.5f},{state.yaw:.5f},{speed:.3f}\n')
        self._written, self._farthest = state, None
        self.count += 1
