import os
from importlib.util import find_spec

os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')

import pytest
from hypothesis import settings

from benchmarks import loopback
from path_tracker import load_path

loopback.isolate()
settings.register_profile('seeded', derandomize=True, deadline=None, database=None)
settings.load_profile('seeded')


def has_package(name):
    prefixes = os.environ.get('AMENT_PREFIX_PATH', '').split(os.pathsep)
    return any(os.path.isdir(f'{prefix}/share/{name}') for prefix in prefixes)


# These are left out here, because on Humble a skip at the top of one file would skip every file.
NAV2 = 'bt_navigator', 'planner', 'smac_planner', 'collision_monitor', 'lifecycle_manager'
NEEDS = {
    'ros': ('ROS 2', find_spec('rclpy')),
    'ros/test_mujoco.py': ('MuJoCo', find_spec('mujoco')),
    'ros/test_nav2.py': ('nav2_msgs', find_spec('nav2_msgs')),
    'ros/test_nav2_stack.py': ("Nav2's servers", all(has_package(f'nav2_{each}') for each in NAV2)),
}
collect_ignore = [name for name, (_, found) in NEEDS.items() if not found]


def pytest_terminal_summary(terminalreporter):
    for name in ['ros'] if 'ros' in collect_ignore else collect_ignore:
        terminalreporter.write_line(f'SKIPPED: test/{name}, which needs {NEEDS[name][0]}.')


@pytest.fixture
def load(tmp_path):
    def load(text, name='path.csv', **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_path(tmp_path / name, **options)

    return load
