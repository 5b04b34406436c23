import math
import signal

import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rcl_interfaces.srv import DescribeParameters
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from tf2_msgs.msg import TFMessage

from path_tracker import Command, Path, Status, load_parameters, load_path
from path_tracker.nodes import drive, topics
from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters, schema
from path_tracker.simulation.shapes import arcs
from test.ros.support import RING, VEHICLE, cruise, off_ring, until_cruising
from test.support import straight, tracker_for

SHUFFLE = arcs([(1.5, 0), (1, 0.6), (-1, -0.6)], 0.05)


def test_parameters_are_live_checked_and_have_one_owner(make_rig):
    rig = cruise(make_rig())
    names = list(schema.definitions(Parameters))
    for descriptor in rig.call(
        DescribeParameters, f'{LATERAL}/describe_parameters', names=names
    ).descriptors:
        assert descriptor.description
        assert bool(descriptor.floating_point_range) == bool(
            schema.definitions(Parameters)[descriptor.name].bounds
        )
    for node, name, value, words in [
        (LATERAL, 'limits.max_speed', 1, LONGITUDINAL),
        (LONGITUDINAL, 'vehicle.wheelbase', 1.0, LATERAL),
        (LONGITUDINAL, 'limits.max_speed', -1, '0 to 100'),
        (LONGITUDINAL, 'limits.max_speed', math.nan, 'nan'),
        (LATERAL, 'lateral.controller', 'pid', 'stanley'),
        (LATERAL, 'output.type', 'twist', 'read-only'),
    ]:
        result = rig.set(node, name, value)
        assert not result.successful
        assert words in result.reason
    first = len(rig.commands)
    for node, name, value in [
        (LONGITUDINAL, 'limits.max_speed', 1),
        (LATERAL, 'lateral.controller', 'stanley'),
        (LATERAL, 'stanley.gain', 2),
        (LATERAL, 'stanley.gain', 'auto'),
        (LATERAL, 'vehicle.wheelbase', 0.335),
    ]:
        assert rig.set(node, name, value).successful
    rig.run(1)
    assert rig.plant.speed == pytest.approx(1, abs=0.05)
    assert np.abs(np.diff([command.steering for command in rig.commands[first:]])).max() < 0.03
    assert rig.get(LATERAL, 'limits.max_speed') + rig.get(LONGITUDINAL, 'vehicle.wheelbase') == [
        1,
        0.335,
    ]


@pytest.mark.parametrize(
    ('values', 'words'),
    [
        ({**VEHICLE, 'limits.max_sped': 1}, 'nearest is limits.max_speed'),
        ({'path.loop': True}, 'vehicle.wheelbase is required'),
    ],
)
def test_a_bad_file_ends_the_node_with_one_line(make_rig, values, words):
    rig = make_rig()
    rig.start(LATERAL, values=values)
    assert rig.processes[LATERAL].wait(30) == 2
    assert words in rig.log()
    assert 'Traceback' not in rig.log()


def test_best_effort_odometry_and_what_was_latched_earlier(make_rig):
    rig = make_rig({'path.speed_from_z': True}, odometry_qos=topics.BEST_EFFORT)
    rig._publishers['path'] = topics.publisher(rig.node, PathMessage, 'path', topics.LATCHED)
    rig.send_path(Path(RING.xy, speed=np.full(len(RING), 0.9)), '/map')
    rig.publish(Float64, 'speed_limit', Float64(data=0.5), topics.LATCHED)
    rig.start()
    for speed in (0.5, 0.9):
        rig.until(lambda speed=speed: rig.plant.speed > speed - 0.05)
        rig.run(1)
        assert rig.plant.speed == pytest.approx(speed, abs=0.04)
        rig.publish(Float64, 'speed_limit', Float64(data=math.inf))


def transform(parent, child, shift, rotation):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, where = parent, message.transform
    where.translation.x, where.translation.y, where.translation.z = map(float, shift)
    where.rotation.x, where.rotation.y, where.rotation.z, where.rotation.w = (
        rotation.as_quat().tolist()
    )
    return message


