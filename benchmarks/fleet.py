"""Drive random vehicles along random paths, told only the wheelbase and the limits.

python -m benchmarks.fleet [COUNT [FIRST_SEED]]
"""

from __future__ import annotations

import math
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from path_tracker import Path
from path_tracker.simulation.metrics import measure
from path_tracker.simulation.run import Simulation
from path_tracker.simulation.shapes import arcs


class Result(NamedTuple):
    seed: int
    reason: str  # why it did not finish
    share: float  # RMS error over its bound: 5% of the wheelbase plus twice the pose noise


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
    tightest = 0.85 * math.tan(0.8 * lock - 0.05) / wheelbase  # for the weakest steering drawn
    pieces = [(random.uniform(3, 15) * wheelbase, 0.0)]
    for _ in range(10):
        curvature = random.choice([-1, 1]) * tightest * spread(0.1, 1)
        pieces.append((min(random.uniform(0.3, 2.5) / abs(curvature), 25 * wheelbase), curvature))
        pieces.append((random.uniform(1, 15) * wheelbase, 0.0))
    return arcs(pieces, wheelbase / 4, easing=3 * wheelbase), values


def drive(seed: int) -> Result:
    path, values = draw(seed)
    run = Simulation(path, values).run()
    bound = 0.05 * values['vehicle.wheelbase'] + 2 * values['simulator.position_noise']
    return Result(seed, run.reason, (measure(run)['rms_lateral_error'] or 0.0) / bound)


def main(count: int = 300, first: int = 0) -> int:
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(drive, range(first, first + count)))
    for result in results:
        if result.reason or result.share > 1:
            print(f'seed {result.seed}: {result.share:.2f} of the bound {result.reason}')
    shares = np.array([result.share for result in results])
    lost, within = sum(bool(result.reason) for result in results), np.mean(shares <= 1)
    print(
        f'{count - lost} of {count} finished; {within:.1%} within the bound; '
        f'median {np.median(shares):.2f} of it, worst {shares.max():.2f}'
    )
    return int(lost > 0 or within < 0.95)


if __name__ == '__main__':
    sys.exit(main(*map(int, sys.argv[1:])))
