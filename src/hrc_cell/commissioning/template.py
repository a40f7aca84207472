"""The commented cell file that `hrc cell new` writes."""

import json
import math
import os
from pathlib import Path
from string import Template

import numpy as np

from hrc_cell.cell.arms import usual_robot
from hrc_cell.cell.load import Cell, build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import InputError
from hrc_cell.resources import config_dir
from hrc_cell.robot.description import ROBOTS, Robot, load_robot
from hrc_cell.robot.envelope import Envelope
from hrc_cell.safety.check import check_cell
from hrc_cell.safety.real_arm import PLACEHOLDER_SCANNERS
from hrc_cell.settings import parse_settings

MOUNTINGS = {"floor": (0, 0, 0), "wall": (0, 1.5707963, 0), "ceiling": (3.1415927, 0, 0)}
_BENCH_TOP, _HEADROOM = 0.75, 0.35
_CORNERS, _FIRST_RADIUS = 24, 3.0


def new_cell(path: Path, robot: str = "", driver: str = "sim", mounting: str = "floor") -> str:
    """The text of a cell file for `path`. Its scanned area is as large as this robot needs."""
    if mounting not in MOUNTINGS:
        raise InputError(f"there is no mounting '{mounting[:80]}'. Use {', '.join(MOUNTINGS)}.")
    usual = usual_robot(driver)
    loaded = load_robot(robot := robot or usual)
    if robot not in ROBOTS:
        relative = os.path.relpath(Path(robot).resolve(), path.parent.resolve())
        robot = json.dumps(relative, ensure_ascii=False)  # JSON's quoting is YAML's too.
    base, bearer = _mount(loaded, mounting)
    front, rear = (f"{{xyz: {_list(p.xyz)}, rpy: {_list(p.rpy)}}}" for p in PLACEHOLDER_SCANNERS)
    parts = {
        "robot": robot,
        "robots": ", ".join(ROBOTS),
        "driver": driver,
        "stand_in": "" if driver == "sim" else _STAND_IN,
        "base": f"{{xyz: {_list(base)}, rpy: {_list(MOUNTINGS[mounting])}}}",
        "tools": "\n".join(_tool(chain.name) for chain in loaded.chains),
        "bearer": bearer,
        "front": front,
        "rear": rear,
    }
    template = Template((config_dir() / "new_cell.yaml.in").read_text())

    def text(radius: float) -> str:
        route = [[round(base[0] + radius + 0.7, 1), 0.3], [1.6, 0.3]]
        return template.substitute(parts, area=_circle(base[0], radius), route=route)

    def built(radius: float) -> Cell:
        return build_cell(parse_settings(text(radius), path, CellFile, "cell file"), str(path))

    (spacing,) = check_cell(built(_FIRST_RADIUS)).spacings
    radius = _FIRST_RADIUS + spacing.short_mm / 1e3 / math.cos(math.pi / _CORNERS)
    return text(radius + 0.3)  # Room for a longer tool.


_STAND_IN = """\
    # A simulated robot answers the driver. For the real one, delete this line and give its address.
    stand_in: true
    # robot_ip: ...
"""


def _mount(robot: Robot, mounting: str) -> tuple[tuple[float, ...], str]:
    """Where the base is, so that the arm at home clears the bench, and what it is bolted to."""
    if mounting == "floor":
        return (0, 0, _BENCH_TOP), ""
    envelope = Envelope(robot.urdf, robot.limits)
    downwards = envelope.centres(robot.home)[:, 0 if mounting == "wall" else 2]
    height = round(_BENCH_TOP + _HEADROOM + float((downwards + envelope.radii).max()), 1)
    if mounting == "wall":
        tall = height + 0.5 - _BENCH_TOP
        base, size, at = (-0.4, 0, height), (0.1, 1.0, tall), (-0.45, 0, _BENCH_TOP + tall / 2)
    else:
        base, size, at = (0.0, 0, height), (0.8, 0.8, 0.1), (0.0, 0, height + 0.05)
    return base, f"  - {{name: {mounting}, size: {_list(size)}, pose: {{xyz: {_list(at)}}}}}\n"


def _tool(side: str) -> str:
    lines = [
        "tcp: {xyz: [0, 0, 0.1]}  # The tool point: `hrc calibrate tcp` finds it.",
        "mass: 0.2  # kg. `hrc identify payload` finds it, with its centre.",
        "shapes:  # Boxes (size), cylinders (radius, length), balls (radius) and meshes.",
        "  - {radius: 0.03, length: 0.04, pose: {xyz: [0, 0, 0.02]}}",
        "  - {radius: 0.005, length: 0.06, pose: {xyz: [0, 0, 0.07]}}",
        "  # - {mesh: gripper.stl, scale: 0.001}",
    ]
    if side:
        lines.insert(0, f"side: {side}")
    return "      - " + "\n        ".join(lines)


def _list(values: tuple[float, ...]) -> str:
    return f"[{', '.join(f'{value:.8g}' for value in values)}]"


def _circle(x: float, radius: float) -> str:
    angles = (np.arange(_CORNERS) + 0.5) * math.tau / _CORNERS
    corners = [f"[{x + radius * math.cos(a):.2f}, {radius * math.sin(a):.2f}]," for a in angles]
    return "\n".join("    " + " ".join(corners[i : i + 6]) for i in range(0, _CORNERS, 6))
