import contextlib
import math
import os
import signal
import subprocess
import time

import numpy as np
import psutil

from path_tracker.simulation.shapes import arcs
from test.support import ROVER

VEHICLE = ROVER | {'simulator.rate': 50.0, 'limits.max_acceleration': 2.0}
RADIUS = 3.0
RING = arcs([(20 * math.pi * RADIUS, 1 / RADIUS)], 0.2)  # ten laps
LATENESS = 0.15  # s allowed on top of a promised time, for a busy computer
LOOKS = 4  # for a node, by a command that does not wait for it


@contextlib.contextmanager
def launched(rig, file, *arguments, piped=False):
    """Run one of our launch files, or another by its path, in the rig's namespace."""
    named = ['path_tracker', f'{file}.launch.py'] if isinstance(file, str) else [str(file)]
    with (rig.folder / 'launch.log').open('wb') as log:
        launch = psutil.Popen(
            ['ros2', 'launch', *named, f'namespace:={rig.namespace[1:]}', *arguments],
            stdout=subprocess.PIPE if piped else log,
            stderr=subprocess.STDOUT,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            start_new_session=True,
        )
    try:
        yield launch
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(launch.pid, signal.SIGKILL)
        launch.wait()


def end(rig, launch):
    launch.send_signal(signal.SIGINT)
    rig.until(lambda: launch.poll() is not None)


def ros2_param(until, *arguments):
    """What `ros2 param` prints once it has found the node.

    It looks only once, and Fast DDS may not announce a node for 3 s, or longer under load.
    """
    command = ['ros2', 'param', *arguments, '--no-daemon', '--spin-time', '3']
    for _ in range(LOOKS):
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            until(lambda: process.poll() is not None)
            answer = process.stdout.read()
        if 'Node not found' not in answer:
            break
    assert process.returncode == 0, answer
    return answer


def cruise(rig, *executables, path=RING, frame='map', **options):
    rig.start(*executables, **options)
    rig.send_path(path, frame, listeners=2)
    until_cruising(rig)
    return rig


def until_cruising(rig):
    rig.until(lambda: rig.plant.speed > 1.45 and rig.status == 'tracking: ')
    rig.run(0.3)


def off_ring(rig):
    return abs(math.hypot(rig.plant.x, rig.plant.y - RADIUS) - RADIUS)


def assert_stops(rig, cause, words=None, within=0.3, off=0.15):
    """Apply a cause to a cruising vehicle, and check when, how hard and where it stops."""
    first, began = len(rig.commands) - 1, time.monotonic()
    cause()
    rig.until(lambda: rig.commands[-1].speed == 0 and abs(rig.plant.speed) < 0.01)
    times, _, speeds = np.array([command[:3] for command in rig.commands[first:]]).T
    braking, stopped = np.argmax(speeds < speeds[0] - 0.05), np.argmax(speeds == 0)
    print(f'braking began after {times[braking] - began:.2f} s: {rig.status}')
    assert times[braking] - began < within + LATENESS
    assert times[stopped] - times[braking - 1] > 0.8 * speeds[0] / 1.5
    assert np.diff(speeds[braking:]).max() <= 0.05
    assert off_ring(rig) < off
    if words:
        assert rig.status.startswith('stopped')
        assert words in rig.status
