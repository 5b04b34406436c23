"""What every steering law is given, and what it owes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from path_tracker.messages import Track
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.path.leg import Leg, Place
from path_tracker.vehicle.model import Model, Motion

TOLERATED = 0.03  # wheelbases of error that the steering's limits may add, before it asks to slow
# A design is made again after this many seconds, or when one of the others changes by this share.
DESIGN_LIFE, SPEED_CHANGE, SETTLING_CHANGE, LAG_CHANGE = 0.5, 0.06, 0.1, 0.07
PATIENCE = 2.0  # times those, between revisions of the estimates

Design = TypeVar('Design')


class SolveError(ArithmeticError):
    """A law has no answer this step."""


class View(NamedTuple):
    """An ideal bicycle going forwards, which neither lags nor slips, that stands for the vehicle."""

    leg: Leg
    station: float
    error: float
    heading_error: float
    curvature: float  # of the path
    speed: float
    wheelbase: float
    settling: float

    def pose(self) -> tuple[float, float, float]:
        x, y, heading = self.leg.pose_at(self.station)
        return (
            x - self.error * math.sin(heading),
            y + self.error * math.cos(heading),
            heading + self.heading_error,
        )

    def lookahead(self, minimum: float | None, time: float | None, settlings: float) -> float:
        """Return minimum + time × speed. With both automatic, that is so many settling distances."""
        automatic = settlings * self.settling
        if minimum is None:
            minimum = min(self.wheelbase, automatic)
            automatic -= minimum
        else:
            automatic = max(automatic - self.wheelbase, 0.0)
        return minimum + (automatic if time is None else time * self.speed)


class Situation(NamedTuple):
    """The vehicle at the moment when the next command will reach its servo."""

    parameters: Parameters
    model: Model
    motion: Motion
    track: Track
    place: Place
    heading_error: float  # of the body, seen along the travel, with any slide on a slope
    speed: float  # positive, and never so low that a law has to guard against it
    acceleration: float  # of that speed
    settling: float  # the distance over which errors should fade; it sets every automatic gain
    turning: float  # the body turns this much per turn of its course, which differ on a side slope
    steering: float  # the last command, before it made up for any play
    rate: float  # at which the steering may be planned to turn
    cornering: float  # the most lateral acceleration that steering back to the path may take
    stiffness: tuple[float, float]  # the slope of each axle's curve, on the path here
    settled: float  # the wheel angle at which that command would leave the linkage
    dt: float
    revision: int  # of the estimates; it is counted up when they may have changed much

    def ideal(self) -> View:
        """Look past the lags of the servo and the tyres, and take the course for the heading."""
        motion, place, calibration = self.motion, self.place, self.model.calibration
        speed, leg = abs(motion.speed), self.track.leg
        tyres = (
            speed
            * (2 * calibration.rear_slip + calibration.understeer)
            * self.model.vehicle.wheelbase
            / self.model.steering_length(speed)
        )
        ahead = speed * (calibration.steering_time_constant + tyres + self.dt / 2)
        course = self.heading_error + motion.slip
        # The present turn fades as the command takes over, so only part of it is carried on. The
        # tyres' part counts again, which damps the yaw of a vehicle that is near its limit.
        turning = self.track.gear * motion.curvature - place.curvature
        return View(
            leg,
            place.station + ahead,
            place.error + ahead * math.sin(course),
            course + (0.7 * ahead + 0.8 * speed * tyres) * turning,
            self._reachable_curvature(place.station + ahead),
            self.speed,
            self.model.vehicle.wheelbase,
            self.settling,
        )

    def _reachable_curvature(self, station: float) -> float:
        """Spread a sudden change over the stretch that the wheels need, so that they start in time."""
        leg, vehicle = self.track.leg, self.model.vehicle
        half = vehicle.wheelbase / 2
        swing = vehicle.wheelbase * abs(
            leg.curvature_at(station + half) - leg.curvature_at(station - half)
        )
        half = min(half, self.speed * swing / (2 * self.rate))
        if half < leg.spacing:
            return leg.curvature_at(station)
        return (leg.pose_at(station + half)[2] - leg.pose_at(station - half)[2]) / (2 * half)

    def command_for(self, ideal_angle: float) -> float:
        """Return the command that bends the real vehicle's path as this angle bends the ideal one's."""
        motion, gear = self.motion, self.track.gear
        curvature = (
            gear
            * self.turning
            * math.tan(clamp(ideal_angle, -1.5, 1.5))
            / self.model.vehicle.wheelbase
        )
        _, tangent = self.model.steady(
            curvature, motion.speed**2, gear * self.acceleration, motion.side_push, gear
        )
        return self.model.linkage_for(math.atan(tangent) - motion.steering_error)


def catching_up(situation: Situation, command: float) -> float:
    """Return the speed at which the steering reaches a command before the error has grown much.

    A shortfall that closes evenly over a distance s adds an error of shortfall × s² / 3 L.
    """
    vehicle = situation.model.vehicle
    lock = vehicle.max_steering_angle
    shortfall = abs(clamp(command, -lock, lock) - situation.steering) + 1e-9
    return vehicle.wheelbase * math.sqrt(3 * TOLERATED / shortfall) * situation.rate / shortfall


class Law(ABC):
    """A steering law. The controller applies the limits, and smooths changes of law or gain."""

    # How much of the settling distance that a large error needs is passed on. Most laws look
    # several settling distances ahead, and so are gentle already.
    caution = 0.55
    grip = 0.8  # share of the tyres' friction up to which it stays stable
    foresees = False  # whether it sets `speed_limit` itself
    speed_limit = math.inf  # above which it foresees that it cannot hold the path
    lookahead = 0.0  # for display: how far along the path it last looked
    planned: Sequence[float] = ()  # and the later commands that it foresaw, less the last one

    @abstractmethod
    def steer(self, situation: Situation) -> float:
        """Return the steering command, or raise SolveError."""


class Schedule(Generic[Design]):
    """A design that is costly to make, kept until the speed, the settling or the vehicle changes."""

    def __init__(self, design: Callable[[Situation, float, float], Design]) -> None:
        self._design = design
        self._kept: tuple[Design, Parameters, tuple[float, float, float]] | None = None
        self._age, self._revision = 0.0, -1

    def at(self, situation: Situation) -> Design:
        front, rear = situation.stiffness
        servo = situation.model.calibration.steering_time_constant
        speed, lag = (
            situation.track.gear * situation.speed,
            servo + (1 / front + 1 / rear) * situation.speed,
        )
        patience = 1.0 if situation.revision != self._revision else PATIENCE
        self._age, self._revision = self._age + situation.dt, situation.revision
        if self._kept and self._kept[1] is situation.parameters:
            design, _, (old_speed, old_settling, old_lag) = self._kept
            if (
                self._age < patience * DESIGN_LIFE
                and abs(speed / old_speed - 1) < patience * SPEED_CHANGE
                and abs(situation.settling / old_settling - 1) < patience * SETTLING_CHANGE
                and abs(lag / old_lag - 1) < patience * LAG_CHANGE
            ):
                return design
        design = self._design(situation, speed, situation.settling)
        self._kept = design, situation.parameters, (speed, situation.settling, lag)
        self._age = 0.0
        return design
