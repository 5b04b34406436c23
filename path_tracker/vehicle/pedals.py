"""Throttle and brake, for vehicles that do not take a speed."""

from __future__ import annotations

from path_tracker.messages import PedalCommand
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters

AT_REST = 0.1  # m/s


class PedalController:
    """pedal = gain × speed error + feed-forward + integral, with a dead zone for coasting."""

    def __init__(self) -> None:
        self._integral = (
            0.0  # signed like the speed, so that a grade holds through a change of gear
        )
        self._gear = 1

    def engage(self, speed: float) -> None:
        """Take the gear from a speed that was commanded elsewhere."""
        if speed:
            self._gear = 1 if speed > 0 else -1

    def update(
        self,
        parameters: Parameters,
        steering: float,
        target: float,
        acceleration: float,
        speed: float | None,
        dt: float,
    ) -> PedalCommand:
        """`speed` is None when odometry has failed: then only the feed-forward brakes."""
        settings = parameters.pedals
        wheel = (
            steering
            / parameters.vehicle.max_steering_angle
            * (-1 if settings.invert_steering else 1)
        )
        if (target and abs(speed or 0.0) < AT_REST) or target * (speed or 0.0) > 0:
            self._gear = 1 if target > 0 else -1
        gear = self._gear
        if target * gear <= 0 and (target or speed is None or speed * gear < AT_REST):
            return PedalCommand(wheel, 0.0, settings.hold_brake, gear < 0)

        error = 0.0 if speed is None else gear * (target - speed)
        wanted = gear * acceleration / settings.full_throttle + gear * self._integral
        # The integral and the feed-forward are in units of throttle, and brakes are stronger.
        pedal = settings.gain * error + (
            wanted if wanted > 0 else wanted * settings.full_throttle / settings.full_brake
        )
        if abs(pedal) < 1 or pedal * error < 0:
            self._integral = clamp(
                self._integral + gear * settings.integral_gain * error * dt, -1.0, 1.0
            )
        throttle = (
            min(pedal, 1.0) if pedal > settings.dead_zone and target and speed is not None else 0.0
        )
        brake = min(-pedal, 1.0) if pedal < -settings.dead_zone else 0.0
        if not target:
            brake = max(brake, min(parameters.limits.braking / settings.full_brake, 1.0))
        return PedalCommand(wheel, throttle, brake, gear < 0)
