"""Turn the command that a sound steering would need into the one that this steering needs."""

from __future__ import annotations

import math

from path_tracker.estimation.estimator import Estimator
from path_tracker.estimation.stepping import Staircase
from path_tracker.numerics import clamp
from path_tracker.vehicle.model import Motion

HYSTERESIS = 0.1  # share of the slack by which the aim has to turn back before the slack is crossed
# The seconds over which a larger slack is taken on. Making up for too much shakes the wheels.
TRUST_TIME = 1.0
DWELL = 0.0125  # s for which a whole step's error may add up; more switches less, and wobbles more
# Commands are spread over this share of a step, in golden-ratio order. That costs a stepping servo
# nothing, and shows the estimator where the edges are.
PROBING, GOLDEN = 0.6, 0.618
FOR_EVER = 1e3  # s


class Compensation:
    """The *aim* is the command that a law asks for, as if the steering had no slack and no steps."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._slack, self._dither = estimator, Slack(), Dither()
        self._aim = self._smooth = self._sent = 0.0  # as asked, across the slack, and on a step

    def _catch_up(self) -> None:
        """The guard or the other node may have sent another command. The slack is still to be made up for."""
        if (latest := self._estimator.servo.sent.latest) != self._sent:
            self._aim += latest - self._sent
            self._smooth += latest - self._sent
            self._sent = latest

    @property
    def aim(self) -> float:
        self._catch_up()
        return self._aim

    def settled(self, motion: Motion) -> float:
        """Return the wheel angle at which the last command would leave the linkage."""
        self._catch_up()
        model = self._estimator.model
        return float(
            model.wheel_angle(*model.actuate(motion.servo, motion.flank, self._smooth, FOR_EVER))
        )

    def command(self, aim: float | None, dt: float) -> float:
        """Return the command for an aim, within the limits. With no aim, the last one is held."""
        self._catch_up()
        estimator, vehicle = self._estimator, self._estimator.parameters.vehicle
        lock = vehicle.max_steering_angle
        command = self._sent
        if aim is not None:
            self._aim = vehicle.reachable(aim, self._aim, dt)
            self._smooth = clamp(
                self._slack.cross(self._aim, estimator.margins.slack, dt), -lock, lock
            )
            command = self._dither.choose(self._smooth, estimator.servo.stairs, dt)
        self._sent = vehicle.reachable(command, self._sent, dt)
        return self._sent


class Slack:
    """Stand off from the aim by half the play and the dead band, on the side to which it is moving."""

    def __init__(self) -> None:
        self._size = 0.0
        self._side = 0.0  # 1 while the wheels are being turned left, and -1 right
        self._furthest = 0.0  # the aim's extreme on that side

    def cross(self, aim: float, slack: float, dt: float) -> float:
        self._size = min(slack, self._size + (slack - self._size) * dt / (TRUST_TIME + dt))
        back = aim - self._furthest
        if back * self._side > 0 or abs(back) > HYSTERESIS * self._size:
            self._side, self._furthest = math.copysign(1.0, back), aim
        return self._furthest + self._side * self._size / 2


class Dither:
    """Switch between the two steps around a command, so that their mean over time is the command."""

    def __init__(self) -> None:
        self._level = 0.0
        self._owed = 0.0  # rad s
        self._place = 0.5  # within the step

    def choose(self, command: float, stairs: Staircase, dt: float) -> float:
        if not stairs.size:
            return command
        level = stairs.level(self._level)
        owed = self._owed + (command - level) * dt
        if abs(owed) > DWELL * stairs.size or abs(command - level) >= stairs.size:
            level = stairs.level(command + math.copysign(stairs.size / 2, owed))
        if level != self._level:
            self._level, self._place = level, (self._place + GOLDEN) % 1
        self._owed += (command - level) * dt
        return level + PROBING * (self._place - 0.5) * stairs.size
