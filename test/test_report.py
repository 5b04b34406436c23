import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from benchmarks import bags, planted
from benchmarks.bags import commands, make, odometry, path_message, write, write_run
from path_tracker import Path, load_parameters, load_path
from path_tracker.analysis.metrics import UNITS, measure
from path_tracker.analysis.report import explain
from path_tracker.cli import main
from path_tracker.formats.log import Commands, Notice, Order
from path_tracker.parameters.laws import LAWS
from path_tracker.parameters.presets import to_yaml
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.runs import PARAMETERS, WHEELBASE, by_hand, joystick, refusal, run_json, tracked
from test.support import BENDS, ROVER, advance, distances, started, straight

VEHICLE = '--vehicle', 'f1tenth'
RING = arcs([(4 * math.pi, 0.5)], 0.1)


def explained(log, parameters=PARAMETERS):
    return explain(log, parameters, lambda _: None)


@pytest.mark.parametrize('ours', [True, False])
def test_the_figures_are_those_of_simulate_whoever_drove(ours, tmp_path, capsys):
    run = tracked(steering_offset=0.06, position_noise=0.001)
    log = run.record if ours else replace(run.record, notices=[])
    result, truth = (
        run_json(capsys, 'report', write_run(tmp_path / 'run', log), *VEHICLE),
        measure(run),
    )
    assert (result['finished'], result['reason']) == (True, '')
    loose = {'time': 1.0, 'heading_settling_time': 1.0, 'stop_error': 0.005}
    loose |= {name: 0.002 for name in UNITS if 'lateral_error' in name}  # the pose's noise
    for name in UNITS:
        assert result[name] == pytest.approx(truth[name], rel=0.1, abs=loose.get(name)), name
    points = np.column_stack([log.readings.x, log.readings.y])[np.abs(run.log.speed) > 0.1]
    assert result['max_lateral_error'] == pytest.approx(
        distances(points, BENDS.xy).max(), abs=0.003
    )
    assert [each['cause'] for each in result['stops']] == ['it reached the goal']


def test_laps_are_found_and_timed_without_being_told(tmp_path, capsys):
    bag = write_run(tmp_path / 'run', tracked(RING, 3, True).record)
    result = run_json(capsys, 'report', bag)
    assert result['lap_times'][1:] == pytest.approx([4 * math.pi / 1.5] * 2, abs=0.1)
    assert (result['finished'], result['stop_error']) == (True, None)
    assert result['rms_lateral_error'] < 0.015


def test_a_manoeuvre_is_followed_through_its_cusps():
    simulation = Simulation(load_path('parking'), load_parameters('sedan', simulated=True))
    run = simulation.run()
    report = explained(replace(run.record, notices=[]), simulation.tracker.parameters)
    assert [each.cause for each in report.stops] == [
        *['the path changes direction'] * 2,
        'it reached the goal',
    ]
    assert report.figures['rms_lateral_error'] < 0.03
    assert np.isfinite(report.log.error).all()


def test_each_stop_has_its_cause_and_driving_by_hand_is_no_error():
    simulation = started(straight(30))
    simulation.sensor = lambda _: None
    advance(simulation, 1.5)
    simulation.sensor = lambda state: state
    advance(simulation, 3)
    simulation.tracker.enable(False)
    advance(simulation, 4)
    simulation.plant.y += 0.4
    run = simulation.run()
    report = explained(run.record)
    assert [(each.fault, each.cause) for each in report.stops] == [
        ('odometry_lost', 'odometry has stopped'),
        ('', 'waiting to be enabled'),
    ]
    assert report.stops[0].time == pytest.approx(3.3, abs=0.15)
    assert report.figures['max_lateral_error'] < 0.1
    assert not report.finished
    assert 'from the goal' in report.reason


def test_a_fault_that_passed_is_not_why_a_run_was_cut_short():
    simulation = started(straight(60))
    simulation.sensor = lambda _: None
    advance(simulation, 1.5)
    simulation.sensor = lambda state: state
    log = simulation.run().record
    report = explained(replace(log, readings=log.readings.where(log.readings.time < 12)))
    assert report.stops[-1].fault == 'odometry_lost'
    assert 'from the goal' in report.reason


def test_each_error_is_from_the_path_that_held_then():
    log = tracked(straight(20), position_noise=0.001).record
    orders = [Order(0, 7, straight(20)), Order(7, math.inf, Path(straight(20).xy + (0, 0.2)))]
    sample = explained(replace(log, orders=orders)).log
    assert np.median(sample.error[sample.time < 7]) == pytest.approx(0, abs=0.005)
    assert np.median(sample.error[sample.time > 7]) == pytest.approx(-0.2, abs=0.005)


