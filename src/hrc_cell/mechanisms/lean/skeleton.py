"""The robot as the posture generator sees it.

Its coordinates are the base's x, y, z, yaw, roll and pitch, and then the joints. In that order of
the angles a robot may bow, kneel or lie on its back, and only lying on its side is singular.
"""

from itertools import combinations, product
from typing import Final

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.mechanisms.lean import kernels
from hrc_cell.mechanisms.lean.scene import GRAVITY, Scene
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.meshes import load_mesh
from hrc_cell.robot.tree import Joint, Shape

BASE, YAW = 6, 3
SIGNS = np.array(list(product((-1.0, 1.0), repeat=3)))
_ANGLES: Final = "ZXY"


def enclosure(shape: Shape) -> tuple[Array, Array]:
    """The pose of a rounded box that holds a shape, and its half sides and radius."""
    pose, size = shape.link_T_shape, np.array(shape.size)
    if shape.kind == "sphere":
        return pose, np.array([0.0, 0.0, 0.0, size[0]])
    if shape.kind == "cylinder":
        size = size[[0, 0, 1]] * (2, 2, 1)
    elif shape.kind == "mesh":
        vertices = np.concatenate([part.vertices for part in load_mesh(shape)])
        size = np.ptp(vertices, axis=0)
        pose = pose @ transform(vertices.min(axis=0) + size / 2)
    return pose, np.append(size / 2, 0.0)


class Skeleton:
    """Bodies, masses and boxes as arrays. The world's boxes come first, on the body -1."""

    def __init__(self, scene: Scene) -> None:
        tree, eye = scene.tree, np.eye(4)
        joints = [
            Joint("", "prismatic" if i < 3 else "revolute", "", "", eye, eye[k, :3], -1e9, 1e9)
            for i, k in enumerate((0, 1, 2, 2, 0, 1))
        ]
        parents, terms = list(range(-1, BASE - 1)), [joint.terms() for joint in joints]
        self.links = {tree.root: (BASE - 1, eye)}
        """The body of each link, and `body_T_link`."""
        for joint in tree.joints.values():
            body, body_T_parent = self.links[joint.parent]
            if joint.moves:
                self.links[joint.child] = len(joints), eye
                joints.append(joint)
                parents.append(body)
                terms.append(body_T_parent @ joint.terms())
            else:
                self.links[joint.child] = body, body_T_parent @ joint.origin
        self.size, self.parents, self._terms = len(joints), np.array(parents), np.array(terms)
        self._axes = np.array(
            [np.roll([*joint.axis, 0, 0, 0], 3 * (joint.kind == "revolute")) for joint in joints]
        )
        self.lower, self.upper = np.array([(joint.lower, joint.upper) for joint in joints]).T
        self.efforts = np.array([joint.effort or np.inf for joint in joints[BASE:]]) / scene.weight
        """Like every force here, in units of the robot's weight."""
        self.patches = {
            name: (self.links[patch.link][0], self.links[patch.link][1] @ patch.link_T_patch)
            for name, patch in scene.patches.items()
        }
        self._weigh(scene)
        self._enclose(scene)

    def _weigh(self, scene: Scene) -> None:
        self.weights = np.zeros((self.size, 6))
        self.centres = np.zeros((self.size, 4, 1))
        for name, link in scene.tree.links.items():
            if link.inertial:
                body, body_T_link = self.links[name]
                share = link.inertial.mass * GRAVITY / scene.weight
                self.weights[body, 2] -= share
                self.centres[body, :, 0] += share * body_T_link @ [*link.inertial.centre, 1.0]
        self.centres /= np.maximum(self.centres[:, 3:], 1e-300)

    def _enclose(self, scene: Scene) -> None:
        boxes = [(name, -1, *enclosure(shape)) for name, shape in scene.solids.items()]
        self.fixed = len(boxes)
        for name, link in scene.tree.links.items():
            body, body_T_link = self.links[name]
            for pose, size in map(enclosure, link.collisions):
                boxes.append((name, body, body_T_link @ pose, size))
        self.owners = [box[0] for box in boxes]
        self.bodies, self.boxes, self.sizes = (np.array([b[i] for b in boxes]) for i in (1, 2, 3))
        own = range(self.fixed, len(boxes))
        inner = [p for p in combinations(own, 2) if {self.owners[i] for i in p} in scene.apart]
        self.pairs = np.array([*product(range(self.fixed), own), *inner])
        corners = np.ones((len(boxes), 4, 8))
        corners[:, :3] = (self.sizes[:, :3] + self.sizes[:, 3:])[..., None] * SIGNS.T
        self._corners = (self.boxes @ corners)[self.fixed :]

    def place(self, q: Array) -> tuple[Array, Array]:
        """The bodies' poses and screws."""
        return kernels.place(self.parents, self._terms, self._axes, q)

    def placed_boxes(self, poses: Array) -> Array:
        """The pose of each box in the world."""
        boxes = self.boxes.copy()
        boxes[self.fixed :] = poses[self.bodies[self.fixed :]] @ boxes[self.fixed :]
        return boxes

    def corners(self, q: Array) -> Array:
        """(boxes, 3, 8), in the world, of boxes that hold the robot."""
        return np.asarray(self.place(q)[0][self.bodies[self.fixed :], :3] @ self._corners)

    def locate(self, q: Array, body: int, point: Array) -> Array:
        """Where a point of a body is."""
        pose = self.place(q)[0][body]
        return np.asarray(pose[:3, :3] @ point + pose[:3, 3])

    def span(self, body: int, point: Array) -> float:
        """A point of a body is never further than this from the base's origin."""
        length = float(np.linalg.norm(point))
        while body >= BASE:
            length += float(np.linalg.norm(self._terms[body, 0, :3, 3]))
            if self._axes[body, :3].any():
                length += max(abs(self.lower[body]), abs(self.upper[body]))
            body = self.parents[body]
        return length

    def limb(self, body: int) -> list[int]:
        """A body and those above it, up to where the tree branches."""
        limb = [body]
        while (body := self.parents[body]) >= BASE and (self.parents == body).sum() == 1:
            limb.append(body)
        return limb

    def protrusion(self, scene: Scene, name: str) -> float:
        """How far the boxes of a patch's body stand out beyond it, as those of a mesh may."""
        body, body_T_patch = self.patches[name]
        mine = np.linalg.inv(body_T_patch) @ self._corners[self.bodies[self.fixed :] == body]
        return -float(mine[:, 2].min(initial=0.0)) if scene.patches[name].flat else 0.0


def coordinates(world_T_base: Array, joints: Array) -> Array:
    """The generator's coordinates."""
    angles = Rotation.from_matrix(world_T_base[:3, :3]).as_euler(_ANGLES, suppress_warnings=True)
    return np.concatenate([world_T_base[:3, 3], angles, joints])


def configurations(rows: Array) -> Array:
    """Rows of coordinates as a plan has them: position, quaternion (w last) and joints."""
    turns = Rotation.from_euler(_ANGLES, rows[:, YAW:BASE]).as_quat()
    return np.hstack([rows[:, :YAW], turns, rows[:, BASE:]])
