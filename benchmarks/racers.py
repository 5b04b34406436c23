"""Race random cars whose tyres saturate, told a friction from 10% too low to 30% too high.

python -m benchmarks.racers [COUNT [FIRST_SEED]]
"""

from __future__ import annotations

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from path_tracker import Path, Status
from path_tracker.numerics import GRAVITY, Array
from path_tracker.simulation.plant import LOCKED, Plant
from path_tracker.simulation.run import Simulation

LAPS = 5
SPIN = 0.5  # rad of slip at the rear axle


class Result(NamedTuple):
    seed: int
    trouble: str
    told: float  # friction, over the true one
    first: float  # lap time, over the best
    last: float
    error: float  # the largest, in wheelbases


def circuit(random: np.random.Generator, size: float, tightest: float) -> Path:
    """Return a closed curve whose radius about its centre is a random sum of harmonics."""
    angle = np.linspace(0, math.tau, 1500, endpoint=False)
    orders = np.arange(2, 8)
    waves = random.normal(0, 0.5 / orders) @ np.cos(
        np.outer(orders, angle) + random.uniform(0, math.tau, (len(orders), 1))
    )
    turn = random.choice([-1, 1])
    while True:
        points = size * np.exp(waves + 1j * turn * angle)
        steps = np.roll(points, -1) - points
        if (np.abs(np.angle(steps / np.roll(steps, 1)) / steps)).max() < 1 / tightest:
            return Path(np.column_stack([points.real, points.imag]))
        waves *= 0.95


def draw(seed: int) -> tuple[Path, dict[str, Any]]:
    random = np.random.default_rng([seed, 2])
    between = random.uniform
    wheelbase, friction, stiffness = between(0.25, 0.55), between(0.5, 1.2), between(5, 12)
    rear_grip = between(0.97, 1.2)
    values = {
        'path.loop': True,
        'vehicle.wheelbase': wheelbase,
        'vehicle.max_steering_angle': between(0.38, 0.5),
        'vehicle.max_steering_rate': between(2.5, 5),
        'limits.friction': friction * min(rear_grip, 1.0) * between(0.9, 1.3),
        'limits.max_speed': between(7, 12),
        'limits.max_acceleration': between(3, 7),
        'limits.max_deceleration': between(3, 8),
        'limits.max_lateral_acceleration': 30,
        'simulator.seed': seed,
        'simulator.rate': int(random.choice([40, 50, 100])),
        'simulator.friction': friction,
        'simulator.rear_grip': rear_grip,
        'simulator.tyre_shape': between(1.2, 1.7),
        'simulator.rear_drive': between(0.4, 0.6),
        'simulator.rear_stiffness': stiffness,
        'simulator.front_stiffness': stiffness * between(0.7, 0.95),
        'simulator.steering_delay': between(0.02, 0.1),
        'simulator.steering_time_constant': between(0.03, 0.1),
        'simulator.steering_offset': between(-0.02, 0.02),
        'simulator.steering_gain': between(0.88, 1.1),
        'simulator.steering_play': between(0, 0.015),
        'simulator.steering_softening': between(0, 0.15),
        'simulator.speed_delay': between(0.01, 0.06),
        'simulator.speed_time_constant': between(0.08, 0.25),
        'simulator.position_noise': between(0.002, 0.012),
        'simulator.yaw_noise': between(0.001, 0.006),
        'simulator.position_wander': between(0, 0.012),
        'simulator.yaw_wander': between(0, 0.008),
        'simulator.pose_delay': between(0, 0.04),
    }
    return circuit(random, between(35, 55) * wheelbase, between(6, 12) * wheelbase), values


def holds(plant: Plant, lateral: float, acceleration: float) -> bool:
    """Whether each axle has the grip for its part of this steady motion."""
    own, resting = plant.settings.simulator, plant.loads(0.0)
    push = sum(resting) / GRAVITY * acceleration
    return all(
        math.hypot(weight / GRAVITY * lateral, share * push) <= friction * load
        and abs(share * push) <= LOCKED * friction * load
        for weight, load, share, friction in zip(
            resting,
            plant.loads(acceleration),
            (1 - own.rear_drive, own.rear_drive),
            (own.friction, own.friction * own.rear_grip),
            strict=True,
        )
    )


def best_speeds(plant: Plant, curvature: Array, spacing: float) -> Array:
    """Return the speeds of a flying lap on all of the true grip, within the stated limits."""
    own, limits = plant.settings.simulator, plant.settings.limits
    grip = GRAVITY * own.friction * min(own.rear_grip, 1.0)
    lateral = np.linspace(0, grip, 100)
    bend = np.tile(np.abs(curvature), 3)  # the middle lap is flying
    squared = np.minimum(grip / (bend + 1e-9), limits.max_speed**2)
    for way, most in ((1, limits.max_acceleration), (-1, limits.max_deceleration)):
        tried = np.linspace(0, most, 100)
        spare = [max((a for a in tried if holds(plant, y, way * a)), default=0) for y in lateral]
        speeds, bends = squared[::way], bend[::way]
        for i in range(1, len(speeds)):
            gain = 2 * spacing * np.interp(speeds[i - 1] * bends[i - 1], lateral, spare)
            speeds[i] = min(speeds[i], speeds[i - 1] + gain)
    return np.sqrt(np.split(squared, 3)[1])


def race(seed: int) -> Result:
    path, values = draw(seed)
    simulation, trouble = Simulation(path, values), ''
    plant, route = simulation.plant, simulation.route
    while simulation.distance < LAPS * route.lap and not trouble:
        command = simulation.step()
        if abs(plant.sway) > math.tan(SPIN) * max(plant.speed, 1.0):
            trouble = 'it spun'
        elif command.status is not Status.TRACKING:
            trouble = command.reason
    log, leg = simulation.log(), route.legs[0]
    curvature = leg.curvature[: round(route.lap / leg.spacing)]
    best = np.sum(leg.spacing / best_speeds(plant, curvature, leg.spacing))
    laps = np.diff(np.interp(route.lap * np.arange(LAPS + 1), log.distance, log.time)) / best
    true = values['simulator.friction'] * min(values['simulator.rear_grip'], 1.0)
    error = np.abs(log.error).max() / values['vehicle.wheelbase']
    return Result(seed, trouble, values['limits.friction'] / true, laps[0], laps[-1], error)


def main(count: int = 100, first: int = 0) -> int:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(race, range(first, first + count)))
    for result in results:
        if result.trouble:
            print(f'seed {result.seed}: {result.trouble}')
    clean = [result for result in results if not result.trouble]
    print(f'{len(clean)} of {count} drove {LAPS} laps with no spin and no stop')
    for name, each in (
        ('first lap over the best', [result.first for result in clean]),
        ('last lap over the best', [result.last for result in clean]),
        ('the same, if told enough', [result.last for result in clean if result.told >= 1]),
        ('largest error, wheelbases', [result.error for result in clean]),
    ):
        median, most, worst = np.percentile(each or [math.nan], (50, 90, 100))
        print(f'{name}: median {median:.3f}, 90% {most:.3f}, worst {worst:.3f}')
    return int(len(clean) < count)


if __name__ == '__main__':
    sys.exit(main(*map(int, sys.argv[1:])))
