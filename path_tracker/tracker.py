"""Both controllers composed, for use without ROS."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from path_tracker.errors import InputError
from path_tracker.faults import NO_ODOMETRY
from path_tracker.messages import Command, Estimates, Plan, Report, State, Status
from path_tracker.parameters import Parameters, schema
from path_tracker.path.waypoints import Path
from path_tracker.supervision.navigator import Navigator
from path_tracker.supervision.pilot import Pilot


class Tracker:
    """Follows a path. The caller owns the loop and the clock.

    Parameters go by their ROS names; `vehicle.wheelbase` and `vehicle.max_steering_angle` are
    required. Bad input raises InputError.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = schema.build(Parameters, parameters)
        self.pilot, self.navigator = Pilot(self.parameters), Navigator(self.parameters)
        self._report = Report(-math.inf, NO_ODOMETRY)
        self._plan: Plan | None = None  # None once an order has outdated it
        self._stamped = math.nan, math.nan, math.nan  # the last reading's time and position

    def set_parameters(self, changes: Mapping[str, Any]) -> None:
        """Change parameters from the next step on. If one is refused, none changes."""
        parameters = schema.updated(self.parameters, changes)
        route = self.navigator.mission.route
        if route and route.shape != parameters.shape:
            self.navigator.set_route(self.navigator.prepare(route.path, parameters))
        self.parameters = self.navigator.parameters = parameters
        self.pilot.configure(parameters)
        self._plan = None

    def start_from(self, estimates: Estimates) -> None:
        """Start from the estimates of an earlier run. If the vehicle has changed, it is learned again."""
        self.pilot.estimator.start_from(estimates)

    def set_path(self, path: Path) -> None:
        """Follow this path from now on. An empty one stops the vehicle, and so does a refused one."""
        self._plan = None
        self.navigator.mission.hear_planner()
        try:
            self.navigator.set_route(self.navigator.prepare(path, self.parameters))
        except InputError as error:
            self.navigator.mission.refuse(str(error))
            raise

    def set_speed_limit(self, limit: float) -> None:
        """Add a limit that outlasts paths and parameter changes. 0 stops; infinity clears it."""
        self.navigator.mission.set_speed_limit(limit)
        self._plan = None

    def enable(self, enabled: bool = True) -> None:
        """Pause or resume. Enabling also clears a fault that waits for someone to act."""
        self.navigator.enable(enabled)
        self._plan = None

    def release(self) -> bool:
        """End the hold that the vehicle stands at, and say whether there was one."""
        self._plan = None
        return self.navigator.mission.release()

    def resume_from(self, waypoint: int) -> None:
        """Join the path anew at this waypoint, counted from 0, whatever that skips or repeats."""
        self.navigator.mission.resume_from(waypoint)
        self._plan = None

    def step(self, state: State | None, now: float | None = None) -> Command:
        """Return the command to send now. `state` is None when no odometry has arrived.

        As in the nodes, the command carries out the plan from the step before, and a new plan follows
        when that one is used up.
        """
        pilot, navigator = self.pilot, self.navigator
        if now is None and state is not None:
            now = self._time_of(state)
        if now is None or not math.isfinite(now):
            raise InputError('a step needs the time: give a state, or a finite `now`')
        pilot.observe(state, now)
        if not self._report.located and state:  # the first pose stands in for a step before it
            self._report, self._plan = pilot.report()._replace(time=now - pilot.clock.period), None
        plan = self._plan = self._plan or navigator.step(self._report)
        command = pilot.command(plan)
        if pilot.needs_plan(plan):
            self._report = pilot.report(pilot.clock.period)
            self._plan = navigator.step(self._report)
            # A caller need not step while the vehicle waits, so that is no hang.
            waits = self._plan.status in (Status.WAITING, Status.ARRIVED)
            if waits and navigator.active_at >= self._report.time:
                navigator.active_at = math.inf
        if navigator.notes:
            command = command._replace(notes=(*navigator.notes, *command.notes))
            navigator.notes.clear()
        return command

    def _time_of(self, state: State) -> float:
        """A stamp that is NaN, or stuck under a moving pose, must not stop the clock: nothing could brake."""
        clock, before = self.pilot.clock, self._stamped
        self._stamped = state.time, state.x, state.y
        if math.isfinite(state.time) and (state.time != before[0] or self._stamped == before):
            return state.time
        return clock.now + clock.period if clock.now > -math.inf else 0.0

    @property
    def estimates(self) -> Estimates:
        """The value and standard deviation of each learned parameter, by the name that starts it."""
        return self.pilot.estimator.estimates()
