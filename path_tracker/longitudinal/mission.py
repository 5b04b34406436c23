"""The route being followed, the vehicle's place on it, and whether it may go on."""

from __future__ import annotations

import math
from typing import NamedTuple

from path_tracker.messages import Report, Status
from path_tracker.parameters import Parameters
from path_tracker.path.progress import Progress, join
from path_tracker.path.route import Route


class Memory(NamedTuple):
    """What a restarted controller needs in order to carry on."""

    enabled: bool
    speed_limit: float = math.inf
    arrived: bool = False
    halted: str = ''
    digest: str = ''
    leg: int = 0
    gear: int = 0  # 0 if the vehicle has no place on the path
    station: float = 0.0


class Mission:
    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.speed_limit = math.inf  # from outside
        self.route: Route | None = None
        # After a path is refused or cannot be joined this stays on the old one, to steer by while braking.
        self.progress: Progress | None = None
        self.arrived = False
        self.halted = ''  # a fault that lasts until a new path or `enable`
        self.must_join = False
        self._trouble = ''  # why the newest path is not being followed
        self._carries_on = False  # the last path was still being driven when this one came
        self._recalled: Memory | None = None
        self._tried: tuple[Parameters | None, tuple[float, ...]] = None, ()

    def set_route(self, route: Route) -> None:
        self._carries_on = bool(self.route and self.route.legs) and not self.arrived
        if self.route is None or route.digest != self.route.digest:
            self.arrived, self.halted = False, ''
        self.route, self._trouble, self.must_join = route, '', True
        if self._recalled:
            self.recall(self.memory())
            self._recalled = None

    def refuse(self, reason: str) -> None:
        self.route, self._trouble, self._recalled = None, f'the path was refused: {reason}', None

    def enable(self, enabled: bool) -> None:
        if enabled and (self.halted or not self.enabled):
            self.rejoin()
        self.enabled = enabled

    def rejoin(self) -> None:
        self.halted, self.must_join, self._carries_on = '', True, True

    def memory(self) -> Memory:
        if self._recalled:
            return self._recalled._replace(enabled=self.enabled, speed_limit=self.speed_limit)
        progress, route = self.progress, self.route
        place = (
            (progress.number, progress.gear, progress.station)
            if progress and progress.route is route
            else (0, 0, 0.0)
        )
        return Memory(
            self.enabled,
            self.speed_limit,
            self.arrived,
            self.halted,
            route.digest if route else '',
            *place,
        )

    def recall(self, memory: Memory) -> None:
        """Carry on from another controller's memory, now or as soon as its path is here."""
        self.enabled, self.speed_limit, route = memory.enabled, memory.speed_limit, self.route
        self._recalled = memory if memory.digest and route is None else None
        if route and route.digest == memory.digest:
            self.arrived, self.halted = memory.arrived, memory.halted
            if memory.gear and memory.leg < len(route.legs):
                self.progress = Progress(route, memory.leg, memory.gear, memory.station)
                self.must_join = False

    def join(self, report: Report, parameters: Parameters) -> bool:
        """Look for the vehicle's place on a new route, and say whether one was found."""
        route, pose = self.route, (report.x, report.y, report.yaw, report.oriented)
        # A search costs as much as the route is long, so repeat a failed one only after a change.
        if (
            self._trouble
            and self._tried[0] is parameters
            and math.dist(self._tried[1], pose) < 0.05
        ):
            return False
        self._tried = parameters, pose
        if route is None or self.arrived or not len(route.path):
            self.must_join = False
        elif not route.legs:
            self.arrived = (
                math.dist(route.path.xy[-1], (report.x, report.y)) <= parameters.max_error
            )
            self._trouble = (
                '' if self.arrived else 'the path is a single point, and the vehicle is not there'
            )
        else:
            found = join(
                route,
                (report.x, report.y, report.yaw if report.oriented else None),
                parameters.max_join_distance,
                parameters.vehicle.wheelbase / 2,
                self.progress if self._carries_on else None,
            )
            if isinstance(found, Progress):
                self.progress, self._trouble, self.must_join = found, '', False
                return True
            self._trouble = self._trouble or found
        return False

    def status(self, parameters: Parameters) -> tuple[Status, str]:
        if self._trouble or self.halted:
            return Status.STOPPED, self._trouble or self.halted
        if self.route is None or not len(self.route.path):
            return Status.WAITING, 'waiting for a path'
        if self.arrived:
            return Status.ARRIVED, ''
        if not self.enabled:
            return Status.WAITING, 'waiting to be enabled'
        limits, slowest = parameters.limits, parameters.vehicle.min_speed or 1e-3
        reverse = limits.max_reverse_speed if self.progress and self.progress.gear < 0 else math.inf
        for name, cap in (
            ('the outside speed limit', self.speed_limit),
            ('limits.max_speed', limits.max_speed),
            ('limits.max_reverse_speed', reverse),
        ):
            if cap < slowest:
                return (
                    Status.WAITING,
                    f'{name} is below vehicle.min_speed' if cap >= 1e-3 else f'{name} is zero',
                )
        return Status.TRACKING, ''
