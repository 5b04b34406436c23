"""Recognise a heading that is only the course over ground, as from one GNSS antenna."""

from __future__ import annotations

import cmath
import math

from path_tracker.messages import State
from path_tracker.vehicle.model import Motion
from path_tracker.vehicle.rest import SETTLED

COURSE_SPEED = 0.3  # m/s; below this a course over ground is noise, or is held from before
SCATTER = 0.3  # rad between two readings; no heading sensor does that at rest
EVIDENCE = 2  # so many telling readings in a row show a course over ground
LONGEST_HOLD = 0.5  # s; a heading that is only updated less often is not held for longer
# No course is as steady as this at rest: rad between readings, for so many of them.
STEADY, STEADY_EVIDENCE = 0.05, 10
BLANK = (0.0, math.pi / 2)  # what receivers send for no course: east, or north


class Heading:
    """A course gives itself away: at rest it scatters or is held, and in reverse it turns round."""

    def __init__(self) -> None:
        self.is_course = False
        self.known = True  # False while a course says nothing, and the vehicle has yet to move
        self._telling = self._steady = 0
        self.restart(-math.inf)

    def restart(self, time: float) -> None:
        self._turned_at = time
        self._step = 0.0  # its last change
        self._proven = False  # the estimate has agreed with a reading on the move
        self._anchor: complex | None = None

    def watch(self, state: State, last: State, motion: Motion, drive: float) -> None:
        """Weigh what a reading says about the kind of heading."""
        turn, step = _between(state.yaw, motion.yaw), _between(state.yaw, last.yaw)
        slow = abs(motion.speed) < COURSE_SPEED
        if state.yaw == last.yaw:
            if slow and self._is_stale(state) and state.x != last.x and state.y != last.y:
                blank = any(abs(state.yaw - each) < 1e-6 for each in BLANK)
                self.is_course, self.known = True, self.known and (self._proven or not blank)
            return
        # A glitch comes back to the estimate, and a vehicle that is spun by hand turns evenly.
        scatters = slow and min(abs(turn), abs(step), abs(step - self._step)) > SCATTER
        flips = motion.speed < 0 and abs(turn) > math.pi - SCATTER
        parked = abs(motion.speed) < SETTLED  # its noise must not keep starting the count again
        self._telling = self._telling + 1 if scatters or flips else 0
        self._steady = self._steady + parked if not drive and abs(step) < STEADY else 0
        self._turned_at, self._step = state.time, step
        self._proven |= not slow and abs(turn) < SCATTER
        if self._telling >= EVIDENCE:
            self.is_course, self.known = True, self._proven or flips
        elif self._steady >= STEADY_EVIDENCE:
            self.is_course, self.known = False, True

    def _is_stale(self, state: State) -> bool:
        return state.time > self._turned_at + LONGEST_HOLD

    def read(self, state: State, motion: Motion) -> float | None:
        """Return the heading, unwrapped to lie near the estimate, or None if it is no news."""
        if state.time != self._turned_at and (self.is_course or not self._is_stale(state)):
            return None
        turn = _between(state.yaw, motion.yaw)
        if self.is_course and motion.speed < COURSE_SPEED:
            turn = math.remainder(turn, math.pi)
        return float(motion.yaw + turn)

    def seek(self, state: State, drive: float, distance: float) -> float | None:
        """Return the heading once the vehicle has gone `distance`, as its course or its command says."""
        here = complex(state.x, state.y)
        gone = here - (here if self._anchor is None else self._anchor)
        if self._is_stale(state):
            driven = bool(drive)
        else:
            driven = abs(_between(cmath.phase(gone), state.yaw)) < SCATTER
        if self._anchor is None or (abs(gone) > distance / 2 and not (driven or drive)):
            self._anchor = here
        if abs(gone) < distance or not driven:
            return None
        return cmath.phase(gone) + math.pi * (drive < 0)

    def found(self) -> None:
        self.known = self._proven = True


def _between(one: float, other: float) -> float:
    return math.remainder(one - other, math.tau)
