"""Make waypoints into legs that a given vehicle can drive."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array, runs
from path_tracker.parameters import Parameters
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path import loops
from path_tracker.path.cleaning import clean
from path_tracker.path.corners import round_corners
from path_tracker.path.leg import Leg
from path_tracker.path.polyline import stations
from path_tracker.path.smoothing import SAMPLES_PER_WHEELBASE, fit
from path_tracker.path.vertices import Vertices
from path_tracker.path.waypoints import Path

MAX_WHEELBASES = 1_000_000  # the longest route


@dataclass(frozen=True)
class Route:
    """Legs between cusps. A route with none has nowhere to go: its path was empty or one point."""

    path: Path
    digest: str
    shape: tuple[float, float, bool]  # of the parameters that it was made for
    legs: list[Leg] = field(default_factory=list)
    limits: list[Array] = field(default_factory=list)  # for each leg, 2 x N: forwards, in reverse
    gear: int = 0  # of the first leg: 1 forwards, -1 in reverse, 0 if the orientations do not say
    lap: float = 0.0  # a loop repeats with this period...
    wrap: float = math.inf  # ...and from this station on, progress moves back by one lap
    cleaned: Counter[str] = field(default_factory=Counter)
    tight: list[tuple[int, float, float]] = field(default_factory=list)  # leg, from, to

    @property
    def length(self) -> float:
        return self.lap or sum(leg.length for leg in self.legs)

    @property
    def likely_gear(self) -> int:
        """The first leg's gear. If the path does not say, the one that drives most of it forwards."""
        surplus = sum((-1) ** number * leg.length for number, leg in enumerate(self.legs))
        return self.gear or (1 if surplus >= 0 else -1)

    def warnings(self) -> list[str]:
        if not self.tight:
            return []
        spots = (self.legs[leg].pose_at((start + end) / 2) for leg, start, end in self.tight[:3])
        more = f' and {len(self.tight) - 3} more places' if len(self.tight) > 3 else ''
        where = ', '.join(f'({x:.2f}, {y:.2f})' for x, y, _ in spots)
        return [f'the path is tighter than the vehicle can turn at {where}{more}']


def build_route(path: Path, parameters: Parameters) -> Route:
    vehicle, loop = parameters.vehicle, parameters.path.loop
    path.check()
    if len(path) < 2:
        return Route(path, path.digest(), parameters.shape)
    points = path.xy[:, 0] + 1j * path.xy[:, 1]
    origin, cleaned = complex(points[0]), Counter[str]()
    pieces = clean(points - origin, path.speed, vehicle, cleaned)
    length = sum(stations(piece.points)[-1] for piece in pieces)
    if length > MAX_WHEELBASES * vehicle.wheelbase:
        raise InputError(
            f'the path is {length / 1000:,.0f} km long; the limit for this vehicle is '
            f'{MAX_WHEELBASES * vehicle.wheelbase / 1000:,.0f} km'
        )
    gear, lap, wrap = _first_gear(path, pieces), 0.0, math.inf
    if loop and len(pieces) > 1:
        cusp = pieces[0].points[-1] + origin
        raise InputError(
            f'path.loop cannot lap a path that changes direction, as this one does at '
            f'({cusp.real:.2f}, {cusp.imag:.2f})'
        )
    if loop and pieces:
        table, spacing, lap, wrap = _tabulate_loop(pieces[0], vehicle, cleaned)
        tables = [(table, spacing)]
    else:
        tables = [_Curve(piece, vehicle, cleaned).tabulate() for piece in pieces]
    shift = np.array([[origin.real], [origin.imag], [0.0], [0.0]])
    legs = [Leg(table[:4] + shift, spacing) for table, spacing in tables]
    tight = [
        (number, first * leg.spacing, (end - 1) * leg.spacing)
        for number, leg in enumerate(legs)
        for first, end in runs(np.abs(leg.curvature) * vehicle.turning_radius > 1.02)
        if first * leg.spacing < wrap
    ]
    tight += [
        (number, 0.0, 0.0)
        for number in range(1, len(legs))  # a cusp that is also a corner
        if math.cos(legs[number].heading[0] - legs[number - 1].heading[-1]) > -math.cos(0.35)
    ]
    limits = [table[4:] for table, _ in tables]
    return Route(
        path, path.digest(), parameters.shape, legs, limits, gear, lap, wrap, +cleaned, tight
    )


