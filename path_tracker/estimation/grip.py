"""How much of the stated friction the tyres have earned, and whether they are sliding now."""

from __future__ import annotations

import math

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.learning import INFORMATIVE_STRAIN, Learning
from path_tracker.numerics import GRAVITY, clamp
from path_tracker.parameters import Parameters
from path_tracker.vehicle.envelope import Traction
from path_tracker.vehicle.model import HARDEST_TRANSFER, PEAK, friction_of

# Of the stated friction, on an unknown vehicle. That leaves some grip if it is stated 30% too high.
FIRST_SHARE = 0.67
ROUNDING = 1.001  # times the ceiling that a saved friction may have become in its file
STRETCH = 1.2  # times the most friction that has been used, which may be counted on next
EARNING = 0.05  # share per s by which that may grow, so that one jolt proves nothing
CAUTION = 1.0  # standard deviations by which the tyres are taken to saturate early
SMOOTHING = 0.1  # s over which forces and slip angles are averaged
DEEP = math.atanh(PEAK) / PEAK  # times its linear slip angle at which an axle is sliding
LEAST_SLIDE = 0.03  # rad on top, for all that else turns the course from the wheels
STEERING_MARGIN = 0.2  # share of the wheel angle that comes on top at the front
PLAUSIBLE = 2.0  # standard deviations by which the tyres may be softer than they seem
# Share of the stated friction. A front axle that gives less may be steered by someone else.
FRONT_STRAIN = 0.35
FORGIVING = 0.003  # share per s of hard cornering by which the memory of a slide fades
HARD = 0.8  # share of the earned friction from which cornering is hard
SLIDE_TIME = 0.5  # s over which the friction in a slide is averaged
RECOVERY = 2.0  # s after a slide for which the steering guards against another
REAR_DRIVE = 0.5625  # share of the driving and braking that is taken to be at the rear
IMBALANCE = 1.2  # times that share, for a weight and brakes that are not as balanced as stated
# Share by which the rear tyres may be softer than stability allows. The steering holds that much.
INSTABILITY = 0.05


