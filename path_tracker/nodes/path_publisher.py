"""Latch a path file as a Path, with its speed limits in position.z."""

from __future__ import annotations

from dataclasses import dataclass

from nav_msgs.msg import Path

from path_tracker.errors import InputError
from path_tracker.nodes import topics, wire
from path_tracker.nodes.base import Program, stamp
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.parameters.schema import option
from path_tracker.formats.files import GEOGRAPHIC, load_path


@dataclass(frozen=True)
class Source:
    file: str = option('', 'The path file, or a bundled track. Setting it again publishes anew.')
    frame_id: str = option('map', 'The frame that its positions are in.')
    columns: str = option('', "The file's columns in order, such as x,y,_,speed.")
    speed_unit: str = option('', 'm/s, km/h or mph, where the file does not say.')
    origin: str = option(
        '', 'LATITUDE,LONGITUDE of the origin of that frame, or first for the first point.'
    )


class PathPublisher(Program):
    def __init__(self) -> None:
        super().__init__('path_publisher')
        self._publisher = topics.publisher(self, Path, 'path', topics.LATCHED)
        self._publish(ParameterServer(self, Source, self._publish).values)

    def _publish(self, source: Source) -> None:
        if not source.file:
            raise InputError('the parameter file is required')
        path = load_path(source.file, source.columns, source.speed_unit, source.origin or None)
        if not source.origin and any(note.startswith(GEOGRAPHIC) for note in path.notes):
            raise InputError(
                f'{source.file} holds latitude and longitude: set origin to the LATITUDE,LONGITUDE '
                f'of the origin of {source.frame_id}, or to first if that is the first point'
            )
        for note in path.notes:
            self.get_logger().warning(note)
        table = wire.planar_poses(
            path.xy,
            0.0 if path.yaw is None else path.yaw,
            0.0 if path.speed is None else path.speed,
        )
        self._publisher.publish(
            wire.write_path(wire.Poses(stamp(self.seconds()), source.frame_id, table))
        )
        self.get_logger().info(f'published {len(path)} points from {source.file}')
