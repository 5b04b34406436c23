import contextlib
import json
import math
import subprocess
import time
from importlib.util import find_spec

import pytest
import yaml
from ackermann_msgs.msg import AckermannDriveStamped
from std_msgs.msg import String
from std_srvs.srv import SetBool

from path_tracker import Tracker, load_calibration, save_calibration
from path_tracker.nodes import topics
from path_tracker.parameters import LATERAL, LONGITUDINAL
from path_tracker.parameters.presets import to_yaml
from path_tracker.simulation.settings import for_controllers
from test.ros.support import RING, VEHICLE, cruise, end, launched, ros2_param, until_cruising
from test.runs import joystick

OFTEN = 'import path_tracker.nodes.keeper as keeper; keeper.PERIOD = 0.5'
OFFSET = 'vehicle.steering_offset'


def drive_by_hand(rig, condition, sign=1, held_up=None):
    """`held_up` is a process that gets no CPU for 0.3 s in each second."""
    began, message = time.monotonic(), AckermannDriveStamped()

    def send(angle, speed):
        message.drive.steering_angle, message.drive.speed = angle, speed
        rig.obey(sign * angle, speed)  # first, since the node that is woken may take this core
        rig.publish(AckermannDriveStamped, 'joystick', message)

    def step():
        if held_up:
            held_up.suspend() if (time.monotonic() - began) % 1 > 0.7 else held_up.resume()
        send(*joystick(time.monotonic() - began))
        rig.run(0.04)
        return condition()

    rig.until(step, 60)
    if held_up:
        held_up.resume()
    send(0.0, 0.0)


@contextlib.contextmanager
def tracker(rig, *arguments):
    (vehicle := rig.folder / 'vehicle.yaml').write_text(to_yaml(for_controllers(VEHICLE)))
    with launched(rig, 'tracker', f'vehicle:={vehicle}', *arguments) as launch:
        yield launch
        end(rig, launch)


def test_it_watches_on_a_busy_computer_saves_and_then_starts_warm(make_rig, tmp_path):
    rig, file = make_rig({'simulator.steering_offset': 0.05}), tmp_path / 'rover.yaml'
    verdicts, learned = [''], []
    rig.listen(String, 'verdict', lambda message: verdicts.append(message.data), topics.LATCHED)

    def is_settled():  # the first save, after 10 s, may still be rough
        agrees = verdicts[-1].startswith('everything agrees') and file.exists()
        return agrees and load_calibration(file, rig.settings)[OFFSET][1] < 0.002

    with tracker(rig, 'passive:=true', f'calibration:={file}', 'drive_topic:=joystick') as launch:
        rig.send_path(RING, listeners=1)
        assert not rig.call(SetBool, 'enable', data=True).success
        drive_by_hand(rig, is_settled, held_up=launch.children()[0])
        assert rig.node.count_publishers(f'{rig.namespace}/joystick') == 1
    assert not rig.commands
    assert verdicts[-1].count(': ok.') == 5
    saved = load_calibration(file, rig.settings)[OFFSET]
    assert saved[0] == pytest.approx(0.05, abs=0.01)

    rig.listen(String, 'tracking/learned', lambda message: learned.append(message.data))
    data = file.read_bytes()
    with tracker(rig, f'calibration:={file}'):
        rig.until(lambda: learned)
    assert yaml.safe_load(learned[0])['/**']['ros__parameters'][OFFSET] == saved[0]
    assert file.read_bytes() == data  # it has learned nothing, so its doubt has not grown


def test_reversed_steering_is_named_and_nothing_is_saved(make_rig, tmp_path):
    rig, file = make_rig(), tmp_path / 'rover.yaml'
    with tracker(rig, 'passive:=true', f'calibration:={file}', 'drive_topic:=joystick'):
        drive_by_hand(rig, lambda: 'do not enable it: check the steering' in rig.status, -1)
    assert 'A positive angle turns it right' in rig.log('launch')
    assert not file.exists()


