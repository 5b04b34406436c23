import struct
from types import SimpleNamespace

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped, Transform, Twist
from hypothesis import given
from hypothesis import strategies as st
from nav_msgs.msg import Odometry, Path
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import UInt8MultiArray
from trajectory_msgs.msg import MultiDOFJointTrajectory, MultiDOFJointTrajectoryPoint

import path_tracker
from path_tracker import InputError
from path_tracker.formats.ros import wire
from path_tracker.formats.ros.paths import to_message, to_path

NAMES = st.text('ab/é', max_size=12)
POSES = st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 7)


def fill(pose, values):
    pose.position.x, pose.position.y, pose.position.z = values[:3]
    pose.orientation.x, pose.orientation.y, pose.orientation.z, pose.orientation.w = values[3:]


def rows(path):
    return [
        [
            *(getattr(each.pose.position, axis) for axis in 'xyz'),
            *(getattr(each.pose.orientation, axis) for axis in 'xyzw'),
        ]
        for each in path.poses
    ]


@st.composite
def paths(draw):
    path = Path()
    path.header.frame_id, path.header.stamp.sec, path.header.stamp.nanosec = (
        draw(NAMES),
        draw(st.integers(0, 2**31 - 1)),
        5,
    )
    for name, count in draw(st.lists(st.tuples(NAMES, st.integers(1, 12)), max_size=5)):
        for _ in range(count):
            path.poses.append(PoseStamped())
            path.poses[-1].header.frame_id = name
            fill(path.poses[-1].pose, draw(POSES))
    return path


@given(paths())
def test_a_path_reads_exactly_as_rclpy_reads_it(path):
    data = serialize_message(path)
    theirs, ours = deserialize_message(data, Path), wire.read_path(data)
    assert ours[:2] == ((theirs.header.stamp.sec, 5), theirs.header.frame_id)
    assert ours.table.tolist() == rows(theirs)
    assert rows(deserialize_message(wire.write_path(ours), Path)) == rows(path)


@given(
    NAMES,
    st.lists(NAMES, max_size=3),
    st.lists(POSES, max_size=6),
    st.integers(1, 2),
    st.booleans(),
    st.booleans(),
)
def test_a_trajectory_reads_as_it_was_written(
    frame, names, poses, joints, velocities, accelerations
):
    message = MultiDOFJointTrajectory(joint_names=names)
    message.header.frame_id = frame
    for number, pose in enumerate(poses):
        transform, twist = Transform(), Twist()
        fill(SimpleNamespace(position=transform.translation, orientation=transform.rotation), pose)
        twist.linear.x, twist.linear.y = float(number), -2.0
        message.points.append(
            MultiDOFJointTrajectoryPoint(
                transforms=[transform, Transform()][:joints],
                velocities=[twist, Twist()][: joints * velocities],
                accelerations=[Twist()] * joints * accelerations,
                time_from_start=Duration(sec=number, nanosec=500_000_000),
            )
        )
    data = wire.TRAJECTORY + serialize_message(message)
    read, count = wire.read_path(data), len(poses)
    assert (read.frame_id, read.table.tolist()) == (frame, [list(pose) for pose in poses])
    assert read.times == pytest.approx(np.arange(count) + 0.5)
    assert wire.is_empty_path(data) == (not poses)
    if poses:
        expected = [[number, -2] for number in range(count)] if velocities else None
        assert (read.velocities.tolist() if velocities else read.velocities) == expected
        with pytest.raises(InputError, match='truncated'):
            wire.read_path(data[:-12])
        message.points.insert(1, MultiDOFJointTrajectoryPoint())
        with pytest.raises(InputError, match='needs a transform'):
            wire.read_path(wire.TRAJECTORY + serialize_message(message))


@given(st.binary(max_size=30))
def test_wrapped_bytes_are_a_real_message(data):
    message = deserialize_message(wire.wrap(data), UInt8MultiArray)
    assert bytes(message.data) == wire.unwrap(serialize_message(message)) == data


@pytest.mark.parametrize('from_z', [False, True])
@pytest.mark.parametrize('speed', [None, [np.inf, 2, -1]])
@pytest.mark.parametrize('hold', [None, [0.75, np.inf, 0]])
def test_a_files_speeds_and_holds_survive_being_published(from_z, speed, hold):
    sent = path_tracker.Path([(0, 0), (1, 0), (2, 1)], [0, 0.5, 1], speed, hold)
    message = deserialize_message(to_message(sent, (1_800_000_000, 900_000_000), 'map'), Path)
    assert np.isfinite(rows(message)).all()  # or RViz would not show it
    got = to_path(wire.read_path(serialize_message(message)), from_z)
    assert [None if each is None else each.tolist() for each in (got.speed, got.hold)] == [
        speed,
        hold,
    ]
    assert got.yaw == pytest.approx(sent.yaw)


@given(paths(), st.floats(0, 1))
def test_a_truncated_path_is_refused(path, share):
    data = serialize_message(path)
    with pytest.raises(InputError):
        wire.read_path(data[: int(share * (len(data) - 1))])


@given(paths(), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_a_corrupt_path_is_refused_or_read_within_its_bounds(path, share, junk):
    data = serialize_message(path)
    at = int(share * (len(data) - 1))
    try:
        count = len(wire.read_path(data[:at] + junk + data[at + len(junk) :]).table)
    except InputError:
        count = 0
    assert count * 68 <= len(data) + 8


def test_big_endian_and_oversized_paths():
    body = struct.pack('>iII2s2xI', 1, 2, 2, b'm', 1) + struct.pack(
        '>iII1s7x7d', 0, 0, 1, b'', *range(7)
    )
    assert wire.read_path(b'\0\0\0\0' + body).table.tolist() == [list(range(7))]
    with pytest.raises(InputError, match='limit is 1,000,000'):
        wire.read_path(b'\0\1\0\0' + struct.pack('<iII4sI', 0, 0, 4, b'map', 1_000_001))


@given(NAMES, NAMES, POSES)
def test_odometry_reads_as_it_was_written(frame, child, values):
    message = Odometry(child_frame_id=child)
    message.header.frame_id, message.header.stamp.sec, message.header.stamp.nanosec = (
        frame,
        3,
        250_000_000,
    )
    fill(message.pose.pose, values)
    message.pose.covariance[:] = np.arange(36.0)
    message.twist.twist.linear.x, message.twist.twist.angular.z = 2.0, -1.0
    data = serialize_message(message)
    assert wire.read_odometry(data) == (3.25, frame, child, values, 7.0, (2.0, 0, 0, 0, 0, -1.0))
    with pytest.raises(InputError):
        wire.read_odometry(data[:-1])
