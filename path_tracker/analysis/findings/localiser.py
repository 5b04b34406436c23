"""Findings about the pose."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter, uniform_filter1d

from path_tracker.analysis.findings.evidence import Evidence, Finding, centimetres, degrees
from path_tracker.analysis.windows import DRIVEN
from path_tracker.estimation.disturbances import swaying
from path_tracker.numerics import Array, Mask, rms

# A sound localiser has up to so much of each.
DELAY = 0.045  # s
ASKEW = 0.03  # rad
WANDER = 0.018  # m
YAW_WANDER = 0.02  # rad
NOISE = 0.025  # m
JUMP, GLITCH = 0.1, 0.12  # m and rad
GAP, GAP_PERIODS = 0.22, 3.0  # s, and periods
COURSE = 0.5  # share; a heading with more is the course, which is late and noisy by nature
AROUND = 5  # readings, whose median change is the vehicle's own
OUTLYING = 7.0  # standard deviations that a jump stands out by
FILTERED = 0.3  # share of white noise that comes through a tracker
SEEN = 0.7  # share of a wander that the estimator tells from the vehicle's own motion
DRIFT = 0.01  # m per metre driven blind
NORMAL = 1.48  # standard deviations per median absolute deviation


def delay(run: Evidence) -> Finding:
    """A gyro times the heading well, even where the position wanders too much to be timed."""
    (seconds, std), (more, more_std), part = (
        run.estimate('pose_delay'),
        run.estimate('heading_delay'),
        'pose',
    )
    if run.fit.gyro and run.estimate('course_share')[0] < COURSE and more > std + more_std / 2:
        seconds, std = seconds + more, max(abs(std - more_std), more_std / 2)
        part = 'heading' if more > seconds / 2 else part
    return Finding(
        'pose_delay',
        run.late(run.excess(max(seconds, 0.0), std, DELAY)),
        f'The {part} is {seconds * 1e3:.0f} ms older than its stamp.',
        f'Each turn shows in the {part} {seconds * 1e3:.0f} ± {std * 1e3:.0f} ms later than in the twist. '
        f'In that time the vehicle drives {centimetres(abs(seconds) * run.speed)}.',
        'Stamp each pose with the time of its measurement, and not the time at which it is published.',
    )


def askew(run: Evidence) -> Finding:
    angle, std = run.estimate('heading_offset')
    side = 'left' if angle > 0 else 'right'
    return Finding(
        'heading_offset',
        run.excess(angle, std, ASKEW) * run.settling * run.learned,
        f'The heading is {degrees(angle)} askew.',
        f'The vehicle moves {degrees(angle, std)} to the {side} of the heading that it reports.',
        'Align the sensor, or correct its transform. This tracker learns it.',
    )


def wander_of(run: Evidence) -> float:
    """Return the standard deviation of the pose's slow error, across the vehicle."""
    allowed = math.hypot(run.noise('wander'), run.noise('sway') * math.sqrt(swaying(run.speed)))
    # The estimator allows as much across as along, where uneven stamps add to it.
    return min(allowed, rms(run.fit.trace.steps.wander[run.moving]) / SEEN)


def wander(run: Evidence) -> Finding:
    size = wander_of(run)
    return Finding(
        'pose_wander',
        run.excess(size, FILTERED * run.noise('position'), WANDER),
        f'The localiser wanders by {centimetres(size)}, so that is about as good as it gets.',
        f'Its position drifts by {centimetres(size)} RMS within seconds, and no steering explains that.',
        'No tuning helps. Improve the map, the fix or the mounting, or fuse an inertial sensor.',
    )


def yaw_wander(run: Evidence) -> Finding:
    size = run.noise('yaw wander')
    return Finding(
        'heading_wander',
        run.excess(size, 0.0, YAW_WANDER) * run.settling * FILTERED,
        f'The heading wanders by {degrees(size)}.',
        f'It drifts by {degrees(size)} RMS within a second or two, while the direction of travel does not.',
        'Fuse a gyro, or give the odometry a measured yaw rate.',
    )


def noise(run: Evidence) -> Finding:
    size = run.noise('position')
    return Finding(
        'pose_noise',
        run.excess(size, 0.0, NOISE) * FILTERED,
        f'The position is noisy, by {centimetres(size)}.',
        f'Each reading scatters by {centimetres(size)} RMS, so the errors here look larger than they were.',
        'Use a better fix, or fuse wheel odometry.',
    )


