"""All that the steering laws share: the situation that they act in, handover and standstill."""

from __future__ import annotations

import math
import operator

from path_tracker.clock import Clock
from path_tracker.estimation.estimator import Estimator
from path_tracker.estimation.forecasts import forecast_motion
from path_tracker.lateral.blend import Blend
from path_tracker.lateral.compensation import Compensation
from path_tracker.lateral.law import Law, Situation, SolveError, catching_up
from path_tracker.lateral.lqr import Lqr
from path_tracker.lateral.mpc import Mpc
from path_tracker.lateral.pure_pursuit import PurePursuit
from path_tracker.lateral.reference import Reference
from path_tracker.lateral.rejoin import Rejoin, is_far
from path_tracker.lateral.settling import calm_distance, feasible_distance
from path_tracker.lateral.slide import gripping
from path_tracker.lateral.stanley import Stanley
from path_tracker.messages import Track
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters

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
        self._steers = self.law  # or Rejoin, while the error is large
        self._reference, self.compensation = Reference(), Compensation(estimator)
        self.situation: Situation | None = None
        self.failures = 0  # steps on which the law had no answer
        self._handover: float | None = 0.0  # None until the size of a change is known

    def configure(self, parameters: Parameters) -> None:
        if parameters.lateral.controller != self.parameters.lateral.controller:
            self.law = self._steers = LAWS[parameters.lateral.controller]()
        gains = operator.attrgetter('vehicle', 'lateral', parameters.lateral.controller)
        if gains(parameters) != gains(self.parameters):
            self._handover = None
        self.parameters = parameters

    def look(
        self, track: Track, station: float, clock: Clock, drive: float, acceleration: float
    ) -> Situation:
        """Work out the situation in which the next command will act."""
        estimator, parameters = self.estimator, self.parameters
        model, motion = estimator.model, forecast_motion(estimator, clock.now)
        track, place, heading_error, turning = self._reference.locate(
            estimator, motion, track, station
        )
        speed = max(abs(motion.speed), min(abs(drive), 1.0), 0.1)
        rate = estimator.margins.steering_rate
        acceleration = track.gear * max(track.gear * acceleration, -model.strength.top_deceleration)
        cornering = min(parameters.limits.correcting, estimator.grip.traction.cornering)
        errors = abs(place.error), abs(heading_error + motion.slip)
        self._rejoining(is_far(model.vehicle, *errors, self._steers is not self.law))
        settling = max(
            calm_distance(estimator, speed, clock.period),
            self._steers.caution * feasible_distance(model, speed, rate, cornering, *errors),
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
            turning,
            self.compensation.aim,
            rate,
            cornering,
            model.stiffness(speed * speed * place.curvature, acceleration),
            self.compensation.settled(motion),
            clock.dt,
            estimator.revisions,
        )
        return self.situation

    def _rejoining(self, whether: bool) -> None:
        if whether == (self._steers is self.law):
            self._steers = Rejoin() if whether else self.law
            self._handover = 0.0 if whether else None

    @property
    def speed_limit(self) -> float:
        return self._steers.speed_limit

    def follow(self, situation: Situation) -> float:
        """Return the law's command, or pure pursuit's if the law has none."""
        try:
            command = self._steers.steer(situation)
        except SolveError:
            command = math.nan
        if not math.isfinite(command):
            self.failures += 1
            if self.failures == 1:
                self.estimator.notes.append(
                    f'{self.parameters.lateral.controller} found no solution, so pure pursuit stood in'
                )
            command = PurePursuit().steer(situation)
        # The MPC moves on from the last command, so it never steps.
        if not isinstance(self._steers, Mpc):
            if self._handover is None:
                self._handover = situation.steering - clamp(command, -1.5, 1.5)
            self._handover *= math.exp(-situation.dt / HANDOVER)
            command += self._handover
        if not self._steers.foresees:
            self._steers.speed_limit = catching_up(situation, command)
        return gripping(situation, command) if self.estimator.grip.recovering else command

    def set_wheels(self, situation: Situation) -> float:
        """Return the command with which to pull away from rest."""
        curvature = situation.track.leg.curvature_at(
            max(situation.place.station, 0.0) + 0.1 * situation.model.vehicle.wheelbase
        )
        self._handover, self._steers.speed_limit = 0.0, math.inf
        return situation.command_for(math.atan(situation.model.vehicle.wheelbase * curvature))

    def outlook(self) -> tuple[tuple[float, float], list[tuple[float, float, float]]] | None:
        """Return the look-ahead point, and the poses that the vehicle is expected to pass."""
        if (situation := self.situation) is None:
            return None
        motion, law, poses = situation.motion, self._steers, []
        distance = max(law.lookahead, 2 * situation.settling)
        changes = law.planned or [self.compensation.aim - situation.steering] * 10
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
