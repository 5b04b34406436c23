"""Time `calibrate` and `report` on long bags, and measure their memory.

python -m benchmarks.speed_bags [MINUTES]
"""

from __future__ import annotations

import os
import pathlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from benchmarks import bags
from path_tracker import load_parameters, load_path
from path_tracker.formats.log import Commands, Log, Readings
from path_tracker.simulation.run import Simulation

RATE = 100.0  # Hz of odometry, commands and transforms
SCAN_BYTES, SCAN_RATE = 60_000, 10.0  # a topic that is of no use: 2 GB an hour
LONGEST, LARGEST, GROWTH = 120.0, 500.0, 12.0  # s and MB for an hour, and times for ten times


def laps(seconds: float) -> Log:
    """Return a racer's second lap, again and again."""
    values = load_parameters('f1tenth', simulated=True) | {
        'path.loop': True,
        'simulator.rate': RATE,
    }
    run = Simulation(load_path('small_circuit'), values).run(laps=2.1)
    first, end = np.searchsorted(run.log.distance, run.route.lap * np.array([1, 2]))
    steps = np.arange(round(seconds * RATE))
    rows, later = first + steps % (end - first), steps // (end - first) * (end - first) / RATE
    readings = Readings(*(each[rows] for each in run.record.readings))
    commands = Commands(*(each[rows] for each in run.record.commands))
    return replace(
        run.record,
        readings=readings._replace(time=readings.time + later),
        commands=commands._replace(time=commands.time + later),
    )


def others(seconds: float) -> Iterator[bags.Entry]:
    noise = np.random.default_rng(0).integers(0, 256, SCAN_BYTES, np.uint8)
    scan = bags.make('sensor_msgs/CompressedImage', bags.header(0), 'raw', noise)
    shift = bags.transform('map', 'odom', 0.0, 0.0, 0.0)
    for step in range(round(seconds * RATE)):
        yield step / RATE, '/tf', shift
        if not step % round(RATE / SCAN_RATE):
            yield step / RATE, '/scan', scan


def measure(*arguments: object) -> tuple[float, float]:
    """Return the seconds and the megabytes that a subcommand takes."""
    began = time.perf_counter()
    command = [sys.executable, '-m', 'path_tracker', *map(str, arguments), '--vehicle', 'f1tenth']
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f'{command} failed')
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def write(file: pathlib.Path, seconds: float) -> None:
    log = laps(seconds)
    bags.write(
        file, bags.odometry(log, frame='odom'), bags.commands(log), bags.paths(log), others(seconds)
    )


def main(minutes: int = 60) -> int:
    found = []
    for seconds in (6.0 * minutes, 60.0 * minutes):
        # Another process writes it, or this one's memory would count as its children's.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
            pool.submit(write, bag := pathlib.Path(folder, 'run'), seconds).result()
            found.append(
                [measure('calibrate', bag), measure('report', bag, '--html', f'{bag}.html')]
            )
        for name, (took, memory) in zip(('calibrate', 'report'), found[-1], strict=True):
            print(f'{name:10}{seconds / 60:5.0f} min{took:7.1f} s{memory:6.0f} MB', flush=True)
    short, long = np.array(found)
    within = long[:, 0].max() < LONGEST * max(minutes / 60, 1) and long[:, 1].max() < LARGEST
    return int(not (within and (long[:, 0] < GROWTH * short[:, 0]).all()))


if __name__ == '__main__':
    sys.exit(main(*map(int, sys.argv[1:])))
