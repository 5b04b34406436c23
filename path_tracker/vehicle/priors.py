"""What is believed about a vehicle before it has moved."""

from __future__ import annotations

import numpy as np

from path_tracker.numerics import Array
from path_tracker.parameters import Vehicle
from path_tracker.schema import definitions
from path_tracker.vehicle.model import Calibration

# Mean, standard deviation, and drift per square root of a second of informative motion.
TYPICAL = {
    'steering_delay': (0.15, 0.15, 1e-3),
    'steering_time_constant': (0.25, 0.25, 1e-3),
    'steering_offset': (0.0, 0.025, 1e-4),
    'steering_gain': (1.0, 0.08, 5e-4),
    'understeer': (0.002, 0.003, 3e-5),
    'rear_slip': (0.006, 0.006, 5e-5),  # but see `start`
    'load_transfer': (0.04, 0.02, 2e-4),
    'tyre_saturation': (0.15, 0.3, 5e-3),
    'inertia_ratio': (0.8, 0.3, 1e-3),
    'heading_offset': (0.0, 0.005, 1e-5),
    'speed_delay': (0.08, 0.12, 1e-3),
    'speed_time_constant': (0.3, 0.25, 2e-3),
    'speed_gain': (1.0, 0.05, 5e-4),
}
GIVEN = 0.4  # share of the doubt that remains about a value from the user

TYPICAL_MEAN, TYPICAL_DEVIATION, DRIFT = np.array([TYPICAL[name] for name in Calibration._fields]).T
LOWEST, HIGHEST = np.array([definitions(Vehicle)[name].bounds for name in Calibration._fields]).T


def given(vehicle: Vehicle) -> Array:
    """Return the starting values that the user gave, directly or through physics; NaN for others."""
    values = {name: getattr(vehicle, name) for name in Calibration._fields}
    derived = {}
    if vehicle.mass:
        front_mass = vehicle.mass * vehicle.centre_of_mass
        rear_mass = vehicle.mass - front_mass
        if vehicle.rear_cornering_stiffness:
            derived['rear_slip'] = rear_mass / vehicle.rear_cornering_stiffness
        if vehicle.front_cornering_stiffness:
            rear = values['rear_slip'] or derived.get('rear_slip', TYPICAL['rear_slip'][0])
            derived['understeer'] = front_mass / vehicle.front_cornering_stiffness - rear
        if vehicle.yaw_inertia:
            derived['inertia_ratio'] = (
                vehicle.yaw_inertia * vehicle.mass / (front_mass * rear_mass * vehicle.wheelbase**2)
            )
    return np.array(
        [derived.get(name, np.nan) if value is None else value for name, value in values.items()]
    )


def start(vehicle: Vehicle) -> tuple[Array, Array]:
    """Return the mean and the standard deviation of the calibration."""
    values = given(vehicle)
    unknown = np.isnan(values)
    mean, deviation = TYPICAL_MEAN.copy(), TYPICAL_DEVIATION.copy()
    # Model cars slip about three times as much as road cars for the same cornering.
    rear_slip = Calibration._fields.index('rear_slip')
    mean[rear_slip] = deviation[rear_slip] = 0.004 + 0.012 / (1 + vehicle.wheelbase**2)
    return np.where(unknown, mean, values), deviation * np.where(unknown, 1.0, GIVEN)