@pytest.mark.parametrize('kind', ['ackermann', 'twist', 'pedals'])
def test_with_no_vehicle_and_no_path_it_says_what_it_assumed_and_blames_nothing(
    kind, tmp_path, capsys
):
    log = by_hand()
    bag = write(tmp_path / 'run', odometry(log), commands(log, kind, WHEELBASE, 0.41))
    result = run_json(capsys, 'report', bag)
    assert (result['finished'], result['rms_lateral_error'], result['findings']) == (None, None, [])
    assert result['distance'] == pytest.approx(np.nansum(log.readings.speed) / 25, rel=0.02)
    assumed = float(re.search(r'wheelbase of ([\d.]+)', result['notes'][0])[1])
    assert assumed == pytest.approx(WHEELBASE, rel=0.1 if kind == 'ackermann' else 1)


def test_a_path_may_come_from_a_file_and_the_vehicle_from_the_bag(tmp_path, capsys):
    log, stated = (
        tracked(pose_ahead=0.2).record,
        ROVER | {'odometry.offset_x': 0.2, 'later.option': 1},
    )
    own = [(0, '/tracking/parameters', make('std_msgs/String', to_yaml(stated)))]
    bag = write(tmp_path / 'run', odometry(log), commands(log), own)
    np.savetxt(file := tmp_path / 'path.csv', BENDS.xy, delimiter=',', header='x,y')
    result = run_json(capsys, 'report', bag, '--path', file)
    assert result['stop_error'] == pytest.approx(0.2, abs=0.03)  # the rear axle's
    assert not result['notes']
    assert run_json(capsys, 'calibrate', bag)['estimates']['vehicle.pose_ahead']['value'] == 0.2
    assert 'give --vehicle' in refusal(capsys, 'calibrate', write_run(tmp_path / 'other', log))
    assert 'exists already' in refusal(capsys, 'report', bag, '--html', file)


@pytest.mark.parametrize('streams', [(odometry,), (odometry, commands), (odometry, bags.paths)])
@pytest.mark.parametrize('seconds', [0.9, 5.0])
def test_a_bag_with_little_in_it_still_gets_a_report(streams, seconds, tmp_path, capsys):
    log = replace(by_hand(seconds), orders=[Order(0, math.inf, Path(BENDS.xy + 50))])
    bag = write(tmp_path / 'run', *(each(log) for each in streams))
    result = run_json(capsys, 'report', bag, '--html', tmp_path / 'run.html')
    assert (result['findings'], result['max_lateral_error']) == ([], None)
    assert ('not driven' in result['summary']) == (seconds < 1)
    assert result['distance'] == pytest.approx(np.sum(log.readings.speed) / 25, abs=0.2)
    json.dumps(result, allow_nan=False)


KINDS = planted.faults('f1tenth', planted.sound('f1tenth', 0), 0).keys() - {'steering_steps'}


@pytest.mark.parametrize(
    ('vehicle', 'kind'), [*(('f1tenth', kind) for kind in sorted(KINDS)), ('tractor', 'side_slope')]
)
def test_a_planted_fault_is_named_first_and_a_sound_vehicle_is_not_blamed(vehicle, kind):
    assert planted.named((vehicle, kind, 1)) == kind


def test_a_finding_gives_the_size_of_its_fault():
    log = by_hand(40.0, steering_play=math.radians(2), pose_delay=0.08, position_wander=0.03)
    texts = {each.kind: each.text for each in explained(log).findings}
    sizes = {kind: float(re.search(r'[\d.]+', text)[0]) for kind, text in texts.items()}
    assert sizes == pytest.approx({'play': 2.0, 'pose_delay': 80, 'pose_wander': 3}, rel=0.25)


def test_a_path_that_is_too_tight_and_reversed_steering_are_named():
    run = tracked(arcs([(4, 0), (1.0, 1.7), (4, 0)], 0.05))
    assert explained(run.record).findings[0].kind == 'tight_path'
    log = by_hand()
    log = replace(log, commands=log.commands._replace(steering=-log.commands.steering))
    assert [each.kind for each in explained(log).findings] == ['wrong_steering']


HOSTILE = '</script><img src=x onerror=alert(1)>&amp;"'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ''
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def page(tmp_path):
    log = replace(tracked().record, notices=[Notice(3.0, 'stopped', HOSTILE, HOSTILE)])
    streams = odometry(log, frame=HOSTILE), commands(log), bags.statuses(log)
    bag = write(tmp_path / '<b>run', *streams, [(0, '/path', path_message(BENDS, 0, HOSTILE))])
    file = tmp_path / 'run.html'
    assert main(['report', str(bag), '--html', str(file)]) == 0
    return file


