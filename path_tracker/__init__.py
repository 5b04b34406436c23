"""Make a car-like vehicle follow a path."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from path_tracker.errors import InputError
    from path_tracker.faults import Fault
    from path_tracker.formats.calibration import load_calibration, save_calibration
    from path_tracker.formats.files import load_path
    from path_tracker.messages import Command, State, Status
    from path_tracker.observer import Observer
    from path_tracker.parameters.presets import load_parameters
    from path_tracker.path.waypoints import Path
    from path_tracker.tracker import Tracker

__all__ = [
    'Command',
    'Fault',
    'InputError',
    'Observer',
    'Path',
    'State',
    'Status',
    'Tracker',
    'load_calibration',
    'load_parameters',
    'load_path',
    'save_calibration',
]

# Loaded on first use: `--help` needs no scipy, and the nodes limit BLAS threads before numpy loads.
_MODULES = {
    'Command': 'messages',
    'State': 'messages',
    'Status': 'messages',
    'Fault': 'faults',
    'InputError': 'errors',
    'Observer': 'observer',
    'Path': 'path.waypoints',
    'load_calibration': 'formats.calibration',
    'save_calibration': 'formats.calibration',
    'load_path': 'formats.files',
    'load_parameters': 'parameters.presets',
    'Tracker': 'tracker',
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
    return getattr(import_module(f'{__name__}.{_MODULES[name]}'), name)
