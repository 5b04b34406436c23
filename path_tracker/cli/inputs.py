"""What the subcommands take from their options."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from path_tracker.cli.output import tell
from path_tracker.errors import InputError
from path_tracker.formats.files import load_path
from path_tracker.parameters.presets import load_parameters, parse
from path_tracker.path.waypoints import Path


def read_path(options: Namespace, file: str, topic: str | None) -> Path:
    path = load_path(file, options.columns, options.speed_unit, options.origin, topic)
    tell(path.notes)
    return path


def read_values(options: Namespace, vehicles: list[str], simulated: bool = True) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for vehicle in vehicles:
        values.update(load_parameters(vehicle, simulated))
    for setting in options.set:
        name, equals, text = (part.strip() for part in setting.partition('='))
        if not equals:
            raise InputError(f'--set takes NAME=VALUE, not {setting!r}')
        values[name] = parse(text, name)
    return {**values, 'path.loop': True} if getattr(options, 'loop', False) else values
