"""A settings dataclass as a node's parameters."""

import difflib
from collections.abc import Callable
from dataclasses import Field, fields, replace
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from tensor_detector.errors import UserError
from tensor_detector.pipeline.settings import Settings, constraint


class Parameters[AnySettings: Settings]:
    """Declares them, and keeps `settings` current. A change is validated, then applied."""

    def __init__(
        self, node: Node, kind: type[AnySettings], apply: Callable[[dict[str, Any]], None]
    ) -> None:
        self._apply = apply
        values = {
            declared.name: node.declare_parameter(
                declared.name, declared.default, _descriptor(declared)
            ).value
            for declared in fields(kind)
        }
        self.settings = kind(**values)
        self._names = set(values)
        # ROS ignores a misspelt parameter in silence, and has no public way to list them.
        for name in node._parameter_overrides.keys() - self._names:
            for meant in difflib.get_close_matches(name.lower(), self._names, n=1, cutoff=0.8):
                node.get_logger().warning(f"There is no parameter {name}; did you mean {meant}?")
        node.add_on_set_parameters_callback(self._change)

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name: p.value for p in parameters if p.name in self._names}
        try:
            settings = replace(self.settings, **changes)
            self._apply({name: getattr(settings, name) for name in changes})
        except UserError as error:
            return SetParametersResult(successful=False, reason=error.sentence)
        self.settings = settings
        return SetParametersResult(successful=True)


def _descriptor(declared: Field) -> ParameterDescriptor:
    return ParameterDescriptor(
        description=declared.metadata["meaning"],
        additional_constraints=constraint(declared),
        read_only=not declared.metadata["live"],
        dynamic_typing=True,  # so that `1` passes for `1.0`; the settings check the type
    )
