"""Notice when a vehicle has left its path or is getting nowhere."""

from __future__ import annotations

import math

from path_tracker.faults import Fault, Stop
from path_tracker.messages import Report
from path_tracker.parameters import Parameters
from path_tracker.path.leg import Place
from path_tracker.path.progress import Progress

PATIENCE = 3.0  # s of commanded motion without progress
HEADWAY = 0.03  # m that count as progress, on top of the pose's noise
# Times its speed at which a vehicle's place may advance, as on the inside of a bend.
OVERSPEED = 2.0
ON_PATH = 0.1  # share of path.max_error within which joining is over
SWING = 3.0  # turning radii that a vehicle may swing wide, per unit of 1 - cos(heading error)
WIDEST_SWING = 0.7  # the most of that unit that counts


class Straying:
    """A vehicle may set off far from its path, but has to keep whatever it gains."""

    def __init__(self) -> None:
        self.allowance = 0.0  # m on top of path.max_error
        self._anchor = (math.inf, math.inf)  # where it last made headway
        self.forget_progress()
        self.skipped = 0.0  # m of progress that the vehicle's speed does not explain

    def forget_progress(self) -> None:
        self._gained = self._driven = self._commanded = self._waited = 0.0

    def check_error(
        self, parameters: Parameters, report: Report, progress: Progress, place: Place
    ) -> Stop | None:
        radius, error = parameters.vehicle.turning_radius, abs(place.error)
        if self.allowance:
            needed = room_to_join(parameters, report, progress.gear, place)
            joined = needed < ON_PATH * parameters.max_error
            self.allowance = 0.0 if joined else min(self.allowance, needed)
        if error <= parameters.max_error + self.allowance:
            return None
        if error < SWING * radius and runs_wide(progress, radius):
            self.allowance = room_to_join(parameters, report, progress.gear, place)
            return None
        return Fault.OFF_PATH.stop(error, parameters.max_error)

    def check_skipping(
        self, parameters: Parameters, progress: Progress, advance: float, driven: float
    ) -> Stop | None:
        """`driven` is the most that the vehicle can have gone while the place advanced."""
        self.skipped = max(self.skipped + advance - OVERSPEED * driven, 0.0)
        limit = max(parameters.max_error, parameters.vehicle.corridor)
        if self.skipped <= limit:
            return None
        radius = parameters.vehicle.turning_radius
        if self.skipped < math.pi * radius and runs_wide(progress, radius):
            self.skipped = 0.0  # seen from beside a hairpin, its place whips round
            return None
        return Fault.SKIPPED.stop(self.skipped)

    def check_progress(
        self, parameters: Parameters, report: Report, advance: float, dt: float
    ) -> Stop | None:
        """`advance` is this step's gain along the path."""
        enough, command = HEADWAY + 3 * report.position_noise, abs(report.commanded)
        # A pose that jumps far back need not make all of that up again.
        self._gained = max(self._gained + advance, -parameters.vehicle.corridor)
        self._driven += abs(report.speed) * dt
        if self._gained > enough:
            self._gained = self._driven = 0.0
        elif self._driven > math.tau * parameters.vehicle.turning_radius + 10 * enough:
            return Fault.CIRCLING.stop()
        if not command or math.dist(self._anchor, (report.x, report.y)) > enough:
            self._anchor, self._waited, self._commanded = (report.x, report.y), 0.0, 0.0
        self._waited += dt
        self._commanded += command * dt
        if (
            self._waited > PATIENCE
            and self._commanded > 3 * enough
            and not parameters.output.dead_man
        ):
            return Fault.BLOCKED.stop()
        return None


def runs_wide(progress: Progress, radius: float) -> bool:
    """Whether the vehicle is at or just past a bend that is too tight for it."""
    return any(
        number == progress.number and start - radius < progress.station < end + 4 * radius
        for number, start, end in progress.route.tight
    )


def room_to_join(parameters: Parameters, report: Report, gear: int, place: Place) -> float:
    """Return the error, plus how far the vehicle swings wide while it turns towards the path."""
    radius = max(
        parameters.vehicle.turning_radius,
        report.speed**2 / parameters.limits.max_lateral_acceleration,
    )
    facing = gear * math.cos(report.yaw - place.heading) if report.oriented else 1.0
    return abs(place.error) + SWING * radius * min(1 - facing, WIDEST_SWING)
