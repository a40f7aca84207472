"""Simulated cells for any leader and follower, made from the shipped ones."""

from collections.abc import Mapping
from typing import Any

from hrc_cell.cell.load import Cell, build_cell, load_cell
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.settings import validate_settings

LEADERS = ("iiwa14", "ur10e", "ur5", "yumi", "gamepad", "haptic")
FOLLOWERS = ("ur10e", "iiwa14", "ur5", "kr6", "yumi", "wall", "soft_object")
GAP, WALL_STIFFNESS = 0.02, 1e5
"""m from the tool down to what it is to touch, and N/m of a real wall."""
_DEVICES, _VIRTUAL = ("gamepad", "haptic"), ("wall", "soft_object")
_WITH_A_SENSOR = ("ur5", "kr6")
"""Their motors' torques tell too little, so they are given one at the flange."""
_BALL = 0.08
_SOURCE = "the teleoperation's cell"


def teleop_cell(
    leader: str = "iiwa14", follower: str = "ur10e", *, seed: int = 0, **teleop: Any
) -> Cell:
    """With a wall `GAP` below the follower. `teleop` replaces settings; `sides` those of both."""
    for role, name, known in (("leader", leader, LEADERS), ("follower", follower, FOLLOWERS)):
        if name not in known:
            raise InputError(f"there is no {role} '{name[:80]}'. Use {', '.join(known)}.")
    if "yumi" in (leader, follower):
        data, names = _yumi(leader, follower)
    else:
        data, names = _pair(leader, follower)
    group, sides = data["teleop"], teleop.pop("sides", {})
    for role, name in zip(("leader", "follower"), names, strict=True):
        what = {"device": name, "arm": ""} if name in _DEVICES else {"arm": name}
        group[role] = None if name in _VIRTUAL else group[role] | what | sides
    data["sim"] |= {"workpieces": [], "seed": seed}
    if follower in _VIRTUAL:
        group["world"] = {"walls": [{"point": (0, 0, 0)}]}
    cell = _built(data)
    touching = names[0] if follower in _VIRTUAL else names[1]
    x, y, z = (0.0, 0.0, 1.3) if touching in _DEVICES else tool_point(cell, touching).tolist()
    if leader in _DEVICES:
        group["leader"]["origin"] = {"xyz": (x, y, z)}
    if follower == "wall":
        group["world"] = {"walls": [{"point": (x, y, z - GAP)}]}
    elif follower == "soft_object":
        group["world"] = {"soft_objects": [{"centre": (x, y, z - GAP - _BALL), "radius": _BALL}]}
    else:
        plate = {"pose": {"xyz": (x, y, z - GAP)}, "stiffness": WALL_STIFFNESS}
        data["sim"]["workpieces"] = [plate]
    for key, value in teleop.items():
        group[key] = group[key] | value if isinstance(value, Mapping) else value
    return _built(data)


def tool_point(cell: Cell, arm: str) -> Array:
    """Where that arm's is at home."""
    view = cell.view(arm)
    return Kinematics(view.urdf, view.robot.joints).pose(view.robot.home, tcp_frame(arm))[:3, 3]


def _built(data: dict[str, Any]) -> Cell:
    return build_cell(validate_settings(data, CellFile, _SOURCE), _SOURCE)


def _yumi(leader: str, follower: str) -> tuple[dict[str, Any], tuple[str, str]]:
    if not {leader, follower} <= {"yumi", *_DEVICES, *_VIRTUAL}:
        raise InputError("YuMi is shown with itself, a device or a virtual world. Choose those.")
    names = "left" if leader == "yumi" else leader, "right" if follower == "yumi" else follower
    return load_cell("teleop_yumi").settings.model_dump(), names


def _pair(leader: str, follower: str) -> tuple[dict[str, Any], tuple[str, str]]:
    data = load_cell("teleop_pair").settings.model_dump()
    arms, names = [], []
    for arm, robot in zip(data["arms"], (leader, follower), strict=True):
        names.append(robot if robot in (*_DEVICES, *_VIRTUAL) else arm["name"])
        if names[-1] != robot:
            source = "flange_sensor" if robot in _WITH_A_SENSOR else "auto"
            arms.append(arm | {"robot": robot, "force": {"source": source}})
    data["arms"] = arms or data["arms"][:1]  # A cell has an arm, even if nothing uses it.
    return data, (names[0], names[1])
