"""The passive mode's work: learn while something else drives, and check the wiring."""

from __future__ import annotations

import math
from dataclasses import replace

from path_tracker.analysis.checkup import WIRING, Outcome, Verdict, check, is_sound
from path_tracker.analysis.windows import DRIVEN
from path_tracker.clock import SKEW
from path_tracker.faults import Stop
from path_tracker.formats.log import Logbook
from path_tracker.messages import State
from path_tracker.observer import Observer
from path_tracker.parameters import Parameters, schema

MOST_READINGS = 12_000  # that the checks look at: two minutes at 100 Hz
PARKED = 3.0  # s at rest; later readings are not kept, or they would push out the driving
FEWEST_READINGS = 100  # that are kept all the same, for the stamps
REPEAT = 0.25  # s between the repeats of a command that are kept
LATE_POSE = 0.03  # s; a pose that is older than its stamp by more is worth a word


class Watch:
    def __init__(self, parameters: Parameters) -> None:
        self.observer, self._logbook = Observer(schema.flatten(parameters)), Logbook()
        self._frame, self.unstamped = '', False
        self.frame_stop: Stop | None = None
        self.verdicts: list[Verdict] = []
        self._skew = 0.0  # of the node's clock, if the odometry's is another
        self._command: tuple[float, float | None] | None = None
        self._last = State(-math.inf, math.inf, math.inf, 0.0)
        self._moved, self._noted_at = self._last, -math.inf

    def configure(self, parameters: Parameters) -> None:
        """What was learned under another geometry or meaning of the commands is of no use."""
        before, observer = self.observer.parameters, self.observer
        observer.parameters = parameters
        observer.estimator.configure(parameters)
        if (before.shape[:2], before.output, before.pedals, before.odometry) != (
            parameters.shape[:2],
            parameters.output,
            parameters.pedals,
            parameters.odometry,
        ):
            observer.estimator.adopt(Observer(schema.flatten(parameters)).estimates)
            self._logbook, self._command, self.verdicts = Logbook(), None, []

    def set_frame(self, frame: str, stop: Stop | None) -> None:
        """Say which frame the next reading is in, and what keeps it from being found there."""
        self.frame_stop = stop
        if frame != self._frame:
            self._frame, self._logbook, self._command = frame, Logbook(), None
            self.observer.estimator.restart_clock()

    def is_too_soon(self, stamp: float) -> bool:
        return self.observer.parameters.output.is_too_soon(stamp - self._last.time)

    def command(self, now: float, steering: float, speed: float | None) -> None:
        if math.isfinite(steering + (speed or 0.0)):
            time = now - self._skew
            news = (steering, speed) != self._command or (
                speed != 0 and time > self._noted_at + REPEAT
            )
            self._command = steering, speed
            self.observer.command(time, steering, speed)
            if news:
                self._noted_at = time
                self._logbook.command(time, steering, speed)

    def observe(self, state: State, now: float) -> None:
        if state.time < self._last.time - SKEW:
            self._logbook, self._moved = Logbook(), replace(self._moved, x=math.inf)
        self._last, self._skew = state, now - state.time if abs(now - state.time) > SKEW else 0.0
        self.observer.observe(state)
        if math.hypot(state.x - self._moved.x, state.y - self._moved.y) > DRIVEN * PARKED / 2:
            self._moved = state
        if state.time < self._moved.time + PARKED or len(self._logbook) < FEWEST_READINGS:
            self._logbook.read(state, now)
        if len(self._logbook) > MOST_READINGS:
            self._logbook.forget_older_half()

    def review(self) -> list[Verdict]:
        """Check everything again, and return the verdicts whose outcome has changed."""
        log, before = self._logbook.log(), {each[:2] for each in self.verdicts}
        log.frame, log.unstamped, stop = self._frame, self.unstamped, self.frame_stop
        log.frame_fault = stop.reason if stop and stop.fault else ''
        known = {
            each.subject: each for each in self.verdicts if each.outcome is not Outcome.UNKNOWN
        }
        self.verdicts = [  # a long straight does not undo what the bends have shown
            known.get(each.subject, each)
            if each.outcome is Outcome.UNKNOWN and each.subject in WIRING
            else self._with_age(each)
            for each in check(log, self.observer.parameters)
        ]
        return [each for each in self.verdicts if each[:2] not in before]

    def _with_age(self, verdict: Verdict) -> Verdict:
        delay, deviation = self.observer.estimates['vehicle.pose_delay']
        if verdict[:2] != ('stamps', Outcome.AGREES) or delay - 2 * deviation < LATE_POSE:
            return verdict
        text = f'{verdict.text} Each is {delay * 1e3:.0f} ms older than its stamp, which is allowed for.'
        return verdict._replace(text=text)

    @property
    def steering(self) -> float:
        return self._command[0] if self._command else 0.0

    @property
    def is_sound(self) -> bool:
        return bool(self.verdicts) and is_sound(self.verdicts)

    @property
    def summary(self) -> str:
        if wrong := [each.subject for each in self.verdicts if each.outcome is Outcome.WRONG]:
            return f'do not enable it: check the {" and the ".join(wrong)}'
        if self.frame_stop:
            return self.frame_stop.reason
        if self._last.time == -math.inf:
            return 'waiting for odometry'
        if not self._command:
            return f'waiting for commands on drive, as output.type {self.observer.parameters.output.type}'
        return (
            'everything agrees'
            if self.is_sound
            else f'drive on at over {DRIVEN:g} m/s, with bends each way'
        )
