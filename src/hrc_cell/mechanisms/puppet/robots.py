"""Robots as puppets: the textbook's UR5, the shipped ones, and a user's own."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.puppet.chain import Chain, checked_chain, spatial_inertia
from hrc_cell.robot.description import ROBOTS, Robot, load_robot
from hrc_cell.robot.description import Chain as Arm
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.robot.tree import Joint, Shape, Tree
from hrc_cell.robot.urdf_reader import read_urdf

TEXTBOOK = "mr-ur5"
_ROD = 0.025
"""m: the radius that links are drawn with, in a robot that has no shapes."""


@dataclass(frozen=True, eq=False)
class Marionette:
    """One arm of a robot. The rest of the robot stands still, at its home."""

    name: str
    joints: tuple[str, ...]
    chain: Chain
    start: Array
    """Where a run starts, unless it is told otherwise."""
    bent: Array
    """Where it is first dragged from. The textbook's start is stretched out, and hard to leave."""
    shapes: tuple[tuple[Shape, ...], ...]
    """Of the base and of each link, in the base's frame when every joint is at 0."""


def load_chain(robot: str | Path, arm: str = "") -> Chain:
    """`Mlist`, `Slist` and `Glist` of mr-ur5, a shipped robot, a robot file, a URDF or a xacro.

    {s} is the root link, and {b} the flange. `arm` names one of several; the default is the first.
    """
    return load_marionette(robot, arm).chain


def load_marionette(name: str | Path, arm: str = "") -> Marionette:
    """As `load_chain`. The textbook's UR5 has the shapes of ours, and inertias of its own."""
    if name == TEXTBOOK:
        ours = load_marionette("ur5", arm)
        return replace(ours, name=TEXTBOOK, chain=_textbook_ur5(), start=np.zeros(6))
    if name not in ROBOTS and not Path(name).suffix:
        raise InputError(
            f"there is no robot '{str(name)[:200]}'. Give one of {', '.join((TEXTBOOK, *ROBOTS))}, "
            "or the path of a .yaml, .urdf or .xacro file."
        )
    robot = load_robot(name)
    chosen, tree = _arm(robot, arm), read_urdf(robot.urdf)
    for joint in tree.joints.values():
        if joint.moves and joint.mimic and joint.mimic.joint in chosen.joints:
            raise InputError(
                f"{name}: the joint '{joint.name}' mimics '{joint.mimic.joint}', so the arm is no "
                "serial chain. Make that joint fixed, or take its <mimic> out."
            )
    home = dict(zip(robot.joints, robot.home.tolist(), strict=True))
    chain, shapes = _unfolded(tree, chosen, home)
    title = f"{robot.name} {chosen.name}" if len(robot.chains) > 1 else robot.name
    start = np.array([home[joint] for joint in chosen.joints])
    return Marionette(title, chosen.joints, chain, start, start, shapes)


def _arm(robot: Robot, name: str) -> Arm:
    for arm in robot.chains:
        if name in {"", arm.name or "arm"}:
            return arm
    names = " or ".join(arm.name or "arm" for arm in robot.chains)
    raise InputError(f"{robot.name} has no arm '{name[:80]}'. Give {names}, or none.")


def _unfolded(
    tree: Tree, arm: Arm, home: dict[str, float]
) -> tuple[Chain, tuple[tuple[Shape, ...], ...]]:
    """Each link of the URDF counts towards the last of the arm's joints above it."""
    count = len(arm.joints)
    places, bodies = {tree.root: np.eye(4)}, {tree.root: 0}
    frames, screws = [np.eye(4)] * (count + 1), np.zeros((6, count))
    for joint in tree.joints.values():
        if joint.name in arm.joints:
            body = bodies[joint.child] = arm.joints.index(joint.name) + 1
            frames[body] = places[joint.child] = places[joint.parent] @ joint.origin
            axis, point = frames[body][:3, :3] @ joint.axis, frames[body][:3, 3]
            turns = joint.kind == "revolute"
            screws[:, body - 1] = (*axis, *np.cross(point, axis)) if turns else (0, 0, 0, *axis)
        else:
            bodies[joint.child] = bodies[joint.parent]
            places[joint.child] = places[joint.parent] @ _held(joint, home)
    inertias = np.zeros((count + 1, 6, 6))
    shapes: list[list[Shape]] = [[] for _ in frames]
    for name, link in tree.links.items():
        body, place = bodies[name], places[name]
        for shape in link.visuals or link.collisions:
            shapes[body].append(replace(shape, link_T_shape=place @ shape.link_T_shape))
        if part := link.inertial:
            turn, shift = np.hsplit((inverse(frames[body]) @ place)[:3], [3])
            centre = turn @ part.centre + shift[:, 0]
            inertias[body] += spatial_inertia(part.mass, centre, turn @ part.inertia @ turn.T)
    frames.append(places[arm.flange])
    if not any(shapes):
        shapes = [_rod(frames[n][:3, 3], frames[n + 1][:3, 3]) for n in range(count + 1)]
    steps = [inverse(frames[n]) @ frames[n + 1] for n in range(count + 1)]
    return checked_chain(steps, screws, inertias[1:]), tuple(map(tuple, shapes))


def _held(joint: Joint, home: dict[str, float]) -> Array:
    if joint.moves and (mimic := joint.mimic):
        return joint.fixed_at(mimic.multiplier * home[mimic.joint] + mimic.offset).origin
    return joint.fixed_at(home.get(joint.name, 0.0)).origin


def _rod(start: Array, end: Array) -> list[Shape]:
    x, y, z = way = end - start
    pose = transform((start + end) / 2, (0, np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)))
    rod = Shape("cylinder", (_ROD, max(float(np.linalg.norm(way)), 1e-3)), pose)
    return [Shape("sphere", (1.4 * _ROD,), transform(start)), rod]


def _textbook_ur5() -> Chain:
    """As in the assignment 'Puppet' to Lynch and Park's Modern Robotics."""
    frames = np.tile(np.eye(4), (7, 1, 1))
    frames[[1, 3], :3, :3] = [[0, 0, 1], [0, 1, 0], [-1, 0, 0]]
    frames[6, :3, :3] = [[1, 0, 0], [0, 0, 1], [0, -1, 0]]
    frames[:, :3, 3] = [
        (0, 0, 0.089159),
        (0.28, 0.13585, 0),
        (0, -0.1197, 0.395),
        (0, 0, 0.14225),
        (0, 0.093, 0),
        (0, 0, 0.09465),
        (0, 0.0823, 0),
    ]
    screws = [
        (0, 0, 1, 0, 0, 0),
        (0, 1, 0, -0.089159, 0, 0),
        (0, 1, 0, -0.089159, 0, 0.425),
        (0, 1, 0, -0.089159, 0, 0.81725),
        (0, 0, -1, -0.10915, 0.81725, 0),
        (0, 1, 0, 0.005491, 0, 0.81725),
    ]
    links = [  # The moments across and along z, and the mass.
        (0.010267495893, 0.00666, 3.7),
        (0.22689067591, 0.0151074, 8.393),
        (0.049443313556, 0.004095, 2.275),
        (0.111172755531, 0.21942, 1.219),
        (0.111172755531, 0.21942, 1.219),
        (0.0171364731454, 0.033822, 0.1879),
    ]
    inertias = [np.diag([across, across, along, *[mass] * 3]) for across, along, mass in links]
    return Chain(frames, np.array(screws, float).T, np.array(inertias))
