"""Listen to TF, wherever the stack keeps it."""

from __future__ import annotations

import contextlib
import math
import time
from functools import partial

from rclpy.node import Node
from rclpy.time import Time
from tf2_msgs.msg import TFMessage
from tf2_py import BufferCore, TransformException

from path_tracker.formats.ros.poses import Pose, Tree, to_pose
from path_tracker.nodes import topics

NEWEST = Time()
DISCOVERY = 4.0  # s that it may take to find a publisher; Fast DDS announces a process every 3 s
FIRST_MESSAGE = 1.0  # s that a new subscription may take to hear from one that has been found


class Transforms:
    """It hears `/tf`, until it finds that its namespace has a `tf` of its own, as Nav2 gives it.

    From then on `/tf` and `/tf_static` are ignored, because the same frame names there are another robot's.
    Either may be found first, so in a namespace it waits for discovery before it trusts `/tf`.
    That wait counts from `up_since`, the monotonic time at which the robot was first heard, or from now.
    """

    def __init__(self, node: Node, up_since: float = math.inf, only_static: bool = False) -> None:
        self._node, now = node, time.monotonic()
        self._found_by = min(up_since, now) + DISCOVERY
        self._heard_by = max(self._found_by, now + FIRST_MESSAGE)
        self._own_static: list[TFMessage] = []
        self._forget()
        self._own_topic = node.resolve_topic_name('tf')
        self._is_shared = self._own_topic == node.resolve_topic_name('/tf')
        self._has_own = False
        self._listen('tf_static', static=True)
        if not only_static:
            self._listen('tf', static=False)
        self._look_for_own()

    def _listen(self, topic: str, static: bool) -> None:
        """Subscribe to the namespace's own topic, and to the shared one if that is another."""
        node, qos = self._node, topics.STATIC if static else topics.BEST_EFFORT_BACKLOG
        same = node.resolve_topic_name(topic) == node.resolve_topic_name(f'/{topic}')
        for name in [topic] if same else [topic, f'/{topic}']:
            callback = partial(self._receive, name == topic, static)
            topics.subscribe(node, TFMessage, name, callback, qos, sampled=True)

    @property
    def is_discovering(self) -> bool:
        return time.monotonic() < self._heard_by

    def _forget(self) -> None:
        self.tree, self.static, self._buffer = Tree(), Tree(), BufferCore()

    def _look_for_own(self, heard: bool = False) -> None:
        if self._has_own or self._is_shared:
            return
        if heard or self._node.count_publishers(self._own_topic):
            self._has_own = True
            self._forget()
            for message in self._own_static:
                self._store(message, True)

    def _receive(self, own: bool, static: bool, message: TFMessage) -> None:
        if own or static:
            self._look_for_own(heard=not static)
        if own and static and not (self._has_own or self._is_shared):
            self._own_static.append(message)
        if own or not self._has_own:
            self._store(message, static)

    def _store(self, message: TFMessage, static: bool) -> None:
        self.tree.add(message)
        if static:
            self.static.add(message)
        store = self._buffer.set_transform_static if static else self._buffer.set_transform
        for transform in message.transforms:
            store(transform, 'tf')

    def is_localised(self, frame: str) -> bool | None:
        """Whether something keeps placing this frame in another, or None if it is too early to say."""
        if frame in self.tree.parents:
            return frame not in self.static.parents
        return None if self.is_discovering else False

    def look_up(self, target: str, source: str) -> tuple[Pose, float]:
        """Return the newest pose of `source` in `target`, and its stamp, which is 0 if it is static."""
        self._look_for_own()
        if self._has_own or self._is_shared or time.monotonic() >= self._found_by:
            with contextlib.suppress(TransformException):
                found = self._buffer.lookup_transform_core(target, source, NEWEST)
                stamp = found.header.stamp
                return to_pose(found.transform), stamp.sec + stamp.nanosec * 1e-9
        raise LookupError(source, target or 'the unnamed child frame')

    def restart_clock(self) -> None:
        """Forget all but the static transforms."""
        self._buffer.clear()