class Grip:
    """`friction` is that of the weaker axle, as far as plans may count on it.

    `lateral` is the acceleration at the centre of mass.
    """

    def __init__(self, parameters: Parameters, belief: Belief, learning: Learning) -> None:
        self._belief, self._learning = belief, learning
        self._stated, self._given = parameters.limits.friction, parameters.vehicle.friction
        self.assume(self._given)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        stated, given = parameters.limits.friction, parameters.vehicle.friction
        if (stated, given) != (self._stated, self._given):
            fresh, self._stated, self._given = given != self._given, stated, given
            self.assume(given if fresh else None)

    def assume(self, friction: float | None) -> None:
        """Start from this friction. One above the ceiling was earned on other ground."""
        if friction is None or friction > ROUNDING * self._stated:
            friction = FIRST_SHARE * self._stated
        self.friction = self._start = min(friction, self._stated)
        self._proven = self.friction / STRETCH  # the most that has been used
        self._slid_at = math.inf

    def restart(self) -> None:
        """Forget the motion."""
        motion, self.sliding, self.lateral = self._belief.motion, False, 0.0
        self._since_slide, self.is_strained = math.inf, False
        self._means = [motion.speed, motion.curvature, motion.slip, 0.0, 0.0]

    @property
    def recovering(self) -> bool:
        """Whether it slides, or has so lately that the slide may swing the other way."""
        return self._since_slide < RECOVERY

    def estimate(self) -> tuple[float, float]:
        return self.friction, self._likely(0.0) - self._likely(1.0)

    def planned(self, most: float) -> Traction:
        """Return what the earned friction allows, up to this share of the likely one."""
        return self._traction(min(self.friction, most * self._likely(0.0)))

    def revise(self) -> None:
        """Set `traction` to what the tyres are likely to give."""
        self.traction = self._traction(max(min(self._likely(0.0), self._slid_at), self.friction))

    def _traction(self, friction: float) -> Traction:
        belief, (vehicle, c) = self._belief, self._belief.model[:2]
        front = min(friction / min(c.rear_grip, 1.0), self._stated)
        rear = min(friction * max(c.rear_grip, 1.0), self._stated)
        transfer = max(c.load_transfer, belief.start.of('load_transfer')[0], 1e-3)
        softening = transfer * (2 * c.rear_slip + c.understeer)  # of the understeer, per m/s²
        fast = max(c.understeer + INSTABILITY * c.rear_slip, 0.0) / softening
        slow = vehicle.wheelbase / softening
        bias = IMBALANCE * (vehicle.rear_drive or REAR_DRIVE) / (1 - vehicle.centre_of_mass)
        return Traction(GRAVITY * front, GRAVITY * rear, transfer, fast, slow, max(bias, 1.0))

    def spare(self) -> tuple[float, float]:
        """Return the acceleration and the braking that the tyres have to spare now."""
        traction, squared = self.traction, self._belief.motion.speed**2
        if self.sliding:
            return 0.0, 0.0
        lateral = abs(self.lateral)
        if self.recovering:  # the slide may yet swing back, but the next bend needs braking too
            swing = HARD * traction.cornering * (1 - self._since_slide / RECOVERY)
            return 0.0, traction.braking(max(lateral, swing), squared)
        return traction.acceleration(lateral), traction.braking(lateral, squared)

    def _likely(self, deviations: float) -> float:
        """Return the friction, by how the tyres have softened so far."""
        belief, calibration = self._belief, self._belief.model.calibration
        saturation = calibration.tyre_saturation + deviations * belief.deviation('tyre_saturation')
        return float(min(friction_of(saturation) * min(calibration.rear_grip, 1.0), self._stated))

    def watch(self, dt: float) -> None:
        """Take in a step of the motion."""
        (front, rear), was_sliding = self._axles(dt), self.sliding
        slides = [used for used, slides in (front, rear) if slides]
        self.sliding = bool(slides)
        self._since_slide = 0.0 if slides else self._since_slide + dt
        used = max(front[0], rear[0])
        self.is_strained = self.recovering or used > HARD * self.friction
        if not self._learning.active:
            return
        if slides:
            self._back_off(min(slides), was_sliding, dt)
        elif used > HARD * self.friction and self._learning.steering.obeys:
            self._proven = clamp(used, self._proven, self._proven * (1 + EARNING * dt))
            self._slid_at *= 1 + FORGIVING * dt
        sure = max(self._likely(CAUTION), min(self._start, self._likely(0.0)))
        self.friction = min(STRETCH * self._proven, sure, self._slid_at)

    def _back_off(self, used: float, was_sliding: bool, dt: float) -> None:
        """A sliding axle shows all the friction that there is."""
        if was_sliding and self._slid_at < math.inf:
            self._slid_at += (used - self._slid_at) * dt / (SLIDE_TIME + dt)
        else:
            self._slid_at = min(self._slid_at, used)

    def _axles(self, dt: float) -> list[tuple[float, bool]]:
        """Return the friction that the front and the rear axle use, and whether each slides.

        The forces come from the motion alone, so they are right when the model's tyres are not.
        """
        belief, m, model = self._belief, self._belief.motion, self._belief.model
        c = model.calibration
        wheelbase, centre = model.vehicle.wheelbase, model.vehicle.centre_of_mass
        wheel = math.tan(model.wheel_angle(m.servo, m.flank))
        now = m.speed, m.curvature, m.slip, m.speed**2 * m.curvature - m.side_push, wheel
        rates = [(new - old) / (SMOOTHING + dt) for new, old in zip(now, self._means, strict=True)]
        self._means = [old + rate * dt for old, rate in zip(self._means, rates, strict=True)]
        speed, curvature, slip, turning, wheel = self._means
        surge, tightening, slipping = rates[:3]
        yawing = wheelbase * (speed * tightening + surge * curvature)
        self.lateral = lateral = turning + speed * slipping + centre * yawing
        moved = c.load_transfer * clamp(surge, -HARDEST_TRANSFER, HARDEST_TRANSFER)
        soft = c.rear_slip + PLAUSIBLE * belief.deviation('rear_slip')
        softer = soft + c.understeer + PLAUSIBLE * belief.deviation('understeer')
        spin, weight = c.inertia_ratio * yawing, GRAVITY * self._stated

        def judge(
            force: float, load: float, angle: float, compliance: float, margin: float, least: float
        ) -> tuple[float, bool]:
            pushes = speed > 0 and force * angle > 0 and abs(force) > least * weight
            deep = abs(angle) > margin + LEAST_SLIDE + DEEP * compliance * abs(force) / load
            return math.hypot(force, surge) / (GRAVITY * load), pushes and deep

        front = lateral + (1 - centre) * spin, 1 - moved, wheel - slip - wheelbase * curvature
        rear = lateral - centre * spin, 1 + moved, -slip
        return [
            judge(*front, softer, STEERING_MARGIN * abs(wheel), FRONT_STRAIN),
            judge(*rear, soft, 0.0, INFORMATIVE_STRAIN),
        ]
