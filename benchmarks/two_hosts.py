"""Drive with the planner and the localiser on another host, over a poor link that is then cut.

python -m benchmarks.two_hosts

Each host is a new network namespace, and they are joined only to each other. So no traffic leaves this
computer. It needs Linux, `unshare`, `ip` and /dev/net/tun.
"""

from __future__ import annotations

import fcntl
import heapq
import math
import os
import random
import select
import struct
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection, Pipe

import numpy as np

DELAY, JITTER, LOSS = 0.03, 0.01, 0.05  # s each way, its standard deviation, and a share of packets
CUTS = 3.0, 25.0  # s; DDS takes the other host for dead during the second
RADIUS, SPEED, REPLANNING = 6.0, 3.0, 0.2  # m, m/s, s
TUNSETIFF, TAP = 0x400454CA, 0x1002  # from linux/if_tun.h
MODULE = sys.executable, '-m', 'benchmarks.two_hosts'


def network_card(address: str) -> int:
    card = os.open('/dev/net/tun', os.O_RDWR)
    fcntl.ioctl(card, TUNSETIFF, struct.pack('16sH22x', b'cable', TAP))
    for words in ('link set lo up', f'address add {address}/24 dev cable', 'link set cable up'):
        subprocess.run(['ip', *words.split()], check=True)
    return card


def cable(one: int, other: int, is_cut: threading.Event) -> None:
    """Carry packets both ways. The jitter reorders some."""
    dice, under_way = random.Random(0), []
    while True:
        wait = max(under_way[0][0] - time.monotonic(), 0.0) if under_way else None
        for card in select.select([one, other], [], [], wait)[0]:
            packet, due = os.read(card, 2048), time.monotonic() + dice.gauss(DELAY, JITTER)
            if dice.random() > LOSS and not is_cut.is_set():
                heapq.heappush(under_way, (due, one + other - card, packet))
        while under_way and under_way[0][0] <= time.monotonic():
            os.write(*heapq.heappop(under_way)[1:])


def remote(their_card: str, pipe: str, namespace: str) -> None:
    """Publish what the planner and the localiser have to say, which comes through a pipe."""
    import rclpy
    from nav_msgs.msg import Odometry, Path

    is_cut, connection = threading.Event(), Connection(int(pipe))
    cards = network_card('10.0.0.2'), int(their_card)
    threading.Thread(target=cable, args=(*cards, is_cut), daemon=True).start()
    rclpy.init()
    node = rclpy.create_node('remote', namespace=namespace)
    publishers = {
        'odom': node.create_publisher(Odometry, 'odom', 10),
        'path': node.create_publisher(Path, 'path', 1),
    }
    for topic, message in iter(connection.recv, None):
        if topic in publishers:
            publishers[topic].publish(message)
        else:
            is_cut.set() if message else is_cut.clear()


def vehicle() -> int:
    from rclpy.serialization import serialize_message

    from benchmarks.rig import Rig
    from benchmarks.timing import RACER, lap_ahead
    from path_tracker.formats.ros import wire
    from path_tracker.nodes.base import stamp

    card, (ours, theirs) = network_card('10.0.0.1'), Pipe()
    with Rig(RACER | {'limits.max_speed': SPEED}) as rig:
        passed, errors, planned = (card, theirs.fileno()), [], [0.0]
        command = ['unshare', '--net', *MODULE, 'remote', *map(str, passed), rig.namespace]
        rig.processes['remote'] = subprocess.Popen(command, pass_fds=passed)

        def sensor(message: object) -> None:
            ours.send(('odom', serialize_message(message)))
            errors.append(math.hypot(rig.plant.x, rig.plant.y - RADIUS) - RADIUS)
            if time.monotonic() > planned[0] + REPLANNING:
                planned[0] = time.monotonic()
                table = wire.planar_poses(lap_ahead(rig.plant, RADIUS))
                ours.send(('path', wire.write_path(wire.Poses(stamp(time.time()), 'map', table))))

        def seconds_until(condition) -> float:
            began = time.monotonic()
            rig.until(condition, 90)
            return time.monotonic() - began

        rig.sensor = sensor
        rig.start()
        rig.until(lambda: rig.plant.speed > 1, 60)
        errors.clear(), rig.statuses.clear()
        rig.run(60)
        stops = [each['reason'] for each in rig.statuses if each['status'] != 'tracking']
        rms, worst = np.sqrt(np.mean(np.square(errors))), np.abs(errors).max()
        print(f'60 s: {rms * 1e3:.0f} mm RMS, {worst * 1e3:.0f} mm at most, stops: {stops}')
        for length in CUTS:
            errors.clear(), ours.send(('cut', True))
            braking = seconds_until(lambda: rig.status.startswith('stopped'))
            rig.run(length - braking)
            reason, speed = rig.status, rig.plant.speed
            ours.send(('cut', False))
            back = seconds_until(lambda: rig.plant.speed > 1)
            rig.run(5)
            print(
                f'cut for {length:g} s: braked after {braking:.2f} s ({reason}), to {speed:.2f} m/s; '
                f'drove on {back:.1f} s later; {np.abs(errors).max() * 1e3:.0f} mm off at most'
            )
    return int(bool(stops))


def main(role: str = '', *arguments: str) -> int | None:
    if role:
        return {'remote': remote, 'vehicle': vehicle}[role](*arguments)
    settings = 'ROS_LOCALHOST', 'ROS_AUTOMATIC', 'ROS_STATIC', 'ROS_DISCOVERY', 'CYCLONE', 'FAST'
    plain = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    plain['FASTDDS_BUILTIN_TRANSPORTS'] = 'UDPv4'  # the two hosts must share no memory
    return subprocess.call(['unshare', '--map-root-user', '--net', *MODULE, 'vehicle'], env=plain)


if __name__ == '__main__':
    sys.exit(main(*sys.argv[1:]))
