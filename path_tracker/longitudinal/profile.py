"""The fastest speed that the limits allow at each point of a leg."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from path_tracker.numerics import GRAVITY, Array
from path_tracker.parameters import Parameters
from path_tracker.path.leg import Leg

CORNERING_GRIP = 0.95  # share of the friction that a bend may take; the rest is for braking
BRAKING = 0.95  # share of the braking limit that is planned; the rest is for catching up
UNBOUNDED = 1e3  # m/s


class Profile(NamedTuple):
    ceiling: Array  # never to be exceeded: from here on, braking can meet every limit
    target: Array | None  # what the preview asks for, beneath the ceiling


def plan_speeds(leg: Leg, road: Array, gear: int, parameters: Parameters) -> Profile:
    """Plan for everything but the stop at the leg's end, which depends on the drive's lag."""
    limits = parameters.limits
    curvature = np.maximum(np.abs(leg.curvature), 1e-9)
    bends = np.minimum(cornering_speed(curvature, parameters), steering_speed(leg, parameters))
    top = limits.max_speed if gear > 0 else min(limits.max_speed, limits.max_reverse_speed)
    cap = np.minimum(np.minimum(bends, road), top)
    cap = np.minimum(np.maximum(cap, parameters.vehicle.min_speed), top)
    ceiling = _brake_into(cap, np.full(len(cap), BRAKING * limits.max_deceleration), leg.spacing)
    spare = np.sqrt(np.maximum((limits.friction * GRAVITY) ** 2 - (ceiling ** 2 * curvature) ** 2, 0.0))
    if spare.min() < limits.max_deceleration:
        ceiling = _brake_into(cap, BRAKING * np.minimum(spare, limits.max_deceleration), leg.spacing)
    ahead = round(parameters.speed.preview / leg.spacing)
    target = minimum_filter1d(cap, ahead + 1, mode='nearest', origin=-((ahead + 1) // 2)) if ahead else None
    return Profile(ceiling, target)


def cornering_speed(curvature: Array, parameters: Parameters) -> Array:
    """The crawl floor lifts the comfort limit, but never the friction limit."""
    limits = parameters.limits
    comfort = np.maximum(np.sqrt(limits.max_lateral_acceleration / curvature), parameters.speed.crawl)
    speed: Array = np.minimum(comfort, np.sqrt(CORNERING_GRIP * limits.friction * GRAVITY / curvature))
    return speed


def steering_speed(leg: Leg, parameters: Parameters) -> Array:
    """Leave the wheels time to make each change of angle within about a wheelbase of travel."""
    vehicle = parameters.vehicle
    angle = np.arctan(vehicle.wheelbase * leg.curvature)
    half = max(round(vehicle.wheelbase / 2 / leg.spacing), 1)
    half = min(half, leg.last)
    padded = np.pad(np.clip(angle, -vehicle.max_steering_angle, vehicle.max_steering_angle), half, 'edge')
    change = np.abs(padded[2 * half:] - padded[:-2 * half])
    span = max(2 * half * leg.spacing, vehicle.wheelbase / 2)
    speed: Array = vehicle.steering_rate * span / np.maximum(change, 1e-9)
    # Where the wheels run out of lock, go slowly enough to rejoin at once.
    slow = 0.5 * np.sqrt(parameters.limits.max_lateral_acceleration * vehicle.turning_radius)
    return np.where(np.abs(angle) > 1.02 * vehicle.max_steering_angle, np.minimum(speed, slow), speed)


def _brake_into(cap: Array, braking: Array, spacing: float) -> Array:
    """Return the largest v below the cap with v[i]² <= v[i + 1]² + 2 × braking[i] × spacing."""
    energy = np.append(0.0, np.cumsum(2 * spacing * braking[:-1]))
    squared = np.minimum.accumulate((cap ** 2 + energy)[::-1])[::-1] - energy
    speed: Array = np.minimum(np.sqrt(np.maximum(squared, 0.0)), cap)
    return speed
