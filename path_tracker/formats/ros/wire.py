"""Read and write serialized paths, trajectories and odometry without building Python objects.

rclpy takes over 100 ms to decode 10,000 poses. In CDR, the poses of a Path lie at a fixed stride
for as long as their frame_ids pad to one length, so numpy can view them in place.
"""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array
from path_tracker.path.waypoints import check_size

POSE, TWIST = 56, 48  # bytes: a position and a quaternion, and two vectors
TRAJECTORY = b'T'  # it is put before a trajectory's bytes, so that they can be held as a Path's are
UNLIKE = 'every point of a trajectory needs a transform, and as many velocities and accelerations'


class Poses(NamedTuple):
    stamp: tuple[int, int]
    frame_id: str
    table: Array  # a row for each pose: x, y, z, then the quaternion's x, y, z, w
    delays: Array | None = None  # s by which each pose's stamp is later than the path's


class Trajectory(NamedTuple):
    """The first joint of a MultiDOFJointTrajectory."""

    stamp: tuple[int, int]
    frame_id: str
    table: Array  # as Poses.table
    velocities: Array | None  # x and y
    times: Array


class Reading(NamedTuple):
    stamp: float
    frame_id: str
    child_frame_id: str
    pose: tuple[float, ...]  # as a row of Poses.table
    position_variance: float  # the larger of x and y
    twist: tuple[float, ...]  # linear, then angular


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.is_trajectory = data[:1] == TRAJECTORY
        whole = memoryview(data)[self.is_trajectory :]
        if bytes(whole[:2]) not in (b'\0\0', b'\0\1'):
            raise InputError('the message is not in plain CDR')
        self.order = '<' if whole[1] else '>'
        self.body = whole[4:]  # alignment counts from after the encapsulation header
        self.at = 0

    def take(self, layout: str, size: int, alignment: int) -> tuple[int, ...]:
        start = self.at + -self.at % alignment
        self.at = start + size
        if self.at > len(self.body):
            raise InputError('the message is truncated')
        return struct.unpack_from(self.order + layout, self.body, start)

    def view(self, kind: str, start: int, stride: int, rows: int, columns: int) -> Array:
        """Return numbers that recur at a fixed stride."""
        dtype = np.dtype(self.order + kind)
        if start + (rows - 1) * stride + columns * dtype.itemsize > len(self.body):
            raise InputError('the message is truncated')
        return np.ndarray((rows, columns), dtype, self.body, start, (stride, dtype.itemsize))

    def text(self) -> str:
        (length,) = self.take('I', 4, 4)
        self.take('', length, 1)
        return str(self.body[self.at - length : self.at - bool(length)], 'utf-8', 'replace')


def read_odometry(data: bytes) -> Reading:
    reader = _Reader(data)
    seconds, nanoseconds = reader.take('iI', 8, 4)
    frame_id, child_frame_id = reader.text(), reader.text()
    values = reader.take('8d48xd224x6d', 8 * (7 + 36 + 6 + 36), 8)
    return Reading(
        seconds + nanoseconds * 1e-9,
        frame_id,
        child_frame_id,
        values[:7],
        math.nan if math.isnan(values[7] + values[8]) else max(values[7], values[8]),
        values[9:],
    )


def _path_head(reader: _Reader) -> tuple[tuple[int, int], str, int]:
    seconds, nanoseconds = reader.take('iI', 8, 4)
    frame_id = reader.text()
    for _ in range(reader.take('I', 4, 4)[0] if reader.is_trajectory else 0):
        reader.text()  # a joint's name
    return (seconds, nanoseconds), frame_id, reader.take('I', 4, 4)[0]


def read_path_head(data: bytes) -> tuple[str, int]:
    """Return a path's frame and the number of its points, at once however long it is."""
    return _path_head(_Reader(data))[1:]


def is_empty_path(data: bytes) -> bool:
    """One that cannot be read counts, since it stops the vehicle too."""
    try:
        return not read_path_head(data)[1]
    except InputError:
        return True


def read_path(data: bytes) -> Poses | Trajectory:
    reader = _Reader(data)
    stamp, frame_id, count = _path_head(reader)
    check_size(count)
    if reader.is_trajectory:
        return Trajectory(stamp, frame_id, *_trajectory_points(reader, count))
    return Poses(stamp, frame_id, *_poses(reader, count, stamp))


