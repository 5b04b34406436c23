"""Model predictive steering. docs/theory.md states the programme and derives its weights.

The vehicle is predicted as a deviation from steady cornering along the path ahead. That steady
state holds all that varies along the horizon: curvature, speed, load transfer and tyre saturation.
What is left is linear and slow to change, so its matrices serve for many steps.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

from path_tracker.lateral.law import TOLERATED, Law, Schedule, Situation
from path_tracker.lateral.preview import Preview
from path_tracker.lateral.programme import STEPS, Programme, Solver
from path_tracker.numerics import Array

# The state x, the move u of the command, and the changes w of the steady curvature, slip and angle.
ERROR, HEADING, CURVATURE, SLIP, WHEEL, COMMAND = range(6)
MOVE, NEW_CURVATURE, NEW_SLIP, NEW_WHEEL = range(6, 10)

FAIR_ANGLE = 0.3  # rad that the horizon has to see the steering unwind

_SLOPE = np.asarray(np.gradient(np.eye(STEPS + 1), axis=0))  # per step


class Design(NamedTuple):
    """What serves for one speed."""

    spacing: float  # m between steps
    programme: Programme
    solver: Solver
    leading: (
        Array  # takes the steady wheel angles to the moves that make a lagging servo follow them
    )


class Mpc(Law):
    caution, grip, foresees = 1.0, 1.0, True

    def __init__(self) -> None:
        self._designs = Schedule(design)
        self._preview: Preview | None = None

    def steer(self, situation: Situation) -> float:
        spacing, _, solver, leading = self._designs.at(situation)
        model, steering = situation.model, situation.steering
        if not (self._preview and self._preview.serves(situation, spacing)):
            self._preview = Preview(situation, spacing)
        steady, duration = self._preview.ahead(situation), spacing / situation.speed
        aimed, slope = model.wheel_angle(steering), model.steering_slope(steering)
        lock = model.vehicle.max_steering_angle
        moves, angles, shortfall = solver.solve(
            deviation(situation, *steady[:, 0].tolist()),
            steady[:, 1:] - steady[:, :-1],
            leading.dot(steady[-1]),
            reach=situation.rate * slope * duration,
            right=min(model.wheel_angle(-lock) - aimed, 0.0),
            left=max(model.wheel_angle(lock) - aimed, 0.0),
        )
        self.lookahead, self.planned = STEPS * spacing, angles.data
        # The error that a rate limit leaves grows as the square of the speed.
        excess = shortfall / (TOLERATED * model.vehicle.wheelbase)
        self.speed_limit = situation.speed / math.sqrt(excess) if excess > 1 else math.inf
        return steering + float(moves.item(0)) / slope * situation.dt / duration


def deviation(situation: Situation, curvature: float, slip: float, wheel: float) -> Array:
    """Return x[0]: the state, less the steady one that has this curvature, slip and wheel angle."""
    model, motion = situation.model, situation.motion
    wheel -= motion.steering_error
    return np.array(
        (
            situation.place.error,
            situation.heading_error + slip,
            motion.curvature - curvature,
            motion.slip - slip,
            model.wheel_angle(motion.servo, motion.flank) - wheel,
            situation.settled - wheel,
        )
    )


def design(situation: Situation, speed: float, settling: float) -> Design:
    """Return the programme whose errors fade over the settling distance."""
    model, settings, pace = situation.model, situation.parameters.mpc, abs(speed)
    lag = model.calibration.steering_time_constant
    horizon = settings.horizon * settling + pace * (lag + FAIR_ANGLE / situation.rate)
    spacing = max(horizon / STEPS, pace * situation.dt)
    step = expm(rates(situation, speed, spacing / pace))[:MOVE]
    outputs = np.zeros((2, MOVE))  # the error, and the course error times a distance
    outputs[0, ERROR], outputs[1, [HEADING, SLIP]] = 1.0, settings.damping * settling
    weight = (settling**3 / (model.steering_length(speed) * spacing)) ** 2
    programme = Programme(step[:, :MOVE], step[:, MOVE], step[:, NEW_CURVATURE:], outputs, weight)
    leading = np.diff(np.eye(STEPS + 1) + lag * pace / spacing * _SLOPE, axis=0)
    return Design(spacing, programme, Solver(programme), leading)


def rates(situation: Situation, speed: float, duration: float) -> Array:
    """Return the rates of x per step, by x, u and w. Both inputs are spread evenly over a step."""
    lag = situation.model.calibration.steering_time_constant
    rates = np.zeros((NEW_WHEEL + 1, NEW_WHEEL + 1))
    rates[:WHEEL, :COMMAND] = situation.model.linear(speed, situation.stiffness) * duration
    rates[WHEEL, WHEEL], rates[WHEEL, COMMAND] = -duration / lag, duration / lag
    # A held command runs half a period ahead of the ramp that stands for it here.
    rates[WHEEL, MOVE], rates[COMMAND, MOVE] = situation.dt / 2 / lag, 1.0
    # When the steady state moves on, the deviation moves back by as much.
    rates[CURVATURE, NEW_CURVATURE] = rates[SLIP, NEW_SLIP] = rates[WHEEL:MOVE, NEW_WHEEL] = -1.0
    rates[HEADING, NEW_SLIP] = 1.0
    return rates
