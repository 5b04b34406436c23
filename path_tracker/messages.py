"""What goes into the controllers, between them, and out of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from path_tracker.faults import Fault, Stop
from path_tracker.numerics import Array
from path_tracker.path.leg import Leg
from path_tracker.vehicle.envelope import Strength, Traction


class Status(str, Enum):
    WAITING = 'waiting'  # for odometry, a path or `enable`, or where the path says so
    TRACKING = 'tracking'
    ARRIVED = 'arrived'
    STOPPED = 'stopped'  # or braking to a stop, because something is wrong

    def __str__(self) -> str:
        return self.value


Estimates = dict[str, tuple[float, float]]  # value and standard deviation, by parameter name


def status_of(stop: Stop) -> Status:
    return Status.STOPPED if stop.fault else Status.WAITING


@dataclass(slots=True)
class State:
    """One odometry reading of a point on the vehicle's centre line, in the path's frame."""

    time: float
    x: float
    y: float
    yaw: float
    speed: float | None = None
    yaw_rate: float | None = None
    position_std: float | None = None
    steering_angle: float | None = None  # measured at the wheels; its zero may be wrong


class PedalCommand(NamedTuple):
    steering: float  # -1 to 1
    throttle: float  # 0 to 1
    brake: float  # 0 to 1
    reverse: bool


class Milestone(NamedTuple):
    """How far the vehicle has come."""

    distance: float = 0.0  # along the path from its start, with every lap
    remaining: float = 0.0  # to the goal; infinite on a loop
    waypoint: int | None = None  # the last that it has reached; None if it has no place on a path
    lap: int = 0  # whole laps done
    lap_time: float | None = None  # of the last one

    def further(self, metres: float) -> Milestone:
        return Milestone(self.distance + metres, max(self.remaining - metres, 0.0), *self[2:])


class Command(NamedTuple):
    """What to send to the vehicle, with the reasons and the errors behind it."""

    steering_angle: float
    speed: float  # negative in reverse
    acceleration: float  # of the signed speed
    status: Status
    reason: str = ''  # why it is not tracking
    lateral_error: float = 0.0
    heading_error: float = 0.0
    pedals: PedalCommand | None = None  # with output.type = pedals
    notes: tuple[str, ...] = ()  # warnings, each given once
    idle: bool = False  # it has said stop for a second, so there is no need to send this
    fault: Fault | None = None  # the code of the reason, while the status is `stopped`
    # The fields of a Milestone.
    distance: float = 0.0
    remaining: float = 0.0
    waypoint: int | None = None
    lap: int = 0
    lap_time: float | None = None


class Report(NamedTuple):
    """From the lateral controller to the longitudinal one: what the vehicle is doing."""

    time: float
    stop: Stop | None = None  # why the vehicle must not move
    located: bool = False  # there has been a pose
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0
    speed: float = 0.0
    curvature: float = 0.0
    position_noise: float = 0.0
    travel_ahead: float = 0.0  # distance covered before the next speed command takes effect
    speed_ahead: float = 0.0  # and the speed by then
    speed_lag: float = 0.0
    sure_speed_lag: float = 0.0  # the lag is at least this, so it is safe to lead by it
    speed_gain: float = 1.0
    steering_lag: float = 0.0  # it is unlikely to be more
    steering_rate: float = 1.0  # that plans may count on
    slip_deviation: float = 0.0  # standard deviation of the rear slip per lateral acceleration
    commanded: float = 0.0  # the last speed command that was sent
    wheels_set: int = -1  # the `Plan.departure` for which the wheels are ready
    drift: float = 0.0  # the angle from the heading to the line along which the point moves
    response_time: float = 0.0  # of the steering; it is unlikely to be more
    oriented: bool = True  # otherwise the heading is noise, until the vehicle has moved
    drive_deviation: float = 0.0  # of the drive's dead time plus lag
    offset_deviation: float = 0.0  # of the steering's offset
    freewheeling: bool = False  # it is told to stop, but rolls on without slowing
    may_shift: bool = True  # it is slow enough to be driven against its motion
    pose_time: float = 0.0
    traction: Traction = Traction()  # that the tyres have earned
    strength: Strength = Strength()
    spare_acceleration: float = math.inf  # what the tyres allow now
    spare_braking: float = math.inf
    steering_speed: float = math.inf  # above it, the steering foresees leaving the path
    kept: float = 0.0  # s for which the last plan has been kept after its first step


class Track(NamedTuple):
    """A leg and the speeds planned along it."""

    leg: Leg
    speeds: Array
    gear: int

    def is_like(self, other: Track) -> bool:
        return self is other or (
            self.gear == other.gear
            and np.array_equal(self.speeds, other.speeds)
            and np.array_equal(self.leg.table, other.leg.table)
        )


class Plan(NamedTuple):
    """From the longitudinal controller to the lateral one: where to go, and how fast."""

    time: float  # of the report that it answers
    status: Status
    stop: Stop | None = None
    speed: float = 0.0
    acceleration: float = 0.0
    track: Track | None = None
    station: float = 0.0
    departure: int = -1  # while not negative, it waits at rest for the wheels to be set
    speed_limit: float = 0.0  # the lowest limit now in force
    milestone: Milestone = Milestone()
    enables: int = 0  # how often it has been enabled
    life: float = 0.0  # s after `time` for which it serves; 0 asks for a report on every step
