import signal
import subprocess

import pytest
from std_srvs.srv import SetBool

from test.support import SEDAN, straight

LAUNCH = ['ros2', 'launch', 'path_tracker', 'tracker.launch.py']


def test_a_full_size_preset_waits_to_be_enabled_and_then_walks(make_rig):
    rig = make_rig(SEDAN | {'output.type': 'twist_stamped'})
    launch = subprocess.Popen(
        [*LAUNCH, 'vehicle:=sedan', 'platform:=ros2_control', f'namespace:={rig.namespace}'],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        rig.send_path(straight(50), listeners=2)
        rig.until(lambda: rig.status == 'waiting: waiting to be enabled')
        rig.call(SetBool, 'enable', data=True)
        rig.until(lambda: rig.plant.x > 2)
        assert max(command.speed for command in rig.commands) == pytest.approx(1)
    finally:
        launch.send_signal(signal.SIGINT)
        rig.until(lambda: launch.poll() is not None)
    assert rig.commands[-1].speed == 0


@pytest.mark.parametrize(
    ('arguments', 'words'),
    [
        ([], 'vehicle:=PRESET'),
        (['vehicle:=sedan', f'path_file:={__file__}'], 'test_robot_launch.py: '),
        (['vehicle:=bus'], 'f1tenth, sedan'),
        (['vehicle:=sedan', 'loop:=maybe'], 'true or false'),
    ],
)
def test_a_mistake_is_named_before_anything_starts(arguments, words):
    done = subprocess.run([*LAUNCH, *arguments], capture_output=True, text=True, timeout=60)
    assert done.returncode
    assert words in done.stdout + done.stderr
    assert 'process started' not in done.stdout
