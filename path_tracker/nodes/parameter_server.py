"""Serve a schema's parameters as ROS parameters."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Generic, TypeVar

import yaml
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

from path_tracker.errors import InputError
from path_tracker.parameters import schema
from path_tracker.parameters.presets import BUILT_IN, parse
from path_tracker.simulation.settings import Settings

Root = TypeVar('Root')


class ParameterServer(Generic[Root]):
    """Holds one checked snapshot, which a live change replaces as a whole or not at all.

    `on_change` gets each new snapshot, and may refuse it by raising InputError. `owner` names the
    node on which a parameter has to be set, if that is not this one.
    """

    def __init__(
        self,
        node: Node,
        root: type[Root],
        on_change: Callable[[Root], None] = lambda _: None,
        owner: Callable[[str], str] = lambda _: '',
    ) -> None:
        self._node, self._on_change, self._owner = node, on_change, owner
        kind: type = root
        self._root, self._definitions = root, schema.definitions(kind)
        self.adopting = self._loading = False
        self.values = schema.build(root, self._given())
        for name, value in schema.flatten(self.values).items():
            node.declare_parameter(name, value, self._describe(name), ignore_override=True)
        node.add_on_set_parameters_callback(self._set)
        for service in node.services:
            if service.srv_type is SetParameters:
                service.callback = partial(self._serve, service.callback)

    def adopt(self, values: Mapping[str, Any]) -> None:
        """Take values that their owner has already accepted."""
        present, self.adopting = schema.flatten(self.values), True
        try:
            self._node.set_parameters_atomically(
                [
                    Parameter(name, value=value)
                    for name, value in values.items()
                    if present.get(name, value) != value
                ]
            )
        finally:
            self.adopting = False

    def _serve(
        self,
        one_by_one: Callable[[Any, Any], Any],
        request: SetParameters.Request,
        response: SetParameters.Response,
    ) -> Any:
        """A request with every parameter is a dump being loaded. Its changes are made as a whole.

        Those that are read-only do not stand in its way if they are the same, and the other node's
        are taken too.
        """
        asked = [Parameter.from_parameter_msg(each) for each in request.parameters]
        if not self._definitions.keys() <= {each.name for each in asked}:
            return one_by_one(request, response)
        node, asked = self._node, [self._retyped(each) for each in asked]
        changes = [
            each
            for each in asked
            if node.has_parameter(each.name) and node.get_parameter(each.name).value != each.value
        ]
        self._loading = True
        try:
            result = node.set_parameters_atomically(changes)
        finally:
            self._loading = False
        same = SetParametersResult(successful=True)
        response.results = [result if each in changes else same for each in asked]
        return response

    def _retyped(self, given: Parameter) -> Parameter:
        """`ros2 param load` guesses each type anew, and takes 1e-05 for text and a name for a number."""
        if not (definition := self._definitions.get(given.name)):
            return given
        value, present = given.value, self._node.get_parameter(given.name).value
        if definition.is_text and not isinstance(value, str):
            with contextlib.suppress(yaml.YAMLError):
                value = present if yaml.safe_load(present) == value else value
            value = str(value)
        return Parameter(
            given.name,
            value=parse(value) if definition.bounds and isinstance(value, str) else value,
        )

    def _given(self) -> dict[str, Any]:
        """Return the values from files and arguments. Those under /** may be meant for other nodes."""
        given = {name: each.value for name, each in self._node._parameter_overrides.items()}
        shared = schema.definitions(Settings).keys() - self._definitions.keys()
        own, foreign = schema.select(
            self._root, {name: value for name, value in given.items() if name not in shared}
        )
        for name in foreign:
            if not name.startswith(BUILT_IN):
                self._node.get_logger().warning(
                    f'ignored: {schema.unknown(name, self._definitions)}'
                )
        return own

    def _describe(self, name: str) -> ParameterDescriptor:
        definition, owner = self._definitions[name], self._owner(name)
        # Dynamic typing lets 2 stand for 2.0, and "auto" for a number.
        descriptor = ParameterDescriptor(
            description=definition.advice + (f' Set it on {owner}.' if owner else ''),
            additional_constraints=definition.allowed,
            dynamic_typing=True,
            read_only=not definition.live,
        )
        if definition.bounds:
            low, high = map(float, definition.bounds)
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        return descriptor

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in self._definitions}
        try:
            for name, value in changes.items():
                if value is None:
                    raise InputError(f'{name} cannot be deleted')
                if self._owner(name) and not (self.adopting or self._loading):
                    raise InputError(f'{name} is owned by {self._owner(name)}: set it there')
            if changes:
                values = schema.updated(self.values, changes)
                self._on_change(values)
                self.values = values
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
