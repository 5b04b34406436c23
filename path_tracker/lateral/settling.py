"""The settling distance, over which an error should fade. It sets every automatic gain."""

from __future__ import annotations

import math

from path_tracker.estimation.disturbances import swaying
from path_tracker.estimation.estimator import Estimator
from path_tracker.vehicle.model import Model

SHORTEST = 0.33  # wheelbases, at rest
QUICKEST = 0.06  # s, on rigid tyres with instant steering
TYRE_SHARE = 0.2  # of the tyres' time constant, speed × rear slip, that is added to it
STEERING_SHARE = 0.2  # of the steering's dead time plus lag; the forecast makes up for the rest
PERIODS = 2.0  # of the commands
TIMING_SHARE = 0.9  # of the standard deviation of the dead time plus lag
NOISE_RATE = 0.18  # rad/s of steering that an error as large as the pose's wander may cause
SWAY_WEIGHT = 1.8  # a mast swings faster than a pose wanders, so more of it reaches the steering
CORRECTION_SHARE = 0.6  # of the cornering that is allowed; the bend may need the rest
# Three poles at -1 / d remove an error e with a curvature of at most 0.23 e / d², which changes by at
# most e / d³ a metre. For a course error c, those are 0.8 c / d and 3 c / d².
ERROR_CURVATURE, COURSE_CURVATURE, COURSE_SHARPNESS = 0.23, 0.8, 3.0


def calm_distance(estimator: Estimator, speed: float, period: float) -> float:
    """Soft tyres, slow steering, slow or wandering odometry and unsure timing each call for more."""
    parameters, calibration = estimator.parameters, estimator.model.calibration
    wheelbase = parameters.vehicle.wheelbase
    time = TIMING_SHARE * estimator.margins.steering_timing + max(
        QUICKEST + TYRE_SHARE * speed * calibration.rear_slip,
        STEERING_SHARE * (calibration.steering_delay + calibration.steering_time_constant),
        PERIODS * period,
    )
    sway = SWAY_WEIGHT * estimator.noise['sway'] * math.sqrt(swaying(speed))
    wander = math.hypot(estimator.noise['wander'], sway)
    # Removing an error e over a distance s turns the steering at about e L v / s³.
    quiet: float = (wander * wheelbase * speed / NOISE_RATE) ** (1 / 3)
    prompt = math.hypot(SHORTEST * wheelbase, speed * time)
    return max(prompt, quiet) / parameters.lateral.responsiveness


def feasible_distance(
    model: Model, speed: float, rate: float, cornering: float, error: float, course_error: float
) -> float:
    """A larger error must fade more slowly, to spare the lock, the grip and the steering rate."""
    curvature = min(1 / model.vehicle.turning_radius, CORRECTION_SHARE * cornering / speed**2)
    sharpness = rate / (model.steering_length(speed) * speed)
    distance: float = max(
        math.sqrt(ERROR_CURVATURE * error / curvature),
        (error / sharpness) ** (1 / 3),
        COURSE_CURVATURE * course_error / curvature,
        math.sqrt(COURSE_SHARPNESS * course_error / sharpness),
    )
    return distance
