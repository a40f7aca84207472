"""A finger scenario on the nonsmooth contact solver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.contact import Solver, Step, Surface, World
from hrc_cell.mechanisms.contact.solids import inertial_of
from hrc_cell.mechanisms.finger.anatomy import BALL, GROUND, PALM, Anatomy, Boxes, Postures
from hrc_cell.mechanisms.finger.distances import gaps
from hrc_cell.mechanisms.finger.loads import Loads, Places, rise
from hrc_cell.mechanisms.finger.scenario import Scenario
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Inertial, Shape

Scheme = Literal["alpha", "moreau"]
_PALM_MASS = 0.2
"""kg. Its path is enforced, so this changes nothing."""
_TOLERANCE = 1e-11
"""m/s"""
_TOUCHING = 1e-12
_WEB = " web"


class Touch(NamedTuple):
    """A contact that bears a force. The ball, if it is one of the two, is the second."""

    first: str
    second: str
    point: Array
    normal: Array
    """From the first to the second."""
    force: Array
    """On the second, in N: the step's impulse over its length."""


@dataclass(frozen=True)
class Run:
    """Every array has a row for the start and for each step. Vectors are in the world's axes."""

    anatomy: Anatomy
    scheme: Scheme
    times: Array
    postures: Postures
    rates: Postures
    """The postures' velocities, just after any impact of the step."""
    ball_turns: Array
    """Quaternions, w last."""
    ball_spins: Array
    """rad/s, in the ball's own axes."""
    slider: Array
    slider_speed: Array
    pull: Array
    tension: Array
    """(N, fingers)"""
    slack: Array
    """(N, fingers): the length of cable to spare."""
    stops: Array
    """(N, fingers, phalanges): the torque of a closed notch on its hinge."""
    touches: list[list[Touch]]
    unconverged: list[float]
    """The times of the steps that did not reach the solver's tolerance."""

    def time_at(self, row: int) -> float:
        """With no rounding error in its last digits."""
        return round(float(self.times[row]), 10)


def simulate(
    scenario: Scenario,
    scheme: Scheme = "alpha",
    progress: Callable[[float], None] = lambda _: None,
) -> Run:
    """Run it with the nonsmooth generalised-alpha scheme, or with Moreau and Jean's."""
    anatomy = Anatomy(scenario)
    check_start(anatomy)
    world, places = _build(anatomy)
    loads = Loads(anatomy, places)
    solver = Solver(world, scenario.step, loads, scheme=scheme, tolerance=_TOLERANCE)
    names = [solid.name.removesuffix(_WEB) for solid in world.solids]
    q = np.tile(world.start, (scenario.steps + 1, 1))
    v, stops = np.zeros((2, len(q), world.model.nv))
    times = np.arange(len(q), dtype=np.float64) * scenario.step
    touches: list[list[Touch]] = [[]]
    unconverged = []
    for index in range(1, len(q)):
        step = solver.step()
        q[index], v[index], stops[index] = step.q, step.v, step.limit_forces
        touches.append(_touches(step, names))
        if not step.converged:
            unconverged.append(float(times[index]))
        progress(index / scenario.steps)
    hinges, slider, lift, ball = places
    turns, stretch = q[:, ball + 3 :], loads.stretch(q)
    lifts = (np.zeros(len(q)),) * 2 if lift is None else (q[:, lift], v[:, lift])
    return Run(
        anatomy,
        scheme,
        times,
        Postures(q[:, hinges], lifts[0], q[:, ball : ball + 3]),
        Postures(v[:, hinges], lifts[1], _turned(turns, v[:, ball : ball + 3])),
        turns,
        v[:, ball + 3 :],
        q[:, slider],
        v[:, slider],
        np.array([loads.pull(t) for t in times]),
        loads.tension(stretch),
        np.maximum(-stretch, 0.0) * scenario.cable.slackens,
        stops[:, hinges],
        touches,
        unconverged,
    )


def check_start(anatomy: Anatomy) -> None:
    """Refuse parts that overlap before anything has moved."""
    (first, second), gap = min(gaps(anatomy, anatomy.start).items(), key=lambda pair: pair[1][0])
    if gap[0] < -_TOUCHING:
        fix = "the ball's 'at' or 'radius'" if second == BALL else "the finger's size"
        if anatomy.scenario.palm:
            fix += ", or the palm's 'height', 'radius' or 'splay'"
        raise InputError(
            f"'{first}' and '{second}' overlap by {-1e3 * gap[0]:.3g} mm at the start. "
            f"Change {fix}."
        )


