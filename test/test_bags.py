import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks import bags
from benchmarks.bags import commands, make, odometry, path_message, transform, write, write_run
from path_tracker import InputError, Path, load_path
from path_tracker.cli import main
from path_tracker.formats.bags import collecting, storage, topics
from path_tracker.formats.bags.reading import Sources, find_odometry, read_log
from path_tracker.formats.log import Notice
from path_tracker.formats.ros import poses
from path_tracker.parameters import schema
from path_tracker.parameters.presets import to_yaml
from test.runs import LOCK, PARAMETERS, WHEELBASE, assert_same, by_hand, refusal, run_json, tracked
from test.support import BENDS, distances, straight

LOG = by_hand(8.0)
POSE = LOG.readings[:6]


def read(file, changes=None):
    parameters = schema.updated(PARAMETERS, changes or {})
    with storage.open_bag(file) as bag:
        drive, path = (
            topics.choose(bag, '', each, None, None) for each in (topics.COMMANDS, topics.PATHS)
        )
        steering = topics.find_steering(bag, parameters.steering_sensor, None, None)
        sources = Sources(find_odometry(bag, None, None), drive, path, steering)
        return read_log(bag, sources, parameters, lambda _: None)


@pytest.mark.parametrize(
    ('name', 'options'),
    [
        ('run', {}),
        ('run', {'storage': 'sqlite3'}),
        ('run #3, 100%?', {'storage': 'sqlite3'}),
        ('run', {'compression': 'storage'}),
        ('run', {'compression': 'message'}),
        ('run', {'storage': 'sqlite3', 'compression': 'file'}),
        ('run.bag', {}),
    ],
)
def test_every_kind_of_bag_gives_what_was_written(name, options, tmp_path):
    file = write_run(tmp_path / name.split()[0], LOG, **options)
    log = read(file.rename(tmp_path / name))
    assert_same(log.readings, POSE)
    assert_same(log.commands, LOG.commands)
    assert (log.frame, log.notes) == ('map', [])


@pytest.mark.parametrize('kind', ['mcap', 'sqlite3'])
def test_a_split_bag_with_no_metadata_is_read_in_order(kind, tmp_path):
    (folder := tmp_path / 'run').mkdir()
    for number, rows in ((2, slice(100)), (10, slice(100, None))):
        part = replace(LOG, readings=LOG.readings.where(rows))
        (file,) = write(tmp_path / str(number), odometry(part), storage=kind).glob('?*.[md][cb]*')
        file.rename(folder / f'run_{number}{file.suffix}')
    assert_same(read(folder).readings, POSE)
    assert len(read(folder / f'run_2{file.suffix}').readings.time) == 100


@pytest.mark.parametrize(
    'kind', ['ackermann', 'ackermann_stamped', 'twist', 'twist_stamped', 'steering_angle', 'pedals']
)
def test_every_output_type_gives_the_same_commands(kind, tmp_path):
    file = write(tmp_path / 'run', odometry(LOG), commands(LOG, kind, WHEELBASE, LOCK))
    log = read(file, {'output.angular_z': kind} if kind == 'steering_angle' else {})
    assert_same(log.commands[:2], LOG.commands)
    assert_same([log.commands.speed], [LOG.commands.speed * (math.nan if kind == 'pedals' else 1)])


def test_it_asks_among_several_topics_but_knows_a_joystick_from_pedals(
    tmp_path, capsys, monkeypatch
):
    stick = make('sensor_msgs/Joy', bags.header(0), np.zeros(8, np.float32), np.zeros(11, np.int32))
    streams = odometry(LOG), commands(LOG), commands(LOG, 'twist', WHEELBASE, topic='/cmd_vel')
    arguments = (
        'calibrate',
        write(tmp_path / 'run', *streams, [(0, '/joy', stick)]),
        '--vehicle',
        'f1tenth',
    )
    assert 'on /cmd_vel, /drive: choose one with --drive-topic' in refusal(capsys, *arguments)
    assert 'it has /odom' in refusal(capsys, *arguments, '--odom-topic', '/pose')
    chosen = run_json(capsys, *arguments, '--drive-topic', 'drive')
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, 'isatty', lambda: True)
    monkeypatch.setattr(sys.stdin, 'readline', lambda: '2\n')
    assert run_json(capsys, *arguments) == chosen


