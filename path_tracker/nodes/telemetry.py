"""Progress, diagnostics, topics for plotting, and shapes for RViz. Each is built only if it is heard."""

from __future__ import annotations

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Float64, String

from path_tracker.formats.calibration import to_text
from path_tracker.formats.ros import wire
from path_tracker.messages import Command, Estimates, Milestone, Plan, Status
from path_tracker.nodes import topics
from path_tracker.nodes.base import stamp
from path_tracker.nodes.keeper import Keeper
from path_tracker.nodes.status import stamped
from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.presets import to_yaml
from path_tracker.supervision.pilot import Pilot

PLAIN = ('lateral_error', 'heading_error', 'speed', 'speed_limit', 'distance_to_goal')
SLOW, SHAPES = 0.5, 0.1  # s between messages


def estimate_values(estimates: Estimates) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, (value, deviation) in estimates.items():
        values[name], values[f'{name}.std'] = f'{value:.5g}', f'{deviation:.2g}'
    return values


class Announcer:
    """Latches the parameters, so that a bag says what vehicle it is of."""

    def __init__(self, node: Node, parameters: Parameters) -> None:
        self._publisher = topics.publisher(node, String, 'tracking/parameters', topics.LATCHED)
        self.announce(parameters)

    def announce(self, parameters: Parameters) -> None:
        self._publisher.publish(String(data=to_yaml(schema.flatten(parameters))))


class Telemetry:
    def __init__(self, node: Node, keeper: Keeper) -> None:
        self._node, self._keeper = node, keeper
        kinds = {
            **dict.fromkeys(PLAIN, Float64),
            'smoothed_path': Path,
            'prediction': Path,
            'lookahead': PointStamped,
            'learned': String,
        }
        self._all = {
            name: topics.publisher(node, kind, f'tracking/{name}') for name, kind in kinds.items()
        }
        self._all['diagnostics'] = topics.publisher(node, DiagnosticArray, '/diagnostics')
        self._all['progress'] = topics.publisher(node, DiagnosticArray, 'progress')
        self._heard = self._all
        self._told: tuple[float, Status | None] = 0.0, None  # the last progress: when, and what
        self._slow_at = self._shapes_at = self._slowest_step = 0.0

    def show(self, pilot: Pilot, plan: Plan, command: Command, frame: str, seconds: float) -> None:
        wall, self._slowest_step = time.monotonic(), max(self._slowest_step, seconds)
        slow = wall > self._slow_at + SLOW
        if slow:
            self._slow_at = wall
            self._heard = {
                name: each for name, each in self._all.items() if each.get_subscription_count()
            }
        if not self._heard:
            return
        values = dict(
            zip(
                PLAIN,
                (
                    command.lateral_error,
                    command.heading_error,
                    pilot.estimator.motion.speed,
                    plan.speed_limit,
                    command.remaining,
                ),
                strict=True,
            )
        )
        for name in self._heard.keys() & values.keys():
            self._heard[name].publish(Float64(data=float(values[name])))
        if slow:
            self._summarise(
                pilot,
                command,
                {**values, 'step_time': seconds, 'slowest_step_time': self._slowest_step},
            )
            self._slowest_step = 0.0
        if slow or wall > self._shapes_at + SHAPES:
            self._shapes_at = wall
            self._draw(pilot, plan, frame, slow)

    def show_progress(self, command: Command, at: float, path_stamp: str) -> None:
        """`at` is the time of the pose that the progress was worked out from."""
        publisher, wall = self._heard.get('progress'), time.monotonic()
        if (
            not publisher
            or at < 0
            or (wall < self._told[0] + SHAPES and command.status is self._told[1])
        ):
            return
        self._told = wall, command.status
        figures = {name: getattr(command, name) for name in Milestone._fields}
        values: dict[str, object] = {
            name: '' if value is None else round(value, 3) for name, value in figures.items()
        }
        self._publish_status(publisher, command, {**values, 'path_stamp': path_stamp}, at)

    def _publish_status(
        self, publisher: Publisher, command: Command, values: dict[str, object], at: float
    ) -> None:
        publisher.publish(stamped(self._node.get_namespace(), command, values, at))

    def _summarise(self, pilot: Pilot, command: Command, figures: dict[str, float]) -> None:
        estimates, learning = pilot.estimator.estimates(), pilot.estimator.learning
        if learned := self._heard.get('learned'):
            learned.publish(String(data=to_text(estimates, pilot.parameters.vehicle)))
        if diagnostics := self._heard.get('diagnostics'):
            values: dict[str, object] = {name: f'{value:.6g}' for name, value in figures.items()}
            values.update(
                law=pilot.parameters.lateral.controller,
                failed_solves=pilot.lateral.steering.failures,
                obeys_commands=learning.steering.obeys and learning.drive.obeys,
                steering_obeys=learning.steering.obeys,
                drive_obeys=learning.drive.obeys,
            )
            values |= {'calibration': self._keeper.state, **estimate_values(estimates)}
            self._publish_status(diagnostics, command, values, pilot.clock.now)

    def _draw(self, pilot: Pilot, plan: Plan, frame: str, slow: bool) -> None:
        now = stamp(pilot.clock.now)
        if slow and plan.track and (smoothed := self._heard.get('smoothed_path')):
            leg = plan.track.leg
            yaw = leg.heading + (np.pi if plan.track.gear < 0 else 0.0)
            smoothed.publish(
                wire.write_path(wire.Poses(now, frame, wire.planar_poses(leg.table[:2].T, yaw)))
            )
        if not (
            self._heard.keys() & {'lookahead', 'prediction'}
            and (outlook := pilot.lateral.steering.outlook())
        ):
            return
        if lookahead := self._heard.get('lookahead'):
            point = PointStamped()
            (point.header.stamp.sec, point.header.stamp.nanosec), point.header.frame_id = now, frame
            point.point.x, point.point.y = outlook[0]
            lookahead.publish(point)
        if prediction := self._heard.get('prediction'):
            poses = np.array(outlook[1])
            prediction.publish(
                wire.write_path(
                    wire.Poses(now, frame, wire.planar_poses(poses[:, :2], poses[:, 2]))
                )
            )
