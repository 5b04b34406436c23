"""Inputs and stopwatches that the speed benchmarks share."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from path_tracker import Path, load_parameters

RACER = load_parameters('f1tenth', simulated=True)
UNSEEN = 41  # seeds a track that no code was tuned on


class Row(NamedTuple):
    measure: str
    result: str
    goal: str = ''
    met: bool | None = None


def meander(points: int, spacing: float = 0.2, noise: float = 0.0, seed: int = 0) -> Path:
    """Return a winding path that a 1:10 racer can drive. Longer ones begin like shorter ones."""
    random, distance = np.random.default_rng(seed), np.arange(points) * spacing
    heading = sum(
        0.5 * np.sin(distance / random.uniform(1.5, 8) + random.uniform(0, 6)) for _ in range(3)
    )
    xy = np.cumsum(spacing * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    return Path(xy + random.normal(0, noise, xy.shape))


def lap_ahead(plant: Any, radius: float) -> np.ndarray:
    """Return 30 m of the circle through the origin, from beside a vehicle."""
    angle = np.arctan2(plant.x, radius - plant.y) + np.arange(300) * 0.1 / radius
    return radius * np.column_stack([np.sin(angle), 1 - np.cos(angle)])


def seconds(action: Callable[[], Any], repeats: int = 7) -> float:
    """Return the median time of an action."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def record(owner: Any, method: str) -> list[float]:
    """Time every later call of a method, into the list returned."""
    inner, times = getattr(owner, method), []

    def timed(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = inner(*arguments)
        times.append(time.perf_counter() - began)
        return result

    setattr(owner, method, timed)
    return times
