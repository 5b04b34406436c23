"""Time every feature through the API, the command line and ROS, and print a table."""

from __future__ import annotations

import argparse
import importlib.util
import itertools
import sys

from benchmarks import loopback, peers, speed_core


def main() -> int:
    parser = argparse.ArgumentParser(prog='python -m benchmarks.speed', description=__doc__)
    parser.add_argument('--only', choices=('api', 'cli', 'ros'))
    parser.add_argument(
        '--python-robotics', metavar='CHECKOUT', help='to compare with its MPC; needs cvxpy'
    )
    parser.add_argument(
        '--f1tenth-planning',
        metavar='CHECKOUT',
        help='to compare with its pure pursuit; needs numba',
    )
    options = parser.parse_args()
    sections = {'cli': speed_core.cli()}
    if options.only in (None, 'api'):
        sections = {
            'api': speed_core.api(
                options.python_robotics and peers.python_robotics_mpc(options.python_robotics),
                options.f1tenth_planning and peers.f1tenth_pure_pursuit(options.f1tenth_planning),
            ),
            **sections,
        }
    if importlib.util.find_spec('rclpy'):
        loopback.isolate()
        from benchmarks.speed_ros import ros

        sections['ros'] = ros()
    else:
        print('ROS 2 is not sourced, so its rows are left out.', file=sys.stderr)
    print('| Measure | Result | Goal |\n|---|---|---|')
    missed = 0
    for row in itertools.chain(
        *(rows for name, rows in sections.items() if options.only in (None, name))
    ):
        verdict = '' if row.met is None else f'{row.goal}: {"met" if row.met else "MISSED"}'
        missed += 'MISSED' in verdict
        print(f'| {row.measure} | {row.result} | {verdict} |', flush=True)
    return int(missed > 0)


if __name__ == '__main__':
    sys.exit(main())
