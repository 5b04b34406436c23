"""Steady cornering along the path ahead, from which the MPC predicts a deviation."""

from __future__ import annotations

import math

import numpy as np

from path_tracker.lateral.law import Situation
from path_tracker.lateral.programme import STEPS
from path_tracker.numerics import ARRAYS, Array

TIGHTEST = 1.05  # times the curvature at full lock; beyond it the linear model would only mislead
OFF_PROFILE = 0.05  # share by which the speed may differ from the plan's, and still be taken for it
FINENESS = 4  # columns to a step of the horizon
SPARE = 6  # steps past the horizon that are tabulated, for the vehicle to move on by

_COLUMNS = np.arange((STEPS + SPARE) * FINENESS + 1)
_BEFORE, _AFTER = np.maximum(_COLUMNS - FINENESS, 0), np.minimum(_COLUMNS + FINENESS, _COLUMNS[-1])


class Preview:
    """A table of the steady curvature, slip and wheel angle. It serves until the next revision."""

    def __init__(self, situation: Situation, spacing: float) -> None:
        (leg, speeds, gear), speed = situation.track, abs(situation.motion.speed)
        ahead = _COLUMNS * (spacing / FINENESS)
        stations = ahead + situation.place.station
        tightest = TIGHTEST / situation.model.vehicle.turning_radius
        curvature = ARRAYS.clip(
            np.interp(stations, leg.stations, leg.curvature), -tightest, tightest
        )
        curvature *= gear * situation.turning
        squared = np.interp(stations, leg.stations, speeds) ** 2
        gap = speed - math.sqrt(squared.item(0))
        if abs(gap) > OFF_PROFILE * situation.speed:  # carry on as now, until the plan is met
            onward = np.maximum(ahead * (2 * situation.acceleration) + speed * speed, 0.0)
            squared = np.minimum(squared, onward) if gap < 0 else np.maximum(squared, onward)
        change = (squared[_AFTER] - squared[_BEFORE]) / (ahead[_AFTER] - ahead[_BEFORE])
        slip, tangent = situation.model._replace(maths=ARRAYS).steady(
            curvature, squared, change * (gear / 2), situation.motion.side_push, gear
        )
        self._table = np.array((curvature, slip, np.arctan(tangent)))
        self._made, self._spacing = situation, spacing

    def _column(self, situation: Situation) -> float:
        return (situation.place.station - self._made.place.station) * FINENESS / self._spacing

    def serves(self, situation: Situation, spacing: float) -> bool:
        made = self._made
        alike = situation.revision == made.revision and situation.track.is_like(made.track)
        return (
            alike and spacing == self._spacing and 0 <= self._column(situation) < SPARE * FINENESS
        )

    def ahead(self, situation: Situation) -> Array:
        """Return the three rows, at each step from here to the horizon."""
        whole, part = divmod(self._column(situation), 1.0)
        table = self._table[:, int(whole) : int(whole) + STEPS * FINENESS + 2]
        rows: Array = table[:, ::FINENESS] * (1 - part) + table[:, 1::FINENESS] * part
        return rows
