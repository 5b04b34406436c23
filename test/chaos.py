"""Throw random orders and failures at the two controllers, and check what must always hold.

python -m test.chaos [COUNT [FIRST_SEED]]
"""

import cmath
import math
import random
import sys
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

from path_tracker import Fault, Path, Status
from path_tracker.faults import Resume
from path_tracker.parameters import LATERAL, LONGITUDINAL, owner
from path_tracker.parameters.laws import LAWS
from path_tracker.simulation.shapes import arcs
from test.support import RACER, ROVER, SEDAN, TRACTOR
from test.world import OTHER, World

VEHICLES = ROVER, RACER | {'limits.max_speed': 4}, SEDAN | {'limits.max_speed': 10}, TRACTOR
EVENTS = 14  # in a sequence
NOTICE = 0.35  # s of a working link within which an order has to act
SENSOR_FAULTS = {
    'lost': lambda state, first, size: None,
    'repeated': lambda state, first, size: first,
    'frozen': lambda state, first, size: replace(state, x=first.x, y=first.y, yaw=first.yaw),
    'no fix': lambda state, first, size: replace(state, x=first.x, y=first.y),
    'late': lambda state, first, size: replace(state, time=state.time - 1.5),
    'nan': lambda state, first, size: replace(state, x=math.nan),
    'nan stamp': lambda state, first, size: replace(state, time=math.nan),
    'uncertain': lambda state, first, size: replace(state, position_std=math.nan),
    'jump': lambda state, first, size: replace(state, x=state.x + size.real, y=state.y + size.imag),
    'flip': lambda state, first, size: replace(state, yaw=state.yaw + math.pi),
    'turn': lambda state, first, size: replace(state, yaw=state.yaw + cmath.phase(size)),
    'wild twist': lambda state, first, size: replace(
        state, speed=30 * size.real, yaw_rate=size.imag
    ),
}
MISLEADING = 'jump', 'flip', 'turn', 'no fix', 'frozen', 'wild twist'

ONLY_AFTER_LIES = Fault.SKIPPED, Fault.HEADING_WRONG, Fault.HEADING_UNPROVEN, Fault.STEERING_WRONG


