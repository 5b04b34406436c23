"""The lateral controller's node. It answers each odometry message with a command."""

from __future__ import annotations

import math
import time

from path_tracker.clock import SKEW
from path_tracker.errors import InputError
from path_tracker.faults import Fault, Stop
from path_tracker.formats.ros import wire
from path_tracker.messages import State
from path_tracker.nodes.controller import WATCHDOG, ControllerNode
from path_tracker.nodes.frames import Frames
from path_tracker.nodes.keeper import Keeper
from path_tracker.nodes.steering_sensor import SteeringSensor
from path_tracker.nodes.telemetry import Announcer, Telemetry
from path_tracker.numerics import clamp
from path_tracker.parameters import LATERAL, Parameters
from path_tracker.supervision.lateral_side import LateralSide
from path_tracker.supervision.link import PlanPacket, decode

# Periods of the odometry, and s at most, before a step is made without it.
OVERDUE, LONGEST_WAIT = 1.6, 0.07


class LateralNode(ControllerNode[LateralSide]):
    def __init__(self) -> None:
        super().__init__(LATERAL, LateralSide)
        self._keeper = Keeper(self, self.side.pilot.estimator)
        self._frames, self._telemetry = Frames(self), Telemetry(self, self._keeper)
        self._announcer = Announcer(self, self.server.values)
        self._sensor = SteeringSensor(self, self.server.values.steering_sensor)
        self._stop: Stop | None = None  # for the last odometry's clock or frame
        self._odometry_at, self._odometry_frame, self._wait = -math.inf, '', WATCHDOG
        self._lead = 0.0  # of the odometry's stamps over /clock, which may tick less often

    def configure(self, parameters: Parameters) -> None:
        super().configure(parameters)
        self._announcer.announce(parameters)

    def on_odometry(self, data: bytes) -> None:
        try:
            reading = wire.read_odometry(data)
        except InputError:
            return
        clock, parameters = self.seconds(), self.server.values
        if not reading.stamp:
            reading = reading._replace(stamp=clock)
        if self.failed or parameters.output.is_too_soon(reading.stamp - self._odometry_at):
            return
        advanced = reading.stamp != self._odometry_at
        self._odometry_at, self._odometry_frame = reading.stamp, reading.frame_id.lstrip('/')
        self._lead = max(reading.stamp - clock, 0.0)
        now = clock + self._lead
        state = self._frames.state(reading, self.side.frame, parameters.odometry, now)
        self._stop = self._frames.stop
        self.side.pilot.monitor.covariance.corrected = self._frames.corrected
        if state:
            state.steering_angle = self._sensor.take(clock)
        if advanced and abs(reading.stamp - clock) > SKEW:
            self._stop = Fault.WRONG_CLOCK.stop('ahead of' if reading.stamp > clock else 'behind')
            state = None
        self._step(state, now)
        self._wait = clamp(OVERDUE * self.side.pilot.monitor.period, WATCHDOG, LONGEST_WAIT)

    def on_packet(self, text: str) -> None:
        packet = decode(PlanPacket, text)
        self.merge(packet.holdings)
        self.side.receive(packet)

    def on_failure(self) -> None:
        self.side.fail()

    def finish(self) -> None:
        super().finish()
        self._keeper.finish(not self.failed)

    def attend(self) -> float:
        self._keeper.attend(not self.failed)
        if time.monotonic() >= self.stepped_at + self._wait:
            self.guarded(self._watch)()
            self.stepped_at, self._wait = time.monotonic(), WATCHDOG
        return self.stepped_at + self._wait - time.monotonic()

    def _watch(self) -> None:
        if self.failed:
            self.write(self.side.limp(time.monotonic() - self.stepped_at), self.seconds())
        else:
            self._step(None, self.seconds() + self._lead)

    def _step(self, state: State | None, now: float) -> None:
        side, frames, self.stepped_at = self.side, self._frames, time.monotonic()
        command = side.step(state, now, self._stop)
        self.write(command, now)
        seconds = time.monotonic() - self.stepped_at
        self.send(side.packet(frames.correction, frames.mount), now)
        if side.pilot.clock.was_reset:
            frames.restart_clock()
        if command:
            self.status.announce(command, side.path_stamp, self.server.values.limits.max_speed)
            frame = side.frame or self._odometry_frame
            self._telemetry.show(side.pilot, side.plan, command, frame, seconds)
            self._telemetry.show_progress(command, side.plan.time, side.path_stamp)
        else:
            self.status.withdraw()
