"""Serve Nav2's FollowPath action through the tracker's topics."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus
from nav2_msgs.action import FollowPath
from nav2_msgs.msg import SpeedLimit
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import Float64

from path_tracker.faults import Fault
from path_tracker.messages import Status
from path_tracker.nodes import topics
from path_tracker.nodes.base import Program, stamp

PATIENCE = 1.0  # s for which a stop may last before the goal is given up
ANSWER = 3.0  # s in which the tracker has to take the path
# Jazzy's error codes. Any other fault is UNKNOWN.
ERRORS = {
    'TF_ERROR': (Fault.NO_TRANSFORM, Fault.TRANSFORM_STALE),
    'FAILED_TO_MAKE_PROGRESS': (Fault.BLOCKED, Fault.CIRCLING),
    'CONTROLLER_TIMED_OUT': (Fault.LATERAL_LOST, Fault.LONGITUDINAL_LOST),
    'NO_VALID_CONTROL': (Fault.OFF_PATH, Fault.GOAL_MISSED, Fault.SKIPPED),
    'INVALID_PATH': (Fault.PATH_REFUSED, Fault.PATH_TOO_FAR, Fault.FACING_AWAY, Fault.SINGLE_POINT),
}


class Failure(NamedTuple):
    reason: str
    code: str = 'UNKNOWN'


NO_ANSWER = Failure('the tracker does not answer', 'CONTROLLER_TIMED_OUT')


@dataclass
class Goal:
    handle: Any
    stamp: str  # of its path, which the status repeats
    give_up_at: float
    failure: Failure = NO_ANSWER
    ended: Future = field(default_factory=Future)  # with a Failure, or None


class FollowPathServer(Program):
    def __init__(self) -> None:
        super().__init__('follow_path_server')
        self._goal: Goal | None = None
        self._feedback, self._max_speed, self._stamped, self._fed_at = (
            FollowPath.Feedback(),
            0.0,
            0.0,
            0.0,
        )
        self._limit: SpeedLimit | None = None
        self._paths = topics.publisher(self, Path, 'path')
        self._limits = topics.publisher(self, Float64, 'speed_limit', topics.LATCHED)
        topics.subscribe(self, DiagnosticStatus, 'status', self._on_status, topics.LATCHED)
        topics.subscribe(self, SpeedLimit, 'nav2_speed_limit', self._on_limit)
        for name in ('distance_to_goal', 'speed'):
            topics.subscribe(self, Float64, f'tracking/{name}', self._feeder(name))
        self._server = ActionServer(
            self,
            FollowPath,
            'follow_path',
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def _feeder(self, name: str) -> Any:
        return lambda message: setattr(self._feedback, name, min(abs(message.data), 1e30))

    async def _execute(self, handle: Any) -> FollowPath.Result:
        path = handle.request.path
        self._stamped = max(self.seconds(), self._stamped + 1e-6)
        path.header.stamp.sec, path.header.stamp.nanosec = stamp(self._stamped)
        if self._goal:  # the vehicle goes straight on along the new path
            self._goal.ended.set_result(Failure('a new goal took its place', 'NONE'))
        self._goal = goal = Goal(
            handle, '{}.{:09}'.format(*stamp(self._stamped)), time.monotonic() + ANSWER
        )
        self._paths.publish(path)
        if not path.poses:
            self._end(Failure('the path is empty', 'INVALID_PATH'))
        failure, result = await goal.ended, FollowPath.Result()
        if handle.is_cancel_requested:
            handle.canceled()
        elif not failure:
            handle.succeed()
        else:
            if hasattr(result, 'error_code'):
                result.error_code = getattr(result, failure.code, result.UNKNOWN)
            if hasattr(result, 'error_msg'):
                result.error_msg = failure.reason
            handle.abort()
        return result

    def _end(self, failure: Failure | None) -> None:
        """An empty path stops the vehicle, and lets the same path be driven again later."""
        if self._goal:
            self._paths.publish(Path())
            goal, self._goal = self._goal, None
            goal.ended.set_result(failure)

    def _on_status(self, message: DiagnosticStatus) -> None:
        values, goal = {each.key: each.value for each in message.values}, self._goal
        if (max_speed := float(values['max_speed'])) != self._max_speed:
            self._max_speed = max_speed
            if self._limit:
                self._on_limit(self._limit)
        if goal is None or values['path_stamp'] != goal.stamp:
            return
        if message.message == Status.ARRIVED.value:
            self._end(None)
        elif message.message == Status.STOPPED.value:
            code = next((name for name in ERRORS if values['fault'] in ERRORS[name]), 'UNKNOWN')
            goal.give_up_at, goal.failure = (
                time.monotonic() + PATIENCE,
                Failure(values['reason'], code),
            )
        else:
            goal.give_up_at = math.inf

    def _on_limit(self, message: SpeedLimit) -> None:
        self._limit = message
        limit = message.speed_limit * (self._max_speed / 100 if message.percentage else 1.0)
        self._limits.publish(Float64(data=limit if message.speed_limit > 0 else math.inf))

    def attend(self) -> float:
        if goal := self._goal:
            wall = time.monotonic()
            if goal.handle.is_cancel_requested or self.closing:
                self._end(Failure('the server is shutting down'))
            elif wall > goal.give_up_at:
                self._end(goal.failure)
            elif not self.count_publishers('status') and goal.give_up_at == math.inf:
                self._end(NO_ANSWER)
            elif wall > self._fed_at + 0.1:
                self._fed_at = wall
                goal.handle.publish_feedback(self._feedback)
        return 0.05

    def finish(self) -> None:
        time.sleep(0.1)  # for the empty path to leave
