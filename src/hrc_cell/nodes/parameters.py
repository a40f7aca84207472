"""A node's ROS parameters: what it was launched with, and its part of the cell's settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from hrc_cell.cell.load import Cell, load_cell
from hrc_cell.errors import InputError
from hrc_cell.launching.arguments import (
    LINK_ARGUMENTS,
    OF_THE_ARM,
    OWN_PARAMETERS,
    link_value,
    parameters_of,
)
from hrc_cell.launching.overrides import (
    LIVE,
    MAX_CHARACTERS,
    as_text,
    changed_live,
    overridden,
    parsed,
    read_value,
    same,
)
from hrc_cell.launching.setting_names import Setting, SettingNames

_SHOWN = {
    "cable": ("cable.",),
    "cable_sim": ("cable.sim.",),
    "camera": ("camera.",),
    "controller": ("arms.{arm}.",),
    "pick_place": ("pick_place.",),
    "plc": ("safety.plc.",),
    "replay": ("safety.", "stations."),
    "ros2_control_bridge": ("arms.{arm}.ros2_control.",),
    "safety": ("safety.", "stations."),
    "sim": ("sim.",),
    "teleop": ("teleop.",),
    "transport_group": ("transport.",),
    "transport_sim": ("transport.sim.",),
    "vision": ("vision.", "camera."),
    "wire_loop": ("wire.",),
}
"""Every node takes every setting at its start. These are the ones that each then lists."""
_SIM_TIME = "true takes stamps, and the ages of messages, from /clock. A real arm refuses it."


class Parameters:
    """Raises `InputError` if what the node was started with is wrong."""

    def __init__(self, node: Node, kind: str, started_with: Mapping[str, Parameter]) -> None:
        """`kind` is the node's name before any remapping."""
        self._node = node
        given = {name: _plain(parameter) for name, parameter in started_with.items()}
        for name, (default, description) in parameters_of(kind).items():
            self._declare_argument(name, as_text(given.pop(name, default)) or default, description)
        clock = ParameterDescriptor(description=_SIM_TIME, type=Parameter.Type.BOOL.value)
        node.set_descriptor("use_sim_time", clock)
        given = {name: value for name, value in given.items() if not node.has_parameter(name)}
        cell = load_cell(**{key: self.text(key) for key in ("cell", *OF_THE_ARM)})
        for name in [name for name in given if "." not in name]:
            if not (owner := next((k for k, own in OWN_PARAMETERS.items() if name in own), "")):
                raise InputError(SettingNames(cell.settings).unknown(name, self._declared()))
            node.get_logger().warning(f"'{name}' has no effect here: it is the {owner} node's")
            del given[name]
        self.cell: Cell = overridden(cell, given).view(self.text("arm"))
        self._names = SettingNames(self.cell.settings)
        shown = tuple(group.format(arm=self.cell.arm.name) for group in _SHOWN.get(kind, ()))
        for name, setting in self._names.items():
            if name.startswith(shown):
                node.declare_parameter(name, _shown(setting), _descriptor(setting), True)

    def text(self, name: str) -> str:
        """The value of one that is no setting of the cell file."""
        return str(self._node.get_parameter(name).value)

    def change(self, asked: Sequence[Parameter]) -> tuple[list[Parameter], Cell]:
        """Those that differ, in their declared types, and the cell with them. Nothing is changed.

        Raises `InputError` if one may not be changed, or not to that value.
        """
        changes, cell = [], self.cell
        for parameter in asked:
            name, value = parameter.name, _plain(parameter)
            if not self._node.has_parameter(name):
                raise InputError(self._elsewhere(name))
            now, setting = _plain(self._node.get_parameter(name)), self._names.get(name)
            if name in LIVE and setting:
                cell = changed_live(cell, setting, read_value(setting, value))
                group, _, key = name.partition(".")
                changes.append(Parameter(name, value=getattr(getattr(cell.settings, group), key)))
            elif _repeats(setting, value, now):
                continue  # So that a dump loads.
            elif name == "use_sim_time":
                changes.append(parameter)
            else:
                facts = f" ({setting.facts})" if setting and setting.facts else ""
                raise InputError(
                    f"'{name}'{facts} cannot change while the cell runs. End the cell, and start "
                    "it with the new value."
                )
        return changes, cell

    def _declare_argument(self, name: str, text: str, description: str) -> None:
        descriptor = ParameterDescriptor(description=description, read_only=True)
        value: str | float = text
        if name in LINK_ARGUMENTS:
            value = link_value(name, text)
            descriptor.floating_point_range = [FloatingPointRange(to_value=LINK_ARGUMENTS[name])]
        self._node.declare_parameter(name, value, descriptor, True)

    def _declared(self) -> list[str]:
        return list(self._node.get_parameters_by_prefix(""))

    def _elsewhere(self, name: str) -> str:
        if name not in self._names:
            return self._names.unknown(name, [key for key in self._declared() if "." not in key])
        group = name.partition(".")[0]
        owners = [kind for kind, shown in _SHOWN.items() if shown[0].startswith(f"{group}.")]
        owner = group if group in owners else next(iter(owners), "safety")
        whose = "that robot's" if group == "arms" else "the"
        return f"'{name}' is a parameter of {whose} {owner} node."


def _plain(parameter: Parameter) -> Any:
    value = parameter.value
    return value if value is None or isinstance(value, str | int | float) else list(value)


def _repeats(setting: Setting | None, value: Any, now: Any) -> bool:
    if setting:
        return same(value, now) or same(read_value(setting, value), setting.value)
    if isinstance(now, str):
        return as_text(value) == now
    return same(parsed(value[:MAX_CHARACTERS]) if isinstance(value, str) else value, now)


def _shown(setting: Setting) -> Any:
    """ROS has no lists of lists, and an empty list has no type, so those are text."""
    value, number = setting.value, float if float in setting.kinds else lambda same: same
    if not isinstance(value, list):
        return None if value is None else number(value)
    if value and all(isinstance(item, str | int | float) for item in value):
        return [number(item) for item in value]
    return as_text(value)


def _descriptor(setting: Setting) -> Any:
    descriptor = ParameterDescriptor(
        description=f"{setting.field.description or ''} {LIVE.get(setting.name, '')}".strip(),
        additional_constraints=setting.facts,
        read_only=setting.name not in LIVE,
        dynamic_typing=setting.value is None,
    )
    bounds, kinds = setting.bounds, setting.kinds
    ends = bounds.get("ge", bounds.get("gt")), bounds.get("le", bounds.get("lt"))
    if ends[0] is None or ends[1] is None or kinds & {list, tuple}:
        return descriptor
    if float in kinds:
        span = FloatingPointRange(from_value=float(ends[0]), to_value=float(ends[1]))
        descriptor.floating_point_range = [span]
    else:
        descriptor.integer_range = [IntegerRange(from_value=int(ends[0]), to_value=int(ends[1]))]
    return descriptor