def _first_gear(path: Path, pieces: list[Vertices]) -> int:
    """Read the gear from the orientations, if they follow the path and flip only at its cusps."""
    if (
        path.yaw is None
        or not pieces
        or (not path.yaw[1:-1].any() and (len(path) > 2 or not path.yaw[0]))
    ):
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


class _Curve:
    """The smooth curve of one leg, by arc length."""

    def __init__(self, vertices: Vertices, vehicle: Vehicle, cleaned: Counter[str]) -> None:
        points, source, corners = round_corners(vertices.points, vehicle.turning_radius)
        cleaned['corners rounded'] += corners
        self.spline, knots, source = fit(points, source, vertices.jitter, vehicle)
        self.spacing = vehicle.wheelbase / SAMPLES_PER_WHEELBASE
        # The spline's parameter is chord length. Measure arc length on a grid that is fine enough.
        self.grid = np.linspace(0, knots[-1], max(math.ceil(knots[-1] / self.spacing), 8) + 1)
        middles = (self.grid[1:] + self.grid[:-1]) / 2
        self.arc = np.append(0.0, np.cumsum(np.abs(self.spline(middles, 1))) * self.grid[1])
        self.vertex_stations = np.interp(
            np.interp(stations(vertices.points), source, knots), self.grid, self.arc
        )
        self.limits = vertices.limits

    def tabulate(self) -> tuple[Array, float]:
        count = len(self.grid)
        return self.sample(np.linspace(0, self.arc[-1], count)), float(self.arc[-1]) / (count - 1)

    def sample(self, at: Array) -> Array:
        """Return rows of x, y, heading, curvature and the two speed limits, at even stations."""
        parameter = np.interp(at, self.arc, self.grid) + np.minimum(at, 0.0)
        point, velocity, bend = (self.spline(parameter, order) for order in range(3))
        curvature = (bend * velocity.conj()).imag / np.maximum(np.abs(velocity), 1e-6) ** 3
        turn = np.angle(velocity[1:] * velocity[:-1].conj())
        heading = np.cumsum(np.append(np.angle(velocity[0]), turn))
        return np.vstack([point.real, point.imag, heading, curvature, self._limits(at)])

    def _limits(self, at: Array) -> Array:
        """Between two waypoints the lower of their limits holds."""
        if np.isinf(self.limits).all():
            return np.full((2, len(at)), np.inf)
        segments = np.minimum(self.limits[1:], self.limits[:-1])
        first = np.clip(np.searchsorted(self.vertex_stations, at) - 1, 0, len(segments) - 1)
        limits: Array = np.minimum(
            np.minimum.reduceat(segments, first), segments[np.append(first[1:], first[-1])]
        ).T
        return limits


def _tabulate_loop(
    piece: Vertices, vehicle: Vehicle, cleaned: Counter[str]
) -> tuple[Array, float, float, float]:
    """Return the table, its spacing, the lap's length and the station at which progress wraps."""
    vertices, first, again = loops.close(piece, vehicle.turning_radius)
    curve = _Curve(vertices, vehicle, Counter())
    cleaned['corners rounded'] += round_corners(
        vertices.points[first - 1 : again + 1], vehicle.turning_radius
    )[2]
    start, end = curve.vertex_stations[[first, again]].tolist()
    if end - start < curve.spacing:
        raise InputError('path.loop needs a lap that is longer than the vehicle')
    count = math.ceil((end - start) / curve.spacing)
    spacing = (end - start) / count
    lead = math.ceil(start / spacing)
    table = curve.sample(start + spacing * np.arange(-lead, count + 1))
    # Laps ahead of the wrap give the speed profile and the steering laws something to look at.
    laps = max(1, math.ceil(50 * vehicle.wheelbase / (end - start)))
    ahead = np.tile(table[:, lead + 1 :], laps)
    ahead[2] += (table[2, -1] - table[2, lead]) * np.repeat(np.arange(1, laps + 1), count)
    return np.hstack([table, ahead]), spacing, end - start, (lead + count) * spacing
