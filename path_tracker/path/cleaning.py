"""Take recording and planning artefacts out of waypoints, and find the cusps that remain."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from path_tracker.numerics import Array, Mask, runs
from path_tracker.parameters import Vehicle
from path_tracker.path.polyline import BLOCK, MEDIAN_OF_NOISE, Points, along, jaggedness, stations, turns, typical

REVERSAL = math.radians(135)  # a sharper turn is a change of direction, not a corner
STANDSTILL = 0.05  # a slower speed in a path marks a pause in its recording, not a limit

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Vertices:
    """Points that survive cleaning."""

    points: Points
    source: Indices  # the waypoint that each came from
    limits: Array  # N x 2: the speed limit if driven forwards, and if driven in reverse
    jitter: float = 0.0  # the noise in the waypoints

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: slice | NDArray[np.bool_] | Indices) -> Vertices:
        return Vertices(self.points[index], self.source[index], self.limits[index], self.jitter)


def clean(points: Points, speed: Array | None, vehicle: Vehicle,
          tally: Counter[str]) -> list[Vertices]:
    """Return the stretches between cusps, and count in `tally` what was taken out."""
    raw = Vertices(points, np.arange(len(points)), _limits(speed, len(points)))
    raw = _merge(raw, np.flatnonzero(np.abs(np.diff(points, prepend=np.inf)) > 1e-7))
    tally['repeated points'] += len(points) - len(raw)
    if len(raw) < 2:
        return []
    jitter = _jitter(raw.points, vehicle.wheelbase)
    radius = max(vehicle.wheelbase / 20, 6 * jitter)
    thinned = _thin(raw, radius)
    tally['close points merged'] += len(raw) - len(thinned)
    if len(thinned) < 2:
        thinned = raw[np.array([0, -1])]
        return [thinned] if abs(raw.points[-1] - raw.points[0]) > 1e-6 else []
    # Noise along the path has long tails, so a real leg has to be much longer than the jitter.
    shortest = max(2 * radius, min(60 * jitter, vehicle.wheelbase / 2))
    ordered = _drop_overshoots(_drop_spikes(replace(thinned, jitter=jitter)), vehicle.wheelbase)
    ordered = _drop_backtracks(ordered, shortest, vehicle)
    tally['points out of order or out of line'] += len(thinned) - len(ordered)
    _bridge_pauses(ordered, 2 * vehicle.wheelbase)
    ends = [0, *np.flatnonzero(np.abs(turns(ordered.points)) > REVERSAL).tolist(), len(ordered) - 1]
    _restore_tips(ordered, ends, raw, radius, jitter)
    return [_align_ends(ordered[first:last + 1], vehicle, tally)
            for first, last in zip(ends[:-1], ends[1:], strict=True)]


def _limits(speed: Array | None, count: int) -> Array:
    """Zero means no limit. So does a negative speed, except as the pace of a reverse leg."""
    if speed is None:
        return np.full((count, 2), np.inf)
    limits = np.column_stack([speed, np.abs(speed)])
    return np.where(limits < STANDSTILL, np.inf, limits)


def _bridge_pauses(vertices: Vertices, length: float) -> None:
    """Give a short stretch without a limit the lower of the limits on its two sides."""
    distance = stations(vertices.points)
    for limit in vertices.limits.T:
        for first, end in runs(np.isinf(limit)):
            if distance[end - 1] - distance[first] < length:
                limit[first:end] = limit[max(first - 1, 0):end + 1].min()


def _jitter(points: Points, wheelbase: float) -> float:
    """Return the noise where the points are dense enough for it to look like a reversal."""
    if len(points) < BLOCK:
        return 0.0
    fourth, _, spacing = jaggedness(points)
    local = np.where(typical(spacing) < wheelbase / 2, typical(fourth) / MEDIAN_OF_NOISE, 0.0)
    return min(float(np.quantile(local, 0.75)), wheelbase / 4)


def _merge(vertices: Vertices, starts: Indices) -> Vertices:
    """Replace each group of points by its mean, and keep its lowest speed limit."""
    if len(starts) == len(vertices):
        return vertices
    counts = np.diff(starts, append=len(vertices))
    return Vertices(np.add.reduceat(vertices.points, starts) / counts, vertices.source[starts],
                    np.minimum.reduceat(vertices.limits, starts))


def _thin(vertices: Vertices, radius: float) -> Vertices:
    """Merge points until they leave a circle. Unlike arc length, this does not count jitter."""
    starts, anchor = [], complex(math.inf)
    for index, point in enumerate(vertices.points.tolist()):
        if abs(point - anchor) > radius:
            starts.append(index)
            anchor = point
    merged = _merge(vertices, np.array(starts))
    # The means of two groups can still lie close together, as they do in a standstill cluster.
    apart = np.abs(np.diff(merged.points, prepend=np.inf)) > radius / 2
    return merged if apart.all() else _thin(_merge(merged, np.flatnonzero(apart)), radius / 2)


def _drop_spikes(vertices: Vertices) -> Vertices:
    """Drop single points that lie far from two neighbours which are close to each other."""
    points = vertices.points
    if len(points) < 6:
        return vertices[np.arange(len(points))]
    lengths = np.abs(np.diff(points))
    reach, usual = np.minimum(lengths[1:], lengths[:-1]), typical(lengths)[1:]
    spike = (reach > 2.5 * usual) & (np.abs(points[2:] - points[:-2]) < np.minimum(reach, 4 * usual))
    return _distinct(vertices[~np.pad(spike, 1)])


def _drop_overshoots(vertices: Vertices, wheelbase: float) -> Vertices:
    """Where one short step leads back to the goal, stop at the goal on the way. Likewise the start."""
    for _ in ('goal', 'start'):
        points = vertices.points
        if len(points) > 8 and max(abs(points[-1] - points[-2]), abs(points[-2] - points[-4]) / 2) < wheelbase:
            line = points[-2] - points[-4]
            beyond = ((points[-2:-30:-1] - points[-1]) / line).real > 0
            if beyond[0] and not beyond.all() and along(points[-2] - points[-3], line) > 0:
                vertices = vertices[np.append(np.arange(len(points) - 1 - np.argmin(beyond)), -1)]
        vertices = vertices[::-1]
    return vertices


def _distinct(vertices: Vertices) -> Vertices:
    return vertices[np.abs(np.diff(vertices.points, prepend=np.inf)) > 1e-7]


def _drop_backtracks(vertices: Vertices, shortest: float, vehicle: Vehicle) -> Vertices:
    """Drop reversals that no vehicle made."""
    for _ in range(30):
        points, last = vertices.points, len(vertices) - 1
        turn = np.abs(turns(points))
        flips = np.flatnonzero(turn > math.pi / 2).tolist()
        if not flips:
            break
        lengths, distance = np.abs(np.diff(points)), stations(points)
        usual, keep, free = typical(lengths), np.ones(len(points), dtype=bool), 0
        for tip, tail in zip([0, *flips], [*flips, last], strict=True):
            length = distance[tail] - distance[tip]
            if tip < free or not (length < shortest or (tip > 0 and tail < last and _is_glitch(
                    points[max(tip - 4, 0):tail + 5], min(tip, 4), min(tip, 4) + tail - tip, usual[tip], vehicle))):
                continue
            start, end = (0, tail) if tip == 0 else (tip + 1, last + 1) if tail == last else _overlap(points, tip, tail)
            keep[start:end], free = False, end + 1
        if keep.all():
            keep[flips] = _holds_up(points, distance, flips, vehicle.turning_radius / 2)
        if keep.all() or keep.sum() < 2:
            break
        vertices = _distinct(vertices[keep])
    return vertices


def _holds_up(points: Points, distance: Array, flips: list[int], reach: float) -> Mask:
    """Mark the flips that are still sharp when seen from farther off, up to the next flip."""
    marks = distance[[0, *flips, -1]]
    before, after = (np.interp(marks[1:-1] + sign * np.minimum(room, reach), distance, points)
                     for sign, room in ((-1, np.diff(marks)[:-1]), (1, np.diff(marks)[1:])))
    sharp: Mask = np.abs(np.angle((after - points[flips]) * (points[flips] - before).conj())) > math.pi / 3
    return sharp


def _is_glitch(points: Points, tip: int, tail: int, usual: float, vehicle: Vehicle) -> bool:
    """Say whether the run from `tip` to `tail` is rows out of order or a wandering fix, not a leg."""
    radius, steps = vehicle.turning_radius, np.diff(points)
    lengths, back = np.abs(steps), points[tail] - points[tip]
    ahead, onward = points[tip] - points[0], points[-1] - points[tail]
    short = abs(back) < 3 * radius
    if along(onward, ahead) < 0 or along(back, ahead) > 0:  # a U-turn, or a zigzag on the way forwards
        return short and lengths[tip:tail].sum() < radius / 2 and along(onward, ahead) > -0.5 * abs(onward)
    # A vehicle comes to a cusp smoothly, and leaves along the line by which it came.
    kinks = np.abs(turns(points))[1:-1]
    kinks[[tip - 1, tail - 1]] = math.pi - kinks[[tip - 1, tail - 1]]
    ragged = (kinks > 0.6 + (lengths[1:] + lengths[:-1]) / 2 / radius).any()
    jumps = len(points) > 7 and usual < 2 * vehicle.wheelbase and lengths[[tip - 1, tip, tail - 1, tail]].max() > 1.7 * usual
    retraced = abs(np.angle(steps[tail] / steps[tip - 1])) < 0.1 and abs(np.angle(-back / steps[tip - 1])) < 0.05
    return bool((short and ragged) or (jumps and (tail == tip + 1 or (short and retraced))))


def _overlap(points: Points, tip: int, tail: int) -> tuple[int, int]:
    """Return the fewest points whose removal makes the step from `tip` back to `tail` go forwards."""
    direction = points[tip] - points[tip - 1]
    for count in range(1, min(tip, len(points) - 1 - tail, 200) + 1):
        if along(points[tail + count] - points[tip], direction) > 0:
            return tip + 1, tail + count
        if along(points[tail] - points[tip - count], direction) > 0:
            return tip - count + 1, tail
    return tip + 1, tail + 1


def _restore_tips(vertices: Vertices, ends: list[int], raw: Vertices, radius: float,
                  jitter: float) -> None:
    """Merging pulls the start, the cusps and the goal inwards. Put them back."""
    points, last = vertices.points, len(vertices) - 1
    for index in ends:
        low = vertices.source[index - 1] if index else 0
        high = vertices.source[index + 2] if index + 2 <= last else raw.source[-1] + 1
        near = raw.points[np.searchsorted(raw.source, low):np.searchsorted(raw.source, high)]
        near = near[np.abs(near - points[index]) < 1.5 * radius]
        outward = points[index] - points[index - 1 if index else 1]
        reach = (near * outward.conjugate()).real / abs(outward)
        if len(near):
            tip = near[reach >= reach.max() - 5 * jitter].mean()
            if along(tip - points[index], outward) > 0:
                points[index] = tip


def _align_ends(leg: Vertices, vehicle: Vehicle, tally: Counter[str]) -> Vertices:
    """Bring a first or last point into line when the short hook to it could not be driven."""
    for _ in ('goal', 'start'):
        if len(leg) > 4:
            points = leg.points.copy()
            hook, line = points[-1] - points[-2], points[-2] - points[-3]
            drivable = 1.5 * (abs(hook) + abs(line)) / 2 / vehicle.turning_radius + 0.05
            if abs(hook) < vehicle.turning_radius and abs(np.angle(hook / line)) > drivable:
                ahead = along(hook, line)
                points[-1] = points[-2] + ahead * line / abs(line)
                leg = replace(leg, points=points)[:None if ahead > abs(line) / 10 else -1]
                tally['end points brought into line'] += 1
        leg = leg[::-1]
    return leg
