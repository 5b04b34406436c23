"""Find the top speed, acceleration and braking of a drive that falls short of the stated limits.

A sound drive trails its command by its lag times its acceleration. One that trails by more, while
its acceleration stays the same, is giving all that it has.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.history import History
from path_tracker.estimation.learning import PLAUSIBLE, Learning
from path_tracker.messages import Estimates
from path_tracker.parameters import Parameters
from path_tracker.vehicle.envelope import Strength

BLOCK, BLOCKS = 0.25, 3  # s, and how many in a row have to agree
SLOWEST = 0.3  # m/s; a slower vehicle may be held, or in its motor's dead band
TRAILING = 0.15  # m/s by which a sound drive may trail on top, under load
STEADY = 0.1  # share by which an acceleration that stays the same may change
PROPORTION = 0.25  # or else this much of the share by which the demand has grown
LUMPY = 0.5  # or this share, if it has fallen although the demand has grown
RIPPLE = 0.03  # share of the stated limit that comes on top
WEAKEST = 0.08  # share of a stated limit; a drive that gives less is overridden, and not weak
STRAIGHT = 0.3  # cornering per braking; with more, the tyres' drag would pass for better brakes
SPREAD = 0.03  # share of an estimate that is given as its standard deviation


class Block(NamedTuple):
    """Means along the direction of travel."""

    speed: float
    acceleration: float
    command: float


class StrengthFinder:
    """It keeps `Belief.strength` current."""

    def __init__(self, parameters: Parameters, belief: Belief, learning: Learning) -> None:
        self._parameters, self._belief, self._learning = parameters, belief, learning
        self._assume({name: getattr(parameters.vehicle, name) for name in Strength._fields})
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        before, after, self._parameters = self._parameters.vehicle, parameters.vehicle, parameters
        names = [name for name in Strength._fields if getattr(before, name) != getattr(after, name)]
        self._assume({name: getattr(after, name) for name in names})

    def adopt(self, estimates: Estimates) -> None:
        self._assume({name: estimates[f'vehicle.{name}'][0] for name in Strength._fields})

    def _assume(self, values: dict[str, float | None]) -> None:
        values_or_none = {name: value or math.inf for name, value in values.items()}
        self._belief.strength = self._belief.strength._replace(**values_or_none)
        self._belief.refresh()

    def estimates(self) -> Estimates:
        """0 stands for what does not fall short."""
        found = {
            name: each if each < math.inf else 0.0
            for name, each in self._belief.strength._asdict().items()
        }
        return {name: (each, SPREAD * each) for name, each in found.items()}

    def restart(self) -> None:
        self._blocks: deque[Block] = deque(maxlen=BLOCKS)
        self._start = -math.inf, 0.0  # the time and the speed at which this block began

    def watch(self, drive: History, time: float, sliding: bool) -> None:
        (then, before), speed = self._start, self._belief.motion.speed
        if time < then + BLOCK:
            return
        self._start, gear, span = (time, speed), math.copysign(1.0, speed), time - then
        if span > BLOCKS * BLOCK or gear * before < SLOWEST or sliding or not self._belief.learns:
            self._blocks.clear()
            return
        # The latest dead time may already have grown, to explain a drive that is spent.
        command = drive.mean(then - self._learning.drive.kept('speed_delay')[0], span)
        self._blocks.append(
            Block(abs(speed + before) / 2, gear * (speed - before) / span, gear * command)
        )
        if len(self._blocks) == BLOCKS:
            self._judge(gear > 0)

    def _judge(self, forwards: bool) -> None:
        limits, known = self._parameters.limits, self._belief.strength._asdict()
        stated = Strength(limits.max_speed, limits.max_acceleration, limits.max_deceleration)
        change = sum(block.acceleration for block in self._blocks) / BLOCKS
        seen = Strength(self._blocks[-1].speed, change, -change)._asdict()
        # What it has done, it can do. A drive that has clearly recovered is given another try.
        found = {name: max(each, seen[name]) for name, each in known.items()}
        for name in ('top_speed', 'top_acceleration'):
            if seen[name] > (1 + STEADY) * known[name]:
                found[name] = math.inf
        spent = self._spent(stated, change, forwards)
        if spent and seen[spent] > WEAKEST * getattr(stated, spent):
            found[spent] = seen[spent]
            if seen[spent] < (1 - STEADY) * min(known[spent], getattr(stated, spent)):
                self._learning.drive.undo()  # it has passed for a longer lag or a lower gain
        motion = self._belief.motion
        if motion.speed**2 * abs(motion.curvature) > STRAIGHT * abs(change):
            found['top_deceleration'] = min(found['top_deceleration'], known['top_deceleration'])
        enough = {name: (1 - RIPPLE) * each for name, each in stated._asdict().items()}
        self._assume({name: each if each < enough[name] else None for name, each in found.items()})

    def _spent(self, stated: Strength, change: float, forwards: bool) -> str | None:
        """Return the name of what the drive has been giving all of, with this mean acceleration."""
        sides = {self._trailing(block) for block in self._blocks}
        if sides not in ({1}, {-1}):
            return None
        ripple = RIPPLE * (stated.top_acceleration if sides == {1} else stated.top_deceleration)
        # A lag alone would make the acceleration grow in proportion to the demand.
        demands = [abs(block.command - block.speed) + TRAILING for block in self._blocks]
        growth = demands[-1] / demands[0] - 1
        allowed = max(STEADY, PROPORTION * growth) * abs(change) + ripple
        changes = [block.acceleration for block in self._blocks]
        spread, rise = max(changes) - min(changes), abs(changes[-1]) - abs(changes[0])
        faded = growth > STEADY and rise < 0 and spread < LUMPY * abs(change)
        if spread >= allowed and not faded:
            return None
        if sides == {-1}:
            return 'top_deceleration'
        if forwards and abs(change) < ripple:
            return 'top_speed'
        # In the first motion any lag is still plausible, unless the demand has changed enough.
        return 'top_acceleration' if abs(growth) * change > allowed else None

    def _trailing(self, block: Block) -> int:
        """Return 1 if the drive is slower than any sound one would be, -1 if faster, and else 0."""
        kept = self._learning.drive.kept
        (gain, gain_deviation), (lag, lag_deviation) = (
            kept('speed_gain'),
            kept('speed_time_constant'),
        )
        gap = gain * block.command - block.speed - lag * block.acceleration
        timing = math.hypot(lag_deviation, kept('speed_delay')[1])
        deviation = gain_deviation * block.speed + timing * abs(block.acceleration)
        return int(math.copysign(1, gap)) if abs(gap) > TRAILING + PLAUSIBLE * deviation else 0
