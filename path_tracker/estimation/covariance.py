"""Tell an uncertain position from a covariance that says nothing about it."""

from __future__ import annotations

from path_tracker.faults import Fault, Stop
from path_tracker.parameters import Parameters

CONSTANT = 1.5  # s without a change that show a constant; a real one changes with every fix
UNJUDGED = Stop("waiting to see whether the odometry's large covariance is only a constant")
NO_LOCALISER = Stop("waiting to see whether a localiser corrects the odometry's large covariance")
IGNORED = "the odometry's covariance is a constant, so it is ignored unless odometry.max_position_std is set"


class Covariance:
    """Many drivers send a fixed placeholder, and that of dead reckoning grows without end."""

    def __init__(self) -> None:
        # Whether the odometry is dead reckoning, which a localiser corrects. None is not known yet.
        self.corrected: bool | None = False
        self._first: tuple[float, float] | None = None  # the deviation, and its time
        self._varies = self._ignored = False

    def check(
        self, deviation: float, time: float, parameters: Parameters, notes: list[str]
    ) -> Stop | None:
        """Return why a position with this standard deviation must not be driven on."""
        first, since = self._first = self._first or (deviation, time)
        self._varies |= deviation != first
        stated = parameters.odometry.max_position_std
        limit = stated or parameters.max_error
        if deviation <= limit or (self.corrected and not stated):
            return None
        if self.corrected is None and not stated:
            return NO_LOCALISER
        if stated or self._varies:
            return Fault.POSE_UNCERTAIN.stop(limit)
        if not self._ignored and abs(time - since) > CONSTANT:
            self._ignored = True
            notes.append(IGNORED)
        return None if self._ignored else UNJUDGED
