"""Which of the two controllers writes `drive`. The caller passes the time in, and carries the letters.

A plan is a lease: the lateral side drives by it for LEASE after the report that it answers. The
longitudinal side takes over only once reports have been missing for longer than that. So whatever is
lost, late or hung, neither drives on while the other brakes.
"""

from __future__ import annotations

import math
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from path_tracker.clock import SKEW
from path_tracker.errors import InputError
from path_tracker.faults import Fault, Stop
from path_tracker.formats.ros.poses import Pose
from path_tracker.messages import Command, Plan, State, Status
from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters
from path_tracker.path.route import Route
from path_tracker.supervision import link
from path_tracker.supervision.link import Anchor, Handover, Keepsake, PlanLetter, ReportLetter, Sent
from path_tracker.supervision.navigator import Navigator
from path_tracker.supervision.pilot import Pilot
from path_tracker.supervision.sharing import Shared, name_of

LEASE, TAKEOVER = 0.2, 0.22  # s
FIRST_WAIT = 1.0  # s; at start, the other side may be in the middle of stopping the vehicle
HANDOVER = 0.5  # s between copies of what the other side needs in order to take over
PREPARING = 0.25  # s for which the vehicle may go on along a path that has been replaced
FOR_GOOD = 1e3  # s of braking

NO_PLAN = Stop('waiting for longitudinal_controller')
CATCHING_UP = Stop('waiting for the path from lateral_controller')
LONG_PATH = Stop('waiting for a long path to be prepared')
CLOSING = Fault.SHUTTING_DOWN.stop()


def _name(limit: float) -> int:
    return name_of(repr(limit).encode())


class Role(Enum):
    LISTENING = auto()  # after a start or a hang, until it knows what the other side is doing
    WRITING = auto()
    STANDING_BY = auto()


class Side:
    def __init__(self, role: str, parameters: Parameters) -> None:
        self.role, self.sent = Role.LISTENING, Sent()
        self.pilot, self.shared = Pilot(parameters), Shared(role, parameters)
        self.closing = False  # its process has been asked to end

    def configure(self, parameters: Parameters, adopted: bool = False) -> None:
        """`adopted` says that the change came from the other side."""
        self.pilot.configure(parameters)
        self.shared.configure(parameters, adopted)

    def take_speed_limit(self, limit: float, latched: bool, now: float) -> None:
        raise NotImplementedError

    def _send(self, command: Command) -> Command:
        self.sent = Sent(command.steering_angle, command.speed, command.idle)
        return command

    def last_word(self) -> Command | None:
        """Return the stop to send as the process ends, if one is due."""
        if self.sent.idle or not (self.role is Role.WRITING or self.sent.speed):
            return None
        self.pilot.stand_by(self.sent.steering, self.sent.speed)
        return self.pilot.brake_blind(CLOSING, FOR_GOOD)


