"""When messages came, for a node that was held up before it could read them."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict, deque
from typing import Generic, TypeVar

import numpy as np

MEMORY = 200  # messages of a topic, and ticks of the clock; more than a queue holds
MOST_WAITING = 2 * MEMORY  # messages that wait for a clock which has stopped

Message = TypeVar('Message')


class Backlog(Generic[Message]):
    """Dates messages on the node's clock, which may be a simulator's, between the ticks around them.

    `sent` is a time on the sender's wall clock, or zero if that is unknown, and `wall` is the present on
    ours. The two may differ, so a topic's quickest recent message counts as prompt.
    """

    def __init__(self) -> None:
        self._ages: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MEMORY))
        self._ticks: deque[tuple[float, float]] = deque(maxlen=MEMORY)  # wall time, and the node's
        self._waiting: list[tuple[str, float, Message]] = []

    def tick(self, now: float, sent: float, wall: float) -> None:
        came, ticks = self._note('clock', sent, wall) + min(self._ages['clock']), self._ticks
        while ticks and (ticks[-1][0] >= came or ticks[-1][1] > now):  # a clock has stepped back
            ticks.pop()
        ticks.append((came, now))

    def add(self, message: Message, topic: str, sent: float, wall: float) -> None:
        self._waiting.append((topic, self._note(topic, sent, wall), message))

    def _note(self, topic: str, sent: float, wall: float) -> float:
        self._ages[topic].append(wall - (sent or wall))
        return sent or wall

    def release(self) -> list[tuple[float, Message]]:
        """Return the messages that a tick has followed, in order, each with its time of arrival."""
        skews = {topic: min(ages) for topic, ages in self._ages.items()}
        self._waiting.sort(key=lambda each: each[1] + skews[each[0]])
        came = [sent + skews[topic] for topic, sent, _ in self._waiting]
        count = max(bisect_right(came, self._ticks[-1][0]), len(came) - MOST_WAITING)
        due, self._waiting = self._waiting[:count], self._waiting[count:]
        walls, nows = zip(*self._ticks, strict=True)
        # Before the first tick, the node's clock is taken to run as the wall's does.
        early = np.minimum(np.subtract(came[:count], walls[0]), 0.0)
        times = (np.interp(came[:count], walls, nows) + early).tolist()
        return [(time, message) for time, (*_, message) in zip(times, due, strict=True)]
