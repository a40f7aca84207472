"""From launch arguments to a list of nodes. The launch files and `hrc launch` both call this."""

import os
import re
from collections.abc import Mapping

from hrc_cell.cell.common import NAME, TOPIC
from hrc_cell.cell.load import Cell, cell_path, load_cell, shipped_cells
from hrc_cell.drivers.cameras.base import refuse_recording
from hrc_cell.drivers.hookup import hookup
from hrc_cell.drivers.ros2_control.graph import topics_of
from hrc_cell.errors import InputError
from hrc_cell.files import home_expanded
from hrc_cell.launching.arguments import ARGUMENTS, LAUNCHES, OF_THE_ARM, NodePlan, truth_value
from hrc_cell.launching.hosts import on_this_host
from hrc_cell.launching.overrides import as_text, overridden
from hrc_cell.launching.params_file import ParamsFile
from hrc_cell.launching.puppet import puppet_nodes
from hrc_cell.launching.setting_names import SettingNames
from hrc_cell.launching.show import show_nodes
from hrc_cell.launching.teleop import teleop_nodes
from hrc_cell.launching.viewers import viewers
from hrc_cell.safety.real_arm import require_fit
from hrc_cell.settings import nearest

_WITHOUT_A_CELL = {"puppet": puppet_nodes, "show": show_nodes}
_NEEDED = {
    "cable": ("cable robot", "cable"),
    "hand": ("hand", "teleop.world.hand"),
    "haptics": ("haptics", "teleop.haptics"),
    "pick_place": ("trays", "pick_place"),
    "transport": ("mobile robots", "transport"),
}
"""By launch: what its cell must have, and the group that gives it."""
_FEEDER_NODES = {"cable": "cable", "transport": "transport_group"}


def checked_namespace(text: str) -> str:
    """An absolute ROS namespace."""
    namespace = "/" + text.strip("/")
    if namespace != "/" and not (len(namespace) <= 100 and re.fullmatch(TOPIC, namespace)):
        raise InputError(
            f"'{text}' is not a ROS namespace. Use up to 100 letters, digits, single underscores "
            "and slashes, with a letter first in each part."
        )
    return namespace


def checked_prefix(text: str) -> str:
    """A frame prefix, without the slash that joins it to a frame's name."""
    prefix = text.strip("/")
    if prefix and not (len(prefix) <= 100 and re.fullmatch(TOPIC, prefix)):
        raise InputError(
            f"'{text}' is not a frame prefix. Use up to 100 letters, digits, single underscores "
            "and slashes, with a letter first in each part."
        )
    return prefix


def checked_arm(name: str) -> str:
    """The name of an arm."""
    if not re.fullmatch(NAME, name):
        raise InputError(f"'{name[:80]}' is not an arm's name. Give the one in the cell file.")
    return name


def checked_launch(name: str) -> str:
    """A key of `LAUNCHES`."""
    if (launch := name.removesuffix(".launch.py")) not in LAUNCHES:
        raise InputError(
            f"there is no launch '{name}'. The nearest is '{nearest(name, LAUNCHES)}'."
        )
    return launch


def pick_place_cell(robot: str) -> str:
    """The shipped cell in which that robot reaches the trays."""
    return own if (own := f"pick_place_{robot}") in shipped_cells() else "pick_place"


def plan(launch: str, arguments: Mapping[str, str]) -> list[NodePlan]:
    """Check the arguments and the cell, and list the nodes in the order in which they end."""
    known = LAUNCHES[launch := checked_launch(launch)]
    if nodes_of := _WITHOUT_A_CELL.get(launch):
        return nodes_of(arguments, checked_namespace(arguments.get("namespace", "")))
    given = {key: one.default for key, one in (ARGUMENTS | known).items()}
    given |= {key: value for key, value in arguments.items() if key in known}
    if launch == "pick_place":
        given["cell"] = arguments.get("cell") or pick_place_cell(given["robot"])
    for key in ("stand_in", "full_speed"):
        given[key] = given[key] and str(truth_value(key, given[key])).lower()
    cell = load_cell(given["cell"], **{key: given[key] for key in OF_THE_ARM})
    names, file = SettingNames(cell.settings), ParamsFile(given["params_file"])
    for key in (key for key in arguments if key not in known and "." not in key):
        if key in ARGUMENTS:
            raise InputError(
                f"a {launch} starts no driver or recorder, so it takes no '{key}'. Leave it out."
            )
        near = names.nearest(key, known) if names.has_word(key) else nearest(key, known)
        raise InputError(f"unknown launch argument '{key[:200]}'. The nearest is '{near}'.")
    settings = file.settings | {key: value for key, value in arguments.items() if "." in key}
    if given["model"] and settings.get("vision.model") not in (None, given["model"]):
        raise InputError("both model and vision.model are given. Keep one.")
    cell = overridden(cell, settings)
    nodes = _nodes(launch, cell, given, {key: as_text(value) for key, value in settings.items()})
    file.check(nodes, names)
    return on_this_host(nodes, given["here"], given["elsewhere"])


