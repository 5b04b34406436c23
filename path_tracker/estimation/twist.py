"""Judge whether a reported speed or rate of turn was really measured, and is right."""

from __future__ import annotations

from collections.abc import Sequence

WINDOW = 1.0  # s over which a rate is compared with the pose
SCALE_ERROR = 0.25  # share by which the two may differ: wheels slip, and their radius may be wrong
LATENESS = 0.2  # s by which the pose may be older or newer than the twist
# The shares of the pose's error and of the motion by which a rate may be out before it is set aside.
SUSPECT, SUSPECT_SCALE = 0.4, 0.03
AGREEMENT = 0.03  # share of the pose's error; so much motion settles the sign for the moment
# The seconds for which a rate has to be wrong, to be refuted. A glitch of the pose is shorter.
PATIENCE = 0.25
CLEAR = 1.5  # times the pose's own error that the motion must be, in order to confirm a rate
ECHO_PRECISION = 0.02  # share of a change to which an echo repeats the command's
ECHO_EVIDENCE = 10  # so many more changes that match than that do not, or the reverse, settle it


class Rate:
    """A rate is refuted for good once it disagrees with the pose, or proves to echo our command.

    One that is `presumed` right is used from the start, because it helps most while little is known.
    """

    def __init__(self, name: str, may_echo: bool = True, presumed: bool = True) -> None:
        self._confirmed = self.used = False
        self.refuted = ''  # the reason
        self._name, self._suspect = name, not presumed
        self._proof = -1.0 if presumed else 1.0
        self._gap = self._motion = self._mean = self._miss = self._wrong_for = 0.0
        self._agreement = 0.0  # the summed product of the two motions; negative for a wrong sign
        self._matches = 0 if may_echo else -ECHO_EVIDENCE
        self._last: tuple[float, Sequence[float]] = 0.0, ()

    def offer(self, value: float | None) -> float | None:
        """Return a reported value if it may be used."""
        if value is None or self.refuted or self._suspect or self._matches >= 0:
            return None
        self.used = True
        return value

    @property
    def opposed(self) -> bool:
        return self._agreement < 0 and not self._confirmed

    @property
    def may_echo(self) -> bool:
        return abs(self._matches) < ECHO_EVIDENCE

    def compare(self, rate: float, change: float, dt: float, error: float) -> None:
        """`change` is the pose's own over `dt`, and `error` the most that the pose may be out."""
        before, self._miss = self._miss, rate * dt - change
        if abs(self._miss) > error and not (self._miss * before > 0 and abs(before) > error / 2):
            self._suspect = True  # the pose has jumped, or else the rate has
            return
        kept = WINDOW / (WINDOW + dt)
        self._gap = kept * (self._gap + self._miss)
        self._motion = kept * (self._motion + change)
        self._mean = kept * self._mean + (1 - kept) * rate
        gap, motion = abs(self._gap), abs(self._motion)
        slack = error + LATENESS * abs(rate - self._mean)
        self._agreement += (self._gap + self._motion) * self._motion * dt / WINDOW
        unproven = not self._confirmed and self._agreement < self._proof * (AGREEMENT * error) ** 2
        self._suspect = unproven or gap > SUSPECT * slack + SUSPECT_SCALE * motion
        self._wrong_for = self._wrong_for + dt if gap > slack + SCALE_ERROR * motion else 0.0
        if self._wrong_for > PATIENCE:
            self._refute('disagrees with its pose')
        self._confirmed |= motion > CLEAR * error and gap < SCALE_ERROR * motion

    def listen(self, value: float, commands: Sequence[float]) -> None:
        """An echo is a fixed multiple of one of the last few commands. No real vehicle is so prompt."""
        (before, earlier), self._last = self._last, (value, commands)
        if value and before and abs(value - before) > 1e-6 * abs(value):
            match = any(
                abs(value * old - before * new) < ECHO_PRECISION * abs((value - before) * old)
                for old in earlier
                for new in commands
            )
            self._matches += 1 if match else -1
        if self._matches >= ECHO_EVIDENCE:
            self._refute('only repeats the command')

    def _refute(self, reason: str) -> None:
        self.refuted = self.refuted or f'{self._name} {reason}, so it is not used'
