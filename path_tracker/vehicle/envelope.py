"""What a vehicle can really do: the grip of each axle, and the strength of its drive."""

from __future__ import annotations

import math
from typing import NamedTuple


class Strength(NamedTuple):
    """What is infinite has not been found to fall short of the stated limit."""

    top_speed: float = math.inf
    top_acceleration: float = math.inf
    top_deceleration: float = math.inf


class Traction(NamedTuple):
    """How much driving or braking the tyres have to spare in a bend. docs/theory.md derives it."""

    front: float = math.inf  # m/s², the most cornering that each axle gives at a steady speed
    rear: float = math.inf
    transfer: float = 0.0  # share of an axle's load that each m/s² moves to the other
    # On a straight, the vehicle can be kept from spinning while it brakes at less than
    # fast_braking + slow_braking / speed².
    fast_braking: float = math.inf
    slow_braking: float = 0.0
    bias: float = 1.0  # the rear axle's share of driving and braking, over that of the weight

    @property
    def cornering(self) -> float:
        return min(self.front, self.rear)

    def acceleration(self, lateral: float, _speed_squared: float = 0.0) -> float:
        """Speeding up takes load off the front axle, and may ask too much of a driven rear."""
        front = spare(self.front, self.transfer, lateral)
        return min(front, spare(self.rear, -self.transfer / self.bias, lateral) / self.bias)

    def braking(self, lateral: float, speed_squared: float) -> float:
        """Braking takes load off the rear axle, which softens it well before it slides."""
        used = min(abs(lateral) / self.rear, 1.0) ** 2
        stable = self.fast_braking + (1 - used) * self.slow_braking / (speed_squared + 1e-9)
        return min(
            spare(self.rear, self.transfer / self.bias, lateral) / self.bias,
            stable * (1 - used) / (1 + used),
        )

    def share(self, share: float) -> Traction:
        """Return what is left if only this share of the grip may be used."""
        return self._replace(front=share * self.front, rear=share * self.rear)


def spare(grip: float, transfer: float, lateral: float) -> float:
    """Solve lateral² + a² = (grip × (1 - transfer × a))² for a: an axle's circle shrinks with its load."""
    left = grip * grip - lateral * lateral
    if not 0 < left < math.inf:
        return max(left, 0.0)
    rest = grip * grip * transfer + math.sqrt(left + (grip * transfer * lateral) ** 2)
    return left / rest if rest > 0 else math.inf  # an axle may gain load faster than it needs it