def _nodes(
    launch: str, cell: Cell, given: Mapping[str, str], settings: Mapping[str, str]
) -> list[NodePlan]:
    namespace = checked_namespace(given["namespace"])
    record = truth_value("record", given["record"])
    if given["robot_ip"] and cell.arm.simulated:
        what = "the driver is sim" if cell.arm.driver == "sim" else "so is stand_in"
        raise InputError(f"robot_ip is given, but {what}. Leave one of them out.")
    _require_group(launch, cell, given["cell"])
    shared = {
        **{key: given[key] for key in OF_THE_ARM if given[key]},
        "cell": str(cell_path(given["cell"])),
        **({} if cell.others else {"robot": cell.arm.robot, "driver": cell.arm.driver}),
        "prefix": checked_prefix(given["prefix"]),
        **settings,
    }
    seeing = shared | _model(cell, given["model"])
    if launch == "replay":
        replay = NodePlan("replay", namespace, {**shared, "use_sim_time": True})
        vision = [NodePlan("vision", namespace, {**seeing, "use_sim_time": True})]
        return [
            replay,
            *vision * bool(given["model"]),
            *viewers(given, namespace, shared, use_sim_time=True),
        ]
    require_fit(cell, cell_path(given["cell"]))
    nodes = _working_nodes(cell, namespace, shared)
    nodes += [NodePlan("vision", namespace, seeing)] if cell.settings.vision else []
    if launch == "teleop" or cell.settings.teleop:
        nodes[:0] = teleop = teleop_nodes(cell, given, namespace, shared)
        if given.get("side") == "leader":
            return teleop + viewers(given, namespace, shared)
    folder = str(home_expanded(given["record_to"]).absolute())
    recording = {"folder": folder, "record": "true" if record else "false"}
    nodes.append(NodePlan("recorder", namespace, shared | recording))
    return nodes + viewers(given, namespace, shared)


def _require_group(launch: str, cell: Cell, source: str) -> None:
    if launch in _NEEDED:
        what, path = _NEEDED[launch]
        group: object = cell.settings
        for key in path.split("."):
            group = getattr(group, key, None)
        if group is None:
            raise InputError(f"{source} has no {what}. Give it a '{path}' group.")


def _model(cell: Cell, model: str) -> dict[str, str]:
    if not model:
        return {}
    if cell.settings.vision is None:
        raise InputError("model is given, but the cell has no 'vision' group. Give it one.")
    if not os.path.isfile(path := home_expanded(model).absolute()):  # noqa: PTH113 (never raises)
        raise InputError(f"model:={model:.200} is no file. Make one with 'hrc vision train'.")
    return {"model": str(path)}


def _working_nodes(cell: Cell, namespace: str, shared: dict[str, str]) -> list[NodePlan]:
    def node(executable: str, view: Cell | None = None, *, each: bool = False) -> NodePlan:
        arm = view.arm.name if view and cell.others else ""
        parameters = shared | {"arm": arm} if arm else shared
        return NodePlan(executable, namespace, parameters, robot=arm if each else "")

    player = next((view for view in cell.views if view.limb_with("ring")), cell)
    nodes = [node("controller", view, each=True) for view in cell.views]
    nodes += [node("pick_place")] if cell.settings.pick_place else []
    nodes += [node("wire_loop", player)] if cell.settings.wire else []
    nodes += [node(_FEEDER_NODES[name]) for name in cell.settings.feeders]
    nodes.append(node("safety"))
    nodes += [node(f"{name}_sim") for name, one in cell.settings.feeders.items() if one.simulated]
    for view in cell.views:
        if view.arm.driver == "ros2_control":
            topics_of(hookup(view, namespace))  # Bad names are refused before any node starts.
            nodes.append(node("ros2_control_bridge", view, each=True))
            nodes += [node("ros2_control_stand_in", view, each=True)] * view.arm.stand_in
    nodes += [node("sim", player)] if cell.arm.simulated else []
    if cell.camera and cell.camera.source != "topics" and not cell.simulates_camera:
        refuse_recording(cell)
        nodes.append(node("camera"))
    return nodes + ([node("plc")] if cell.settings.safety.plc else [])
