"""The passive mode's node. It has no publisher of commands, so it cannot move the vehicle."""

from __future__ import annotations

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry, Path
from std_msgs.msg import String
from std_srvs.srv import SetBool

from path_tracker.analysis.checkup import Outcome
from path_tracker.analysis.watch import Watch
from path_tracker.errors import InputError
from path_tracker.formats.calibration import to_text
from path_tracker.formats.ros import wire
from path_tracker.formats.ros.controls import overhear
from path_tracker.messages import Command, Status
from path_tracker.nodes import drive, topics
from path_tracker.nodes.base import Program
from path_tracker.nodes.executor import OrderlyExecutor
from path_tracker.nodes.frames import UNHEARD, Frames
from path_tracker.nodes.keeper import Keeper
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.nodes.status import StatusPublisher, stamped
from path_tracker.nodes.steering_sensor import SteeringSensor
from path_tracker.nodes.telemetry import Announcer, estimate_values
from path_tracker.parameters import Parameters

REVIEW = 1.0  # s between checks
REFUSAL = 'it only watches: launch it again without passive:=true'


class ObserverNode(Program):
    executor_kind = OrderlyExecutor  # a command that is dated late would be learned as a fault

    def __init__(self) -> None:
        super().__init__('observer')
        self._server = ParameterServer(self, Parameters, self._configure)
        parameters = self._server.values
        self._watch, self._frames = Watch(parameters), Frames(self)
        self._keeper = Keeper(self, self._watch.observer.estimator)
        self._sensor = SteeringSensor(self, parameters.steering_sensor)
        self._status, self._announcer = StatusPublisher(self), Announcer(self, parameters)
        self._verdict = topics.publisher(self, String, 'verdict', topics.LATCHED)
        self._learned = topics.publisher(self, String, 'tracking/learned')
        self._diagnostics = topics.publisher(self, DiagnosticArray, '/diagnostics')
        queue = topics.BEST_EFFORT_BACKLOG
        topics.subscribe(self, Odometry, 'odom', self._on_odometry, queue, raw=True)
        topics.subscribe(self, drive.TYPES[parameters.output.type], 'drive', self._on_drive, queue)
        self.take_orders(Path, 'path', self._on_path)
        self.create_service(SetBool, 'enable', self._on_enable)
        self._path_frame, self._due, self._notes = '', time.monotonic(), 0

    def _configure(self, parameters: Parameters) -> None:
        self._watch.configure(parameters)
        self._announcer.announce(parameters)

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        response.success, response.message = not request.data, REFUSAL
        return response

    def _on_path(self, data: bytes, latched: bool) -> None:
        """Only its frame matters: the pose has to be found there."""
        try:
            frame, count = wire.read_path_head(data)
        except InputError:
            return
        self._path_frame = frame.lstrip('/') if count else self._path_frame

    def _on_drive(self, message: Any) -> None:
        command = overhear(message, self._server.values, self._watch.steering)
        self._watch.command(self.heard_at(), *command)

    def _on_odometry(self, data: bytes) -> None:
        try:
            reading = wire.read_odometry(data)
        except InputError:
            return
        watch, frames, now = self._watch, self._frames, self.heard_at()
        watch.unstamped, reading = not reading.stamp, reading._replace(stamp=reading.stamp or now)
        if watch.is_too_soon(reading.stamp):
            return
        frame = frames.transforms.tree.ground(reading, self._path_frame, frames.transforms.static)
        state = frames.state(reading, frame, self._server.values.odometry, self.seconds())
        watch.set_frame(frame, frames.stop)
        if state:
            state.position_std = None if frames.corrected else state.position_std
            state.steering_angle = self._sensor.take(now)
            watch.observe(state, now)

    def attend(self) -> float:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + REVIEW
            self._review()
            self._keeper.attend(self._watch.is_sound)
        return min(self._due - time.monotonic(), 0.1)

    def _review(self) -> None:
        watch, logger, observer = self._watch, self.get_logger(), self._watch.observer
        if self._frames.stop is UNHEARD and not self._frames.transforms.is_discovering:
            watch.frame_stop = None  # no reading has come since that wait ended
        for verdict in watch.review():
            if verdict.outcome in (Outcome.WRONG, Outcome.DOUBTFUL):
                logger.warning(str(verdict))
            elif verdict.outcome is Outcome.AGREES:
                logger.info(str(verdict))
        notes, self._notes = observer.notes[self._notes :], len(observer.notes)
        command = Command(0.0, 0.0, 0.0, Status.WAITING, f'passive: {watch.summary}', notes=notes)
        self._status.announce(command, '', 0.0)
        self._verdict.publish(String(data='\n'.join([watch.summary, *map(str, watch.verdicts)])))
        self._learned.publish(String(data=to_text(observer.estimates, observer.parameters.vehicle)))
        values: dict[str, object] = {each.subject: each.outcome.value for each in watch.verdicts}
        values |= {'calibration': self._keeper.state, **estimate_values(observer.estimates)}
        self._diagnostics.publish(stamped(self.get_namespace(), command, values, self.seconds()))

    def finish(self) -> None:
        watch = self._watch
        watch.review()
        self._keeper.finish(watch.is_sound)
        unsaved = self._server.values.learning.file and not watch.is_sound
        lines = [f'verdict: {watch.summary}', *map(str, watch.verdicts)]
        self.get_logger().info(
            '\n  '.join(lines + ['Nothing is saved until everything agrees.'] * bool(unsaved))
        )
