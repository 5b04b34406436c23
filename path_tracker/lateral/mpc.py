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

from path_tracker.lateral.law import Law, Schedule, Situation, SolveError
from path_tracker.numerics import ARRAYS, Array

STEPS = 20

# The state, then the inputs: a step's change of command, and of the steady curvature, slip and angle.
ERROR, HEADING, CURVATURE, SLIP, WHEEL, COMMAND, MOVE, NEW_CURVATURE, NEW_SLIP, NEW_WHEEL = range(
    10
)

_COUNT = np.arange(STEPS + 1.0)
_IDENTITY = np.eye(STEPS)
_DIFFERENCE = np.diff(np.eye(STEPS + 1), axis=0)
_SLOPE = np.asarray(np.gradient(np.eye(STEPS + 1), axis=0))
_CHANGE_OF_SLOPE = _DIFFERENCE @ _SLOPE
_MOVES_AND_ANGLES = np.vstack([_IDENTITY, np.tri(STEPS)])
_STEPS_SINCE = np.maximum(np.subtract.outer(np.arange(STEPS), np.arange(STEPS)) + 1, 0)


class Problem(NamedTuple):
    """The condensed quadratic programme for one speed."""

    spacing: float
    ahead: Array  # distance to each step
    free: (
        Array  # takes the state and the steady states to the best moves and angles, without limits
    )
    root: Array  # takes a change of unit cost to its moves and angles


class Mpc(Law):
    caution = 1.0

    def __init__(self) -> None:
        self._problems = Schedule(condense)

    def steer(self, situation: Situation) -> float:
        problem, motion, steering = (
            self._problems.at(situation),
            situation.motion,
            situation.steering,
        )
        model, lock = situation.model, situation.model.vehicle.max_steering_angle
        aimed, slope = model.wheel_angle(steering), model.steering_slope(steering)
        state = (
            situation.place.error,
            situation.heading_error,
            motion.curvature,
            motion.slip,
            model.wheel_angle(motion.servo, motion.flank) + motion.steering_error,
            situation.settled + motion.steering_error,
        )
        best = problem.free.dot(np.concatenate((state, *preview(situation, problem))))

        duration = problem.spacing / situation.speed
        reach = situation.rate * slope * duration
        left, right = model.wheel_angle(lock) - aimed, model.wheel_angle(-lock) - aimed
        moves, angles = best[:STEPS].tolist(), best[STEPS:].tolist()
        if max(moves) > reach or min(moves) < -reach or max(angles) > left or min(angles) < right:
            low, high = np.repeat(
                ((-reach, min(right, 0.0)), (reach, max(left, 0.0))), STEPS, axis=1
            )
            best = constrain(best, problem.root, low, high)
        self.lookahead, self.planned = STEPS * problem.spacing, best.data[STEPS:]
        return steering + float(best.item(0)) / slope * situation.dt / duration


def preview(situation: Situation, problem: Problem) -> tuple[Array, Array, Array]:
    """Return the steady curvature, slip and wheel angle at each step of the horizon."""
    (leg, speeds, gear), speed = situation.track, abs(situation.motion.speed)
    stations = problem.ahead + situation.place.station
    # Beyond full lock the linear model would only mislead.
    tightest = 1.05 / situation.model.vehicle.turning_radius
    curvature = np.minimum(
        np.maximum(np.interp(stations, leg.stations, leg.curvature), -tightest), tightest
    )
    curvature *= gear * situation.turning
    squared = np.interp(stations, leg.stations, speeds) ** 2
    gap = speed - math.sqrt(squared.item(0))
    if abs(gap) > 0.05 * situation.speed:  # off the profile: carry on as now, until it is met
        onward = np.maximum(problem.ahead * (2 * situation.acceleration) + speed * speed, 0.0)
        squared = np.minimum(squared, onward) if gap < 0 else np.maximum(squared, onward)
    acceleration = _SLOPE.dot(squared) * (gear / (2 * problem.spacing))
    slip, tangent = situation.model._replace(maths=ARRAYS).steady(
        curvature, squared, acceleration, situation.motion.side_push, gear
    )
    return curvature, slip, np.arctan(tangent)


