"""The choice of steering law, and the gains of each."""

from __future__ import annotations

from dataclasses import dataclass

from path_tracker.parameters.schema import AUTO, number, option

LAWS = ('mpc', 'lqr', 'stanley', 'pure_pursuit', 'blend')


@dataclass(frozen=True)
class Lateral:
    controller: str = option('mpc', 'The steering law.', LAWS)
    responsiveness: float = number(
        1.0, 0.2, 3, '', 'Scales every automatic gain. Lower is calmer, higher is tighter.'
    )


@dataclass(frozen=True)
class Mpc:
    horizon: float = number(
        5.0, 3, 12, '', 'In settling distances. Lag and steering rate add to it.'
    )
    damping: float = number(1.2, 0, 5, '', 'Weight of the course error, in settling distances.')


@dataclass(frozen=True)
class Lqr:
    error_weight: float | None = number(AUTO, 1e-6, 1e6, '1/m²', 'Q for the lateral error.')
    error_rate_weight: float = number(0.0, 0, 1e6, 's²/m²', 'Q for its rate.')
    heading_weight: float = number(0.0, 0, 1e6, '1/rad²', 'Q for the heading error.')
    heading_rate_weight: float = number(0.0, 0, 1e6, 's²/rad²', 'Q for its rate.')
    steering_weight: float = number(1.0, 1e-6, 1e6, '1/rad²', 'R for the steering angle.')


@dataclass(frozen=True)
class Stanley:
    gain: float | None = number(AUTO, 0, 100, '1/s', 'k, on the lateral error of the front axle.')
    softening: float = number(0.0, 0, 20, 'm/s', 'Added to the speed that divides it.')
    heading_gain: float | None = number(
        AUTO, 0, 5, '', 'On the heading error. The textbook has 1; auto lowers it with speed.'
    )


@dataclass(frozen=True)
class PurePursuit:
    min_lookahead: float | None = number(AUTO, 0.02, 200, 'm', 'Look-ahead at rest.')
    lookahead_time: float | None = number(AUTO, 0, 10, 's', 'Look-ahead added per unit of speed.')
    feed_forward: bool = option(
        True, "Steer by the bend's steady angle when on the path, so as not to cut corners."
    )


@dataclass(frozen=True)
class Blend:
    min_lookahead: float | None = number(AUTO, 0.02, 200, 'm', 'Look-ahead at rest on a straight.')
    lookahead_time: float | None = number(AUTO, 0, 10, 's', 'Look-ahead added per unit of speed.')
    bend_span: float | None = number(
        AUTO, 0.01, 100, 'm', 'Stretch whose turn measures the bend. Auto is one wheelbase.'
    )
    bend_lookahead: float = number(0.5, 0.1, 1, '', 'Share of the look-ahead left in a full bend.')
    straight_heading_weight: float = number(
        0.7, 0, 1, '', 'Weight of heading against aim, straight.'
    )
    bend_heading_weight: float = number(0.3, 0, 1, '', 'The same in a full bend.')
    full_lock_error: float | None = number(
        AUTO, 0.01, 100, 'rad', 'Yaw command that gives full lock.'
    )
    cross_track_gain: float | None = number(
        AUTO, 0, 100, '1/m', 'Share of full lock per metre off.'
    )
    feed_forward: bool = option(True, "Steer by the bend's steady angle when on the path.")
