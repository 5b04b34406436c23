"""Find where a logged vehicle was on its paths, whichever controller drove it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.faults import Stop
from path_tracker.formats.log import Order
from path_tracker.numerics import Array, Mask
from path_tracker.parameters import Parameters
from path_tracker.path.joining import join
from path_tracker.path.laps import Laps
from path_tracker.path.progress import Progress
from path_tracker.path.route import Route, build_route
from path_tracker.vehicle.rest import MOVING

RETRY = 0.5  # s between looks for the path, while the vehicle is not on it
LAPPED = 1.1  # times its length that a closed path is driven, if it is lapped
ARRIVAL, GOAL = 1.0, 0.25  # s at rest, within this share of path.max_error of the goal
STOPPING = 5.0  # s after an empty path
SHOWN_ROUTES = 50
BACKWARDS = -0.5  # cosine between the motion and the leg, below which the next leg is being driven


class Drive(NamedTuple):
    """The tracked point at each step."""

    time: Array
    x: Array
    y: Array
    heading: Array
    speed: Array
    counted: Mask  # it is meant to follow its path


class Placement(NamedTuple):
    """Each column is NaN where the vehicle had no place on a path."""

    error: Array
    heading: Array  # of the path
    curvature: Array
    remaining: Array  # to the goal
    to_cusp: Array  # from the nearest change of direction
    routes: list[Route]  # that it was on; of many, the last few
    tight: list[tuple[float, float]]  # places that are tighter than it can turn
    lap_times: list[float]
    notes: list[str]


def place(drive: Drive, orders: list[Order], parameters: Parameters) -> Placement:
    table = np.full((len(drive.time), 5), np.nan)
    found, before = Placement(*table.T, [], [], [], []), None  # type: ignore[call-arg]
    for order, after in zip(orders, [*orders[1:], None], strict=False):
        cleared = after and not len(after.path)  # the vehicle stops along the path that it had
        end = min(order.end + STOPPING, after.end) if after and cleared else order.end
        rows = slice(*np.searchsorted(drive.time, [order.start, end]))
        part = Drive(*(column[rows] for column in drive))  # type: ignore[arg-type]
        if not part.counted.any():
            continue
        try:
            route = _route(order, part, parameters)
        except InputError as error:
            found.notes[:] = [f'left out the path that came at {order.start:.1f} s: {error}']
            continue
        if route.legs:
            before = _follow(route, part, parameters, before, table[rows], found.lap_times)
            found.routes[:] = [*found.routes[1 - SHOWN_ROUTES :], route]
            found.tight.extend(route.tight_spots)
    return found


def _route(order: Order, drive: Drive, parameters: Parameters) -> Route:
    """A closed path that was driven more than once is a loop, whatever the parameters say."""
    route = build_route(order.path, parameters)
    if route.lap or not route.is_closed:
        return route
    if np.abs(drive.speed * drive.counted)[1:] @ np.diff(drive.time) < LAPPED * route.length:
        return route
    try:
        return build_route(
            order.path, replace(parameters, path=replace(parameters.path, loop=True))
        )
    except InputError:
        return route


def _follow(
    route: Route,
    drive: Drive,
    parameters: Parameters,
    before: Progress | None,
    table: Array,
    lap_times: list[float],
) -> Progress | None:
    """Fill in the table and the lap times, and return the last place."""
    progress, laps, due, last = None, Laps(), -math.inf, drive.time[0]
    stood, arrived = 0.0, False
    reach, wheelbase = parameters.max_join_distance, parameters.vehicle.wheelbase
    for row, (time, x, y, heading, speed, counted) in enumerate(np.column_stack(drive).tolist()):
        dt, last = time - last, time
        if not progress and counted and time >= due and (not arrived or abs(speed) < MOVING):
            due, progress = time + RETRY, _join(route, (x, y, heading), speed, parameters, before)
        if progress and arrived and progress.remaining > reach:  # taken back for another run
            arrived = False
        if not progress or arrived:
            progress = None
            continue
        distance, here = progress.distance, progress.follow(x, y)
        onward = math.cos(heading - here.heading) * math.copysign(1.0, speed)
        at_cusp = not progress.on_last_leg and progress.to_end < min(reach, progress.station)
        if at_cusp and abs(speed) > MOVING and onward < BACKWARDS:
            progress.turn_back()
            here = progress.follow(x, y)
        if abs(here.error) > reach or not -reach < progress.station < progress.leg.length + reach:
            progress, before, laps = None, None, Laps()
            continue
        if route.lap:
            done, laps = (
                laps.done,
                laps.after(progress, progress.distance - distance, dt, wheelbase),
            )
            lap_times += [laps.last_time] if laps.last_time and laps.done > done else []
        if counted:
            ends = [abs(progress.station)] * bool(progress.number)
            ends += [abs(progress.to_end)] * (not progress.on_last_leg)
            table[row] = *here[1:], progress.remaining, min(ends, default=math.inf)
        at_goal = abs(progress.remaining) < min(GOAL * parameters.max_error, progress.station)
        stood = stood + dt if at_goal and progress.on_last_leg and abs(speed) < MOVING else 0.0
        if arrived := stood > ARRIVAL:  # whatever follows is not the controller's doing
            progress = before = None
    if laps.elapsed and laps.driven > route.lap - wheelbase > 0:  # the run ends at the line
        lap_times.append(laps.elapsed * route.lap / laps.driven)
    return progress


def _join(
    route: Route,
    pose: tuple[float, float, float],
    speed: float,
    parameters: Parameters,
    before: Progress | None,
) -> Progress | None:
    """Another controller may reverse along a path that does not ask for it."""
    reach, slack = parameters.max_join_distance, parameters.vehicle.corridor
    found = join(route, pose, reach, slack, before)
    if isinstance(found, Stop) and speed < -MOVING:
        found = join(route, (*pose[:2], pose[2] + math.pi), reach, slack, before)
    return None if isinstance(found, Stop) else found
