"""Turns a cell into MuJoCo's model of it."""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from hrc_cell.cell.force import FlangeSensor
from hrc_cell.cell.load import Cell
from hrc_cell.cell.scene import tcp_frame, tool_link
from hrc_cell.errors import InputError
from hrc_cell.robot import frames
from hrc_cell.robot.limits import ROTOR_INERTIA
from hrc_cell.sim.arm_model import urdf_spec
from hrc_cell.sim.controller import Plant
from hrc_cell.sim.force_sensors import Feeling
from hrc_cell.sim.judge import RingShape
from hrc_cell.sim.people import VISITOR, Walk, add_person
from hrc_cell.sim.physics import World
from hrc_cell.sim.true_wire import build_wire

VISIBLE_GROUP = 1
_LONGEST_STEP = 0.002


def stage(urdf: str, people: Sequence[str]) -> mujoco.MjSpec:
    """A cell's URDF on a floor. People stay far away until they walk."""
    spec = urdf_spec(urdf)
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        size=[0, 0, 1],
        rgba=[0.35, 0.36, 0.38, 1],
        group=VISIBLE_GROUP,
        contype=0,
        conaffinity=0,
    )
    for name in people:
        add_person(spec, name, VISIBLE_GROUP)
    return spec


def build_world(cell: Cell, people: Sequence[str] = (VISITOR,)) -> World:
    """The simulated cell with this view's robot, at its home pose."""
    settings, robot = cell.settings, cell.robot
    sim = settings.sim
    spec = stage(cell.urdf, people)
    spec.option.timestep = robot.period / math.ceil(robot.period / _LONGEST_STEP - 1e-9)
    make_imperfect(spec, cell)
    feeling = _add_force_sensors(spec, cell)
    limb = cell.limb_with("ring") or cell.limbs[0]
    ring = None
    if limb.tool and limb.tool.ring:
        ring = RingShape(
            limb.tool.ring.inner_diameter, limb.tool.ring.thickness, limb.tool.tcp.xyz[2]
        )
    wire = build_wire(settings.wire, sim) if settings.wire else None
    model = spec.compile()
    for one in cell.limbs:  # MuJoCo applies forces at a body's centre, even if it has no mass.
        model.body(tcp_frame(one.name)).ipos[:] = 0.0
    return World(
        model,
        plant_of(cell),
        tcp_frame(limb.name),
        wire,
        ring,
        Walk.visit(sim.visitor) if sim.visitor and VISITOR in people else None,
        feeling,
        tuple(tcp_frame(limb.name) for limb in cell.limbs) if feeling or sim.workpieces else (),
        tuple(piece for piece in sim.workpieces if not (piece.from_tool and cell.index)),
        tuple(people),
        among_parts=tuple(limb.name for limb in cell.limbs if limb.tool and sim.part_kinds),
        grippers=cell.simulated_grippers,
        prefix=robot.prefix,
    )


def plant_of(cell: Cell) -> Plant:
    """This view's robot, as its controller sees it."""
    sim, robot = cell.settings.sim, cell.robot
    return Plant(
        robot.limits,
        robot.home,
        robot.period,
        sim.delay,
        sim.servo_lag,
        sim.joint_noise,
        sim.seed + cell.index,
        sim.collision_force if robot.collaborative else math.inf,
        sim.joint_servo,
    )


def make_imperfect(spec: mujoco.MjSpec, cell: Cell) -> None:
    """Rotors and friction, and masses that are not the description's."""
    sim, robot, limb = cell.settings.sim, cell.robot, cell.limbs[0]
    random = np.random.default_rng([sim.seed, 2])
    for name, effort in zip(robot.joints, robot.limits.effort, strict=True):
        joint = spec.joint(name)
        link_error, rotor_error = 1 + sim.mass_error * random.choice([-1.0, 1.0], 2)
        joint.armature = ROTOR_INERTIA * effort * rotor_error
        joint.frictionloss = sim.friction * effort
        joint.damping[0] = sim.viscous_friction * effort
        joint.parent.mass *= link_error
        joint.parent.inertia *= link_error
    if sim.payload and cell.index == 0:
        if limb.tool is None:
            raise InputError("'sim.payload' is for the first arm's tool. Give that arm a tool.")
        tool = spec.body(tool_link(limb.name))
        tool.inertia *= sim.payload.mass / tool.mass
        tool.mass, tool.ipos = sim.payload.mass, sim.payload.centre


def _add_force_sensors(spec: mujoco.MjSpec, cell: Cell) -> Feeling | None:
    source, flaws = cell.wrench_source, cell.settings.sim.force_sensor
    if source != "flange_sensor":
        return Feeling(source, flaws) if source else None
    signals: list[frames.Array] = []
    weights = []
    for limb in cell.limbs:
        sensor = limb.tool.sensor if limb.tool else FlangeSensor()
        body = spec.body(tool_link(limb.name) if limb.tool else tcp_frame(limb.name))
        turn = np.roll(frames.quaternion_xyzw(sensor.pose.matrix), 1)
        site = body.add_site(name=f"{limb.name}/sensor", pos=sensor.pose.xyz, quat=turn)
        for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site.name)
        gauges = np.linalg.inv(sensor.coupling.matrix) if sensor.coupling else np.eye(6)
        signals.append(np.asarray(gauges if sensor.reads == "on_tool" else -gauges, float))
        mass, centre = limb.tool.load if limb.tool else (0.0, (0.0, 0.0, 0.0))
        lever = (frames.inverse(sensor.pose.matrix) @ [*centre, 1.0])[:3]
        weights.append((mass, lever) if sensor.compensated else None)
    return Feeling(source, flaws, tuple(signals), tuple(weights))