def test_names_stay_text_on_a_page_that_needs_no_network(page):
    parsed = Page(page.read_text('utf-8'))
    assert parsed.text.count(HOSTILE) >= 2
    assert '<b>run' in parsed.text
    assert [tag for tag, _ in parsed.tags if tag in ('script', 'img', 'b', 'link')] == [
        'script'
    ] * 2
    assert not any({'src', 'href'} & attributes.keys() for _, attributes in parsed.tags)


@pytest.mark.skipif(not shutil.which('chromium'), reason='there is no chromium on the PATH')
def test_a_browser_draws_the_page(page, tmp_path):
    flags = '--headless --disable-gpu --disable-background-networking --disable-component-update'
    flags += ' --enable-logging=stderr --virtual-time-budget=2000 --dump-dom' + ' --no-sandbox' * (
        os.geteuid() == 0
    )
    command = ['chromium', *flags.split(), f'--user-data-dir={tmp_path / "profile"}', page.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert 'CONSOLE' not in done.stderr
    assert all(
        'width' in attributes for tag, attributes in Page(done.stdout).tags if tag == 'canvas'
    )
    assert 'data-span' in done.stdout


def test_simulate_and_compare_write_the_same_page(tmp_path, capsys):
    np.savetxt(file := tmp_path / 'path.csv', BENDS.xy[:80], delimiter=',', header='x,y')
    for command, count in (('simulate', 1), ('compare', len(LAWS))):
        result = run_json(capsys, command, file, *VEHICLE, '--html', page := tmp_path / 'run.html')
        parsed = Page(page.read_text('utf-8'))
        assert [tag for tag, _ in parsed.tags].count('section') == count
        assert (
            f'max lateral error (m){result.get("mpc", result)["max_lateral_error"]:.3f}'
            in parsed.text
        )


def with_commands(log, rows, **columns):
    return replace(
        log, commands=Commands(*(each[rows] for each in log.commands._replace(**columns)))
    )


def test_driving_that_is_not_on_the_drive_topic_blames_nothing():
    log = by_hand(40.0)
    early, (_, steering, speed) = log.commands.time < 20, log.commands
    ceased = with_commands(log, early)
    zeros = with_commands(log, slice(None), steering=steering * early, speed=speed * early)
    for report in map(explained, (ceased, zeros)):
        assert not report.findings
        assert 'was not commanded' in report.notes[-2]
        assert report.figures['time'] == pytest.approx(39, abs=0.3)


def then_parked(time):
    return joystick(time) if time < 15 else (0.0, 0.0)


def test_a_noisy_pose_at_rest_after_the_last_command_is_no_wrong_heading():
    log = by_hand(100.0, then_parked, position_noise=0.04, rate=10)
    report = explained(with_commands(log, log.commands.time < 15))
    assert report.verdicts[0].outcome == 'ok'
    assert [each.kind for each in report.findings] == ['pose_noise']


def test_it_says_what_it_could_not_check_and_a_circle_shows_the_sign():
    assert 'steering could not be checked' in explained(by_hand(8.0, lambda _: (0.0, 1.0))).summary
    log = by_hand(10.0, lambda _: (0.25, 1.0))
    assert not explained(log).findings
    for steering in (-log.commands.steering, np.degrees(log.commands.steering)):
        assert (
            explained(with_commands(log, slice(None), steering=steering)).findings[0].kind
            == 'wrong_steering'
        )


def test_driving_away_from_the_goal_is_no_error_and_an_empty_path_does_not_hide_the_goal():
    simulation = Simulation(BENDS, ROVER)
    run, plant, logbook = simulation.run(), simulation.plant, simulation._logbook
    ended = plant.time
    while plant.time < ended + 8:
        logbook.read(plant.sense(), plant.time)
        logbook.command(plant.time, *(told := (0.3, -0.6 * (plant.time > ended + 2))))
        plant.command(*told)
        plant.advance(0.04)
    orders = [Order(0, ended - 1.5, BENDS), Order(ended - 1.5, math.inf, Path([]))]
    for each in (orders, run.record.orders):
        report = explained(replace(logbook.log(), orders=each, notices=[]))
        assert report.figures['max_lateral_error'] < 0.04
        assert (report.finished, report.stops[0].cause) == (True, 'it reached the goal')
        assert report.figures['stop_error'] < 0.03


def test_a_wait_shortly_before_the_goal_is_not_the_arrival():
    line = straight(5, 0.1)
    run = Simulation(Path(line.xy, hold=3.0 * (np.arange(len(line)) == 46)), ROVER).run()
    assert explained(run.record).figures['stop_error'] == pytest.approx(
        measure(run)['stop_error'], abs=0.01
    )
