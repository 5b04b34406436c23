"""Choose the path among the shapes on a map, as KML and GeoJSON hold them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

from path_tracker.errors import InputError
from path_tracker.formats.table import Table, text_of, to_number
from path_tracker.path.waypoints import check_size

Position = Sequence[Any]  # longitude, latitude
MEETING = 1e-6  # degrees, or about 0.1 m, within which one line carries on from another


@dataclass
class Shapes:
    lines: list[list[Position]] = field(default_factory=list)
    points: list[Position] = field(default_factory=list)
    outlines: list[list[Position]] = field(default_factory=list)

    def table(self) -> Table:
        """Take the lines, or failing that the points in their order, or the outline of an area."""
        lines = [each for each in self.lines if each]
        chosen = lines or (
            [self.points] if len(self.points) > 1 else self.outlines or [self.points]
        )
        check_size(sum(map(len, chosen)))
        if not all(one and other and _meet(one[-1], other[0]) for one, other in pairwise(chosen)):
            raise InputError(
                f'it holds {len(chosen):,} lines that do not join end to start; keep the one to drive'
            )
        spare = len(lines) + len(self.points) + len(self.outlines)
        spare -= len(self.points) if chosen[0] is self.points else len(chosen)
        notes = [f'left out {spare:,} other shape{"s" * (spare > 1)}'] if spare else []
        return Table(['lon', 'lat'], enumerate(chain(*chosen), 1), notes, 'point')


def _meet(one: Position, other: Position) -> bool:
    pairs = zip(one[:2], other[:2], strict=False)
    return all(abs(to_number(text_of(a)) - to_number(text_of(b))) < MEETING for a, b in pairs)
