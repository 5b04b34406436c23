"""Turn odometry of any point, in any frame, into a state in the path's frame."""

from __future__ import annotations

import math
import time
from functools import cached_property

from rclpy.node import Node

from path_tracker.estimation.freshness import Freshness
from path_tracker.faults import Fault, Stop
from path_tracker.formats.ros.poses import Pose, stated_mount, to_state
from path_tracker.formats.ros.wire import Reading
from path_tracker.messages import State
from path_tracker.nodes.transforms import Transforms
from path_tracker.parameters.wiring import Odometry

UNHEARD = Stop('waiting for a transform')


class Frames:
    """Looks up both transforms on every reading. It listens to TF only once it needs to."""

    def __init__(self, node: Node) -> None:
        self._node, self._freshness = node, Freshness()
        self._up_since = math.inf  # the monotonic time of the first reading
        self.correction: Pose | None = None
        self.mount: Pose | None = None
        self.stop: Stop | None = None
        # The frames of the last correction, and of the last that was seen to change.
        self._joined = self._moved = '', ''
        self.corrected: bool | None = False  # as Covariance.corrected

    @cached_property
    def transforms(self) -> Transforms:
        return Transforms(self._node, self._up_since)

    def state(self, reading: Reading, target: str, settings: Odometry, now: float) -> State | None:
        """Return None if a transform is missing. A stale one is still used, but sets `stop`."""
        self._up_since = min(self._up_since, time.monotonic())
        source, child = reading.frame_id.lstrip('/'), reading.child_frame_id.lstrip('/')
        base, reported = settings.base_frame.lstrip('/'), reading.position_variance > 0
        before, self.stop, self.correction = self.correction, None, None
        self.mount = stated_mount(settings)
        self.corrected = reported and not target and self.transforms.is_localised(source)
        try:
            if base and base != child:
                self.mount, _ = self.transforms.look_up(child, base)
            if source and target and source != target:
                self.correction, stamp = self.transforms.look_up(target, source)
                moved = before is not None and before != self.correction
                self.corrected = self._is_localiser((source, target), moved) and bool(stamp)
                if stamp and self._freshness.is_stale(stamp, now, settings.transform_timeout):
                    self.stop = Fault.TRANSFORM_STALE.stop(source, target)
        except LookupError as error:
            is_early = self.transforms.is_discovering
            self.stop = UNHEARD if is_early else Fault.NO_TRANSFORM.stop(*error.args)
            return None
        return to_state(reading, self.correction, self.mount)

    def _is_localiser(self, frames: tuple[str, str], moved: bool) -> bool:
        """REP 105 names dead reckoning odom. A fixed transform from elsewhere corrects nothing."""
        if moved and self._joined == frames:
            self._moved = frames
        self._joined = frames
        return 'odom' in frames[0] or self._moved == frames

    def restart_clock(self) -> None:
        if 'transforms' in vars(self):
            self.transforms.restart_clock()
