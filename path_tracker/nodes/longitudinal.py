"""The longitudinal controller's node. It answers each report with a plan, and stands by to steer."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from rclpy.serialization import deserialize_message
from std_msgs.msg import Float64
from std_srvs.srv import SetBool

from path_tracker.errors import InputError
from path_tracker.lateral.controller import LateralController
from path_tracker.longitudinal.controller import LongitudinalController
from path_tracker.longitudinal.mission import Memory
from path_tracker.messages import Command, Estimates, Plan, Report, State, Status
from path_tracker.nodes import topics, wire
from path_tracker.nodes.controller import CLOSING, PEER_TIMEOUT, SKEW, WATCHDOG, ControllerNode
from path_tracker.nodes.frames import Pose, to_state
from path_tracker.nodes.intake import Intake, prepare
from path_tracker.nodes.link import Letter, PlanWriter
from path_tracker.parameters import LONGITUDINAL, Parameters

RELIEVED = 'lateral_controller has stopped answering'


class LongitudinalNode(ControllerNode):
    def __init__(self) -> None:
        super().__init__(LONGITUDINAL)
        self._controller = LongitudinalController(self.server.values)
        self._intake, self._plans = Intake(self._controller), PlanWriter()
        self._frame = self._path_stamp = ''
        self._report: Report | None = None
        self._handover: tuple[Estimates, Pose | None, Pose | None] = {}, None, None
        self._relief = False  # this node writes `drive`
        self._attended_at = self.seconds()
        self._lonely_at = time.monotonic() + 3
        self.create_service(SetBool, 'enable', self._on_enable)
        topics.subscribe_to_all(self, Float64, 'speed_limit', self._on_speed_limit)

    def configure(self, parameters: Parameters) -> None:
        before, path = self._controller.parameters, self.link.path
        remake = (before.shape, before.path.speed_from_z) != (
            parameters.shape,
            parameters.path.speed_from_z,
        )
        if path and remake and self._controller.mission.route and not self.server.adopting:
            route = prepare(path, self._controller, parameters).route
            if isinstance(route, InputError):
                raise route
        super().configure(parameters)
        self._controller.parameters = parameters
        if path and remake:
            self._intake.submit(path)

    def on_path(self, data: bytes) -> None:
        self._intake.submit(data)

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._controller.mission.enable(request.data)
        response.success, response.message = True, 'enabled' if request.data else 'paused'
        return response

    def _on_speed_limit(self, data: bytes) -> None:
        try:
            self._controller.set_speed_limit(deserialize_message(data, Float64).data)
        except InputError as error:
            self.get_logger().warning(str(error), throttle_duration_sec=5)

    def on_letter(self, letter: Letter) -> None:
        report, first = Report(*letter['report']), self._report is None
        self._report, self._handover = report, letter.get('handover') or self._handover
        if (
            self._relief
            and not self.sent.speed
            and not letter['sent'][1]  # or it would brake from its speed before a hang
            and abs(report.speed) < 0.1 + 5 * report.position_noise
        ):
            self._relief = False
            self.withdraw_status()
        if not self._relief:
            self.sent = Command(
                letter['sent'][0], letter['sent'][1], 0.0, Status.TRACKING, idle=letter['idle']
            )
        if self.failed:
            return
        if first and letter['memory']:
            self._frame = letter['frame']
            limit = self._controller.mission.speed_limit  # a latched one may have come already
            memory = Memory(*letter['memory'])
            self._controller.mission.recall(
                memory._replace(speed_limit=min(limit, memory.speed_limit))
            )
        if not self._relief:
            self._answer(self._plan(report, letter['frame']), letter['track_name'])

    def _answer(self, plan: Plan, held_track: int) -> None:
        answer = self._plans.write(plan, held_track)
        answer.update(
            frame=self._frame,
            path_stamp=self._path_stamp,
            driving=self._relief,
            sent=self.sent[:2],
            memory=self._controller.mission.memory(),
        )
        if self._relief:  # for a lateral controller that has been restarted
            answer['estimates'] = self.lateral.estimator.estimates()
        self.link.send(answer)

    def _plan(self, report: Report, frame: str) -> Plan:
        controller = self._controller
        if arrival := self._intake.collect():
            self._path_stamp = arrival.stamp
            if arrival.frame not in (None, self._frame):
                self._frame, controller.mission.progress = arrival.frame or '', None
                controller.mission.rejoin()
            if isinstance(arrival.route, InputError):
                controller.mission.refuse(str(arrival.route))
            else:
                controller.set_route(arrival.route)
        while controller.notes:
            self.get_logger().warning(controller.notes.pop())
        if frame != self._frame:
            report = report._replace(
                located=False, fault=f'waiting for odometry in the frame {self._frame}'
            )
        hold = ''
        if self.closing:
            hold = CLOSING
        elif abs(report.time - self.heard_at) > SKEW:
            hold = "the two controllers' clocks differ: check use_sim_time"
        elif self._intake.overdue:
            hold = 'waiting for a long path to be prepared'
        return controller.step(report, hold)

    def attend(self) -> float:
        now, wall = self.seconds(), time.monotonic()
        if now - self._attended_at > PEER_TIMEOUT and not self._relief:
            self.heard_at = now  # it was this node that hung, or the clock that jumped
        self._attended_at = now
        if self._report is None:
            if wall > self._lonely_at:
                self._lonely_at = math.inf
                self.get_logger().info('waiting for lateral_controller')
        elif not self._relief and self.peer_is_silent(now):
            self.guarded(self._take_over)(None)
        elif self._relief and wall > self.stepped_at + 1.5 * WATCHDOG:
            self.guarded(self._stand_in)(None)
        return WATCHDOG if self._relief else 2 * WATCHDOG

    def _take_over(self, _: None) -> None:
        """Start a lateral controller from where the other node left off."""
        self._relief, self.stepped_at = True, time.monotonic() - WATCHDOG
        self.lateral = lateral = LateralController(self.server.values)
        if self._handover[0]:
            lateral.estimator.adopt(self._handover[0])
        lateral.estimator.hold(self.sent.steering_angle, self.sent.speed)
        lateral.monitor.heard = True
        self._stand_in(None)

    def on_odometry(self, data: bytes) -> None:
        if self._relief and self._report:
            _, correction, mount = self._handover
            state = to_state(wire.read_odometry(data), correction, mount)
            if self.lateral.estimator.time == -math.inf:  # its twist is not yet known to be right
                state = replace(state, speed=self._report.speed)
            self._stand_in(state)

    def _stand_in(self, state: State | None) -> None:
        now, elapsed = self.seconds(), time.monotonic() - self.stepped_at
        self.stepped_at += elapsed
        if self.failed:
            self.brake_blind(elapsed)
            self._answer(Plan(now, Status.STOPPED, RELIEVED), 0)
            return
        if state and (not state.time or abs(state.time - now) < SKEW):
            state.time = state.time or now
            now = max(now, state.time)
        self.lateral.observe(state, now, RELIEVED)
        plan = self._controller.step(self.lateral.report())
        self.write(self.lateral.command(plan), now)
        self._answer(plan._replace(track=None), 0)
        if not self.closing:
            self.announce(self.sent, self._path_stamp)

    def finish(self) -> None:
        if self._relief or self.sent.speed:
            super().finish()
