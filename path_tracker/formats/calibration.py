"""The file that keeps a vehicle's estimates between runs. It is a ROS parameter file too."""

from __future__ import annotations

import contextlib
import json
import math
import os
import pathlib
from typing import Any

import yaml

from path_tracker.errors import InputError
from path_tracker.messages import Estimates
from path_tracker.parameters import Parameters, schema
from path_tracker.parameters.vehicle import LEARNED, Vehicle

FORMAT = 1
IDENTITY = ('name', 'wheelbase', 'max_steering_angle')  # of the vehicle that it belongs to
# ROS takes these two for sections of other nodes. The first and the last line show a file to be whole.
HEAD, DEVIATIONS = 'path_tracker_calibration', 'path_tracker_standard_deviations'
MAX_BYTES = 2**16
File = str | os.PathLike[str]


def to_text(estimates: Estimates, vehicle: Vehicle) -> str:
    head = [
        f'{name}: {json.dumps(getattr(vehicle, name), ensure_ascii=False)}' for name in IDENTITY
    ]
    deviations = [f'{name}: {deviation:.2e}' for name, (_, deviation) in estimates.items()]
    sections = {
        HEAD: [f'format: {FORMAT}', *head],
        '/**': [f'{name}: {value:.6f}' for name, (value, _) in estimates.items()],
        DEVIATIONS: [*deviations, 'complete: true'],
    }
    return ''.join(
        f'{section}:\n  ros__parameters:\n' + ''.join(f'    {line}\n' for line in lines)
        for section, lines in sections.items()
    )


def load_calibration(file: File, parameters: Parameters) -> Estimates:
    """Return the estimates. In a file with no format number, their deviations are infinite."""
    try:
        with open(os.path.expanduser(file), 'rb') as stream:
            data = stream.read(MAX_BYTES + 1)
        return _read(data, parameters.vehicle)
    except OSError as error:
        raise InputError(f'{file}: {error.strerror}') from None
    except InputError as error:
        raise InputError(f'{file}: {error}') from None


def _read(data: bytes, vehicle: Vehicle) -> Estimates:
    try:
        if len(data) > MAX_BYTES:
            raise ValueError
        tree = next(yaml.safe_load_all(data))
        sections = {name: dict(each['ros__parameters']) for name, each in tree.items()}
        if HEAD in sections:
            _check_head(sections[HEAD], vehicle)
            whole, deviations = sections[DEVIATIONS]['complete'] is True, sections[DEVIATIONS]
        else:
            whole, deviations = len(sections) == 1, dict.fromkeys(LEARNED, math.inf)
        values, known = sections['/**'], schema.definitions(Parameters)
        sound = all(name in LEARNED and float(deviations[name]) >= 0 for name in values)
        if not (whole and values and sound):
            raise ValueError
        return {
            name: (known[name].check(name, float(value)), float(deviations[name]))
            for name, value in values.items()
        }
    except InputError:
        raise
    except (
        yaml.YAMLError,
        StopIteration,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
        OverflowError,
    ):
        raise InputError('it is damaged, or it is not a calibration') from None


def _check_head(head: dict[str, Any], vehicle: Vehicle) -> None:
    if head['format'] > FORMAT:
        raise InputError(f'it is a calibration in format {head["format"]}, from a later version')
    for name in IDENTITY:
        saved, stated = head[name], getattr(vehicle, name)
        if saved != stated:
            raise InputError(
                f'it is the calibration of another vehicle: vehicle.{name} was {saved!r:.40}, '
                f'and is {stated!r}'
            )


def check_replaceable(file: File, parameters: Parameters) -> None:
    """Only this vehicle's own calibration, whole, may be written over."""
    if any(deviation == math.inf for _, deviation in load_calibration(file, parameters).values()):
        raise InputError(
            f'{file}: it does not say which vehicle it is for; to go on from it, give it as a '
            'parameter file, and name a new calibration file'
        )


def save_calibration(file: File, estimates: Estimates, parameters: Parameters) -> None:
    """Write the file whole or not at all."""
    target = pathlib.Path(os.path.realpath(os.path.expanduser(file)))  # a link stays a link
    if os.path.exists(target):
        check_replaceable(file, parameters)
    text = to_text(estimates, parameters.vehicle).encode()
    _read(text, parameters.vehicle)  # what cannot be read back must not replace what can
    draft = target.with_name(f'.{target.name}.{os.getpid()}')
    try:
        with draft.open('wb') as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f'{file}: {error.strerror}') from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
