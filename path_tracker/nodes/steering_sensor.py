"""The optional sensor of the front wheels' angle."""

from __future__ import annotations

import math

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from path_tracker.formats.ros.controls import OLDEST_ANGLE, wheel_angle
from path_tracker.nodes import topics
from path_tracker.nodes.base import Program
from path_tracker.parameters.wiring import SteeringSensor as Settings

TYPES = {'joint_state': JointState, 'float64': Float64}


class SteeringSensor:
    """Hands each angle out once. The controller drives on without, whenever there is none."""

    def __init__(self, node: Program, settings: Settings) -> None:
        self._node, self._joints = node, settings.joint_names
        self._angle, self._heard_at = 0.0, -math.inf
        if kind := TYPES.get(settings.type):
            topics.subscribe(node, kind, 'steering', self._receive, topics.BEST_EFFORT_QUEUE)

    def take(self, now: float) -> float | None:
        fresh, self._heard_at = abs(now - self._heard_at) < OLDEST_ANGLE, -math.inf
        return self._angle if fresh else None

    def _receive(self, message: JointState | Float64) -> None:
        if (angle := wheel_angle(message, self._joints)) is not None:
            self._angle, self._heard_at = angle, self._node.heard_at()
        elif self._heard_at == -math.inf and not self._angle:
            self._node.get_logger().warning(
                f'steering_sensor.joints names {", ".join(self._joints)}, but a message on the '
                f'steering topic has {", ".join(message.name[: len(message.position)]) or "no positions"}',
                once=True,
            )
