"""The private topics between the two controller nodes."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.node import Node
from std_msgs.msg import String, UInt8MultiArray

from path_tracker.formats.ros import wire
from path_tracker.nodes import topics
from path_tracker.parameters import LATERAL, LONGITUDINAL
from path_tracker.supervision.link import PlanPacket, ReportPacket, encode


class Link:
    def __init__(
        self,
        node: Node,
        role: str,
        on_packet: Callable[[str], None],
        on_offer: Callable[[bytes], None],
    ) -> None:
        peer = LONGITUDINAL if role == LATERAL else LATERAL
        self._packets = topics.publisher(node, String, f'_link/from_{role}')
        self._paths = topics.publisher(node, UInt8MultiArray, f'_link/path_from_{role}')
        topics.subscribe(
            node, String, f'_link/from_{peer}', lambda message: on_packet(message.data)
        )
        topics.subscribe(
            node,
            UInt8MultiArray,
            f'_link/path_from_{peer}',
            lambda data: on_offer(wire.unwrap(data)),
            raw=True,
        )

    def send(self, packet: ReportPacket | PlanPacket | None, offer: bytes | None) -> None:
        if packet:
            self._packets.publish(String(data=encode(packet)))
        if offer:
            self._paths.publish(wire.wrap(offer))
