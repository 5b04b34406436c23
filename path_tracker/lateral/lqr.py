"""LQR on the dynamic bicycle (Rajamani 2012; Snider 2009), with the path's curvature fed forward."""

from __future__ import annotations

import math

import numpy as np
from scipy.linalg import solve_continuous_are

from path_tracker.lateral.law import Law, Schedule, Situation, SolveError
from path_tracker.parameters.laws import Lqr as Settings
from path_tracker.vehicle.model import Model


class Lqr(Law):
    def __init__(self) -> None:
        self._gains = Schedule(self._design)

    @staticmethod
    def _design(situation: Situation, speed: float, settling: float) -> list[float]:
        return gains(situation.model, speed, settling, situation.parameters.lqr)

    def steer(self, situation: Situation) -> float:
        """steering = steady angle - K × (state - its steady value)"""
        view, motion, gear = situation.ideal(), situation.motion, situation.track.gear
        curvature = situation.place.curvature
        slip, _ = situation.model.steady(
            gear * curvature, motion.speed**2, gear * situation.acceleration, motion.side_push, gear
        )
        state = (
            view.error,
            view.speed * math.sin(view.heading_error),
            situation.heading_error + float(slip),
            view.speed * (gear * motion.curvature - curvature),
        )
        feedback = sum(
            gain * value for gain, value in zip(self._gains.at(situation), state, strict=True)
        )
        steady = situation.command_for(math.atan(view.wheelbase * view.curvature))
        return steady - feedback / situation.model.steering_slope(steady)


def gains(model: Model, speed: float, settling: float, settings: Settings) -> list[float]:
    """Return K for the lateral error, its rate, the heading error and its rate."""
    rates = model.linear(speed, model.stiffness(0.0, 0.0))
    to_errors = np.array([[1, 0, 0, 0], rates[0, :4], [0, 1, 0, 0], rates[1, :4]])
    a = to_errors @ rates[:, :4] @ np.linalg.inv(to_errors)
    b = to_errors @ rates[:, 4:]
    error_weight = (
        settings.error_weight or (model.steering_length(speed) / (3 * settling) ** 2) ** 2
    )
    q = np.diag(
        [
            error_weight,
            settings.error_rate_weight,
            settings.heading_weight,
            settings.heading_rate_weight,
        ]
    )
    try:
        cost = solve_continuous_are(a, b, q, [[settings.steering_weight]])
    except (ValueError, np.linalg.LinAlgError) as error:
        raise SolveError(str(error)) from error
    result: list[float] = ((b.T @ cost)[0] / settings.steering_weight).tolist()
    return result
