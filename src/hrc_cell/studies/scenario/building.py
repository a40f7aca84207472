"""MuJoCo's model of a scenario."""

import math
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import mujoco
import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, quaternion_xyzw
from hrc_cell.studies.scenario.terms import Joint, Limit, Part, Scenario, Shape

HARDEST = 0.9999
"""The greatest impedance that MuJoCo gives a constraint."""
_FRICTION_HARDNESS = 100.0
"""Over the normal's: a held object then creeps by micrometres a second."""
_CONTACT = (0.95, 0.99, 0.001, 0.5, 2.0)
_CONTACT_TIME, _BOUNCE_STEPS = 0.004, 12
_CUSHION = 250.0
"""m/s^2. A bouncing contact begins softly, or one step's fall would keep it hopping for ever."""
_SCENERY, _TOY, _ARM, _HAND = (0.72, 0.73, 0.76), (0.96, 0.55, 0.15), (0.25, 0.52, 0.85), (0.3,) * 3
_SENSORS = {
    "force": mujoco.mjtSensor.mjSENS_FORCE,
    "acceleration": mujoco.mjtSensor.mjSENS_ACCELEROMETER,
}


class Built(NamedTuple):
    """A part's joint has its body's name, and a sensor's site has `sensor/LABEL`."""

    model: mujoco.MjModel
    bodies: dict[Part, str]


@dataclass
class _Weld:
    """Bodies that move as one."""

    above: "_Weld | None"
    solids: list[str] = field(default_factory=list)


def placement(pose: Array) -> dict[str, Array]:
    """As MuJoCo takes it."""
    return {"pos": pose[:3, 3].copy(), "quat": np.roll(quaternion_xyzw(pose), 1)}


def build(scenario: Scenario, spec: mujoco.MjSpec | None = None, flange: str = "") -> Built:
    """`spec` has a named robot in it already, and the hand goes on its `flange`."""
    builder = _Builder(scenario, spec or mujoco.MjSpec())
    builder.add_manipulator(flange)
    builder.add_scene()
    try:
        model = builder.spec.compile()
    except ValueError as error:
        raise InputError(
            f"{scenario.path}: the physics cannot take this: {str(error).splitlines()[0]}. "
            "Check the sizes and masses against <UNITS>."
        ) from error
    for tendon, limit in builder.limits.items():
        _soften(model, model.tendon(tendon).id, limit)
    # Of two shapes, the one with the higher priority gives the friction: so the slipperier does.
    model.geom_priority[:] = np.unique(-model.geom_friction[:, 0], return_inverse=True)[1]
    return Built(model, builder.bodies)


