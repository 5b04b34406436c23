"""Steer back from a large error as briskly as the lock, the grip and the steering rate allow.

It heads for the path at the steepest angle from which it can still straighten out in time.
"""

from __future__ import annotations

import math

from path_tracker.lateral.law import Law, Situation
from path_tracker.numerics import clamp
from path_tracker.parameters.vehicle import Vehicle

# It takes over from any law beyond this share of the vehicle's corridor, or this course error in rad.
FAR, ASKEW = 0.4, 0.5
NEAR = 0.25  # share of both within which it hands back
STEEPEST = 1.2  # rad to the path; a vehicle that heads straight for it makes no progress along it
RESERVE = 0.7  # share of the curvature and of the rate that straightening out is planned with
LEAST_ROOM = 0.2  # share of the tightest curvature that a bend is taken to leave for that
# Settling distances in which a small course error, and a small error, fade.
TURNING, CLOSING = 1.5, 4.0


def is_far(vehicle: Vehicle, error: float, course_error: float, was_far: bool) -> bool:
    size = max(error / (FAR * vehicle.corridor), course_error / ASKEW)
    return size > (NEAR if was_far else 1.0)


class Rejoin(Law):
    caution, foresees = 0.0, True  # it keeps within the limits by itself

    def steer(self, situation: Situation) -> float:
        view, model, speed = situation.ideal(), situation.model, situation.speed
        lock = 1 / model.vehicle.turning_radius
        tightest = min(lock, situation.cornering / speed**2)
        bend = clamp(view.curvature, -tightest, tightest)
        sharpness = RESERVE * situation.rate / (model.steering_length(speed) * speed)  # 1/m²
        turning = TURNING * view.settling

        # Look past the distance that the present turn needs to unwind.
        turn = situation.track.gear * situation.motion.curvature - bend
        self.lookahead = ahead = turning + abs(turn) / sharpness
        error = view.error + ahead * math.sin(view.heading_error)
        room = RESERVE * max(tightest - bend * math.copysign(1.0, error), LEAST_ROOM * tightest)
        angle = min(approach(abs(error), room, sharpness), abs(error) / (CLOSING * view.settling))

        # Take the curvature that would turn that far while it unwinds.
        miss = -math.copysign(angle, error) - view.heading_error
        wanted = sharpness * (math.sqrt(turning**2 + 2 * abs(miss) / sharpness) - turning)
        following = (
            view.curvature
            * math.cos(view.heading_error)
            / max(1 - view.curvature * view.error, 0.5)
        )
        curvature = following + math.copysign(wanted, miss)

        # Slow down if the limits leave too little to straighten out in the room that is left.
        closing = -math.copysign(1.0, view.error) * view.heading_error
        self.speed_limit = math.inf
        if closing > 0:
            needed = min((1 - math.cos(closing)) / (abs(view.error) + 1e-9), lock)
            self.speed_limit = math.sqrt(situation.cornering / (needed + 1e-9))
        most = situation.cornering / speed**2
        return situation.command_for(math.atan(view.wheelbase * clamp(curvature, -most, most)))


def approach(error: float, curvature: float, sharpness: float) -> float:
    """Return the steepest angle to the path from which the vehicle straightens out within `error`.

    An arc needs (1 - cos angle) / curvature. Winding on and off again needs √(angle³ / sharpness).
    """
    on_an_arc = math.acos(max(1 - curvature * error, 0.0))
    winding: float = (error * error * sharpness) ** (1 / 3)
    return min(on_an_arc, winding, STEEPEST)
