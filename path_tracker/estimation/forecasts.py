"""Look across the dead times: where the commands already sent will have taken the vehicle."""

from __future__ import annotations

import math

from path_tracker.estimation.belief import LONGEST_STEP
from path_tracker.estimation.estimator import LONGEST_GAP, Estimator
from path_tracker.numerics import clamp
from path_tracker.vehicle.model import Motion

# The most unexplained steering that is made up for, in rad. More would fight an override.
LARGEST_ANSWER = 0.1
MOST_STEPS = 6  # of the model; they grow longer with the dead time
INSTANT = 1e-4  # s; the shortest span over which commands are averaged


def forecast_motion(estimator: Estimator, now: float) -> Motion:
    """Return the motion at the moment when a steering command sent now reaches the servo."""
    model, delay = estimator.model, estimator.model.calibration.steering_delay
    answer = clamp(estimator.learning.steering_error, -LARGEST_ANSWER, LARGEST_ANSWER)
    motion = estimator.motion._replace(steering_error=answer)
    span = clamp(now - estimator.time, 0.0, LONGEST_GAP) + delay
    if span < INSTANT:
        return motion
    steps = math.ceil(span / (LONGEST_STEP + span / MOST_STEPS))
    dt, start, steering = span / steps, estimator.time - delay, estimator.servo.levels
    drive = _drive_over(estimator, span)
    for step in range(steps):
        motion = model.advance(motion, steering.mean(start + step * dt, dt), drive, dt)
    return motion


def forecast_drive(estimator: Estimator, now: float) -> tuple[float, float]:
    """Return the distance until a speed command sent now takes effect, and the speed by then."""
    speed, calibration = estimator.motion.speed, estimator.model.calibration
    span = clamp(now - estimator.time, 0.0, LONGEST_GAP) + calibration.speed_delay + INSTANT
    drive = _drive_over(estimator, span)
    if drive is None:
        return speed * span, speed
    gained = estimator.model.speed_gained(speed, calibration.speed_gain * drive, span)
    lag = calibration.speed_time_constant
    return speed * span + gained * (span / -math.expm1(-span / lag) - lag), speed + gained


def _drive_over(estimator: Estimator, span: float) -> float | None:
    """Return the mean command that reaches the drive next, or None if it does not obey."""
    start = estimator.time - estimator.model.calibration.speed_delay
    return estimator.drive.mean(start, span) if estimator.learning.drive.obeys else None
