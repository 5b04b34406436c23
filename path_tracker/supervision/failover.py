"""Which of the two controllers writes `drive`. The caller passes the time in, and carries the packets.

A plan is a lease: the lateral side drives by it for LEASE after the report that it answers. The
longitudinal side takes over only once reports have been missing for longer than that. So whatever is
lost, late or hung, neither drives on while the other brakes.
"""

from __future__ import annotations

from enum import Enum, auto

from path_tracker.faults import Fault, Stop
from path_tracker.messages import Command
from path_tracker.parameters import Parameters
from path_tracker.supervision.link import Sent
from path_tracker.supervision.pilot import Pilot
from path_tracker.supervision.sharing import Shared, name_of

LEASE, TAKEOVER = 0.2, 0.22  # s
FOR_GOOD = 1e3  # s of braking

NO_PLAN = Stop('waiting for longitudinal_controller')
CLOSING = Fault.SHUTTING_DOWN.stop()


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

    def _is_new_limit(self, limit: float, before: float, latched: bool, now: float) -> bool:
        name, restrains = name_of(repr(limit).encode()), not limit >= before
        return self.shared.arrivals.is_news(name, latched, restrains, now)

    def _send(self, command: Command) -> Command:
        self.sent = Sent(command.steering_angle, command.speed, command.idle)
        return command

    def last_word(self) -> Command | None:
        """Return the stop to send as the process ends, if one is due."""
        if self.sent.idle or not (self.role is Role.WRITING or self.sent.speed):
            return None
        self.pilot.stand_by(self.sent.steering, self.sent.speed)
        return self.pilot.brake_blind(CLOSING, FOR_GOOD)