def arriving(stream, clock):
    return ((clock(time), topic, message) for time, topic, message in stream)


@pytest.mark.parametrize('kind', ['ackermann', 'ackermann_stamped'])
@pytest.mark.parametrize('clock', [lambda t: t - 0.3, lambda t: t + 5e5, lambda t: 3 * t + 100])
def test_the_recorders_own_clock_does_not_change_the_timing(kind, clock, tmp_path):
    log = read(
        write(
            tmp_path / 'run',
            *(arriving(each, clock) for each in (odometry(LOG), commands(LOG, kind))),
        )
    )
    start = log.readings.time[0]
    assert_same(
        [log.readings.time - start, log.commands.time[:-1] - start],
        [POSE[0], LOG.commands.time[:-1]],
        1e-4,
    )


def test_stamps_outrank_arrivals_but_stray_and_missing_ones_do_no_harm(tmp_path):
    late = read(write(tmp_path / 'late', odometry(LOG), arriving(commands(LOG), lambda t: t + 0.2)))
    assert_same(late.commands, LOG.commands)
    entries = list(odometry(LOG))
    entries[50][2].header = bags.header(1e6, 'map')
    assert_same(read(write(tmp_path / 'stray', entries)).readings, np.delete(POSE, 50, axis=1))
    for _, _, message in entries:
        message.header = bags.header(None, 'map')
    log = read(write(tmp_path / 'none', entries))
    assert log.unstamped
    assert_same(log.readings, POSE)


def test_a_clock_that_is_reset_gives_one_run_after_the_other(tmp_path):
    again = (arriving(each, lambda t: t + 20) for each in (odometry(LOG), commands(LOG)))
    log = read(write(tmp_path / 'run', odometry(LOG), commands(LOG), *again))
    assert len(log.readings.usable().time) == 2 * len(POSE[0])
    assert_same([log.commands.time - log.readings.time], [0.004], 1e-4)
    assert 'reset' in log.notes[0]


def test_poses_compose_as_rotations_do():
    outer, inner = np.random.default_rng(0).normal(size=(2, 7, 5))  # quaternions of any length
    found, turn = (
        np.array(poses.compose(tuple(outer), tuple(inner))),
        Rotation.from_quat(outer[3:].T),
    )
    assert pytest.approx(turn.apply(inner[:3].T) + outer[:3].T) == found[:3].T
    both = turn * Rotation.from_quat(inner[3:].T)
    assert Rotation.from_quat(found[3:].T).as_matrix() == pytest.approx(both.as_matrix())
    back = poses.compose(poses.invert(tuple(outer)), tuple(found))
    assert np.array(back[:3]) == pytest.approx(inner[:3])


@pytest.mark.parametrize('name', ['run', 'run.bag'])
def test_transforms_put_the_rear_axle_in_the_paths_frame(name, tmp_path):
    tf = [
        (0, '/tf_static', transform('base_link', 'axle', -0.2, 0, 0)),
        (0, '/tf_static', transform('world', 'map', 100, 0, 0)),
        (1.01, '/tf', transform('map', 'odom', 5, 7, math.pi / 2)),
        (4.01, '/tf', transform('map', 'odom', 6, 7, math.pi / 2)),
    ]
    file = write(
        tmp_path / name,
        odometry(LOG, frame='odom'),
        tf,
        [(2, '/plan', path_message(BENDS, 2, 'world'))],
    )
    log, time = read(file, {'odometry.base_frame': 'axle'}), LOG.readings.time
    axle = LOG.readings.places - 0.2 * np.exp(1j * LOG.readings.yaw)
    expected = (1j * axle + 105 + 7j + (time > 4.01))[time > 1.01]
    assert (log.frame, log.frame_fault) == ('world', '')
    assert log.readings.usable().places == pytest.approx(expected)
    assert read(write(tmp_path / f'no path {name}', odometry(LOG, frame='odom'), tf)).frame == 'map'


def test_a_vehicle_with_its_own_tf_ignores_the_shared_one(tmp_path):
    tf = [(0, topic, transform('map', 'odom', x, 0, 0)) for topic, x in (('/a/tf', 5), ('/tf', 9))]
    log = read(write(tmp_path / 'run', odometry(LOG, '/a/odom', 'odom'), tf))
    assert log.readings.x[-1] == pytest.approx(LOG.readings.x[-1] + 5)


