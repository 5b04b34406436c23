"""GeoJSON."""

from __future__ import annotations

import re
from typing import Any

from path_tracker.errors import InputError
from path_tracker.formats.shapes import Position, Shapes
from path_tracker.formats.table import Table

WGS_84 = re.compile(r'CRS:?84|4326|4979')


def read_geojson(root: dict[str, Any]) -> Table:
    if root.get('crs') and not WGS_84.search(str(root['crs'])):
        raise InputError('its `crs` is not longitude and latitude; export it as WGS 84')
    shapes = Shapes()
    _collect(root, shapes)
    return shapes.table()


def _collect(item: dict[str, Any], shapes: Shapes) -> None:
    kind, coordinates = item['type'], item.get('coordinates', [])
    for part in (*item.get('features', ()), *item.get('geometries', ()), item.get('geometry')):
        if part:
            _collect(part, shapes)
    for each in coordinates if kind.startswith('Multi') else [coordinates]:
        if kind.endswith('Point'):
            shapes.points += _positions([each])
        elif kind.endswith('LineString'):
            shapes.lines.append(_positions(each))
        elif kind.endswith('Polygon'):
            shapes.outlines += map(_positions, each)


def _positions(items: list[Any]) -> list[Position]:
    if not (isinstance(items, list) and all(isinstance(each, list) for each in items)):
        raise TypeError
    return items
