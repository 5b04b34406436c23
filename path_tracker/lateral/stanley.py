"""Stanley (Thrun et al. 2006): point the front wheels along the path, and in towards it."""

from __future__ import annotations

import math

from path_tracker.lateral.law import Law, Situation, View
from path_tracker.parameters.laws import Stanley as Settings


class Stanley(Law):
    def steer(self, situation: Situation) -> float:
        self.lookahead = situation.model.vehicle.wheelbase
        return situation.command_for(stanley(situation.ideal(), situation.parameters.stanley))


def stanley(view: View, settings: Settings) -> float:
    """steering = -heading error - atan(k × error / (speed + softening)), at the front axle

    The path is the rear axle's, so the front axle's own line lies one wheelbase along its tangent,
    and turns from it by the bend's steady angle.
    """
    bend = math.atan(view.wheelbase * view.curvature)
    front_error = view.error + view.wheelbase * math.sin(view.heading_error)
    heading_gain, gain = settings.heading_gain, settings.gain
    # The automatic gains make the error a slightly overdamped second-order system.
    if heading_gain is None:
        heading_gain = min(1.0, 0.5 * view.wheelbase / view.settling)
    if gain is None:
        gain = heading_gain * view.speed / (5 * view.settling)
    return (
        bend
        - heading_gain * view.heading_error
        - math.atan2(gain * front_error, view.speed + settings.softening)
    )
