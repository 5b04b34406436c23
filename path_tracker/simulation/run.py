"""Close the loop between a tracker and the plant."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from path_tracker.errors import InputError
from path_tracker.formats.log import Log, Logbook, Order
from path_tracker.messages import Command, Estimates, State, Status
from path_tracker.numerics import Array
from path_tracker.parameters import schema
from path_tracker.path.fidelity import FARTHEST
from path_tracker.path.route import Route
from path_tracker.path.waypoints import Path
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.settings import Settings, for_controllers
from path_tracker.tracker import Tracker
from path_tracker.vehicle.rest import MOVING

GIVE_UP = 3.0  # s at rest without tracking
LONGEST_HOLD = 10.0  # s
SHORTEST = 0.9  # share of a route's length that is left when every bend is cut


class Sample(NamedTuple):
    """The truth at one step, at the tracked point. In a `Run`, each field is an array over the steps."""

    time: Any
    x: Any
    y: Any
    speed: Any
    servo: Any
    lateral_acceleration: Any
    error: Any  # from the smoothed path
    course_error: Any
    curvature: Any  # of the path
    distance: Any  # along the path
    speed_command: Any
    steering_command: Any


@dataclass(frozen=True)
class Run:
    route: Route
    log: Sample
    finished: bool
    reason: str  # why not
    notes: list[str]
    estimates: Estimates
    record: Log  # what a bag of the run would hold


def starting_pose(route: Route, ahead: float) -> tuple[float, float, float]:
    """Return where to put the rear axle, so that the point `ahead` of it can drive the route."""
    if not route.legs:
        raise InputError('the path has fewer than two distinct points')
    x, y, heading = route.legs[0].pose_at(0.0)
    yaw = heading + (math.pi if route.likely_gear < 0 else 0.0)
    return x - ahead * math.cos(yaw), y - ahead * math.sin(yaw), yaw


class Simulation:
    """A tracker and a plant at the start of a path. Either may be changed between steps."""

    def __init__(self, path: Path, values: Mapping[str, Any]) -> None:
        self.plant = Plant(schema.build(Settings, values))
        self.tracker = Tracker({**for_controllers(values), 'start_enabled': True})
        self.tracker.set_path(path)
        assert self.tracker.navigator.mission.route is not None
        self.route = self.tracker.navigator.mission.route
        self.plant.reset(*starting_pose(self.route, self.plant.settings.tracked_ahead))
        self.sensor: Callable[[State], State | None] = lambda state: state  # may be replaced
        self.command = Command(0.0, 0.0, 0.0, Status.WAITING)
        self.notes: list[str] = []
        self.distance = 0.0
        self._samples: list[Sample] = []
        self._logbook = Logbook()

    def step(self) -> Command:
        plant = self.plant
        state = plant.sense()
        if state and (offset := plant.settings.odometry.offset_x):  # as the nodes do
            state.x -= offset * math.cos(state.yaw)
            state.y -= offset * math.sin(state.yaw)
        if state := state and self.sensor(state):
            self._logbook.read(state, plant.time)
        self.command = command = self.tracker.step(state, plant.time)
        self._logbook.command(plant.time, command.steering_angle, command.speed)
        self._logbook.notice(plant.time, command.status, command.reason, command.fault)
        self.notes += command.notes
        self._record(command)
        if command.pedals:
            plant.press(command.pedals)
        else:
            plant.command(command.steering_angle, command.speed)
        plant.advance(1 / plant.settings.simulator.rate)
        return command

    def _record(self, command: Command) -> None:
        plant, progress = self.plant, self.tracker.navigator.mission.progress
        error = course_error = curvature = 0.0
        ahead = plant.settings.tracked_ahead
        point = plant.point(ahead)
        if progress:
            _, error, heading, curvature = progress.leg.locate(
                point.real, point.imag, progress.station
            )
            velocity = plant.velocity(ahead)
            if abs(plant.speed) > MOVING:
                course_error = math.remainder(cmath.phase(velocity) - heading, math.tau)
            self.distance += (
                abs(velocity)
                * math.cos(course_error)
                / plant.settings.simulator.rate
                / max(1 - curvature * error, 0.5)
            )
        self._samples.append(
            Sample(
                plant.time,
                point.real,
                point.imag,
                plant.speed,
                plant.servo,
                plant.lateral_acceleration,
                error,
                course_error,
                curvature,
                self.distance,
                command.speed,
                command.steering_angle,
            )
        )

    def run(self, laps: float = 1.0, show: Callable[[float], None] | None = None) -> Run:
        """Drive to the goal, or round a loop. `show` is told the share done, once a simulated second."""
        plant, route = self.plant, self.route
        length = route.loop.line + (laps - 1) * route.lap if route.lap else route.length
        active = shown = plant.time
        reason, standing = '', 0.0
        while not reason:
            command = self.step()
            if (
                self.distance >= length
                if route.lap
                else command.status is Status.ARRIVED and abs(plant.speed) < 0.005
            ):
                reason = self._skipped() if laps >= 1 else ''
                break
            if command.status is Status.TRACKING or (abs(plant.speed) > MOVING and command.speed):
                active = plant.time
            elif self._sits_out_a_hold():
                active, standing = plant.time, standing + 1 / plant.settings.simulator.rate
            if plant.time > active + GIVE_UP + 5 * plant.settings.simulator.speed_time_constant:
                reason = command.reason or 'the vehicle does not come to rest'
            elif plant.time > 120 + standing + 100 * self.distance:
                reason = 'the vehicle is too slow to get anywhere'
            if show and plant.time > shown + 1:
                shown = plant.time
                show(min(self.distance / length, 1.0))
        record, estimates = self._logbook.log(), self.tracker.estimates
        record.orders.append(Order(0.0, math.inf, route.path))
        return Run(route, self.log(), not reason, reason, self.notes, estimates, record)

    def _sits_out_a_hold(self) -> bool:
        """Nobody is there to release a hold, so this does, after LONGEST_HOLD."""
        progress = self.tracker.navigator.mission.progress
        if not (
            progress and (stand := progress.stand) and stand.seconds and progress.waited is not None
        ):
            return False
        if progress.waited > LONGEST_HOLD:
            self.tracker.release()
            self.notes.append(
                f'released the hold at waypoint {stand.waypoint} after {LONGEST_HOLD:g} s'
            )
        return True

    def _skipped(self) -> str:
        """Check what was driven against the waypoints themselves, whatever cleaning made of them."""
        route, settings, log = self.route, self.plant.settings, self.log()
        if route is not self.tracker.navigator.mission.route:
            return ''
        reach = FARTHEST * settings.vehicle.turning_radius + settings.max_error
        gaps = KDTree(np.column_stack([log.x, log.y])).query(route.path.xy)[0]
        if (missed := np.flatnonzero((gaps > reach) & ~route.strays)).size:
            return f'it passed {gaps[missed[0]]:.1f} m from waypoint {missed[0]}'
        driven = np.hypot(np.diff(log.x), np.diff(log.y)).sum()
        if driven < SHORTEST * route.length - settings.max_error:
            return f'it drove only {driven:.1f} m of {route.length:.1f} m'
        return ''

    def log(self) -> Sample:
        columns: Array = np.array(self._samples).T
        return Sample(*columns)
