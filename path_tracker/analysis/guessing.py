"""Assume a vehicle for a run that does not state one."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from path_tracker.analysis.windows import SURE, find_windows, response
from path_tracker.estimation.priors import PRIORS
from path_tracker.formats.log import Log
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters

LOCK = 0.5  # rad; most vehicles have about this much
SHORTEST, LONGEST = 0.1, 3.0  # m of wheelbase that is assumed from the bends alone
BOUNDS = 0.05, 20.0  # m, of one that the steering shows
NEARLY_ALL = 98  # percentile


def assume_vehicle(log: Log, read_as: Parameters) -> tuple[Log, dict[str, Any]]:
    """Return the log with its commands as that vehicle's, and its wheelbase and lock."""
    windows, steering, output = find_windows(log), log.commands.steering, read_as.output
    bends = np.abs(windows.turn / windows.distance)
    tightest = float(np.percentile(bends, NEARLY_ALL)) if bends.size else 1.0
    wheelbase = clamp(math.tan(LOCK) / (tightest + 1e-9), SHORTEST, LONGEST)
    if output.type == 'pedals':
        steering = steering * LOCK / read_as.vehicle.max_steering_angle
    if not output.steers_at_rest:  # the command is a curvature, which any wheelbase can give
        steering = np.arctan(np.tan(steering) * wheelbase / read_as.vehicle.wheelbase)
    elif (found := response(windows, log.commands._replace(steering=steering))) and (
        found.error < SURE * abs(found.curvature)
    ):
        length = 1 / abs(found.curvature)
        wheelbase = clamp(
            max(length - PRIORS['understeer'].mean * found.speed**2, length / 2), *BOUNDS
        )
    widest = float(np.percentile(np.abs(steering), NEARLY_ALL)) if steering.size else 0.0
    vehicle = {
        'vehicle.wheelbase': float(f'{wheelbase:.2g}'),
        'vehicle.max_steering_angle': round(
            clamp(widest, LOCK, read_as.vehicle.max_steering_angle), 2
        ),
    }
    return replace(log, commands=log.commands._replace(steering=steering)), vehicle
