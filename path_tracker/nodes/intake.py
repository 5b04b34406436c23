"""Make routes from messages, in a thread, so that a long path does not hold up control."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor

from rclpy.node import Node

from path_tracker.errors import InputError
from path_tracker.formats.ros import wire
from path_tracker.formats.ros.paths import to_path
from path_tracker.formats.ros.poses import moved
from path_tracker.nodes.transforms import Transforms
from path_tracker.parameters import Parameters
from path_tracker.supervision.link import Anchor
from path_tracker.supervision.longitudinal_side import Arrival, LongitudinalSide
from path_tracker.supervision.navigator import Navigator

OLDEST = 0.5  # s; an older pose does not say where the vehicle is


def prepare(
    data: bytes, anchor: Anchor | None, navigator: Navigator, parameters: Parameters
) -> Arrival:
    stamp = ''
    try:
        poses = wire.read_path(data)
        stamp = '{}.{:09}'.format(*poses.stamp)
        path, frame = to_path(poses, parameters.path.speed_from_z), poses.frame_id.lstrip('/')
        if anchor and len(path):
            path, frame = moved(path, anchor.pose), anchor.frame
        route = navigator.prepare(path, parameters)
    except InputError as error:
        return Arrival(error, None, stamp)
    return Arrival(route, frame if len(path) else None, stamp)


class Intake:
    """Works on one path at a time. Of those that come meanwhile, the side keeps the newest."""

    def __init__(self, node: Node, side: LongitudinalSide) -> None:
        self._side, self._pool = side, ThreadPoolExecutor(1)
        self._transforms = Transforms(node, only_static=True)
        self._work: Future[Arrival] | None = None
        self.odometry: bytes | None = None  # the newest
        self._unplaced = False  # the newest path may have to be anchored, once there is odometry

    def note_path(self) -> None:
        self._side.note_path()
        self._unplaced = True

    def attend(self, now: float) -> None:
        side = self._side
        if self._work and self._work.done():
            work, self._work = self._work, None
            side.arrive(work.result())
        if self._unplaced and self.odometry and side.has_recalled:
            self._unplaced = False
            self._place(self.odometry, now)
        if not self._unplaced and (data := side.start_preparing(now)):
            navigator = side.navigator
            self._work = self._pool.submit(
                prepare, data, side.anchor, navigator, navigator.parameters
            )

    def _place(self, odometry: bytes, now: float) -> None:
        """Anchor a path in a frame on the vehicle. One from before a restart keeps its old anchor."""
        side, shared = self._side, self._side.shared
        is_old = shared.offered or shared.was_latched
        if not shared.path or (is_old and side.anchor and side.anchor.path == shared.path_name):
            return
        known = not shared.offered  # where the vehicle was when the path came
        try:
            frame, reading = wire.read_path_head(shared.path)[0], wire.read_odometry(odometry)
        except InputError:
            frame, pose = '', None
        else:
            pose = self._transforms.static.on_vehicle(frame.lstrip('/'), reading)
            frame = reading.frame_id.lstrip('/')
            known &= not reading.stamp or now - reading.stamp < OLDEST
        side.anchor = Anchor(shared.path_name, frame, pose if known else ()) if pose else None

    def check(self, parameters: Parameters) -> None:
        """Refuse parameters under which the present path cannot be driven."""
        side = self._side
        if side.shared.path and side.navigator.mission.route:
            route = prepare(side.shared.path, side.anchor, side.navigator, parameters).route
            if isinstance(route, InputError):
                raise route