def test_a_path_on_the_vehicle_is_fixed_where_it_came_and_one_in_an_unknown_frame_is_not_used(
    tmp_path,
):
    log = read(
        write(
            tmp_path / 'a',
            odometry(LOG),
            [(4.01, '/path', path_message(straight(2), 4, 'base_link'))],
        )
    )
    place, yaw = LOG.readings.places[100], LOG.readings.yaw[100]
    assert complex(*log.orders[0].path.xy[-1]) == pytest.approx(place + 2 * np.exp(1j * yaw))
    log = read(write(tmp_path / 'b', odometry(LOG), [(0, '/path', path_message(BENDS, 0, 'utm'))]))
    assert (log.orders, log.frame_fault) == ([], 'there is no transform from map to utm')


def test_a_stated_steering_sensor_is_read(tmp_path):
    angles = [(time - 0.001, '/wheels', make('std_msgs/Float64', time)) for time in POSE[0][1:50]]
    file = write(tmp_path / 'run', odometry(LOG), angles)
    found = read(file, {'steering_sensor.type': 'float64'}).readings.steering_angle
    assert_same([found[1:50]], [POSE[0][1:50]])
    assert np.isnan([found[0], *found[53:], *read(file).readings.steering_angle]).all()


def test_other_topics_are_not_decoded(tmp_path, monkeypatch):
    image = make('sensor_msgs/CompressedImage', bags.header(0), 'png', np.zeros(1000, np.uint8))
    file, seen = (
        write(tmp_path / 'run', odometry(LOG), commands(LOG), [(1, '/camera', image)]),
        set(),
    )
    decode = storage.decode
    monkeypatch.setattr(
        collecting, 'decode', lambda data, topic: seen.add(topic.name) or decode(data, topic)
    )
    read(file)
    assert seen == {'/drive'}


