"""Time the Python API and the command line."""

from __future__ import annotations

import json
import pathlib
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.timing import RACER, UNSEEN, Row, meander, record, seconds
from benchmarks.yardstick import osqp_solves
from path_tracker import Path, State, Tracker, load_parameters, load_path
from path_tracker.lateral import programme
from path_tracker.simulation.run import Simulation


def steps(path: Path, changes: dict[str, Any], count: int = 3000) -> np.ndarray:
    """Return the time of each step of a closed-loop run, while the vehicle moves."""
    simulation = Simulation(path, RACER | changes)
    times = record(simulation.tracker, 'step')
    speeds = [simulation.step().speed for _ in range(count)]
    return np.array(times)[np.array(speeds) != 0]


def ready(path: Path, loop: bool = False) -> None:
    tracker = Tracker(load_parameters('f1tenth') | {'path.loop': loop})
    tracker.set_path(path)
    tracker.step(State(0.0, *path.xy[0], 0.0))


def api(their_mpc: float | None, their_pursuit: float | None) -> Iterator[Row]:
    track = meander(1700, seed=UNSEEN)
    theirs = osqp_solves(seed=UNSEEN) if find_spec('osqp') else None
    for label, speed in (('at 2 m/s', 2.0), ('flat out', RACER['limits.max_speed'])):
        times = steps(track, {'limits.max_speed': speed})
        default = float(np.median(times))
        yield Row(f'Default step {label}', f'{default * 1e6:.0f} µs; mean {times.mean() * 1e6:.0f}')
        if theirs is not None:
            ratio = default / np.median(theirs)
            result = f'{np.median(theirs) * 1e6:.0f} µs: {ratio:.2f} times as long'
            yield Row("... against OSQP's update and warm solve", result, '1', ratio <= 1)
        if their_mpc:
            result = f'{their_mpc * 1e3:.1f} ms: {their_mpc / default:.0f} times faster'
            yield Row("... against PythonRobotics' MPC", result, '150', their_mpc / default >= 150)

    solves = record(programme, 'constrain')
    tight = steps(
        meander(1700, seed=1),
        {'vehicle.max_steering_angle': 0.12, 'vehicle.max_steering_rate': 0.3},
    )
    ratio = np.percentile(tight, 99) / np.median(tight)
    yield Row(
        f'99th percentile, limits active on {len(solves) / len(tight):.0%} of steps',
        f'{np.percentile(tight, 99) * 1e6:.0f} µs: {ratio:.1f} times its median',
        '4',
        ratio <= 4,
    )

    for law in ('lqr', 'stanley', 'blend'):
        yield Row(
            f'Step with {law}',
            f'{np.median(steps(track, {"lateral.controller": law})) * 1e6:.0f} µs',
        )
    for label, learning, factor in (('', True, 1), (', learning frozen', False, 2)):
        ours = float(
            np.median(
                steps(track, {'lateral.controller': 'pure_pursuit', 'learning.enabled': learning})
            )
        )
        yield Row(f'Step with pure_pursuit{label}', f'{ours * 1e6:.0f} µs')
        if their_pursuit:
            yield Row(
                '... against f1tenth_planning',
                f'{their_pursuit * 1e6:.0f} µs: {their_pursuit / ours:.2f} times faster',
                str(factor),
                their_pursuit / ours >= factor,
            )
    yield Row(
        'Step with pedals', f'{np.median(steps(track, {"output.type": "pedals"})) * 1e6:.0f} µs'
    )

    short, long = (
        np.median(steps(meander(points), {'limits.max_speed': 1.5}, 600))
        for points in (100, 100_000)
    )
    yield Row(
        'Step on 100,000 points against 100',
        f'{long / short:.2f} times',
        '1.2',
        long / short <= 1.2,
    )
    tracker = Tracker(load_parameters('f1tenth'))
    yield Row(
        'Changing a parameter',
        f'{seconds(lambda: tracker.set_parameters({"limits.max_speed": 2})) * 1e3:.2f} ms',
    )
    for label, spacing, noise in (('clean', 0.1, 0.0), ('noisy', 0.05, 0.01)):
        yield from intake(label, spacing, noise)


def intake(label: str, spacing: float, noise: float) -> Iterator[Row]:
    times, memory = [], []
    for points in (10_000, 100_000, 1_000_000):
        path = meander(points, spacing, noise)
        times.append(seconds(lambda path=path: ready(path), 3))
        tracemalloc.start()
        ready(path)
        memory.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    yield Row(
        f'Taking in 10,000, 100,000 and 1,000,000 {label} points',
        f'{", ".join(f"{each * 1e3:.0f}" for each in times)} ms; {memory[-1] / 1e6:.0f} MB at most',
    )
    slower, larger = (
        max(values[1] / values[0], values[2] / values[1]) for values in (times, memory)
    )
    yield Row(
        '... ten times as long, at worst',
        f'{slower:.1f} times the time, {larger:.1f} times the memory',
        '12',
        max(slower, larger) <= 12,
    )


def command(*arguments: str, flags: tuple[str, ...] = ()) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *flags, '-m', 'path_tracker', *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return time.perf_counter() - began, done.stderr if flags else done.stdout


def cli() -> Iterator[Row]:
    loads_scipy = 'scipy' in command('--help', flags=('-X', 'importtime'))[1]
    yield Row(
        'path-tracker --help',
        f'{command("--help")[0] * 1e3:.0f} ms, {"with" if loads_scipy else "without"} scipy',
        'no scipy',
        not loads_scipy,
    )
    with tempfile.TemporaryDirectory() as folder:
        files = {points: pathlib.Path(folder, f'{points}.csv') for points in (5000, 1_000_000)}
        for points, file in files.items():
            np.savetxt(file, meander(points, 0.2, seed=2).xy, '%.4f', ',', header='x,y')
        for label, file, vehicle in (
            ('1 km, f1tenth', str(files[5000]), 'f1tenth'),
            ('circuit, sedan', 'circuit', 'sedan'),
        ):
            wall, output = command('simulate', file, '--vehicle', vehicle, '--json')
            ratio = json.loads(output)['time'] / wall
            yield Row(
                f'simulate {label}, start-up included',
                f'{ratio:.0f} times real time',
                '30',
                ratio >= 30,
            )
        yield Row(
            'compare circuit, with a figure',
            f'{command("compare", "circuit", "--vehicle", "sedan", "--plot", f"{folder}/a.png")[0]:.1f} s',
        )
        yield Row(
            'inspect 5,000 and 1,000,000 rows',
            ', '.join(f'{command("inspect", str(file))[0]:.1f}' for file in files.values()) + ' s',
        )
        yield Row(
            'load_path of 1,000,000 rows',
            f'{seconds(lambda: load_path(files[1_000_000]), 1):.1f} s',
        )