def condense(situation: Situation, speed: float, settling: float) -> Problem:
    """Minimise error² + (damping × settling × course error)² + weight × (move - the path's move)².

    The weight is such that an error fades over the settling distance.
    """
    model, settings, pace = situation.model, situation.parameters.mpc, abs(speed)
    lag = model.calibration.steering_time_constant
    # The horizon also has to see the servo catch up, and a fair angle unwind.
    horizon = settings.horizon * settling + pace * (lag + 0.3 / situation.rate)
    spacing = max(horizon / STEPS, pace * situation.dt)
    by_move, by_rest = _responses(
        _step(situation, speed, spacing / pace), settings.damping * settling
    )
    weight = (settling**3 / (model.steering_length(speed) * spacing)) ** 2
    pull = by_move.T.dot(by_rest) / -weight
    pull[:, -STEPS - 1 :] += _DIFFERENCE + lag * pace / spacing * _CHANGE_OF_SLOPE
    factor, failed = dpotrf(by_move.T.dot(by_move) / weight + _IDENTITY)
    inverse, singular = dtrtri(factor)
    if failed or singular:
        raise SolveError('the cost is not positive definite')
    root = _MOVES_AND_ANGLES.dot(inverse)
    return Problem(spacing, _COUNT * spacing, root.dot(inverse.T.dot(pull)), root)


def _step(situation: Situation, speed: float, duration: float) -> Array:
    """Return the matrix that moves the deviation on by one step, with the inputs held."""
    lag = situation.model.calibration.steering_time_constant
    rates = np.zeros((10, 10))
    rates[:WHEEL, :COMMAND] = situation.model.linear(speed) * duration
    # A held command runs half a period ahead of the ramp that stands for it here.
    rates[WHEEL, WHEEL:NEW_CURVATURE] = -duration / lag, duration / lag, situation.dt / 2 / lag
    rates[COMMAND, MOVE] = rates[HEADING, NEW_SLIP] = 1.0
    rates[CURVATURE, NEW_CURVATURE] = rates[SLIP, NEW_SLIP] = rates[WHEEL:MOVE, NEW_WHEEL] = -1.0
    step: Array = expm(rates)
    return step


def _responses(step: Array, course_weight: float) -> tuple[Array, Array]:
    """Return the errors over the horizon by the moves, and by the state and the steady states."""
    rows = np.zeros((STEPS + 1, 2, 10))
    rows[0, 0, ERROR], rows[0, 1, HEADING], rows[0, 1, SLIP] = 1.0, course_weight, course_weight
    for count in range(STEPS):
        rows[count].dot(step, out=rows[count + 1])
    pulses = np.zeros((4, 2, STEPS + 1))
    pulses[:, :, 1:] = (rows[1:, :, MOVE:] - rows[:-1, :, MOVE:]).T
    by_move, *by_changes = pulses[:, :, _STEPS_SINCE].reshape(4, 2 * STEPS, STEPS)
    by_curvature, by_slip, by_wheel = (each.dot(_DIFFERENCE) for each in by_changes)
    # The deviation starts as the state less the first steady state.
    by_state = rows[1:, :, :MOVE].swapaxes(0, 1).reshape(2 * STEPS, MOVE)
    by_curvature[:, 0] -= by_state[:, CURVATURE]
    by_slip[:, 0] += by_state[:, HEADING] - by_state[:, SLIP]
    by_wheel[:, 0] -= by_state[:, WHEEL] + by_state[:, COMMAND]
    return by_move, np.concatenate((by_state, by_curvature, by_slip, by_wheel), axis=1)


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
    if not np.maximum(low - solution, solution - high).max() < 1e-4:
        raise SolveError('the solution breaks a limit')
    return solution
