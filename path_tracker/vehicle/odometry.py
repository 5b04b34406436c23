"""Judge odometry: how noisy its pose is, and whether its twist can be believed."""

from __future__ import annotations

import math

from path_tracker.messages import State


class Noise:
    """The variance of one measured quantity, from how its residual changes between readings."""

    __slots__ = ('_count', '_floor', '_mean', 'residual', 'surprise', 'variance')

    def __init__(self, guess: float, floor: float) -> None:
        self.variance, self._floor = guess * guess, floor * floor
        self.residual = 0.0  # what the last correction left unexplained
        self.surprise = 0.0  # about 1 while innovations are white; large when they keep one sign
        self._count, self._mean = 1, 0.0

    def add(self, innovation: float, predicted_variance: float, share: float) -> float:
        """Take in an innovation, and return its square over its variance."""
        variance = self.variance
        sample = (innovation - self.residual) ** 2 / 2
        if sample > 12 * variance:  # an outlier may count only so much
            sample = 12 * variance
        if self._count < 100:
            self._count += 1
        variance += (sample - variance) / self._count
        self.variance = variance = variance if variance > self._floor else self._floor
        self.residual = innovation
        score = innovation / math.sqrt(variance + abs(predicted_variance))
        self._mean += share * ((score if -4 < score < 4 else math.copysign(4, score)) - self._mean)
        self.surprise = self._mean * self._mean * (2 - share) / share
        return score * score


class _Agreement:
    """Compares the integral of a reported rate with the change of pose, over the last second or so."""

    __slots__ = ('_activity', '_mean', 'gap', 'refuted', 'trusted')

    def __init__(self) -> None:
        self.trusted = self.refuted = False
        self.gap = self._activity = self._mean = 0.0

    def add(self, rate: float, change: float, dt: float, slack: float, lateness: float) -> None:
        kept = 1 / (1 + dt)
        self.gap = kept * (self.gap + rate * dt - change)
        self._activity = kept * (self._activity + change)
        self._mean = kept * (self._mean + rate * dt)
        activity = abs(self._activity)
        if abs(self.gap) > slack + 0.08 * activity + lateness * abs(rate - self._mean):
            self.trusted, self.refuted = False, True
        elif activity > 1.5 * slack:
            self.trusted = True


class TwistCheck:
    """A twist is used only after it has agreed with the pose, and never again once it has not."""

    def __init__(self) -> None:
        self.speed, self.yaw_rate = _Agreement(), _Agreement()
        self.last: State | None = None

    def add(self, state: State, position_variance: float, yaw_variance: float) -> str:
        """Take in a reading that is neither an outlier nor a jump. Return a warning, or nothing."""
        last, self.last = self.last, state
        if last is None or not 0 < (dt := state.time - last.time) < 0.5:
            return ''
        turn = math.remainder(state.yaw - last.yaw, math.tau)
        was_refuted = self.speed.refuted or self.yaw_rate.refuted
        if state.speed is not None and last.speed is not None and not self.speed.refuted:
            heading = last.yaw + turn / 2
            travel = (state.x - last.x) * math.cos(heading) + (state.y - last.y) * math.sin(heading)
            self.speed.add(
                (state.speed + last.speed) / 2,
                travel,
                dt,
                0.02 + 6 * math.sqrt(position_variance),
                0.1,
            )
        if state.yaw_rate is not None and last.yaw_rate is not None and not self.yaw_rate.refuted:
            self.yaw_rate.add(
                (state.yaw_rate + last.yaw_rate) / 2,
                turn,
                dt,
                0.005 + 6 * math.sqrt(yaw_variance),
                0.02,
            )
        if was_refuted or not (self.speed.refuted or self.yaw_rate.refuted):
            return ''
        part = 'speed' if self.speed.refuted else 'yaw rate'
        return f"the odometry's {part} disagrees with its pose, so the pose is trusted"
