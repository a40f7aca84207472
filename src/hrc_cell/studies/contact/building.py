"""From a scenario to the solver's world and forces."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pinocchio as pin

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.contact import Load, Servo, Solver, World
from hrc_cell.mechanisms.contact.constraints import Constraints
from hrc_cell.mechanisms.contact.gaps import GAP, PAIR
from hrc_cell.mechanisms.contact.solids import inertial_of
from hrc_cell.robot import sketch
from hrc_cell.robot.description import load_tree
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.settings import nearest
from hrc_cell.studies.contact.scenario import BodySettings, RobotSettings, Scenario

_COLOURS = (sketch.BLUE, sketch.ORANGE, sketch.GREEN, sketch.YELLOW)
_OVERLAP = 1e-3
"""m. Less is taken for rounding in the file, and the first step removes it."""


class Scene:
    """A scenario's `world`, first velocity `v` and `forces`.

    `frames` has the joint and `joint_T_frame` of each body and link, and `followed` the names and
    colours of those that a report follows.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.world = scenario, World(scenario.gravity)
        self.frames: dict[str, tuple[int, Array]] = {"world": (0, np.eye(4))}
        self.followed: dict[str, tuple[float, ...]] = {}
        self._gains: dict[int, tuple[float, float]] = {}
        self._speeds: list[float] = []
        for solid in scenario.fixed:
            self.world.add_solid(solid.name, 0, solid.placed, solid.surface.value)
        for body in _depth_first(scenario.bodies):
            self._add_body(body)
        for robot in scenario.robots:
            self._add_robot(robot)
        model = self.world.model
        if not model.nv:
            raise InputError("nothing can move. Make a robot 'floating', or give it a joint.")
        self._data, self.v = model.createData(), np.zeros(model.nv)
        self.v[: len(self._speeds)] = self._speeds
        gains = np.zeros((model.nv, 2))
        for joint, pair in self._gains.items():
            gains[model.joints[joint].idx_v] = pair
        self._servo = Servo(model, gains[:, 0], gains[:, 1], self.world.start.copy())
        self._pushes = [(push, *self._frame("pushes", push.body)) for push in scenario.pushes]
        self._close_loops()
        self._refuse_overlap()

    def forces(self, t: float, q: Array, v: Array) -> Load:
        """Of the joints' springs, and the pushes."""
        load, model = self._servo(t, q, v), self.world.model
        for push, joint, joint_T_frame in self._pushes:
            if push.start <= t < push.start + push.duration:
                pin.computeJointJacobians(model, self._data, q)
                at = pin.SE3(joint_T_frame)
                moves = pin.getFrameJacobian(model, self._data, joint, at, pin.LOCAL_WORLD_ALIGNED)
                load.force[:] += np.array(push.force) @ moves.reshape(6, -1)[:3]
        return load

    def solver(self, scheme: str = "") -> Solver:
        """At the start, with the scenario's scheme unless another is named."""
        scenario, scheme = self.scenario, scheme or self.scenario.scheme
        solver = Solver(
            self.world, scenario.step, self.forces, scheme=scheme, tolerance=scenario.tolerance
        )
        solver.reset(self.world.start, self.v)
        return solver

    def start_of(self, name: str) -> Array:
        """Where a body's centre, or a link's origin, is at first."""
        joint, joint_T_frame = self.frames[name]
        return np.asarray(self._start_of(joint) @ joint_T_frame)[:3, 3]

    def _add_body(self, body: BodySettings) -> None:
        world, given, pose = self.world, body.joint, body.pose.matrix
        world_T_joint = transform(given.at) if given else pose
        colour = body.placed.rgba or _COLOURS[len(self.followed) % len(_COLOURS)]
        shape = replace(body.placed, link_T_shape=inverse(world_T_joint) @ pose, rgba=colour)
        inertial = inertial_of(shape, body.mass)
        if given:
            parent = self.frames[given.parent][0]
            joint = world.add_joint(
                body.name,
                parent,
                inverse(self._start_of(parent)) @ world_T_joint,
                given.axis,
                inertial,
                kind=given.kind,
                limits=given.limits or (-math.inf, math.inf),
            )
            self._gains[joint] = given.stiffness, given.damping
            self._speeds.append(speed := given.speed or 0.0)
            if given.speed is not None:
                world.add_drive(joint, lambda t: (speed * t, speed))
        else:
            joint = world.add_body(body.name, inertial, pose)
            self._speeds += [*(body.velocity @ pose[:3, :3]), *(body.spin @ pose[:3, :3])]
        world.add_solid(body.name, joint, shape, body.surface.value)
        self.frames[body.name], self.followed[body.name] = (joint, shape.link_T_shape), colour

    def _add_robot(self, robot: RobotSettings) -> None:
        world, tree, prefix = self.world, load_tree(robot.urdf), f"{robot.name}/"
        links = world.add_robot(
            tree,
            robot.pose.matrix,
            floating=robot.floating,
            surface=robot.surface.value,
            prefix=prefix,
            self_collision=robot.self_collision,
        )
        self.frames |= {prefix + name: frame for name, frame in links.items()}
        tip = max(links, key=lambda link: len(tree.path_to(link)))
        followed = prefix + (tree.root if robot.floating else tip)
        self.followed[followed] = _COLOURS[len(self.followed) % len(_COLOURS)]
        own = {
            name: joint for name, joint in tree.joints.items() if joint.moves and not joint.mimic
        }
        for name, position in robot.posture.items():
            if name not in own:
                near = f" The nearest is '{nearest(name, own)}'." if own else ""
                raise InputError(f"'posture' has '{name}', which is no joint that moves.{near}")
            if not own[name].lower <= position <= own[name].upper:
                raise InputError(
                    f"'posture.{name}' is {position:g}. "
                    f"Give a position from {own[name].lower:g} to {own[name].upper:g}."
                )
        posture = {name: robot.posture.get(name, joint.neutral) for name, joint in own.items()}
        for name, joint in tree.joints.items():
            if joint.moves:
                index, mimic = links[joint.child][0], joint.mimic
                world.start[world.model.joints[index].idx_q] = (
                    mimic.multiplier * posture[mimic.joint] + mimic.offset
                    if mimic
                    else posture[name]
                )
                self._gains[index] = (0.0, 0.0) if mimic else (robot.stiffness, robot.damping)

    def _frame(self, key: str, name: str) -> tuple[int, Array]:
        if name not in self.frames:
            raise InputError(
                f"'{key}' has '{name}', which is no body or link. "
                f"The nearest is '{nearest(name, self.frames)}'."
            )
        return self.frames[name]

    def _start_of(self, joint: int) -> Array:
        if not joint:
            return np.eye(4)
        data = self.world.model.createData()
        pin.forwardKinematics(self.world.model, data, self.world.start)
        return np.array(data.oMi[joint].homogeneous)

    def _close_loops(self) -> None:
        for loop in self.scenario.loops:
            a, b = (self._frame("loops", name)[0] for name in loop.between)
            if a == b:
                raise InputError(f"'loops' joins '{loop.between[0]}' to itself. Name another body.")
            in_a, in_b = ((inverse(self._start_of(j)) @ (*loop.at, 1.0))[:3] for j in (a, b))
            self.world.add_loop(a, in_a, b, in_b)
            for one, other in product(self.world.solids, repeat=2):
                if a and b and (one.joint, other.joint) == (a, b):
                    self.world.set_collision(one.name, other.name, False)

    def _refuse_overlap(self) -> None:
        constraints = Constraints(self.world)
        found = constraints.at(0.0, self.world.start).found
        if len(found) and (deepest := found[found[:, GAP].argmin()])[GAP] < -_OVERLAP:
            a, b = (self.world.solids[i] for i in constraints.detector.pairs[int(deepest[PAIR])])
            raise InputError(
                f"'{a.name}' and '{b.name}' overlap by {-1e3 * deepest[GAP]:.3g} mm at the start. "
                "Move one: a pose is that of a solid's centre."
            )


def build(scenario: Scenario) -> Scene:
    """Raises `InputError` if the scenario's parts do not fit together."""
    return Scene(scenario)


def _depth_first(bodies: list[BodySettings]) -> list[BodySettings]:
    def below(parent: str) -> Iterator[BodySettings]:
        for body in bodies:
            if (body.joint.parent if body.joint else "world") == parent:
                yield body
                yield from below(body.name)

    ordered = list(below("world"))
    if lost := [body.name for body in bodies if body not in ordered]:
        raise InputError(
            f"the parents of '{lost[0]}' do not lead to the world or to a free body. "
            "Name one of 'bodies' as its 'parent', and close loops under 'loops'."
        )
    return ordered
