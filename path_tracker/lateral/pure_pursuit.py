"""Pure pursuit (Coulter 1992): drive the arc from the rear axle to a point ahead on the path."""

from __future__ import annotations

import math

from path_tracker.lateral.law import Law, Situation, View

LOOKAHEAD = 2.6  # settling distances


class PurePursuit(Law):
    def steer(self, situation: Situation) -> float:
        view, settings = situation.ideal(), situation.parameters.pure_pursuit
        self.lookahead = view.lookahead(settings.min_lookahead, settings.lookahead_time, LOOKAHEAD)
        return situation.command_for(pure_pursuit(view, self.lookahead))


def pure_pursuit(view: View, distance: float) -> float:
    """steering = atan(2 L sin(bearing) / distance)"""
    x, y, yaw = view.pose()
    station = view.station + math.sqrt(max(distance ** 2 - view.error ** 2, distance ** 2 / 4))
    target_x, target_y, _ = view.leg.pose_at(station)
    # A chord is shorter than its arc. One step along the path makes up the difference.
    station += max(distance - math.hypot(target_x - x, target_y - y), 0.0)
    target_x, target_y, _ = view.leg.pose_at(station)
    bearing = math.atan2(target_y - y, target_x - x) - yaw
    return math.atan2(2 * view.wheelbase * math.sin(bearing), math.hypot(target_x - x, target_y - y))
