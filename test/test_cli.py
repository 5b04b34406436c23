import json
import pathlib
import subprocess
import sys

import pytest

from path_tracker.analysis.metrics import UNITS
from path_tracker.cli import main
from path_tracker.parameters.laws import LAWS

PARKING = ['parking', '--vehicle', 'sedan']


def test_simulate_scores_plots_and_saves_what_it_learned(tmp_path, capsys):
    plot, learned = tmp_path / 'run.png', tmp_path / 'learned.yaml'
    assert (
        main(['simulate', *PARKING, '--json', '--plot', str(plot), '--save-learned', str(learned)])
        == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert result['finished']
    assert result['distance'] == pytest.approx(24.6, abs=0.2)
    assert UNITS.keys() < result.keys()
    assert plot.read_bytes().startswith(b'\x89PNG')
    assert main(['simulate', *PARKING, '--vehicle', str(learned)]) == 0
    assert 'vehicle.steering_delay' in capsys.readouterr().out
    assert main(['simulate', *PARKING, '--save-learned', str(learned)]) == 2


def test_a_run_that_does_not_finish_fails(capsys):
    assert main(['simulate', *PARKING, '--set', 'limits.max_reverse_speed=0']) == 1
    assert 'limits.max_reverse_speed is zero' in capsys.readouterr().err


def test_compare_runs_every_law(tmp_path, capsys):
    assert main(['compare', *PARKING, '--plot', str(tmp_path / 'laws.png')]) == 0
    assert capsys.readouterr().out.split()[:5] == list(LAWS)
    assert (tmp_path / 'laws.png').exists()


def test_inspect_tells_what_was_read_and_who_can_drive_it(tmp_path, capsys):
    assert main(['inspect', *PARKING, '--json', '--plot', str(tmp_path / 'path.png')]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts['legs'], facts['loop'], facts['drivable']) == (3, False, True)
    assert main(['inspect', 'small_circuit', '--vehicle', 'sedan']) == 1
    assert 'tighter than' in capsys.readouterr().err


@pytest.mark.parametrize(
    ('arguments', 'words'),
    [
        (['nowhere.csv', '--vehicle', 'sedan'], 'nowhere.csv'),
        (['parking', '--vehicle', 'bus'], 'f1tenth, sedan, tractor'),
        ([*PARKING, '--set', 'limits.max_sped=1'], 'limits.max_speed'),
        ([*PARKING, '--set', 'limits.max_speed'], 'NAME=VALUE'),
        ([*PARKING, '--loop'], 'changes direction'),
        ([*PARKING, '--plot', 'no/such/a.png'], 'folder'),
    ],
)
def test_bad_input_gets_one_line(arguments, words, capsys):
    assert main(['simulate', *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


@pytest.mark.parametrize(
    ('code', 'absent'),
    [
        ('from path_tracker.cli import parser; parser()', 'scipy'),
        ('from path_tracker import Tracker, load_path', 'matplotlib'),
        ('import path_tracker.cli.simulating', 'rclpy'),
    ],
)
def test_nothing_heavy_loads_unasked(code, absent):
    modules = subprocess.check_output(
        [sys.executable, '-c', f'{code}; import sys; print(*sys.modules)'],
        text=True,
        cwd=pathlib.Path(__file__).parent.parent,
    ).split()
    assert absent not in modules
