"""The modes of a mission, and the one function that changes them."""

from __future__ import annotations

from enum import Enum, IntEnum, auto

from path_tracker.faults import Resume


class Mode(IntEnum):
    IDLE = auto()  # there is no path, or it was refused
    JOINING = auto()  # looking for the vehicle's place on the path
    READY = auto()  # it has a place, but has not set off, or has been paused
    DRIVING = auto()  # also while a fault that passes by itself holds it up
    SWITCHING = auto()  # looking for its place on a path that came while it was driving
    ARRIVED = auto()
    HALTED = auto()  # by a fault that lasts until someone acts


class Event(Enum):
    CLEARED = auto()  # an empty path came, or a refused one
    NEW_PATH = auto()
    FOUND_ON_PATH = auto()  # the new path runs under the halted vehicle
    DISPLACED = auto()  # its place on the same path has to be found again
    REDIRECTED = auto()  # it has been told to resume from a waypoint
    JOINED = auto()
    DEPARTED = auto()
    PAUSED = auto()
    ENABLED = auto()
    REACHED = auto()
    FAILED = auto()


_CHANGES = {
    (Mode.IDLE, Event.NEW_PATH): Mode.JOINING,
    (Mode.JOINING, Event.JOINED): Mode.READY,
    (Mode.JOINING, Event.REACHED): Mode.ARRIVED,  # it is at the goal already
    (Mode.READY, Event.NEW_PATH): Mode.JOINING,
    (Mode.READY, Event.DISPLACED): Mode.JOINING,
    (Mode.READY, Event.DEPARTED): Mode.DRIVING,
    (Mode.DRIVING, Event.NEW_PATH): Mode.SWITCHING,
    (Mode.DRIVING, Event.DISPLACED): Mode.SWITCHING,
    (Mode.DRIVING, Event.PAUSED): Mode.READY,
    (Mode.DRIVING, Event.REACHED): Mode.ARRIVED,
    (Mode.SWITCHING, Event.JOINED): Mode.DRIVING,
    (Mode.SWITCHING, Event.PAUSED): Mode.JOINING,
    (Mode.SWITCHING, Event.REACHED): Mode.ARRIVED,
    (Mode.ARRIVED, Event.NEW_PATH): Mode.JOINING,
    (Mode.READY, Event.REDIRECTED): Mode.JOINING,
    (Mode.DRIVING, Event.REDIRECTED): Mode.SWITCHING,
    (Mode.ARRIVED, Event.REDIRECTED): Mode.JOINING,
}
_RELEASES = {
    Resume.ON_NEW_PATH: (Event.ENABLED, Event.NEW_PATH, Event.CLEARED),
    Resume.ON_PATH_UNDER_IT: (Event.ENABLED, Event.FOUND_ON_PATH),
    Resume.ON_ENABLE: (Event.ENABLED,),
}


def transition(mode: Mode, event: Event, resume: Resume, has_route: bool) -> Mode:
    """Return the next mode. `resume` is the rule of the fault, if the mission is halted."""
    if event is Event.FAILED or (mode is Mode.HALTED and event not in _RELEASES[resume]):
        return Mode.HALTED
    if not has_route:
        return Mode.IDLE
    return Mode.JOINING if mode is Mode.HALTED else _CHANGES.get((mode, event), mode)
