"""When messages came, for a node that was held up before it could read them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence

import numpy as np

MEMORY = 200  # messages of a topic, and looks at the clocks; more than a queue holds


class ArrivalTimes:
    """A sender's clock may differ from ours, so a topic's quickest recent message counts as prompt."""

    def __init__(self) -> None:
        self._ages: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=MEMORY))
        self._walls: deque[float] = deque(maxlen=MEMORY)
        self._offsets: deque[float] = deque(maxlen=MEMORY)  # of the node's clock from the wall's

    def date(self, sent: Sequence[tuple[Hashable, float]], wall: float, now: float) -> list[float]:
        """Return each message's arrival on the node's clock, which may be a simulator's.

        `sent` has each one's topic, and its time on the sender's wall clock, or zero if that is unknown.
        `wall` and `now` are the present on our wall clock and on the node's.
        """
        self._walls.append(wall)
        self._offsets.append(now - wall)
        ages = [(topic, wall - time if time else 0.0) for topic, time in sent]
        for topic, age in ages:
            self._ages[topic].append(age)
        came = np.array([wall - age + min(self._ages[topic]) for topic, age in ages])
        times: list[float] = (came + np.interp(came, self._walls, self._offsets)).tolist()
        return [min(time, now) for time in times]  # the node's clock may have been reset since
