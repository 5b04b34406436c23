"""What the two controllers write to each other once a step, and its encoding as JSON.

Nothing depends on one packet arriving. Each says what its sender holds, and the other side keeps
attaching what is missing until it shows up there. That also heals a restart.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from path_tracker.formats.ros.poses import Pose
from path_tracker.messages import Estimates, Plan, Report, Track
from path_tracker.numerics import Array
from path_tracker.path.leg import Leg
from path_tracker.supervision.mission import Memory
from path_tracker.supervision.sharing import Holdings


class Sent(NamedTuple):
    """The last command on `drive`."""

    steering: float = 0.0
    speed: float = 0.0
    idle: bool = False


class Anchor(NamedTuple):
    """Where a frame on the vehicle was when a path in that frame came."""

    path: int  # its name
    frame: str
    pose: Pose


class Backup(NamedTuple):
    """What the lateral side keeps for a restarted longitudinal one."""

    memory: Memory
    active_at: float
    under_way: bool
    frame: str  # of the path
    anchor: Anchor | None


class Handover(NamedTuple):
    """What the longitudinal side needs in order to steer."""

    estimates: Estimates
    correction: Pose | None  # the odometry's frame in the path's
    mount: Pose | None  # the rear axle in the odometry's child frame


class ReportPacket(NamedTuple):
    report: Report
    holdings: Holdings
    sent: Sent | None  # None until a side that has just started knows
    frame: str  # of the report
    track: int  # the name of the one that it holds
    backup: Backup | None  # with full holdings
    handover: Handover | None  # now and then
    limit: tuple[float, float] | None  # a speed limit that it has just heard, and when


class PlanPacket(NamedTuple):
    plan: Plan  # its track is large and seldom changes, so it goes only until the other side has it
    holdings: Holdings
    sent: Sent
    has_taken_over: bool  # this side writes `drive`
    track: int  # the name of the plan's, or 0 for none
    path_stamp: str
    backup: Backup
    estimates: Estimates | None  # with full holdings


Packet = TypeVar('Packet', ReportPacket, PlanPacket)


def name_of(track: Track | None) -> int:
    if track is None:
        return 0
    return zlib.crc32(track.leg.table.tobytes() + track.speeds.tobytes(), track.gear + 1) or 1


def encode(packet: ReportPacket | PlanPacket) -> str:
    return _ENCODER.encode(packet)


def decode(kind: type[Packet], text: str) -> Packet:
    hashable: type = kind
    reader = _reader(hashable)
    assert reader
    packet: Packet = reader(json.loads(text))
    return packet


def _plain(value: object) -> object:
    if isinstance(value, Leg):
        return value.table, value.spacing
    if isinstance(value, np.ndarray):
        return base64.b64encode(value.astype('<f8').tobytes()).decode()
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f'a packet cannot carry {value!r}')


_ENCODER = json.JSONEncoder(default=_plain, check_circular=False, separators=(',', ':'))


def _array(text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), '<f8').astype(float)


@cache
def _reader(kind: Any) -> Callable[[Any], Any] | None:
    """Return the function that restores a type from its JSON, or None if JSON keeps it as it is."""
    if get_origin(kind) in (Union, UnionType):
        inner = _reader(next(each for each in get_args(kind) if each is not NoneType))
        return inner and (lambda value: None if value is None else inner(value))
    if kind is Track:
        return lambda value: Track(
            Leg(_array(value[0][0]).reshape(4, -1), value[0][1]), _array(value[1]), value[2]
        )
    if hasattr(kind, '_fields'):
        readers = [_reader(each) for each in get_type_hints(kind).values()]
        nested = [(index, reader) for index, reader in enumerate(readers) if reader]

        def read(values: list[Any]) -> Any:
            for index, reader in nested:
                values[index] = reader(values[index])
            return kind._make(values)

        return read
    return kind if get_origin(kind) is None and issubclass(kind, Enum) else None
