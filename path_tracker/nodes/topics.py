"""Subscriptions and publishers whose quality of service matches any neighbour."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

RELIABLE = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # as tf2 has it
# These hear reliable publishers too. The queue is for a topic that several publishers share.
BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
BEST_EFFORT_QUEUE = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


# rclpy's default event handlers would warn of the mismatches that are intended here, and each of
# them slows every turn of the executor.
def publisher(node: Node, kind: Any, topic: str, qos: QoSProfile = RELIABLE) -> Publisher:
    return node.create_publisher(
        kind, topic, qos, event_callbacks=PublisherEventCallbacks(use_default_callbacks=False)
    )


def subscribe(
    node: Node,
    kind: Any,
    topic: str,
    callback: Callable[[Any], None],
    qos: QoSProfile = RELIABLE,
    raw: bool = False,
) -> None:
    node.create_subscription(
        kind,
        topic,
        callback,
        qos,
        raw=raw,
        event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
    )


def subscribe_to_all(node: Node, kind: Any, topic: str, callback: Callable[..., None]) -> None:
    """Hear volatile publishers, and what latched ones sent earlier.

    That takes two subscriptions, and a latched publisher's new message comes through both. The
    callback gets the serialized message, and `latched` says which of the two it came through.
    """
    for latched, qos in ((False, RELIABLE), (True, LATCHED)):
        subscribe(node, kind, topic, partial(callback, latched=latched), qos, raw=True)
