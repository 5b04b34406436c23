"""What every node has in common with the loop that runs it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.executors import Executor
from rclpy.node import Node

from path_tracker.nodes.executor import FairExecutor
from path_tracker.nodes.topics import Orders

SURVEY = 0.1  # s between looks for latched publishers


class Program(Node):  # type: ignore[misc]
    """A node that is told when to end, and says when it has."""

    executor_kind: type[Executor] = FairExecutor
    closing = False  # the process has been asked to end
    failed = False
    arrived_at: float | None = None  # of the message in hand, if the executor says

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._orders: list[Orders] = []
        self._surveyed_at = 0.0

    def take_orders(self, kind: Any, topic: str, callback: Callable[..., None]) -> None:
        """Hear a topic whose publishers may be volatile or latched."""
        self._orders.append(Orders(self, kind, topic, callback))

    def survey(self) -> None:
        if (wall := time.monotonic()) > self._surveyed_at + SURVEY:
            self._surveyed_at = wall
            for orders in self._orders:
                orders.survey()

    def attend(self) -> float:
        """Do whatever is due, and return the longest wait until the next call, in seconds.

        This runs on the wall clock, because ROS timers stall when their clock steps back.
        """
        return 0.1

    def close(self) -> None:
        self.closing = True

    def finished(self) -> bool:
        return self.closing

    def finish(self) -> None:
        """Act once more, just before the process ends."""

    def seconds(self) -> float:
        nanoseconds: int = self.get_clock().handle.get_now().nanoseconds  # `now` takes 25 µs
        return nanoseconds * 1e-9

    def heard_at(self) -> float:
        """Return when the message in hand came."""
        return self.seconds() if self.arrived_at is None else self.arrived_at


def stamp(seconds: float) -> tuple[int, int]:
    return divmod(round(seconds * 1e9), 10**9)
