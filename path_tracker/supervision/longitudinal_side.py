"""The longitudinal controller's side of the failover."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from path_tracker.clock import SKEW
from path_tracker.errors import InputError
from path_tracker.faults import Fault, Stop
from path_tracker.messages import Command, Plan, State, Status
from path_tracker.parameters import LONGITUDINAL, Parameters
from path_tracker.path.route import Route
from path_tracker.supervision import link
from path_tracker.supervision.failover import CLOSING, LEASE, NO_PLAN, TAKEOVER, Role, Side
from path_tracker.supervision.link import Anchor, Backup, Handover, PlanPacket, ReportPacket
from path_tracker.supervision.navigator import Navigator
from path_tracker.supervision.pilot import Pilot

PREPARING = 0.25  # s for which the vehicle may go on along a path that has been replaced
CATCHING_UP = Stop('waiting for both controllers to have the path')
NO_CLOCK = Stop('waiting for longitudinal_controller to hear /clock, as use_sim_time tells it to')
LONG_PATH = Stop('waiting for a long path to be prepared')


class Arrival(NamedTuple):
    """A path that has been prepared."""

    route: Route | InputError
    frame: str | None = None  # None if the path has no points
    stamp: str = ''


class LongitudinalSide(Side):
    """It answers each report with a plan, and writes `drive` while the reports are missing."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(LONGITUDINAL, parameters)
        self.navigator = Navigator(parameters)
        self.frame = self.path_stamp = ''
        self.anchor: Anchor | None = None
        self.handover = Handover({}, None, None)
        self.failed = False  # after an unexpected error it only brakes blind
        self.path_due = False  # `shared.path` has yet to be prepared
        self.resume_from: int | None = None  # a waypoint, until the path that it means is ready
        self._fresh = False  # that path shows that its planner is alive
        self._preparing_since = math.inf
        self._caught_up = False  # with the other side, since this one started
        self._last: ReportPacket | None = None
        self._heard_at = self._awake_at = self._limited_at = -math.inf
        self._excused = False  # the present silence has been put down to a hang of this side
        self._plan = Plan(-math.inf, Status.WAITING, NO_PLAN)
        self._track = self._plan.track, 0

    def configure(self, parameters: Parameters, adopted: bool = False) -> None:
        super().configure(parameters, adopted)
        self.navigator.parameters = parameters

    @property
    def has_recalled(self) -> bool:
        """Whether it has had from the other side whatever that kept for it."""
        return self._last is not None

    def take_speed_limit(self, limit: float, latched: bool, now: float) -> None:
        mission = self.navigator.mission
        if self._is_new_limit(limit, mission.speed_limit, latched, now):
            self._limited_at = now
            mission.set_speed_limit(limit)

    def _take_relayed_limit(self, limit: float, heard_at: float) -> None:
        """A publisher that sends once may have found only the other side by then."""
        mission = self.navigator.mission
        if limit < mission.speed_limit and heard_at > self._limited_at + LEASE:
            mission.set_speed_limit(limit)

    def note_path(self) -> None:
        """`shared.path` has come, whether or not it differs from the last."""
        self.path_due, self._fresh = True, self._caught_up or not self.shared.offered

    def start_preparing(self, now: float) -> bytes | None:
        """Return the path to make an Arrival from, if there is one and the last is done."""
        if not (self.path_due and self._last and self._preparing_since == math.inf):
            return None
        self.path_due, self._preparing_since = False, now if self.shared.path else math.inf
        return self.shared.path

    def arrive(self, arrival: Arrival) -> None:
        self._preparing_since, self.path_stamp = math.inf, arrival.stamp
        if self._fresh:
            self.navigator.mission.hear_planner()
            self._fresh = self.path_due
        if arrival.frame is not None and arrival.frame != self.frame:
            self.frame = arrival.frame
            self.navigator.mission.change_frame()
        if isinstance(arrival.route, InputError):
            self.navigator.mission.refuse(str(arrival.route))
        else:
            self.navigator.set_route(arrival.route)

    def receive(self, packet: ReportPacket, now: float) -> PlanPacket | None:
        """Call this after `shared.merge`."""
        self._wake(now)
        if not self.shared.linked:
            return None
        if self._last is None and packet.backup:
            self._recall(packet.backup)
        if self._last and self._last.sent and packet.sent is None:  # it has been restarted
            self._keep_distrust(self._last.report.stop)
        self._last, self._heard_at, self._excused = packet, now, False
        self.handover = packet.handover or self.handover
        if packet.limit:
            self._take_relayed_limit(*packet.limit)
        if self.role is Role.WRITING:
            # The other side has to know of the stop, or it would brake from its speed before a hang.
            knows = packet.sent and not packet.sent.speed
            if self.sent.speed or not knows or not packet.report.may_shift:
                return None
            self.pilot = Pilot(self.pilot.parameters)
        self.role, self.sent = Role.STANDING_BY, packet.sent or self.sent
        return self.answer(now)

    def _keep_distrust(self, stop: Stop | None) -> None:
        """A restarted lateral side would believe the odometry that the last one had caught out."""
        if stop and stop.fault in (Fault.POSE_FROZEN, Fault.HEADING_JUMPED, Fault.POSE_UNCERTAIN):
            self.navigator.mission.halt(Fault.RESTARTED_BLIND.stop(stop.reason))

    def _recall(self, backup: Backup) -> None:
        """The lower of the two speed limits holds, and so does a call to `enable` since the start."""
        navigator, memory = self.navigator, backup.memory
        limit = min(navigator.mission.speed_limit, memory.speed_limit)
        enabled = navigator.mission.enabled
        navigator.mission.recall(memory._replace(speed_limit=limit))
        navigator.active_at, navigator.under_way, self.frame, self.anchor = backup[1:]
        self._fresh &= not self.shared.was_latched
        if navigator.ordered:
            navigator.enable(enabled)

    def answer(self, now: float) -> PlanPacket | None:
        """Answer the last report. Do so again after an order, so that it acts on the next command."""
        if self.role is not Role.STANDING_BY or self.failed or not self._last:
            return None
        report = self._last.report
        if self._last.frame != self.frame:
            waiting = Stop(f'waiting for odometry in the frame {self.frame}')
            report = report._replace(located=False, stop=waiting)
        hold = self._hold(now)
        if self.resume_from is not None and self._caught_up and not self._is_busy:
            waypoint, self.resume_from = self.resume_from, None
            try:
                self.navigator.mission.resume_from(waypoint)
            except InputError as error:
                self.navigator.notes.append(str(error))
        self._plan = self.navigator.step(report, hold)
        if self._is_busy:  # the path is taken up with the next report
            self._plan = self._plan._replace(life=0.0)
        return self.packet()

    @property
    def _is_busy(self) -> bool:
        return self.path_due or self._preparing_since < math.inf

    def _hold(self, now: float) -> Stop | None:
        assert self._last
        self._caught_up |= not (self._is_busy or self.shared.behind)
        if self.closing:
            return CLOSING
        if abs(self._last.report.time - self._heard_at) > SKEW:
            return Fault.CLOCKS_DIFFER.stop() if now else NO_CLOCK
        if now > self._preparing_since + PREPARING:
            return LONG_PATH
        return None if self._caught_up else CATCHING_UP

    def packet(self) -> PlanPacket:
        assert self._last
        plan, navigator, full = self._plan, self.navigator, self._last.holdings.latched is not None
        if plan.track is not self._track[0]:
            self._track = plan.track, link.name_of(plan.track)
        has_taken_over = self.role is Role.WRITING
        if has_taken_over or self._last.track == self._track[1]:
            plan = plan._replace(track=None)
        standing = navigator.active_at, navigator.under_way
        backup = Backup(navigator.mission.memory(), *standing, self.frame, self.anchor)
        estimates = self.handover.estimates if full else None
        holdings = self.shared.holdings(full)
        return PlanPacket(
            plan,
            holdings,
            self.sent,
            has_taken_over,
            self._track[1],
            self.path_stamp,
            backup,
            estimates,
        )

    def _wake(self, now: float) -> None:
        """After a hang or a jump of the clock, listen first. But do not put a takeover off for ever."""
        if abs(now - self._awake_at) > LEASE and not self._excused:
            self.role, self._heard_at, self._excused = Role.LISTENING, now, True
        self._awake_at, self._heard_at = now, min(self._heard_at, now)

    def watch(self, now: float) -> float:
        """Take over if the other side is silent. Return how long that may yet be."""
        self._wake(now)
        left = self._heard_at + TAKEOVER - now
        if self._last and self.role is not Role.WRITING and left <= 0:
            self.role, self.pilot.monitor.heard = Role.WRITING, True
            self.pilot.stand_by(self.sent.steering, self.sent.speed)
            if self.handover.estimates:
                self.pilot.estimator.adopt(self.handover.estimates)
        return left

    def step(self, state: State | None, now: float) -> Command | None:
        """Return the command to send, or None if that is not this side's job. A `packet` follows it."""
        self._wake(now)
        if self.role is not Role.WRITING or not self._last:
            return None
        pilot, lost, report = self.pilot, Fault.LATERAL_LOST.stop(), self._last.report
        if self.failed:
            pilot.clock.tick(now)
            return self._send(pilot.brake_blind(lost, pilot.clock.elapsed))
        if state and not (report.stop and report.stop.fault is Fault.POSE_UNCERTAIN):
            state = replace(state, position_std=None)  # the other side has judged its covariance
        if state and pilot.estimator.time == -math.inf:  # it cannot judge its first reading
            jumped = report.stop and report.stop.fault in (Fault.POSE_JUMPED, Fault.HEADING_JUMPED)
            state = None if jumped else replace(state, speed=report.speed)
        pilot.observe(state, now)
        pilot.stop = lost
        self._plan = self.navigator.step(pilot.report())
        return self._send(pilot.command(self._plan))
