"""A MuJoCo model of only those parts and tools that can move each other now."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.fixtures import Block
from hrc_cell.robot.frames import Array, quaternion_xyzw
from hrc_cell.robot.tree import Shape
from hrc_cell.sim.loose.hand import Hand
from hrc_cell.sim.loose.shapes import Body, finger_shapes, half_sides, volume

STEP = 0.004
PART_GROUP = 1
_HARD = {"solref": [2 * STEP, 1.0], "solimp": [0.999, 0.999, 0.001, 0.5, 2.0]}
_FIXTURE = {"contype": 1, "conaffinity": 0}
_PART = {"priority": 1, "group": PART_GROUP, **_HARD, "solimp": [0.95, 0.95, 0.001, 0.5, 2.0]}
"""Harder parts would chatter in a heap."""
_TOOL = {**_FIXTURE, **_HARD, "priority": 2, "density": 1.0}
"""Its contacts have its own hardness and friction, which is set to that of the nearest part."""
_TOOL_MASS = 1e3
"""kg, so that no part deflects it."""
_SPIN_DECAY = 3.0
"""1/s, in place of rolling friction."""
_STEADYING = 8 * STEP**2
_OVERTRAVEL = 0.001


class Contacts(NamedTuple):
    """One row for each contact of a part with a fixture, a tool or a finger."""

    part: NDArray[np.int64]
    """Its number."""
    hand: NDArray[np.int64]
    """An index into the stage's hands, or -1 for a fixture."""
    side: NDArray[np.int64]
    """1 or -1 for a finger, as its y; else 0."""
    normal: Array
    """Into the part."""