@pytest.mark.parametrize('by_tf', [True, False])
def test_a_tilted_antenna_in_a_drifting_frame(make_rig, by_tf):
    lever, tilt = np.array([0.3, -0.1, 1.0]), Rotation.from_euler('xy', [0.15, 0.1])
    mount = Rotation.from_euler('z', 2.0 * by_tf)
    rig = make_rig(
        {'odometry.base_frame': 'axle'}
        if by_tf
        else {
            f'odometry.offset_{axis}': float(value)
            for axis, value in zip('xyz', lever, strict=True)
        }
    )
    rig.publish(
        TFMessage,
        '/tf_static',
        TFMessage(transforms=[transform('axle', 'antenna', lever, mount)]),
        topics.LATCHED,
    )

    def sensor(message):
        plant, pose = rig.plant, message.pose.pose
        shift, turn = (
            np.array([5 + 0.1 * plant.time, -2, 0]),
            Rotation.from_euler('z', 1 + 0.02 * plant.time),
        )
        correction = transform('map', 'odom', shift, turn)
        correction.header.stamp = message.header.stamp
        rig.publish(TFMessage, '/tf', TFMessage(transforms=[correction]))
        body = Rotation.from_euler('z', plant.yaw) * tilt
        place = turn.inv().apply((plant.x, plant.y, 0) + body.apply(lever) - shift)
        seen = transform('', '', place, turn.inv() * body * mount).transform
        pose.position.x, pose.position.y, pose.position.z, pose.orientation = (
            *place.tolist(),
            seen.rotation,
        )
        message.header.frame_id, message.child_frame_id = '/odom', 'antenna'
        return message

    rig.sensor = sensor
    cruise(rig).run(3)
    assert off_ring(rig) < 0.04


@pytest.mark.parametrize(
    'output',
    [
        {'output.type': 'ackermann'},
        {'output.type': 'twist'},
        {'output.type': 'twist_stamped', 'output.angular_z': 'signed_steering_angle'},
    ],
    ids=lambda output: output['output.type'],
)
def test_each_output_drives_forwards_and_back(make_rig, output):
    rig = make_rig(output)
    rig.start()
    rig.send_path(SHUFFLE, listeners=2)
    rig.until(lambda: rig.status == 'arrived: ')
    assert math.dist((rig.plant.x, rig.plant.y), SHUFFLE.xy[-1]) < 0.15


def test_what_each_field_holds():
    def message(**output):
        parameters = tracker_for(
            VEHICLE | {f'output.{name}': value for name, value in output.items()}
        ).parameters
        made = drive.TYPES[parameters.output.type]()
        drive.fill(made, Command(0.2, -0.5, -1.0, Status.TRACKING), parameters)
        return made

    plain, limited = message().drive, message(type='ackermann', send_limits=True)
    assert (
        plain.steering_angle,
        plain.speed,
        plain.acceleration,
        plain.jerk,
        plain.steering_angle_velocity,
    ) == (0.2, -0.5, 0, 0, 0)
    assert (limited.acceleration, limited.steering_angle_velocity) == (2.0, 3.2)
    assert message(type='twist').angular.z == pytest.approx(-0.5 * math.tan(0.2) / 0.33)
    assert message(type='twist', angular_z='steering_angle').angular.z == 0.2
    assert message(type='twist_stamped', angular_z='signed_steering_angle').twist.angular.z == -0.2


def test_it_shows_what_it_is_doing(make_rig, tmp_path):
    rig, seen = cruise(make_rig()), {}
    wanted = {
        '/diagnostics': DiagnosticArray,
        'tracking/lateral_error': Float64,
        'tracking/speed': Float64,
        'tracking/learned': String,
        'tracking/smoothed_path': PathMessage,
        'tracking/prediction': PathMessage,
        'tracking/lookahead': PointStamped,
    }
    rig.run(2)
    for topic, kind in wanted.items():
        rig.listen(
            kind,
            topic,
            lambda message, topic=topic: seen.update({topic.rpartition('/')[2]: message}),
        )
    rig.until(lambda: len(seen) == len(wanted))
    assert {'lateral_error', 'speed_limit', 'step_time', 'vehicle.steering_delay.std'} <= {
        each.key for each in seen['diagnostics'].status[0].values
    }
    assert (seen['lateral_error'].data, seen['speed'].data) == pytest.approx((0, 1.5), abs=0.08)
    for point in (
        seen['lookahead'].point,
        *(
            each.pose.position
            for name in ('smoothed_path', 'prediction')
            for each in seen[name].poses
        ),
    ):
        assert math.hypot(point.x, point.y - 3) == pytest.approx(3, abs=0.1)
    (tmp_path / 'learned.yaml').write_text(seen['learned'].data)
    assert (
        load_parameters(tmp_path / 'learned.yaml').keys() == tracker_for(VEHICLE).estimates.keys()
    )


