"""A scenario with its robot read: all that the planner and the verifier have in common."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.lean.scenario import Scenario, SurfaceSettings, require_known
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.neighbours import neighbours
from hrc_cell.robot.tree import Shape, Tree

MAX_JOINTS, MAX_SHAPES = 80, 200
GRAVITY = 9.81
_SUNKEN, _RAISED = 4e-5, 5e-4
"""m that a rectangle may be off its link's outside. Any more, and no plan passes its checks."""


class Patch(NamedTuple):
    """A rectangle with these half sides, or else a ball."""

    link: str
    link_T_patch: Array
    half: tuple[float, float]
    radius: float

    @property
    def flat(self) -> bool:
        """Whether it is a rectangle."""
        return self.half[0] > 0

    @property
    def corners(self) -> Array:
        """Where it bears, in the frame of its contact: four rows, or one."""
        signs = [(1, 1), (-1, 1), (-1, -1), (1, -1)] if self.flat else [(0, 0)]
        return np.array([(x * self.half[0], y * self.half[1], 0.0) for x, y in signs])


class Surface(NamedTuple):
    """A rectangle whose z points out of its solid."""

    solid: str
    world_T_surface: Array
    half: Array
    friction: float
    patches: tuple[str, ...]


class Contact(NamedTuple):
    """A patch on a surface. The frame lies in the surface, under the patch's centre."""

    patch: str
    surface: str
    world_T_contact: Array


class Scene:
    """In `tree`, locked joints are welded, and so are mimic joints and those that they follow."""

    def __init__(self, scenario: Scenario, tree: Tree) -> None:
        try:
            _check(scenario, tree)
        except ValueError as error:
            raise InputError(f"{error}.") from error
        robot = scenario.robot
        self.scenario, self.tree = scenario, _welded(tree, robot.rest, robot.locked)
        self.whole_tree = tree
        self.joints = tuple(name for name, joint in self.tree.joints.items() if joint.moves)
        if not 0 < len(self.joints) <= MAX_JOINTS:
            raise InputError(
                f"the robot has {len(self.joints)} joints that move. It needs from 1 to "
                f"{MAX_JOINTS}; 'robot.locked' welds those that do not matter."
            )
        self.rest = np.array([robot.rest.get(n, tree.joints[n].neutral) for n in self.joints])
        self.weight = GRAVITY * sum(k.inertial.mass for k in tree.links.values() if k.inertial)
        self.patches = {
            name: Patch(p.link, p.pose.matrix, (x / 2, y / 2), p.radius or 0.0)
            for name, p in robot.patches.items()
            for x, y in [p.size or (0.0, 0.0)]
        }
        for name, patch in self.patches.items():
            _check_patch(tree, name, patch)
        self.feet = tuple(scenario.start.contacts)
        self.solids = {
            name: Shape(solid.shape, tuple(solid.size), solid.pose.matrix, rgba=(*solid.rgb, 1.0))
            for name, solid in scenario.solids.items()
        }
        self.surfaces = {name: self._surface(one) for name, one in scenario.surfaces.items()}
        excused = {frozenset(pair) for pair in (*neighbours(self.tree), *robot.may_overlap)}
        solid = [name for name, link in tree.links.items() if link.collisions]
        self.apart = {frozenset(pair) for pair in combinations(solid, 2)} - excused
        """The pairs of links that must keep clear of each other."""

    def can_stand_on(self, patches: Collection[str]) -> bool:
        """Balance on one ball, or on two, has no margin at all."""
        return len(patches) >= 3 or any(self.patches[name].flat for name in patches)

    def _surface(self, settings: SurfaceSettings) -> Surface:
        box, axis = self.solids[settings.solid], "xyz".index(settings.face[1])
        order, sign = np.roll([1, 2, 0], -axis), 1 if settings.face[0] == "+" else -1
        half, box_T_face = np.array(box.size)[order] / 2, np.eye(4)
        box_T_face[:3, :3] = np.eye(3)[:, order] * (1, sign, sign)
        box_T_face[axis, 3] = sign * half[2]
        patches = tuple(self.patches if settings.patches is None else settings.patches)
        world_T_face = box.link_T_shape @ box_T_face
        return Surface(settings.solid, world_T_face, half[:2], settings.friction, patches)


