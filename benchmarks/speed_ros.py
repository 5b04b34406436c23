"""Time the nodes, beside bare rclpy."""

from __future__ import annotations

import contextlib
import itertools
import math
import threading
import time
from collections.abc import Iterator

import numpy as np
import psutil
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Path
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from tf2_msgs.msg import TFMessage

from benchmarks.rig import Rig
from benchmarks.timing import RACER, UNSEEN, Row, meander, seconds
from path_tracker import Path as Route
from path_tracker import State, Tracker, load_parameters
from path_tracker.formats.ros import wire
from path_tracker.nodes import topics
from path_tracker.nodes.base import stamp
from path_tracker.nodes.intake import prepare
from path_tracker.simulation.shapes import arcs

SPAN = 15.0  # s of each measurement
VEHICLE = RACER | {'limits.max_speed': 2.0}
PATH = meander(1700, seed=UNSEEN)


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


def bare(busy: bool) -> tuple[float, float, float]:
    with Rig(RACER) as rig, simulated_time(rig) if busy else contextlib.nullcontext():
        rig.start('answer', values={'use_sim_time': busy}, module='benchmarks.bare')
        rig.until(lambda: rig.commands)
        return watch(rig)


def cruise(rig: Rig, busy: bool = False) -> None:
    rig.plant.reset(*PATH.xy[0], math.atan2(*(PATH.xy[1] - PATH.xy[0])[::-1]))
    rig.start(values=rig.values | {'use_sim_time': busy})
    rig.send_path(PATH, listeners=2)
    rig.until(lambda: rig.plant.speed > 1)


@contextlib.contextmanager
def simulated_time(rig: Rig) -> Iterator[None]:
    """Publish /clock at 1 kHz, and at 200 Hz the transform that the odometry then needs."""
    clocks = topics.publisher(rig.node, Clock, '/clock')
    transforms, done = topics.publisher(rig.node, TFMessage, '/tf'), threading.Event()
    transform, began = TransformStamped(child_frame_id='odom'), time.monotonic()
    transform.header.frame_id, now = 'map', transform.header.stamp

    def publish() -> None:
        for tick in itertools.count():
            if done.wait(began + tick / 1000 - time.monotonic()):
                return
            now.sec, now.nanosec = stamp(time.time())
            clocks.publish(Clock(clock=now))
            if tick % 5 == 0:
                transforms.publish(TFMessage(transforms=[transform]))

    rig.sensor = lambda message: setattr(message.header, 'frame_id', 'odom') or message
    (thread := threading.Thread(target=publish)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def cpu(measure: str, load: float, bare_load: float, goal: float) -> Row:
    ratio = load / (2 * bare_load)
    result = f'{load:.1%} of a core against {2 * bare_load:.1%}: {ratio:.2f} times'
    return Row(measure, result, str(goal), ratio <= goal)


def ros() -> Iterator[Row]:
    with Rig(VEHICLE) as rig, simulated_time(rig):
        cruise(rig, busy=True)
        load = watch(rig)[1]
    yield cpu('CPU with /clock at 1 kHz and /tf at 200 Hz', load, bare(busy=True)[1], 1.3)
    bare_latency, bare_load, _ = bare(busy=False)
    with Rig(VEHICLE) as rig:
        cruise(rig)
        (cold_latency, cold_load, _), (latency, load, memory) = watch(rig), watch(rig)
        rig.send_path(Route([]))
        rig.until(lambda: rig.plant.speed < 0.01)
        rig.plant.reset(0.0, 0.0, 0.0)
        rig.run(1)
        rig.send_path(arcs([(60, 0)], 0.05))
        rig.until(lambda: rig.plant.speed > 1.9)
        paths = itertools.cycle([serialized(10_000, seed) for seed in range(10)])
        sent = time.monotonic()
        rig.commands.clear()
        for _ in range(round(10 * SPAN)):
            rig.publish(Path, 'path', next(paths))
            sent += 0.1
            rig.run(sent - time.monotonic())
        gap = np.diff([each.time for each in rig.commands]).max()
        slowest = min(each.speed for each in rig.commands)
    for when, seconds_late, share in (
        ('from cold', cold_latency, cold_load),
        ('later', latency, load),
    ):
        ratio = seconds_late / bare_latency
        result = f'{seconds_late * 1e3:.2f} ms against {bare_latency * 1e3:.2f}: {ratio:.2f} times'
        yield Row(f'Odometry to drive, median, {when}', result, '1.5', ratio <= 1.5)
        yield cpu(f'CPU of both nodes at 50 Hz, {when}', share, bare_load, 1.5)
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
