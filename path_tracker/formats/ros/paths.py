"""Turn the messages that carry a path into a Path, and a file's Path into a message."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.formats.ros import wire
from path_tracker.numerics import yaw_of
from path_tracker.path.timing import from_trajectory
from path_tracker.path.waypoints import Path

# A nav_msgs/Path has no place for speeds or holds. One from a file is signed with this orientation.x,
# which changes no rotation. Then position.z is the speed, or zero for no limit, and each pose is
# stamped later than the path by its hold.
SIGNATURE = 1e-300
FOR_EVER = 1e6  # s of hold, or about 12 days, that stand for infinity


def to_message(path: Path, stamp: tuple[int, int], frame_id: str) -> bytes:
    speed = 0.0 if path.speed is None else np.where(np.isinf(path.speed), 0.0, path.speed)
    table = wire.planar_poses(path.xy, 0.0 if path.yaw is None else path.yaw, speed)
    table[:, 3] = SIGNATURE
    delays = None if path.hold is None else np.minimum(path.hold, FOR_EVER)
    return wire.write_path(wire.Poses(stamp, frame_id, table, delays))


def to_path(message: wire.Poses | wire.Trajectory, speed_from_z: bool) -> Path:
    table = message.table
    xy, z, yaw = table[:, :2], table[:, 2], yaw_of(*table[:, 3:].T)
    if isinstance(message, wire.Trajectory):
        # The size of a velocity is the same in the vehicle's frame and in the path's.
        speed = None if message.velocities is None else np.hypot(*message.velocities.T)
        return from_trajectory(xy, yaw, message.times, speed)
    if not (len(table) and table[0, 3] == SIGNATURE):
        return Path(xy, yaw, z if speed_from_z else None)
    hold = message.delays
    if hold is not None:
        hold = np.where(hold >= FOR_EVER, math.inf, hold.round(6)) if hold.max() > 0 else None
    return Path(xy, yaw, np.where(z == 0, math.inf, z) if z.any() else None, hold=hold)
