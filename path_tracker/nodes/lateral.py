"""The lateral controller's node. It answers each odometry message with a command."""

from __future__ import annotations

import math
import time

from path_tracker.errors import InputError
from path_tracker.messages import Command, Plan, State, Status
from path_tracker.nodes import wire
from path_tracker.nodes.controller import CLOSING, PEER_TIMEOUT, SKEW, WATCHDOG, ControllerNode
from path_tracker.nodes.frames import Frames
from path_tracker.nodes.link import Letter, PlanReader
from path_tracker.nodes.steering_sensor import SteeringSensor
from path_tracker.nodes.telemetry import Telemetry
from path_tracker.numerics import clamp
from path_tracker.parameters import LATERAL

LOST = 'longitudinal_controller has stopped answering'
NO_PLAN = 'waiting for longitudinal_controller'
FIRST_WAIT = 1.0  # s; at start, the other node may be in the middle of stopping the vehicle
HANDOVER = 0.5  # s between copies of what the other node needs in order to take over


class LateralNode(ControllerNode):
    def __init__(self) -> None:
        super().__init__(LATERAL)
        self._frames, self._plans, self._telemetry = Frames(self), PlanReader(), Telemetry(self)
        self._plan = Plan(0.0, Status.WAITING, NO_PLAN)
        self._sensor = SteeringSensor(self, self.server.values.steering_sensor)
        self._letter: Letter = {}
        self._fault = ''  # in the last odometry's clock or frame
        self._odometry_at = self._handed_at = -math.inf
        self._odometry_frame, self._wait = '', WATCHDOG
        # It leaves `drive` alone until then, unless a letter says that it is free.
        self._yield_until = time.monotonic() + FIRST_WAIT
        self._lead = 0.0  # of the odometry's stamps over the clock
        self._woke_at = -math.inf

    @property
    def _frame(self) -> str:
        return str(self._letter.get('frame', ''))

    def on_odometry(self, data: bytes) -> None:
        try:
            reading = wire.read_odometry(data)
        except InputError:
            return
        clock, parameters = self.seconds(), self.server.values
        if not reading.stamp:
            reading = reading._replace(stamp=clock)
        if self.failed or 0 < reading.stamp - self._odometry_at < 0.75 / parameters.output.max_rate:
            return
        advanced = reading.stamp != self._odometry_at
        self._odometry_at, self._odometry_frame = reading.stamp, reading.frame_id.lstrip('/')
        self._lead = max(
            reading.stamp - clock, 0.0
        )  # /clock may tick less often than odometry comes
        now = clock + self._lead
        state = self._frames.state(reading, self._frame, parameters.odometry, now)
        self._fault = self._frames.fault
        if state:
            state.steering_angle = self._sensor.take(clock)
        if advanced and abs(reading.stamp - clock) > SKEW:
            self._fault = (
                f'odometry is stamped {"ahead of" if reading.stamp > clock else "behind"} this '
                "node's clock: check use_sim_time, and that the computers' clocks agree"
            )
            state = None
        self._step(state, now)
        self._wait = clamp(1.6 * self.lateral.monitor.period, WATCHDOG, 0.07)

    def on_letter(self, letter: Letter) -> None:
        plan = self._plans.read(letter)
        if letter['frame'] != self._frame:
            self.lateral.estimator.restart_clock()  # the pose that it holds is in the wrong frame
        if 'estimates' in letter and not self._letter:
            self.lateral.estimator.adopt(letter['estimates'])
        self._letter = letter
        if plan and plan.time >= self._woke_at:
            self._plan = plan
        if letter['driving']:
            self._yield_until = time.monotonic() + 2 * PEER_TIMEOUT
            self.sent = Command(letter['sent'][0], letter['sent'][1], 0.0, Status.STOPPED)
        elif letter['plan'][0] >= self._woke_at:
            self._yield_until = -math.inf

    def attend(self) -> float:
        if time.monotonic() >= self.stepped_at + self._wait:
            self.guarded(self._watch)(None)
            self.stepped_at, self._wait = time.monotonic(), WATCHDOG
        return self.stepped_at + self._wait - time.monotonic()

    def _watch(self, _: None) -> None:
        if not self.failed:
            self._step(None, self.seconds() + self._lead)
        elif self.seconds() > self.heard_at + 1.5 * PEER_TIMEOUT:  # nobody has taken over
            self.brake_blind(time.monotonic() - self.stepped_at)

    def _step(self, state: State | None, now: float) -> None:
        lateral, began = self.lateral, time.monotonic()
        hung = 0.9 * PEER_TIMEOUT < now - lateral.clock.now < math.inf
        if hung:  # it may have been relieved meanwhile
            self._yield_until, self._woke_at = began + PEER_TIMEOUT, now
            self._plan = self._plan._replace(status=Status.WAITING, reason=NO_PLAN)
        lost = LOST if self._letter and self.peer_is_silent(self.seconds()) else ''
        lateral.observe(state, now, CLOSING if self.closing else self._fault or lost)
        if lateral.clock.was_reset:
            self._frames.clear()
            self._woke_at = self._handed_at = -math.inf
        if began < self._yield_until:
            lateral.estimator.record(lateral.clock.now, self.sent.steering_angle, self.sent.speed)
            self.withdraw_status()
            self._report(now)
        else:
            command = lateral.command(self._plan)
            self.write(command, now)
            seconds = time.monotonic() - began
            self._report(now)
            self.announce(command, self._letter.get('path_stamp', ''))
            self._telemetry.show(
                lateral, self._plan, command, self._frame or self._odometry_frame, seconds
            )
        self.stepped_at = began

    def _report(self, now: float) -> None:
        lateral = self.lateral
        letter = {
            'report': lateral.report(lateral.clock.period),
            'sent': self.sent[:2],
            'idle': self.sent.idle,
            'frame': self._frame,
            'track_name': self._plans.held,
            'memory': self._letter.get('memory'),
        }
        if now > self._handed_at + HANDOVER:
            self._handed_at = now
            letter['handover'] = (
                lateral.estimator.estimates(),
                self._frames.correction,
                self._frames.mount,
            )
        self.link.send(letter)
