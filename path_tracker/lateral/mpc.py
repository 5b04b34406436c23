"""Model predictive steering.

The vehicle is predicted as a deviation from steady cornering along the path ahead. That steady
state holds all that varies along the horizon: curvature, speed, load transfer and tyre saturation.
What is left is linear and slow to change, so its matrices serve for many steps.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.optimize import nnls

from path_tracker.lateral.law import Schedule, Situation, SolveError
from path_tracker.numerics import Array

STEPS = 20
DAMPING = 1.0
HORIZON = 5.0  # settling distances

# The state, then the inputs: a step's change of command, and of the steady curvature, slip and angle.
ERROR, HEADING, CURVATURE, SLIP, WHEEL, COMMAND, MOVE, NEW_CURVATURE, NEW_SLIP, NEW_WHEEL = range(10)

_LAG = np.subtract.outer(np.arange(STEPS), np.arange(STEPS)) + 1
_TOEPLITZ = np.maximum(_LAG, 0)
_IDENTITY = np.eye(STEPS)
_MOVES_AND_ANGLES = np.vstack([_IDENTITY, np.tri(STEPS)])
_COUNT = np.arange(STEPS + 1.0)


class Problem(NamedTuple):
    """The condensed quadratic programme for one speed."""

    spacing: float
    ahead: Array  # distance to each step
    free: Array  # takes the state and the inputs to the best moves and angles, were there no limits
    root: Array  # takes a change of unit cost to its moves and angles


class Mpc:
    def __init__(self) -> None:
        self._problems = Schedule(condense)

    def steer(self, situation: Situation) -> float:
        parameters, model, motion, (leg, speeds, gear), place, heading_error, speed, rate, _, steering, dt = situation
        problem, vehicle, calibration = self._problems.at(situation), parameters.vehicle, model.calibration
        stations = problem.ahead + place.station
        tightest = 1.05 / vehicle.turning_radius
        curvature = np.minimum(np.maximum(np.interp(stations, leg.stations, leg.curvature), -tightest), tightest)
        squared = np.interp(stations, leg.stations, speeds) ** 2
        gap = abs(motion.speed) - math.sqrt(squared.item(0))
        if abs(gap) > 0.05 * speed:  # off the profile: carry on as now, until it is met
            onward = np.maximum(problem.ahead * (2 * rate) + motion.speed ** 2, 0.0)
            squared = np.minimum(squared, onward) if gap < 0 else np.maximum(squared, onward)
        acceleration = _SLOPE.dot(squared) * (gear / (2 * problem.spacing))
        if gear < 0:
            curvature = -curvature
        slip, tangent = model.steady(curvature, squared, acceleration, motion.side_push, gear)
        wheel = np.arctan(tangent)

        bias = calibration.steering_offset + motion.steering_error
        gain = calibration.steering_gain
        state = (place.error, heading_error, motion.curvature, motion.slip, gain * motion.servo + bias, gain * steering + bias)
        best = problem.free.dot(np.concatenate((state, curvature, slip, wheel)))

        # Limits, in units of the command.
        duration = problem.spacing / speed
        reach = vehicle.steering_rate * duration
        lock = vehicle.max_steering_angle
        listed = best.tolist()
        moves, angles = listed[:STEPS], listed[STEPS:]
        if max(moves) > reach or min(moves) < -reach or max(angles) > lock - steering or min(angles) < -lock - steering:
            low = np.repeat((-reach, -lock - steering), STEPS)
            high = np.repeat((reach, lock - steering), STEPS)
            moves = constrain(best, problem.root, low, high).tolist()
        return steering + float(moves[0]) * dt / duration


_SLOPE = np.gradient(np.eye(STEPS + 1), axis=0)


def condense(situation: Situation, speed: float, settling: float) -> Problem:
    """Minimise the sum of error² + weight × (move - the path's own move)² over the horizon."""
    model, calibration = situation.model, situation.model.calibration
    spacing = (HORIZON * settling + abs(speed) * calibration.steering_time_constant) / STEPS
    spacing = max(spacing, abs(speed) * situation.dt)
    duration = spacing / abs(speed)
    rates = np.zeros((10, 10))
    rates[:WHEEL, :COMMAND] = model.linear(speed) * duration
    rates[WHEEL, WHEEL] = -duration / calibration.steering_time_constant
    rates[WHEEL, COMMAND] = duration / calibration.steering_time_constant
    rates[WHEEL, MOVE] = situation.dt / 2 / calibration.steering_time_constant  # a held command runs ahead of a ramp
    rates[COMMAND, MOVE] = rates[HEADING, NEW_SLIP] = 1.0
    rates[(CURVATURE, SLIP, WHEEL, COMMAND), (NEW_CURVATURE, NEW_SLIP, NEW_WHEEL, NEW_WHEEL)] = -1.0
    step = expm(rates)

    # Row k: the errors after k steps, by the starting deviation and by inputs held throughout.
    rows = np.zeros((STEPS + 1, 2, 10))
    rows[0, 0, ERROR] = 1.0
    rows[0, 1, HEADING] = rows[0, 1, SLIP] = DAMPING * settling
    for k in range(STEPS):
        rows[k].dot(step, out=rows[k + 1])
    pulses = np.zeros((4, 2, STEPS + 1))
    pulses[:, :, 1:] = (rows[1:, :, MOVE:] - rows[:-1, :, MOVE:]).T
    by_move, *by_steady = pulses[:, :, _TOEPLITZ].reshape(4, 2 * STEPS, STEPS)
    by_state = rows[1:, :, :MOVE].swapaxes(0, 1).reshape(2 * STEPS, MOVE)

    weight = (settling ** 3 / (model.steering_length(speed) * spacing)) ** 2
    # The deviation starts as the state less the first steady state.
    errors = np.hstack([by_state, *(effect.dot(_DIFFERENCE) for effect in by_steady)])
    errors[:, MOVE] -= by_state[:, CURVATURE]
    errors[:, MOVE + STEPS + 1] += by_state[:, HEADING] - by_state[:, SLIP]
    errors[:, MOVE + 2 * (STEPS + 1)] -= by_state[:, WHEEL] + by_state[:, COMMAND]
    pull = -by_move.T.dot(errors)
    pull[:, -STEPS - 1:] += weight * (1 - situation.parameters.mpc.smoothing) * _DIFFERENCE
    factor, failed = dpotrf(by_move.T.dot(by_move) / weight + _IDENTITY)
    inverse, singular = dtrtri(factor)
    if failed or singular:
        raise SolveError('the cost is not positive definite')
    root = _MOVES_AND_ANGLES.dot(inverse)
    return Problem(spacing, _COUNT * spacing, root.dot(inverse.T.dot(pull)) / (weight * calibration.steering_gain), root)


_DIFFERENCE = np.diff(np.eye(STEPS + 1), axis=0)


def constrain(best: Array, root: Array, low: Array, high: Array) -> Array:
    """Return best + root z for the shortest z that puts it between the bounds.

    That is a least-distance programme, which Lawson and Hanson reduce to non-negative least squares.
    """
    system = np.empty((root.shape[1] + 1, 2 * len(root)))
    system[:-1, :len(root)], system[:-1, len(root):] = root.T, -root.T
    system[-1] = np.concatenate((low - best, best - high))
    scale = system[-1].max()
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
    if not np.maximum(low - solution, solution - high).max() < 1e-4:
        raise SolveError('the solution breaks a limit')
    return solution
