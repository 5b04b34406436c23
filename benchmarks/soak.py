"""Drive under ROS with replanning, parameter changes and dropped messages.

python -m benchmarks.soak [MINUTES]
"""

from __future__ import annotations

import gc
import math
import random
import sys
import time

import numpy as np
import psutil

from benchmarks import loopback
from benchmarks.timing import RACER
from path_tracker import Path
from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters, schema
from path_tracker.parameters.laws import LAWS

RADIUS = 6.0
LOSS = 0.03  # of the odometry, and of the letters between the nodes
LOSSY_LINK = f"""
import random
from path_tracker.nodes.link import Link
send, dice = Link.send, random.Random(0)
Link.send = lambda self, *letters: dice.random() < {LOSS} or send(self, *letters)
"""


def main(minutes: float = 20.0) -> int:
    loopback.isolate()
    from benchmarks.rig import Rig

    dice, names = random.Random(0), list(schema.definitions(Parameters))
    memory, gap, error, changes, disagreements = [], 0.0, 0.0, 0, 0
    with Rig(RACER | {'limits.max_speed': 3.0}) as rig:
        rig.sensor = lambda message: None if dice.random() < LOSS else message
        rig.start(prelude=LOSSY_LINK)
        gc.freeze()  # a full collection in this process would look like a gap in commands
        sent_gap = 0.0
        processes, began = (
            [psutil.Process(each.pid) for each in rig.processes.values()],
            time.monotonic(),
        )
        while time.monotonic() < began + 60 * minutes:
            for _ in range(25):
                angle = (
                    math.atan2(rig.plant.x, RADIUS - rig.plant.y) + np.arange(300) * 0.1 / RADIUS
                )
                rig.send_path(
                    Path(RADIUS * np.column_stack([np.sin(angle), 1 - np.cos(angle)])), listeners=2
                )
                rig.run(0.2)
                error = max(error, abs(math.hypot(rig.plant.x, rig.plant.y - RADIUS) - RADIUS))
            changes += rig.set(LONGITUDINAL, 'limits.max_speed', dice.uniform(1, 4)).successful
            changes += rig.set(LATERAL, 'lateral.controller', dice.choice(LAWS)).successful
            disagreements += rig.get(LATERAL, *names) != rig.get(LONGITUDINAL, *names)
            memory.append([each.memory_info().rss / 1e6 for each in processes])
            moving = [each.time for each in rig.commands if each.speed or len(memory) > 1]
            gap = max(gap, np.diff(moving).max())
            stamps = [each.message.header.stamp for each in rig.commands[-len(moving) :]]
            sent_gap = max(
                sent_gap, np.diff([each.sec + each.nanosec * 1e-9 for each in stamps]).max()
            )
            del rig.commands[:-1]
        stops = [each['reason'] for each in rig.statuses if each['status'] == 'stopped']
    settled, last = np.array(memory[len(memory) // 5]), np.array(memory[-1])
    print(
        f'{minutes:g} minutes, {changes} parameter changes, {disagreements} disagreements, stops: {stops}'
    )
    print(f'longest gap in commands: {sent_gap * 1e3:.0f} ms as sent, {gap * 1e3:.0f} ms as heard')
    print(f'largest error {error:.3f} m')
    print(f'memory after a fifth of the time {settled.round(1)} MB, at the end {last.round(1)} MB')
    return int(bool(stops or disagreements or gap > 0.1 or (last - settled).max() > 1))


if __name__ == '__main__':
    sys.exit(main(*map(float, sys.argv[1:])))
