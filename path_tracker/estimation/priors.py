"""What is believed about a vehicle before it has moved, and which motion can teach each part."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.estimation.noise import Noise
from path_tracker.messages import Estimates, State
from path_tracker.numerics import Array
from path_tracker.parameters import Parameters
from path_tracker.parameters.schema import definitions
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.vehicle.model import Calibration, Model, saturation_of

# Kinds of motion, as bit flags. An estimate stays as it is unless the kind that bears on it is going on.
ROLLING, STEERING, CORNERING, DRIVING, ACCELERATING = 1, 2, 4, 8, 16
STRAINING = 64  # cornering that is hard enough to say something about grip
TIMED = 32  # the motion is changing, and a twist or a steering angle can time the pose


class Prior(NamedTuple):
    mean: float
    deviation: float
    drift: float  # per square root of a second of the motion that teaches it
    taught_by: int
    cause: str = ''  # what is probably wrong when the estimate reaches its upper bound
    either_way: bool = False  # or its lower one


_SCALE = 'vehicle.wheelbase is wrong, or the steering command is not the wheel angle in radians'
_TYRES = 'the tyres are past their grip, or vehicle.wheelbase is wrong'
_STAMPS = 'odometry is not stamped when it was measured'
_LATE = f'commands are held up, or {_STAMPS}'

# Faults start from none, so that a sound vehicle is not steered as a worn one. The spreads cover model
# cars, road cars and tractors at about two standard deviations. `start` scales those marked *.
# fmt: off
PRIORS = {
    'steering_delay': Prior(0.2, 0.15, 1e-3, STEERING, _LATE),  # *
    'steering_time_constant': Prior(0.15, 0.2, 1e-3, STEERING),  # *
    'steering_lock_time': Prior(1.0, 0.6, 1e-3, STEERING, 'the steering is jammed'),  # *
    'steering_dead_band': Prior(0.0, 0.007, 5e-5, ROLLING, 'the steering valve or servo sticks'),
    'steering_play': Prior(0.0, 0.02, 1e-4, ROLLING, 'the steering linkage is loose'),
    'steering_offset': Prior(0.0, 0.05, 1e-4, ROLLING, 'the steering is far out of trim', True),
    'steering_gain': Prior(1.0, 0.08, 5e-4, CORNERING, _SCALE, True),
    'steering_asymmetry': Prior(0.0, 0.05, 2e-4, CORNERING, 'the steering binds on one side', True),
    'steering_softening': Prior(0.0, 0.1, 5e-4, CORNERING, 'the steering stops short of its lock'),
    'understeer': Prior(0.002, 0.003, 3e-5, CORNERING, _TYRES),
    'rear_slip': Prior(0.006, 0.006, 5e-5, CORNERING, _TYRES),  # *
    'load_transfer': Prior(0.04, 0.02, 2e-4, CORNERING),
    'tyre_saturation': Prior(0.6, 0.8, 1e-2, STRAINING, _TYRES),  # *
    'rear_grip': Prior(1.0, 0.06, 2e-4, STRAINING),
    'inertia_ratio': Prior(0.8, 0.3, 1e-3, STEERING),
    'speed_delay': Prior(0.08, 0.12, 1e-3, ACCELERATING, _LATE),
    'speed_time_constant': Prior(0.3, 0.25, 2e-3, ACCELERATING, 'the drive is too weak'),
    'speed_gain': Prior(1.0, 0.05, 5e-4, DRIVING, 'the speed command is not in m/s', True),
    'pose_ahead': Prior(0.0, 0.08, 1e-4, STEERING | CORNERING, 'odometry is not of this vehicle', True),  # *
    'pose_delay': Prior(0.0, 0.04, 2e-4, TIMED, _STAMPS, True),
    'heading_offset': Prior(0.0, 0.03, 1e-5, ROLLING, 'the heading sensor is mounted askew', True),
    'heading_delay': Prior(0.0, 0.025, 2e-4, CORNERING, 'the heading is heavily filtered'),
    'course_share': Prior(0.0, 0.05, 1e-4, CORNERING),
    'speedometer_gain': Prior(1.0, 0.03, 2e-4, ROLLING, "the odometry's wheel radius is wrong", True),
    'steering_sensor_offset': Prior(0.0, 0.1, 1e-4, ROLLING, 'that sensor needs zeroing', True),
    'steering_sensor_gain': Prior(1.0, 0.05, 1e-4, CORNERING, 'it is not at the wheels', True),
}
# fmt: on
# The mean and the standard deviation for a heading that has proved to be the course over ground.
COURSE = {'heading_delay': (0.1, 0.12), 'course_share': (0.7, 0.4)}
UNSTATED_RATE = 1.5  # times slower than the assumed limit that a steering of no stated rate starts
GIVEN = 0.4  # share of the uncertainty that remains about a value from the user
FULL_SIZE = 2.5  # m of wheelbase; smaller vehicles steer sooner, as their size to the power 0.4
SLOPE = 0.01  # standard deviation of the slide on a side slope


class Start(NamedTuple):
    """Arrays in the order of Calibration."""

    mean: Array
    deviation: Array
    typical: Array  # the deviation if nothing is given
    drift: Array
    low: Array
    high: Array

    def of(self, name: str) -> tuple[float, float]:
        row = Calibration._fields.index(name)
        return self.mean.item(row), self.deviation.item(row)


def start(parameters: Parameters) -> Start:
    vehicle, wheelbase = parameters.vehicle, parameters.vehicle.wheelbase
    table = {name: np.array(PRIORS[name][:3]) for name in Calibration._fields}
    for name in ('steering_delay', 'steering_time_constant'):
        table[name][0] *= min(wheelbase / FULL_SIZE, 1.0) ** 0.4
    if vehicle.max_steering_rate is None:
        table['steering_lock_time'][0] *= UNSTATED_RATE
    table['steering_lock_time'] *= vehicle.max_steering_angle / vehicle.rate_limit
    # Model cars slip about three times as much as road cars for the same cornering.
    table['rear_slip'][:2] = 0.004 + 0.012 / (1 + wheelbase**2)
    table['tyre_saturation'] *= saturation_of(parameters.limits.friction)
    table['pose_ahead'] *= wheelbase
    values = _given(vehicle)
    if parameters.odometry.at_rear_axle:
        table['pose_ahead'][:], values['pose_ahead'] = 0.0, parameters.odometry.known_offset
    mean, typical, drift = np.array(list(table.values())).T
    low, high = np.array([definitions(Vehicle)[name].bounds for name in table]).T
    given = np.array([name in values for name in table])
    mean = np.clip(
        [values.get(name, each) for name, each in zip(table, mean, strict=True)], low, high
    )
    return Start(mean, typical * np.where(given, GIVEN, 1.0), typical, drift, low, high)


def first_motion(
    model: Model, state: State, speed: float, servo: float, noise: Noise, yaw_error: float
) -> Estimates:
    """Return the mean and the standard deviation of the motion, from one reading."""
    wheelbase, position = model.vehicle.wheelbase, noise['position'] + noise['wander']
    return {
        'x': (state.x, position),
        'y': (state.y, position),
        'yaw': (state.yaw, noise['heading'] + noise['yaw wander'] + yaw_error),
        'speed': (speed, 0.1 + 0.05 * abs(speed)),
        'curvature': (math.tan(servo) / wheelbase, 0.05 / wheelbase),
        'slip': (0.0, 0.01),
        'servo': (servo, 0.01),
        'flank': (0.0, 0.5),
        'steering_error': (0.0, 1e-3),
        'speed_error': (0.0, 0.01),
        'side_push': (0.0, 0.2),
        'slope_x': (0.0, SLOPE),
        'slope_y': (0.0, SLOPE),
        'wander_along': (0.0, noise['wander']),
        'wander_across': (0.0, noise['wander']),
        'wander_yaw': (0.0, noise['yaw wander']),
        'gyro_bias': (0.0, 0.005),
    }


def _given(vehicle: Vehicle) -> dict[str, float]:
    """Return the starting values that the user gave, directly or through physics."""
    direct = {name: value for name in PRIORS if (value := getattr(vehicle, name)) is not None}
    derived = {}
    if vehicle.mass:
        front_mass = vehicle.mass * vehicle.centre_of_mass
        rear_mass = vehicle.mass - front_mass
        if vehicle.rear_cornering_stiffness:
            derived['rear_slip'] = rear_mass / vehicle.rear_cornering_stiffness
        if vehicle.front_cornering_stiffness:
            rear = (derived | direct).get('rear_slip', PRIORS['rear_slip'].mean)
            derived['understeer'] = front_mass / vehicle.front_cornering_stiffness - rear
        if vehicle.yaw_inertia:
            derived['inertia_ratio'] = (
                vehicle.yaw_inertia * vehicle.mass / (front_mass * rear_mass * vehicle.wheelbase**2)
            )
    return derived | direct
