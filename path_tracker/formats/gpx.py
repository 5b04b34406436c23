"""GPX: the track points, or failing that the route points, or the waypoints."""

from __future__ import annotations

from path_tracker.formats.markup import walk
from path_tracker.formats.table import Table
from path_tracker.path.waypoints import check_size


def read_gpx(data: bytes) -> Table:
    kinds: dict[str, list[tuple[int, tuple[str, str]]]] = {'trkpt': [], 'rtept': [], 'wpt': []}

    def visit(tags: list[str], attributes: dict[str, str], text: str, line: int) -> None:
        if (rows := kinds.get(tags[-1])) is not None:
            rows.append((line, (attributes.get('lat', ''), attributes.get('lon', ''))))
            check_size(len(rows))

    walk(data, 'GPX', visit)
    return Table(['lat', 'lon'], next(filter(None, kinds.values()), []), [])
