"""Executors for nodes that have only subscriptions and services.

rclpy's own builds a wait set, a timer and a task for every message, which costs as much as a step of
control. It also starts its scan again whenever the timeout changes, so a busy topic can starve others.
"""

from __future__ import annotations

import time
from functools import partial
from itertools import islice
from typing import Any

from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rosgraph_msgs.msg import Clock

from path_tracker.backlog import MEMORY, Backlog


def sample(subscription: Any) -> None:
    """Have a subscription read whenever its node wakes, rather than wake it."""
    subscription.is_sampled = True


class FairExecutor(Executor):  # type: ignore[misc]
    """Each turn serves everything that is ready, once. What is sampled, `/clock` too, comes first."""

    _outdated = True

    def wake(self) -> None:
        """A node calls this when it gains or loses a subscription or a service."""
        self._outdated = True

    def spin_once(self, timeout_sec: float = 0.0) -> None:
        if self._outdated:
            self._survey()
        waiting = self._waiting
        waiting.clear_entities()
        for subscription in self._waking:
            waiting.add_subscription(subscription.handle)
        for service in self._services:
            waiting.add_service(service.handle)
        waiting.wait(int(timeout_sec * 1e9))

        for subscription in self._sampled:
            for _ in range(subscription.qos_profile.depth):
                if not self._deliver(subscription):
                    break
        ready = waiting.get_ready_entities('subscription') + waiting.get_ready_entities('service')
        for pointer in ready:
            serve, entity = self._by_pointer[pointer]
            serve(entity)

    def _survey(self) -> None:
        nodes, self._outdated = self.get_nodes(), False
        subscriptions = [each for node in nodes for each in node.subscriptions]
        self._sampled = [
            each for each in subscriptions if each.msg_type is Clock or hasattr(each, 'is_sampled')
        ]
        self._waking = [each for each in subscriptions if each not in self._sampled]
        self._services = [each for node in nodes for each in node.services]
        self._by_pointer = {each.handle.pointer: (self._hear, each) for each in self._waking}
        self._by_pointer |= {each.handle.pointer: (self._answer, each) for each in self._services}
        self._waiting = rclpy_implementation.WaitSet(
            len(self._waking), 0, 0, 0, len(self._services), 0, self.context.handle
        )

    def _take(self, subscription: Any) -> Any:
        """Return a message and what the middleware knows of it, or None."""
        if self._outdated and not any(subscription in n.subscriptions for n in self.get_nodes()):
            return None  # an earlier callback has destroyed it
        return subscription.handle.take_message(subscription.msg_type, subscription.raw)

    def _deliver(self, subscription: Any) -> bool:
        """Pass a message on, and say whether there was one."""
        if taken := self._take(subscription):
            subscription.callback(taken[0])
        return bool(taken)

    def _hear(self, subscription: Any) -> bool:
        """Serve a subscription that has woken the node."""
        return self._deliver(subscription)

    def _answer(self, service: Any) -> bool:
        request, header = service.handle.service_take_request(service.srv_type.Request)
        if header is not None:
            service.send_response(service.callback(request, service.srv_type.Response()), header)
        return header is not None


class OrderlyExecutor(FairExecutor):
    """Passes a backlog on in the order in which it came, and tells its one node when each message did.

    It goes by the time of sending, because Cyclone DDS does not note the time of receipt.
    """

    def __init__(self) -> None:
        super().__init__()
        self._backlog: Backlog[tuple[Any, Any]] = Backlog()
        self._is_simulated = False  # `/clock` has been heard

    def _take(self, subscription: Any) -> Any:
        if (taken := super()._take(subscription)) and subscription.msg_type is Clock:
            clock, self._is_simulated = taken[0].clock, True
            self._backlog.tick(clock.sec + clock.nanosec * 1e-9, _sent(taken), time.time())
        return taken

    def _hear(self, subscription: Any) -> bool:
        found = [
            (each, taken)
            for each in self._waking
            for taken in islice(iter(partial(self._take, each), None), MEMORY)
        ]
        (node,), wall = self.get_nodes(), time.time()
        for each, taken in found:
            self._backlog.add((each, taken[0]), each.topic, _sent(taken), wall)
        if not self._is_simulated:
            self._backlog.tick(node.seconds(), 0.0, time.time())
        for arrived_at, (each, message) in self._backlog.release():
            node.arrived_at = arrived_at
            each.callback(message)
        return bool(found)


def _sent(taken: tuple[Any, dict[str, int]]) -> float:
    return taken[1]['source_timestamp'] * 1e-9
