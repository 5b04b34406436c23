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
        self._anchor = (math.inf, math.inf)  # where it last made headway
        self.forget_progress()

    def rejoin(self) -> None:
        """Allow for whatever error the vehicle has now."""
        self._allowance = math.inf

    def forget_progress(self) -> None:
        self._gained = self._driven = self._commanded = self._waited = 0.0

    def check_error(
        self, parameters: Parameters, report: Report, progress: Progress, place: Place
    ) -> str:
        """A vehicle may start far off the path, but has to keep whatever it gains."""
        radius = parameters.vehicle.turning_radius
        error = abs(place.error)
        if self._allowance:
            facing = progress.gear * math.cos(report.yaw - place.heading)
            # It swings wide while it turns towards the path.
            swing = max(
                3 * radius, 3 * report.speed**2 / parameters.limits.max_lateral_acceleration
            )
            needed = error + swing * min(1 - facing, 0.7)
            self._allowance = min(
                self._allowance, needed if needed > 0.1 * parameters.max_error else 0.0
            )
        if error <= parameters.max_error + self._allowance:
            return ''
        if (
            any(
                number == progress.number and start - radius < place.station < end + 4 * radius
                for number, start, end in progress.route.tight
            )
            and error < 3 * radius
        ):
            self.rejoin()
            return ''
        limit = parameters.max_error
        return f'the vehicle is {error:.2f} m off the path, and path.max_error is {limit:.2f} m'

    def check_progress(
        self, parameters: Parameters, report: Report, advance: float, command: float, dt: float
    ) -> str:
        """`advance` is this step's gain along the path."""
        enough = 0.03 + 3 * report.position_noise
        self._gained += advance
        self._driven += abs(report.speed) * dt
        if self._gained > enough:
            self._gained = self._driven = 0.0
        elif self._driven > math.tau * parameters.vehicle.turning_radius + 10 * enough:
            return 'the vehicle drives on, but makes no progress along the path'
        if not command or math.dist(self._anchor, (report.x, report.y)) > enough:
            self._anchor, self._waited, self._commanded = (report.x, report.y), 0.0, 0.0
        self._waited += dt
        self._commanded += command * dt
        if self._waited > PATIENCE and self._commanded > 3 * enough:
            return (
                'the vehicle makes no progress: it is blocked or disabled, or its motor needs a '
                'higher vehicle.min_speed'
            )
        return ''
