"""One of our robots in a scenario: the cell's model and robot controller, behind the cell's gate.

The gate judges each demand as it would a control law's, with a full permit. It knows the fixtures
and the floor, and the hand as one box round all that it can sweep. It does not know the toys, which
are there to be touched.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import mujoco
import numpy as np

from hrc_cell.cell.load import Cell, build_cell
from hrc_cell.cell.scene import tool_link
from hrc_cell.cell.schema import CellFile
from hrc_cell.cell.touching import FLOOR
from hrc_cell.robot.frames import Array, rpy_of
from hrc_cell.servo.gate import Bounds, Gate
from hrc_cell.servo.requests import Hold
from hrc_cell.servo.room.room import Room
from hrc_cell.servo.room.rules import rules_of
from hrc_cell.settings import validate_settings
from hrc_cell.sim.arm_model import urdf_spec
from hrc_cell.sim.controller import SimController
from hrc_cell.sim.world import make_imperfect, plant_of
from hrc_cell.studies.scenario.building import Built, build
from hrc_cell.studies.scenario.terms import Part, Scenario, Shape

_FULL_PERMIT = Bounds(speed_scale=1.0)
_POSTURES = 300
_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def build_with_robot(scenario: Scenario) -> tuple[Built, Cell]:
    """The model, and a cell of the bare robot."""
    cell = _cell(scenario, [], [])
    spec = urdf_spec(cell.urdf)
    make_imperfect(spec, cell)
    return build(scenario, spec, cell.limb(scenario.manipulator.side).flange), cell


class GatedRobot:
    """Its `controller` owns the physics' data."""

    def __init__(self, scenario: Scenario, built: Built, bare: Cell) -> None:
        # A cobot's stop on a collision would count a grip, and a toy on its bench, as one.
        plant = replace(plant_of(bare), period=built.model.opt.timestep, collision_force=math.inf)
        self._shares = (np.arange(1, scenario.substeps + 1) / scenario.substeps).tolist()
        self.controller = SimController(built.model, plant)
        self.home: Array = plant.home
        self._sent = plant.home
        hand, limb = scenario.manipulator.hand, bare.limb(scenario.manipulator.side)
        tools = [
            {"side": scenario.manipulator.side, "shapes": [box]}
            for box in _swept(built, hand, limb.flange)
        ]
        boxes = [(f, shape) for f in scenario.fixtures for shape in f.shapes]
        fixtures = {f"fixture{index}": box for index, box in enumerate(boxes)}
        cell = _cell(scenario, tools, [_fixture(name, *box) for name, box in fixtures.items()])
        self._names = {name: fixture.label for name, (fixture, _) in fixtures.items()}
        self._names |= {tool_link(limb.name): "the hand", FLOOR: "the floor"}
        touchable = [name for name, (fixture, _) in fixtures.items() if fixture.touchable]
        touchable += [FLOOR] if scenario.floor and scenario.floor.touchable else []
        self._room = Room(replace(rules_of(cell), period=scenario.period))
        self._gate = Gate(cell.limits, scenario.period, room=self._room)
        self._gate.hold_at(self.home.tolist())
        self._room.hold(Hold(bare.limbs.index(limb), [], [], touchable))
        self.controller.command(self._gate.position)

    @property
    def moving(self) -> bool:
        """Whether the gate's last command differed from the one before."""
        return self._gate.moving

    def command(self, positions: Array | None) -> str:
        """Returns why the gate refuses it, if it does. After that, None lets the gate brake."""
        gate = self._gate
        wanted = gate.position if positions is None else positions.tolist()
        violation = gate.step(wanted, _FULL_PERMIT)
        self._room.prepare(None if gate.moving else gate.position)
        return violation and re.sub(r"\w+", lambda w: self._names.get(w[0], w[0]), violation)

    def advance(self, after_step: Callable[[], None]) -> None:
        """One period, in which the robot is sent a straight line to what the gate has passed."""
        start, self._sent = self._sent, np.array(self._gate.position)
        for share in self._shares:
            self.controller.command((start + share * (self._sent - start)).tolist())
            self.controller.advance()
            after_step()


def _cell(scenario: Scenario, tools: list[Any], fixtures: list[Any]) -> Cell:
    robot, arm = scenario.manipulator.robot, scenario.manipulator.arm
    base = _pose(arm.parent_T_part if arm else np.eye(4))
    own = {"robot": robot and robot.name, "base": base, "tools": tools, "cartesian": False}
    content = {"version": 1, "arms": [own], "fixtures": fixtures}
    content |= {"safety": {"own_wiring": True}, "sim": {"seed": scenario.seed}}
    source = f"{scenario.path}, as a cell"
    return build_cell(validate_settings(content, CellFile, source), source)


def _pose(pose: Array) -> dict[str, Any]:
    return {"xyz": pose[:3, 3].tolist(), "rpy": rpy_of(pose).tolist()}


def _fixture(name: str, part: Part, shape: Shape) -> dict[str, Any]:
    """A ball or a cylinder counts as the box round it."""
    halves = shape.size if shape.kind == "box" else (shape.size[0], shape.size[0], shape.size[-1])
    pose = _pose(part.parent_T_part @ shape.part_T_shape)
    return {"name": name, "size": [2 * half for half in halves], "pose": pose}


def _swept(built: Built, hand: Part | None, flange: str) -> Iterator[dict[str, Any]]:
    """The box in the flange's frame, from postures at and between the joints' limits."""
    model, parts = built.model, list(hand.parts()) if hand else []
    bodies = [model.body(built.bodies[part]).id for part in parts]
    if not len(geoms := np.flatnonzero(np.isin(model.geom_bodyid, bodies))):
        return
    data, random, points = mujoco.MjData(model), np.random.default_rng(0), []
    corners = model.geom_aabb[geoms, None, :3] + model.geom_aabb[geoms, None, 3:] * _CORNERS
    for _ in range(_POSTURES):
        for part in parts:
            if joint := part.joint:
                free = 0.1 if joint.linear else math.pi
                low = joint.lower.at if joint.lower else joint.start - free
                high = joint.upper.at if joint.upper else joint.start + free
                share = min(max(random.uniform(-0.5, 1.5), 0.0), 1.0)
                data.joint(built.bodies[part]).qpos = low + share * (high - low)
        mujoco.mj_kinematics(model, data)
        turns, mount = data.geom_xmat[geoms].reshape(-1, 3, 3), data.body(flange)
        world = corners @ turns.transpose(0, 2, 1) + data.geom_xpos[geoms, None]
        points.append((world.reshape(-1, 3) - mount.xpos) @ mount.xmat.reshape(3, 3))
    least, most = np.min(points, axis=(0, 1)), np.max(points, axis=(0, 1))
    yield {"size": (most - least).tolist(), "pose": {"xyz": ((least + most) / 2).tolist()}}
