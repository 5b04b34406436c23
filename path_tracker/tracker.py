"""Both controllers composed, for use without ROS."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from path_tracker.errors import InputError
from path_tracker.lateral.controller import LateralController
from path_tracker.longitudinal.controller import LongitudinalController
from path_tracker.messages import Command, Estimates, State
from path_tracker.parameters import Parameters, schema
from path_tracker.path.waypoints import Path


class Tracker:
    """Follows a path. The caller owns the loop and the clock.

    Parameters go by their ROS names; `vehicle.wheelbase` and `vehicle.max_steering_angle` are
    required. Bad input raises InputError.
    """

    def __init__(self, parameters: Mapping[str, Any]) -> None:
        self.parameters = schema.build(Parameters, parameters)
        self.lateral = LateralController(self.parameters)
        self.longitudinal = LongitudinalController(self.parameters)

    def set_parameters(self, changes: Mapping[str, Any]) -> None:
        """Change parameters from the next step on. If one is refused, none changes."""
        parameters = schema.updated(self.parameters, changes)
        route = self.longitudinal.mission.route
        if route and route.shape != parameters.shape:
            self.longitudinal.set_route(self.longitudinal.prepare(route.path, parameters))
        self.parameters = self.longitudinal.parameters = parameters
        self.lateral.configure(parameters)

    def set_path(self, path: Path) -> None:
        """Follow this path from now on. An empty one stops the vehicle, and so does a refused one."""
        try:
            self.longitudinal.set_route(self.longitudinal.prepare(path, self.parameters))
        except InputError as error:
            self.longitudinal.mission.refuse(str(error))
            raise

    def set_speed_limit(self, limit: float) -> None:
        """Add a limit that outlasts paths and parameter changes. 0 stops; infinity clears it."""
        self.longitudinal.set_speed_limit(limit)

    def enable(self, enabled: bool = True) -> None:
        """Pause or resume. Enabling also clears a stop for leaving the path or making no progress."""
        self.longitudinal.mission.enable(enabled)

    def step(self, state: State | None, now: float | None = None) -> Command:
        """Return the command to send now. `state` is None when no odometry has arrived."""
        if (
            now is None and state is not None
        ):  # a reading with no valid time is a fault, not an error
            now = next(
                each for each in (state.time, self.lateral.clock.now, 0.0) if math.isfinite(each)
            )
        if now is None or not math.isfinite(now):
            raise InputError('a step needs the time: give a state, or a finite `now`')
        self.lateral.observe(state, now)
        command = self.lateral.command(self.longitudinal.step(self.lateral.report()))
        if self.longitudinal.notes:
            command = command._replace(notes=(*self.longitudinal.notes, *command.notes))
            self.longitudinal.notes.clear()
        return command

    @property
    def estimates(self) -> Estimates:
        """The value and standard deviation of each learned parameter, by the name that starts it."""
        return self.lateral.estimator.estimates()
