"""Time the nodes, beside bare rclpy."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator

import numpy as np
import psutil
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message

from benchmarks.rig import Rig
from benchmarks.timing import RACER, Row, meander, seconds
from path_tracker import State, Tracker, load_parameters
from path_tracker.formats.ros import wire
from path_tracker.nodes.intake import prepare
from path_tracker.simulation.shapes import arcs

SPAN = 10.0  # s of each measurement


def serialized(points: int, seed: int) -> bytes:
    """Return a path that starts straight ahead of the origin, with points 5 cm apart."""
    lead = arcs([(60, 0)], 0.05).xy @ (1, 1j)
    rest = meander(points - len(lead) + 1, 0.05, seed=seed).xy @ (1, 1j)
    xy = np.append(lead, lead[-1] + (rest[1:] - rest[0]) / (rest[1] - rest[0]) * 0.05)
    return wire.write_path(
        wire.Poses((seed, 0), 'map', wire.planar_poses(np.column_stack([xy.real, xy.imag])))
    )


def watch(rig: Rig) -> tuple[float, float, float]:
    """Return the median latency, the share of a core that the nodes take, and the largest's memory."""
    processes = [psutil.Process(each.pid) for each in rig.processes.values()]
    rig.run(2)
    rig.commands.clear()
    before = sum(sum(each.cpu_times()[:2]) for each in processes)
    rig.run(SPAN)
    load = (sum(sum(each.cpu_times()[:2]) for each in processes) - before) / SPAN
    return (
        float(np.median([each.latency for each in rig.commands])),
        load,
        max(each.memory_info().rss for each in processes),
    )


def ros() -> Iterator[Row]:
    with Rig(RACER) as rig:
        rig.start('answer', values={'unused': 0}, module='benchmarks.bare')
        rig.until(lambda: rig.commands)
        bare_latency, bare_load, _ = watch(rig)
    with Rig(RACER | {'limits.max_speed': 2.0}) as rig:
        rig.start()
        rig.send_path(arcs([(60, 0)], 0.05), listeners=2)
        rig.until(lambda: rig.plant.speed > 1)
        latency, load, memory = watch(rig)
        paths, sent = (
            itertools.cycle([serialized(10_000, seed) for seed in range(10)]),
            time.monotonic(),
        )
        rig.commands.clear()
        for _ in range(round(10 * SPAN)):
            rig.publish(Path, 'path', next(paths))
            sent += 0.1
            rig.run(sent - time.monotonic())
        gap = np.diff([each.time for each in rig.commands]).max()
        slowest = min(each.speed for each in rig.commands)
    yield Row(
        'Odometry to drive, median',
        f'{latency * 1e3:.2f} ms against {bare_latency * 1e3:.2f}: {latency / bare_latency:.2f} times',
        '2',
        latency <= 2 * bare_latency,
    )
    yield Row(
        'CPU of both nodes at 50 Hz',
        f'{load:.1%} of a core against {2 * bare_load:.1%}: {load / bare_load / 2:.1f} times',
        '3',
        load <= 6 * bare_load,
    )
    yield Row('Memory of the larger node', f'{memory / 1e6:.0f} MB', '120', memory < 120e6)
    yield Row(
        'Longest gap at 50 Hz, with 10,000 poses at 10 Hz',
        f'{gap * 1e3:.0f} ms; lowest command {slowest:.2f} of 2 m/s',
        '40 ms',
        gap <= 0.04,
    )

    data = serialized(10_000, 0)
    theirs = seconds(lambda: deserialize_message(data, Path))
    trackers = [Tracker(load_parameters('f1tenth')) for _ in range(21)]

    def take_in() -> None:
        tracker = trackers.pop()
        tracker.navigator.set_route(
            prepare(data, None, tracker.navigator, tracker.parameters).route
        )
        tracker.step(State(0.0, 0.0, 0.0, 0.0))

    ours = seconds(take_in, len(trackers))
    yield Row(
        '10,000 poses from bytes to ready',
        f"{ours * 1e3:.1f} ms against rclpy's {theirs * 1e3:.0f}: {theirs / ours:.1f} times faster",
        '10',
        theirs >= 10 * ours,
    )
