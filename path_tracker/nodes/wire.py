"""Read and write serialized Path and Odometry messages without building Python objects.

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

POSE = 56  # bytes: a position and a quaternion


class Poses(NamedTuple):
    stamp: tuple[int, int]
    frame_id: str
    table: Array  # a row for each pose: x, y, z, then the quaternion's x, y, z, w


class Reading(NamedTuple):
    stamp: float
    frame_id: str
    child_frame_id: str
    pose: tuple[float, ...]  # as a row of Poses.table
    position_variance: float  # the larger of x and y
    twist: tuple[float, ...]  # linear, then angular


class _Reader:
    def __init__(self, data: bytes) -> None:
        if data[:2] not in (b'\0\0', b'\0\1'):
            raise InputError('the message is not in plain CDR')
        self.order = '<' if data[1] else '>'
        self.body = memoryview(data)[4:]  # alignment counts from after the encapsulation header
        self.at = 0

    def take(self, layout: str, size: int, alignment: int) -> tuple[int, ...]:
        start = self.at + -self.at % alignment
        self.at = start + size
        if self.at > len(self.body):
            raise InputError('the message is truncated')
        return struct.unpack_from(self.order + layout, self.body, start)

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
    return (seconds, nanoseconds), reader.text(), reader.take('I', 4, 4)[0]


def read_path_head(data: bytes) -> tuple[str, int]:
    """Return a Path's frame and the number of its poses, at once however long it is."""
    return _path_head(_Reader(data))[1:]


def is_empty_path(data: bytes) -> bool:
    """One that cannot be read counts, since it stops the vehicle too."""
    try:
        return not read_path_head(data)[1]
    except InputError:
        return True


def read_path(data: bytes) -> Poses:
    reader = _Reader(data)
    stamp, frame_id, count = _path_head(reader)
    check_size(count)
    if count * (12 + POSE) > len(reader.body) - reader.at:
        raise InputError('the message is truncated')
    table, done, window = np.empty((count, 7)), 0, count
    while done < count:
        start = reader.at
        (length,) = reader.take('8xI', 12, 4)
        reader.take('', length, 1)
        reader.take('', POSE, 8)
        stride, run = reader.at - start, 1
        if start % 8 == 0:  # this pose sets the pattern for those after it with the same length
            most = min(count - done, (len(reader.body) - start) // stride, window)
            lengths = np.ndarray(most, reader.order + 'u4', reader.body, start + 8, stride)
            run = int(np.argmax(lengths != length)) or most
            window = 8 * run
        table[done : done + run] = np.ndarray(
            (run, 7), reader.order + 'f8', reader.body, reader.at - POSE, (stride, 8)
        )
        done, reader.at = done + run, start + run * stride
    return Poses(stamp, frame_id, table)


def write_path(poses: Poses) -> bytes:
    """Return a Path whose poses each repeat its header."""
    name = poses.frame_id.encode() + b'\0'
    header = struct.pack('<iII', *poses.stamp, len(name)) + name
    body = header + bytes(-len(header) % 4) + struct.pack('<I', len(poses.table))
    if len(poses.table):
        rows = np.ascontiguousarray(poses.table, '<f8').view(np.uint8)
        body += header + bytes(-(len(body) + len(header)) % 8) + rows[0].tobytes()
        padded = np.frombuffer(header + bytes(-len(header) % 8), np.uint8)
        body += np.hstack([np.tile(padded, (len(rows) - 1, 1)), rows[1:]]).tobytes()
    return b'\0\1\0\0' + body


def planar_poses(xy: Array, yaw: Array | float = 0.0, z: Array | float = 0.0) -> Array:
    table = np.zeros((len(xy), 7))
    table[:, :2], table[:, 2], table[:, 5], table[:, 6] = xy, z, np.sin(yaw / 2), np.cos(yaw / 2)
    return table
