"""What a column's name says: the quantity, and the unit if it states one."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

QUANTITIES = {
    'x': ('x', 'tx', 'east', 'easting'),
    'y': ('y', 'ty', 'north', 'northing'),
    'lat': ('lat', 'latitude'),
    'lon': ('lon', 'long', 'lng', 'longitude'),
    'yaw': ('yaw', 'psi', 'theta', 'heading'),
    'speed': ('speed', 'velocity', 'vel', 'v', 'vx', 'speedlimit', ''),
    'vy': ('vy',),
    'hold': ('hold', 'holdtime'),
    **{part: (part,) for part in ('qx', 'qy', 'qz', 'qw')},
}
SPEED_UNITS = {
    'mps': 1.0,
    'ms': 1.0,
    'kmh': 1 / 3.6,
    'kmhr': 1 / 3.6,
    'kph': 1 / 3.6,
    'kmph': 1 / 3.6,
    'mph': 0.44704,
}
_LENGTHS = {
    'm': 1.0,
    'metres': 1.0,
    'meters': 1.0,
    'cm': 0.01,
    'mm': 0.001,
    'km': 1000.0,
    'ft': 0.3048,
}
_DEGREES = {'deg': 1.0, 'degrees': 1.0}
UNITS = {
    'x': _LENGTHS,
    'y': _LENGTHS,
    'lat': _DEGREES,
    'lon': _DEGREES,
    'speed': SPEED_UNITS,
    'vy': SPEED_UNITS,
    'hold': {'s': 1.0, 'sec': 1.0, 'seconds': 1.0, 'ms': 0.001, 'min': 60.0},
    'yaw': {'rad': 1.0, 'radians': 1.0, 'deg': math.pi / 180, 'degrees': math.pi / 180},
}
_FILLERS = ('field', 'pose', 'position', 'pos', 'utm', 'ref', 'target', 'gps')


class Column(NamedTuple):
    number: int  # counted from zero
    name: str
    scale: float | None  # to SI units; None if the name states no unit


def letters(text: str) -> str:
    return ''.join(
        word
        for word in re.findall(r'[a-z]+|\d+', text.lower().replace('°', ' deg'))
        if word not in _FILLERS
    )


def recognise(names: list[str]) -> dict[str, Column]:
    """Return the first column for each quantity. Case, brackets and punctuation do not matter."""
    found: dict[str, Column] = {}
    for number, name in enumerate(names):
        word = letters(name)
        for quantity, stems in QUANTITIES.items():
            for stem in stems:
                unit = word.removeprefix(stem)
                if (
                    word
                    and word != 'ms'
                    and word.startswith(stem)
                    and (not unit or unit in UNITS.get(quantity, ()))
                ):
                    scale = UNITS[quantity][unit] if unit else None
                    if scale and quantity in found and letters(found[quantity].name)[:2] == 'vx':
                        del found[quantity]  # it is only a part of the speed
                    found.setdefault(quantity, Column(number, ' '.join(name.split()), scale))
    return found


def near_misses(names: list[str], found: dict[str, Column]) -> list[str]:
    """Return the names that speak of a speed or a hold, where no column was taken for that."""
    return [
        ' '.join(name.split())
        for quantity in ('speed', 'hold')
        for name in names
        if quantity not in found and re.search(rf'(?<![a-z]){quantity}', name.lower())
    ]


def position(columns: dict[str, Column]) -> tuple[str, str] | None:
    """Return the two quantities that give the position, if both are there."""
    return next(
        (pair for pair in (('x', 'y'), ('lon', 'lat')) if all(each in columns for each in pair)),
        None,
    )
