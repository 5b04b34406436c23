"""Tell a glitch, which is to be ignored, from a jump, which is to be followed."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from path_tracker.estimation.belief import Belief
from path_tracker.estimation.filter import Expectation
from path_tracker.estimation.noise import Noise
from path_tracker.numerics import Array, clamp
from path_tracker.vehicle.model import Reading

GATE = 5.0  # standard deviations beyond which a measurement is an outlier
GLITCH = 0.15  # s; outliers of a pose that last longer are the truth
GAP = 0.25  # s; after a longer one the prediction is likelier to be wrong than the reading
RELAPSE = 1.0  # s; a jump so soon after another means that the motion is wrong, not just the pose
UNUSED = 1e12  # the variance of a measurement that is not there
POSE = ('along', 'across', 'yaw')
WIDEST_WANDER = 6.0  # standard deviations; so much of a jump may be wander, and fade again
LONGEST_WANDER, LARGEST_YAW_WANDER = 0.2, 0.15  # m, rad; a pose that moves further has really moved
WIDEST_COURSE = 0.3  # rad by which the course may be wrong
SLOWEST = 0.1  # m/s; the least speed by which a rate is turned into an angle


class Jump(NamedTuple):
    name: str  # of the measurement
    miss: float
    again: bool


class Outliers:
    def __init__(self) -> None:
        self._runs: dict[str, float] = {}  # since when each measurement has been an outlier
        self._jumped_at: dict[str, float] = {}

    @property
    def in_pose(self) -> bool:
        return not self._runs.keys().isdisjoint(POSE)

    def screen(
        self, reading: Reading, expected: Expectation, noise: Array, time: float, dt: float
    ) -> tuple[Array, Array, list[Jump]]:
        """Return the innovation, the noise to weigh it by, and the runs of outliers that have lasted."""
        innovation, variances, jumps = [0.0] * len(reading), [UNUSED] * len(reading), []
        rows = expected.value.tolist(), expected.covariance.diagonal().tolist(), noise.tolist()
        for row, (name, measured, value, own, white) in enumerate(
            zip(Reading._fields, reading, *rows, strict=True)
        ):
            if measured is None:
                continue
            innovation[row], variances[row] = (miss := measured - value), white
            excess = miss * miss / (GATE * GATE * (own + white))
            if excess < 1:
                self._runs.pop(name, None)
            elif time - self._runs.setdefault(name, time) > GLITCH * (name in POSE) or dt > GAP:
                jumps.append(
                    Jump(name, miss, time < self._jumped_at.get(name, -math.inf) + RELAPSE)
                )
                self._jumped_at[name] = time
                del self._runs[name]
            else:  # the further out it is, the less it moves the estimate
                variances[row] = (own + white) * excess * excess
        return np.array(innovation), np.array(variances), jumps


def suspects(jump: Jump, speed: float, wheelbase: float, wander: float) -> dict[str, float]:
    """Return the states that may be behind a jump, and by how much each may be out."""
    name, miss, again = jump.name, abs(jump.miss), jump.again
    rate = miss / GLITCH if name in POSE else miss  # at which it would have built up
    angle = rate / (abs(speed) + SLOWEST)
    curvature = min(angle, 1 / wheelbase)
    position = {'x': miss, 'y': miss, f'wander_{name}': min(miss, WIDEST_WANDER * wander)}
    turning = {'curvature': curvature, 'steering_error': curvature * wheelbase}
    course = dict.fromkeys(('yaw', 'slope_x', 'slope_y'), min(angle, WIDEST_COURSE) / 2)
    first, relapse = {
        'along': (position, {'speed': rate, 'speed_error': rate}),
        'across': (position, course),
        'yaw': ({'yaw': miss}, turning),
        'speed': ({'speed': rate}, {'speed_error': rate}),
        'yaw_rate': (turning, {}),
        'steering_angle': ({'steering_error': miss}, {}),
    }[name]
    return first | relapse if again else first


def limit_wander(belief: Belief, noise: Noise) -> None:
    """Take what is too large for wander as real, or a vehicle that is moved slowly would be disbelieved."""
    motion = belief.motion
    wander = complex(motion.wander_along, motion.wander_across)
    bound = min(WIDEST_WANDER * math.hypot(noise['wander'], noise['sway']), LONGEST_WANDER)
    if abs(wander) > bound:
        excess = wander * (1 - bound / abs(wander))
        moved = excess * cmath.rect(1.0, belief.model.heading(motion))
        belief.shift(
            x=moved.real, y=moved.imag, wander_along=-excess.real, wander_across=-excess.imag
        )
        belief.widen({'x': bound, 'y': bound})
    bound = min(WIDEST_WANDER * noise['yaw wander'], LARGEST_YAW_WANDER)
    if turned := motion.wander_yaw - clamp(motion.wander_yaw, -bound, bound):
        belief.shift(yaw=turned, wander_yaw=-turned)
        belief.widen({'yaw': bound})
