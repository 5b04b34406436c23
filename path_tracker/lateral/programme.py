"""A linear-quadratic programme over a horizon, with one bounded input, and its solver."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.optimize import nnls

from path_tracker.lateral.law import SolveError
from path_tracker.numerics import Array

STEPS = 20
TOLERANCE = 1e-4  # rad by which a solution may break a limit

_IDENTITY = np.eye(STEPS)
_MOVES_AND_SUMS = np.vstack([_IDENTITY, np.tri(STEPS)])
# For an output at step i + 1 and an input at step j: i - j, or the index of a zero if j is later.
_AGE = np.subtract.outer(np.arange(STEPS), np.arange(STEPS))
_AGE[_AGE < 0] = STEPS


class Programme(NamedTuple):
    """Choose the moves u[0] to u[STEPS - 1], given x[0], the disturbances w and the wanted moves r.

    minimise    Σ |C x[k + 1]|² + weight × (u[k] - r[k])²
    subject to  x[k + 1] = A x[k] + B u[k] + E w[k]
                |u[k]| <= reach
                right <= u[0] + ... + u[k] <= left
    """

    a: Array
    b: Array
    e: Array
    c: Array
    weight: float


class Solution(NamedTuple):
    moves: Array
    sums: Array
    shortfall: float  # the most that the limits change the first output by


class Solver:
    """The programme with its states eliminated, which leaves one product for most solutions."""

    def __init__(self, programme: Programme) -> None:
        a, b, e, c, weight = programme
        powers = np.zeros((STEPS + 1, *c.shape))  # C A^k
        powers[0] = c
        for k in range(STEPS):
            powers[k].dot(a, out=powers[k + 1])
        # The outputs are by_state x[0] + by_move u + by_disturbance w, with a row for each step's each.
        by_state = powers[1:].reshape(STEPS * len(c), -1)
        by_move, by_disturbance = (_responses(powers, each) for each in (b[:, None], e))

        # The cost over the weight is uᵀ H u + 2 uᵀ g, which is least at u = -H⁻¹ g.
        factor, failed = dpotrf(by_move.T.dot(by_move) / weight + _IDENTITY)
        inverse, singular = dtrtri(factor)
        if failed or singular:
            raise SolveError('the cost is not positive definite')
        pull = by_move.T.dot(np.hstack((by_state, by_disturbance))) / -weight
        self._root = _MOVES_AND_SUMS.dot(inverse)  # from a change of unit cost
        self._free = self._root.dot(inverse.T.dot(np.hstack((pull, _IDENTITY))))
        self._first_by_move = by_move[:: len(c)]

    def solve(
        self,
        start: Array,
        disturbances: Array,
        wanted: Array,
        reach: float,
        right: float,
        left: float,
    ) -> Solution:
        """`disturbances` has a row for each column of E."""
        best = self._free.dot(np.concatenate((start, disturbances.ravel(), wanted)))
        moves, sums = best[:STEPS].tolist(), best[STEPS:].tolist()
        if max(moves) <= reach >= -min(moves) and right <= min(sums) and max(sums) <= left:
            return Solution(best[:STEPS], best[STEPS:], 0.0)
        low, high = np.repeat(((-reach, right), (reach, left)), STEPS, axis=1)
        bounded = constrain(best, self._root, low, high)
        shortfall = np.abs(self._first_by_move.dot((bounded - best)[:STEPS])).max()
        return Solution(bounded[:STEPS], bounded[STEPS:], float(shortfall))


def _responses(powers: Array, inputs: Array) -> Array:
    """Return the outputs over the horizon, by the first input at each step, then by the next."""
    pulses = powers.dot(inputs)
    pulses[STEPS] = 0.0
    responses: Array = pulses[_AGE].transpose(0, 2, 3, 1)
    return responses.reshape(STEPS * powers.shape[1], -1)


def constrain(best: Array, root: Array, low: Array, high: Array) -> Array:
    """Return best + root z for the shortest z that puts it between the bounds.

    That is a least-distance programme, which Lawson and Hanson reduce to non-negative least squares.
    The answer is checked, because scipy has had three implementations of `nnls`.
    """
    system = np.empty((root.shape[1] + 1, 2 * len(root)))
    system[:-1, : len(root)], system[:-1, len(root) :] = root.T, -root.T
    system[-1] = np.concatenate((low - best, best - high))
    scale = system[-1].max() / np.abs(root).max()
    system[-1] /= scale
    target = np.zeros(len(system))
    target[-1] = 1.0
    try:
        residual = system.dot(nnls(system, target, maxiter=500)[0]) - target
    except (RuntimeError, ValueError, np.linalg.LinAlgError) as error:
        raise SolveError(str(error)) from error
    if not residual[-1] < -1e-14:
        raise SolveError('the limits leave no solution')
    solution: Array = best - root.dot(residual[:-1]) * (scale / residual[-1])
    if not np.maximum(low - solution, solution - high).max() < TOLERANCE:
        raise SolveError('the solution breaks a limit')
    return solution
