"""Pass Nav2's speed limits on to the longitudinal controller, in m/s."""

from __future__ import annotations

import math

from nav2_msgs.msg import SpeedLimit
from rclpy.node import Node
from std_msgs.msg import Float64

from path_tracker.nodes import topics


class Nav2Limits:
    """They have a topic of their own. On `speed_limit`, either they or an operator's would be lost."""

    def __init__(self, node: Node) -> None:
        self._asked: SpeedLimit | None = None
        self._max_speed = 0.0
        self._publisher = topics.publisher(node, Float64, topics.PLANNER_LIMIT, topics.LATCHED)
        topics.subscribe(node, SpeedLimit, 'nav2_speed_limit', self._pass_on)

    def set_max_speed(self, speed: float) -> None:
        changed, self._max_speed = speed != self._max_speed, speed
        if changed and self._asked:
            self._pass_on(self._asked)

    def _pass_on(self, asked: SpeedLimit) -> None:
        """For Nav2, 0 means no limit."""
        self._asked, scale = asked, self._max_speed / 100 if asked.percentage else 1.0
        limit = asked.speed_limit * scale if asked.speed_limit > 0 else math.inf
        self._publisher.publish(Float64(data=limit))