def test_a_recording_survives_ctrl_c_and_replays(make_rig, tmp_path):
    rig, file = make_rig(), str(tmp_path / 'route.csv')
    rig.start('path_recorder', values={'file': file})
    rig.until(lambda: 'the frame is map' in rig.log())
    rig.start()
    rig.send_path(SHUFFLE, listeners=2)
    rig.until(lambda: rig.status == 'arrived: ')
    rig.processes['path_recorder'].send_signal(signal.SIGINT)
    assert rig.processes['path_recorder'].wait(10) == 0
    assert math.dist(load_path(file).xy[-1], SHUFFLE.xy[-1]) < 0.08
    rig.start('path_recorder', values={'file': file})
    assert rig.processes['path_recorder'].wait(30) == 2

    rig.start('path_publisher', values={'file': file, 'frame_id': 'odom'})
    assert rig.processes['path_publisher'].wait(30) == 2
    assert "recorded in the frame 'map'" in rig.log()

    rig.plant.reset(0.0, 0.0, 0.0)
    rig.start('path_publisher', values={'file': file})
    rig.until(lambda: rig.plant.speed < -0.2)
    rig.until(lambda: rig.status == 'arrived: ')
    assert math.dist((rig.plant.x, rig.plant.y), SHUFFLE.xy[-1]) < 0.12


def test_the_publisher_does_not_guess_where_a_gps_file_lies(make_rig, tmp_path):
    (tmp_path / 'a.csv').write_text('lat,lon\n45,10\n45.001,10')
    rig = make_rig()
    rig.start('path_publisher', values={'file': str(tmp_path / 'a.csv')})
    assert rig.processes['path_publisher'].wait(30) == 2
    assert 'set origin' in rig.log()


def test_the_simulator_holds_its_command_resets_and_changes_live(make_rig):
    rig, poses, frames = make_rig(), [], []
    rig.sensor = lambda _: None
    rig.listen(Odometry, 'odom', lambda message: poses.append(message.pose.pose.position))
    rig.listen(
        TFMessage, '/tf', lambda message: frames.append(message.transforms[0].child_frame_id)
    )
    rig.start('simulator')
    rig.until(lambda: poses and frames)
    assert rig.set('simulator', 'simulator.steering_offset', -0.1).successful
    command = drive.TYPES['ackermann_stamped']()
    command.drive.speed = 2.0
    rig.insist(type(command), 'drive', command, lambda: poses[-1].x > 0.1)
    rig.until(lambda: poses[-1].y < -0.5)
    reset = PoseWithCovarianceStamped()
    reset.pose.pose.position.x = 50.0
    rig.insist(type(reset), 'initialpose', reset, lambda: poses[-1].x > 49)
    assert frames[-1] == 'base_link'


def test_a_very_long_path_leaves_no_gap_in_commands(make_rig):
    rig = cruise(make_rig(), path=straight(100))
    first = len(rig.commands)
    rig.send_path(straight(30_000, 0.1))
    rig.run(2)
    until_cruising(rig)
    assert len(rig.commands) - first > 80
    assert rig.plant.x > 3


@pytest.mark.parametrize('kind', ['joint_state', 'float64'])
def test_a_steering_sensor_has_its_zero_learned_and_may_be_lost(make_rig, kind):
    rig = make_rig(
        VEHICLE | {'steering_sensor.type': kind, 'steering_sensor.joints': 'left, right'}
    )
    learned, working = [], [True]

    def sensor(message):
        turn = math.tan(rig.plant.wheel_angle + 0.04) / 0.33
        wheels = [math.atan(0.33 * turn / (1 - side * turn * 0.12)) for side in (1, -1)]
        if working and kind == 'float64':
            rig.publish(Float64, 'steering', Float64(data=rig.plant.wheel_angle + 0.04))
        elif working:
            joints = JointState(
                name=['right', 'axle', 'left'], position=[wheels[1], 9.0, wheels[0]]
            )
            rig.publish(JointState, 'steering', joints)
        return message

    rig.sensor = sensor
    rig.listen(String, 'tracking/learned', learned.append)
    cruise(rig).run(5)
    values = yaml.safe_load(learned[-1].data)['/**']['ros__parameters']
    assert values['vehicle.steering_sensor_offset'] == pytest.approx(0.04, abs=0.02)
    working.clear()
    rig.run(2)
    assert rig.status == 'tracking: '
    assert off_ring(rig) < 0.05