def _check(scenario: Scenario, tree: Tree) -> None:
    robot, moving = scenario.robot, [name for name, joint in tree.joints.items() if joint.moves]
    require_known(robot.rest, moving, "robot.rest", "joint that moves")
    require_known(robot.locked, moving, "robot.locked", "joint that moves")
    links = {f"robot.patches.{name}.link": [patch.link] for name, patch in robot.patches.items()}
    links["robot.may_overlap"] = [link for pair in robot.may_overlap for link in pair]
    links["goal.reach.link"] = [scenario.goal.reach.link] if scenario.goal.reach else []
    for where, names in links.items():
        require_known(names, tree.links, where, "link of the robot")
    for name, value in robot.rest.items():
        if not (joint := tree.joints[name]).lower <= value <= joint.upper:
            raise ValueError(
                f"'robot.rest.{name}' is {value:g}. Keep it within the joint's limits, "
                f"{joint.lower:g} to {joint.upper:g}"
            )
    if not any(link.inertial for link in tree.links.values()):
        raise ValueError("the robot has no mass. Give the URDF's links their <inertial>")
    if not 0 < (shapes := sum(len(link.collisions) for link in tree.links.values())) <= MAX_SHAPES:
        raise ValueError(f"the URDF has {shapes} <collision> shapes. Give it 1 to {MAX_SHAPES}")


def _check_patch(tree: Tree, name: str, patch: Patch) -> None:
    """A patch bears through the shapes of its link, and of those that are fixed to that."""
    parts = {tree.root: (tree.root, np.eye(4))}
    for joint in tree.joints.values():
        part, pose = parts[joint.parent]
        parts[joint.child] = (
            (joint.child, np.eye(4)) if joint.moves else (part, pose @ joint.origin)
        )
    own, part_T_link = parts[patch.link]
    patch_T_part = inverse(part_T_link @ patch.link_T_patch)
    heights = [
        _lowest(shape, patch_T_part @ pose @ shape.link_T_shape)
        for link, (part, pose) in parts.items()
        if part == own
        for shape in tree.links[link].collisions
    ]
    if not heights:
        raise InputError(f"the patch {name} is on {patch.link}. Give that link a <collision>.")
    if patch.flat and not -_SUNKEN <= (height := min(heights)) <= _RAISED:
        xyz = (patch.link_T_patch[:3] @ (0.0, 0.0, height, 1.0)).round(6) + 0.0
        raise InputError(
            f"the patch {name} lies {1e3 * abs(height):.2f} mm "
            f"{'outside' if height > 0 else 'inside'} the shapes of {patch.link}. If its z points "
            f"into the link, as it must, give its pose the xyz {xyz.tolist()}."
        )


def _lowest(shape: Shape, pose: Array) -> float:
    """The least z of a shape that has this pose."""
    up, size = pose[2, :3], shape.size
    if shape.kind == "mesh":
        below = -min((part.vertices @ up).min() for part in load_mesh(shape))
    elif shape.kind == "cylinder":
        below = size[0] * np.hypot(*up[:2]) + size[1] / 2 * abs(up[2])
    else:
        below = size[0] if shape.kind == "sphere" else np.abs(up) @ size / 2
    return float(pose[2, 3] - below)


def _welded(tree: Tree, rest: dict[str, float], locked: Collection[str]) -> Tree:
    leaders = {joint.mimic.joint for joint in tree.joints.values() if joint.mimic}
    joints = dict(tree.joints)
    for name, joint in tree.joints.items():
        if mimic := joint.mimic:
            lead = rest.get(mimic.joint, tree.joints[mimic.joint].neutral)
            joints[name] = joint.fixed_at(mimic.multiplier * lead + mimic.offset)
        elif name in locked or name in leaders:
            joints[name] = joint.fixed_at(rest.get(name, joint.neutral))
    return replace(tree, joints=joints)
