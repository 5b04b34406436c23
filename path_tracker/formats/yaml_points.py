"""A list of points in YAML, which `ros2 topic echo` of a Path is too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

from path_tracker.errors import InputError, Unsupported
from path_tracker.formats.table import MAX_COLUMNS, SHOWN, Table, text_of
from path_tracker.path.waypoints import check_size

LISTS = ('waypoints', 'points', 'path', 'poses')
MAX_VALUES = 4_000_000  # an alias counts as all that it stands for
LONG = 64  # characters of a value that count as one more
MAX_DEPTH = 32  # the parser's own recursion would crash on a deep one


class _Mapping(dict[str, Any]):
    __slots__ = ('line',)
    line: int


class _List(list[Any]):
    __slots__ = ('line',)
    line: int


def read_yaml(data: bytes) -> Table:
    try:
        documents = [each for each in _documents(data) if each]
    except yaml.YAMLError as error:
        raise InputError(' '.join(str(error).split())) from None
    root = documents[-1] if documents else None
    if not isinstance(points := _points_in(root), _List):
        raise Unsupported('found no list of points under `waypoints`, `points`, `path` or `poses`')
    if len(documents) > 1 and not _is_message(root):
        raise InputError(f'it holds {len(documents)} YAML documents; keep the one to drive')
    notes = [f'took the last of its {len(documents)} messages'] if len(documents) > 1 else []
    check_size(len(points))
    if points[-1:] == ['...']:
        raise InputError('`ros2 topic echo` has cut the path short; echo it with --full-length')
    rows = [_flattened(point, points.line) for point in points]
    if _is_message(root) and rows and 'qw' in rows[0] and 'qw' not in rows[-1]:
        raise InputError('its last pose is cut off; echo the path with --once')
    names: dict[str, None] = {}
    for row in rows:
        if isinstance(row, dict):
            names.update(dict.fromkeys(row))
        if max(len(names), len(row)) > MAX_COLUMNS:
            raise InputError(f'line {row.line}: the points have over {MAX_COLUMNS} different keys')
    header = root.get('header') if isinstance(root, dict) else None
    frame = text_of(header.get('frame_id', '')) if isinstance(header, dict) else ''
    cells = (
        (row.line, [row.get(name, '') for name in names] if isinstance(row, dict) else row)
        for row in rows
    )
    return Table(list(names), cells, notes, frame=frame)


def _is_message(root: object) -> bool:
    return isinstance(root, dict) and 'header' in root and 'poses' in root


def _points_in(root: Any) -> Any:
    if isinstance(root, dict):
        return next((value for key, value in root.items() if key.lower() in LISTS), None)
    return root


def _flattened(point: object, line: int) -> _Mapping | _List:
    """Return a point as it is, or the position and the orientation of a pose side by side."""
    if not isinstance(point, (_Mapping, _List)):
        raise InputError(
            f'line {line}: a point must be a mapping or a list, not {text_of(point)[:SHOWN]!r}'
        )
    pose = point.get('pose', point) if isinstance(point, dict) else None
    if len(point) > MAX_COLUMNS or not isinstance(pose, dict) or 'position' not in pose:
        return point
    flat = _Mapping()
    flat.line = point.line
    for part, prefix, axes in (('position', '', 'xyz'), ('orientation', 'q', 'xyzw')):
        if isinstance(values := pose.get(part), dict):
            flat.update({prefix + axis: values[axis] for axis in axes if axis in values})
    assert isinstance(point, dict)
    flat.update({key: value for key, value in (pose | point).items() if isinstance(value, str)})
    return flat


def _mapping(items: list[Any]) -> _Mapping:
    mapping = _Mapping(zip(map(text_of, items[::2]), items[1::2], strict=True))
    merged = mapping.pop('<<', [])
    for each in merged if isinstance(merged, list) else [merged]:
        if isinstance(each, dict):
            mapping.update({key: each[key] for key in each if key not in mapping})
    return mapping


def _line(event: Any) -> int:
    line: int = event.start_mark.line + 1
    return line


def _documents(data: bytes) -> Iterator[Any]:
    """Build lists, mappings and strings from the parser's events, within limits that `load` lacks."""
    anchors: dict[str, tuple[Any, int]] = {}  # with the count of values that each stands for
    opened: list[tuple[_List, str | None, int]] = []  # a mapping is a list until it ends
    count = 0
    for event in yaml.parse(data, getattr(yaml, 'CSafeLoader', yaml.SafeLoader)):
        value: Any
        if count > MAX_VALUES or len(opened) > MAX_DEPTH:
            raise InputError(f'YAML may have {MAX_VALUES:,} values, nested {MAX_DEPTH} deep')
        before, count = count, count + 1
        if isinstance(event, yaml.ScalarEvent):
            value, anchor, count = event.value, event.anchor, count + len(event.value) // LONG
            value = '' if value in ('null', '~') else value
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((_List(), event.anchor, before))
            opened[-1][0].line = _line(event)
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            items, anchor, before = opened.pop()
            value = items
            if isinstance(event, yaml.MappingEndEvent):
                value = _mapping(items)
                value.line = items.line
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(f'line {_line(event)}: an alias has no anchor')
            (value, size), anchor = anchors[event.anchor], None
            count += size
        else:
            continue
        if anchor:
            anchors[anchor] = value, count - before
        if opened:
            opened[-1][0].append(value)
        else:
            yield value
