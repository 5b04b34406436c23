"""Notice motion that no calibration can explain: a wrong heading, or steering with the wrong sign.

Each check measures how far the motion has gone outside what is possible. No single reading counts for
much, so noise and jumps do not trip it.
"""

from __future__ import annotations

import cmath
import math

from path_tracker.estimation.estimator import Estimator
from path_tracker.faults import Fault, Stop
from path_tracker.messages import State
from path_tracker.numerics import clamp
from path_tracker.supervision.rolling import is_still

CONE = 0.6  # rad between heading and motion: a sensor 20° askew, on a side slope, and a margin
MIDWAY = 0.4  # wheelbases ahead of the rear axle; the pose is within the rest of one of that point
# Wheelbases, and m at least, that may be driven outside that cone.
ASTRAY, LEAST_ASTRAY = 0.15, 0.04
NOISES = 5.0  # standard deviations of the pose that come on top
OVERRUN = 1.5  # times the commanded distance; a pose that has moved further was not driven there
CATCHING = 2.0  # s that a drive is given to catch a vehicle that was rolling the other way
HILL_START = 8.0  # s for which a pedal vehicle may roll back

SLOWEST_STEERING = 1.5  # s of lag, for all that is known before it has been learned
STRONGEST_STEERING = 1.6  # wheel angle per command
UNCOMMANDED = 0.12  # rad of offset and play
WRONG_TURN = 0.1  # rad that a vehicle may turn against its steering
ONE_READING = 0.4  # share of that which one reading can show
SKIDDING = 1.5  # m/s from which a vehicle may skid, if its base stops it abruptly


class Contradictions:
    """Both checks. They pass over the skid that may follow when a dead-man button is let go."""

    def __init__(self) -> None:
        self._course, self._turning = Course(), Turning()
        self._may_skid = False

    def check(self, state: State, estimator: Estimator, dt: float) -> Stop | None:
        obeys, speed = estimator.learning.drive.obeys, estimator.motion.speed
        if obeys or is_still(speed, estimator.pose_error):
            self._may_skid = estimator.parameters.output.dead_man and speed > SKIDDING
        believed = estimator.measurements.heading.known and not estimator.jumps
        judged = believed and (obeys or not self._may_skid)
        course = self._course.check(state, estimator, judged, dt)
        return self._turning.check(estimator, judged, dt) or course

    def forget_position(self) -> None:
        self._course = Course()


class Course:
    """Compares the way that the reported position moves with the heading and the gear."""

    def __init__(self) -> None:
        self._grace = self._rolled_back = 0.0
        self._start(None)

    def _start(self, anchor: complex | None) -> None:
        self._anchor, self._commanded, self._outside, self._leap = anchor, 0.0, 0.0, 0.0

    def check(self, state: State, estimator: Estimator, judged: bool, dt: float) -> Stop | None:
        command, motion, here = estimator.drive.latest, estimator.motion, complex(state.x, state.y)
        noise = NOISES * estimator.pose_error
        if command:
            self._grace -= dt
        else:
            self._grace = 0.0 if is_still(motion.speed, estimator.pose_error) else CATCHING
        # Pedals roll back until they have found the grade. The twist tells that from a wrong heading.
        if estimator.parameters.output.type == 'pedals' and (state.speed or 0.0) * command < 0:
            self._rolled_back += dt
            if self._rolled_back < HILL_START:
                self._grace = max(self._grace, dt)
        elif not command:
            self._rolled_back = 0.0
        if self._anchor is None or not command or self._grace > 0 or not judged:
            self._start(here if judged else None)
            return None
        self._commanded += abs(command) * dt
        most = max(ASTRAY * estimator.parameters.vehicle.wheelbase, LEAST_ASTRAY) + noise
        moved = here - self._anchor
        # A point ahead of the rear axle moves more nearly as the front wheels do.
        angle = abs(cmath.phase(moved * cmath.rect(command, -motion.yaw - MIDWAY * motion.servo)))
        cone = CONE + (1 - MIDWAY) * abs(motion.servo)
        outside = abs(moved) * math.sin(clamp(angle - cone, 0.0, math.pi / 2))
        leap, self._outside = outside - self._outside, outside
        self._leap = max(self._leap, leap)
        if min(outside - self._leap, OVERRUN * self._commanded) > most:
            return Fault.HEADING_WRONG.stop()
        jumped = leap > most + OVERRUN * self._commanded
        if jumped or (not outside and abs(moved) > most / 2):
            self._start(here)
        return None


class Turning:
    """Compares the way that the heading turns with the side to which the steering has been sent."""

    def __init__(self) -> None:
        self._yaw = self._against = 0.0
        self._lowest = self._highest = 0.0  # where even the slowest steering could still be

    def check(self, estimator: Estimator, judged: bool, dt: float) -> Stop | None:
        motion, vehicle = estimator.motion, estimator.parameters.vehicle
        command, share = estimator.servo.sent.latest, dt / (SLOWEST_STEERING + dt)
        self._lowest = min(command, self._lowest + share * (command - self._lowest))
        self._highest = max(command, self._highest + share * (command - self._highest))
        turn, self._yaw = math.remainder(motion.yaw - self._yaw, math.tau), motion.yaw
        if motion.speed * estimator.drive.latest <= 0 or not judged:
            self._against = 0.0
            return None
        side, distance = math.copysign(1.0, command), abs(motion.speed) * dt
        most = WRONG_TURN + NOISES * estimator.noise['yaw wander']
        tightest = 2 * distance / vehicle.turning_radius
        wrong = clamp(-side * math.copysign(1.0, motion.speed) * turn, -tightest, tightest)
        other_side = max(-self._lowest if side > 0 else self._highest, 0.0)
        angle = min(STRONGEST_STEERING * other_side + UNCOMMANDED, 1.5)
        excess = wrong - distance * math.tan(angle) / vehicle.wheelbase
        self._against = max(self._against + min(excess, ONE_READING * most), 0.0)
        return Fault.STEERING_WRONG.stop() if self._against > most else None
