"""Cut raw readings into short windows, and see how the vehicle turns for its commands over those."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from path_tracker.formats.log import Commands, Log
from path_tracker.numerics import Array

SPAN, PERIOD = 0.5, 0.1  # s of a window, and between windows
DRIVEN = 0.2  # m/s; slower motion is lost in the pose's noise
FEWEST = 30  # windows
SETTLING = 1.0  # s before a window for which the gear has to have been the same
TIMINGS = np.arange(0.0, 1.55, 0.1)  # s of dead time plus lag that are tried
SURE = 0.12  # standard error of the steering's gain, as a share, at which it is known
SLIDING, ONSET = 0.25, 1.5  # rad of slip angle that a slide gains within so many s
LONGEST_SLIDE = 20.0  # s
LEAST_GRIP = 2.0  # m/s² of cornering; in a gentler bend the heading is wrong, not the tyres
TRIM = 0.025  # rad of offset that a steering is likely to have


class Windows(NamedTuple):
    start: Array
    end: Array
    chord: Array  # x + iy
    yaw: Array  # half way
    turn: Array
    distance: Array  # along the arc; negative in reverse
    twist: Array  # the distance by the twist


class Response(NamedTuple):
    """How the vehicle turns for its steering commands."""

    curvature: float  # per tangent of the angle: one over the wheelbase, for a bicycle
    error: float  # its standard error
    speed: float  # at which that was seen
    cornering: float  # m/s², likewise


def find_windows(log: Log) -> Windows:
    """Return the windows in which the vehicle was driven one way, with no gap or jump."""
    readings, commands = log.readings.usable(PERIOD), log.commands
    time, yaw = readings.time, np.unwrap(readings.yaw)
    last = np.minimum(np.searchsorted(time, time + SPAN), len(time) - 1)
    span, chord, turn = time[last] - time, readings.places[last] - readings.places, yaw[last] - yaw
    gear = np.where(readings.speed < 0, -1.0, 1.0)
    if len(commands.time) and not np.isnan(commands.speed).all():
        told = [np.sign(commands.at(each).speed) for each in (time - SETTLING, time, time + span)]
        gear = np.where((told[0] == told[1]) & (told[1] == told[2]), told[1], 0.0)
    keep = (np.abs(span - SPAN) < SPAN / 2) & (np.abs(chord) > DRIVEN * span) & (gear != 0)
    keep &= commands.drives(time + span)
    # A noisy pose moves at rest too, but gets no further in twice the time.
    keep &= np.abs(chord + chord[last]) > 2 * DRIVEN * span
    keep &= np.abs(turn) < math.pi
    if keep.any():
        keep &= np.abs(chord) < 3 * np.percentile(np.abs(chord[keep]), 90)
    distance = gear * np.abs(chord) / np.sinc(np.clip(turn, -math.pi, math.pi) / math.tau)
    twist = (readings.speed + readings.speed[last]) / 2 * span
    columns = time, time + span, chord, yaw + turn / 2, turn, distance, twist
    return _gripping(Windows(*(each[keep] for each in columns)))


def _gripping(windows: Windows) -> Windows:
    """Leave out each slide: the motion turns from where it was to the heading, outwards, in a fast bend."""
    ways = windows.chord * np.exp(-1j * windows.yaw)
    cornering = np.abs(windows.turn * windows.distance) / SPAN**2
    keep, end = np.ones(len(ways), bool), 0
    for row in np.flatnonzero((cornering > LEAST_GRIP) & (windows.distance > 0)).tolist():
        first = max(row - round(ONSET / PERIOD), 0)
        if row >= end and -np.angle(ways[row] / ways[first]) * np.sign(windows.turn[row]) > SLIDING:
            slip = np.abs(np.angle(ways[row : row + round(LONGEST_SLIDE / PERIOD)] / ways[first]))
            end = row + int(np.argmax(np.append(slip < SLIDING / 2, True)))
            keep[first:end] = False
    return Windows(*(each[keep] for each in windows)) if keep.sum() >= FEWEST else windows


def response(windows: Windows, commands: Commands) -> Response | None:
    """Fit turn = curvature × distance × tan(command) + offset × distance, at the best timing."""
    if len(windows.turn) < FEWEST or len(commands.time) < 2:
        return None
    times = np.r_[commands.time[0] - 1e3, commands.time, commands.time[-1] + 1e3]
    tangent = np.tan(np.clip(np.r_[commands.steering[0], commands.steering], -1.4, 1.4))
    area, fits = np.r_[0.0, np.cumsum(tangent * np.diff(times))], []
    speeds = np.abs(windows.distance) / (windows.end - windows.start)
    lateral = speeds**2 * windows.turn / windows.distance
    for timing in TIMINGS:  # a lag both delays and blurs
        start, end = windows.start - 1.5 * timing, windows.end - 0.5 * timing
        mean = (np.interp(end, times, area) - np.interp(start, times, area)) / (end - start)
        usual = np.average(mean, weights=windows.distance**2)
        varying = windows.distance * (mean - usual)
        if abs(usual) * SURE > TRIM > np.std(mean):  # a circle that no offset could explain
            varying = windows.distance * mean
        if (energy := varying @ varying) < 1e-6:
            return None
        curvature = varying @ windows.turn / energy
        miss = windows.turn - curvature * varying
        miss -= windows.distance * (miss @ windows.distance) / (windows.distance @ windows.distance)
        error = math.sqrt(np.mean(miss**2) / energy * 2 * SPAN / PERIOD)  # windows overlap
        speed, cornering = (
            math.sqrt(np.average(each**2, weights=varying**2)) for each in (speeds, lateral)
        )
        # Half a period later, a steady slalom fits as well with the other sign. So prefer the sooner.
        fits.append(
            (np.mean(miss**2) * (1 + timing), Response(float(curvature), error, speed, cornering))
        )
    return min(fits)[1]
