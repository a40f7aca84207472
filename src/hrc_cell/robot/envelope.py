"""A robot's moving links and tools, covered with spheres, and bounds on how fast those can move."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pinocchio as pin

from hrc_cell.robot.frames import Array, cross_matrix
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.robot.limits import JointLimits
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.tree import Shape

_SHORTEST_CELL = 0.04
"""m: a thin shape is cut into pieces no shorter than this, each with its own sphere."""
_MERGE_SLACK = 0.015
"""m that a sphere may grow to take the place of another."""
_BARE_LINK_RADIUS = 0.1
"""m, for a link that has a mass but no shapes."""


class Envelope(Kinematics):
    """Spheres that contain every shape that moves. They are in order of their link."""

    def __init__(self, urdf: str, limits: JointLimits) -> None:
        super().__init__(urdf, limits.names)
        self.links: list[str] = []
        """The link of each sphere."""
        self.moving_mass = 0.0
        """kg, tools included."""
        spheres, carriers, speeds, reaches, covered = [], [], [], [], []
        for name, link in self._tree.links.items():
            if not self._tree.drivers_of(name):
                continue
            self.moving_mass += link.inertial.mass if link.inertial else 0.0
            frame = self._model.frames[self._frames[name]]
            for centre, radius in self._cover(name):
                self.links.append(name)
                covered.append((name, centre, radius))
                carriers.append(frame.parentJoint)
                spheres.append([*frame.placement.act(centre), radius])
                speed, reach = self._bounds(name, centre, radius, limits)
                speeds.append(speed)
                reaches.append(reach)
        self.radii: Array = np.array(spheres)[:, 3]
        self.top_speeds: Array = np.array(speeds)
        """m/s that no point of a sphere exceeds, in any pose, with every joint at its limit."""
        self.pivots: Array = np.array(reaches)[:, :3]
        self.reaches: Array = np.array(reaches)[:, 3]
        """No point of a sphere is ever further than this from its pivot, which stands still."""
        drivers = [self._tree.drivers_of(link) for link in self.links]
        turned_by = np.array([[joint in d for joint in self.joints] for d in drivers], float)
        self._rims = self.radii[:, None] * turned_by
        bodies = sorted(set(carriers))
        self._twists = [self._data.v[body] for body in bodies]
        """Views of the bodies' twists, in their own frames."""
        from_twists = np.zeros((3, len(spheres), len(bodies), 6))
        for index, (sphere, body) in enumerate(zip(spheres, carriers, strict=True)):
            lever = np.hstack([np.eye(3), -cross_matrix(np.array(sphere[:3]))])
            from_twists[:, index, bodies.index(body)] = lever
        self._from_twists = from_twists.reshape(3 * len(spheres), -1)
        self.joint_levers = [
            max(self._bounds(*sphere, replace(limits, velocity=unit))[0] for sphere in covered)
            for unit in np.eye(len(self.joints))
        ]
        """For each joint, how fast it can move any point, for each unit of its own speed."""
        self._carriers = np.array(carriers)
        self._local = np.column_stack([np.array(spheres)[:, :3], np.ones(len(spheres))])[..., None]

    def centres(self, q: Array | Sequence[float]) -> Array:
        """(spheres, 3), in the root's frame."""
        pin.forwardKinematics(self._model, self._data, self._coordinates(q))
        poses = np.array([placement.homogeneous for placement in self._data.oMi])
        return np.asarray((poses[self._carriers, :3] @ self._local)[..., 0])

    def fastest(self, q: Sequence[float], velocity: Sequence[float]) -> float:
        """At least the speed of the fastest point of the arm, in m/s."""
        speeds = np.array(velocity)
        pin.forwardKinematics(self._model, self._data, self._coordinates(q), self._gearing @ speeds)
        moving = self._from_twists @ np.concatenate([twist.vector for twist in self._twists])
        centres = np.sqrt(np.add.reduce((moving * moving).reshape(3, -1)))
        return float(np.maximum.reduce(centres + self._rims @ np.abs(speeds)))

    def fastest_above(self, floor: float, q: Sequence[float], velocity: Sequence[float]) -> float:
        """Like `fastest`, but any bound below `floor` will do, which is far quicker to find."""
        rough = sum(abs(v) * lever for v, lever in zip(velocity, self.joint_levers, strict=True))
        return rough if rough < floor else self.fastest(q, velocity)

    def _cover(self, name: str) -> list[tuple[Array, float]]:
        link = self._tree.links[name]
        spheres = [
            sphere for shape in link.collisions or link.visuals for sphere in _spheres(shape)
        ]
        if not spheres and link.inertial:
            ends = [j.origin[:3, 3] for j in self._tree.joints.values() if j.parent == name]
            for end in ends or [np.zeros(3)]:
                count = 2 + int(np.linalg.norm(end) / _BARE_LINK_RADIUS)
                spheres += [(u * end, _BARE_LINK_RADIUS) for u in np.linspace(0, 1, count)]
        kept: list[tuple[Array, float, float]] = []
        for centre, radius in sorted(spheres, key=lambda sphere: -sphere[1]):
            for index, (other, first, grown) in enumerate(kept):
                if (
                    needed := float(np.linalg.norm(centre - other)) + radius
                ) <= first + _MERGE_SLACK:
                    kept[index] = (other, first, max(grown, needed))
                    break
            else:
                kept.append((centre, radius, radius))
        return [(centre, radius) for centre, _, radius in kept]

    def _bounds(
        self, name: str, centre: Array, radius: float, limits: JointLimits
    ) -> tuple[float, list[float]]:
        """Going from the link towards the base, keep a ball that holds the sphere in any pose.

        A turning joint sweeps the ball round its axis, and a sliding one along it.
        """
        speed = 0.0
        for joint in reversed(self._tree.path_to(name)):
            if joint.moves:
                gearing = abs(joint.mimic.multiplier) if joint.mimic else 1.0
                index = limits.names.index(joint.mimic.joint if joint.mimic else joint.name)
                rate = gearing * float(limits.velocity[index])
                if joint.kind == "prismatic":
                    speed += rate
                    radius += max(abs(joint.lower), abs(joint.upper))
                else:
                    on_axis = (centre @ joint.axis) * joint.axis
                    centre, radius = on_axis, radius + float(np.linalg.norm(centre - on_axis))
                    speed += rate * radius
            centre = joint.origin[:3, :3] @ centre + joint.origin[:3, 3]
        return speed, [*centre, radius]


def _spheres(shape: Shape) -> Iterator[tuple[Array, float]]:
    """Cut the shape's bounding box into near cubes, and put a sphere round each piece."""
    rotation, origin = shape.link_T_shape[:3, :3], shape.link_T_shape[:3, 3]
    if shape.kind == "sphere":
        yield origin, shape.size[0]
        return
    middle, size = np.zeros(3), np.array(shape.size)
    if shape.kind == "cylinder":
        size = np.array([2 * shape.size[0], 2 * shape.size[0], shape.size[1]])
    elif shape.kind == "mesh":
        vertices = np.vstack([part.vertices for part in load_mesh(shape)])
        middle, size = (vertices.min(axis=0) + vertices.max(axis=0)) / 2, np.ptp(vertices, axis=0)
    counts = np.ceil(size / max(float(np.median(size)), _SHORTEST_CELL) - 1e-9).clip(1).astype(int)
    piece = size / counts
    radius = float(np.linalg.norm(piece)) / 2
    if shape.kind == "cylinder":
        radius = math.hypot(shape.size[0], piece[2] / 2)
    for cell in product(*map(range, counts)):
        yield rotation @ (middle + (np.array(cell) + 0.5) * piece - size / 2) + origin, radius
