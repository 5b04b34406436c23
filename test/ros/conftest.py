import pytest

from benchmarks.rig import Rig
from test.ros.support import VEHICLE


@pytest.fixture
def make_rig():
    rigs = []

    def make(changes=None, **options):
        rigs.append(Rig(VEHICLE | (changes or {}), **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.__exit__()
