import importlib.util
import os

os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')

import pytest
from hypothesis import settings

from benchmarks import loopback
from path_tracker import load_path

loopback.isolate()
settings.register_profile('seeded', derandomize=True, deadline=None, database=None)
settings.load_profile('seeded')

HAS_ROS = importlib.util.find_spec('rclpy') is not None
collect_ignore = [] if HAS_ROS else ['ros']


def pytest_terminal_summary(terminalreporter):
    if not HAS_ROS:
        terminalreporter.write_line('No ROS 2 in this run: the node and launch tests were skipped.')


@pytest.fixture
def load(tmp_path):
    def load(text, name='path.csv', **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_path(tmp_path / name, **options)

    return load
