"""The steering commands that were sent, and what a servo that moves in steps makes of them."""

from __future__ import annotations

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.disturbances import SOURCES
from path_tracker.estimation.heading import COURSE_SPEED
from path_tracker.estimation.history import History
from path_tracker.estimation.learning import Learning
from path_tracker.estimation.noise import Noise
from path_tracker.estimation.stepping import SIZE_ERROR, SPACING, Staircase, StepFinder
from path_tracker.messages import Estimates
from path_tracker.parameters.vehicle import Vehicle
from path_tracker.vehicle.model import Reading

MISFITS = ('bumps', 'steering')  # the noises that grow when steps are left out of the model
# In s: the lag of a servo whose every move the fit can follow, and the uncertainty of that.
QUICK = 0.03
# A filter that has the timing far wrong can settle on wheels that never respond, and put all their motion
# down to bumps. No ground is this rough, in rad per √s.
LOST = 0.012


class Servo:
    def __init__(self, vehicle: Vehicle) -> None:
        self.sent = History()
        self._finder = StepFinder()
        self.assume(vehicle.steering_step, vehicle.steering_step_edge)

    def configure(self, before: Vehicle, after: Vehicle) -> None:
        given = after.steering_step, after.steering_step_edge
        if given != (before.steering_step, before.steering_step_edge):
            self._finder = StepFinder()
            self.assume(*given)

    def assume(self, size: float | None, edge: float | None) -> None:
        self.stairs = Staircase(size or 0.0, edge or 0.0)
        self.levels = self.sent.mapped(self.stairs.level)  # the steps that the commands fall on

    def estimates(self) -> Estimates:
        size, edge = self.stairs
        return {'steering_step': (size, SIZE_ERROR * size), 'steering_step_edge': (edge, size / 8)}

    def add(self, time: float, command: float) -> None:
        self.sent.add(time, command)
        self.levels.add(time, self.stairs.level(command))

    def restart(self, command: float) -> None:
        self.sent.restart(command)
        self.levels.restart(self.stairs.level(command))

    def learn(
        self, belief: Belief, learning: Learning, noise: Noise, reading: Reading, time: float
    ) -> None:
        """Look for steps, unless a smooth servo explains the motion well."""
        motion, finder = belief.motion, self._finder
        if not learning.active or abs(motion.speed) < COURSE_SPEED:
            finder.interrupt()
            return
        finder.add(
            time,
            self.sent.mean(time - SPACING / 2, 1e-3),
            motion.yaw if reading.yaw is None else reading.yaw,
            reading.yaw_rate,
            belief.model.steering_length(motion.speed) / motion.speed,
        )
        block = finder.block()
        if block is None:
            return
        if self.stairs.size or any(noise[name] > 0.9 * SOURCES[name].start for name in MISFITS):
            found = finder.fit(block, self.stairs, belief.model.calibration.steering_gain)
            if found and found[0].size and self.stairs.size:
                self._rescale(belief, found[0])
                learning.steering.keep()
            elif found:
                self.assume(*found[0])
                _start_again(belief, learning, noise, found[1])
            elif noise['bumps'] > LOST and not self.stairs.size:
                delay = finder.dead_time(block)
                if delay is not None:
                    _start_again(belief, learning, noise, delay)

    def _rescale(self, belief: Belief, stairs: Staircase) -> None:
        """Change to another staircase, so that the wheel angle and its present step stay as they are."""
        ratio, servo = stairs.size / self.stairs.size, belief.motion.servo
        wheel, way = belief.model.wheel_angle(servo), servo - self.levels.latest
        self.assume(*stairs)
        gain = belief.model.calibration.steering_gain
        belief.shift(
            servo=self.levels.latest + ratio * way - servo, steering_gain=gain / ratio - gain
        )
        belief.shift(steering_offset=wheel - belief.model.wheel_angle(belief.motion.servo))


def _start_again(belief: Belief, learning: Learning, noise: Noise, delay: float) -> None:
    """Drop what was learned with the wrong steps or timing, and start from the fit's dead time."""
    learning.steering.forget()
    noise.restart(*MISFITS, 'push')
    timing = {'steering_delay': (delay, QUICK), 'steering_time_constant': (QUICK, QUICK)}
    belief.reset(timing | {'steering_error': (0.0, 1e-3)})
    learning.steering.keep()
