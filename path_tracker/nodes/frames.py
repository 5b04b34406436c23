"""Turn odometry of any point, in any frame, into a state in the path's frame."""

from __future__ import annotations

import math
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from path_tracker.faults import Fault, Stop
from path_tracker.formats.ros.poses import Pose, stated_mount, to_pose, to_state
from path_tracker.formats.ros.wire import Reading
from path_tracker.messages import State
from path_tracker.numerics import clamp
from path_tracker.parameters.wiring import Odometry


class Frames:
    """Looks up both transforms on every reading. It listens to TF only once it needs to."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._buffer: Any = None
        self.correction: Pose | None = None
        self.mount: Pose | None = None
        self.stop: Stop | None = None
        self._stamp, self._changed_at, self._period = 0.0, -math.inf, 1.0

    def state(self, reading: Reading, target: str, settings: Odometry, now: float) -> State | None:
        """Return None if a transform is missing. A stale one is still used, but sets `stop`."""
        source, child = reading.frame_id.lstrip('/'), reading.child_frame_id.lstrip('/')
        base = settings.base_frame.lstrip('/')
        self.stop = self.correction = None
        self.mount = stated_mount(settings)
        try:
            if base and base != child:
                self.mount, _ = self._look_up(child, base)
            if source and target and source != target:
                self.correction, stamp = self._look_up(target, source)
                if stamp and self._is_stale(stamp, settings, now):  # a static one has no stamp
                    self.stop = Fault.TRANSFORM_STALE.stop(source, target)
        except LookupError as error:
            self.stop = Fault.NO_TRANSFORM.stop(*error.args)
            return None
        return to_state(reading, self.correction, self.mount)

    def _is_stale(self, stamp: float, settings: Odometry, now: float) -> bool:
        """Localisers date their transforms ahead or behind, so judge by when the stamp last changed."""
        if stamp != self._stamp or now < self._changed_at:
            if 0 < now - self._changed_at < 2.5:
                self._period += 0.3 * (now - self._changed_at - self._period)
            self._stamp, self._changed_at = stamp, now
        timeout = settings.transform_timeout or clamp(2.5 * self._period, 0.2, 2.5)
        return now - self._changed_at > timeout or now - stamp > timeout + 1

    def _look_up(self, target: str, source: str) -> tuple[Pose, float]:
        from tf2_ros import Buffer, TransformException, TransformListener  # slow to load

        if self._buffer is None:
            self._buffer = Buffer()
            self._listener = TransformListener(self._buffer, self._node)
        try:
            found = self._buffer.lookup_transform_core(target, source, Time())
        except TransformException:
            raise LookupError(source, target or 'the unnamed child frame') from None
        return to_pose(found.transform), found.header.stamp.sec + found.header.stamp.nanosec * 1e-9

    def clear(self) -> None:
        """Forget transforms from before the clock was reset."""
        if self._buffer is not None:
            self._buffer.clear()
