"""The two controllers on a fake clock, joined by a link that the test can break, with a vehicle.

It does for each side what its node does, and sends every packet through the link's encoding.
"""

import contextlib
import math
from collections import deque

from path_tracker import InputError, Path
from path_tracker.parameters import LATERAL, LONGITUDINAL, Parameters, owner, schema
from path_tracker.simulation.plant import Plant
from path_tracker.simulation.settings import Settings, for_controllers
from path_tracker.supervision import link
from path_tracker.supervision.lateral_side import LateralSide
from path_tracker.supervision.longitudinal_side import Arrival, LongitudinalSide

OTHER = {LATERAL: LONGITUDINAL, LONGITUDINAL: LATERAL}


class World:
    def __init__(self, values):
        self.plant = Plant(schema.build(Settings, values))
        self.period = 1 / self.plant.settings.simulator.rate
        self.file = schema.build(Parameters, for_controllers(values))
        self.sides, self.hung = {}, dict.fromkeys(OTHER, False)
        self.inbox = {role: deque() for role in OTHER}  # what waits for a side while it hangs
        self.sensor = lambda state: state
        self.base = lambda command: (command.steering_angle, command.speed)
        self.is_lost = lambda sender: False
        self.paths, self.latched = {}, {}  # by message, and the latched message of each topic
        self.written = []  # on the last step: the role and its command
        self.command = None  # the last of all
        for role in OTHER:
            self.start(role)

    @property
    def time(self):
        return self.plant.time

    @property
    def mission(self):
        return self.sides[LONGITUDINAL].navigator.mission

    def start(self, role):
        self.sides[role] = (LateralSide if role == LATERAL else LongitudinalSide)(self.file)
        self.hung[role] = False
        self.inbox[role] = deque()
        self.replay(role)

    def replay(self, role):
        for topic, message in self.latched.items():
            self._post(role, topic, message, True)

    def kill(self, role):
        self.sides.pop(role, None)

    def is_up(self, role):
        return role in self.sides and not self.hung[role]

    def publish(self, topic, message, latched=False):
        if isinstance(message, Path):
            path, message = message, f'{len(self.paths)}'.encode() if len(message) else b'empty'
            self.paths[message] = path
        if latched:
            self.latched[topic] = message
        for role in OTHER:
            for side in (False, True)[: 1 + latched]:
                self._post(role, topic, message, side)

    def _post(self, role, topic, message, latched=False):
        """A subscription keeps only its newest message."""
        kept = (each for each in self.inbox[role] if (each[0], each[2]) != (topic, latched))
        self.inbox[role] = deque([*kept, (topic, message, latched)])

    def enable(self, enabled=True):
        self.sides[LONGITUDINAL].navigator.enable(enabled)
        self._send(LONGITUDINAL, self.sides[LONGITUDINAL].answer(self.time))

    def set(self, name, value):
        side = self.sides[owner(name)]
        side.configure(schema.updated(side.pilot.parameters, {name: value}))

    def _send(self, role, packet):
        offer = self.sides[role].shared.offer(self.time)
        if packet and not self.is_lost(role):
            self._post(OTHER[role], 'packet', link.encode(packet))
        if offer and not self.is_lost(role):
            self._post(OTHER[role], 'offer', offer)

    def _read(self, role):
        side, now = self.sides[role], self.time
        while self.inbox[role]:
            topic, message, latched = self.inbox[role].popleft()
            news = False
            if topic == 'path':
                news = side.shared.take_path(message, latched, message == b'empty', now)
            elif topic == 'offer':
                news = side.shared.take_offer(message)
            elif topic == 'packet':
                self._take_packet(role, message)
            elif role == LONGITUDINAL:
                with contextlib.suppress(InputError):
                    side.take_speed_limit(message, latched, now)
                self._send(role, side.answer(now))
            else:
                side.take_speed_limit(message, latched, now)
            if news and role == LONGITUDINAL:
                side.note_path()

    def _take_packet(self, role, text):
        side = self.sides[role]
        packet = link.decode(link.PlanPacket if role == LATERAL else link.ReportPacket, text)
        if values := side.shared.merge(packet.holdings):
            side.configure(schema.updated(side.pilot.parameters, values), adopted=True)
        if role == LATERAL:
            side.receive(packet)
            return
        if message := side.start_preparing(self.time):
            try:
                route = side.navigator.prepare(self.paths[message], side.pilot.parameters)
            except InputError as error:
                route = error
            side.arrive(Arrival(route, '', message.decode()))
        self._send(role, side.receive(packet, self.time))

    def step(self):
        state, now, self.written = self.plant.sense(), self.time, []
        state = state and self.sensor(state)
        if self.is_up(LATERAL):
            self._read(LATERAL)
            self.written.append((LATERAL, self.sides[LATERAL].step(state, now)))
            self._send(LATERAL, self.sides[LATERAL].packet())
        if self.is_up(LONGITUDINAL):
            side = self.sides[LONGITUDINAL]
            self._read(LONGITUDINAL)
            side.watch(now)
            if command := side.step(state, now):
                self.written.append((LONGITUDINAL, command))
                self._send(LONGITUDINAL, side.packet())
        self.written = [each for each in self.written if each[1]]
        for _, command in self.written:
            self.command = command
            if command.pedals:
                self.plant.press(command.pedals)
            else:
                self.plant.command(*self.base(command))
        self.plant.advance(self.period)
        return self.command

    def run(self, seconds):
        return [self.step() for _ in range(math.ceil(seconds / self.period - 1e-9))]
