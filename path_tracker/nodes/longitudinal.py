"""The longitudinal controller's node. It answers each report with a plan, and stands by to steer."""

from __future__ import annotations

import contextlib
import math
import time

from std_msgs.msg import Float64, Int32
from std_srvs.srv import SetBool, Trigger

from path_tracker.clock import SKEW
from path_tracker.errors import InputError
from path_tracker.formats.ros import wire
from path_tracker.formats.ros.poses import to_state
from path_tracker.messages import State
from path_tracker.nodes import topics
from path_tracker.nodes.controller import WATCHDOG, ControllerNode
from path_tracker.nodes.intake import Intake
from path_tracker.parameters import LONGITUDINAL, Parameters
from path_tracker.supervision.failover import Role
from path_tracker.supervision.link import ReportPacket, decode
from path_tracker.supervision.longitudinal_side import LongitudinalSide

IDLE = 0.1  # s between looks at the clock, while reports do not bring them
LONELY = 3.0  # s after which it says that the other node is missing


class LongitudinalNode(ControllerNode[LongitudinalSide]):
    def __init__(self) -> None:
        super().__init__(LONGITUDINAL, LongitudinalSide)
        self._intake = Intake(self, self.side)
        self._lonely_at = time.monotonic() + LONELY
        self.create_service(SetBool, 'enable', self._on_enable)
        self.create_service(Trigger, 'release', self._on_release)
        topics.subscribe(self, Int32, 'resume_from', self._on_resume)
        topics.subscribe(
            self, Float64, topics.PLANNER_LIMIT, self._on_planner_limit, topics.LATCHED
        )

    def configure(self, parameters: Parameters) -> None:
        before = self.server.values
        remake = before.shape != parameters.shape or (
            before.path.speed_from_z != parameters.path.speed_from_z
        )
        if remake and not self.server.adopting:
            self._intake.check(parameters)
        super().configure(parameters)
        self.side.path_due |= remake

    def on_new_path(self) -> None:
        self._intake.note_path()
        self._intake.attend(self.seconds())

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self.side.navigator.enable(request.data)
        self.guarded(self._answer_again)()
        response.success, response.message = True, 'enabled' if request.data else 'paused'
        return response

    def _on_release(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self.side.navigator.mission.release()
        response.message = 'released' if response.success else 'the vehicle is not at a hold'
        self.guarded(self._answer_again)()
        return response

    def _on_resume(self, message: Int32) -> None:
        self.side.resume_from = message.data
        self.guarded(self._answer_again)()

    def _on_planner_limit(self, message: Float64) -> None:
        self.side.navigator.mission.planner_limit = message.data
        self.guarded(self._answer_again)()

    def on_speed_limit(self, data: bytes, latched: bool) -> None:
        super().on_speed_limit(data, latched)
        self.guarded(self._answer_again)()

    def _answer_again(self) -> None:
        now = self.seconds()
        self.send(self.side.answer(now), now)

    def on_packet(self, text: str) -> None:
        packet, now, side = decode(ReportPacket, text), self.seconds(), self.side
        self.merge(packet.holdings)
        self._intake.attend(now)
        self.send(side.receive(packet, now), now)
        if side.role is Role.STANDING_BY:
            self.status.withdraw()
        while side.navigator.notes:
            self.get_logger().warning(side.navigator.notes.pop())

    def on_failure(self) -> None:
        self.side.failed = True

    def attend(self) -> float:
        side, wall = self.side, time.monotonic()
        if wall > self._lonely_at and not side.shared.linked:
            self._lonely_at = math.inf
            self.get_logger().info('waiting for lateral_controller')
        left = side.watch(self.seconds())
        if side.role is not Role.WRITING:
            return min(left, IDLE) if left > 0 else IDLE
        if wall > self.stepped_at + 1.5 * WATCHDOG:
            self.guarded(self._stand_in)(None)
        return WATCHDOG

    def on_odometry(self, data: bytes) -> None:
        self._intake.odometry = data
        if self.side.role is Role.WRITING:
            _, correction, mount = self.side.handover
            with contextlib.suppress(InputError):
                self._stand_in(to_state(wire.read_odometry(data), correction, mount))

    def _stand_in(self, state: State | None) -> None:
        side, now, self.stepped_at = self.side, self.seconds(), time.monotonic()
        if state and (not state.time or abs(state.time - now) < SKEW):
            state.time = state.time or now
            now = max(now, state.time)
        if command := side.step(state, now):
            self.write(command, now)
            self.send(side.packet(), now)
            if not self.closing:
                self.status.announce(command, side.path_stamp, self.server.values.limits.max_speed)
