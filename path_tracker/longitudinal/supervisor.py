"""Notice when a vehicle has left its path or is getting nowhere."""

from __future__ import annotations

import math

from path_tracker.messages import Report
from path_tracker.parameters import Parameters
from path_tracker.path.leg import Place
from path_tracker.path.progress import Progress

PATIENCE = 3.0  # s of commanded motion without progress


class Supervisor:
    def __init__(self) -> None:
        self._allowance = math.inf
        self._travelled = self._commanded = self._waited = 0.0

    def rejoin(self) -> None:
        """Allow for whatever error the vehicle has now."""
        self._allowance = math.inf

    def forget_progress(self) -> None:
        self._travelled = self._commanded = self._waited = 0.0

    def check_error(self, parameters: Parameters, report: Report, progress: Progress, place: Place) -> str:
        """A vehicle may start far off the path, but has to keep whatever it gains."""
        radius = parameters.vehicle.turning_radius
        error = abs(place.error)
        if self._allowance:
            facing = progress.gear * math.cos(report.yaw - place.heading)
            # It swings wide while it turns towards the path.
            swing = max(3 * radius, 3 * report.speed ** 2 / parameters.limits.max_lateral_acceleration)
            needed = error + swing * (1 - facing)
            self._allowance = min(self._allowance, needed if needed > 0.1 * parameters.max_error else 0.0)
        if error <= parameters.max_error + self._allowance:
            return ''
        if any(number == progress.number and start - radius < place.station < end + 4 * radius
               for number, start, end in progress.route.tight) and error < 2.5 * radius:
            self.rejoin()
            return ''
        return f'the vehicle is {error:.2f} m off the path, and path.max_error is {parameters.max_error:.2f} m'

    def check_progress(self, report: Report, advance: float, command: float, dt: float) -> str:
        """`advance` is this step's gain along the path."""
        self._travelled += advance
        self._commanded += command * dt
        self._waited += dt if command else 0.0
        enough = 0.03 + 3 * report.position_noise
        if self._travelled > enough:
            self.forget_progress()
        elif self._waited > PATIENCE + report.speed_lag and self._commanded > 4 * enough:
            return ('the vehicle makes no progress: it is blocked or disabled, or its motor needs a '
                    'higher vehicle.min_speed')
        return ''
