"""All that the steering laws share: prediction, gain scheduling, standstill and limits."""

from __future__ import annotations

import math
import operator

from path_tracker.clock import Clock
from path_tracker.lateral.blend import Blend
from path_tracker.lateral.law import Law, Situation, SolveError
from path_tracker.lateral.lqr import Lqr
from path_tracker.lateral.mpc import Mpc
from path_tracker.lateral.pure_pursuit import PurePursuit
from path_tracker.lateral.stanley import Stanley
from path_tracker.messages import Track
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle.estimator import Estimator

LAWS: dict[str, type[Law]] = {
    'mpc': Mpc,
    'lqr': Lqr,
    'stanley': Stanley,
    'pure_pursuit': PurePursuit,
    'blend': Blend,
}
HANDOVER = 0.5  # s over which a change of law or gain fades in


class Steering:
    def __init__(self, parameters: Parameters, estimator: Estimator) -> None:
        self.parameters, self.estimator = parameters, estimator
        self.law = LAWS[parameters.lateral.controller]()
        self.situation: Situation | None = None
        self.failures = 0  # steps on which the law had no answer
        self._handover: float | None = 0.0  # None until the size of a change is known

    def configure(self, parameters: Parameters) -> None:
        if parameters.lateral.controller != self.parameters.lateral.controller:
            self.law = LAWS[parameters.lateral.controller]()
        gains = operator.attrgetter('vehicle', 'lateral', parameters.lateral.controller)
        if gains(parameters) != gains(self.parameters):
            self._handover = None
        self.parameters = parameters

    def look(
        self, track: Track, station: float, clock: Clock, drive: float, acceleration: float
    ) -> Situation:
        """Work out the situation in which the next command will act."""
        estimator, parameters = self.estimator, self.parameters
        model, motion = estimator.model, estimator.forecast(clock.now)
        place = track.leg.locate(
            motion.x, motion.y, station + abs(motion.speed) * model.calibration.steering_delay
        )
        facing = (
            motion.yaw + model.calibration.heading_offset + (0.0 if track.gear > 0 else math.pi)
        )
        heading_error = math.remainder(facing - place.heading, math.tau)
        speed = max(abs(motion.speed), min(abs(drive), 1.0), 0.1)
        settling = self._settling(
            speed, abs(place.error), abs(heading_error + motion.slip), clock.period
        )
        self.situation = Situation(
            parameters,
            model,
            motion,
            track,
            place,
            heading_error,
            speed,
            track.gear * acceleration,
            settling,
            estimator.steering.latest,
            clock.dt,
        )
        return self.situation

    def _settling(self, speed: float, error: float, course_error: float, period: float) -> float:
        """Return the distance over which to remove an error: as short as is calm and feasible."""
        parameters, estimator = self.parameters, self.estimator
        vehicle, calibration = parameters.vehicle, estimator.model.calibration
        doubt = estimator.filter.timing_doubt()
        if not parameters.learning.enabled and doubt > 0.13:  # it is a guess, and will stay one
            doubt += 10 * (doubt - 0.13)
        # Soft tyres, slow steering, slow odometry and doubt about the timing each call for more time.
        time = 0.9 * doubt + max(
            0.06 + 0.2 * speed * calibration.rear_slip,
            0.2 * (calibration.steering_delay + calibration.steering_time_constant),
            2 * period,
        )
        calm = math.hypot(0.5 * vehicle.wheelbase, speed * time) / parameters.lateral.responsiveness
        # A large error must fade more slowly, to spare the lock, the grip and the steering rate.
        curvature = min(
            0.7 / vehicle.turning_radius,
            0.5 * parameters.limits.max_lateral_acceleration / speed**2,
        )
        sluggishness = estimator.model.steering_length(speed) * speed / vehicle.steering_rate
        gentle = max(
            0.8 * error,
            math.sqrt(0.25 * error / curvature),
            (error * sluggishness) ** (1 / 3),
            0.5 * min(course_error, 0.5) / curvature,
            math.sqrt(2 * course_error * sluggishness),
        )
        return max(calm, self.law.caution * gentle)

    def follow(self, situation: Situation) -> float:
        """Return the law's command, or pure pursuit's if the law has none."""
        try:
            command = self.law.steer(situation)
        except SolveError:
            command = math.nan
        if not math.isfinite(command):
            self.failures += 1
            if self.failures == 1:
                self.estimator.notes.append(
                    f'{self.parameters.lateral.controller} found no solution, so pure pursuit stood in'
                )
            command = PurePursuit().steer(situation)
        if isinstance(self.law, Mpc):  # it moves on from the last command, so it never steps
            return command
        if self._handover is None:
            self._handover = situation.steering - clamp(command, -1.5, 1.5)
        self._handover *= math.exp(-situation.dt / HANDOVER)
        return command + self._handover

    def set_wheels(self, situation: Situation) -> float:
        """Return the command with which to pull away from rest."""
        curvature = situation.track.leg.curvature_at(
            max(situation.place.station, 0.0) + 0.1 * situation.model.vehicle.wheelbase
        )
        self._handover = 0.0
        return situation.command_for(math.atan(situation.model.vehicle.wheelbase * curvature))

    def outlook(self) -> tuple[tuple[float, float], list[tuple[float, float, float]]] | None:
        """Return the look-ahead point, and the poses that the vehicle is expected to pass."""
        if (situation := self.situation) is None:
            return None
        motion, law, poses = situation.motion, self.law, []
        distance = max(law.lookahead, 2 * situation.settling)
        changes = law.planned or [self.estimator.steering.latest - situation.steering] * 10
        drive = situation.track.gear * situation.speed / situation.model.calibration.speed_gain
        for change in changes:
            poses.append(motion[:3])
            motion = situation.model.advance(
                motion,
                situation.steering + change,
                drive,
                distance / situation.speed / len(changes),
            )
        return situation.track.leg.pose_at(situation.place.station + law.lookahead)[:2], poses

    def limit(self, command: float, dt: float) -> float:
        vehicle, last = self.parameters.vehicle, self.estimator.steering.latest
        reach = vehicle.steering_rate * dt
        return clamp(
            clamp(command, last - reach, last + reach),
            -vehicle.max_steering_angle,
            vehicle.max_steering_angle,
        )
