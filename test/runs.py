"""Runs that the tests of bags, calibration and reports share."""

import json
import math
from functools import cache

import numpy as np

from path_tracker.cli import main
from path_tracker.formats.log import Logbook
from path_tracker.parameters import schema
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.settings import Settings
from test.support import BENDS, ROVER, plant_with, tracker_for

PARAMETERS = tracker_for(ROVER).parameters
WHEELBASE, LOCK = ROVER['vehicle.wheelbase'], ROVER['vehicle.max_steering_angle']


def joystick(time):
    """Return the steering and the speed of someone who weaves unevenly."""
    steering = 0.2 * math.sin(1.1 * time) + 0.12 * math.sin(2.9 * time + 1)
    return steering * (time > 1), (1.0 + 0.5 * (time % 8 > 4)) * (time > 1)


@cache
def by_hand(seconds=25.0, driver=joystick, **faults):
    """Return the log of a rover that no tracker drives."""
    plant, logbook = Plant(schema.build(Settings, plant_with(ROVER, **faults))), Logbook()
    while plant.time < seconds:
        if state := plant.sense():
            logbook.read(state, plant.time)
        logbook.command(plant.time + 0.004, *driver(plant.time))
        plant.advance(0.004)
        plant.command(*driver(plant.time - 0.004))
        plant.advance(1 / plant.settings.simulator.rate - 0.004)
    return logbook.log()


@cache
def tracked(path=BENDS, laps=1, loop=False, **faults):
    return Simulation(path, plant_with(ROVER, **faults) | {'path.loop': loop}).run(laps)


def run_json(capsys, *arguments, code=0):
    assert main([*map(str, arguments), '--json']) == code
    return json.loads(capsys.readouterr().out)


def refusal(capsys, *arguments):
    assert main(list(map(str, arguments))) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


def timing(result):
    parts = ('steering_delay', 'steering_time_constant')
    return sum(result['estimates'][f'vehicle.{name}']['value'] for name in parts)


def assert_same(columns, others, tolerance=1e-6):
    for column, other in zip(columns, others, strict=False):
        np.testing.assert_allclose(column, other, atol=tolerance)
