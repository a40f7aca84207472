"""What is simulated: a Pinocchio model, its solids, and the constraints that close its loops."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.contact.solids import Solid, Surface, check_shape
from hrc_cell.robot.estimates import with_inertias
from hrc_cell.robot.frames import Array
from hrc_cell.robot.neighbours import neighbours
from hrc_cell.robot.tree import Inertial, Mimic, Shape, Tree

MAX_FREEDOMS, MAX_SOLIDS = 300, 500
Path = Callable[[float], tuple[float, float]]
"""From the time to a joint's position and speed."""
_PLAIN = Surface()


class Loop(NamedTuple):
    """Two points, each in its joint's frame, that stay together."""

    joint_a: int
    point_a: Array
    joint_b: int
    point_b: Array


class World:
    """Build it, and then give it to a `Solver`. `start` is the first configuration."""

    def __init__(self, gravity: ArrayLike = (0.0, 0.0, -9.81)) -> None:
        self.model = pin.Model()
        self.model.gravity = pin.Motion(np.array(gravity, float), np.zeros(3))
        self.start: Array = np.zeros(0)
        self.solids: list[Solid] = []
        self.visuals: dict[int, list[Shape]] = {}
        """By joint: what is drawn in place of its solids."""
        self.loops: list[Loop] = []
        self.limits: dict[int, tuple[float, float]] = {}
        self.drives: dict[int, Path] = {}
        self.mimics: dict[int, Mimic] = {}
        self._chosen: dict[frozenset[str], tuple[bool, Surface | None]] = {}

    def add_body(self, name: str, inertial: Inertial | None, world_T_body: Array) -> int:
        """A free body's joint. Its velocity is linear and then angular, in the body's frame."""
        start = pin.SE3ToXYZQUAT(pin.SE3(world_T_body))
        return self._add(name, 0, pin.JointModelFreeFlyer(), np.eye(4), inertial, start)

    def add_joint(
        self,
        name: str,
        parent: int,
        parent_T_joint: Array,
        axis: ArrayLike,
        inertial: Inertial | None,
        *,
        kind: str = "revolute",
        limits: tuple[float, float] = (-math.inf, math.inf),
    ) -> int:
        """A hinge, or a `prismatic` slide. Add each branch to its end before the next."""
        kinds = {
            "revolute": pin.JointModelRevoluteUnaligned,
            "prismatic": pin.JointModelPrismaticUnaligned,
        }
        size = float(np.linalg.norm(np.array(axis, float)))
        if kind not in kinds or not size > 0 or not limits[0] <= limits[1]:
            raise InputError(
                f"'{name}' must be revolute or prismatic, with an axis that is not zero, "
                "and the lower limit first."
            )
        if parent not in list(self.model.supports[self.model.njoints - 1]):
            raise InputError(f"'{name}' must come right after its parent, or what that carries.")
        motion, start = kinds[kind](np.array(axis, float) / size), np.clip([0.0], *limits)
        joint = self._add(name, parent, motion, parent_T_joint, inertial, start)
        self.limits[joint] = limits
        return joint

    def add_solid(self, name: str, joint: int, shape: Shape, surface: Surface = _PLAIN) -> None:
        """`shape.link_T_shape` places it in the joint's frame. A mesh touches by its hull."""
        check_shape(shape)
        if any(solid.name == name for solid in self.solids):
            raise InputError(f"two solids are called '{name}'. Rename one.")
        if len(self.solids) >= MAX_SOLIDS:
            raise InputError(f"there are more than the limit of {MAX_SOLIDS} solids.")
        if shape.kind == "plane" and joint:
            raise InputError(f"the plane '{name}' has no end, so it cannot move. Use a box.")
        self.solids.append(Solid(name, joint, shape, surface))

    def add_robot(
        self,
        tree: Tree,
        world_T_root: Array,
        *,
        floating: bool = True,
        surface: Surface = _PLAIN,
        prefix: str = "",
        self_collision: bool = True,
    ) -> dict[str, tuple[int, Array]]:
        """For each link, its joint and `joint_T_link`. Its solids are `LINK/0`, `LINK/1`..."""
        tree, _ = with_inertias(tree, {})
        links = {tree.root: (0, world_T_root)}
        if floating:
            links[tree.root] = self.add_body(prefix + tree.root, None, world_T_root), np.eye(4)
        for name, given in tree.joints.items():
            joint, placement = links[given.parent][0], links[given.parent][1] @ given.origin
            if given.moves:
                ends = given.lower, given.upper
                joint = self.add_joint(
                    prefix + name, joint, placement, given.axis, None, kind=given.kind, limits=ends
                )
                placement = np.eye(4)
                if given.mimic:
                    self.mimics[joint] = replace(given.mimic, joint=prefix + given.mimic.joint)
            links[given.child] = joint, placement
        names: dict[str, list[str]] = {}
        for name, (joint, placement) in links.items():
            link = tree.links[name]
            self._weigh(joint, link.inertial, placement)
            names[name] = [f"{prefix}{name}/{index}" for index in range(len(link.collisions))]
            for label, shape in zip(names[name], link.collisions, strict=True):
                self.add_solid(label, joint, _moved(shape, placement), surface)
            if joint:
                drawn = [_moved(shape, placement) for shape in link.visuals or link.collisions]
                self.visuals.setdefault(joint, []).extend(drawn)
        for a, b in neighbours(tree) if self_collision else combinations(links, 2):
            self._chosen |= {frozenset(two): (False, None) for two in product(names[a], names[b])}
        return links

    def add_loop(self, joint_a: int, point_a: ArrayLike, joint_b: int, point_b: ArrayLike) -> None:
        """A ball joint that closes a loop. Two make a hinge, and three a weld."""
        self.loops.append(
            Loop(joint_a, np.array(point_a, float), joint_b, np.array(point_b, float))
        )

    def add_drive(self, joint: int, path: Path) -> None:
        """Make a hinge or slide follow `path(t) -> (position, speed)`, whatever force it takes."""
        if joint not in self.limits:
            raise InputError("only a hinge or a slide can be driven.")
        self.drives[joint] = path

    def set_collision(self, a: str, b: str, touch: bool, surface: Surface | None = None) -> None:
        """Whether two solids touch, and how. Unless told, a moving joint and its child do not."""
        if unknown := {a, b} - {solid.name for solid in self.solids}:
            raise InputError(f"there is no solid '{min(unknown)}'. Add it first.")
        self._chosen[frozenset((a, b))] = touch, surface

    def pairs(self) -> Iterator[tuple[int, int, Surface]]:
        """The solids that may touch, by index."""
        parents = list(self.model.parents)
        for (i, a), (j, b) in combinations(enumerate(self.solids), 2):
            low, high = sorted((a.joint, b.joint))
            usual = not (low and parents[high] == low), None
            touch, surface = self._chosen.get(frozenset((a.name, b.name)), usual)
            if touch and low != high:
                yield i, j, surface or a.surface.against(b.surface)

    def _add(
        self, name: str, parent: int, motion: Any, at: Array, part: Inertial | None, start: Array
    ) -> int:
        if self.model.existJointName(name):
            raise InputError(f"the name '{name}' is taken by another body or joint. Rename one.")
        if self.model.nv + motion.nv > MAX_FREEDOMS:
            raise InputError(f"there are more than the limit of {MAX_FREEDOMS} degrees of freedom.")
        joint = int(self.model.addJoint(parent, motion, pin.SE3(at), name))
        self._weigh(joint, part, np.eye(4))
        self.start = np.append(self.start, start)
        return joint

    def _weigh(self, joint: int, part: Inertial | None, joint_T_part: Array) -> None:
        if part:
            inertia = pin.Inertia(part.mass, np.array(part.centre, float), part.inertia)
            self.model.appendBodyToJoint(joint, inertia, pin.SE3(joint_T_part))


def _moved(shape: Shape, joint_T_link: Array) -> Shape:
    return replace(shape, link_T_shape=joint_T_link @ shape.link_T_shape)