def _poses(reader: _Reader, count: int, stamp: tuple[int, int]) -> tuple[Array, Array]:
    if count * (12 + POSE) > len(reader.body) - reader.at:
        raise InputError('the message is truncated')
    table, delays, done, window = np.empty((count, 7)), np.empty(count), 0, count
    while done < count:
        start = reader.at
        (length,) = reader.take('8xI', 12, 4)
        reader.take('', length, 1)
        reader.take('', POSE, 8)
        stride, run = reader.at - start, 1
        if start % 8 == 0:  # this pose sets the pattern for those after it with the same length
            most = min(count - done, (len(reader.body) - start) // stride, window)
            lengths = reader.view('u4', start + 8, stride, most, 1)
            run = int(np.argmax(lengths != length)) or most
            window = 8 * run
        table[done : done + run] = reader.view('f8', reader.at - POSE, stride, run, 7)
        delays[done : done + run] = _seconds(reader.view('i4', start, stride, run, 2), stamp)
        done, reader.at = done + run, start + run * stride
    return table, delays


def _seconds(times: Array, since: tuple[int, int] = (0, 0)) -> Array:
    seconds: Array = (times.astype(float) - since) @ (1.0, 1e-9)
    return seconds


def _trajectory_points(reader: _Reader, count: int) -> tuple[Array, Array | None, Array]:
    """The first point may be padded differently. The others lie at the stride of the second."""
    table, velocities, times = np.empty((count, 7)), np.empty((count, 2)), np.empty(count)
    sizes: list[int] = []
    for rows in (slice(0, 1), slice(1, count))[:count]:
        start, many, fields = reader.at, rows.stop - rows.start, []
        for size in (POSE, TWIST, TWIST):  # transforms, velocities and accelerations
            (joints,) = reader.take('I', 4, 4)
            counted_at = reader.at - 4
            reader.take('', joints * size, 8 if joints else 1)
            fields.append((joints, counted_at, reader.at - joints * size))
        reader.take('', 8, 4)
        stride, sizes = reader.at - start, sizes or [joints for joints, _, _ in fields]
        if not sizes[0] or any(
            (reader.view('u4', at, stride, many, 1) != joints).any()
            for joints, (_, at, _) in zip(sizes, fields, strict=True)
        ):
            raise InputError(UNLIKE)
        table[rows] = reader.view('f8', fields[0][2], stride, many, 7)
        times[rows] = _seconds(reader.view('i4', reader.at - 8, stride, many, 2))
        if sizes[1]:
            velocities[rows] = reader.view('f8', fields[1][2], stride, many, 2)
    return table, velocities if sizes and sizes[1] else None, times


def write_path(poses: Poses) -> bytes:
    """Return a Path whose poses each repeat its header, but for their delays."""
    name = poses.frame_id.encode() + b'\0'
    header = struct.pack('<iII', *poses.stamp, len(name)) + name
    body = header + bytes(-len(header) % 4) + struct.pack('<I', len(poses.table))
    if count := len(poses.table):
        headers = np.tile(np.frombuffer(header + bytes(-len(header) % 8), np.uint8), (count, 1))
        if poses.delays is not None:
            later = np.divmod(poses.stamp[1] + (poses.delays * 1e9).round().astype(np.int64), 10**9)
            headers[:, :8] = (
                (np.column_stack(later) + (poses.stamp[0], 0)).astype('<i4').view(np.uint8)
            )
        rows = np.ascontiguousarray(poses.table, '<f8').view(np.uint8)
        body += headers[0, : len(header)].tobytes() + bytes(-(len(body) + len(header)) % 8)
        body += rows[0].tobytes() + np.hstack([headers[1:], rows[1:]]).tobytes()
    return b'\0\1\0\0' + body


def wrap(data: bytes) -> bytes:
    """Return a UInt8MultiArray that holds these bytes."""
    return b'\0\1\0\0' + struct.pack('<III', 0, 0, len(data)) + data


def unwrap(message: bytes) -> bytes:
    reader = _Reader(message)
    length = reader.take('III', 12, 4)[2]
    return bytes(reader.body[12 : 12 + length])


def planar_poses(xy: Array, yaw: Array | float = 0.0, z: Array | float = 0.0) -> Array:
    table = np.zeros((len(xy), 7))
    table[:, :2], table[:, 2], table[:, 5], table[:, 6] = xy, z, np.sin(yaw / 2), np.cos(yaw / 2)
    return table