def test_of_very_many_paths_an_even_sample_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(collecting, 'MOST_PATHS', 10)
    plans = [(n / 10, '/path', path_message(Path([[0, 0], [1, n // 2]]))) for n in range(64)]
    orders = read(write(tmp_path / 'run', odometry(LOG), plans)).orders
    assert [each[:2] for each in orders] == [
        pytest.approx((0.8 * n, 0.8 * n + 0.2)) for n in range(8)
    ]


@pytest.mark.parametrize('compression', ['', 'storage'])
def test_an_mcap_that_was_cut_off_gives_what_is_there(compression, tmp_path):
    whole = by_hand(70.0)
    folder = write_run(tmp_path / 'run', whole, compression=compression)
    (file,) = folder.glob('*.mcap')
    data, counts = file.read_bytes(), []
    for size in (len(data) - 1, int(len(data) * 0.85), *[len(data) // 4] * (not compression)):
        file.write_bytes(data[:size])
        log = read(folder)
        counts.append(len(log.readings.time))
        assert_same(log.readings, [each[: counts[-1]] for each in whole.readings[:6]])
        assert 'cut off' in log.notes[0]
    assert counts[0] == len(whole.readings.time) > counts[1] > 1000


@pytest.mark.parametrize(
    ('name', 'kind'), [('run', 'mcap'), ('run', 'sqlite3'), ('run.bag', 'mcap')]
)
def test_any_damage_gives_a_result_or_one_line(name, kind, tmp_path):
    bag = write_run(tmp_path / name, by_hand(2.0), storage=kind)
    file = bag if bag.is_file() else next(bag.glob('run*'))
    data, random, outcomes = file.read_bytes(), np.random.default_rng(0), set()
    for attempt in range(60):
        at = int(random.integers(len(data))) if attempt > 12 else attempt
        file.write_bytes(data[:at] + (random.bytes(8) + data[at + 8 :]) * (attempt % 2))
        try:
            outcomes.add(len(read(bag).readings.time) > 0)
        except InputError as error:
            outcomes.add(False)
            assert '\n' not in str(error)
    assert outcomes == {True, False}


def test_an_empty_or_foreign_bag_gets_its_cause(tmp_path, capsys):
    (tmp_path / 'empty.mcap').touch()
    (tmp_path / 'photo.bag').write_bytes(b'\x89PNG' * 100)
    (tmp_path / 'notes.txt').write_text('x,y')
    write(tmp_path / 'nothing')
    write(tmp_path / 'chat', [(0, '/chatter\x1b[2J', make('std_msgs/String', 'hello'))])
    write(tmp_path / 'uncommanded', odometry(LOG))
    write_run(tmp_path / 'parked', by_hand(0.9))
    for name, words in {
        'absent': 'no such file',
        'empty.mcap': 'it is empty',
        'photo.bag': 'not a bag',
        'notes.txt': 'not a bag',
        'nothing': 'no messages',
        'chat': r'no nav_msgs/Odometry; its topics are /chatter\x1b[2J',
        'uncommanded': 'no drive commands',
        'parked': '0.2 m/s for only 0.0 s',
    }.items():
        line = refusal(capsys, 'calibrate', tmp_path / name, '--vehicle', 'f1tenth')
        assert name in line
        assert words in line


def test_a_folder_of_bags_names_the_newest(tmp_path, capsys):
    for name in ('run_1', 'run_2'):
        write_run(tmp_path / name, LOG)
    assert 'give one, such as run_2' in refusal(capsys, 'report', tmp_path)


def test_the_status_of_a_passive_run_is_left_out(tmp_path):
    passive = replace(LOG, notices=[Notice(1.0, 'waiting', 'passive: everything agrees', '')])
    assert read(write_run(tmp_path / 'run', passive)).notices == []


def test_without_the_library_it_says_what_to_install(tmp_path, monkeypatch):
    file = write_run(tmp_path / 'run', LOG)
    storage.types.cache_clear()
    monkeypatch.setitem(sys.modules, 'rosbags.typesys', None)
    with pytest.raises(InputError, match='pip install rosbags'):
        load_path(file)


@pytest.mark.parametrize('name', ['run', 'run.bag'])
def test_load_path_takes_the_planned_path_or_the_driven_line(name, tmp_path):
    log = tracked().record
    rest = [
        (5, '/path', path_message(Path(BENDS.xy[50:]))),
        (6, '/tracking/prediction', path_message(straight(99))),
    ]
    file = write(tmp_path / name, odometry(log), bags.paths(log), rest)
    planned, line = load_path(file), load_path(file, topic='/odom')
    assert_same([planned.xy, planned.yaw], [BENDS.xy, BENDS.yaw])
    assert (planned.frame, line.frame) == ('map', 'map')
    assert max(distances(line.xy, BENDS.xy).max(), distances(BENDS.xy, line.xy).max()) < 0.07
    assert np.median(line.speed) == pytest.approx(1.5, abs=0.1)
    assert_same([load_path(write(tmp_path / f'only {name}', odometry(log))).xy], [line.xy])
    with pytest.raises(InputError, match='not a bag'):
        load_path('parking', topic='/odom')


def test_the_driven_line_leaves_out_what_came_before_the_localiser_had_its_place(tmp_path):
    placed = LOG.readings.time > 0.5
    log = replace(LOG, readings=LOG.readings._replace(x=LOG.readings.x + 5e5 * placed))
    line = load_path(write(tmp_path / 'run', odometry(log)))
    assert line.xy[:, 0].min() > 5e5 - 1
    assert 'leaps' in line.notes[0]


def test_late_bursts_are_not_another_clock_and_an_odd_first_frame_is_left_out(tmp_path):
    entries = list(arriving(odometry(LOG), lambda t: max(t, t // 4 * 4 + 1.8)))
    entries[0][2].header.frame_id = ''
    log = read(write(tmp_path / 'run', entries, commands(LOG, 'ackermann')))
    assert_same([log.commands.time - log.readings.time[0]], [LOG.commands.time - POSE[0][1]])
    assert (log.frame, len(log.notes)) == ('map', 1)


@pytest.mark.parametrize(('space', 'code'), [('/a', 0), ('', 0), ('/tracker', 0), ('/b', 2)])
def test_another_vehicles_parameters_are_not_taken(space, code, tmp_path):
    stated = make(
        'std_msgs/String', to_yaml({'vehicle.wheelbase': 0.33, 'vehicle.max_steering_angle': 0.4})
    )
    streams = odometry(LOG, '/a/odom'), odometry(LOG, '/b/odom'), commands(LOG, topic='/a/drive')
    bag = write(tmp_path / 'run', *streams, [(0, f'{space}/tracking/parameters', stated)])
    assert main(['calibrate', str(bag), '--odom-topic', '/a/odom']) == code
