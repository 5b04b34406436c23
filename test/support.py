"""Vehicles, routes and checks that the tests share."""

import math

import numpy as np

from path_tracker import Path, Tracker, load_parameters
from path_tracker.parameters import schema
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs

PI = math.pi
FAULTS = (
    'steering_play steering_dead_band steering_asymmetry steering_softening position_wander '
    'yaw_wander pose_delay stamp_jitter heading_bias heading_period gap'
)
SOUND = {f'simulator.{name}': 0.0 for name in FAULTS.split()} | {'simulator.steering_rate': 'auto'}
# The presets' simulated vehicles are worn. These are as new, so that a test can add one fault.
RACER = load_parameters('f1tenth', simulated=True) | SOUND
ROVER = RACER | {
    'limits.max_speed': 1.5,
    'limits.max_acceleration': 1.0,
    'limits.max_deceleration': 1.5,
    'limits.max_lateral_acceleration': 2.0,
    'vehicle.min_speed': 0.0,
    'simulator.dead_band': 0.0,
    'simulator.rate': 25.0,
}
SEDAN = load_parameters('sedan', simulated=True) | SOUND
TRACTOR = load_parameters('tractor', simulated=True) | SOUND

BENDS = arcs([(3, 0), (3, 0.5), (2, 0), (3, -0.6), (3, 0)], 0.1, easing=0.6)
SLALOM = arcs([(3, 0), *[(2, 0.6), (1, 0), (2, -0.6), (1, 0)] * 8], 0.1, easing=0.8)


def straight(length, spacing=0.5):
    return arcs([(length, 0)], spacing)


def tracker_for(values):
    return Tracker(
        {name: value for name, value in values.items() if not name.startswith('simulator.')}
    )


def route_for(path, values=ROVER):
    tracker = tracker_for(values)
    tracker.set_path(path if isinstance(path, Path) else Path(path))
    return tracker.navigator.mission.route


def started(path, values=ROVER, seconds=3.0):
    simulation = Simulation(path, values)
    advance(simulation, seconds)
    return simulation


def advance(simulation, seconds):
    """Return the commands of the next so many seconds."""
    return [
        simulation.step() for _ in range(round(seconds * simulation.plant.settings.simulator.rate))
    ]


def change_plant(simulation, changes):
    simulation.plant.configure(schema.updated(simulation.plant.settings, changes))


def plant_with(values, **changes):
    return values | {f'simulator.{name}': value for name, value in changes.items()}


def learned(simulation):
    return {
        name.removeprefix('vehicle.'): value
        for name, (value, _) in simulation.tracker.estimates.items()
    }


def rms(run, after=0.0):
    return float(np.sqrt(np.mean(run.log.error[run.log.time >= after] ** 2)))


def distances(points, polyline):
    """Return each point's distance from a polyline, worked out without the package."""
    points, line = np.asarray(points) @ (1, 1j), np.asarray(polyline) @ (1, 1j)
    steps, offsets = np.diff(line), points[:, None] - line[:-1]
    return np.abs(offsets - np.clip((offsets / steps).real, 0, 1) * steps).min(axis=1)


def driven(run):
    return np.column_stack([run.log.x, run.log.y])


def assert_follows(run, truth, error, stop=0.04):
    assert run.finished, run.reason
    worst = distances(driven(run), truth.xy).max()
    assert worst < error, worst
    assert math.dist(driven(run)[-1], truth.xy[-1]) < stop
