"""Watch Nav2's navigator, which may give a FollowPath goal up without cancelling it.

It does so when the goal is accepted later than its `default_server_timeout`, and when it is cancelled
while a new goal is on its way. DDS takes up to 20 s to notice its death, which `path.timeout` covers.
"""

from __future__ import annotations

import math
import time
from functools import partial

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.node import Node

from path_tracker.nodes import topics

TOPICS = [f'{action}/_action/status' for action in ('navigate_to_pose', 'navigate_through_poses')]
ACTIVE = GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING
LATELY = 1.0  # s by which a goal may arrive after the navigation that sent it has ended


class Nav2Navigator:
    def __init__(self, node: Node) -> None:
        self._node, self._busy_at = node, -math.inf
        self._busy: set[str] = set()
        for topic in TOPICS:
            callback = partial(self._on_status, topic)
            topics.subscribe(node, GoalStatusArray, topic, callback, topics.LATCHED)

    def _on_status(self, topic: str, message: GoalStatusArray) -> None:
        if self._busy:
            self._busy_at = time.monotonic()
        self._busy.discard(topic)
        if any(each.status in ACTIVE for each in message.status_list):
            self._busy.add(topic)

    @property
    def is_busy(self) -> bool:
        return any(map(self._node.count_publishers, self._busy))

    @property
    def was_busy_lately(self) -> bool:
        return self.is_busy or time.monotonic() < self._busy_at + LATELY
