"""Whether two columns that nothing names make sense as x and y."""

from __future__ import annotations

import numpy as np

from path_tracker.numerics import Array, gaps_between
from path_tracker.path.polyline import Points, turns

SCATTERED = 1.75  # rad; the median turn between points in no order is 2.3, and a field's is π / 2
ENOUGH = 24  # points, to tell that
FLAT = 0.02  # width over length of what is only a line


def looks_like_degrees(xy: Array) -> bool:
    reach, extent = np.abs(xy).max(axis=0), np.ptp(xy, axis=0).max()
    step = gaps_between(xy).sum() / len(xy)
    on_earth = reach.max() <= 180 and reach.min() <= 90
    return bool(on_earth and extent > 0 and (step < 5e-4 or extent < min(0.5, reach.max() / 10)))


def objection(xy: Array, rest: Array) -> str:
    """Return why `xy` may not be the path, or nothing. `rest` holds the other columns of its rows."""
    points = xy[:, 0] + 1j * xy[:, 1]
    if _is_scattered(points):
        return 'they jump about in no order'
    if rest.shape[1] > len(xy) * (1 if len(xy) <= 3 else 2):
        return 'there are far more columns than rows'
    rest = np.where(np.isfinite(rest), rest, np.nan)
    varying = [each for each in rest.T if len(np.unique(each[~np.isnan(each)])) > 1]
    if not varying or len(xy) < 3 or any(heading_scale(each, xy, True) for each in varying):
        return ''
    size, steps, chords = np.ptp(xy, axis=0), np.diff(xy[:, 0]), np.abs(np.diff(points))
    if (steps >= 0).all():
        # A curve that is sampled by its length has more even chords than steps in x.
        by_length = size[0] > 0 and _unevenness(chords) < _unevenness(steps) / 2
        if len(varying) + (size[1] > 0) >= 2 and not by_length:
            return 'the first never falls, as a row number, a time or a distance does not'
    elif size.min() <= FLAT * size.max() and np.abs(steps).sum() > 1.5 * size[0]:
        return 'they only go to and fro on a line'
    if _fits_better(np.column_stack([xy[:, 1], rest[:, 0]]), xy):
        return 'the next two make a better path'
    widest = max(np.nanmax(each) - np.nanmin(each) for each in varying)
    if np.abs(xy).max() <= 1 and widest > 2:
        return 'they stay within ±1, as the parts of a rotation do'
    return ''


def heading_scale(angles: Array, xy: Array, closely: bool = False, unit: float = 0.0) -> float:
    """Return the factor that turns angles into headings along the path, or 0 if none does.

    Unless `unit` gives it, it is that of radians or of degrees.
    """
    stride = max(len(xy) // 500, 1)
    chords, angles = np.diff(xy[::stride] @ (1, 1j)), angles[::stride][:-1]
    directions, lengths = np.angle(chords), np.abs(chords)
    if not (np.isfinite(angles).all() and lengths.any()):
        return 0.0
    misses = {
        scale: lengths @ np.sin(directions - scale * angles) ** 2 / lengths.sum()
        for scale in ((unit,) if unit else (1.0, np.pi / 180))
    }
    best = min(misses, key=misses.__getitem__)
    # Along a nearly straight path any small numbers would pass, so they have to explain its bends.
    bends = (1 - abs(lengths @ np.exp(2j * directions)) / lengths.sum()) / 2
    return best if misses[best] < (bends / 4 if closely else 0.25) else 0.0


def _fits_better(rival: Array, xy: Array) -> bool:
    """Whether the first column is the heading of the next two, or those are more evenly spaced."""
    if not np.isfinite(rival).all() or np.ptp(rival[:, 1]) == 0:
        return False
    theirs, ours = (gaps_between(each) for each in (rival, xy))
    wider = np.ptp(rival[:, 1]) > np.ptp(xy[:, 0]) > 0 and (np.diff(rival[:, 1]) < 0).any()
    even = wider and len(xy) >= ENOUGH and _unevenness(theirs) < _unevenness(ours) / 2
    return bool(even or heading_scale(xy[:, 0], rival, closely=True))


def _is_scattered(points: Points) -> bool:
    """Noise and zigzags turn sharply too, but not when only every few points are looked at."""
    views = [points[::stride] for stride in (1, 2, 8, 32) if len(points) >= stride * ENOUGH]
    return len(views) > 1 and all(np.median(np.abs(turns(each))) > SCATTERED for each in views)


def _unevenness(steps: Array) -> float:
    return float(steps.std() / steps.mean())
