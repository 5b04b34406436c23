"""Make routes from Path messages, in a thread, so that a long path does not hold up control."""

from __future__ import annotations

import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.longitudinal.controller import LongitudinalController
from path_tracker.nodes import wire
from path_tracker.parameters import Parameters
from path_tracker.path.route import Route
from path_tracker.path.waypoints import Path

PATIENCE = 0.25  # s for which the vehicle may go on along a path that has been replaced


class Arrival(NamedTuple):
    route: Route | InputError
    frame: str | None = None
    stamp: str = ''


def to_path(poses: wire.Poses, speed_from_z: bool) -> Path:
    i, j, k, w = poses.table[:, 3:].T
    return Path(
        poses.table[:, :2],
        np.arctan2(2 * (w * k + i * j), w * w + i * i - j * j - k * k),
        poses.table[:, 2] if speed_from_z else None,
    )


def prepare(data: bytes, controller: LongitudinalController, parameters: Parameters) -> Arrival:
    stamp = ''
    try:
        poses = wire.read_path(data)
        stamp = '{}.{:09}'.format(*poses.stamp)
        route = controller.prepare(to_path(poses, parameters.path.speed_from_z), parameters)
    except InputError as error:
        return Arrival(error, None, stamp)
    return Arrival(route, poses.frame_id.lstrip('/') if len(poses.table) else None, stamp)


class Intake:
    """Works on one path at a time. Of those that come meanwhile, it keeps the newest."""

    def __init__(self, controller: LongitudinalController) -> None:
        self._controller, self._pool = controller, ThreadPoolExecutor(1)
        self._waiting: bytes | None = None
        self._work: Future[Arrival] | None = None
        self._since = 0.0

    @property
    def overdue(self) -> bool:
        return self._work is not None and time.monotonic() > self._since + PATIENCE

    def submit(self, data: bytes) -> None:
        self._waiting = data
        self._start()

    def collect(self) -> Arrival | None:
        self._start()
        if self._work is None or not self._work.done():
            return None
        work, self._work = self._work, None
        return work.result()

    def _start(self) -> None:
        if self._work is None and self._waiting is not None:
            self._work = self._pool.submit(
                prepare, self._waiting, self._controller, self._controller.parameters
            )
            self._waiting, self._since = None, time.monotonic()
