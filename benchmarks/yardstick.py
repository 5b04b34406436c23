"""OSQP on a sparse MPC of the size of ours, set up as its manual's example is. It needs osqp."""

from __future__ import annotations

import time

import numpy as np
from scipy import sparse

from benchmarks.timing import RACER, meander
from path_tracker.lateral import mpc
from path_tracker.lateral.preview import Preview
from path_tracker.lateral.programme import STEPS
from path_tracker.simulation.run import Simulation


def osqp_solves(count: int = 2000, seed: int = 0) -> np.ndarray:
    """Return the times of an update and a warm solve, for the problems of a closed-loop run.

    Only the bounds and the linear cost are updated, so OSQP never has to factorise again for them.
    """
    import osqp

    simulation = Simulation(meander(1700, seed=seed), RACER)
    for _ in range(500):
        simulation.step()
    steering = simulation.tracker.pilot.lateral.steering
    situation = steering.situation
    spacing, (a, b, e, c, weight), _, leading = mpc.design(
        situation, situation.speed, situation.settling
    )
    size, lock = len(a), situation.model.vehicle.max_steering_angle
    states, later = size * (STEPS + 1), sparse.eye(STEPS + 1, STEPS, -1)
    # The variables are x[0] to x[STEPS], and then the moves.
    cost = sparse.block_diag(
        [sparse.kron(sparse.eye(STEPS + 1), c.T @ c), weight * sparse.eye(STEPS)]
    )
    moving = sparse.kron(sparse.eye(STEPS + 1, k=-1), a) - sparse.eye(states)
    commands = sparse.kron(later.T, np.eye(size)[-1:])
    constraints = sparse.bmat(
        [[moving, sparse.kron(later, b[:, None])], [None, sparse.eye(STEPS)], [commands, None]]
    )
    solver, times = osqp.OSQP(), []
    for step in range(count):
        simulation.step()
        situation = steering.situation
        steady = Preview(situation, spacing).ahead(situation)
        start = mpc.deviation(situation, *steady[:, 0])
        fixed = -np.append(start, (e @ np.diff(steady)).T)
        limits = np.repeat([situation.rate * spacing / situation.speed, lock], STEPS)
        linear = np.append(np.zeros(states), -weight * leading @ steady[-1])
        low, high = np.append(fixed, -limits), np.append(fixed, limits)
        if not step:
            solver.setup(cost.tocsc(), linear, constraints.tocsc(), low, high, verbose=False)
        began = time.perf_counter()
        solver.update(q=linear, l=low, u=high)
        solver.solve(raise_error=True)
        times.append(time.perf_counter() - began)
    return np.array(times)
