"""Serve Nav2's FollowPath action through the tracker's topics."""

from __future__ import annotations

import math
import operator
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus
from nav2_msgs.action import FollowPath
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future
from std_msgs.msg import Float64

from path_tracker.faults import Fault
from path_tracker.messages import Status
from path_tracker.nodes import topics
from path_tracker.nodes.base import Program, stamp
from path_tracker.nodes.nav2_limits import Nav2Limits
from path_tracker.nodes.nav2_navigator import Nav2Navigator

PATIENCE = 1.0  # s for which a stop may last before the goal is given up
ANSWER = 3.0  # s in which the tracker has to take the path
CONFIRMATION = 0.5  # s in which Nav2's navigator has to ask for the result of its goal
FEEDBACK = 0.1  # s between messages
WAIT = 0.05  # s; it is constant, because rclpy starts its scan of what is ready again when that changes
# The feedback's fields, with the topic and the sign of each. Before Lyrical it has only the first two.
FIELDS: dict[str, tuple[str, Callable[[float], float]]] = {
    'distance_to_goal': ('distance_to_goal', abs),
    'speed': ('speed', abs),
    'remaining_path_length': ('distance_to_goal', abs),
    'position_tracking_error': ('lateral_error', operator.pos),
    'heading_tracking_error': ('heading_error', operator.neg),
}
LARGEST = 1e30  # stands for infinity, which a float32 field refuses
# The error codes, from Jazzy on. Any other fault is UNKNOWN.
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
REPLACED = Failure('a new goal took its place', 'NONE')
ABANDONED = Failure("Nav2's navigator has ended without cancelling the goal")
UNCONFIRMED = Failure(
    "Nav2's navigator has given the goal up: raise its default_server_timeout to 1000"
)


@dataclass
class Goal:
    handle: Any
    give_up_at: float
    failure: Failure
    stamp: str = ''  # of its path, which the status repeats; empty until the path is sent on
    stopped_at: float = math.inf  # since when there has been a fault, under earlier goals too
    navigated: bool = False  # it lasts only while Nav2's navigator is busy
    ended: Future = field(default_factory=Future)  # with a Failure, or None


class Server(ActionServer):  # type: ignore[misc]
    """It keeps note of the goals whose result has been asked for, lately."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.awaited: deque[bytes] = deque(maxlen=8)
        super().__init__(*arguments, **options)

    async def _execute_get_result_request(self, header_and_request: Any) -> None:
        self.awaited.append(bytes(header_and_request[1].goal_id.uuid))
        await super()._execute_get_result_request(header_and_request)


class FollowPathServer(Program):
    executor_kind = SingleThreadedExecutor

    def __init__(self) -> None:
        super().__init__('follow_path_server')
        self._goal: Goal | None = None
        self._navigator, self._feedback = Nav2Navigator(self), FollowPath.Feedback()
        self._stamped = self._fed_at = 0.0
        self._paths = topics.publisher(self, Path, 'path')
        self._limits = Nav2Limits(self)
        topics.subscribe(self, DiagnosticStatus, 'status', self._on_status, topics.LATCHED)
        figures = getattr(self._feedback, 'tracking_feedback', self._feedback)
        for name, (topic, sign) in FIELDS.items():
            if hasattr(figures, name):
                callback = partial(_fill, figures, name, sign)
                topics.subscribe(self, Float64, f'tracking/{topic}', callback)
        self._server = Server(
            self,
            FollowPath,
            'follow_path',
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    async def _execute(self, handle: Any) -> FollowPath.Result:
        goal = Goal(handle, time.monotonic() + CONFIRMATION, UNCONFIRMED)
        if before := self._goal:  # the vehicle goes on along the old path until it gets the new one
            before.ended.set_result(REPLACED)
            goal.stopped_at = before.stopped_at
            if not before.stamp:
                goal.give_up_at = before.give_up_at
        self._goal = goal
        if not self._navigator.was_busy_lately:
            self._start(goal)
        failure, result = await goal.ended, FollowPath.Result()
        handle.request.path = Path()  # rclpy keeps every goal for 15 minutes
        if handle.is_cancel_requested:
            handle.canceled()
        elif not failure:
            handle.succeed()
        else:
            if hasattr(result, 'error_code'):
                result.error_code = getattr(result, failure.code, result.UNKNOWN)
            if hasattr(result, 'error_msg'):
                result.error_msg = failure.reason
            if failure is not REPLACED:
                self.get_logger().warning(f'aborted: {failure.reason}')
            handle.abort()
        return result

    def _start(self, goal: Goal) -> None:
        path = goal.handle.request.path
        self._stamped = max(self.seconds(), self._stamped + 1e-6)
        path.header.stamp.sec, path.header.stamp.nanosec = stamp(self._stamped)
        goal.stamp = '{}.{:09}'.format(*stamp(self._stamped))
        goal.navigated = self._navigator.is_busy
        goal.give_up_at, goal.failure = time.monotonic() + ANSWER, NO_ANSWER
        self._paths.publish(path)
        if not path.poses:
            self._end(Failure('the path is empty', 'INVALID_PATH'))

    def _end(self, failure: Failure | None) -> None:
        """An empty path stops the vehicle, and lets the same path be driven again later."""
        if self._goal:
            self._paths.publish(Path())
            goal, self._goal = self._goal, None
            goal.ended.set_result(failure)

    def _on_status(self, message: DiagnosticStatus) -> None:
        values, goal = {each.key: each.value for each in message.values}, self._goal
        self._limits.set_max_speed(float(values['max_speed']))
        if goal is None or not goal.stamp or values['path_stamp'] != goal.stamp:
            return
        if message.message == Status.ARRIVED.value:
            self._end(None)
        elif message.message == Status.STOPPED.value:
            code = next((name for name in ERRORS if values['fault'] in ERRORS[name]), 'UNKNOWN')
            goal.stopped_at = min(goal.stopped_at, time.monotonic())
            goal.give_up_at = goal.stopped_at + PATIENCE
            goal.failure = Failure(values['reason'], code)
        else:
            goal.give_up_at = goal.stopped_at = math.inf

    def attend(self) -> float:
        if goal := self._goal:
            wall = time.monotonic()
            if goal.handle.is_cancel_requested or self.closing:
                self._end(Failure('the server is shutting down'))
            elif not goal.stamp and bytes(goal.handle.goal_id.uuid) in self._server.awaited:
                self._start(goal)
            elif wall > goal.give_up_at:
                self._end(goal.failure)
            elif goal.navigated and not self._navigator.is_busy:
                self._end(ABANDONED)
            elif not self.count_publishers('status') and goal.give_up_at == math.inf:
                self._end(NO_ANSWER)
            elif wall > self._fed_at + FEEDBACK:
                self._fed_at = wall
                goal.handle.publish_feedback(self._feedback)
        return WAIT

    def finish(self) -> None:
        topics.flush(self._paths)


def _fill(figures: Any, name: str, sign: Callable[[float], float], message: Float64) -> None:
    setattr(figures, name, min(sign(message.data), LARGEST))
