"""Read and write ROS 2 parameter files without ROS."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from path_tracker.bundled import CONFIG, find
from path_tracker.errors import InputError
from path_tracker.parameters import Parameters, schema

OWN_NODES = ('lateral_controller', 'longitudinal_controller', 'simulator')
BUILT_IN = ('use_sim_time', 'start_type_description_service', 'qos_overrides')  # of every ROS node


def vehicle_files(vehicle: str | os.PathLike[str], simulated: bool) -> list[Path]:
    """Return a preset's files, or the user's own one. In simulation a preset is brisk and has a plant."""
    file = find(Path(vehicle).expanduser(), CONFIG, '.yaml', 'preset')
    return (
        [file, CONFIG / 'simulation' / file.name] if simulated and file.parent == CONFIG else [file]
    )


def load_parameters(
    vehicle: str | os.PathLike[str], simulated: bool = False, namespace: str | None = None
) -> dict[str, Any]:
    """Return the values in a preset or a parameter file, by dotted name.

    Sections for other nodes are passed over, and so are those outside `namespace`, if it is given.
    """
    values: dict[str, Any] = {}
    for file in vehicle_files(vehicle, simulated):
        try:
            values |= read_values(file.read_bytes(), namespace)
        except (OSError, InputError) as error:
            raise InputError(f'{file}: {error}') from None
    return {n: value for n, value in values.items() if simulated or not n.startswith('simulator.')}


def read_values(data: bytes, namespace: str | None = None) -> dict[str, Any]:
    try:
        tree = next(yaml.safe_load_all(data), None)
    except yaml.YAMLError as error:
        raise InputError(' '.join(str(error).split())) from None
    if not isinstance(tree, dict):
        raise InputError('expected parameter names and their values')
    values = {}
    for name, value in _flatten(tree).items():
        node, marker, inner = name.rpartition('.ros__parameters.')
        if not inner.startswith(BUILT_IN) and (
            not marker or _is_own(node.replace('.', '/'), namespace)
        ):
            values[inner] = parse(value, inner) if isinstance(value, str) else value
    return values


def to_yaml(values: Mapping[str, Any]) -> str:
    """JSON is YAML too, and PyYAML writes too slowly for a control loop."""
    return json.dumps({'/**': {'ros__parameters': values}}, indent=2, ensure_ascii=False)


def _is_own(section: str, namespace: str | None) -> bool:
    if namespace is None:
        section, namespace = section.rpartition('/')[2], ''
    pattern = f'/{section.strip("/")}'.replace('/**', '*')
    return any(
        fnmatchcase(f'/{namespace.strip("/")}/{node}'.replace('//', '/'), pattern)
        for node in OWN_NODES
    )


def parse(text: str, name: str = '') -> Any:
    """Read a parameter's value as ROS would. Unlike PyYAML, it takes 1e3 for a number."""
    if (known := schema.definitions(Parameters).get(name)) and known.is_text:
        return text
    with contextlib.suppress(ValueError):
        return float(text)
    return {'true': True, 'false': False}.get(text.lower(), text)


def _flatten(tree: Mapping[Any, Any], prefix: str = '') -> dict[str, Any]:
    flat = {}
    for key, value in tree.items():
        flat.update(
            _flatten(value, f'{prefix}{key}.')
            if isinstance(value, dict)
            else {f'{prefix}{key}': value}
        )
    return flat
