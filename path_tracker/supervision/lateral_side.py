"""The lateral controller's side of the failover."""

from __future__ import annotations

import math

from path_tracker.faults import Fault, Stop
from path_tracker.formats.ros.poses import Pose
from path_tracker.messages import Command, Plan, State, Status
from path_tracker.parameters import LATERAL, Parameters
from path_tracker.supervision.failover import CLOSING, LEASE, NO_PLAN, TAKEOVER, Role, Side
from path_tracker.supervision.link import Backup, Handover, PlanPacket, ReportPacket

FIRST_WAIT = 1.0  # s; at start, the other side may be in the middle of stopping the vehicle
HANDOVER = 0.5  # s between copies of what the other side needs in order to take over
RELAYING = 1.0  # s for which a speed limit is repeated to the other side


class LateralSide(Side):
    """It writes `drive` unless the other side has taken over. Each step is `step`, then `packet`."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(LATERAL, parameters)
        self.plan = Plan(-math.inf, Status.WAITING, NO_PLAN)
        self.frame = self.path_stamp = ''
        self._patience = FIRST_WAIT  # s left, while it does not write
        self._track, self._has_written = 0, False
        self._backup: Backup | None = None
        self._limit = math.inf, -math.inf  # the last outside limit, and when it came
        self._relayed: tuple[float, float] | None = None
        self._handed_at = -math.inf
        self._told = 0, self._limit  # the path and the limit, at the last packet

    @property
    def _has_lease(self) -> bool:
        return 0 <= self.pilot.clock.now - self.plan.time <= LEASE

    def receive(self, packet: PlanPacket) -> None:
        """Call this after `shared.merge`."""
        if packet.has_taken_over:
            self.role, self._patience = Role.STANDING_BY, TAKEOVER
            self.plan = self.plan._replace(time=-math.inf)
        if packet.has_taken_over or (self.role is Role.LISTENING and not self._backup):
            self.sent = packet.sent
            self.pilot.stand_by(self.sent.steering, self.sent.speed)
        if not self.shared.linked:
            return
        if packet.estimates and not self._backup:
            self.pilot.estimator.adopt(packet.estimates)
        if packet.backup.frame != self.frame:
            self.pilot.forget_pose()
            self.plan, self._track = self.plan._replace(track=None), 0
        self._backup, self.frame = packet.backup, packet.backup.frame
        if not packet.has_taken_over and (packet.plan.track or packet.track in (0, self._track)):
            track = packet.plan.track or (self.plan.track if packet.track else None)
            self.plan, self._track = packet.plan._replace(track=track), packet.track
            self.path_stamp = packet.path_stamp

    def take_speed_limit(self, limit: float, latched: bool, now: float) -> None:
        """Keep a limit for the other side, in case it is not there to hear it, or hears it again."""
        if self._is_new_limit(limit, self._limit[0], latched, now) and limit >= 0:
            self._limit = limit, now
            self._relayed = None if latched else self._limit  # a latched one may be old

    def step(self, state: State | None, now: float, stop: Stop | None = None) -> Command | None:
        """Return the command to send, or None if that is not this side's job."""
        pilot = self.pilot
        hung = LEASE < abs(now - pilot.clock.now) < math.inf  # the other may have taken over
        pilot.observe(state, now)
        if hung:
            self.role, self._patience = Role.LISTENING, max(self._patience, LEASE)
        else:
            self._patience -= pilot.clock.elapsed
        if self._has_lease or self._patience <= 0:
            self.role, self._patience = Role.WRITING, 0.0
        if self.role is Role.WRITING and self._backup and not self._has_lease:
            stop = stop or Fault.LONGITUDINAL_LOST.stop()
        pilot.stop = CLOSING if self.closing else stop or pilot.stop
        if self.role is Role.WRITING:
            self._has_written = True
            return self._send(pilot.command(self.plan))
        pilot.stand_by(self.sent.steering, self.sent.speed)
        return None

    def packet(
        self, correction: Pose | None = None, mount: Pose | None = None
    ) -> ReportPacket | None:
        """Return None while the plan serves, and the other side has no order to catch up with."""
        pilot, handover, backup = self.pilot, None, None
        orders = self.shared.path_name, self._limit
        has_news, self._told = orders != self._told, orders
        if self.role is Role.WRITING and not (has_news or pilot.needs_plan(self.plan)):
            return None
        full = not (self._backup and (self._has_lease or self.role is Role.STANDING_BY))
        if full and (backup := self._backup) and self._limit[1] > self.plan.time - LEASE:
            limit = min(backup.memory.speed_limit, self._limit[0])
            backup = backup._replace(memory=backup.memory._replace(speed_limit=limit))
        if self._backup and abs(pilot.clock.now - self._handed_at) > HANDOVER:
            self._handed_at = pilot.clock.now
            handover = Handover(pilot.estimator.estimates(), correction, mount)
        report, holdings = pilot.report(pilot.clock.period), self.shared.holdings(full)
        sent = self.sent if self._backup or self._has_written else None
        if self._relayed and abs(pilot.clock.now - self._relayed[1]) > RELAYING:
            self._relayed = None
        extras = backup, handover, self._relayed
        return ReportPacket(report, holdings, sent, self.frame, self._track, *extras)

    def fail(self) -> None:
        """Fall silent after an unexpected error, so that the other side takes over."""
        self.role, self._patience = Role.LISTENING, 1.5 * TAKEOVER

    def limp(self, dt: float) -> Command | None:
        """Step after `fail`: brake blind, unless the other side has taken over."""
        self._patience -= dt
        if self._patience > 0:
            return None
        self.role = Role.WRITING
        return self._send(self.pilot.brake_blind(CLOSING, dt))
