"""Follow the vehicle's motion from odometry and from the commands sent."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from path_tracker.estimation import disturbances, priors, warm
from path_tracker.estimation.belief import LONGEST_STEP, MOVING, Belief
from path_tracker.estimation.grip import Grip
from path_tracker.estimation.history import History
from path_tracker.estimation.jumps import ACROSS, Jumps
from path_tracker.estimation.learning import Learning
from path_tracker.estimation.margins import margins
from path_tracker.estimation.measurements import POSE_ERROR, Measurements
from path_tracker.estimation.noise import Step
from path_tracker.estimation.outliers import Outliers, limit_wander, suspects
from path_tracker.estimation.servo import Servo
from path_tracker.estimation.strength import StrengthFinder
from path_tracker.estimation.tails import Tails
from path_tracker.faults import Fault, Stop
from path_tracker.messages import Estimates, State
from path_tracker.numerics import Array, clamp
from path_tracker.parameters import Parameters
from path_tracker.path.waypoints import STANDSTILL
from path_tracker.vehicle.model import Calibration, Model, Motion, Reading
from path_tracker.vehicle.rest import ROLLING

LONGEST_GAP = 2.0  # s; after that the motion starts afresh
FASTEST = 150.0  # m/s
HARDEST_CORNERING = 100.0  # m/s²; no tyre comes near it
DRIVING = 0.2  # m/s; a pose that stands still at this speed is frozen
STOPPING_LAGS = 5.0  # of the drive, after which it has stopped whatever its speed seems to be
BLOCK, FEWEST_STEPS = 0.5, 16  # s, and steps, from which the noises are learned at a time
HASTY_STEPS = 6  # serve when there are outliers, which may mean that a noise is far too low
SURE_TIMING = 0.03  # s; until the timing is known this well, it is learned from every step's slopes
SHORTEST_BASELINE = 0.1  # m driven, besides the pose's error, before a course counts as the heading


class Estimator:
    """A `wary` one steers the vehicle, so it disbelieves a large jump until it has stopped.

    Every reading is filtered. What changes slowly is worked out only at a *revision*: the model's slopes,
    the noises and the margins. That is about every 80 ms on a well-known vehicle that is well within its
    grip, and otherwise at every reading.
    """

    def __init__(self, parameters: Parameters, wary: bool = False) -> None:
        self._wary, self.jumps = wary, Jumps()
        self.finding: Stop | None = None  # a fault for the caller to take
        self.parameters, self.belief = parameters, Belief(parameters)
        self.noise, self.learning = disturbances.noise(self.model), Learning(self.belief)
        self.measurements, self._outliers = Measurements(), Outliers()
        self._tails, self.grip = Tails(self.belief), Grip(parameters, self.belief, self.learning)
        self._strength = StrengthFinder(parameters, self.belief, self.learning)
        self.servo, self.drive = Servo(parameters.vehicle), History()  # hold the commands sent
        self.time = self._read_at = -math.inf  # of the motion, and of the last reading
        self.notes: list[str] = []
        self.revisions = 0
        self._learned_at, self._revising = 0.0, True
        self._exposed = np.empty(0), np.empty(0)  # the noises' exposures, and their variances
        self._probation: warm.Probation | None = None
        self._revise()

    @property
    def motion(self) -> Motion:
        return self.belief.motion

    @property
    def model(self) -> Model:
        return self.belief.model

    @property
    def tracked_point(self) -> float:
        """How far ahead of the rear axle the point is that has to follow the path."""
        return self.parameters.tracked_point(self.margins.pose_ahead)

    @property
    def is_driving(self) -> bool:
        """Whether the vehicle moves, and has been told to."""
        return bool(min(abs(self.motion.speed), abs(self.drive.latest)) > DRIVING)

    def is_under_way(self, time: float) -> bool:
        """Whether it is being driven, or has yet to come to rest."""
        if self.drive.latest:
            return True
        calibration, since = self.model.calibration, time - self.learning.driven_at
        stopping = calibration.speed_delay + STOPPING_LAGS * calibration.speed_time_constant
        return bool(since < stopping and abs(self.motion.speed) > STANDSTILL)

    @property
    def pose_error(self) -> float:
        """The standard deviation of a reported position."""
        return math.hypot(self.noise['position'], self.noise['wander'])

    def _revise(self) -> None:
        self.margins = margins(self.belief, self.learning, bool(self.servo.stairs.size))
        self.grip.revise()
        self.revisions += 1

    def pose(self) -> tuple[float, float, float]:
        """Return the tracked point's position, and the true heading."""
        motion, model = self.motion, self.model
        heading, shift = model.heading(motion), self.tracked_point - self.margins.pose_ahead
        return motion.x + shift * math.cos(heading), motion.y + shift * math.sin(heading), heading

    def estimates(self) -> Estimates:
        values = self.model.calibration._asdict()
        pairs = {name: (value, self.belief.deviation(name)) for name, value in values.items()}
        pairs |= self.servo.estimates() | self._strength.estimates()
        pairs['friction'] = self.grip.estimate()
        return {f'vehicle.{name}': pair for name, pair in pairs.items()}

    def adopt(self, estimates: Estimates) -> None:
        """Start from what another estimator has learned."""
        self.belief.reset({name: estimates[f'vehicle.{name}'] for name in Calibration._fields})
        self.servo.assume(*(estimates[f'vehicle.{name}'][0] for name in self.servo.estimates()))
        self.grip.assume(estimates['vehicle.friction'][0])
        self._strength.adopt(estimates)
        self.learning.keep()
        self._revise()

    def start_from(self, saved: Estimates) -> None:
        """The same for what was learned in an earlier run, since when the vehicle may have changed."""
        self.adopt(warm.aged(saved, Estimator(self.parameters).estimates()))
        self._probation = warm.Probation(self.belief, self.learning)
        self._revise()

    def configure(self, parameters: Parameters) -> None:
        self.servo.configure(self.parameters.vehicle, parameters.vehicle)
        self.grip.configure(parameters)
        self._strength.configure(parameters)
        self.parameters = parameters
        if self.belief.configure(parameters) or not parameters.learning.enabled:
            self.learning.keep()
        self._revise()

    def record(self, time: float, steering: float, speed: float) -> None:
        self.servo.add(time, steering)
        self.drive.add(time, speed)
        if speed:
            self.learning.driven_at = time

    def restart_clock(self) -> None:
        self.hold(self.servo.sent.latest, self.drive.latest)
        self.learning.restart_clock()
        self.time = self._read_at = -math.inf

    def hold(self, steering: float, speed: float) -> None:
        """Forget the commands that were sent, as if they had always been these."""
        self.servo.restart(steering)
        self.drive.restart(speed)

    def update(self, state: State) -> None:
        """Take in a finite reading that is newer than the last."""
        if offset := self.parameters.odometry.known_offset:
            # It was moved back along a heading that may be askew or noise. Undo that.
            x, y = state.x + offset * math.cos(state.yaw), state.y + offset * math.sin(state.yaw)
            state = replace(state, x=x, y=y)
        dt, heading = state.time - self.time, self.measurements.heading
        if dt <= 0:  # dead reckoning has passed it
            return
        at_rest = not self.is_under_way(state.time)
        if self.jumps.heading.jump and at_rest:
            self.finding = Fault.HEADING_UNPROVEN.stop(self.jumps.heading.jump)
        if dt > LONGEST_GAP or (
            at_rest and (self.jumps or state.time > self._read_at + LONGEST_GAP)
        ):
            self._restart(state)
            heading.known = not heading.is_course or abs(self.motion.speed) > ROLLING
            return
        was_course, was_known = heading.is_course, heading.known
        self.measurements.take(state, self.motion, self.servo.sent, self.drive)
        if heading.is_course != was_course:
            self._expect_course(heading.is_course)
        if not heading.known:
            self._seek_heading(state, dt)
        elif not was_known:
            self._restart(state)
        else:
            self._step_or_restart(state, dt)
        self._read_at = state.time
        if self._revising:
            self._revise()

    def _step_or_restart(self, state: State, dt: float) -> None:
        """A filter that has diverged may never find its way back, so start it again from the reading."""
        try:
            with np.errstate(all='raise', under='ignore'):
                self._step(state, dt)
            speed, curvature = abs(self.motion.speed), abs(self.motion.curvature)
            diverged = speed > FASTEST or speed * speed * curvature > HARDEST_CORNERING
        except (ArithmeticError, ValueError):
            diverged = True
        if diverged:
            self.learning.steering.undo()
            self.learning.drive.undo()
            self._restart(replace(state, speed=self.drive.latest))

    def coast(self, time: float) -> None:
        """Move on by dead reckoning to a time before which no reading can come any more."""
        dt = time - self.time
        if LONGEST_STEP < dt < LONGEST_GAP and self.is_under_way(self.time):
            exposures = disturbances.exposures(self.model, self.motion, dt, True, True)
            variances = self.noise.variances(exposures)[:MOVING]
            self.belief.drop_slopes()
            self.belief.predict(self.time, dt, self.servo.levels, self.drive, variances)
            self.belief.drop_slopes()
            self.time, self.noise.steps = time, []

    def _seek_heading(self, state: State, dt: float) -> None:
        """With no heading there is nothing to filter. Hold the position until the course shows one."""
        heading, drive, m = self.measurements.heading, self.drive.latest, self.motion
        steering = self.servo.levels.mean(self.time - self.model.calibration.steering_delay, dt)
        servo, _ = self.model.actuate(m.servo, m.flank, steering, dt)
        self.belief.shift(x=state.x - m.x, y=state.y - m.y, speed=-m.speed, servo=servo - m.servo)
        self._revising = True
        self.time, distance = state.time, SHORTEST_BASELINE + POSE_ERROR * self.pose_error
        if (yaw := heading.seek(state, drive, distance)) is not None:
            self._restart(replace(state, yaw=yaw, speed=drive), 2 * self.pose_error / distance)
            heading.found()

    def _restart(self, state: State, yaw_error: float = 0.0) -> None:
        refuted, noise = self.measurements.speed.refuted, self.noise
        speed = 0.0 if refuted else clamp(state.speed or 0.0, -FASTEST, FASTEST)
        self.belief.reset(
            priors.first_motion(
                self.model, state, speed, self.servo.levels.latest, noise, yaw_error
            )
        )
        self.time = self._read_at = self._learned_at = state.time
        self.measurements.restart(state)
        self.grip.restart()
        self._strength.restart()
        self._outliers, self.jumps, noise.steps = Outliers(), Jumps(), []
        self.learning.steering_error, self._revising = 0.0, True
        if abs(speed) > ROLLING and not yaw_error:
            self.learning.steering.distrust(state.time)
            self.learning.drive.distrust(state.time)

    def _step(self, state: State, dt: float) -> None:
        """Predict to the reading's time, correct by it, and learn."""
        belief, learning, measurements = self.belief, self.learning, self.measurements
        drive = self.drive if learning.drive.obeys or self.jumps else None
        obeying = learning.steering.obeys, learning.drive.obeys
        unsure = self.servo.stairs.size or self.margins.steering_timing > SURE_TIMING
        settled = all(obeying) and not (unsure or self.grip.is_strained)
        self._revising = not (settled and belief.slopes_serve(self.time, dt))
        if self._revising:
            belief.drop_slopes()
            exposures = disturbances.exposures(self.model, self.motion, dt, *obeying)
            self._exposed = exposures, self.noise.variances(exposures)
        exposures, variances = self._exposed
        transition = belief.predict(self.time, dt, self.servo.levels, drive, variances[:MOVING])
        self.time, foreseen = state.time, self.motion

        heading = self.model.heading(foreseen)
        reading = measurements.read(state, foreseen, heading)
        correction = self._correct(reading, heading, variances[MOVING:], dt)

        if self.jumps:  # half a pose says nothing about the sensors or the vehicle
            self.noise.steps = []
            return
        self._learn_noises(Step(exposures, transition[:, :MOVING], *correction))
        learning.judge(foreseen, self.drive, state.time, dt)
        if self._probation:
            self.notes += self._probation.check(dt)
        self.grip.watch(dt)
        self._strength.watch(self.drive, state.time, self.grip.recovering)
        self._check_sensors(state)
        self.servo.learn(belief, learning, self.noise, reading, state.time)

    def _correct(
        self, reading: Reading, heading: float, white: Array, dt: float
    ) -> tuple[Array, Array, Array, Array]:
        """Return H and K over the moving states, 1 / S, and the innovation."""
        belief, learning, time = self.belief, self.learning, self.time
        expected = belief.expect(heading)
        if self._wary and self.is_under_way(time):
            speed = self.motion.speed
            reading = self.jumps.screen(reading, expected, white, self.parameters, speed, time)
        gap = time - self._read_at
        innovation, noise, jumps = self._outliers.screen(reading, expected, white, time, gap)
        for jump in jumps:
            wheelbase = self.parameters.vehicle.wheelbase
            belief.widen(suspects(jump, self.motion.speed, wheelbase, self.noise['wander']))
            expected = belief.expect(heading)
            if jump.again and jump.name == 'across':  # no steering moves a vehicle sideways
                learning.steering.distrust(time)
        excitation = learning.excitation(
            self.parameters, self.servo.sent.latest, self.measurements.timed, time, dt
        )
        free = learning.free_states(0 if jumps or self.jumps else excitation, dt)
        gain, inverse = belief.update(expected, innovation, noise, free)
        limit_wander(belief, self.noise)
        if learning.active and learning.steering.obeys:
            self._tails.check(innovation.item(ACROSS) * math.sqrt(inverse.item(ACROSS, ACROSS)), dt)
        return expected.slope[:, :MOVING], gain[:MOVING], inverse, innovation

    def _learn_noises(self, step: Step) -> None:
        self.noise.steps.append(step)
        enough = HASTY_STEPS if self._outliers.in_pose else FEWEST_STEPS
        if self.time >= self._learned_at + BLOCK and len(self.noise.steps) >= enough:
            self._learned_at = self.time
            self.noise.learn()
            self.notes += self.learning.review.run()

    def _expect_course(self, whether: bool) -> None:
        self.jumps = Jumps()
        self.noise.fix('course', disturbances.COURSE_NOISE * whether)
        self.noise.restart('heading', 'yaw wander')
        self.noise.steps = []
        if self.parameters.learning.enabled:
            unset = [
                each for each in priors.COURSE if getattr(self.parameters.vehicle, each) is None
            ]
            start = priors.COURSE.__getitem__ if whether else self.belief.cold_start.of
            self.belief.reset({name: start(name) for name in unset})
            self.learning.keep()

    def _check_sensors(self, state: State) -> None:
        self.measurements.check(state, self.belief, self.noise)
        for rate in self.measurements.refutations():
            self.notes.append(rate.refuted)
            if rate.used:  # whatever it taught is suspect
                self.learning.steering.undo()
                self.noise.restart('wander', 'sway', 'yaw wander', 'bumps', 'steering')
