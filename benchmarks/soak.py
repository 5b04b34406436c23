"""Drive under ROS with replanning, parameter changes and dropped messages.

python -m benchmarks.soak [MINUTES]
"""

from __future__ import annotations

import gc
import math
import os
import random
import subprocess
import sys
import threading
import time

import numpy as np
import psutil

from benchmarks import loopback
from benchmarks.timing import RACER, lap_ahead
from path_tracker import Path
from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters, schema
from path_tracker.parameters.laws import LAWS

RADIUS = 6.0
LONGEST_GAP = 0.04  # s: two periods
LOSS = 0.03  # of the odometry, and of the packets between the nodes
LOSSY_LINK = f"""
import random
from path_tracker.nodes.link import Link
send, dice = Link.send, random.Random(0)
Link.send = lambda self, *packets: dice.random() < {LOSS} or send(self, *packets)
"""


class Stalls(threading.Thread):
    """Notes when a process that does nothing is held up too. Such a gap is the computer's."""

    SLEEPER = (
        'import os, sys, time\nos.sched_setaffinity(0, {int(sys.argv[1])})\nwhile True:\n'
        ' began = time.time(); time.sleep(0.002); took = time.time() - began\n'
        ' if took > 0.012 or os.getppid() == 1: print(began, took, flush=True)'
    )

    def __init__(self, core: int) -> None:
        super().__init__(daemon=True)
        self.found: list[tuple[float, ...]] = []
        command = [sys.executable, '-c', self.SLEEPER, str(core)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.start()

    def run(self) -> None:
        self.found.extend(tuple(map(float, line.split())) for line in self.process.stdout)

    def during(self, start: float, end: float) -> float:
        return max((took for at, took in self.found if start - took < at < end), default=0.0)


def main(minutes: float = 20.0) -> int:
    loopback.isolate()
    from benchmarks.rig import Rig

    dice, names = random.Random(0), list(schema.definitions(Parameters))
    memory, gaps, error, changes, disagreements = [], [], 0.0, 0, 0
    stalls, dropped = [Stalls(core) for core in os.sched_getaffinity(0)], []
    with Rig(RACER | {'limits.max_speed': 3.0}) as rig:
        rig.processes |= {f'stalls{n}': each.process for n, each in enumerate(stalls)}
        rig.sensor = lambda message: (
            dropped.append(time.time()) if dice.random() < LOSS else message
        )
        rig.start(prelude=LOSSY_LINK)
        gc.freeze()  # a full collection in this process would hold up the odometry
        processes = [psutil.Process(rig.processes[each].pid) for each in (LATERAL, LONGITUDINAL)]
        began = time.monotonic()
        while time.monotonic() < began + 60 * minutes:
            for _ in range(25):
                rig.send_path(Path(lap_ahead(rig.plant, RADIUS)), listeners=2)
                rig.run(0.2)
                error = max(error, abs(math.hypot(rig.plant.x, rig.plant.y - RADIUS) - RADIUS))
            changes += rig.set(LONGITUDINAL, 'limits.max_speed', dice.uniform(1, 4)).successful
            changes += rig.set(LATERAL, 'lateral.controller', dice.choice(LAWS)).successful
            disagreements += rig.get(LATERAL, *names) != rig.get(LONGITUDINAL, *names)
            memory.append([each.memory_info().rss / 1e6 for each in processes])
            stamps = [
                each.message.header.stamp for each in rig.commands if each.speed or len(memory) > 1
            ]
            sent = np.array([each.sec + each.nanosec * 1e-9 for each in stamps])
            longest = np.diff(sent).argmax()
            gaps.append((sent[longest + 1] - sent[longest], sent[longest]))
            del rig.commands[:-1]
        stops = [each['reason'] for each in rig.statuses if each['status'] == 'stopped']
    # Garbage comes and goes, so compare the least that was held in the second and the last fifth.
    _, settled, *_, last = (each.min(axis=0) for each in np.array_split(np.array(memory), 5))
    print(
        f'{minutes:g} minutes, {changes} parameter changes, {disagreements} disagreements, stops: {stops}'
    )
    for gap, at in sorted(gaps, reverse=True)[:5]:
        stall = max(each.during(at, at + gap) for each in stalls)
        lost = sum(at < each < at + gap for each in dropped)
        print(
            f'gap of {gap * 1e3:.0f} ms: {lost} readings dropped, a core stalled {stall * 1e3:.0f} ms'
        )
    print(f'largest error {error:.3f} m')
    print(f'memory {settled.round(1)} MB once settled, and {last.round(1)} MB at the end')
    return int(
        bool(stops or disagreements or max(gaps)[0] > LONGEST_GAP or (last - settled).max() > 1)
    )


if __name__ == '__main__':
    sys.exit(main(*map(float, sys.argv[1:])))
