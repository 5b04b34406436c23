"""The executables, and the loop that runs their nodes."""

from __future__ import annotations

import gc
import os
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from path_tracker.errors import InputError

if TYPE_CHECKING:
    from path_tracker.nodes.base import Program

LAUNCHER = 'PATH_TRACKER_LAUNCHER'  # the variable in which our launch files give their process's ID
TEARDOWN = 10  # s that the middleware is given to close; it normally takes under one


def lateral_controller() -> int:
    return run('lateral.LateralNode')


def longitudinal_controller() -> int:
    return run('longitudinal.LongitudinalNode')


def tracker() -> int:
    return run('lateral.LateralNode', 'longitudinal.LongitudinalNode')


def observer() -> int:
    return run('observer.ObserverNode')


def simulator() -> int:
    return run('simulator.SimulatorNode')


def path_publisher() -> int:
    return run('path_publisher.PathPublisher')


def path_recorder() -> int:
    return run('path_recorder.PathRecorder')


def follow_path_server() -> int:
    return run('follow_path_server.FollowPathServer')


def watchdog() -> int:
    return run('watchdog.Watchdog')


def run(*classes: str) -> int:
    """Run nodes until a signal, a failure or the end of the parent, and then until each has wound down.

    `ros2 launch` and `ros2 run` do not pass a SIGTERM on, and an orphan would drive on unattended.
    """
    parent = os.getppid()
    if (launcher := os.environ.get(LAUNCHER)) and not os.path.exists(f'/proc/{launcher}'):
        return 0  # it ended while this process was starting
    # BLAS reads this as numpy loads. Its worker threads would spin on every core, for no gain.
    os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')
    # A process that is killed while it writes to Fast DDS's shared memory leaves the reader locked, and
    # the base would then not hear the other node brake.
    os.environ.setdefault('FASTDDS_BUILTIN_TRANSPORTS', 'UDPv4')
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        kinds = [
            getattr(import_module(f'{__package__}.{module}'), name)
            for module, name in (each.split('.') for each in classes)
        ]
    except ModuleNotFoundError as error:
        print(
            f'this node needs {error.name}; is ROS 2 sourced, and is that package installed?',
            file=sys.stderr,
        )
        return 2
    # rclpy's own handlers would close the context before a stop could be sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    nodes: list[Program] = []
    try:
        nodes.extend(kind() for kind in kinds)
        gc.freeze()  # so that collections need not walk everything that was imported
        _spin(nodes, signals, parent)
    except InputError as error:
        rclpy.logging.get_logger('path_tracker').fatal(str(error))
        return 2
    finally:
        for node in nodes:
            node.finish()
        signal.alarm(TEARDOWN)  # Fast DDS can deadlock as it closes, and no Python runs then
        for node in nodes:
            node.destroy_node()
        rclpy.shutdown()
    return int(any(node.failed for node in nodes))


def _spin(nodes: list[Program], signals: list[int], parent: int) -> None:
    executor = nodes[0].executor_kind()
    for node in nodes:
        executor.add_node(node)
    while True:
        if signals or os.getppid() != parent or any(node.failed for node in nodes):
            for node in nodes:
                node.close()
        wait = min(node.attend() for node in nodes)
        if all(node.finished() for node in nodes):
            return
        try:
            for node in nodes:
                node.survey()
            executor.spin_once(timeout_sec=max(wait, 0.0))
        except Exception as error:  # wind down first, since the vehicle may be moving
            nodes[0].get_logger().fatal(f'stopping after an unexpected error: {error!r}', once=True)
            nodes[0].failed = True