def _leaps(run: Evidence, values: Array) -> tuple[NDArray[np.intp], Array]:
    """Return the rows at which a part of the pose changed, and by how much more than around them.

    That needs no model, so it holds in a slide too, and when someone else steers.
    """
    rows = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    dt, changes = np.diff(run.fit.trace.readings.time[rows]), np.diff(values[rows])
    rates, rows = changes / dt, rows[1:]
    real, imaginary = (
        uniform_filter1d(median_filter(each, AROUND, mode='mirror'), AROUND)
        for each in (rates.real, rates.imag)
    )
    usual = real + 1j * imaginary
    steady = run.moving[rows] & (dt < GAP_PERIODS * np.median(dt)) if rows.size else rows > 0
    return rows[steady], (changes - usual * dt)[steady]


def _outlying(misses: Array, least: Array | float) -> Mask:
    usual = NORMAL * np.median(np.abs(misses)) if misses.size else 0.0
    outlying: Mask = np.abs(misses) > np.maximum(least, OUTLYING * usual)
    return outlying


def _jumps(run: Evidence) -> tuple[NDArray[np.intp], Array]:
    readings = run.fit.trace.readings
    rows, misses = _leaps(run, readings.places)
    misses = misses * np.exp(-1j * run.fit.trace.steps.course[rows])
    # An uneven stamp moves a pose along the path, by as much as one step.
    along = JUMP + np.abs(run.fit.trace.steps.speed[rows]) * np.median(np.diff(readings.time))
    jumped = _outlying(misses.real, along) | _outlying(misses.imag, JUMP)
    return rows[jumped], np.abs(misses[jumped])


def jumps(run: Evidence) -> Finding | None:
    rows, sizes = _jumps(run)
    if not rows.size:
        return None
    return Finding(
        'pose_jumps',
        sizes.max() - JUMP / 2,
        f'The position jumps, by up to {centimetres(sizes.max())}.',
        f'It jumped {_times(len(rows))}; the largest was at {run.where(rows[sizes.argmax()])}.',
        'Check the map or the fix at those places, or have the localiser blend its corrections in.',
    )


def glitches(run: Evidence) -> Finding | None:
    readings = run.fit.trace.readings
    rows, misses = _leaps(run, np.unwrap(readings.yaw))
    leapt = _outlying(misses, GLITCH) & ~np.isin(rows, _jumps(run)[0])
    if run.estimate('course_share')[0] > COURSE or not leapt.any():
        return None
    rows, sizes = rows[leapt], np.abs(misses[leapt])
    return Finding(
        'heading_glitches',
        (sizes.max() - GLITCH) * run.speed * float(np.median(np.diff(readings.time))),
        f'The heading has glitches of up to {degrees(sizes.max())}.',
        f'It leapt {_times(len(rows))}; the largest was at {run.where(rows[sizes.argmax()])}.',
        'Look for lost markers, or a magnetic field. This tracker ignores a glitch that is brief.',
    )


def gaps(run: Evidence) -> Finding | None:
    time, trace = run.log.readings.usable().time, run.fit.trace
    dt, speed = np.diff(time), np.abs(np.interp(time[:-1], trace.readings.time, trace.steps.speed))
    long = (dt > max(GAP, GAP_PERIODS * float(np.median(dt)))) & (speed > DRIVEN)
    if not long.any():
        return None
    worst = int(np.argmax(dt * long))
    return Finding(
        'pose_gaps',
        DRIFT * min(dt[worst], 1.0) * speed[worst],
        f'The odometry has gaps of up to {dt[worst]:.2f} s.',
        f'It fell silent {_times(long.sum())} on the move; the longest was at '
        f'{run.where(int(np.searchsorted(trace.readings.time, time[worst])))}.',
        "Check the localiser's load and its link. A recorder that drops messages looks the same.",
    )


def _times(count: int) -> str:
    return {1: 'once', 2: 'twice'}.get(count, f'{count:,} times')


RULES, RAW_RULES = (delay, askew, wander, yaw_wander, noise), (jumps, glitches, gaps)
