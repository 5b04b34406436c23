"""The lateral node's work: it watches the vehicle, carries out plans, and guards every command."""

from __future__ import annotations

import math

from path_tracker.clock import Clock
from path_tracker.estimation.monitor import Monitor
from path_tracker.faults import NO_ODOMETRY, Fault, Stop
from path_tracker.lateral.controller import LateralController
from path_tracker.messages import Command, Plan, Report, State, Status, status_of
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.supervision.contradictions import Contradictions
from path_tracker.supervision.guard import Beliefs, Guard, geometric_angle, hardest_cornering
from path_tracker.supervision.rolling import Rolling
from path_tracker.vehicle.pedals import PedalController

EASED_STOP = 2.0  # s in which a stop comes to full braking, whatever the tyres have to spare
LINGER = 1.0  # s for which a stop is repeated
# Faults after which steering by the path would do harm. Straight ahead is right for either sign.
HELD_WHEELS, CENTRED_WHEELS = Fault.HEADING_WRONG, Fault.STEERING_WRONG


class Pilot:
    """Each step is `observe`, then `command` or `stand_by`, then `report` if it `needs_plan`."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.lateral = parameters, LateralController(parameters)
        self.estimator, self.clock = self.lateral.estimator, Clock()
        self.monitor = Monitor(self.estimator.notes)
        self.stop: Stop | None = NO_ODOMETRY
        self._guard, self._pedals, self._rolling = Guard(), PedalController(), Rolling()
        self._contradictions = Contradictions()
        self._finding: Stop | None = None  # a fault that halts, until the mission has heard of it
        self._blind: Stop | None = None  # why there is no odometry to drive on
        self._was_reset = False  # the clock, since the last reading
        self._enables = 0
        self._stopped_for = self._braking_for = 0.0
        self._plan: Plan | None = None
        self._revisions = 0  # of the estimator
        self._revised = 1  # steps in a row that had one
        self._allowance = math.nan
        self._kept = 0.0  # s since the first command from that plan

    def configure(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.lateral.configure(parameters)

    def forget_pose(self) -> None:
        """Start from the next reading, which is in another frame or on another clock."""
        self.estimator.restart_clock()
        self._contradictions.forget_position()

    def observe(self, state: State | None, now: float) -> None:
        """Take in the time and any new odometry, and set `stop`. The caller may then set another."""
        estimator, monitor, parameters = self.estimator, self.monitor, self.parameters
        self.clock.tick(now)
        now = self.clock.now
        if self.clock.was_reset:
            self.forget_pose()
            monitor.restart_clock()
            self._was_reset = True
        if not self._blind:  # or odometry that is too late would do again, as the vehicle slows
            monitor.speed = max(abs(estimator.motion.speed), abs(self._guard.speed))
        monitor.driven = bool(self._guard.speed)
        if state and (news := monitor.screen(state, now, parameters, estimator.is_driving)):
            self._take(news)
        self._blind = monitor.stop(now, parameters)
        if self._blind:
            estimator.coast(now - monitor.timeout(parameters))
            self._rolling.lose_sight(estimator.motion.speed)
        self.lateral.review(self.clock.dt)
        self._revised = self._revised + 1 if estimator.revisions != self._revisions else 0
        self._revisions = estimator.revisions
        self.stop = self._finding or self._blind or estimator.jumps.stop(estimator.time)

    def _take(self, state: State) -> None:
        estimator = self.estimator
        dt = clamp(state.time - estimator.time, 0.0, self.monitor.timeout(self.parameters))
        estimator.update(state)
        speed, noise = estimator.motion.speed, estimator.pose_error
        self._rolling.watch(speed, state.speed, noise, self._guard.speed, dt)
        if self._was_reset and state.speed is not None and not estimator.measurements.speed.refuted:
            self._guard.hold_back(speed)
        self._was_reset = False
        contradiction = self._contradictions.check(state, estimator, dt)
        self._finding = self._finding or contradiction or estimator.finding
        estimator.finding = None

    def needs_plan(self, plan: Plan) -> bool:
        """Whether this one will not serve for the next step.

        It is also renewed at a revision, unless every step has one. So the steps between stay short.
        """
        due = not 0 < self.clock.now + self.clock.period - plan.time <= plan.life
        urgent = self.stop or self.lateral.steering.speed_limit < abs(plan.speed)
        return due or bool(urgent) or self._revised == 1

    def report(self, lateness: float = 0.0) -> Report:
        """Describe the vehicle, for a speed command that will be sent `lateness` from now."""
        rolling = self._rolling
        return self.lateral.report(
            self.clock.now, lateness, self.stop, rolling.freewheeling, rolling.may_shift, self._kept
        )

    def command(self, plan: Plan) -> Command:
        """Carry out a plan. After a fault it brakes along the plan's path, without waiting for a new one."""
        estimator, parameters = self.estimator, self.parameters
        clock, guard = self.clock, self._guard
        self._heed(plan)
        stop, beliefs = self.stop or plan.stop, self._beliefs()
        status, fault = status_of(stop) if stop else plan.status, stop.fault if stop else None
        if status is Status.TRACKING:
            speed = guard.limit_speed(parameters, plan.speed, beliefs, clock.dt)
            most = max(parameters.limits.max_acceleration, parameters.limits.braking)
            acceleration, self._braking_for = clamp(plan.acceleration, -most, most), 0.0
        else:
            speed, acceleration = self._brake(beliefs, estimator.grip.spare()[1], clock.elapsed)
        steers = fault is not HELD_WHEELS and bool(speed or self._stopped_for < LINGER)
        angle, error, heading_error = self.lateral.steer(
            plan, clock, speed, acceleration, status, steers
        )
        if fault is CENTRED_WHEELS:
            angle = 0.0
        steering = guard.limit_steering(parameters, angle, beliefs, clock.dt)
        estimator.record(clock.now, steering, speed)

        notes = tuple(estimator.notes)
        estimator.notes.clear()
        pedals = None
        if parameters.output.type == 'pedals':
            measured = None if self._blind else estimator.motion.speed
            pedals = self._pedals.update(parameters, steering, speed, measured, clock.dt)
        # Some bases send no odometry until they have had a command.
        busy = speed or status is Status.TRACKING or not self.monitor.heard
        self._stopped_for = 0.0 if busy else self._stopped_for + clock.elapsed
        outcome = status, stop.reason if stop else '', error, heading_error
        idle = self._stopped_for > LINGER
        extras = pedals, notes, idle, fault
        milestone = plan.milestone.further(abs(beliefs.speed) * self._kept)
        return Command._make((steering, speed, acceleration, *outcome, *extras, *milestone))

    def _heed(self, plan: Plan) -> None:
        self._kept = min(self._kept + self.clock.dt, plan.life) * (plan is self._plan)
        self._plan = plan
        if self._finding and plan.stop == self._finding:
            self._finding = None
        if plan.enables != self._enables:
            if plan.enables > self._enables:  # a restarted navigator counts from zero
                self.monitor.thaw()
            self._enables = plan.enables

    def _beliefs(self) -> Beliefs:
        parameters, speed = self.parameters, self.estimator.motion.speed
        if self._revised:
            angle = geometric_angle(parameters, abs(speed))
            needed = self.lateral.widest_command(angle, hardest_cornering(parameters, abs(speed)))
            self._allowance = max(needed - angle, 0.0)
        rolling, lag = self._rolling, self.lateral.sure_speed_lag
        slide = self.estimator.motion.slip if self.estimator.grip.recovering else 0.0
        return Beliefs(speed, rolling.may_shift, rolling.speed, lag, self._allowance, slide)

    def _brake(self, beliefs: Beliefs, spare: float, dt: float) -> tuple[float, float]:
        """Return the speed and the acceleration one step further down the braking ramp."""
        parameters, guard = self.parameters, self._guard
        self._braking_for += dt
        due = parameters.limits.braking * self._braking_for / EASED_STOP
        braking = parameters.limits.braking_within(max(spare, due))
        speed = guard.limit_speed(
            parameters, parameters.braked(guard.speed, braking * dt), beliefs, dt
        )
        return speed, -math.copysign(braking, speed) if speed else 0.0

    def brake_blind(self, stop: Stop, dt: float) -> Command:
        """Ramp down with the steering held. This needs nothing from an estimator or a law that failed."""
        parameters, steering = self.parameters, self._guard.steering
        speed, acceleration = self._brake(Beliefs(), math.inf, dt)
        command = Command(
            steering, speed, acceleration, Status.STOPPED, stop.reason, fault=stop.fault
        )
        if parameters.output.type != 'pedals':
            return command
        pedals = self._pedals.update(parameters, steering, speed, None, dt)
        return command._replace(pedals=pedals)

    def stand_by(self, steering: float, speed: float) -> None:
        """Note a command that the other node has sent, so as to carry on from it."""
        self._guard = Guard(steering, speed)
        self._pedals.engage(speed)
        if self.clock.now > -math.inf:
            self.estimator.record(self.clock.now, steering, speed)
        else:
            self.estimator.hold(steering, speed)
