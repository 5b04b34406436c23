"""Time other projects' trackers, from checkouts that the user supplies."""

from __future__ import annotations

import contextlib
import importlib
import io
import sys

import numpy as np

from benchmarks.timing import meander, record


def python_robotics_mpc(checkout: str) -> float:
    """Return the median step of its MPC, on its own example course. It needs cvxpy."""
    sys.path.append(checkout)
    mpc = importlib.import_module(
        'PathTracking.model_predictive_speed_and_steer_control.model_predictive_speed_and_steer_control'
    )
    mpc.show_animation = False
    times = record(mpc, 'iterative_linear_mpc_control')
    with contextlib.redirect_stdout(io.StringIO()):
        mpc.main()
    return float(np.median(times))


def f1tenth_pure_pursuit(checkout: str) -> float:
    """Return the median step of its pure pursuit along 1,700 points. It needs numba."""
    sys.path.append(checkout)
    module = importlib.import_module('f1tenth_planning.control.pure_pursuit.pure_pursuit')
    xy = meander(1700).xy
    planner = module.PurePursuitPlanner(waypoints=np.column_stack([xy, np.ones(len(xy))]))
    times = record(planner, 'plan')
    for (x, y), (dx, dy) in zip(xy[:-20], np.diff(xy, axis=0), strict=False):
        planner.plan(x + 0.01, y + 0.01, np.arctan2(dy, dx), 0.8)
    return float(np.median(times))
