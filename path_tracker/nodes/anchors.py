"""Fix a path that is given in a frame on the vehicle to the ground, so that it is not chased."""

from __future__ import annotations

import cmath

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from tf2_msgs.msg import TFMessage

from path_tracker.errors import InputError
from path_tracker.nodes import topics
from path_tracker.nodes.frames import IDENTITY, compose, invert, to_pose
from path_tracker.nodes.wire import Reading
from path_tracker.numerics import yaw_of
from path_tracker.path.waypoints import Path
from path_tracker.supervision.link import Anchor, Pose

STATIC = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # as tf2 has it


class VehicleFrames:
    """The odometry's child frame, and all that static transforms join to it."""

    def __init__(self, node: Node) -> None:
        self._parents: dict[str, tuple[str, Pose]] = {}
        topics.subscribe(node, TFMessage, '/tf_static', self._on_static, STATIC)

    def _on_static(self, message: TFMessage) -> None:
        for each in message.transforms:
            parent = each.header.frame_id.lstrip('/')
            self._parents[each.child_frame_id.lstrip('/')] = parent, to_pose(each.transform)

    def _root(self, frame: str) -> tuple[str, Pose]:
        """Return the frame that this one hangs from by static transforms, and its pose there."""
        pose = IDENTITY
        for _ in self._parents:  # which ends even a loop
            if frame not in self._parents:
                break
            frame, outer = self._parents[frame]
            pose = compose(outer, pose)
        return frame, pose

    def locate(self, frame: str, reading: Reading) -> Pose | None:
        """Return a frame's pose in the odometry's frame, or None if it is not on the vehicle."""
        root, pose = self._root(frame)
        body, child = self._root(reading.child_frame_id.lstrip('/'))
        if not frame or root != body or root == self._root(reading.frame_id.lstrip('/'))[0]:
            return None
        return compose(compose(reading.pose, invert(child)), pose)


def anchored(path: Path, anchor: Anchor) -> Path:
    if not anchor.pose:
        raise InputError('it is in a frame on the vehicle, whose place was not known when it came')
    turn = yaw_of(*anchor.pose[3:])
    points = path.xy @ (1, 1j) * cmath.rect(1.0, turn) + complex(*anchor.pose[:2])
    # Orientations that were left at identity say nothing, however they are turned.
    yaw = path.yaw + turn if path.yaw is not None and path.yaw.any() else None
    return Path(
        np.column_stack([points.real, points.imag]),
        yaw,
        path.speed,
        path.hold,
        scheduled=path.scheduled,
    )
