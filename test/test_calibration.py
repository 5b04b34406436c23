import errno
import math
import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.bags import commands, odometry, write, write_run
from path_tracker import InputError, Path, load_calibration, load_parameters, save_calibration
from path_tracker.analysis import fitting
from path_tracker.analysis.validation import validate
from path_tracker.cli import main
from path_tracker.parameters import schema
from path_tracker.simulation.run import Simulation
from test.runs import LOCK, PARAMETERS, by_hand, run_json, timing, tracked
from test.support import BENDS, ROVER, SLALOM, learned, plant_with, rms, tracker_for
from test.test_worn import RELEASED

WORN = {
    'steering_delay': 0.13,
    'steering_offset': -0.03,
    'steering_play': 0.03,
    'heading_bias': 0.08,
}
VEHICLE = '--vehicle', 'f1tenth'


def test_calibrate_finds_the_vehicle_within_its_stated_uncertainty_and_saves_it(tmp_path, capsys):
    bag, file = write_run(tmp_path / 'run', by_hand(40.0, **WORN)), tmp_path / 'learned.yaml'
    result = run_json(capsys, 'calibrate', bag, *VEHICLE, '--save-learned', file)
    assert timing(result) == pytest.approx(0.13 + 0.06, abs=0.02)
    for name, truth, most in [
        ('steering_offset', -0.03, 0.003),
        ('heading_offset', -0.08, 0.004),
        ('steering_play', 0.03, 0.008),
        ('steering_gain', 0.95, 0.04),
    ]:
        found = result['estimates'][f'vehicle.{name}']
        assert abs(found['value'] - truth) < 3 * found['std'] < 3 * most, name
    assert result['validation']['aside'] < 0.015 < 0.1 < result['validation']['plain_aside']
    assert result['estimates'].keys() == tracker_for(ROVER).estimates.keys()
    values = {name: each['value'] for name, each in result['estimates'].items()}
    assert load_parameters(file) == pytest.approx(values, abs=1e-6)
    assert main(['calibrate', str(bag), *VEHICLE, '--save-learned', str(file)]) == 2


def test_the_part_that_tests_the_fit_is_not_fitted_to():
    log = by_hand()
    result = fitting.fit(log, PARAMETERS, lambda _: None)
    tested = np.interp(log.commands.time, result.trace.readings.time, result.withheld) == 1
    assert 0.1 < tested.mean() < 0.3
    learning = np.interp(log.commands.time, result.trace.readings.time, result.trace.steps.learning)
    assert learning[tested & np.roll(tested, 2)].max() == 0
    spoilt = log.commands._replace(steering=log.commands.steering + 0.04 * tested)
    fair, unfair = (validate(result, each, PARAMETERS) for each in (log.commands, spoilt))
    assert fair.aside < 0.012 < 0.025 < unfair.aside


def straight_on(time):
    return 0.0, 1.0 * (time > 1)


def test_it_says_what_a_straight_could_not_show_and_what_to_drive(tmp_path, capsys):
    bag = write_run(tmp_path / 'run', by_hand(8.0, straight_on, twist='none'))
    assert main(['calibrate', str(bag), *VEHICLE]) == 0
    text = capsys.readouterr().out
    assert "the steering's timing: Weave" in text
    assert "the pose's age: It shows only against a measured twist" in text
    assert 'too little steady driving' in text
    assert 'trim' not in text


def test_pedals_teach_the_steering_and_leave_the_drive_alone(tmp_path, capsys):
    log = by_hand(**WORN)
    bag = write(tmp_path / 'run', odometry(log), commands(log, 'pedals', lock=LOCK))
    result, cold = run_json(capsys, 'calibrate', bag, *VEHICLE), tracker_for(ROVER).estimates
    assert timing(result) == pytest.approx(0.19, abs=0.03)
    for name in ('vehicle.speed_delay', 'vehicle.speed_gain', 'vehicle.top_speed'):
        assert result['estimates'][name]['value'] == pytest.approx(cold[name][0])


def test_a_vehicle_that_is_wired_wrongly_is_not_saved(tmp_path, capsys):
    log, file = by_hand(), tmp_path / 'learned.yaml'
    bag = write_run(
        tmp_path / 'run',
        replace(log, commands=log.commands._replace(steering=-log.commands.steering)),
    )
    assert main(['calibrate', str(bag), *VEHICLE, '--save-learned', str(file)]) == 1
    assert 'A positive angle turns it right' in capsys.readouterr().err
    assert not file.exists()


@pytest.fixture
def saved(tmp_path):
    save_calibration(file := tmp_path / 'rover.yaml', tracked().estimates, PARAMETERS)
    return file


def test_a_calibration_comes_back_with_its_uncertainty(saved):
    loaded = load_calibration(saved, PARAMETERS)
    for name, (value, deviation) in tracked().estimates.items():
        assert loaded[name] == (pytest.approx(value, abs=1e-6), pytest.approx(deviation, rel=0.01))


def test_a_damaged_file_is_refused_and_never_overwritten(saved):
    data = saved.read_bytes()
    first = data.index(b'vehicle.steering_delay: ') + 24
    changes = [b'.nan', b'9.0', b'[1]', b'auto', b'\xff']
    for damaged in [
        *(data[:size] for size in range(0, len(data) - 2, 41)),
        data[:-2],
        *(data[:first] + each + data[first + 8 :] for each in changes),
        data.replace(b'format: 1', b'format: 2'),
        bytes(len(data)),
        b'/**:\n  ros__parameters:\n    vehicle.wheelbase: 0.33\n',
        data * 100,
    ]:
        saved.write_bytes(damaged)
        for act in (
            load_calibration,
            lambda file, own: save_calibration(file, tracked().estimates, own),
        ):
            with pytest.raises(InputError, match=r'rover\.yaml'):
                act(saved, PARAMETERS)
        assert saved.read_bytes() == damaged


