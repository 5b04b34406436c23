"""The optional sensor of the front wheels' angle."""

from __future__ import annotations

import math

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from path_tracker.nodes import topics
from path_tracker.nodes.base import Program
from path_tracker.parameters.wiring import SteeringSensor as Settings

TYPES = {'joint_state': JointState, 'float64': Float64}
OLDEST = 0.1  # s; an older angle no longer belongs to the odometry that comes next


class SteeringSensor:
    """Hands each angle out once. The controller drives on without, whenever there is none."""

    def __init__(self, node: Program, settings: Settings) -> None:
        self._node, self._joints = node, settings.joint_names
        self._angle, self._heard_at = 0.0, -math.inf
        if kind := TYPES.get(settings.type):
            topics.subscribe(node, kind, 'steering', self._receive, topics.BEST_EFFORT_QUEUE)

    def take(self, now: float) -> float | None:
        fresh, self._heard_at = abs(now - self._heard_at) < OLDEST, -math.inf
        return self._angle if fresh else None

    def _receive(self, message: JointState | Float64) -> None:
        if isinstance(message, Float64):
            self._angle, self._heard_at = message.data, self._node.seconds()
            return
        positions = dict(zip(message.name, message.position, strict=False))
        if all(name in positions for name in self._joints):
            angle = bicycle_angle([positions[name] for name in self._joints])
            self._angle, self._heard_at = angle, self._node.seconds()
        elif self._heard_at == -math.inf and not self._angle:  # other joints may share the topic
            self._node.get_logger().warning(
                f'steering_sensor.joints names {", ".join(self._joints)}, but a message on the '
                f'steering topic has {", ".join(positions) or "no positions"}',
                once=True,
            )


def bicycle_angle(wheels: list[float]) -> float:
    """Ackermann's wheels have the mean cotangent of the bicycle's. Near straight, any mean will do."""
    if not math.isfinite(sum(wheels)) or min(wheels) * max(wheels) <= 0:
        return sum(wheels) / len(wheels)
    return math.atan(len(wheels) / sum(1 / math.tan(each) for each in wheels))
