"""KML, as Google Earth saves it."""

from __future__ import annotations

import re

from path_tracker.formats.markup import walk
from path_tracker.formats.shapes import Position, Shapes
from path_tracker.formats.table import Table
from path_tracker.path.waypoints import check_size

TUPLE = re.compile(r'[^\s,]+(?:\s*,\s*[^\s,]+){0,2}')  # some writers put spaces after the commas


def read_kml(data: bytes) -> Table:
    shapes, count = Shapes(), 0
    track: list[Position] = []

    def visit(tags: list[str], attributes: dict[str, str], text: str, line: int) -> None:
        nonlocal count, track
        if tags[-1] == 'coord':
            track.append(text.split(None, 2)[:2])
            check_size(count := count + 1)
        elif tags[-1] == 'Track':
            shapes.lines.append(track)
            track = []
        elif tags[-1] == 'coordinates':
            positions: list[Position] = []
            for found in TUPLE.finditer(text):
                positions.append(found[0].split(',')[:2])
                check_size(count := count + 1)
            if 'LineString' in tags:
                shapes.lines.append(positions)
            elif 'Point' in tags:
                shapes.points += positions
            elif 'LinearRing' in tags:
                shapes.outlines.append(positions)

    walk(data, 'KML', visit)
    return shapes.table()
