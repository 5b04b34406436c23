"""Recognise a heading that is only the course over ground, as from one GNSS antenna."""

from __future__ import annotations

import cmath
import math

from path_tracker.messages import State
from path_tracker.vehicle.model import Motion

COURSE_SPEED = 0.3  # m/s; below this a course over ground is noise, or is held from before
SCATTER = 0.3  # rad between two readings; no heading sensor does that at rest
EVIDENCE = 2  # so many telling readings in a row show a course over ground
LONGEST_HOLD = 0.5  # s; a heading that is only updated less often is not held for longer


class Heading:
    """A course gives itself away: at rest it scatters or is held, and in reverse it turns round."""

    def __init__(self) -> None:
        self.is_course = False
        self.known = True  # False while a course is noise, and the vehicle has yet to move
        self._telling = 0
        self.restart(-math.inf)

    def restart(self, time: float) -> None:
        self._turned_at = time
        self._step = 0.0  # its last change
        self._proven = False  # the estimate has agreed with a reading on the move
        self._anchor: complex | None = None

    def read(self, state: State, last: State, motion: Motion) -> float | None:
        """Return the heading, unwrapped to lie near the estimate, or None if it is no news."""
        turn, step = _between(state.yaw, motion.yaw), _between(state.yaw, last.yaw)
        slow, held = abs(motion.speed) < COURSE_SPEED, state.yaw == last.yaw
        stale = held and state.time > self._turned_at + LONGEST_HOLD
        if not held:
            # A glitch comes back to the estimate, and a vehicle that is spun by hand turns evenly.
            scatters = slow and min(abs(turn), abs(step), abs(step - self._step)) > SCATTER
            flips = motion.speed < 0 and abs(turn) > math.pi - SCATTER
            self._telling = self._telling + 1 if scatters or flips else 0
            self._turned_at, self._step = state.time, step
            self._proven |= not slow and abs(turn) < SCATTER
            if self._telling >= EVIDENCE:
                self.is_course, self.known = True, self._proven or flips
        self.is_course |= stale and slow and state.x != last.x and state.y != last.y
        if held and (self.is_course or not stale):
            return None
        if self.is_course and motion.speed < COURSE_SPEED:
            turn = math.remainder(turn, math.pi)
        return float(motion.yaw + turn)

    def seek(self, state: State, drive: float, distance: float) -> float | None:
        """Return the heading once the vehicle has gone `distance` the way that its course points."""
        here = complex(state.x, state.y)
        gone = here - (here if self._anchor is None else self._anchor)
        agrees = abs(_between(cmath.phase(gone), state.yaw)) < SCATTER
        if self._anchor is None or (abs(gone) > 2 * distance and not agrees):
            self._anchor = here
        if abs(gone) < distance or not agrees:
            return None
        return cmath.phase(gone) + math.pi * (drive < 0)

    def found(self) -> None:
        self.known = self._proven = True


def _between(one: float, other: float) -> float:
    return math.remainder(one - other, math.tau)