class Chaos:
    """The methods that start with `do_` are the events, and those with `check_` the invariants."""

    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.attended = dice.random() < 0.3
        values = dice.choice(VEHICLES) | {
            'simulator.seed': seed,
            'simulator.rate': dice.choice([20, 25, 50]),
            'start_enabled': not self.attended,
            'output.type': 'pedals' if dice.random() < 0.1 else 'ackermann_stamped',
        }
        self.world = world = World(values)
        self.wheelbase = world.file.vehicle.wheelbase
        self.history, self.due = [], []  # what has been done, and what will be undone when
        self.orders = {}  # those that forbid moving, and for how long the link has worked since
        self.settings = {'limits.max_speed': world.file.limits.max_speed}  # as last set
        self.limit, self.path = math.inf, None
        self.settled = 0.0  # s for which the link has worked since the last limit or parameter
        self.halt = None  # a fault that nothing has released yet
        self.lied_at = self.cut_at = -math.inf
        self.last, self.gear, self.stood, self.waits = None, 0, 0.0, False
        self.driven, self.place, self.speed = 0.0, None, 0.0
        world.run(0.3)
        self.do_path()
        self.do_enable()

    def run(self):
        events = [name for name in dir(self) if name.startswith('do_')]
        events += ['do_path', 'do_enable', 'do_enable', 'do_sensor', 'do_sensor', 'do_lift']
        for _ in range(EVENTS):
            self.wait(self.dice.choice([0, 0.05, 0.3, 1, 2, 4, 7]))
            name = self.dice.choice(events)
            self.history.append((round(self.world.time, 2), name, getattr(self, name)()))
        self.wait(max([0, *(time - self.world.time for time, _ in self.due)]) + 1)
        self.check_recovery()

    def later(self, seconds, action):
        self.due.append((self.world.time + seconds, action))

    @property
    def healthy(self):
        return all(map(self.world.is_up, OTHER)) and self.world.time > self.cut_at

    def wait(self, seconds):
        world = self.world
        for _ in range(round(seconds / world.period)):
            for each in [each for each in self.due if each[0] <= world.time]:
                self.due.remove(each)
                each[1]()
            world.step()
            worked = world.period * self.healthy
            self.orders = {order: age + worked for order, age in self.orders.items()}
            self.settled = self.settled + worked if self.healthy else 0.0
            self.driven += abs(world.plant.speed) * world.period
            self.check_one_writer()
            for role, command in world.written:
                self.check_limits(role, command)
                self.check_stops(command)
                self.check_arrival(command)
            self.check_progress()
            self.check_stands()

    def _send(self, path):
        self.path, self.barred = path, False
        self.world.publish('path', path, latched=self.dice.random() < 0.3)
        self.orders.pop('no path', None)
        if self.halt and self.halt.resume is not Resume.ON_ENABLE:
            self.halt = None
        self.path_at = self.world.time

    def do_path(self):
        """Send a path from about where the vehicle is."""
        dice, plant, scale = self.dice, self.world.plant, self.wheelbase
        kind = dice.choice(['ahead'] * 5 + ['cusp', 'reverse', 'behind', 'far', 'short'])
        bend = dice.uniform(-0.15, 0.15) / scale
        pieces = {
            'cusp': [(5 * scale, bend), (-3 * scale, -bend), (6 * scale, 0)],
            'reverse': [(-6 * scale, bend)],
            'short': [(4 * scale, 0)],
        }.get(kind, [(10 * scale, 0), (12 * scale, bend), (dice.uniform(3, 30) * scale, 0)])
        shape = arcs(pieces, scale / 4)
        turn = plant.yaw + dice.gauss(0, 0.03) + math.pi * (kind == 'behind')
        aside = scale * (20 if kind == 'far' else dice.choice([0, 0, 0.1, -0.5]))
        points = (shape.xy @ (1, 1j) + 1j * aside) * cmath.rect(1, turn) + plant.point(0)
        yaw = shape.yaw + turn if kind == 'reverse' or dice.random() < 0.5 else None
        bar = np.arange(len(points)) == 32 * (kind == 'ahead') - 1
        stand = dice.choice(
            [{}] * 4 + [{'speed': np.where(bar, 0, 50)}, {'hold': np.where(bar, math.inf, 0)}]
        )
        self._send(Path(np.column_stack([points.real, points.imag]), yaw, **stand))
        self.barred = bool(stand) and bar.any() and self.settled > NOTICE
        self.may_reverse = getattr(self, 'may_reverse', False) or kind in ('cusp', 'reverse')
        return kind

    def do_no_path(self):
        self._send(self.dice.choice([Path([]), Path([(0, 0), (math.nan, 0)])]))
        self.orders['no path'] = 0.0

    def do_release(self):
        if self.world.is_up(LONGITUDINAL) and self.world.mission.release():
            self.barred = False

    def do_pause(self):
        # An order that the service has answered is kept, unless its only copy is killed.
        if self.healthy:
            self.world.enable(False)
            self.orders.setdefault('paused', 0.0)
            self.wait(NOTICE)

    def do_enable(self):
        if self.world.is_up(LONGITUDINAL):
            self.world.enable()
            self.orders.pop('paused', None)
            self.halt, self.stood, self.waits = None, 0.0, False
            self.enabled_at = self.world.time

    def do_limit(self, limits=(0.0, 0.0, 0.5, 2.0)):
        self.limit, self.settled = self.dice.choice(limits), 0.0
        self.world.publish('speed_limit', self.limit, latched=self.dice.random() < 0.4)
        self.orders.pop('no speed', None)
        if not self.limit:
            self.orders['no speed'] = 0.0
        return self.limit

    def do_lift(self):
        return self.do_limit([math.inf])

    def do_parameter(self):
        name, value = self.dice.choice(
            [
                ('limits.max_speed', self.dice.uniform(0.4, 1) * self.world.file.limits.max_speed),
                ('lateral.controller', self.dice.choice(LAWS)),
                ('lateral.responsiveness', self.dice.uniform(0.7, 1.5)),
                ('learning.enabled', self.dice.random() < 0.7),
            ]
        )
        if self.healthy and self.world.is_up(owner(name)):
            self.world.set(name, value)
            self.settings[name], self.settled = value, 0.0
            self.wait(NOTICE)
        return name, value

    def do_sensor(self):
        world, dice = self.world, self.dice
        name, seconds = dice.choice(list(SENSOR_FAULTS)), dice.choice([0.05, 0.15, 0.5, 2, 8])
        size, first = cmath.rect(dice.uniform(0.2, 5) * self.wheelbase, dice.uniform(-3, 3)), []

        def sensor(state):
            first.append(state)
            return SENSOR_FAULTS[name](state, first[0], size)

        def mend():
            if world.sensor is sensor:
                world.sensor = lambda state: state

        world.sensor = sensor
        self.later(seconds, mend)
        if name in MISLEADING:
            self.lied_at = max(self.lied_at, world.time + seconds)
        return name, seconds, size

    def do_lose_packets(self):
        world, dice = self.world, self.dice
        senders = dice.choice([[LATERAL], [LONGITUDINAL], list(OTHER)])
        seconds, share = dice.choice([0.1, 0.25, 0.5, 3]), dice.choice([0.3, 1, 1])
        if self.healthy:
            end = self.cut_at = world.time + seconds
            world.is_lost = lambda by: world.time < end and by in senders and dice.random() < share
            self.later(seconds, lambda: None)
            return senders, seconds, share

    def do_hang(self):
        role, seconds = self.dice.choice(list(OTHER)), self.dice.choice([0.1, 0.2, 0.25, 0.5, 5])
        if self.healthy:
            self.world.hung[role] = True
            self.later(seconds, lambda: self.world.hung.update({role: False}))
            return role, seconds

    def do_restart(self):
        """Only one side is down at a time: with both gone, nothing is promised."""
        role, seconds = self.dice.choice(list(OTHER)), self.dice.choice([0.05, 0.5, 2, 6])
        if self.settled > NOTICE and self.healthy:
            self.world.kill(role)
            self.later(seconds, lambda: self.world.start(role))
            return role, seconds

    def check_one_writer(self):
        """Two write only while packets are being lost, and then both are braking."""
        if len(self.world.written) > 1:
            assert self.world.time < self.cut_at + 2 * self.world.period
            assert all(command.status is Status.STOPPED for _, command in self.world.written)

    def check_limits(self, role, command):
        world, last, dt = self.world, self.last, self.world.period
        vehicle, limits, plant = world.file.vehicle, world.file.limits, world.plant
        self.last = role, command, world.time
        assert abs(command.steering_angle) <= vehicle.max_steering_angle
        assert -limits.max_reverse_speed <= command.speed <= limits.max_speed
        assert (command.status is Status.STOPPED) == (command.fault is not None)
        assert command.speed >= 0 or self.may_reverse
        if command.speed * self.gear < 0:
            assert not last[1].speed
            assert abs(plant.speed) < 0.3 or world.time < self.lied_at + 3
        self.gear = command.speed or self.gear
        if last is None or len(world.written) > 1:
            return
        # A side that takes over goes on from the last command that it heard of.
        dt = (
            max(2 * dt, world.time - last[2])
            if role == last[0] and world.time > self.cut_at + 0.5
            else 0.7
        )
        assert (
            abs(command.steering_angle - last[1].steering_angle) <= vehicle.rate_limit * dt + 1e-9
        )
        gain, band = abs(command.speed) - abs(last[1].speed), vehicle.min_speed + 1e-9
        rolling = 0.0 if last[1].speed else 1.3 * abs(plant.speed)  # which it may take up
        assert gain <= 3 * limits.max_acceleration * dt + rolling + band
        assert -gain <= limits.braking * max(3 * dt, 0.25) + band
        top = min(self.settings['limits.max_speed'], self.limit)
        if self.settled > NOTICE + limits.max_speed / limits.braking:
            assert abs(command.speed) <= top + 1e-9
        if command.status is not Status.TRACKING and role == last[0] and dt < 3 * world.period:
            assert gain <= 0

    def check_stops(self, command):
        """A stop is undone only as its rule says."""
        world, tracking = self.world, command.status is Status.TRACKING
        assert not (tracking and any(age > NOTICE for age in self.orders.values())), self.orders
        assert not (tracking and self.halt), self.halt
        assert command.fault not in ONLY_AFTER_LIES or self.lied_at > -math.inf, command.reason
        recent = world.time < max(self.enabled_at, self.path_at) + NOTICE or self.settled < NOTICE
        if command.fault and command.fault.resume.halts and not recent:
            self.halt = command.fault
        if command.fault and not command.speed and world.time > self.enabled_at + NOTICE:
            self.stood += world.period / len(world.written) * (abs(world.plant.speed) < 0.05)
        elif tracking:
            assert not self.waits
        if not command.fault:
            self.stood = 0.0
        self.waits |= self.attended and self.stood > 3.5

    def check_arrival(self, command):
        world = self.world
        arrives = command.status is Status.ARRIVED and world.time > self.path_at + NOTICE
        if arrives and self.settled > NOTICE and self.lied_at == -math.inf:
            miss = math.dist((world.plant.x, world.plant.y), self.path.xy[-1])
            assert miss < world.file.max_error + 0.2 * self.wheelbase, miss

    def check_progress(self):
        """On one path, what remains shrinks only by what is driven, through pauses and restarts too."""
        world = self.world
        progress = world.mission.progress if world.is_up(LONGITUDINAL) else None
        if (
            not progress
            or world.time < self.lied_at + 5
            or progress.route is not world.mission.route
        ):
            return
        name, budget = world.sides[LONGITUDINAL].path_stamp, progress.remaining + 1.3 * self.driven
        if world.command.status is Status.TRACKING:
            if self.place and self.place[0] == name and self.place[2] > self.lied_at:
                assert budget > self.place[1] - world.file.max_join_distance
            self.place = name, budget, world.time

    def check_stands(self):
        """Past a zero speed or a hold, it only brakes."""
        world, command = self.world, self.world.command
        before, self.speed = self.speed, command.speed
        heard = world.time > self.path_at + NOTICE and self.settled > NOTICE
        if self.barred and heard and self.lied_at == -math.inf and command.waypoint:
            assert command.waypoint <= 32 or command.speed <= before

    def check_recovery(self):
        """When all is well again, it has to be able to drive."""
        self.do_no_path()
        self.wait(2 + self.world.file.limits.max_speed / self.world.file.limits.braking)
        self.do_limit([50.0])
        here, along = self.world.plant.point(0), cmath.rect(self.wheelbase, self.world.plant.yaw)
        self._send(Path([(each.real, each.imag) for each in (here, here + 8 * along)]))
        self.wait(NOTICE)
        self.do_enable()
        for _ in range(60):
            self.wait(1)
            if self.world.command.status is not Status.TRACKING:
                break
        assert self.world.command.status is Status.ARRIVED, self.world.command.reason


def attempt(seed):
    """Return what went wrong in one sequence, or nothing."""
    chaos = Chaos(seed)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter('error', RuntimeWarning)
            chaos.run()
    except Exception:
        where = ''.join(traceback.format_exc().splitlines(True)[-4:])
        return f'seed {seed} at {chaos.world.time:.2f} s, after {chaos.history[-6:]}\n{where}'
    return ''


def main(count=1000, first=0):
    with ProcessPoolExecutor() as pool:
        failures = list(filter(None, pool.map(attempt, range(first, first + count))))
    print(*failures, f'{count - len(failures)} of {count} sequences held', sep='\n')
    return int(bool(failures))


if __name__ == '__main__':
    sys.exit(main(*map(int, sys.argv[1:])))
