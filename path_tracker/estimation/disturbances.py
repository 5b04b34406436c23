"""What the model and the sensors leave unexplained: the sources of noise, and what each acts on."""

from __future__ import annotations

import numpy as np

from path_tracker.estimation.belief import MOVING, STATE
from path_tracker.estimation.noise import Noise, Source
from path_tracker.estimation.priors import FULL_SIZE
from path_tracker.numerics import Array
from path_tracker.vehicle.model import WANDER_MEMORY, Model, Motion, Reading

# Standard deviations. The first guesses are those of a mediocre sensor on a sound vehicle.
SOURCES = {
    'ground': Source(5e-4, 5e-4, 5e-4),  # m per √m, of position
    'bumps': Source(3e-3, 1e-3, 0.03),  # rad per √s, of the wheel angle that the curvature implies
    'steering': Source(1e-3, 3e-4, 0.05),  # rad per √s
    'traction': Source(0.03, 0.01, 1.0),  # m/s per √s
    'load': Source(0.02, 0.02, 1.0),  # m/s per √s, of the speed that the drive settles at
    'push': Source(0.1, 0.04, 1.0),  # m/s² per √s
    'slope': Source(2e-4, 5e-5, 0.01),  # per √s
    'gyro drift': Source(1e-4, 1e-4, 1e-4),  # rad/s per √s
    'override': Source(1.0, 1.0, 1.0),  # scales FOREIGN_STEERING and FOREIGN_DRIVE
    'wander': Source(0.01, 1e-3, 1.0),  # m
    'sway': Source(0.015, 1e-3, 1.0),  # m, of more wander sideways, as on a mast
    'yaw wander': Source(0.008, 3e-4, 0.2),  # rad
    'position': Source(0.015, 1e-3, 1.0),  # m
    'heading': Source(0.006, 5e-4, 0.3),  # rad
    'course': Source(0.0, 0.0, 0.0),  # m/s, of the velocity behind a course; see COURSE_NOISE
    'stamp': Source(2e-3, 2e-4, 0.05),  # s
    'speedometer': Source(0.03, 0.01, 1.0),  # m/s
    'gyro': Source(0.01, 0.002, 1.0),  # rad/s
    'steering sensor': Source(0.005, 5e-4, 0.1),  # rad
}
FOREIGN_STEERING = 0.1  # rad per √s: how quickly someone else may steer
FOREIGN_DRIVE = 1.0  # m/s per √s
# A course may be worked out from the positions, and then repeats their error. So it counts for little.
COURSE_NOISE = 0.1  # m/s
LASTING = 0.03  # share of the wander that never comes back, as when a map is slightly bent
PARKED = 0.1  # the same at rest, where a vehicle may be moved or relocalised
FIELD_SPEED = 5.0  # m/s; masts sway on rough ground, and faster vehicles are not on it
CREEP = 0.01  # m/s; the least speed that a course's noise is divided by


def swaying(speed: float) -> float:
    """Return the share of the sway's variance that there is at this speed."""
    return 1 / (1 + (speed / FIELD_SPEED) ** 2)


def _exposures(
    model: Model, motion: Motion, dt: float, steers: bool, drives: bool
) -> dict[tuple[str, str], float]:
    """Return the factor on each source's variance, for each state or measurement that it acts on."""
    speed, wheelbase = abs(motion.speed), model.vehicle.wheelbase
    rolled, wander = model.rolling(speed) * dt, 2 * dt / WANDER_MEMORY
    travel, parked = speed * dt, PARKED * wander * (1 - model.rolling(speed))
    lasting = LASTING * wander + parked
    return {
        ('ground', 'x'): travel + CREEP * dt,
        ('ground', 'y'): travel + CREEP * dt,
        ('ground', 'yaw'): 0.1 * (travel + CREEP * dt) / wheelbase**2,
        ('bumps', 'curvature'): rolled / wheelbase**2,
        ('steering', 'steering_error'): rolled,
        ('traction', 'speed'): dt,
        ('load', 'speed_error'): dt * drives,
        ('push', 'side_push'): rolled,
        ('slope', 'slope_x'): rolled,
        ('slope', 'slope_y'): rolled,
        ('gyro drift', 'gyro_bias'): dt,
        ('override', 'steering_error'): 0.0 if steers else FOREIGN_STEERING**2 * rolled,
        ('override', 'speed'): 0.0 if drives else FOREIGN_DRIVE**2 * dt,
        ('wander', 'wander_along'): wander,
        ('wander', 'wander_across'): wander,
        ('wander', 'x'): lasting,
        ('wander', 'y'): lasting,
        ('yaw wander', 'yaw'): parked,
        ('sway', 'wander_across'): wander * swaying(speed),
        ('yaw wander', 'wander_yaw'): wander,
        ('position', 'measured along'): 1.0,
        ('position', 'measured across'): 1.0,
        ('heading', 'measured yaw'): 1.0,
        ('course', 'measured yaw'): 1 / (speed + CREEP) ** 2,
        ('stamp', 'measured along'): speed * speed,
        ('stamp', 'measured yaw'): (speed * motion.curvature) ** 2,
        ('speedometer', 'measured speed'): 1.0,
        ('gyro', 'measured yaw_rate'): 1.0,
        ('steering sensor', 'measured steering_angle'): 1.0,
    }


def exposures(model: Model, motion: Motion, dt: float, steers: bool, drives: bool) -> Array:
    """`steers` and `drives` say whether the steering and the drive follow our commands."""
    return np.fromiter(_exposures(model, motion, dt, steers, drives).values(), float)


def noise(model: Model) -> Noise:
    rows = STATE | {f'measured {name}': MOVING + row for row, name in enumerate(Reading._fields)}
    entries = [(source, rows[name]) for source, name in _exposures(model, Motion(), 0, True, True)]
    # Small vehicles get their heading from a lidar, rather than from GNSS and an inertial system.
    yaw_wander, size = SOURCES['yaw wander'], min(model.vehicle.wheelbase / FULL_SIZE, 1.0)
    sources = SOURCES | {'yaw wander': yaw_wander._replace(start=yaw_wander.start * size**-0.3)}
    return Noise(sources, entries, MOVING + len(Reading._fields))
