"""Subscriptions and publishers whose quality of service matches any neighbour."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from path_tracker.nodes.executor import sample

UNCHECKED = 'cmd_vel_nav'  # the command, on its way from the tracker to Nav2's collision monitor
PLANNER_LIMIT = '_link/planner_limit'  # Nav2's speed limit, from follow_path_server

RELIABLE = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # as tf2 has it
# These hear reliable publishers too. The queue is for a topic that several publishers share,
# and the backlog for one whose every message counts.
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
BEST_EFFORT_QUEUE = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
BEST_EFFORT_BACKLOG = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
ACKNOWLEDGEMENT = Duration(seconds=0.3)


# The executor serves no events, and rclpy's default handlers would only log them.
def publisher(node: Node, kind: Any, topic: str, qos: QoSProfile = RELIABLE) -> Publisher:
    return node.create_publisher(
        kind, topic, qos, event_callbacks=PublisherEventCallbacks(use_default_callbacks=False)
    )


def flush(publisher: Publisher) -> None:
    """Wait until what has been published is received, since the process may be about to end."""
    publisher.wait_for_all_acked(ACKNOWLEDGEMENT)


def subscribe(
    node: Node,
    kind: Any,
    topic: str,
    callback: Callable[[Any], None],
    qos: QoSProfile = RELIABLE,
    raw: bool = False,
    sampled: bool = False,
) -> Subscription:
    """A `sampled` topic does not wake the node, but is read whenever something else does."""
    subscription = node.create_subscription(
        kind,
        topic,
        callback,
        qos,
        raw=raw,
        event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
    )
    if sampled:
        sample(subscription)
    return subscription


class Orders:
    """Hears a topic's volatile publishers, and what its latched ones sent earlier.

    That takes two subscriptions, and a latched publisher's new message comes through both. The
    callback gets the serialized message, and `latched` says which of the two it came through.
    """

    def __init__(self, node: Node, kind: Any, topic: str, callback: Callable[..., None]) -> None:
        self._node, self._topic, self._latched = node, topic, None
        volatile = subscribe(node, kind, topic, partial(callback, latched=False), raw=True)
        self._name = volatile.topic_name
        self._subscribe = partial(
            subscribe, node, kind, topic, partial(callback, latched=True), LATCHED, raw=True
        )

    def survey(self) -> None:
        """Keep the second only while it has a publisher, since volatile ones warn their users of it."""
        needed = self._node.count_publishers(self._name) and any(
            each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
            for each in self._node.get_publishers_info_by_topic(self._topic)
        )
        if needed and not self._latched:
            self._latched = self._subscribe()
        elif self._latched and not needed:
            self._node.destroy_subscription(self._latched)
            self._latched = None
