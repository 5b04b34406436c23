"""The private link between the two controller nodes: JSON in a String, once a step each way.

Nothing depends on one message arriving. Each says what its sender holds, and the other side keeps
attaching what is missing until it shows up there. That also heals a restart.
"""

from __future__ import annotations

import base64
import json
import time
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from nav_msgs.msg import Path
from rclpy.node import Node
from std_msgs.msg import String

from path_tracker.messages import Plan, Status, Track
from path_tracker.nodes import topics
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters, owner, schema
from path_tracker.path.leg import Leg

Letter = dict[str, Any]


class Link:
    """Carries letters, and keeps the parameters and the latest path the same on both sides."""

    def __init__(
        self,
        node: Node,
        role: str,
        server: ParameterServer[Parameters],
        on_letter: Callable[[Letter], None],
        on_path: Callable[[bytes], None],
    ) -> None:
        self._role, self._server, self._on_letter, self._on_path = role, server, on_letter, on_path
        peer = LONGITUDINAL if role == LATERAL else LATERAL
        self.path: bytes | None = None
        self._path_offered = -np.inf
        # For each owner: how many live changes there have been, and a checksum of the values.
        self._versions = {
            each: [0, self._checksum(each, server.values)] for each in (LATERAL, LONGITUDINAL)
        }
        self._peer_versions = self._versions
        self._letters = topics.publisher(node, String, f'_link/from_{role}')
        self._paths = topics.publisher(node, Path, f'_link/path_from_{role}')
        topics.subscribe(node, String, f'_link/from_{peer}', self._receive)
        topics.subscribe(node, Path, f'_link/path_from_{peer}', self._take_offered_path, raw=True)
        topics.subscribe_to_all(node, Path, 'path', self._take_path)

    def changed(self, parameters: Parameters) -> None:
        if not self._server.adopting:
            self._versions[self._role][0] += 1
        self._versions = {
            each: [count, self._checksum(each, parameters)]
            for each, (count, _) in self._versions.items()
        }

    def send(self, letter: Letter) -> None:
        letter['versions'], letter['has_path'] = self._versions, self.path is not None
        if self._versions != self._peer_versions:
            letter['values'] = {each: _owned(each, self._server.values) for each in self._versions}
        self._letters.publish(String(data=json.dumps(letter)))

    def _receive(self, message: String) -> None:
        letter = json.loads(message.data)
        self._peer_versions = letter['versions']
        for each, values in letter.get('values', {}).items():
            # The later version wins, so that a live change outlasts its owner's restart.
            theirs, mine = self._peer_versions[each], self._versions[each]
            if theirs[0] > mine[0] or (
                theirs[0] == mine[0] and theirs != mine and each != self._role
            ):
                self._server.adopt(values)
                self._versions[each][0] = theirs[0]
        if (
            self.path is not None
            and not letter['has_path']
            and time.monotonic() > self._path_offered + 1
        ):
            self._path_offered = time.monotonic()
            self._paths.publish(self.path)
        self._on_letter(letter)

    def _take_offered_path(self, data: bytes) -> None:
        if self.path is None:
            self._take_path(data)

    def _take_path(self, data: bytes) -> None:
        self.path = data
        self._on_path(data)

    @staticmethod
    def _checksum(role: str, parameters: Parameters) -> int:
        return zlib.crc32(json.dumps(_owned(role, parameters)).encode())


def _owned(role: str, parameters: Parameters) -> dict[str, Any]:
    live = schema.definitions(Parameters)
    return {
        name: value
        for name, value in schema.flatten(parameters).items()
        if owner(name) == role and live[name].live
    }


class PlanWriter:
    """A plan's track is large and seldom changes, so it goes only until the reader has it."""

    def __init__(self) -> None:
        self._track: Track | None = None
        self._name = 0

    def write(self, plan: Plan, held: int) -> Letter:
        if plan.track is not self._track:
            self._track, self._name = plan.track, time.monotonic_ns()
        letter: Letter = {
            'plan': plan._replace(track=None),
            'track_name': self._name if plan.track else 0,
        }
        if plan.track and held != self._name:
            leg, speeds, gear = plan.track
            letter['track'] = (
                base64.b64encode(np.vstack([leg.table, speeds]).astype('<f8').tobytes()).decode(),
                leg.spacing,
                gear,
            )
        return letter


class PlanReader:
    def __init__(self) -> None:
        self.held = 0
        self._track: Track | None = None

    def read(self, letter: Letter) -> Plan | None:
        """Return None if the plan's track is not here yet."""
        if letter['track_name'] != self.held:
            if 'track' in letter:
                text, spacing, gear = letter['track']
                table = np.frombuffer(base64.b64decode(text), '<f8').reshape(5, -1).astype(float)
                self._track = Track(Leg(table[:4], spacing), table[4], gear)
            elif letter['track_name']:
                return None
            else:
                self._track = None
            self.held = letter['track_name']
        plan = Plan(*letter['plan'])
        return plan._replace(status=Status(plan.status), track=self._track)