def ground(blocks: Sequence[Block]) -> mujoco.MjSpec:
    """The floor and the fixtures."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    option = spec.option
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 5.0
    option.iterations, option.tolerance = 30, 1e-6
    option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    floor = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], **_FIXTURE)
    floor.name = "the floor"
    for index, block in enumerate(blocks):
        shape = Shape("box", block.size, block.world_T_centre)
        _add_geom(spec.worldbody, shape, **_FIXTURE).name = f"{block.name}/{index}"
    return spec


class Stage:
    """The parts come first in `qpos` and `qvel`. A tool is moved, and feels nothing."""

    def __init__(
        self,
        fixed: mujoco.MjSpec,
        parts: Mapping[int, tuple[Body, Array]],
        hands: Sequence[Hand],
    ) -> None:
        """`parts` gives the kind and the pose of each number."""
        spec, self.hands, self.numbers = fixed.copy(), hands, list(parts)
        spec.memory = (4 + len(parts)) * 2**20
        for number, (body, pose) in parts.items():
            _add_part(spec, number, body, pose)
        for hand in hands:
            _add_hand(spec, hand, self.numbers)
        self.model = model = spec.compile()
        self.data = data = mujoco.MjData(model)
        count = len(parts)
        # The solver's tolerance scales with this, and must not with the tools' mass.
        model.stat.meaninertia = model.body_mass[1 : count + 1].mean()
        spin = _SPIN_DECAY * model.body_inertia[1 : count + 1].mean(axis=1)
        model.dof_damping[: 6 * count].reshape(-1, 6)[:, 3:] = spin[:, None]
        # A light part would rattle between strong fingers, faster than a step can follow.
        force = max((h.command.force for h in hands if h.fingers and h.closing), default=0.0)
        inertia = np.array([[_STEADYING * force * body.radius] for body, _ in parts.values()])
        model.dof_armature[: 6 * count].reshape(-1, 6)[:, 3:] = inertia
        model.dof_M0[: 6 * count].reshape(-1, 6)[:, 3:] += inertia
        self.qpos = data.qpos[: 7 * count].reshape(-1, 7)
        self.qvel = data.qvel[: 6 * count].reshape(-1, 6)
        roles = np.tile([0, -1, 0], (model.nbody, 1))
        roles[1 : count + 1, 0] = self.numbers
        self._joints = []
        for index, hand in enumerate(hands):
            body = model.body(hand.name)
            self._joints.append((model.jnt_qposadr[body.jntadr[0]], body.dofadr[0]))
            for offset, side in enumerate((0, 1, -1) if hand.fingers else (0,)):
                roles[body.id + offset, 1:] = index, side
        self.roles = roles[model.geom_bodyid]
        """Of each geom: the number of its part or 0, then as in `Contacts`."""
        # MuJoCo's stiffness grows with the mass, and a light part must not sink into the fingers.
        softness = np.clip(0.05 * model.body_mass[1 : count + 1].min(), 1e-4, 0.01)
        model.geom_solimp[self.roles[:, 1] >= 0, :2] = 1 - softness
        self._frictions = [max(body.kind.friction, 1e-3) for body, _ in parts.values()]
        self.place_hands()

    def place_hands(self, *, at_start: bool = False) -> None:
        """Where they are at the end of the tick, or at its start."""
        for hand, (at, _) in zip(self.hands, self._joints, strict=True):
            self.data.qpos[at : at + 7] = hand.before if at_start else hand.pose
            if hand.fingers:
                self.data.qpos[at + 7 : at + 9] = hand.gap / 2

    def advance(self, dt: float, step: float) -> Contacts:
        """One tick. Returns the contacts of all its steps, if there is a tool to judge."""
        model, data, steps = self.model, self.data, math.ceil(dt / step - 1e-6)
        model.opt.timestep = dt / steps
        if not self.hands:
            mujoco.mj_step(model, data, steps)
            return self._contacts(np.empty((0, 2), int), np.empty((0, 3)))[0]
        self.place_hands(at_start=True)
        for index, hand in enumerate(self.hands):
            nearest = np.square(self.qpos[:, :3] - hand.pose[:3]).sum(axis=1).argmin()
            part = self.numbers.index(hand.held) if hand.held in self.numbers else nearest
            model.geom_friction[self.roles[:, 1] == index, 0] = self._frictions[part]
        # Speed rises through the tick, because a jump in it would shake a part loose.
        ramp = ((np.arange(steps) + 0.5) / steps - 0.5)[:, None]
        drives = [
            (data.qvel[dof : dof + 6], hand.velocity + ramp * hand.gain)
            for hand, (_, dof) in zip(self.hands, self._joints, strict=True)
        ]
        geoms, normals = [], []
        for index in range(steps):
            for velocity, wanted in drives:
                velocity[:] = wanted[index]
            mujoco.mj_step(model, data)
            contact = data.contact
            geoms.append(contact.geom.copy())
            normals.append(contact.frame[:, :3].copy())
        for hand, (at, _) in zip(self.hands, self._joints, strict=True):
            if hand.fingers and math.isfinite(gap := float(data.qpos[at + 7] + data.qpos[at + 8])):
                hand.reach(gap, dt)
        return self._contacts(np.concatenate(geoms), np.concatenate(normals))[0]

    def squeeze(self, hand: int) -> float:
        """N with which the lighter of its fingers presses on parts."""
        contact = self.data.contact
        found, rows = self._contacts(contact.geom, contact.frame[:, :3])
        addresses = contact.efc_address[rows]
        forces = self.data.efc_force[addresses] * (addresses >= 0) * (found.hand == hand)
        return min(float(forces @ (found.side == side)) for side in (1, -1))

    def suction_load(self, hand: Hand) -> Array:
        """The force of its cup on the part."""
        data, weld = self.data, self.model.equality(hand.name).id
        return np.asarray(-data.efc_force[np.flatnonzero(data.efc_id[: data.ne] == weld)[:3]])

    def overlap(self, number: int) -> tuple[float, str]:
        """How deep that part is in something else, and what that is."""
        model, data = self.model, self.data
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        found = [(0.0, "")]
        for pair, distance in zip(data.contact.geom, data.contact.dist, strict=True):
            for own, other in (pair, pair[::-1]):
                if self.roles[own, 0] == number:
                    name = model.geom(other).name or model.body(model.geom_bodyid[other]).name
                    found.append((-float(distance), name.partition("/")[0]))
        return max(found)

    def _contacts(
        self, geoms: NDArray[np.int64], normals: Array
    ) -> tuple[Contacts, NDArray[np.bool_]]:
        first, second = self.roles[geoms[:, 0]], self.roles[geoms[:, 1]]
        rows = (first[:, 0] == 0) | (second[:, 0] == 0)
        part, hand, side = (first + second)[rows].T
        into = np.where(first[rows, :1] == 0, normals[rows], -normals[rows])
        return Contacts(part, hand + 1, side, into), rows


def _add_geom(body: mujoco.MjsBody, shape: Shape, **more: object) -> mujoco.MjsGeom:
    half, pose = half_sides(shape), shape.link_T_shape
    x, y, z, w = quaternion_xyzw(pose)
    return body.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}"),
        size=[half[0], half[2], 0.0] if shape.kind == "cylinder" else half,
        pos=pose[:3, 3].copy(),
        quat=[w, x, y, z],
        **more,
    )


def _add_part(spec: mujoco.MjSpec, number: int, body: Body, pose: Array) -> None:
    added = spec.worldbody.add_body(name=f"part {number}", pos=pose[:3], quat=pose[3:])
    added.add_freejoint()
    kind = body.kind
    density = kind.mass / sum(map(volume, body.shapes))
    for shape in body.shapes:
        _add_geom(added, shape, density=density, friction=[max(kind.friction, 1e-3), 0, 0], **_PART)


def _add_hand(spec: mujoco.MjSpec, hand: Hand, numbers: Sequence[int]) -> None:
    body = spec.worldbody.add_body(
        name=hand.name, pos=hand.before[:3], quat=hand.before[3:], gravcomp=1
    )
    body.add_freejoint()
    body.explicitinertial, body.mass, body.inertia = True, _TOOL_MASS, [_TOOL_MASS] * 3
    body.ipos = [0, 0, 0]
    for shape in hand.shapes:
        _add_geom(body, shape, **_TOOL)
    if hand.cup_radius and hand.held in numbers:
        weld = spec.add_equality(
            type=mujoco.mjtEq.mjEQ_WELD,
            objtype=mujoco.mjtObj.mjOBJ_BODY,
            name=hand.name,
            name1=hand.name,
            name2=f"part {hand.held}",
        )
        weld.data[:11] = [0.0] * 10 + [1.0]
    if hand.fingers:
        _add_fingers(spec, body, hand, finger_shapes(hand.fingers, 0.0), hand.lost in numbers)


def _add_fingers(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, hand: Hand, shapes: list[Shape], slips: bool
) -> None:
    """A constant force drives each against a damper, up to a stop at the commanded gap."""
    goal, force = hand.command
    damping, names = 2 * force / hand.speed, [f"{hand.name}/{side}" for side in "ab"]
    ends = (goal, hand.stroke + _OVERTRAVEL) if hand.closing else (-_OVERTRAVEL, goal)
    far = 1e3  # So slack a spring pulls with a constant force.
    for name, side, shape in zip(names, (1, -1), shapes, strict=True):
        finger = body.add_body(name=name, gravcomp=1)
        _add_geom(finger, shape, **_TOOL)
        joint = finger.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=[0, side, 0],
            range=[end / 2 for end in ends],
            armature=2 * damping * STEP,
            springref=-far if hand.closing else far,
            solref_limit=_HARD["solref"],
            solimp_limit=_HARD["solimp"],
        )
        joint.damping[0], joint.stiffness[0] = damping, force / far
        if slips:
            spec.add_exclude(bodyname1=name, bodyname2=f"part {hand.lost}")
    tie = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT,
        objtype=mujoco.mjtObj.mjOBJ_JOINT,
        name1=names[0],
        name2=names[1],
        **_HARD,
    )
    tie.data[:5] = [0.0, 1.0, 0.0, 0.0, 0.0]
