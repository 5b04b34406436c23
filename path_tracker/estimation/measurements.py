"""Turn odometry into the filter's measurements, leaving out whatever is no news or cannot be right."""

from __future__ import annotations

import math

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.heading import COURSE_SPEED, Heading
from path_tracker.estimation.history import History
from path_tracker.estimation.noise import Noise
from path_tracker.estimation.twist import Rate
from path_tracker.messages import State
from path_tracker.vehicle.model import Motion, Reading

ECHO_DEPTH = 3  # commands that an echo may be behind by
POSE_ERROR = 6.0  # standard deviations by which two poses may differ without having moved
LEAST_TRAVEL, LEAST_TURN = 0.02, 0.05  # m and rad that may differ on top, as when a map fix lands


class Measurements:
    def __init__(self) -> None:
        self.heading = Heading()
        self.speed, self.yaw_rate = (
            Rate("the odometry's speed", presumed=False),
            Rate("the odometry's yaw rate"),
        )
        self.steering_angle = Rate('the steering sensor', may_echo=False)
        self._standing = [self.speed, self.yaw_rate, self.steering_angle]
        self._last: State | None = None
        self._before: State | None = None

    def restart(self, state: State) -> None:
        self._last = state
        self.heading.restart(state.time)

    def take(self, state: State, motion: Motion, steering: History, drive: History) -> None:
        """Take in the next reading, and see what kind of heading and twist it has."""
        self._before, self._last = self._last or state, state
        self.heading.watch(state, self._before, motion, drive.latest)
        if state.speed and self.speed.may_echo:
            self.speed.listen(state.speed, drive.recent(ECHO_DEPTH))
        if state.yaw_rate and self.yaw_rate.may_echo and (speed := state.speed or motion.speed):
            angles = steering.recent(ECHO_DEPTH)
            self.yaw_rate.listen(state.yaw_rate / speed, [math.tan(each) for each in angles])

    @property
    def timed(self) -> bool:
        """Whether anything but the pose is in use."""
        return any(each.used for each in self._standing)

    def refutations(self) -> list[Rate]:
        """Return the rates that have been refuted since the last call."""
        fresh = [each for each in self._standing if each.refuted]
        for each in fresh:
            self._standing.remove(each)
        return fresh

    def read(self, state: State, motion: Motion, heading: float) -> Reading:
        """Return the measurements, with the position along and across `heading`, and None for none."""
        last = self._before or state
        cos, sin = math.cos(heading), math.sin(heading)
        # A part of a reading that is updated less often than the rest is repeated meanwhile.
        placed = (state.x, state.y) != (last.x, last.y) or abs(motion.speed) < COURSE_SPEED
        steered = state.steering_angle != last.steering_angle
        # 0 is an empty field, and a yaw rate that comes with a backward speed is backward too.
        backward = self.speed.opposed and (state.speed or 0.0) * motion.speed < 0
        yaw_rate = None if backward else state.yaw_rate or None
        return Reading(
            state.x * cos + state.y * sin if placed else None,
            state.y * cos - state.x * sin if placed else None,
            self.heading.read(state, motion),
            self.speed.offer(state.speed),
            self.yaw_rate.offer(yaw_rate),
            self.steering_angle.offer(state.steering_angle if steered else None),
        )

    def check(self, state: State, belief: Belief, noise: Noise) -> None:
        """Compare the twist and the steering sensor with the pose."""
        last = self._before
        if last is None:
            return
        dt, model, speed = state.time - last.time, belief.model, belief.motion.speed
        heading = model.heading(belief.motion)
        travel = (state.x - last.x) * math.cos(heading) + (state.y - last.y) * math.sin(heading)
        if state.speed is not None and last.speed is not None:
            error = math.hypot(noise['position'], noise['wander'], noise['stamp'] * speed)
            self.speed.compare(
                (state.speed + last.speed) / 2, travel, dt, LEAST_TRAVEL + POSE_ERROR * error
            )
        if abs(speed) > COURSE_SPEED:
            turn = math.remainder(state.yaw - last.yaw, math.tau)
            error = math.hypot(noise['heading'], noise['yaw wander'], noise['course'] / speed)
            error = LEAST_TURN + POSE_ERROR * error
            if state.yaw_rate is not None and last.yaw_rate is not None:
                self.yaw_rate.compare((state.yaw_rate + last.yaw_rate) / 2, turn, dt, error)
            if state.steering_angle is not None:
                angle = state.steering_angle - model.calibration.steering_sensor_offset
                per_angle = speed / model.steering_length(speed)
                error += abs(per_angle) * 2 * belief.deviation('steering_sensor_offset')
                self.steering_angle.compare(per_angle * math.tan(angle), turn, dt, error)
