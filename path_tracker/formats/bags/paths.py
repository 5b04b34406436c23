"""Take a path from a bag: one that was planned, or else the line that was driven."""

from __future__ import annotations

import pathlib

import numpy as np
from scipy.ndimage import median_filter

from path_tracker.errors import InputError
from path_tracker.formats.bags import collecting, topics
from path_tracker.formats.bags.reading import Sources, find_odometry, read_log
from path_tracker.formats.bags.storage import Bag, Topic, open_bag
from path_tracker.formats.log import Readings
from path_tracker.formats.recording import SPACING, Trail
from path_tracker.numerics import gaps_between, runs
from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.vehicle import ANY_VEHICLE
from path_tracker.path.waypoints import STANDSTILL, Path

LEAP = 1.0  # m more than the vehicle can have driven
AROUND = 9  # readings that give its speed


def read_bag(file: pathlib.Path, name: str | None) -> Path:
    with open_bag(file) as bag:
        if name:
            topic = topics.named(bag, name, (*topics.PATHS, *topics.ODOMETRY))
        else:
            planned = topics.choose(bag, 'path', topics.PATHS, None, _refuse)
            topic = planned or find_odometry(bag, None, _refuse)
        return _driven(bag, topic) if topic.type in topics.ODOMETRY else _planned(bag, topic)


def _refuse(_: str, names: list[str]) -> str:
    raise InputError(f'name one of {topics.listed(names)} with the topic option')


def _planned(bag: Bag, topic: Topic) -> Path:
    """A planner's later paths are mostly what is left of an earlier one, so take the longest."""
    best, longest, names = None, 0.0, set()
    for _, _, data in bag.messages([topic]):
        path = collecting.read_path(data, topic, False)
        names.add(path.digest())
        if (length := float(gaps_between(path.xy).sum())) > longest:
            best, longest = path, length
    if best is None:
        raise InputError(
            f'no path on {topic.name} has a length; for the driven line, give the odometry as the topic'
        )
    which = f'the longest of the {len(names):,} paths' if len(names) > 1 else 'the path'
    best.notes = (*bag.notes, f'took {which} on {topic.name}')
    return best


def _longest_stretch(readings: Readings, notes: list[str]) -> Readings:
    """A pose leaps when its localiser finds its place. What came before is somewhere else."""
    steps, dt = np.abs(np.diff(readings.places)), np.diff(readings.time)
    leaps = steps > LEAP + 2 * dt * median_filter(steps / dt, AROUND, mode='mirror')
    if not leaps.any():
        return readings
    extents = {
        each: np.ptp(readings.x[slice(*each)]) + np.ptp(readings.y[slice(*each)])
        for each in runs(~leaps)
    }
    first, end = max(extents, key=extents.__getitem__, default=(0, 0))
    notes.append(
        f'the pose leaps by up to {steps[leaps].max():,.1f} m, so only the part from '
        f'{readings.time[first]:.1f} s to {readings.time[end]:.1f} s is taken'
    )
    return readings.where(slice(first, end + 1))


def _driven(bag: Bag, topic: Topic) -> Path:
    """Return what the recorder would have written."""
    log = read_log(bag, Sources(topic), schema.build(Parameters, ANY_VEHICLE), lambda _: None)
    readings = _longest_stretch(log.readings.usable(), log.notes)
    trail, rows = Trail(SPACING), []
    for reading in np.column_stack(readings[1:5]).tolist():
        rows += trail.add(*reading)
    table = np.array(rows + trail.end())
    speed = np.where(table[:, 3] < STANDSTILL, np.inf, table[:, 3])
    notes = [*log.notes, f'took the line that {topic.name} drove']
    return Path(
        table[:, :2], table[:, 2], None if np.isinf(speed).all() else speed, None, notes, log.frame
    )
