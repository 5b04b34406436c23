"""Run the tracker's own estimator over a log."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from path_tracker.estimation.disturbances import SOURCES
from path_tracker.estimation.review import MEMORY
from path_tracker.formats.log import Commands, Readings
from path_tracker.messages import State
from path_tracker.numerics import Array, Mask
from path_tracker.observer import Observer

SNAPSHOT = MEMORY / 40  # s between looks at the estimates
BATCH = 2000  # readings that are held as Python objects at a time

Show = Callable[[float], None]  # it is told the share that is done


class Steps(NamedTuple):
    """What the estimator made of each reading."""

    speed: Array
    lateral: Array  # acceleration
    course: Array  # the way that the reported point moves, as if forwards
    heading: Array
    servo: Array
    wander: Array  # of the pose, across the vehicle
    slide: Array  # on a side slope, per metre driven
    sliding: Array  # 1 while the tyres slide
    learning: Array


class Trace(NamedTuple):
    readings: Readings
    steps: Steps
    rows: NDArray[np.intp]  # of the readings at which the estimates and the noises were noted
    values: dict[str, Array]
    deviations: dict[str, Array]
    noises: dict[str, Array]


def feed(observer: Observer, readings: Readings, commands: Commands) -> Iterator[int]:
    """Give an observer everything in the order of its time. Yield each reading's row once it is taken."""
    due = np.searchsorted(commands.time, readings.time)
    given = max(int(np.searchsorted(commands.time, readings.time[0] - MEMORY)) - 1, 0)
    for first in range(0, len(due), BATCH):
        batch = np.column_stack(readings.where(slice(first, first + BATCH))[:7]).tolist()
        for row, (time, x, y, yaw, *rest) in enumerate(batch, first):
            for each in range(given, given := due.item(row)):
                speed = commands.speed.item(each)
                observer.command(
                    commands.time.item(each),
                    commands.steering.item(each),
                    None if math.isnan(speed) else speed,
                )
            speed, yaw_rate, angle = rest  # the observer takes NaN for none
            observer.observe(State(time, x, y, yaw, speed, yaw_rate, None, angle))
            yield row


def replay(
    observer: Observer, readings: Readings, commands: Commands, withheld: Mask, show: Show
) -> Trace:
    """Nothing is learned from the readings that are `withheld`."""
    estimator, count = observer.estimator, len(readings.time)
    learning, steps = estimator.learning, np.empty((count, len(Steps._fields)))
    rows, estimates, noises, noted_at = [], [], [], -math.inf
    for row in feed(observer, readings, commands):
        learning.withheld = withheld.item(row)
        motion, model = estimator.motion, estimator.model
        heading = model.heading(motion)
        steps[row] = (
            motion.speed,
            estimator.grip.lateral,
            heading + model.drift(motion, model.calibration.pose_ahead),
            heading,
            motion.servo,
            motion.wander_across,
            model.slide(motion, math.cos(heading), math.sin(heading)),
            estimator.grip.sliding,
            learning.active,
        )
        if estimator.time >= noted_at + SNAPSHOT or row == count - 1:
            noted_at = estimator.time
            rows.append(row)
            estimates.append(np.array(list(observer.estimates.values())))
            noises.append(np.array([estimator.noise[name] for name in SOURCES]))
            show(row / count)

    def by_name(names: Any, table: Array) -> dict[str, Array]:
        return dict(zip(names, table, strict=True))

    values, deviations = (by_name(observer.estimates, each) for each in np.array(estimates).T)
    return Trace(
        readings,
        Steps(*steps.T),
        np.array(rows),
        values,
        deviations,
        by_name(SOURCES, np.array(noises).T),
    )
