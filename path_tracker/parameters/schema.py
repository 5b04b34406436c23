"""Turn dataclass fields into checked parameters with dotted names."""

from __future__ import annotations

import difflib
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache, reduce
from typing import Any, TypeVar, get_type_hints

from path_tracker.errors import InputError

AUTO = 'auto'  # how users spell None: work the value out
BLANK = 'none'  # and no text, because Humble's `ros2 param load` fails on an empty string
REQUIRED = 'required'

Root = TypeVar('Root')


@dataclass(frozen=True)
class Definition:
    """All that is known of one parameter."""

    default: Any
    advice: str
    unit: str = ''
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    live: bool = True  # otherwise a node reads it only at start

    @property
    def learned(self) -> bool:
        return self.advice.endswith('Learned.')

    @property
    def is_text(self) -> bool:
        return self.allowed == 'text'

    @property
    def allowed(self) -> str:
        if self.bounds:
            span = f'{self.bounds[0]:g} to {self.bounds[1]:g} {self.unit}'.rstrip()
            return f'{span}, or {AUTO}' if self.default == AUTO else span
        if isinstance(self.default, bool):
            return 'true or false'
        return ', '.join(self.choices) or 'text'

    def check(self, name: str, value: Any) -> Any:
        """Return the value in its stored form, or say why it is refused."""
        if not self.bounds:
            if isinstance(value, type(self.default)) and (
                not self.choices or value in self.choices
            ):
                return '' if self.is_text and value == BLANK else value
        elif isinstance(value, numbers.Real) and not isinstance(value, bool):
            if self.bounds[0] <= float(value) <= self.bounds[1]:
                return float(value)
        elif self.default == AUTO and (value is None or str(value) == AUTO):
            return None
        raise InputError(f'{name} cannot be {value!r}: it takes {self.allowed}')


def number(
    default: float | str, low: float, high: float, unit: str, advice: str, live: bool = True
) -> Any:
    return field(metadata={Definition: Definition(default, advice, unit, (low, high), live=live)})


def option(
    default: bool | str, advice: str, choices: tuple[str, ...] = (), live: bool = True
) -> Any:
    return field(metadata={Definition: Definition(default, advice, choices=choices, live=live)})


@cache
def _groups(root: type) -> dict[str, type]:
    return {
        name: kind
        for name, kind in get_type_hints(root).items()
        if isinstance(kind, type) and is_dataclass(kind)
    }


@cache
def definitions(root: type) -> dict[str, Definition]:
    """Return every parameter under a dataclass, by dotted name."""
    found = {}
    for member in fields(root):
        if group := _groups(root).get(member.name):
            found.update(
                {f'{member.name}.{name}': each for name, each in definitions(group).items()}
            )
        else:
            found[member.name] = member.metadata[Definition]
    return found


def unknown(name: str, known: Iterable[str]) -> InputError:
    match = nearest(name, known, cutoff=0.0)
    return InputError(f'there is no parameter {name}; the nearest is {match}')


def nearest(name: str, known: Iterable[str], cutoff: float) -> str | None:
    """Return the known name most like this one; a name that lacks only its group matches too."""
    names = list(known)
    matches = [each for each in names if each.endswith(f'.{name}')]
    return next(iter(matches or difflib.get_close_matches(name, names, 1, cutoff)), None)


def select(root: type, values: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Split a whole stack's values into ours and the names of others. A near miss is an error."""
    known = definitions(root)
    foreign = [name for name in values if name not in known]
    for name in foreign:
        if name.partition('.')[0] in _groups(root) or nearest(name, known, cutoff=0.8):
            raise unknown(name, known)
    return {name: value for name, value in values.items() if name in known}, foreign


def build(root: type[Root], values: Mapping[str, Any]) -> Root:
    """Check values given by dotted name, fill in the defaults, and return one frozen snapshot."""
    kind: type = root
    known = definitions(kind)
    for name in values:
        if name not in known:
            raise unknown(str(name), known)
    for name, definition in known.items():
        if definition.default == REQUIRED and name not in values:
            raise InputError(f'{name} is required ({definition.allowed})')
    checked = {
        name: each.check(name, values.get(name, each.default)) for name, each in known.items()
    }
    snapshot: Root = _assemble(root, checked, '')
    return snapshot


def _assemble(root: type, values: Mapping[str, Any], prefix: str) -> Any:
    groups = _groups(root)
    return root(
        **{
            each.name: _assemble(groups[each.name], values, f'{prefix}{each.name}.')
            if each.name in groups
            else values[prefix + each.name]
            for each in fields(root)
        }
    )


def flatten(snapshot: Any) -> dict[str, Any]:
    """Return a snapshot's values by dotted name, as `build` takes them."""
    kind: type = type(snapshot)
    values = {name: reduce(getattr, name.split('.'), snapshot) for name in definitions(kind)}
    return {
        name: AUTO if value is None else BLANK if value == '' else value
        for name, value in values.items()
    }


def updated(snapshot: Root, changes: Mapping[str, Any]) -> Root:
    return build(type(snapshot), {**flatten(snapshot), **changes})
