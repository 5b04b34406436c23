"""Poses in three dimensions, and the frames that they join. All of it serves floats and arrays alike."""

from __future__ import annotations

import cmath
import math
from typing import Any

import numpy as np

from path_tracker.errors import InputError
from path_tracker.formats.ros.wire import Reading
from path_tracker.messages import State
from path_tracker.numerics import yaw_of
from path_tracker.parameters.wiring import Odometry
from path_tracker.path.waypoints import Path

Pose = tuple[Any, ...]  # x, y, z, then the quaternion's x, y, z, w
IDENTITY: Pose = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0
SHORTEST = 1e-6  # length of a quaternion that still is one


def _product(first: Pose, second: Pose) -> Pose:
    (x, y, z, w), (a, b, c, d) = first, second
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


def compose(outer: Pose, inner: Pose) -> Pose:
    """The quaternions need not be of unit length."""
    x, y, z, w = turn = outer[3:]
    moved = _product(_product(turn, (*inner[:3], 0.0)), (-x, -y, -z, w))
    squared = x * x + y * y + z * z + w * w + 1e-300
    place = (start + step / squared for start, step in zip(outer[:3], moved, strict=False))
    return *place, *_product(turn, inner[3:])


def invert(pose: Pose) -> Pose:
    back = [-each for each in pose[:6]]
    return compose((0.0, 0.0, 0.0, *back[3:], pose[6]), (*back[:3], *IDENTITY[3:]))


def to_pose(transform: Any) -> Pose:
    shift, turn = transform.translation, transform.rotation
    return shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w


def stated_mount(settings: Odometry) -> Pose | None:
    """Return the rear axle in the odometry's child frame, as the offsets give it."""
    offset = -(settings.offset_x or 0.0), -settings.offset_y, -settings.offset_z
    return (*offset, *IDENTITY[3:]) if any(offset) else None


def planar(pose: Pose, twist: Pose, correction: Pose | None, mount: Pose | None) -> Pose:
    """Return x, y, yaw, speed and yaw rate.

    `correction` is the odometry's frame in the path's, and `mount` the rear axle in its child frame.
    """
    speed, yaw_rate = twist[0], twist[-1]
    if mount:
        pose, speed = compose(pose, mount), speed - yaw_rate * mount[1]
    if correction:
        pose = compose(correction, pose)
    return pose[0], pose[1], yaw_of(*pose[3:]), speed, yaw_rate


def to_state(reading: Reading, correction: Pose | None, mount: Pose | None) -> State:
    if not SHORTEST < math.hypot(*reading.pose[3:]) < math.inf:
        return State(reading.stamp, math.nan, math.nan, math.nan)
    x, y, yaw, speed, yaw_rate = planar(reading.pose, reading.twist, correction, mount)
    variance = reading.position_variance
    deviation = None if variance <= 0 else math.sqrt(variance)  # NaN stays so, and is a fault
    return State(reading.stamp, x, y, float(yaw), speed, yaw_rate, deviation)


class Tree:
    """Frames, each with its parent and its pose there."""

    def __init__(self) -> None:
        self.parents: dict[str, tuple[str, Pose]] = {}

    def add(self, message: Any) -> None:
        """Take in a TFMessage."""
        for each in message.transforms:
            parent = each.header.frame_id.lstrip('/')
            self.parents[each.child_frame_id.lstrip('/')] = parent, to_pose(each.transform)

    def chain(self, frame: str) -> list[str]:
        """Return a frame and all that it hangs from."""
        frames = [frame]
        while frames[-1] in self.parents and self.parents[frames[-1]][0] not in frames:
            frames.append(self.parents[frames[-1]][0])
        return frames

    def between(self, target: str, source: str) -> Pose | None:
        """Return the pose of `source` in `target`, or None if nothing joins them."""
        shared = self.chain(target)
        root = next((each for each in self.chain(source) if each in shared), None)
        if root is None:
            return None
        return compose(invert(self._within(root, target)), self._within(root, source))

    def _within(self, root: str, frame: str) -> Pose:
        pose = IDENTITY
        while frame != root:
            frame, outer = self.parents[frame]
            pose = compose(outer, pose)
        return pose

    def on_vehicle(self, frame: str, reading: Reading) -> Pose | None:
        """Return a frame's pose in the odometry's frame, if it is fixed to the vehicle.

        The tree has to hold static transforms only.
        """
        pose = self.between(reading.child_frame_id.lstrip('/'), frame)
        if not (frame and pose) or self.between(reading.frame_id.lstrip('/'), frame):
            return None
        return compose(reading.pose, pose)

    def ground(self, reading: Reading, path_frame: str, static: Tree) -> str:
        """Return the frame to study a run in: the path's, unless there is none or it is on the vehicle.

        Then it is a localiser's, since odometry alone drifts, and may only repeat the commands.
        """
        if path_frame and not static.on_vehicle(path_frame, reading):
            return path_frame
        return self.chain(reading.frame_id.lstrip('/'))[:2][-1]


def moved(path: Path, pose: Pose) -> Path:
    """Return a path that is given in a frame with this pose. An empty pose is one that is not known."""
    if not pose:
        raise InputError('it is in a frame on the vehicle, whose place was not known when it came')
    turn = yaw_of(*pose[3:])
    points = path.xy @ (1, 1j) * cmath.rect(1.0, turn) + complex(*pose[:2])
    # Orientations that were left at identity say nothing, however they are turned.
    yaw = path.yaw + turn if path.yaw is not None and path.yaw.any() else None
    xy = np.column_stack([points.real, points.imag])
    return Path(xy, yaw, path.speed, path.hold, scheduled=path.scheduled)