@pytest.mark.parametrize('change', [{'vehicle.wheelbase': 0.32}, {'vehicle.name': '007: "β"'}])
def test_another_vehicles_file_is_refused_and_never_overwritten(saved, change, tmp_path):
    other, data = schema.updated(PARAMETERS, change), saved.read_bytes()
    with pytest.raises(InputError, match=f'another vehicle: {next(iter(change))}'):
        save_calibration(saved, tracked().estimates, other)
    assert saved.read_bytes() == data
    save_calibration(own := tmp_path / 'own.yaml', tracked().estimates, other)
    assert load_calibration(own, other)


def test_estimates_from_0_1_0_start_it_warm_but_stay_as_they_are(tmp_path):
    (file := tmp_path / 'old.yaml').write_text(RELEASED)
    tracker, values = tracker_for(ROVER), load_parameters(file)
    tracker.start_from(load_calibration(file, PARAMETERS))
    assert {name: tracker.estimates[name][0] for name in values} == values
    with pytest.raises(InputError, match='give it as a parameter file'):
        save_calibration(file, tracker.estimates, PARAMETERS)
    assert file.read_text() == RELEASED


def test_a_full_disk_loses_nothing_and_a_link_stays_one(saved, monkeypatch):
    (link := saved.with_name('link.yaml')).symlink_to(saved)
    save_calibration(link, tracker_for(ROVER).estimates, PARAMETERS)
    data = saved.read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, 'fsync', full)
    with pytest.raises(InputError, match='No space'):
        save_calibration(link, tracked().estimates, PARAMETERS)
    assert (saved.read_bytes(), link.is_symlink()) == (data, True)
    assert {each.name for each in saved.parent.iterdir()} == {'rover.yaml', 'link.yaml'}


SAVER = """
import sys
from path_tracker import Tracker, load_parameters, save_calibration
tracker = Tracker(load_parameters('f1tenth'))
while True:
    save_calibration(sys.argv[1], tracker.estimates, tracker.parameters)
    print(flush=True)
"""


def test_the_file_is_whole_at_every_moment_and_after_a_kill(tmp_path):
    file = tmp_path / 'rover.yaml'
    with subprocess.Popen([sys.executable, '-c', SAVER, file], stdout=subprocess.PIPE) as saver:
        saver.stdout.readline()
        seen, end = set(), time.monotonic() + 0.5
        while time.monotonic() < end:
            seen.add(file.read_bytes())
        saver.kill()
    assert seen == {file.read_bytes()}
    assert load_calibration(file, PARAMETERS)


def warm_run(path, **faults):
    simulation = Simulation(path, plant_with(ROVER, seed=1, **faults))
    simulation.tracker.start_from(tracked(SLALOM, **WORN).estimates)
    return simulation, simulation.run()


def test_the_first_bend_of_a_warm_start_is_as_good_as_the_last_of_the_run_before():
    before, (_, run) = tracked(SLALOM, **WORN), warm_run(BENDS, **WORN)
    assert rms(run) < 1.5 * rms(before, after=20)
    assert rms(run) < 0.5 * rms(tracked(BENDS, **WORN))
    assert not run.notes


@pytest.mark.parametrize(
    ('change', 'name', 'truth', 'within'),
    [
        ({'steering_offset': 0.07}, 'steering_offset', 0.07, 0.005),
        ({'steering_delay': 0.33}, 'steering_delay', 0.33, 0.04),
        ({'heading_bias': -0.15}, 'heading_offset', 0.15, 0.02),
        ({'steering_gain': 1.3}, 'steering_gain', 1.3, 0.1),
    ],
)
def test_a_vehicle_that_has_changed_is_learned_again(change, name, truth, within):
    simulation, run = warm_run(Path(SLALOM.xy[:350]), **WORN | change)
    assert run.finished
    assert 'learned again' in run.notes[0]
    assert learned(simulation)[name] == pytest.approx(truth, abs=within)
    assert rms(run, after=15) < 0.015


def test_a_warm_start_earns_its_grip_again_and_keeps_what_is_stated_now():
    tracker = tracker_for(ROVER | {'odometry.offset_x': 0.1})
    cold = tracker.estimates
    tracker.start_from({'vehicle.friction': (0.9, 0.0), 'vehicle.pose_ahead': (0.3, 0.01)})
    for name in ('vehicle.friction', 'vehicle.pose_ahead'):
        assert tracker.estimates[name] == cold[name]
    for bad in ({'vehicle.steering_gain': (math.nan, 0.1)}, {'vehicle.wheelbase': (1.0, 0.1)}):
        with pytest.raises(InputError):
            tracker.start_from(bad)


def test_simulate_starts_from_a_calibration(tmp_path, capsys):
    arguments, file = ('simulate', 'small_circuit', *VEHICLE), tmp_path / 'learned.yaml'
    cold = run_json(capsys, *arguments, '--save-learned', file)
    warm = run_json(capsys, *arguments, '--calibration', file)
    assert warm['max_lateral_error'] < 0.8 * cold['max_lateral_error']
    assert main([*arguments, '--set', 'vehicle.name=7', '--calibration', str(file)]) == 2