class _Builder:
    def __init__(self, scenario: Scenario, spec: mujoco.MjSpec) -> None:
        self.scenario, self.spec = scenario, spec
        self.bodies: dict[Part, str] = {}
        self.limits: dict[str, Limit] = {}
        self._welds: list[_Weld] = []
        self._step = step = scenario.period / scenario.substeps
        self._solref = [max(2 * step, _CONTACT_TIME), 2.0]  # Overdamped, so nothing rebounds.
        spec.compiler.degree = False
        spec.compiler.boundmass, spec.compiler.boundinertia = 1e-6, 1e-12  # For bare frames.
        option = spec.option
        option.timestep, option.gravity = step, [0, 0, -scenario.gravity]
        option.disableflags |= mujoco.mjtDisableBit.mjDSBL_EULERDAMP
        option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, _FRICTION_HARDNESS

    def add_manipulator(self, flange: str) -> None:
        manipulator, spec = self.scenario.manipulator, self.spec
        end = (spec.body(flange) if flange else spec.worldbody), _Weld(None)
        if manipulator.arm and not flange:
            end = self._add_tree(manipulator.arm, end, _ARM)
        if manipulator.hand:
            self._add_tree(manipulator.hand, end, _HAND)
        for weld in self._welds:  # Shapes that meet at a joint may overlap.
            above = weld.above
            while above and not above.solids:
                above = above.above
            for first, second in product(weld.solids, above.solids if above else ()):
                spec.add_exclude(bodyname1=first, bodyname2=second)
        joints = [(p.joint, self.bodies[p]) for p in manipulator.parts() if p.joint]
        names = {joint.label: name for joint, name in joints}
        for joint, name in joints:
            if joint.follows:
                tie = spec.add_equality(
                    type=mujoco.mjtEq.mjEQ_JOINT,
                    objtype=mujoco.mjtObj.mjOBJ_JOINT,
                    name1=name,
                    name2=names[joint.follows],
                    solref=[2 * self._step, 1.0],
                    solimp=_impedance(HARDEST),
                )
                tie.data[:5] = [0.0, 1.0, 0.0, 0.0, 0.0]

    def add_scene(self) -> None:
        scenario, world, still = self.scenario, self.spec.worldbody, []
        if floor := scenario.floor:
            plane = world.add_geom(
                name="scene/floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1]
            )
            still.append(self._surface(plane, floor.friction))
        for fixture in scenario.fixtures:
            still += self._add_body(fixture, world, _SCENERY).geoms
        for toy in scenario.toys:
            body = self._add_body(toy, world, _TOY)
            body.add_freejoint(name=body.name)
            for own, other in product(body.geoms, still) if toy.bounce else ():
                self._add_bounce(own, other, toy.bounce)

    def _add_bounce(self, own: Any, other: Any, restitution: float) -> None:
        """A spring and a damper, soft enough for the step to resolve the impact."""
        decay, rate = -math.log(restitution), math.pi / (_BOUNCE_STEPS * self._step)
        ratio, friction = (
            decay / math.hypot(math.pi, decay),
            min(own.friction[0], other.friction[0]),
        )
        self.spec.add_pair(
            geomname1=own.name,
            geomname2=other.name,
            friction=[friction, friction, 0.005, 1e-4, 1e-4],
            solref=[-(rate**2), -2 * ratio * rate],
            solimp=[0.5, 0.99, _CUSHION * self._step**2, 0.5, 2.0],
        )

    def _add_tree(
        self, root: Part, on: tuple[Any, _Weld], colour: tuple[float, ...]
    ) -> tuple[Any, _Weld]:
        """Returns the end of its last chain."""
        end = start = self._add_link(root, on, colour)
        for chain in root.chains:
            end = start
            for link in chain:
                end = self._add_link(link, end, colour)
        return end

    def _add_link(
        self, part: Part, on: tuple[Any, _Weld], colour: tuple[float, ...]
    ) -> tuple[Any, _Weld]:
        body, weld = self._add_body(part, on[0], colour), on[1]
        if part.joint:
            self._add_joint(body, part.joint)
            self._welds.append(weld := _Weld(weld))
        if part.shapes:
            weld.solids.append(body.name)
        for sensor in part.sensors:
            name, kind = f"sensor/{sensor.signal.label}", sensor.signal.kind
            body.add_site(name=name, **placement(sensor.part_T_sensor))
            if kind == "acceleration" or (kind == "force" and sensor.axis is not None):
                site = mujoco.mjtObj.mjOBJ_SITE
                self.spec.add_sensor(name=name, type=_SENSORS[kind], objtype=site, objname=name)
        return body, weld

    def _add_body(self, part: Part, parent: Any, colour: tuple[float, ...]) -> Any:
        name = self.bodies[part] = f"part{len(self.bodies)}/{part.label}"
        body = parent.add_body(name=name, **placement(part.parent_T_part))
        for index, shape in enumerate(part.shapes):
            self._surface(_add_geom(body, shape, f"{name}/{index}", colour), shape.friction)
        return body

    def _surface(self, geom: Any, friction: float) -> Any:
        geom.friction[0], geom.solref, geom.solimp = friction, self._solref, _CONTACT
        return geom

    def _add_joint(self, body: Any, joint: Joint) -> None:
        kind = mujoco.mjtJoint.mjJNT_SLIDE if joint.linear else mujoco.mjtJoint.mjJNT_HINGE
        added = body.add_joint(name=body.name, type=kind, axis=joint.axis, pos=joint.anchor)
        # This makes the damping implicit within the solver. MuJoCo's own way acts after it, and
        # makes a light jaw chatter on what it grips.
        added.damping[0], added.armature = joint.damping, self._step * joint.damping
        if joint.motor and joint.motor.mode != "force":  # See `motors`.
            added.frictionloss = joint.motor.most_force
            added.solref_friction = [2 * self._step, 1.0]
            added.solimp_friction = _impedance(HARDEST)
        # A joint has one stiffness for both of its ends, so each end is a tendon's.
        for sign, limit in ((1.0, joint.lower), (-1.0, joint.upper)):
            if limit:
                name = f"{body.name}/{sign:+g}"
                tendon = self.spec.add_tendon(
                    name=name, limited=True, range=[sign * limit.at, 1e12]
                )
                tendon.wrap_joint(body.name, sign)
                self.limits[name] = limit


def _add_geom(body: Any, shape: Shape, name: str, colour: tuple[float, ...]) -> Any:
    return body.add_geom(
        name=name,
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}"),
        size=[*shape.size, 0.0, 0.0][:3],
        mass=shape.mass,
        rgba=[*(shape.colour or colour), 1.0],
        **placement(shape.part_T_shape),
    )


def _impedance(constant: float) -> list[float]:
    return [constant, constant, 0.001, 0.5, 2.0]


def _soften(model: mujoco.MjModel, tendon: int, limit: Limit) -> None:
    """Make a limit the implicit Euler step of its spring and damper, which no stiffness upsets.

    That is f = -k r - c v - h c a, with c = k h + damping. MuJoCo's constraint is
    R f = -K r - B v - a, with R = w (1 - d) / d for an inverse inertia w and an impedance d. Where
    d is at its bound, K and B are cut to what brings the joint to rest in one step.
    """
    h, w = model.opt.timestep, model.tendon_invweight0[tendon]
    viscous = limit.stiffness * h + limit.damping
    d = min(max(w / (w + 1 / (h * viscous)), 1 - HARDEST), HARDEST)
    compliance = w * (1 - d) / d
    stiffness, damping = min(limit.stiffness * compliance, h**-2), min(viscous * compliance, 1 / h)
    model.tendon_solimp_lim[tendon] = _impedance(d)
    model.tendon_solref_lim[tendon] = -stiffness * d, -damping * d
