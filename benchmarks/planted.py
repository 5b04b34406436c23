"""Plant one fault at a time in a sound simulated vehicle, and see whether the report names it first.

python -m benchmarks.planted [ROUNDS [FIRST_SEED]]
"""

from __future__ import annotations

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from path_tracker import load_parameters, load_path
from path_tracker.analysis.report import explain
from path_tracker.numerics import GRAVITY
from path_tracker.simulation.run import Run, Simulation

COURSES = {'f1tenth': 'small_circuit', 'sedan': 'circuit', 'tractor': 'field_rows'}
WEAR = (
    'steering_play steering_dead_band steering_asymmetry steering_softening position_wander '
    'yaw_wander pose_delay stamp_jitter heading_bias heading_period gap'
)
SOUND = 'sound'


def faults(vehicle: str, values: dict[str, Any], seed: int) -> dict[str, dict[str, float]]:
    """Return the simulator's parameters for each kind of finding."""
    random = np.random.default_rng([seed, 1])
    between, sign = random.uniform, random.choice([-1, 1])
    late = {'f1tenth': 0.2, 'sedan': 0.25, 'tractor': 0.45}[vehicle] * between(1, 1.3)
    slippery = {
        'friction': values['limits.max_lateral_acceleration'] / GRAVITY * between(0.8, 0.95)
    }
    return {
        SOUND: {},
        'play': {'steering_play': between(0.025, 0.05)},
        'steering_offset': {'steering_offset': sign * between(0.035, 0.06)},
        'steering_gain': {'steering_gain': between(0.7, 0.8) ** sign},
        'steering_asymmetry': {'steering_asymmetry': sign * between(0.15, 0.25)},
        'slow_steering': {'steering_delay': values['simulator.steering_delay'] + late},
        'pose_delay': {'pose_delay': between(0.07, 0.15)},
        'heading_offset': {'heading_bias': sign * between(0.05, 0.2)},
        'pose_wander': {'position_wander': between(0.03, 0.05), 'wander_time': between(0.4, 1)},
        'pose_noise': {'position_noise': between(0.04, 0.06)},
        'pose_jumps': {'position_jump': between(0.15, 0.25)},
        'pose_gaps': {'gap': between(0.3, 0.5)},
        'weak_drive': {'top_speed': between(0.4, 0.6) * values['limits.max_speed']},
        'heading_glitches': {'heading_glitch': between(0.3, 0.6)},
    } | {
        'f1tenth': {'grip': slippery, 'steering_steps': {'steering_step': between(0.025, 0.04)}},
        'sedan': {'grip': slippery},
        'tractor': {'side_slope': {'slide': sign * between(0.05, 0.08)}},
    }[vehicle]


def sound(vehicle: str, seed: int) -> dict[str, Any]:
    """Return a preset's vehicle without its wear, and a little different for each seed."""
    values, between = load_parameters(vehicle, simulated=True), np.random.default_rng(seed).uniform
    values |= {f'simulator.{name}': 0.0 for name in WEAR.split()}
    for name in ('steering_delay', 'steering_time_constant', 'speed_time_constant'):
        values[f'simulator.{name}'] *= between(0.8, 1.2)
    return values | {
        'path.loop': vehicle != 'tractor',
        'simulator.seed': seed,
        'simulator.steering_rate': 'auto',
        'simulator.steering_offset': between(-0.012, 0.012),
        'simulator.steering_gain': between(0.94, 1.06),
        'simulator.tyre_stiffness': between(0.85, 1.15),
    }


def drive(vehicle: str, kind: str, seed: int) -> tuple[Run, Any]:
    values = sound(vehicle, seed)
    values |= {
        f'simulator.{name}': each for name, each in faults(vehicle, values, seed)[kind].items()
    }
    simulation = Simulation(load_path(COURSES[vehicle]), values)
    return simulation.run(laps=2 if vehicle == 'f1tenth' else 1), simulation.tracker.parameters


def named(case: tuple[str, str, int]) -> str:
    run, parameters = drive(*case)
    found = explain(run.record, parameters, lambda _: None).findings
    return found[0].kind if found else SOUND


def cases(rounds: int, first: int) -> list[tuple[str, str, int]]:
    pairs = [
        (vehicle, kind)
        for vehicle in COURSES
        for kind in (SOUND, SOUND, *faults(vehicle, sound(vehicle, 0), 0))
    ]
    return [(*pair, seed) for seed, pair in enumerate(pairs * rounds, first)]


def main(rounds: int = 3, first: int = 0) -> int:
    tried, right = Counter[str](), Counter[str]()
    with ProcessPoolExecutor() as pool:
        every = cases(rounds, first)
        for (vehicle, kind, seed), answer in zip(every, pool.map(named, every), strict=True):
            tried[kind] += 1
            right[kind] += answer == kind
            if answer != kind:
                print(f'seed {seed}: a {vehicle} with {kind} was taken for {answer}')
    for kind in tried:
        print(f'{kind:20}{right[kind]:3} of {tried[kind]}')
    hits, planted = right.total() - right[SOUND], tried.total() - tried[SOUND]
    print(f'named first: {hits} of {planted}')
    return int(hits < 0.9 * planted or right[SOUND] < tried[SOUND])


if __name__ == '__main__':
    sys.exit(main(*map(int, sys.argv[1:])))
