"""Throttle and brake, for vehicles that do not take a speed.

They make the vehicle follow the speed command as a motor controller would, after a short lag, so
all else treats it like any other. docs/theory.md gives the equations.
"""

from __future__ import annotations

from path_tracker.messages import PedalCommand
from path_tracker.numerics import clamp
from path_tracker.parameters import Parameters
from path_tracker.parameters.wiring import Pedals
from path_tracker.vehicle.rest import AT_REST

STUCK = 0.03  # m/s; a slower vehicle says nothing about the grade
SMOOTHING = 0.1  # s over which the command's slope and the acceleration are taken
ENGINE_LAG, BRAKE_LAG = 0.25, 0.1  # s from a pedal to its force, on a typical vehicle
DAMPING = 0.3  # s for which the speed error is taken to go on changing
STEEPEST = 3.0  # m/s² of load: a grade of 30%
BREAKAWAY = 0.4  # m/s² a second by which a stuck vehicle is pushed harder; a gear may be engaging
NEEDED_RATE = 2.5  # 1/s at which the load is learned around a standstill, at least
BRISK = 1.0  # m/s² at which the load is learned half as fast: a wrong lag would pass for one

# The governor, which checks overspeed.
TOLERATED = 0.05  # m/s
FIRMNESS = 4.0  # times the gain
HARDEST = 2.5  # m/s²
CEILING_TIME = 2.0  # s over which it follows a falling command, so as to keep out of stops
TIRING = 1.0  # m/s that it takes off before it has lost most of its firmness
RESTING = 20.0  # s in which that comes back


class PedalController:
    """acceleration = the command's slope + gain × speed error + load - the governor's braking

    Speeds and the load are signed, so that the grade is still known after a change of gear.
    """

    def __init__(self) -> None:
        self._gear = 1
        self._load = 0.0  # the acceleration that grade and drag take away
        self._governor = Governor()
        self._restart(None)

    def _restart(self, speed: float | None) -> None:
        self._last = speed  # the speed a step ago
        self._ahead = 0.0  # the smoothed speed error
        self._reference = self._expected = speed or 0.0  # smoothed, and then past the engine's lag
        # The accelerations that the pedals are taken to give by now.
        self._engine, self._brake = (max(way * self._gear * self._load, 0.0) for way in (1, -1))

    def engage(self, speed: float) -> None:
        """Carry on from a speed that was commanded elsewhere."""
        if speed:
            self._gear = 1 if speed > 0 else -1
        self._restart(speed)
        self._last = None

    def update(
        self, parameters: Parameters, steering: float, target: float, speed: float | None, dt: float
    ) -> PedalCommand:
        """`speed` is None when odometry has failed: then it only brakes."""
        settings, lock = parameters.pedals, parameters.vehicle.max_steering_angle
        wheel = steering / lock * (-1 if settings.invert_steering else 1)
        if (target and abs(speed or 0.0) < AT_REST) or target * (speed or 0.0) > 0:
            self._gear = 1 if target > 0 else -1
        gear = self._gear
        if target * gear <= 0 and (target or speed is None or speed * gear < AT_REST):
            self._restart(speed)
            return PedalCommand(wheel, 0.0, settings.hold_brake, gear < 0)

        most = settings.full_throttle if speed is not None else 0.0
        if speed is not None and not target:  # coast to rest no further than the lag would take it
            slowing = min(gear * speed / (SMOOTHING + ENGINE_LAG), parameters.limits.braking)
            most = min(gear * self._load - slowing, 0.0)
        wanted = clamp(self._wanted(settings, target, speed, dt), -settings.full_brake, most)
        # On a hill, the brake checks any rolling back until the engine has taken the load.
        back = max(-gear * (speed or 0.0) - STUCK, 0.0)
        holding = min(FIRMNESS * settings.gain * settings.full_throttle * back, STEEPEST)
        self._engine += (max(wanted, 0.0) - self._engine) * dt / (ENGINE_LAG + dt)
        self._brake += (max(-wanted, 0.0) - holding - self._brake) * dt / (BRAKE_LAG + dt)
        throttle, brake = (
            min(pedal, 1.0) if pedal > settings.dead_zone else 0.0
            for pedal in (
                wanted / settings.full_throttle,
                (holding or -wanted) / settings.full_brake,
            )
        )
        return PedalCommand(wheel, throttle, brake, gear < 0)

    def _wanted(self, settings: Pedals, target: float, speed: float | None, dt: float) -> float:
        """Return the acceleration to ask of the pedals, along the gear."""
        gear, gain = self._gear, settings.gain * settings.full_throttle
        slope = (target - self._reference) / (SMOOTHING + dt)
        self._reference += slope * dt
        lagged_slope = (self._reference - self._expected) / (ENGINE_LAG + dt)
        self._expected += lagged_slope * dt
        last, self._last, feedback = self._last, speed, 0.0
        if speed is not None and last is not None:
            rate = settings.integral_gain / settings.gain / (1 + (lagged_slope / BRISK) ** 2)
            if not target or gear * speed < STUCK:  # it has to move off and to stop, on any grade
                rate = max(rate, NEEDED_RATE)
            self._learn_load(rate, speed, speed - last, dt)
            ahead = speed - self._expected
            gaining = (ahead - self._ahead) / (SMOOTHING + dt)
            self._ahead += gaining * dt
            feedback = -gain * gear * (ahead + DAMPING * gaining)
            feedback -= gain * self._governor.excess(gear * target, gear * speed, gain, dt)
        feedback += gear * self._load
        if (throttle := gear * slope + feedback) > 0:
            return throttle
        # Brakes are quicker than engines. They wait out the difference, and cancel what is left of the push.
        return min(gear * lagged_slope + feedback - self._engine, 0.0)

    def _learn_load(self, rate: float, speed: float, gained: float, dt: float) -> None:
        """The load is what the pedals gave and the speed does not show. So it cannot wind up."""
        expected = (self._gear * (self._engine - self._brake) - self._load) * dt
        change = (expected - gained) * rate / (1 + rate * dt)
        if abs(speed) < STUCK:
            change = clamp(change, -BREAKAWAY * dt, BREAKAWAY * dt)
        self._load = clamp(self._load + change, -STEEPEST, STEEPEST)


class Governor:
    """Overspeed is worse than underspeed, and brakes are quick, so it is met with a higher gain.

    Brakes that act late would hunt at that gain. So it tires with use.
    """

    def __init__(self) -> None:
        self._ceiling = self._smoothed = 0.0
        self._fresh = 1.0

    def excess(self, target: float, speed: float, gain: float, dt: float) -> float:
        """Return the speed error to act on, on top of the real one."""
        self._ceiling = max(
            target, self._ceiling + (target - self._ceiling) * dt / (CEILING_TIME + dt)
        )
        self._smoothed += (speed - self._smoothed) * dt / (SMOOTHING + dt)
        coming = 2 * speed - self._smoothed  # the speed that far ahead
        excess = self._fresh * clamp(
            FIRMNESS * (coming - self._ceiling - TOLERATED), 0.0, HARDEST / gain
        )
        self._fresh += (
            (1 - self._fresh) / RESTING
            - min(gain * excess / TIRING, self._fresh / (SMOOTHING + dt))
        ) * dt
        return excess