def test_it_saves_as_it_drives_and_a_kill_loses_none_of_that(make_rig, tmp_path):
    file = tmp_path / 'rover.yaml'
    rig = cruise(make_rig({'learning.file': str(file)}), prelude=OFTEN)
    rig.until(lambda: file.exists() and load_calibration(file, rig.settings)[OFFSET][1] < 0.02)
    rig.processes[LATERAL].kill()
    assert load_calibration(file, rig.settings)['vehicle.speed_gain'][1] < 0.05


@pytest.mark.parametrize('words', ['damaged', 'another vehicle'])
def test_a_file_that_cannot_be_used_is_reported_and_left_alone(words, make_rig, tmp_path):
    other = Tracker(for_controllers(VEHICLE) | {'vehicle.name': 'red'})
    save_calibration(file := tmp_path / 'rover.yaml', other.estimates, other.parameters)
    if words == 'damaged':
        file.write_bytes(file.read_bytes()[:40])
    data, rig = file.read_bytes(), cruise(make_rig({'learning.file': str(file)}), prelude=OFTEN)
    rig.processes[LATERAL].terminate()
    rig.until(lambda: rig.processes[LATERAL].poll() is not None)
    assert words in rig.log(LATERAL)
    assert file.read_bytes() == data


def test_a_dump_loads_back_and_several_files_stack(make_rig, tmp_path):
    rig = make_rig()
    rig.start()
    changes = [
        (LATERAL, 'stanley.gain', 2.5),
        (LATERAL, 'vehicle.name', '007'),
        (LATERAL, 'vehicle.steering_offset', 1e-5),
        (LONGITUDINAL, 'limits.max_speed', 1.25),
    ]
    names = [name for _, name, _ in changes]
    for change in changes:
        assert rig.set(*change).successful
    for node in (LATERAL, LONGITUDINAL):
        dump, full = tmp_path / f'{node}.yaml', f'{rig.namespace}/{node}'
        dump.write_text(ros2_param(rig.until, 'dump', full))
        for owner, name, value in changes:
            assert rig.set(owner, name, value if value == '007' else value * 2).successful
        answer = ros2_param(rig.until, 'load', full, str(dump))
        assert 'successful' in answer
        assert 'fail' not in answer
        rig.run(0.3)
        assert rig.get(LATERAL, *names) == rig.get(LONGITUDINAL, *names) == [2.5, '007', 1e-5, 1.25]
    for process in rig.processes.values():
        process.kill()
    (last := tmp_path / 'last.yaml').write_text('stanley.gain: 3.0')
    with tracker(rig, f'params_file:={dump},{last}'):
        rig.until(lambda: 'waiting for a path' in rig.log('launch'))
        assert rig.get(LATERAL, *names) == [3.0, '007', 1e-5, 1.25]


@pytest.mark.skipif(not find_spec('ros2bag'), reason='ros2 bag is not installed')
def test_a_recorded_run_can_be_reported(make_rig, tmp_path):
    rig = make_rig()
    with tracker(rig, f'record:={tmp_path / "bags"}', 'odom_topic:=odom'):
        rig.until(
            lambda: all(f"/{name}'" in rig.log('launch') for name in ('odom', 'drive', 'status'))
        )
        rig.until(lambda: "/path'" in rig.log('launch'))
        rig.send_path(RING, listeners=3)
        until_cruising(rig)
        rig.run(5)
        rig.call(SetBool, 'enable', data=False)
        rig.run(3)
    (bag,) = (tmp_path / 'bags').iterdir()
    command = ['ros2', 'run', 'path_tracker', 'path-tracker', 'report', str(bag), '--json']
    result = json.loads(subprocess.check_output(command))
    assert result['distance'] > 7
    assert result['rms_lateral_error'] < 0.03
    assert [each['cause'] for each in result['stops']] == ['waiting to be enabled']
    assert not any('assumed' in each for each in result['notes'])
    assert math.isfinite(result['estimates'][OFFSET]['value'])