def _build(anatomy: Anatomy) -> tuple[World, Places]:
    scenario = anatomy.scenario
    skin, floor, bounce = scenario.finger.friction, scenario.ground_friction, scenario.restitution
    world = World(gravity=(0, 0, -scenario.gravity))
    world.add_solid(GROUND, 0, Shape("plane", (1.0, 1.0), np.eye(4)), Surface(floor, bounce))
    root = 0
    if scenario.palm:
        plate = Shape("box", tuple(anatomy.palm_sides), transform(anatomy.palm_centre))
        inertial = inertial_of(plate, _PALM_MASS)
        root = world.add_joint(PALM, 0, np.eye(4), (0, 0, 1), inertial, kind="prismatic")
        world.add_drive(root, partial(rise, scenario.palm.lift))
        world.add_solid(PALM, root, plate, Surface(skin, bounce))
    hinges = [
        _add_finger(world, anatomy, finger, root, Surface(skin, bounce))
        for finger in range(scenario.fingers)
    ]
    # Only its travel matters, so it runs level and gravity leaves it alone.
    lump = Inertial(scenario.cable.slider_mass, np.zeros(3), np.zeros((3, 3)))
    slider = world.add_joint(
        "slider", 0, np.eye(4), (1, 0, 0), lump, kind="prismatic", limits=(0.0, np.inf)
    )
    others = [solid.name for solid in world.solids]
    sphere = Shape("sphere", (scenario.ball.radius,), np.eye(4))
    ball = world.add_body(
        BALL, inertial_of(sphere, scenario.ball.mass), transform(anatomy.ball_start)
    )
    world.add_solid(BALL, ball, sphere, Surface(max(skin, floor), bounce))
    for web in (name for name in others if name.endswith(_WEB)):
        for other in others:
            if other != web:
                world.set_collision(web, other, False)
    if not scenario.palm:  # The limit of its hinge is this contact.
        world.set_collision(GROUND, anatomy.names[0], False)
    at = [joint.idx_v for joint in world.model.joints]
    return world, Places(np.array(at)[hinges], at[slider], at[root] if root else None, at[ball])


def _add_finger(
    world: World, anatomy: Anatomy, finger: int, parent: int, surface: Surface
) -> list[int]:
    count, joints = anatomy.shape[1], []
    parent_T_hinge = anatomy.world_T_mounts[finger]
    for index, name in enumerate(anatomy.names[finger * count : (finger + 1) * count]):
        block, limit = box_shape(anatomy.blocks, index), float(anatomy.limits[index])
        inertial = inertial_of(block, float(anatomy.masses[index]))
        joint = world.add_joint(
            name, parent, parent_T_hinge, (0, 1, 0), inertial, limits=(-limit, limit)
        )
        world.add_solid(name, joint, block, surface)
        world.add_solid(name + _WEB, joint, box_shape(anatomy.webs, index), surface)
        joints.append(joint)
        parent, parent_T_hinge = joint, transform((0, 0, anatomy.pitches[index]))
    return joints


def box_shape(boxes: Boxes, index: int, rgba: tuple[float, ...] | None = None) -> Shape:
    """In the frame of its phalanx."""
    sides = tuple(map(float, boxes.sides[index]))
    return Shape("box", sides, transform((0, 0, boxes.centres[index])), rgba=rgba)


def _touches(step: Step, names: list[str]) -> list[Touch]:
    found, contacts = [], step.contacts
    for (one, other), point, normal, force in zip(
        contacts.solids, contacts.points, contacts.normals, contacts.forces, strict=True
    ):
        if force.any():  # The ball was added last.
            sign, first, second = (1, one, other) if one < other else (-1, other, one)
            found.append(Touch(names[first], names[second], point, sign * normal, sign * force))
    return found


def _turned(xyzw: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(xyzw[:, :3], vectors)
    return vectors + xyzw[:, 3:] * twice + np.cross(xyzw[:, :3], twice)
