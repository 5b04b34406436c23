"""Make waypoints into legs that a given vehicle can drive."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array, Mask, runs
from path_tracker.parameters import Parameters
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path import fidelity
from path_tracker.path.cleaning import clean
from path_tracker.path.curve import Lap, tabulate, tabulate_loop
from path_tracker.path.leg import Leg
from path_tracker.path.polyline import stations
from path_tracker.path.speeds import speed_limits
from path_tracker.path.stands import Stand, find_stands
from path_tracker.path.vertices import Vertices
from path_tracker.path.waypoints import STANDSTILL, Path

MAX_WHEELBASES = 1_000_000  # the longest route
ROUNDING = 1e-6  # m
CLOSED = 0.05  # share of a path's length within which its end meets its start
NO_LAP = Lap(0.0, math.inf, math.inf)


@dataclass(frozen=True)
class Route:
    """Legs between cusps. A route with none has nowhere to go: its path was empty or one point."""

    path: Path
    digest: str
    shape: tuple[float, float, bool]  # of the parameters that it was made for
    legs: list[Leg] = field(default_factory=list)
    starts: list[float] = field(default_factory=lambda: [0.0])  # each leg's distance, and the end's
    waypoints: Array = field(default_factory=lambda: np.zeros(1))  # each one's distance along it
    strays: Mask = field(default_factory=lambda: np.zeros(1, bool))  # waypoints that it leaves out
    limits: list[Array] = field(default_factory=list)  # for each leg, 2 x N: forwards, in reverse
    stands: list[Stand] = field(default_factory=list)
    gear: int = 0  # of the first leg: 1 forwards, -1 in reverse, 0 if the orientations do not say
    loop: Lap = NO_LAP
    cleaned: Counter[str] = field(default_factory=Counter)
    tight: list[tuple[int, float, float]] = field(default_factory=list)  # leg, from, to

    @property
    def lap(self) -> float:
        """The period with which a loop repeats, or zero."""
        return self.loop.length

    @property
    def length(self) -> float:
        return self.lap or self.starts[-1]

    @property
    def is_closed(self) -> bool:
        """Whether it is one leg that ends where it starts, so that it could be lapped."""
        points = self.path.xy
        return len(self.legs) == 1 and math.dist(points[0], points[-1]) < CLOSED * self.length

    @property
    def likely_gear(self) -> int:
        """The first leg's gear. If the path does not say, the one that drives most of it forwards."""
        surplus = sum((-1) ** number * leg.length for number, leg in enumerate(self.legs))
        return self.gear or (1 if surplus >= 0 else -1)

    @property
    def tight_spots(self) -> list[tuple[float, float]]:
        """The middle of each stretch that is tighter than the vehicle can turn."""
        return [self.legs[leg].pose_at((start + end) / 2)[:2] for leg, start, end in self.tight]

    def waypoint_at(self, distance: float) -> int:
        """Return the last waypoint that lies no farther along."""
        if (distance := distance + ROUNDING) > self.loop.line:
            distance = self.loop.line - self.lap + (distance - self.loop.line) % self.lap
        return max(bisect_right(self.waypoints.data, distance) - 1, 0)

    def stand(self, number: int) -> Stand | None:
        """Return the stands in the order in which they are met. On a loop they come round again."""
        if number < len(self.stands):
            return self.stands[number] if number >= 0 else None
        if not (self.lap and self.stands):
            return None
        first = bisect_left(
            self.stands, self.loop.line - self.lap - ROUNDING, key=lambda each: each.end
        )
        if first == len(self.stands):
            return None
        laps, index = divmod(number - first, len(self.stands) - first)
        stand = self.stands[first + index]
        return stand._replace(start=max(stand.start, 0.0)).shifted(laps * self.lap)

    def warnings(self) -> list[str]:
        notes = []
        if (strays := np.flatnonzero(self.strays)).size:
            more = f' and {len(strays) - 1} more' if len(strays) > 1 else ''
            notes.append(f'left out waypoint {strays[0]}{more}, far out of line among dense points')
        if not self.tight:
            return notes
        more = f' and {len(self.tight) - 3} more places' if len(self.tight) > 3 else ''
        where = ', '.join(f'({x:.2f}, {y:.2f})' for x, y in self.tight_spots[:3])
        return [*notes, f'the path is tighter than the vehicle can turn at {where}{more}']


