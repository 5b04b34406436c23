"""What every node has in common with the loop that runs it."""

from __future__ import annotations

from rclpy.node import Node


class Program(Node):  # type: ignore[misc]
    """A node that is told when to end, and says when it has."""

    closing = False  # the process has been asked to end
    failed = False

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
        nanoseconds: int = self.get_clock().now().nanoseconds
        return nanoseconds * 1e-9


def stamp(seconds: float) -> tuple[int, int]:
    return divmod(round(seconds * 1e9), 10**9)
