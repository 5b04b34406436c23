import gc
import threading
import time

import numpy as np
import pytest
from _pytest.runner import runtestprotocol

from benchmarks.rig import Rig
from test.ros.support import VEHICLE

FROZEN = 0.5  # s; a busy computer holds a process up for far less
GLANCE = 0.05  # s between looks at the clock
PAUSE = pytest.StashKey()  # s; the longest for which this process stood still during a test


@pytest.fixture
def make_rig(request):
    rigs, times, done = [], [time.time()], threading.Event()

    def make(changes=None, **options):
        rigs.append(Rig(VEHICLE | (changes or {}), **options))
        return rigs[-1]

    def watch():
        while not done.wait(GLANCE):
            times.append(time.time())

    threading.Thread(target=watch, daemon=True).start()
    gc.freeze()  # a full collection would hold up the vehicle
    yield make
    gc.unfreeze()
    done.set()
    pause = request.node.stash[PAUSE] = np.abs(np.diff([*times, time.time()])).max()
    print(f'the longest pause of this process was {pause:.2f} s')  # shown if the test has failed
    for rig in rigs:
        print(rig.log())
        rig.__exit__()


def pytest_runtest_protocol(item, nextitem):
    """Repeat a failed test once if the computer froze, since the vehicle then drove on by itself."""
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    failure = next((each for each in reports if each.failed), None)
    if failure and (pause := item.stash.get(PAUSE, 0)) > FROZEN:
        reason = f'{item.name} is run again, as it failed after a freeze of {pause:.1f} s'
        failure.outcome, failure.longrepr = 'skipped', (str(item.path), 0, reason)
        reports += runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True
