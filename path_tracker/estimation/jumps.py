"""Disbelieve a pose that jumps too far for a moving vehicle to follow it safely."""

from __future__ import annotations

import math

from path_tracker.estimation.filter import Expectation
from path_tracker.estimation.heading import COURSE_SPEED
from path_tracker.estimation.outliers import GATE, GLITCH, POSE
from path_tracker.faults import Fault, Stop
from path_tracker.numerics import GRAVITY, Array, clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle.model import Reading

# In m, and wheelbases; a smaller jump is a localiser's correction.
SHORTEST_JUMP, JUMP_SHARE = 0.5, 0.4
LATENESS = 0.2  # s by which a pose may suddenly be later or earlier, which moves it along its way
SWERVE_TIME = 1.0  # s; a heading has jumped if it would take the vehicle as far aside in this time
SMALLEST_TURN, LARGEST_TURN = 0.2, 0.5  # rad; but no smaller one has, and every larger one has
UNSEEN_TURNING = 0.5  # share of the fastest rate of turn by which the prediction may be wrong
SLOWEST = 2 * COURSE_SPEED  # m/s; below this a course over ground may leap, as it comes and goes
ALONG, ACROSS, YAW = map(Reading._fields.index, POSE)


class Part:
    """The position or the heading. A *miss* is what is read minus what was predicted."""

    def __init__(self, row: int) -> None:
        self._row = row
        self.jump = 0.0  # its size, for as long as this part is disbelieved
        self.jumped_at = self.read_at = -math.inf
        self._miss = 0j

    def believes(
        self, miss: complex, largest: float, expected: Expectation, noise: Array, time: float
    ) -> bool:
        """A miss that builds up is the model's fault. One that comes at once is the sensor's."""
        if self.jump or abs(miss) > largest:
            # The prediction grows unsure while a part is disbelieved, which is no reason to believe it.
            spread = 0.0 if self.jump else expected.covariance.item(self._row, self._row)
            largest = max(largest, GATE * math.sqrt(abs(spread + noise.item(self._row))))
        if self.jump and abs(miss) < largest / 2:
            self.jump = 0.0
        elif not self.jump and abs(miss) > largest and abs(miss - self._miss) > largest:
            self.jump, self.jumped_at = abs(miss), time
        self._miss, self.read_at = miss, time
        return not self.jump


class Jumps:
    def __init__(self) -> None:
        self.position, self.heading = Part(ACROSS), Part(YAW)

    def __bool__(self) -> bool:
        return bool(self.position.jump or self.heading.jump)

    def stop(self, time: float) -> Stop | None:
        """A glitch is over too soon to stop for."""
        if self.heading.jump and time > self.heading.jumped_at + GLITCH:
            return Fault.HEADING_JUMPED.stop(self.heading.jump)
        if self.position.jump and time > self.position.jumped_at + GLITCH:
            return Fault.POSE_JUMPED.stop(self.position.jump)
        return None

    def screen(
        self,
        reading: Reading,
        expected: Expectation,
        noise: Array,
        parameters: Parameters,
        speed: float,
        time: float,
    ) -> Reading:
        """Return the reading without the parts that are disbelieved."""
        vehicle, speed = parameters.vehicle, abs(speed) + 1e-9
        size = min(parameters.max_error, max(SHORTEST_JUMP, JUMP_SHARE * vehicle.wheelbase))
        value = expected.value.item
        if reading.along is not None:
            along, across = reading.along - value(ALONG), reading.across - value(ACROSS)
            along -= clamp(along, -LATENESS * speed, LATENESS * speed)
            if not self.position.believes(complex(along, across), size, expected, noise, time):
                reading = reading._replace(along=None, across=None)
        if reading.yaw is not None:
            largest = clamp(size / (speed * SWERVE_TIME), SMALLEST_TURN, LARGEST_TURN)
            turning = min(speed / vehicle.turning_radius, GRAVITY / speed)
            largest += UNSEEN_TURNING * turning * (time - self.heading.read_at)
            if speed < SLOWEST and not self.heading.jump:
                largest = math.inf
            if not self.heading.believes(reading.yaw - value(YAW), largest, expected, noise, time):
                reading = reading._replace(yaw=None)
        return reading
