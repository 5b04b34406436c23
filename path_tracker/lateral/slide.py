"""Steering in a slide."""

from __future__ import annotations

import math

from path_tracker.lateral.law import Situation
from path_tracker.numerics import FLOATS, clamp

FORESIGHT = 0.15  # s for which the rear's slip is taken to go on changing
BALANCE = 0.95  # share of the rear's grip that the front may match, so that the rear catches up


def gripping(situation: Situation, command: float) -> float:
    """Keep the front wheels within their best slip angle of the way that their axle moves.

    That unwinds the steering when the front slides, and turns it into the slide when the rear does.
    """
    model, motion, speed = situation.model, situation.motion, situation.speed
    front, rear = model.axles(situation.acceleration)
    course = motion.slip + model.vehicle.wheelbase * motion.curvature  # of the front axle
    outward, best = math.copysign(1.0, motion.slip), front.angle(front.grip, FLOATS)
    # The further the rear is past its best angle, the less the front may pull into the bend.
    growing = -outward * motion.curvature * speed - rear.grip / speed  # rad/s
    past = abs(motion.slip) + FORESIGHT * growing - rear.angle(BALANCE * rear.grip, FLOATS)
    inward = front.angle(BALANCE * rear.grip, FLOATS) - max(past, 0.0)
    sides = outward * best, outward * min(-inward, best)
    return clamp(command, *sorted(model.linkage_for(math.atan(course + side)) for side in sides))