class LateralSide(Side):
    """It writes `drive` unless it has been relieved. Each step is `step`, then `letter`."""

    def __init__(self, parameters: Parameters) -> None:
        super().__init__(LATERAL, parameters)
        self.plan = Plan(-math.inf, Status.WAITING, NO_PLAN)
        self.frame = self.path_stamp = ''
        self._patience = FIRST_WAIT  # s left, while it does not write
        self._track = 0
        self._keepsake: Keepsake | None = None
        self._limit = math.inf, -math.inf  # the last outside limit, and when it came
        self._handed_at = -math.inf

    @property
    def _has_lease(self) -> bool:
        return 0 <= self.pilot.clock.now - self.plan.time <= LEASE

    def receive(self, letter: PlanLetter) -> None:
        """Call this after `shared.merge`."""
        if letter.relieving:
            self.role, self._patience = Role.STANDING_BY, TAKEOVER
            self.plan = self.plan._replace(time=-math.inf)
        if letter.relieving or (self.role is Role.LISTENING and not self._keepsake):
            self.sent = letter.sent
            self.pilot.stand_by(self.sent.steering, self.sent.speed)
        if not self.shared.linked:
            return
        if letter.estimates and not self._keepsake:
            self.pilot.estimator.adopt(letter.estimates)
        if letter.keepsake.frame != self.frame:
            self.pilot.change_frame()
            self.plan, self._track = self.plan._replace(track=None), 0
        self._keepsake, self.frame = letter.keepsake, letter.keepsake.frame
        if not letter.relieving and (letter.plan.track or letter.track in (0, self._track)):
            track = letter.plan.track or (self.plan.track if letter.track else None)
            self.plan, self._track = letter.plan._replace(track=track), letter.track
            self.path_stamp = letter.path_stamp

    def take_speed_limit(self, limit: float, latched: bool, now: float) -> None:
        """Keep a limit for the other side, in case it is not there to hear it, or hears it again."""
        restrains = limit < self._limit[0]
        if self.shared.arrivals.is_news(_name(limit), latched, restrains, now) and limit >= 0:
            self._limit = limit, now

    def step(self, state: State | None, now: float, stop: Stop | None = None) -> Command | None:
        """Return the command to send, or None if that is not this side's job."""
        pilot = self.pilot
        hung = LEASE < abs(now - pilot.clock.now) < math.inf  # it may have been relieved meanwhile
        pilot.observe(state, now)
        if hung:
            self.role, self._patience = Role.LISTENING, max(self._patience, LEASE)
        else:
            self._patience -= pilot.clock.elapsed
        if self._has_lease or self._patience <= 0:
            self.role, self._patience = Role.WRITING, 0.0
        if self.role is Role.WRITING and self._keepsake and not self._has_lease:
            stop = stop or Fault.LONGITUDINAL_LOST.stop()
        pilot.stop = CLOSING if self.closing else stop or pilot.stop
        if self.role is Role.WRITING:
            return self._send(pilot.command(self.plan))
        pilot.stand_by(self.sent.steering, self.sent.speed)
        return None

    def letter(self, correction: Pose | None = None, mount: Pose | None = None) -> ReportLetter:
        pilot, handover, keepsake = self.pilot, None, None
        full = not (self._keepsake and (self._has_lease or self.role is Role.STANDING_BY))
        if full and (keepsake := self._keepsake) and self._limit[1] > self.plan.time - LEASE:
            limit = min(keepsake.memory.speed_limit, self._limit[0])
            keepsake = keepsake._replace(memory=keepsake.memory._replace(speed_limit=limit))
        if self._keepsake and abs(pilot.clock.now - self._handed_at) > HANDOVER:
            self._handed_at = pilot.clock.now
            handover = Handover(pilot.estimator.estimates(), correction, mount)
        report, holdings = pilot.report(pilot.clock.period), self.shared.holdings(full)
        sent = self.sent if self._keepsake or self.role is Role.WRITING else None
        return ReportLetter(report, holdings, sent, self.frame, self._track, keepsake, handover)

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
        self._last: ReportLetter | None = None
        self._heard_at = self._awake_at = -math.inf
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
        restrains = not limit >= mission.speed_limit
        if self.shared.arrivals.is_news(_name(limit), latched, restrains, now):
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

    def receive(self, letter: ReportLetter, now: float) -> PlanLetter | None:
        """Call this after `shared.merge`."""
        self._wake(now)
        if not self.shared.linked:
            return None
        if self._last is None and letter.keepsake:
            self._recall(letter.keepsake)
        if self._last and letter.sent is None:
            self._keep_doubt(self._last.report.stop)
        self._last, self._heard_at, self._excused = letter, now, False
        self.handover = letter.handover or self.handover
        if self.role is Role.WRITING:
            # The other side has to know of the stop, or it would brake from its speed before a hang.
            knows = letter.sent and not letter.sent.speed
            if self.sent.speed or not knows or not letter.report.may_shift:
                return None
            self.pilot = Pilot(self.pilot.parameters)
        self.role, self.sent = Role.STANDING_BY, letter.sent or self.sent
        return self.answer(now)

    def _keep_doubt(self, stop: Stop | None) -> None:
        """A restarted lateral side would believe the odometry that the last one had caught out."""
        if stop and stop.fault in (Fault.POSE_FROZEN, Fault.HEADING_JUMPED):
            self.navigator.mission.halt(Fault.RESTARTED_BLIND.stop(stop.reason))

    def _recall(self, keepsake: Keepsake) -> None:
        """The lower of the two speed limits holds, and so does a call to `enable` since the start."""
        navigator, memory = self.navigator, keepsake.memory
        limit = min(navigator.mission.speed_limit, memory.speed_limit)
        enabled = navigator.mission.enabled
        navigator.mission.recall(memory._replace(speed_limit=limit))
        navigator.active_at, self.frame, self.anchor = keepsake[1:]
        self._fresh &= not self.shared.was_latched
        if navigator.ordered:
            navigator.enable(enabled)

    def answer(self, now: float) -> PlanLetter | None:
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
        return self.letter()

    @property
    def _is_busy(self) -> bool:
        return self.path_due or self._preparing_since < math.inf

    def _hold(self, now: float) -> Stop | None:
        assert self._last
        self._caught_up |= not (self._is_busy or self.shared.behind)
        if self.closing:
            return CLOSING
        if abs(self._last.report.time - self._heard_at) > SKEW:
            return Fault.CLOCKS_DIFFER.stop()
        if now > self._preparing_since + PREPARING:
            return LONG_PATH
        return None if self._caught_up else CATCHING_UP

    def letter(self) -> PlanLetter:
        assert self._last
        plan, navigator, full = self._plan, self.navigator, self._last.holdings.latched is not None
        if plan.track is not self._track[0]:
            self._track = plan.track, link.name_of(plan.track)
        relieving = self.role is Role.WRITING
        if relieving or self._last.track == self._track[1]:
            plan = plan._replace(track=None)
        keepsake = Keepsake(
            navigator.mission.memory(), navigator.active_at, self.frame, self.anchor
        )
        estimates = self.handover.estimates if full else None
        holdings = self.shared.holdings(full)
        return PlanLetter(
            plan,
            holdings,
            self.sent,
            relieving,
            self._track[1],
            self.path_stamp,
            keepsake,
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
        """Return the command to send, or None if that is not this side's job. A `letter` follows it."""
        self._wake(now)
        if self.role is not Role.WRITING or not self._last:
            return None
        pilot, lost, report = self.pilot, Fault.LATERAL_LOST.stop(), self._last.report
        if self.failed:
            pilot.clock.tick(now)
            return self._send(pilot.brake_blind(lost, pilot.clock.elapsed))
        if state and pilot.estimator.time == -math.inf:  # it cannot judge its first reading
            jumped = report.stop and report.stop.fault in (Fault.POSE_JUMPED, Fault.HEADING_JUMPED)
            state = None if jumped else replace(state, speed=report.speed)
        pilot.observe(state, now)
        pilot.stop = lost
        self._plan = self.navigator.step(pilot.report())
        return self._send(pilot.command(self._plan))
