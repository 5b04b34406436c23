"""Write runs as bags, with the rosbags library's own writers. The tests use it too."""

from __future__ import annotations

import heapq
import math
import pathlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from path_tracker import Path
from path_tracker.formats.bags.storage import ACKERMANN
from path_tracker.formats.log import Log

EPOCH = 1_700_000_000  # s on the clock at the start of a run
Entry = tuple[float, str, Any]  # the time of arrival, the topic and the message


@cache
def store(old: bool = False) -> Any:
    types = get_typestore(Stores.ROS1_NOETIC if old else Stores.ROS2_HUMBLE)
    extra = {'tf2_msgs/msg/TFMessage': 'geometry_msgs/TransformStamped[] transforms'} if old else {}
    for name, definition in (ACKERMANN | extra).items():
        types.register(get_types_from_msg(definition, name))
    return types


def make(name: str, *fields: Any) -> Any:
    return store().types[name.replace('/', '/msg/')](*fields)


def header(time: float | None, frame: str = '') -> Any:
    seconds, nanoseconds = (
        (0, 0) if time is None else divmod(round(time * 1e9) + EPOCH * 10**9, 10**9)
    )
    return make('std_msgs/Header', make('builtin_interfaces/Time', seconds, nanoseconds), frame)


def vector(x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Any:
    return make('geometry_msgs/Vector3', x, y, z)


def turned(yaw: float) -> Any:
    return make('geometry_msgs/Quaternion', 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))


def pose(x: float, y: float, yaw: float) -> Any:
    return make('geometry_msgs/Pose', make('geometry_msgs/Point', x, y, 0.0), turned(yaw))


def twist(speed: float, turn: float) -> Any:
    return make('geometry_msgs/Twist', vector(speed), vector(z=turn))


def transform(parent: str, child: str, x: float, y: float, yaw: float, time: float = 0.0) -> Any:
    placed = make('geometry_msgs/Transform', vector(x, y), turned(yaw))
    stamped = make('geometry_msgs/TransformStamped', header(time, parent), child, placed)
    return make('tf2_msgs/TFMessage', [stamped])


def odometry(log: Log, topic: str = '/odom', frame: str = 'map') -> Iterator[Entry]:
    none = np.zeros(36)
    for time, x, y, yaw, speed, yaw_rate, _, age in zip(*log.readings, strict=True):
        placed = make('geometry_msgs/PoseWithCovariance', pose(x, y, yaw), none)
        moving = make(
            'geometry_msgs/TwistWithCovariance', twist(*np.nan_to_num([speed, yaw_rate])), none
        )
        yield (
            time + age,
            topic,
            make('nav_msgs/Odometry', header(time, frame), 'base_link', placed, moving),
        )


def commands(
    log: Log,
    kind: str = 'ackermann_stamped',
    wheelbase: float = 1.0,
    lock: float = 1.0,
    topic: str = '/drive',
) -> Iterator[Entry]:
    """`kind` is an output.type, or for a Twist that holds the angle, its output.angular_z."""
    for time, angle, speed in zip(*log.commands, strict=True):
        if kind == 'pedals':
            axes = np.array([angle / lock, 0.2, 0.0], np.float32)
            message = make('sensor_msgs/Joy', header(time), axes, np.array([speed < 0], np.int32))
        elif kind.startswith('ackermann'):
            message = make('ackermann_msgs/AckermannDrive', angle, 0.0, speed, 0.0, 0.0)
        else:
            message = twist(
                speed, speed * math.tan(angle) / wheelbase if 'twist' in kind else angle
            )
        if kind.endswith('stamped'):
            message = store().types[f'{message.__msgtype__}Stamped'](header(time), message)
        yield time, topic, message


def path_message(path: Path, time: float = 0.0, frame: str = 'map') -> Any:
    yaw = np.zeros(len(path)) if path.yaw is None else path.yaw
    head = header(time, frame)
    poses = [
        make('geometry_msgs/PoseStamped', head, pose(*xy, turn))
        for xy, turn in zip(path.xy, yaw, strict=True)
    ]
    return make('nav_msgs/Path', head, poses)


def paths(log: Log, topic: str = '/path', frame: str = 'map') -> Iterator[Entry]:
    return ((start, topic, path_message(path, start, frame)) for start, _, path in log.orders)


def statuses(log: Log) -> Iterator[Entry]:
    for time, status, reason, fault in log.notices:
        values = [
            make('diagnostic_msgs/KeyValue', *each)
            for each in (('reason', reason), ('fault', fault))
        ]
        yield (
            time,
            '/status',
            make('diagnostic_msgs/DiagnosticStatus', 0, 'path_tracker', status, '', values),
        )


def write(
    file: pathlib.Path, *streams: Iterable[Entry], storage: str = 'mcap', compression: str = ''
) -> pathlib.Path:
    """A name that ends in .bag gives a ROS 1 bag. `compression` is file, message or storage."""
    old = file.suffix == '.bag'
    plugin = rosbag2.StoragePlugin[storage.upper()]
    writer: Any = (
        rosbag1.Writer(file) if old else rosbag2.Writer(file, version=8, storage_plugin=plugin)
    )
    if compression:
        writer.set_compression(
            rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
        )
    connections = {}
    with writer:
        for time, topic, message in heapq.merge(*streams, key=lambda entry: entry[0]):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store(old))
            data = store().serialize_cdr(message, kind)
            data = store().cdr_to_ros1(data, kind) if old else data
            writer.write(connections[topic], round(time * 1e9) + EPOCH * 10**9, data)
    return file


def write_run(file: pathlib.Path, log: Log, **options: Any) -> pathlib.Path:
    return write(file, odometry(log), commands(log), paths(log), statuses(log), **options)
