"""Findings about the tyres, the ground, the drive and the path."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.spatial import KDTree

from path_tracker.analysis.findings.evidence import Evidence, Finding, centimetres
from path_tracker.numerics import GRAVITY, rms
from path_tracker.vehicle.model import friction_of

SPENT = 0.8  # share of their grip, past which tyres give little more for any steering
LEAST_STRAIN = 1.5  # m/s²; no ground that can be driven on has less grip
SHORTEST_SLIDE = 0.1  # s
AFTERMATH = 2.0  # s after an event, in which errors are put down to it
SLIDE = 0.025  # m per metre driven across a slope, which firm ground stays within
SHORTFALL, LASTING = 0.25, 3.0  # share of the speed command, and s, by which a weak drive trails
SLOWER = 0.002  # m; what a drive that falls short costs: it slows a run, but hardly bends it
WEAK_BRAKES = 0.75  # share of the stated braking


def grip(run: Evidence) -> Finding | None:
    time, steps = run.fit.trace.readings.time, run.fit.trace.steps
    lateral = np.abs(steps.lateral)
    saturation, deviation = run.estimate('tyre_saturation')
    most = GRAVITY * friction_of(max(saturation - deviation, 0.0))
    spent = ((steps.sliding > 0) | (lateral > SPENT * most)) & (lateral > LEAST_STRAIN) & run.moving
    if (seconds := float(spent[1:] @ np.diff(time))) < SHORTEST_SLIDE:
        return None
    after = time - np.maximum.accumulate(np.where(spent, time, -np.inf)) < AFTERMATH
    error = run.worst_error(after)
    worst = int(
        np.argmax(after * (np.nan_to_num(np.abs(run.placement.error)) if error else lateral))
    )
    friction = float(np.percentile(lateral[spent], 90)) / GRAVITY
    return Finding(
        'grip',
        error or run.parameters.vehicle.corridor,
        f'Grip ran out in the bend at {run.where(worst)}.',
        f'The tyres were at their limit for {seconds:.1f} s in all, at about '
        f'{friction * GRAVITY:.1f} m/s² of cornering'
        + (f', and the error there reached {centimetres(error)}.' if error else '.'),
        f'Take bends more slowly: set limits.friction to {friction:.2f}, or lower '
        'limits.max_lateral_acceleration.',
    )


def slope(run: Evidence) -> Finding:
    slide = rms(run.fit.trace.steps.slide[run.moving])
    return Finding(
        'side_slope',
        run.excess(slide, 0.0, SLIDE) * run.settling * run.learned,
        'The vehicle slides down a side slope.',
        f'It moves {centimetres(slide)} sideways for each metre, always towards the same side of the map.',
        'This tracker follows it. More grip, or less load, makes it smaller.',
    )


def weak_drive(run: Evidence) -> Finding | None:
    time, speed = run.fit.trace.readings.time, np.abs(run.fit.trace.steps.speed)
    told = np.abs(run.log.commands.at(time).speed)
    steps = max(round(LASTING / float(np.median(np.diff(time)))), 1)
    trailing = minimum_filter1d(run.moving & (speed < (1 - SHORTFALL) * told), steps)
    trailing &= np.abs(np.interp(time + LASTING / 2, time, speed) - speed) < SHORTFALL / 2 * speed
    if trailing.any():
        top, asked = float(np.median(speed[trailing])), float(np.median(told[trailing]))
    elif top := run.estimate('top_speed')[0]:
        asked = run.parameters.limits.max_speed
    else:
        return None
    return Finding(
        'weak_drive',
        SLOWER,
        f'The drive does not reach the speed that it is told: it stays at {top:.2g} m/s.',
        f'It was asked for {asked:.2g} m/s.',
        "Check the battery, the load and the base's own limit, and that the command is in m/s.",
    )


def weak_brakes(run: Evidence) -> Finding | None:
    real, stated = run.estimate('top_deceleration')[0], run.parameters.limits.max_deceleration
    if not 0 < real < WEAK_BRAKES * stated:
        return None
    return Finding(
        'weak_brakes',
        SLOWER,
        f'The vehicle brakes at only {real:.2g} m/s², so it may overrun a stop.',
        f'It slowed no harder when it was asked to, and {stated:g} m/s² is stated.',
        f'Repair the brakes, or set limits.max_deceleration to {real:.2g}.',
    )


def tight_path(run: Evidence) -> Finding | None:
    if not run.placement.tight or run.assumed:
        return None
    radius, readings = run.parameters.vehicle.turning_radius, run.fit.trace.readings
    spots = np.column_stack([readings.x, readings.y])
    gaps = KDTree(run.placement.tight).query(spots, distance_upper_bound=2 * radius)[0]
    errors = np.nan_to_num(np.abs(run.placement.error)) * np.isfinite(gaps)
    worst = int(np.argmax(errors))
    return Finding(
        'tight_path',
        run.excess(errors[worst], 0.0, 2 * run.parameters.vehicle.stop_tolerance),
        f'The path is tighter than the vehicle can turn, near {run.where(worst)}.',
        f'Its turning radius is {radius:.2f} m, and the error there reached {centimetres(errors[worst])}.',
        'Give the planner that radius, with a margin.',
    )


RULES = grip, slope, weak_drive, weak_brakes, tight_path
