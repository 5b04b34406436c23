"""Open a path file with the reader for its format."""

from __future__ import annotations

import json
import os
import pathlib
import re
from collections.abc import Callable, Sequence

from path_tracker.bundled import find_track
from path_tracker.errors import InputError, Unsupported
from path_tracker.formats import mavlink, recording, tum
from path_tracker.formats.bags.storage import is_bag
from path_tracker.formats.geojson import read_geojson
from path_tracker.formats.gpx import read_gpx
from path_tracker.formats.kml import read_kml
from path_tracker.formats.meaning import Origin, interpret
from path_tracker.formats.npy import read_npy
from path_tracker.formats.table import Table
from path_tracker.formats.text import read_text
from path_tracker.formats.yaml_points import read_yaml
from path_tracker.path.waypoints import Path

SUPPORTED = (
    'CSV or text, YAML, `ros2 topic echo` of a Path, Mission Planner .waypoints, QGroundControl '
    '.plan, GPX, KML, GeoJSON, TUM, .npy and ROS bags'
)
MAX_BYTES = 256 * 2**20
MAX_JSON_BYTES = 16 * 2**20  # the parser needs up to 50 times as much memory
TEXT = ('.csv', '.tsv', '.txt', '.tum', '.waypoints')
ECHO = re.compile(rb'^header:\s+(seq|stamp):', re.MULTILINE)
MARKUP = re.compile(rb'(\xef\xbb\xbf)?\s*(<[?!a-z]|[{[]\s*["{[])')  # it starts as XML or JSON does


def load_path(
    file: str | os.PathLike[str],
    columns: str | Sequence[str] | None = None,
    speed_unit: str | None = None,
    origin: Origin = None,
    topic: str | None = None,
) -> Path:
    """Read a path file, or a bundled track by name.

    `columns` names the columns in order, as in 'x,y,_,speed', in place of any header. `speed_unit`
    is m/s, km/h or mph, for a speed column that does not state one. `origin` is the latitude and
    longitude that become (0, 0), or 'first' for the first point, which is the default. `topic`
    chooses a bag's path or odometry.
    """
    if is_bag(pathlib.Path(file).expanduser()):
        return _load_bag(file, topic, bool(columns or speed_unit))
    if topic:
        raise InputError(f'{file}: a topic was given, but this is not a bag')
    found = find_track(pathlib.Path(file).expanduser())
    named = (columns.split(',') if isinstance(columns, str) else list(columns)) if columns else []
    suffix = found.suffix.lower()
    try:
        with found.open('rb') as stream:
            data = b'' if found.stat().st_size > MAX_BYTES else stream.read(MAX_BYTES + 1)
        _check_bytes(max(found.stat().st_size, len(data)), MAX_BYTES)
        table = (
            READERS[suffix](data)
            if suffix in READERS
            else _read_by_content(data, not named and suffix != '.csv')
        )
        path = interpret(table, named, speed_unit, origin)
        path.check()
    except OSError as error:
        raise InputError(f'{file}: {error.strerror}') from None
    except InputError as error:
        if isinstance(error, Unsupported) or suffix not in (*READERS, *TEXT):
            raise InputError(
                f'{file}: its format is unsupported, or {error}. The formats are {SUPPORTED}'
            ) from None
        raise InputError(f'{file}: {error}') from None
    return path


def _load_bag(file: str | os.PathLike[str], topic: str | None, has_columns: bool) -> Path:
    from path_tracker.formats.bags.paths import read_bag  # slow to load

    try:
        if has_columns:
            raise InputError('a bag has no columns, and its speeds are in m/s')
        path = read_bag(pathlib.Path(file).expanduser(), topic)
        path.check()
    except InputError as error:
        raise InputError(f'{file}: {error}') from None
    return path


def frame_for(path: Path, asked: str) -> str:
    """Return the frame to publish a file's path in. It may not be another than the file names."""
    if asked and path.frame and asked.lstrip('/') != path.frame.lstrip('/'):
        raise InputError(
            f'the path was recorded in the frame {path.frame!r}, so it cannot be replayed in {asked!r}'
        )
    return asked or path.frame or 'map'


def _check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f'it is larger than the limit of {limit >> 20} MiB')


def _read_by_content(data: bytes, may_be_tum: bool) -> Table:
    """Several formats go by the name .txt."""
    if recording.is_recording(data):
        return recording.read_recording(data)
    if mavlink.is_waypoint_list(data):
        return mavlink.read_waypoint_list(read_text(data))
    if ECHO.search(data, 0, 2000):
        return read_yaml(data)
    if MARKUP.match(data, 0, 2000):
        raise Unsupported('it is XML or JSON under the wrong file name')
    table = read_text(data)
    return tum.read_tum(table) if may_be_tum and tum.is_tum(read_text(data)) else table


def _read_json(data: bytes) -> Table:
    _check_bytes(len(data), MAX_JSON_BYTES)
    try:
        root = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f'it is not valid JSON: {error}') from None
    if not isinstance(root, dict) or not ('type' in root or 'mission' in root):
        raise Unsupported('it is JSON, but neither GeoJSON nor a QGroundControl plan')
    kind, read = ('a plan', mavlink.read_plan) if 'mission' in root else ('GeoJSON', read_geojson)
    try:
        return read(root)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        raise InputError(f'a part of it is missing, or is not what {kind} has there') from None


READERS: dict[str, Callable[[bytes], Table]] = {
    '.yaml': read_yaml,
    '.yml': read_yaml,
    '.gpx': read_gpx,
    '.kml': read_kml,
    '.json': _read_json,
    '.geojson': _read_json,
    '.plan': _read_json,
    '.npy': read_npy,
}
