"""Pure pursuit (Coulter 1992): drive the arc from the rear axle to a point ahead on the path."""

from __future__ import annotations

import math

from path_tracker.lateral.law import Law, Situation, View

LOOKAHEAD = 3.2  # settling distances


class PurePursuit(Law):
    def steer(self, situation: Situation) -> float:
        view, settings = situation.ideal(), situation.parameters.pure_pursuit
        self.lookahead = view.lookahead(settings.min_lookahead, settings.lookahead_time, LOOKAHEAD)
        angle = pure_pursuit(view, self.lookahead)
        if settings.feed_forward:  # on the path, the bend's own angle takes the place of pursuit's
            on_path = View(view.leg, view.station, 0.0, 0.0, *view[4:])
            angle += math.atan(view.wheelbase * view.curvature) - pure_pursuit(
                on_path, self.lookahead
            )
        return situation.command_for(angle)


def pure_pursuit(view: View, distance: float) -> float:
    """steering = atan(2 L sin(bearing) / distance)"""
    x, y, yaw = view.pose()
    station = view.station + math.sqrt(max(distance**2 - view.error**2, distance**2 / 4))
    target_x, target_y, _ = view.leg.pose_at(station)
    # A chord is shorter than its arc. One step along the path makes up the difference.
    station += max(distance - math.hypot(target_x - x, target_y - y), 0.0)
    target_x, target_y, _ = view.leg.pose_at(station)
    bearing = math.atan2(target_y - y, target_x - x) - yaw
    return math.atan2(
        2 * view.wheelbase * math.sin(bearing), math.hypot(target_x - x, target_y - y)
    )
