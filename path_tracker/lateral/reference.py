"""The line that the rear axle has to follow, so that another point of the vehicle follows the path."""

from __future__ import annotations

import math

import numpy as np
from scipy.ndimage import correlate1d

from path_tracker.estimation.estimator import Estimator
from path_tracker.messages import Track
from path_tracker.numerics import Array
from path_tracker.path.leg import Leg, Place
from path_tracker.vehicle.model import Motion

TOLERANCE = 0.05  # wheelbases by which the point may move before the line is made again
REACH = 6.0  # times its distance from the axle, over which a bend still affects the point
SHARPEST = 0.9  # sine of the widest angle between the body and the path


class Reference:
    def __init__(self) -> None:
        self.lead = 0.0  # of the point over the rear axle, along the travel
        self._made: tuple[Track, Track, Array] | None = None

    def locate(
        self, estimator: Estimator, motion: Motion, track: Track, station: float
    ) -> tuple[Track, Place, float, float]:
        """Return the rear axle's track, its place and heading error there, and `Situation.turning`.

        `motion` is a forecast, and the point that should follow the path was lately at `station`.
        """
        model, point, gear = estimator.model, estimator.tracked_point, track.gear
        track, station = self._follow(track, station, gear * point, model.vehicle.wheelbase)
        lead, heading = self.lead, model.heading(motion)
        cos, sin = math.cos(heading), math.sin(heading)
        shift = point - estimator.margins.pose_ahead - gear * lead  # from the pose to the axle
        place = track.leg.locate(
            motion.x + shift * cos,
            motion.y + shift * sin,
            station + abs(motion.speed) * model.calibration.steering_delay,
        )
        slide = gear * model.slide(motion, cos, sin)
        if lead:  # the body is turned against its slip and slide, which swings the point aside
            slip, _ = model.steady(
                gear * place.curvature, motion.speed**2, 0, motion.side_push, gear
            )
            place = place._replace(error=place.error - lead * (slip + slide))
        # However far ahead of the real axle that place is, its course is turned by as much in a bend.
        ahead = gear * (model.calibration.pose_ahead + shift)
        facing = heading + slide + ahead * place.curvature + math.pi * (gear < 0)
        turning = 1 + gear * (motion.slope_x * cos + motion.slope_y * sin)
        return track, place, math.remainder(facing - place.heading, math.tau), turning

    def _follow(
        self, track: Track, station: float, lead: float, wheelbase: float
    ) -> tuple[Track, float]:
        """Return the rear axle's track, and its station there when the point is at `station`."""
        if abs(lead - self.lead) > TOLERANCE * wheelbase:
            self.lead, self._made = lead if abs(lead) > TOLERANCE * wheelbase else 0.0, None
        if not self.lead:
            return track, station
        if self._made is None or self._made[0] is not track:
            self._made = track, *tractrix(track, self.lead)
        _, rear, stations = self._made
        index = track.leg.index(station)
        return rear, stations.item(index) + station - index * track.leg.spacing


def tractrix(track: Track, lead: float) -> tuple[Track, Array]:
    """Return the rear axle's track, and its station for each sample of the path.

    The path is turned from the body by an angle a, where lead × a' = lead × curvature - sin a. So
    sin a is close to lead × curvature through a first-order filter. For a point behind the axle, that
    filter is stable only when it runs backwards along the path.
    """
    leg = track.leg
    count = math.ceil(REACH * abs(lead) / leg.spacing)
    behind = np.arange(count, -count - 1, -1) * (leg.spacing / lead)
    edges = np.exp(
        -np.maximum(behind[:, None] + np.array([-0.5, 0.5]) * leg.spacing / abs(lead), 0)
    )
    weights = edges[:, 0] - edges[:, 1]
    bend = correlate1d(leg.curvature, weights / weights.sum(), mode='nearest')
    angle = np.arcsin(np.clip(lead * bend, -SHARPEST, SHARPEST))
    heading = leg.heading - angle
    rows = (
        leg.x - lead * np.cos(heading),
        leg.y - lead * np.sin(heading),
        heading,
        np.tan(angle) / lead,
        track.speeds,
    )
    stations = np.append(0.0, np.cumsum(np.cos((angle[1:] + angle[:-1]) / 2))) * leg.spacing
    even = np.linspace(0.0, stations[-1], len(stations))
    table = np.array([np.interp(even, stations, row) for row in rows])
    return Track(Leg(table[:4], float(even[1])), table[4], track.gear), stations
