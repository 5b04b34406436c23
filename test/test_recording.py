import math
import subprocess
import sys

import pytest

from path_tracker import InputError, load_path
from path_tracker.formats.files import frame_for
from path_tracker.formats.recording import Recording
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs
from test.support import ROVER, assert_follows

FORMAT_1 = (
    '# path_tracker recording, format 1\nx_m,y_m,yaw_rad,speed_mps\n'
    '0.00000,10.00000,0.00000,0.000\n-0.10000,10.00000,0.00000,0.400\n'
)


@pytest.mark.parametrize('seed', range(4))
def test_a_recording_with_reversing_replays_as_it_is(tmp_path, seed):
    path, file = (
        arcs([(2, 0), (1.3, 0.8), (-1.3, -0.8), (1.3, 0.8), (2, 0)], 0.05),
        tmp_path / 'route.csv',
    )
    simulation, recording = Simulation(path, ROVER | {'simulator.seed': seed}), Recording(file, 0.1)
    simulation.sensor = lambda state: (
        recording.add(state.x, state.y, state.yaw, state.speed) or state
    )
    simulation.run()
    assert len(load_path(file)) == recording.count  # it is all there before the file is closed
    recording.close()
    run = Simulation(load_path(file), ROVER).run()
    assert len(run.route.legs) == 3
    assert_follows(run, path, error=0.06, stop=0.05)


def test_a_recording_never_overwrites(tmp_path):
    (tmp_path / 'route.csv').write_text('mine')
    with pytest.raises(InputError, match='exists'):
        Recording(tmp_path / 'route.csv', 0.1)
    assert (tmp_path / 'route.csv').read_text() == 'mine'


def test_format_1_opens(load):
    path = load(FORMAT_1)
    assert (path.xy.tolist(), path.yaw.tolist()) == ([[0, 10], [-0.1, 10]], [0, 0])
    assert (path.speed.tolist(), path.notes, frame_for(path, '')) == ([math.inf, 0.4], (), 'map')
    assert len(load(FORMAT_1.rstrip())) == 2


@pytest.mark.parametrize('tail', ['-', '-0.20000,1', '-0.20000,10.00000,0.0', '-0.2\0\0\0\0'])
def test_a_cut_last_row_does_not_move_the_goal(load, tail):
    path = load(FORMAT_1 + tail)
    assert path.xy[-1].tolist() == [-0.1, 10]
    assert 'cut off' in path.notes[0]


@pytest.mark.parametrize('frame', ['robot_1/odom', 'x,y\n1,2 "é"'])
def test_a_recording_is_replayed_only_in_its_frame(tmp_path, frame):
    recording = Recording(tmp_path / 'route.csv', 0.1)
    recording.frame = frame
    for x in range(3):
        recording.add(x, 0, 0, 1)
    recording.close()
    path = load_path(tmp_path / 'route.csv')
    assert (len(path), frame_for(path, ''), frame_for(path, f'/{frame}')) == (3, frame, f'/{frame}')
    with pytest.raises(InputError, match="cannot be replayed in 'map'"):
        frame_for(path, 'map')


def test_a_later_format_is_refused(load):
    with pytest.raises(InputError, match='format 3, from a later version'):
        load(FORMAT_1.replace('format 1', 'format 3'))


FULL_DISK = """
import resource, sys
from path_tracker.formats.recording import Recording
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
recording = Recording(sys.argv[1], 0.1)
try:
    for x in range(100):
        recording.add(x, 123.0, 0.0, 1.0)
except ValueError as error:
    print(error)
recording.close()
"""


def test_a_full_disk_keeps_every_whole_row_and_no_other(tmp_path):
    file = tmp_path / 'route.csv'
    said = subprocess.run(
        [sys.executable, '-B', '-c', FULL_DISK, file], capture_output=True, text=True, check=True
    )
    path = load_path(file)
    assert f'ends after {len(path)} points' in said.stdout
    assert 1000 - 32 < len(file.read_bytes()) < 1000
    assert path.xy.tolist() == [[x, 123] for x in range(len(path))]
    assert (file.read_bytes()[-1:], path.notes) == (b'\n', ())