def build_route(path: Path, parameters: Parameters) -> Route:
    vehicle, loop = parameters.vehicle, parameters.path.loop
    path.check()
    if len(path) < 2:
        return Route(path, path.digest(), parameters.shape)
    points = path.xy[:, 0] + 1j * path.xy[:, 1]
    origin, cleaned = complex(points[0]), Counter[str]()
    if not (pieces := clean(points - origin, path, vehicle, cleaned)):
        return Route(path, path.digest(), parameters.shape)
    length = sum(stations(piece.points)[-1] for piece in pieces)
    if length > MAX_WHEELBASES * vehicle.wheelbase:
        raise InputError(
            f'the path is {length / 1000:,.0f} km long; the limit for this vehicle is '
            f'{MAX_WHEELBASES * vehicle.wheelbase / 1000:,.0f} km'
        )
    if loop and len(pieces) > 1:
        cusp = pieces[0].points[-1] + origin
        raise InputError(
            f'path.loop cannot lap a path that changes direction, as this one does at '
            f'({cusp.real:.2f}, {cusp.imag:.2f})'
        )
    if loop:
        only, lap = tabulate_loop(pieces[0], vehicle, cleaned)
        tables = [only]
    else:
        tables, lap = [tabulate(piece, vehicle, cleaned) for piece in pieces], NO_LAP
    shift = np.array([[origin.real], [origin.imag], [0.0], [0.0]])
    legs = [Leg(each.table + shift, each.spacing) for each in tables]
    starts = np.cumsum([0.0, *(leg.length for leg in legs)])
    source, once = np.unique(np.concatenate([each.source for each in tables]), return_index=True)
    known = np.concatenate([each.stations + at for each, at in zip(tables, starts, strict=False)])
    distance, off = fidelity.place(points, legs, starts, source, known[once])
    rests = starts[:0] if loop else starts[1:]
    return Route(
        path,
        path.digest(),
        parameters.shape,
        legs,
        starts.tolist(),
        distance,
        fidelity.strays(path, distance, off, vehicle.turning_radius),
        _limits(path, distance, legs, starts, lap, vehicle),
        find_stands(path, distance, rests, vehicle.stop_tolerance),
        _first_gear(path, pieces),
        lap,
        +cleaned,
        _tight_stretches(legs, lap, vehicle),
    )


def _limits(
    path: Path, distance: Array, legs: list[Leg], starts: Array, lap: Lap, vehicle: Vehicle
) -> list[Array]:
    if (speed := path.speed) is None:
        return [np.full((2, len(leg.stations)), np.inf) for leg in legs]
    if lap.length:
        ring = np.flatnonzero(distance > lap.line - lap.length - vehicle.stop_tolerance)
        laps = np.arange(1, (starts[-1] - lap.line) // lap.length + 3)[:, None]
        distance = np.maximum.accumulate(np.append(distance, distance[ring] + laps * lap.length))
        # Only the first lap starts from rest.
        again = speed[np.maximum(ring, abs(speed[0]) < STANDSTILL)]
        speed = np.append(speed, np.tile(again, len(laps)))
    limits = []
    for start, leg in zip(starts.tolist(), legs, strict=False):
        first, last = np.searchsorted(
            distance, [start + ROUNDING, start + leg.length - ROUNDING]
        ).tolist()
        own = slice(min(max(first - 1, 0), len(speed) - 2), max(last, first, 1) + 1)
        limits.append(
            speed_limits(
                distance[own] - start, speed[own], leg.stations, vehicle.wheelbase, path.scheduled
            )
        )
    return limits


def _tight_stretches(legs: list[Leg], lap: Lap, vehicle: Vehicle) -> list[tuple[int, float, float]]:
    bends = [
        (number, first * leg.spacing, (end - 1) * leg.spacing)
        for number, leg in enumerate(legs)
        for first, end in runs(np.abs(leg.curvature) * vehicle.turning_radius > 1.02)
        if first * leg.spacing < lap.wrap
    ]
    return bends + [
        (number, 0.0, 0.0)
        for number in range(1, len(legs))  # a cusp that is also a corner
        if math.cos(legs[number].heading[0] - legs[number - 1].heading[-1]) > -math.cos(0.35)
    ]


def _first_gear(path: Path, pieces: list[Vertices]) -> int:
    """Read the gear from the orientations, if they follow the path and flip only at its cusps."""
    if path.yaw is None or (not path.yaw[1:-1].any() and (len(path) > 2 or not path.yaw[0])):
        # Grid planners leave orientations at identity. That can say forwards, but never reverse.
        eastbound = (
            path.yaw is not None
            and len(pieces) == 1
            and bool(np.all(np.abs(np.angle(np.diff(pieces[0].points))) < 0.3))
        )
        return int(eastbound)
    agreement = np.concatenate(
        [
            (-1) ** number * np.cos(np.angle(np.diff(piece.points)) - path.yaw[piece.source[:-1]])
            for number, piece in enumerate(pieces)
        ]
    )
    return next((gear for gear in (1, -1) if np.mean(gear * agreement > 0.6) > 0.8), 0)
