"""Keep the parameters and the latest path the same on both sides, through losses and restarts."""

from __future__ import annotations

import json
import math
import zlib
from collections import deque
from typing import Any, NamedTuple

from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters, owner, schema

COPY_TIME = 1.0  # s within which a latched publisher's message comes through both subscriptions
REMEMBERED = 256  # latched messages
# S for which the sides may hold different paths, before one offers the other its own.
SETTLING = 0.5


class Holdings(NamedTuple):
    """They are *full* for a side that may have been restarted."""

    versions: dict[str, list[int]]  # for each owner, the count of live changes and a checksum
    values: dict[str, dict[str, Any]] | None  # by owner, while the versions differ
    path: int  # its name, or 0 for none
    paths: int  # how many there have been; the higher count has the later one
    latched: list[int] | None  # only when full: the messages heard, but for a path that it awaits


class Arrivals:
    """Tells news from repeats, on topics that are heard through a volatile and a latched subscription.

    The latched one gets copies of what the other does, and old messages whenever it is matched anew.
    """

    def __init__(self) -> None:
        self.latched: deque[int] = deque(maxlen=REMEMBERED)
        self._recent: deque[tuple[int, bool, float]] = deque(maxlen=8)

    def is_news(self, name: int, latched: bool, restrains: bool, now: float) -> bool:
        """A message that may be an old one is taken only if it `restrains` the vehicle."""
        recent = [each[:2] for each in self._recent if abs(now - each[2]) < COPY_TIME]
        if latched:
            known = name in self.latched
            news = (name, False) not in recent and (restrains or not known)
            if not known:
                self.latched.append(name)
        else:
            news = recent[-1:] != [(name, True)]
        if news or not latched:
            self._recent.append((name, latched, now))
        return news


def name_of(message: bytes) -> int:
    return zlib.crc32(message) or 1


class Shared:
    """A path is held as the message that it came in."""

    def __init__(self, role: str, parameters: Parameters) -> None:
        self._role, self._parameters = role, parameters
        self._versions = {each: [0, self._checksum(each)] for each in (LATERAL, LONGITUDINAL)}
        self.arrivals = Arrivals()
        self.path: bytes | None = None
        self.path_name = self._paths = 0
        self.offered = False  # the path came from the other side, and not from its publisher
        self.was_latched = False  # it came only through the latched subscription, so it may be old
        self._peer: Holdings | None = None
        self._awaited = 0  # the other side's path when they met
        self._differed_at = math.inf

    @property
    def linked(self) -> bool:
        return self._peer is not None

    @property
    def behind(self) -> bool:
        """Whether the other side has a later path."""
        return self._peer is None or self._peer.paths > self._paths

    def configure(self, parameters: Parameters, adopted: bool) -> None:
        self._parameters = parameters
        for each, (count, before) in self._versions.items():
            after = self._checksum(each)
            self._versions = {
                **self._versions,
                each: [count + (after != before and not adopted), after],
            }

    def take_path(self, message: bytes, latched: bool, empty: bool, now: float) -> bool:
        """Take a path from its publisher, and say whether it is news."""
        name = name_of(message)
        news = self.arrivals.is_news(name, latched, empty, now)
        if news:
            self._paths += name != self.path_name
            self.path, self.path_name, self.offered = message, name, False
            self._differed_at = math.inf
        if name == self.path_name and (news or not latched):
            self.was_latched = latched
        return news

    def take_offer(self, message: bytes) -> bool:
        """Take a path from the other side, and say whether it is news."""
        peer = self._peer
        if not (peer and self.behind and name_of(message) == peer.path):
            return False
        self.path, self.path_name, self._paths, self.offered = message, peer.path, peer.paths, True
        return True

    def offer(self, now: float) -> bytes | None:
        """Return the path, if it is time to send it to a side that has missed it."""
        peer = self._peer
        if not peer or peer.paths >= self._paths:
            self._differed_at = math.inf
        elif self._differed_at == math.inf and peer.path:
            self._differed_at = now
        elif abs(now - self._differed_at) > SETTLING:
            self._differed_at = now
            return self.path
        return None

    def holdings(self, full: bool) -> Holdings:
        values = None
        if full or not self._peer or self._versions != self._peer.versions:
            values = {each: self._owned(each) for each in self._versions}
        awaited = 0 if self.path else self._awaited
        latched = [name for name in self.arrivals.latched if name != awaited] if full else None
        return Holdings(self._versions, values, self.path_name, self._paths, latched)

    def merge(self, peer: Holdings) -> dict[str, Any]:
        """Take in what the other side holds. Return the parameters that have to be adopted from it."""
        if self._peer is None:
            if peer.latched is None:
                return {}
            self._inherit(peer, peer.latched)
        self._peer = peer
        if peer.path == self.path_name:
            self._paths = max(self._paths, peer.paths)
        adopted = {}
        for each, values in (peer.values or {}).items():
            # The later version wins, so that a live change outlasts its owner's restart.
            theirs, mine = peer.versions[each], self._versions[each]
            if theirs[0] > mine[0] or (
                theirs[0] == mine[0] and theirs != mine and each != self._role
            ):
                adopted.update(values)
                self._versions = {**self._versions, each: [theirs[0], mine[1]]}
        return adopted

    def _inherit(self, peer: Holdings, latched: list[int]) -> None:
        """A path that came before the link did is the latest, unless it is an old latched one."""
        self._awaited = peer.path
        if self.path and self.path_name != peer.path:
            if self.was_latched and self.path_name in latched:
                self.path, self.path_name, self._paths = None, 0, 0
            elif peer.path:
                self._paths = peer.paths + 1
        self.arrivals.latched.extend(set(latched) - set(self.arrivals.latched))

    def _owned(self, role: str) -> dict[str, Any]:
        definitions, values = schema.definitions(Parameters), schema.flatten(self._parameters)
        return {n: value for n, value in values.items() if owner(n) == role and definitions[n].live}

    def _checksum(self, role: str) -> int:
        return zlib.crc32(json.dumps(self._owned(role)).encode())
