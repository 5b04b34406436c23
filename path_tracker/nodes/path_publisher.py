"""Latch a path file as a Path."""

from __future__ import annotations

from dataclasses import dataclass

from nav_msgs.msg import Path

from path_tracker.errors import InputError
from path_tracker.formats.files import frame_for, load_path
from path_tracker.formats.meaning import GEOGRAPHIC
from path_tracker.formats.ros.paths import to_message
from path_tracker.nodes import topics
from path_tracker.nodes.base import Program, stamp
from path_tracker.nodes.parameter_server import ParameterServer
from path_tracker.parameters.schema import option


@dataclass(frozen=True)
class Source:
    file: str = option('', 'The path file, or a bundled track. Setting it again publishes anew.')
    frame_id: str = option(
        '', 'The frame that its positions are in: the one that it names, or map.'
    )
    columns: str = option('', "The file's columns in order, such as x,y,_,speed.")
    speed_unit: str = option('', 'm/s, km/h or mph, where the file does not say.')
    origin: str = option(
        '', 'LATITUDE,LONGITUDE of the origin of that frame, or first for the first point.'
    )
    topic: str = option('', "A bag's path, or its odometry for the line that was driven.")


class PathPublisher(Program):
    def __init__(self) -> None:
        super().__init__('path_publisher')
        self._publisher = topics.publisher(self, Path, 'path', topics.LATCHED)
        self._publish(ParameterServer(self, Source, self._publish).values)

    def _publish(self, source: Source) -> None:
        if not source.file:
            raise InputError('the parameter file is required')
        path = load_path(
            source.file, source.columns, source.speed_unit, source.origin or None, source.topic
        )
        frame = frame_for(path, source.frame_id)
        if not source.origin and any(note.startswith(GEOGRAPHIC) for note in path.notes):
            raise InputError(
                f'{source.file} holds latitude and longitude: set origin to the LATITUDE,LONGITUDE '
                f'of the origin of {frame}, or to first if that is the first point'
            )
        for note in path.notes:
            self.get_logger().warning(note)
        self._publisher.publish(to_message(path, stamp(self.seconds()), frame))
        self.get_logger().info(f'published {len(path)} points from {source.file} in {frame}')
