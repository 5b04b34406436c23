"""A command timeout for a base that has none, behind something that may end first."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from typing import Any

from path_tracker.formats.ros.controls import body
from path_tracker.nodes import drive, topics
from path_tracker.nodes.base import Program
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.parameters.schema import option

TIMEOUT = 0.3  # s; longer than it takes one controller to stand in for the other


@dataclass(frozen=True)
class Output:
    type: str = option('twist', 'The message on `drive`.', ('twist', 'twist_stamped'), live=False)


@dataclass(frozen=True)
class Settings:
    output: Output


class Watchdog(Program):
    """It sends zero on `drive` when that falls silent on the move, and does not end before then."""

    def __init__(self) -> None:
        super().__init__('watchdog')
        self._kind = drive.TYPES[ParameterServer(self, Settings).values.output.type]
        self._publisher = topics.publisher(self, self._kind, 'drive')
        topics.subscribe(self, self._kind, 'drive', self._on_drive)
        topics.subscribe(
            self, self._kind, topics.UNCHECKED, self._on_tracker, raw=True, sampled=True
        )
        self._due, self._tracked_at = math.inf, -math.inf

    def _on_tracker(self, _: bytes) -> None:
        self._tracked_at = time.monotonic()

    def _on_drive(self, message: Any) -> None:
        """Others may drive as seldom as they like, while the tracker is silent."""
        wall = time.monotonic()
        ours = body(message).linear.x and wall < self._tracked_at + TIMEOUT
        self._due = wall + TIMEOUT if ours else math.inf

    def attend(self) -> float:
        if time.monotonic() > self._due:
            stop, self._due = self._kind(), math.inf
            drive.set_stamp(stop, self.seconds())
            self._publisher.publish(stop)
            topics.flush(self._publisher)
            self.get_logger().warning(
                f'{self._publisher.topic_name} fell silent, so it was sent zero'
            )
        return min(self._due - time.monotonic(), TIMEOUT / 3)

    def finished(self) -> bool:
        return self.closing and self._due == math.inf
