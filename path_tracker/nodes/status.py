"""The latched `status` topic, which belongs to whichever node writes `drive`."""

from __future__ import annotations

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from path_tracker.faults import Fault
from path_tracker.messages import Command, Status
from path_tracker.nodes import topics
from path_tracker.nodes.base import stamp


class StatusPublisher:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = topics.publisher(node, DiagnosticStatus, 'status', topics.LATCHED)
        self._said: tuple[object, ...] = ()

    def announce(self, command: Command, path_stamp: str, max_speed: float) -> None:
        """Log and latch the status whenever it changes."""
        node = self._node
        for note in command.notes:
            node.get_logger().warning(note)
        news = command.status, command.reason, path_stamp, max_speed
        if news == self._said:
            return
        text = f'{command.status}: {command.reason}' if command.reason else str(command.status)
        if news[:2] != self._said[:2]:
            if command.fault not in (None, Fault.SHUTTING_DOWN):
                node.get_logger().error(text)
            else:
                node.get_logger().info(text.replace('waiting: waiting', 'waiting'))
        self._said = news
        values: dict[str, object] = {'path_stamp': path_stamp, 'max_speed': max_speed}
        self._publisher.publish(describe(node.get_namespace(), command, values))

    def withdraw(self) -> None:
        """Leave no stale message latched here. The new publisher is matched long before it is needed."""
        if self._said:
            self._node.destroy_publisher(self._publisher)
            self._publisher = topics.publisher(
                self._node, DiagnosticStatus, 'status', topics.LATCHED
            )
            self._said = ()


def stamped(
    namespace: str, command: Command, values: dict[str, object], at: float
) -> DiagnosticArray:
    message = DiagnosticArray(status=[describe(namespace, command, values)])
    message.header.stamp.sec, message.header.stamp.nanosec = stamp(at)
    return message


def describe(namespace: str, command: Command, values: dict[str, object]) -> DiagnosticStatus:
    values = {'reason': command.reason, 'fault': command.fault or '', **values}
    return DiagnosticStatus(
        level=DiagnosticStatus.ERROR if command.status is Status.STOPPED else DiagnosticStatus.OK,
        name=f'{namespace.rstrip("/")}/path_tracker'.lstrip('/'),
        message=str(command.status),
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
