"""Load a node's calibration file at start, and keep it up to date."""

from __future__ import annotations

import os
import time
from concurrent.futures import Future, ThreadPoolExecutor

from rclpy.node import Node

from path_tracker.errors import InputError
from path_tracker.estimation.estimator import Estimator
from path_tracker.formats.calibration import check_replaceable, load_calibration, save_calibration

PERIOD = 10.0  # s between saves


class Keeper:
    """It writes in a thread, so that a slow disk does not hold up control."""

    def __init__(self, node: Node, estimator: Estimator) -> None:
        self._logger, self._estimator = node.get_logger(), estimator
        self._file, self._pool = estimator.parameters.learning.file, ThreadPoolExecutor(1)
        self._work: Future[None] | None = None
        self._due, self._experience = time.monotonic() + PERIOD, 0.0
        self.state = ''  # for the diagnostics
        if self._file:
            self._load()

    def _load(self) -> None:
        file, parameters = self._file, self._estimator.parameters
        if not os.path.exists(os.path.expanduser(file)):
            self._say(f'{file} does not exist yet, so this is a cold start')
            return
        try:
            self._estimator.start_from(load_calibration(file, parameters))
            self._say(f'loaded {file}')
            check_replaceable(file, parameters)
        except InputError as error:
            cold = '' if self.state else 'This is a cold start. '
            self._say(f'{error}. {cold}The file is left as it is, and nothing will be saved.', True)
            self._file = ''

    def attend(self, trusted: bool = True) -> None:
        """Save, if it is time and there is something new."""
        if (
            self._file
            and time.monotonic() > self._due
            and not (self._work and not self._work.done())
        ):
            self._due = time.monotonic() + PERIOD
            self._save(trusted)

    def finish(self, trusted: bool = True) -> None:
        if self._file:
            self._save(trusted)
            self._collect()

    def _save(self, trusted: bool) -> None:
        self._collect()
        estimator = self._estimator
        if trusted and estimator.learning.experience > self._experience:
            self._experience = estimator.learning.experience
            arguments = self._file, estimator.estimates(), estimator.parameters
            self._work = self._pool.submit(save_calibration, *arguments)

    def _collect(self) -> None:
        work, self._work = self._work, None
        try:
            if work:
                work.result()
                self._say(f'saved {self._file}')
        except InputError as error:
            self._experience = 0.0  # so that it is tried again
            self._say(f'the calibration could not be saved: {error}', True)

    def _say(self, text: str, failure: bool = False) -> None:
        if text != self.state and failure:
            self._logger.error(text)
        elif text != self.state:
            self._logger.info(text)
        self.state = text
