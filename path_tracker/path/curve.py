"""Tabulate the smooth curve through a leg's vertices, by arc length."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from path_tracker.errors import InputError
from path_tracker.numerics import Array
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.path import loops
from path_tracker.path.corners import round_corners
from path_tracker.path.polyline import stations
from path_tracker.path.smoothing import SAMPLES_PER_WHEELBASE, fit
from path_tracker.path.vertices import Indices, Vertices

SIGHT = 50  # wheelbases of a loop that are tabulated past its wrap


class Tabulated(NamedTuple):
    table: Array  # rows of x, y, heading and curvature
    spacing: float
    source: Indices  # the waypoints that are vertices...
    stations: Array  # ...and where they lie


class Lap(NamedTuple):
    length: float
    line: float  # the station at which the first lap ends
    wrap: float  # from this station on, progress moves back by one lap


class _Curve:
    def __init__(self, vertices: Vertices, vehicle: Vehicle) -> None:
        points, source, self.corners = round_corners(vertices.points, vehicle.turning_radius)
        self.spline, knots, source = fit(points, source, vertices.jitter, vehicle)
        self.spacing = vehicle.wheelbase / SAMPLES_PER_WHEELBASE
        # The spline's parameter is chord length. Measure arc length on a grid that is fine enough.
        self.grid = np.linspace(0, knots[-1], max(math.ceil(knots[-1] / self.spacing), 8) + 1)
        middles = (self.grid[1:] + self.grid[:-1]) / 2
        self.arc = np.append(0.0, np.cumsum(np.abs(self.spline(middles, 1))) * self.grid[1])
        self.vertex_stations = np.interp(
            np.interp(stations(vertices.points), source, knots), self.grid, self.arc
        )

    def sample(self, at: Array) -> Array:
        parameter = np.interp(at, self.arc, self.grid) + np.minimum(at, 0.0)
        point, velocity, bend = (self.spline(parameter, order) for order in range(3))
        curvature = (bend * velocity.conj()).imag / np.maximum(np.abs(velocity), 1e-6) ** 3
        turn = np.angle(velocity[1:] * velocity[:-1].conj())
        heading = np.cumsum(np.append(np.angle(velocity[0]), turn))
        return np.vstack([point.real, point.imag, heading, curvature])


def tabulate(piece: Vertices, vehicle: Vehicle, cleaned: Counter[str]) -> Tabulated:
    curve = _Curve(piece, vehicle)
    cleaned['corners rounded'] += curve.corners
    at = np.linspace(0, curve.arc[-1], len(curve.grid))
    return Tabulated(curve.sample(at), float(at[1]), piece.source, curve.vertex_stations)


def tabulate_loop(
    piece: Vertices, vehicle: Vehicle, cleaned: Counter[str]
) -> tuple[Tabulated, Lap]:
    vertices, first, again = loops.close(piece, vehicle.turning_radius)
    curve = _Curve(vertices, vehicle)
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
    laps = max(1, math.ceil(SIGHT * vehicle.wheelbase / (end - start)))
    ahead = np.tile(table[:, lead + 1 :], laps)
    ahead[2] += (table[2, -1] - table[2, lead]) * np.repeat(np.arange(1, laps + 1), count)

    places = curve.vertex_stations + (lead * spacing - start)
    closing = int(np.argmax(np.diff(vertices.source) < 0)) + 1  # the first vertex of the second lap
    source, own = np.unique(vertices.source[:closing], return_index=True)
    if source[-1] < piece.source[-1]:  # the last waypoint repeats that vertex
        source, own = np.append(source, piece.source[-1]), np.append(own, closing)
    # The line is at the first waypoint, unless that is on a lead-in.
    again_at = curve.vertex_stations[:1] + end - start
    x, y = curve.sample(again_at)[:2, 0]
    on_it = abs(complex(x, y) - piece.points[0]) < vehicle.turning_radius / 2
    line = places[0] + end - start if on_it else places[closing]
    lap = Lap(end - start, float(line), (lead + count) * spacing)
    return Tabulated(np.hstack([table, ahead]), spacing, source, places[own]), lap
