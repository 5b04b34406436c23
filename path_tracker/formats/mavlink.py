"""MAVLink missions, as Mission Planner and QGroundControl save them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from path_tracker.errors import InputError
from path_tracker.formats.table import Table, text_of, to_number

MAX_ITEMS = 65_535  # MAVLink counts them in 16 bits
GLOBAL_FRAMES = (0, 3, 5, 6, 10, 11)  # they differ only in altitude
# Values of MAV_CMD.
WAYPOINT, LOITER_UNLIMITED, LOITER_TIME, RETURN_TO_LAUNCH, LAND, TAKEOFF = 16, 17, 19, 20, 21, 22
SPLINE_WAYPOINT, DELAY, LAST_NAVIGATION, CHANGE_SPEED = 82, 93, 95, 178
PLACES = (WAYPOINT, LOITER_UNLIMITED, LOITER_TIME, LAND, TAKEOFF, SPLINE_WAYPOINT)
TIMED = (WAYPOINT, LOITER_TIME, SPLINE_WAYPOINT, DELAY)  # the first parameter is a wait in seconds
DETOURS = {177: 'a jump', 601: 'a jump', 410: 'reversing'}
DEFAULT_SPEED = -2  # as CHANGE_SPEED's speed


class Item(NamedTuple):
    place: int  # in the file
    frame: float
    command: float
    parameters: list[float]  # the fifth and sixth are latitude and longitude


@dataclass
class _Waypoint:
    place: int
    position: Sequence[float]
    speed: float  # on the way to it
    hold: float = 0.0


def read_waypoint_list(table: Table) -> Table:
    """`QGC WPL 110`. Its item 0 is home, where the vehicle starts."""
    items = []
    for line, cells in table.rows:
        numbers = [to_number(text_of(cell)) for cell in cells[:11]]
        if len(numbers) < 11 or math.isnan(numbers[0] + numbers[3]):
            raise InputError(f'line {line}: a mission item has twelve numbers')
        items.append(Item(line, numbers[2], numbers[3], numbers[4:]))
        _check_count(len(items))
    return _mission(items, items[0].parameters[4:6] if items else (), 'line', table.notes)


def read_plan(root: dict[str, Any]) -> Table:
    """A `.plan`. Its home is only planned, so it counts only as the place to return to."""
    mission, items = root['mission'], []
    for number, item in _simple_items(mission['items']):
        values = [*item['params'], *item.get('coordinate', ())]
        parameters = [math.nan if value is None else float(value) for value in values]
        items.append(Item(number, item['frame'], item['command'], parameters))
        _check_count(len(items))
    home = [float(value) for value in mission.get('plannedHomePosition', ())[:2]]
    return _mission(items, home, 'item', [])


def is_waypoint_list(data: bytes) -> bool:
    return bool(re.search(rb'QGC\W+WPL', data[:200]))


def _simple_items(items: list[Any]) -> Iterator[tuple[int, Any]]:
    for number, item in enumerate(items, 1):
        survey = item.get('TransectStyleComplexItem', {})
        if 'command' not in item and 'Items' not in survey:
            raise InputError(f'item {number}: a pattern that is saved without its waypoints')
        yield from ((number, each) for each in survey.get('Items', [item]))


def _check_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise InputError(f'a mission may have {MAX_ITEMS:,} items')


def _mission(items: list[Item], home: Sequence[float], counted_in: str, notes: list[str]) -> Table:
    waypoints: list[_Waypoint] = []
    speed, wait, ignored = math.inf, 0.0, set()
    for place, frame, command, parameters in items:
        position = home if command == RETURN_TO_LAUNCH else parameters[4:6]
        # Zero stands for wherever the vehicle is.
        placed = any(position) and not all(map(math.isnan, position))
        if problem := _problem(frame, command, parameters, placed):
            raise InputError(f'{counted_in} {place}: {problem}')
        if placed and command in (*PLACES, RETURN_TO_LAUNCH):
            waypoints.append(_Waypoint(place, position, speed))
        elif command == CHANGE_SPEED:
            wanted = parameters[1]
            speed = wanted if wanted > 0 else math.inf if wanted == DEFAULT_SPEED else speed
        elif command > LAST_NAVIGATION:
            ignored.add(command)
        if command == LOITER_UNLIMITED:
            wait = math.inf
        elif command in TIMED and parameters[0] > 0:
            wait += parameters[0]
        if waypoints:
            waypoints[-1].hold, wait = waypoints[-1].hold + wait, 0.0
    if ignored:
        listed = ', '.join(f'{command:g}' for command in sorted(ignored)[:10])
        notes.append(f'left out the commands {listed}, which do not move the vehicle')
    return Table(['lat', 'lon', 'speed_mps', 'hold_s'], _rows(waypoints), notes, counted_in)


def _problem(frame: float, command: float, parameters: list[float], placed: bool) -> str:
    if command in DETOURS:
        return f'command {command:g} is {DETOURS[int(command)]}, which a mission may not hold'
    if command <= LAST_NAVIGATION and command not in (*PLACES, RETURN_TO_LAUNCH, DELAY):
        return f'the navigation command {command:g} is not supported'
    if command in PLACES and placed and frame not in GLOBAL_FRAMES:
        return f'frame {frame:g} is not latitude and longitude'
    if command == RETURN_TO_LAUNCH and not placed:
        return 'it returns to launch, but has no home'
    return 'a delay until a time of day is not supported' * (command == DELAY and parameters[0] < 0)


def _rows(waypoints: list[_Waypoint]) -> Iterable[tuple[int, list[float]]]:
    """A mission's speeds belong to its legs, and a leg is driven at the lower of its ends' limits.

    So a point takes the faster of its two legs' speeds, if the point before holds the slower down.
    """
    limit = math.inf
    for this, following in zip(waypoints, [*waypoints[1:], *waypoints[-1:]], strict=True):
        if this is waypoints[0]:
            limit = following.speed
        else:
            limit = max(this.speed, following.speed) if limit <= this.speed else this.speed
        yield this.place, [*this.position, limit, this.hold]
