"""Drive random worn vehicles on random localisers and paths, told only the wheelbase and the limits.

python -m benchmarks.fleet [COUNT [FIRST_SEED]]
"""

from __future__ import annotations

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from path_tracker import Path
from path_tracker.analysis.metrics import measure
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs


class Result(NamedTuple):
    seed: int
    reason: str  # why it did not finish
    error: float  # RMS, in metres
    share: float  # of its bound: 5% of the wheelbase plus twice the pose's own error


def draw(seed: int) -> tuple[Path, dict[str, Any]]:
    """Return a path and a vehicle that can drive it."""
    random = np.random.default_rng(seed)

    def spread(low: float, high: float) -> float:
        return math.exp(random.uniform(math.log(low), math.log(high)))

    wheelbase, lock, noise = spread(0.2, 4), random.uniform(0.4, 0.7), spread(0.001, 0.05)
    rear_stiffness = spread(6, 22)
    values = {
        'vehicle.wheelbase': wheelbase,
        'vehicle.max_steering_angle': lock,
        'vehicle.max_steering_rate': random.uniform(0.5, 1.2) / wheelbase**0.7,
        'limits.max_speed': random.uniform(1, 6) * wheelbase**0.75,
        'limits.max_acceleration': random.uniform(0.5, 2),
        'limits.max_deceleration': random.uniform(1, 3),
        'limits.max_lateral_acceleration': random.uniform(1, 4),
        'simulator.seed': seed,
        'simulator.rate': int(random.choice([10, 20, 30, 50, 100])),
        'simulator.position_noise': noise,
        'simulator.yaw_noise': spread(0.001, 0.01),
        'simulator.steering_delay': random.uniform(0, 0.4),
        'simulator.steering_time_constant': spread(0.03, 1),
        'simulator.steering_offset': random.uniform(-0.05, 0.05),
        'simulator.steering_gain': random.uniform(0.8, 1.2),
        'simulator.speed_delay': random.uniform(0, 0.2),
        'simulator.speed_time_constant': spread(0.1, 0.8),
        'simulator.speed_gain': random.uniform(0.95, 1.05),
        'simulator.rear_stiffness': rear_stiffness,
        'simulator.front_stiffness': rear_stiffness * random.uniform(0.65, 0.95),
    }
    tightest = 0.85 * math.tan(0.6 * lock - 0.07) / wheelbase  # for the weakest steering drawn
    pieces = [(random.uniform(3, 15) * wheelbase, 0.0)]
    for _ in range(10):
        curvature = random.choice([-1, 1]) * tightest * spread(0.1, 1)
        pieces.append((min(random.uniform(0.3, 2.5) / abs(curvature), 25 * wheelbase), curvature))
        pieces.append((random.uniform(1, 15) * wheelbase, 0.0))
    return arcs(pieces, wheelbase / 4, easing=3 * wheelbase), values | faults(seed, values)


def faults(seed: int, values: dict[str, Any]) -> dict[str, Any]:
    """Return a few faults for that vehicle. Each has its own chance."""
    random, wheelbase = np.random.default_rng([seed, 1]), values['vehicle.wheelbase']
    between, wander = random.uniform, random.uniform(0.005, 0.035)
    chances = [
        (0.5, {'steering_play': between(0, 0.04)}),
        (0.25, {'steering_dead_band': between(0, 0.02)}),
        (0.15, {'steering_step': between(0.005, 0.035)}),
        (0.5, {'steering_asymmetry': between(-0.15, 0.15)}),
        (0.5, {'steering_softening': between(-0.1, 0.25)}),
        (0.3, {'steering_rate': between(0.5, 1) * values['vehicle.max_steering_rate']}),
        (0.15, {'steering_drift': between(0, 0.01)}),
        (0.2, {'steering_sensor': True, 'steering_sensor_offset': between(-0.05, 0.05)}),
        (0.15, {'top_speed': between(0.5, 0.9) * values['limits.max_speed']}),
        (0.2, {'slide': between(-0.06, 0.06)}),
        (0.3, {'pose_ahead': between(0, 0.9) * wheelbase}),
        (0.6, {'position_wander': wander, 'yaw_wander': between(0.1, 1) * wander}),
        (1.0, {'wander_time': between(0.3, 1.5)}),
        (0.2, {'fix_period': between(0.05, 0.3)}),
        (0.25, {'position_jump': between(0.03, 0.15)}),
        (0.2, {'heading_glitch': between(0.1, 0.6)}),
        (0.2, {'gap': between(0.05, 0.25)}),
        (0.4, {'pose_delay': between(0, 0.1)}),
        (0.4, {'stamp_jitter': between(0, 0.02)}),
        (0.2, {'heading_period': between(0.05, 0.2)}),
        (0.4, {'heading_bias': random.choice([0.03, 0.35]) * between(-1, 1)}),
        (0.12, {'heading': 'course'}),
        (0.4, {'twist': str(random.choice(['none', 'commanded']))}),
    ]
    return {
        f'simulator.{name}': value
        for chance, fault in chances
        if random.random() < chance
        for name, value in fault.items()
    }


def drive(seed: int) -> Result:
    path, values = draw(seed)
    run = Simulation(path, values).run()
    pose = math.hypot(
        values['simulator.position_noise'], values.get('simulator.position_wander', 0)
    )
    error = measure(run)['rms_lateral_error'] or 0.0
    return Result(seed, run.reason, error, error / (0.05 * values['vehicle.wheelbase'] + 2 * pose))


def main(count: int = 300, first: int = 0) -> int:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(drive, range(first, first + count)))
    for result in results:
        if result.reason or result.share > 1:
            print(f'seed {result.seed}: {result.share:.2f} of the bound {result.reason}')
    shares = np.array([result.share for result in results])
    lost, within = sum(bool(result.reason) for result in results), np.mean(shares <= 1)
    print(f'{count - lost} of {count} finished; {within:.1%} within the bound')
    for name, each in (('RMS error, m', [result.error for result in results]), ('share', shares)):
        median, most, nearly_all, worst = np.percentile(each, (50, 90, 99, 100))
        print(
            f'{name}: median {median:.3f}, 90% {most:.3f}, 99% {nearly_all:.3f}, worst {worst:.3f}'
        )
    return int(lost > 0 or within < 0.95)


if __name__ == '__main__':
    sys.exit(main(*map(int, sys.argv[1:])))
