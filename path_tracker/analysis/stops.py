"""List a run's stops, each with its cause."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.analysis.placing import Drive, Placement
from path_tracker.faults import Fault
from path_tracker.formats.log import Log, Notice
from path_tracker.messages import Status
from path_tracker.numerics import runs
from path_tracker.parameters import Parameters
from path_tracker.vehicle.rest import MOVING

SILENCE = 0.5  # s without a command or a reading, after which they have stopped
ANSWER = 1.0  # s after coming to rest, by which the tracker has said why
SHORTEST_MOVE = 0.1  # m; less between two rests is noise
SMOOTHING = 0.2  # s either side, over which the speed is averaged


class Halt(NamedTuple):
    time: float
    seconds: float  # for which it stood, or a fault lasted
    x: float
    y: float
    cause: str
    fault: str = ''  # the tracker's code


def rests(drive: Drive) -> list[tuple[int, int]]:
    """Return the first and the last step of each standstill that follows a move."""
    time = drive.time
    travel = np.cumsum(drive.speed * np.minimum(np.diff(time, prepend=time[0]), SILENCE))
    moved = np.interp(time + SMOOTHING, time, travel) - np.interp(time - SMOOTHING, time, travel)
    found: list[tuple[int, int]] = []
    still = runs(np.abs(moved) < 2 * SMOOTHING * MOVING)
    for (_, before), (first, end) in zip([(0, 0), *still], still, strict=False):
        if np.ptp(travel[before : first + 1]) > SHORTEST_MOVE:
            found.append((first, end - 1))
        elif found:
            found[-1] = found[-1][0], end - 1
    return found


def find_stops(log: Log, drive: Drive, placement: Placement, parameters: Parameters) -> list[Halt]:
    """Each fault that the tracker reported is one, and so is every other standstill."""
    notices, time = log.notices, drive.time
    times = [each.time for each in notices]
    stops = []
    for notice, end in zip(notices, [*times[1:], time[-1]], strict=False):
        if notice.fault and notice.fault != Fault.SHUTTING_DOWN:
            x, y = (float(np.interp(notice.time, time, each)) for each in (drive.x, drive.y))
            stops.append(
                Halt(notice.time, max(end - notice.time, 0), x, y, notice.reason, notice.fault)
            )
    before, told = 0, log.commands.drives(time)
    for first, last in rests(drive):
        carried, before = not told[before : first + 1].any(), last
        if carried:
            continue
        start, end = np.searchsorted(times, [time[first], min(time[first] + ANSWER, time[last])])
        said = [each for each in notices[max(start - 1, 0) : end] if each.status != Status.TRACKING]
        if not (said and said[0].fault not in ('', Fault.SHUTTING_DOWN)):
            cause = (
                _stated(said[0])
                if said
                else _inferred(log, drive, placement, first, last, parameters)
            )
            stops.append(
                Halt(time[first], time[last] - time[first], drive.x[first], drive.y[first], cause)
            )
    return sorted(stops)


def _stated(notice: Notice) -> str:
    return 'it reached the goal' if notice.status == Status.ARRIVED else notice.reason


def _inferred(
    log: Log, drive: Drive, placement: Placement, first: int, last: int, parameters: Parameters
) -> str:
    time, near, commands = drive.time[first], parameters.max_error, log.commands
    if abs(placement.remaining[first]) < min(near, placement.to_cusp[first]):
        return 'it reached the goal'
    if placement.to_cusp[first] < near:
        return 'the path changes direction'
    row = int(np.searchsorted(commands.time, time, 'right')) - 1
    if row < 0 or time - commands.time[row] > SILENCE:
        told = row >= 0 and commands.speed[row] == 0
        return 'it was told to stop' if told else 'no commands were coming'
    if (
        drive.speed[max(first - 2, 0)] * drive.speed[min(last + 2, len(drive.time) - 1)] < 0
        and drive.time[last] < time + ANSWER
    ):
        return 'it changed direction'
    speeds = commands.at(drive.time[first : last + 1]).speed
    if math.isnan(speeds[0]):
        return 'it was braked, or coasted to rest'
    if np.median(np.abs(speeds)) > MOVING:
        return (
            f'it stood although it was told {np.median(speeds):.2g} m/s: it was blocked or disabled'
        )
    return 'it was told to stop'
