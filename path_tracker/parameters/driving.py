"""How fast to drive, and how closely to keep to the path."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from path_tracker.numerics import GRAVITY, clamp
from path_tracker.parameters.schema import AUTO, number, option

LEEWAY = 1.3  # times the comfort limit
LEAST_BRAKING = 0.15  # share of the braking limit that is left in a slide


@dataclass(frozen=True)
class Limits:
    max_speed: float = number(1.0, 0, 100, 'm/s', 'Top speed, in either direction.')
    max_reverse_speed: float = number(
        0.5, 0, 20, 'm/s', 'Top speed in reverse; 0 forbids reversing.'
    )
    max_acceleration: float = number(1.0, 0.05, 20, 'm/s²', 'Hardest speeding up.')
    max_deceleration: float = number(2.0, 0.05, 20, 'm/s²', 'Hardest braking, also after a fault.')
    max_lateral_acceleration: float = number(2.0, 0.05, 40, 'm/s²', 'Comfort limit in bends.')
    friction: float = number(0.7, 0.05, 4, '', 'The most tyre grip that it may learn to use.')
    max_jerk: float | None = number(
        AUTO,
        0.1,
        1000,
        'm/s³',
        'Fastest change of acceleration, unless a limit or a stop needs '
        'more. Auto goes from full acceleration to full braking in 0.4 s.',
    )

    @cached_property
    def braking(self) -> float:
        return min(self.max_deceleration, self.friction * GRAVITY)

    @cached_property
    def correcting(self) -> float:
        """The lateral acceleration that steering back to the path is planned within."""
        return LEEWAY * self.max_lateral_acceleration

    def braking_within(self, spare: float) -> float:
        """Return the braking for tyres that have so much to spare. It always slows the vehicle."""
        return clamp(spare, LEAST_BRAKING * self.braking, self.braking)

    def top_speed(self, gear: int) -> float:
        return self.max_speed if gear > 0 else min(self.max_speed, self.max_reverse_speed)

    @cached_property
    def jerk(self) -> float:
        return self.max_jerk or self.urgent_jerk

    @cached_property
    def urgent_jerk(self) -> float:
        return (self.max_acceleration + self.max_deceleration) / 0.4

    @cached_property
    def easing_time(self) -> float:
        """How long the jerk limit takes from full acceleration to full braking."""
        return (self.max_acceleration + self.max_deceleration) / self.jerk


@dataclass(frozen=True)
class PathSettings:
    loop: bool = option(False, 'Lap for ever. Otherwise a path is driven once, even a closed one.')
    speed_from_z: bool = option(
        False, "In ROS, read each pose's position.z as a speed limit, where zero stops."
    )
    timeout: float = number(
        0.0, 0, 3600, 's', 'Stop when no path has come for this long; 0 waits for ever.'
    )
    tracked_point: float | None = number(
        AUTO,
        -30,
        30,
        'm',
        'The point that follows the path is this far ahead of the rear axle. Auto is the point that '
        'odometry reports, or the rear axle if odometry.offset_x or odometry.base_frame is given.',
    )
    max_error: float | None = number(
        AUTO,
        0.02,
        100,
        'm',
        'Stop when this far off the path. Auto is 0.75 wheelbases, at least 0.5 m.',
    )
    max_join_distance: float | None = number(
        AUTO,
        0.02,
        1000,
        'm',
        'Stay stopped when a new path is farther away. Auto is 3 wheelbases, at least 1.5 m.',
    )


@dataclass(frozen=True)
class Speed:
    preview: float = number(0.0, 0, 1000, 'm', "Take on a bend's speed this far before it.")
    crawl: float = number(
        0.0,
        0,
        30,
        'm/s',
        'Floor on the speed in bends. It overrides max_lateral_acceleration only.',
    )
    ease_up: float = number(0.0, 0, 20, '1/s', 'Rate of easing up to the target speed; 0 is off.')
    ease_down: float = number(
        0.0, 0, 20, '1/s', 'Rate of easing down to a previewed speed; 0 is off.'
    )
