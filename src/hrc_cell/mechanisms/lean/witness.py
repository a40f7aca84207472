"""The verifier's robot: Pinocchio's kinematics, and coal's distances between the true shapes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.robot.collision import coal_solids
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import Link
from hrc_cell.robot.urdf_writer import write_urdf


class Witness:
    """It shares nothing with the posture generator but the scene."""

    def __init__(self, scene: Scene) -> None:
        self._scene, tree = scene, scene.tree
        bare = {name: Link(name, link.inertial) for name, link in tree.links.items()}
        urdf = write_urdf(replace(tree, links=bare))
        self.model = model = pin.buildModelFromXML(urdf, pin.JointModelFreeFlyer())
        self.data, self.q = model.createData(), pin.neutral(model)
        self.velocities = np.array([model.joints[model.getJointId(n)].idx_v for n in scene.joints])
        """Where each of the scene's joints is among the model's."""
        self.efforts = np.array([tree.joints[name].effort for name in scene.joints])
        self._frames = {name: model.getFrameId(name, pin.BODY) for name in tree.links}
        self._shapes = pin.GeometryModel()
        self.owners: list[str] = []
        parts = [(name, 0, pin.SE3.Identity(), shape) for name, shape in scene.solids.items()]
        for name, link in tree.links.items():
            frame = model.frames[self._frames[name]]
            parts += [(name, frame.parentJoint, frame.placement, s) for s in link.collisions]
        joints, corners = list[int](), []
        for name, joint, placement, shape in parts:
            for solid in coal_solids(shape):
                pose = placement * pin.SE3(shape.link_T_shape)
                self._shapes.addGeometryObject(
                    pin.GeometryObject(str(len(joints)), joint, pose, solid)
                )
                solid.computeLocalAABB()
                sides = zip(solid.aabb_local.min_, solid.aabb_local.max_, strict=True)
                corners.append(list(product(*sides, [1.0])))
                joints.append(joint)
                self.owners.append(name)
        self._joints, self._corners = np.array(joints), np.array(corners).transpose(0, 2, 1)
        self.pairs = np.array([
            (a, b)
            for a, b in combinations(range(len(joints)), 2)
            if joints[b] and (not joints[a] or {self.owners[a], self.owners[b]} in scene.apart)
        ])  # fmt: skip
        for a, b in self.pairs.tolist():
            self._shapes.addCollisionPair(pin.CollisionPair(a, b))
        self._placed = pin.GeometryData(self._shapes)

    def move(self, configuration: Array) -> None:
        """To a row of a plan's path."""
        self.q[:7], self.q[self.velocities + 1] = configuration[:7], configuration[7:]
        self.q[3:7] /= np.linalg.norm(self.q[3:7])
        pin.framesForwardKinematics(self.model, self.data, self.q)

    def joint_of(self, link: str) -> int:
        """The joint that carries a link."""
        return int(self.model.frames[self._frames[link]].parentJoint)

    def pose(self, link: str) -> Array:
        """`world_T_link`."""
        return np.array(self.data.oMf[self._frames[link]].homogeneous)

    def centre_of_mass(self) -> Array:
        """In the world."""
        return np.array(pin.centerOfMass(self.model, self.data, self.q))

    def bearing(self, contact: Contact) -> Array:
        """Where a patch's corners are, or the point of a ball that is nearest to the surface."""
        patch = self._scene.patches[contact.patch]
        pose = self.pose(patch.link) @ patch.link_T_patch
        normal = self._scene.surfaces[contact.surface].world_T_surface[:3, 2]
        return np.asarray(patch.corners @ pose[:3, :3].T + pose[:3, 3] - patch.radius * normal)

    def distances(self, wanted: NDArray[np.bool_] | bool = True) -> tuple[Array, Array]:
        """Of each pair, and the corners (shapes, 3, 8) of the shapes' bounding boxes.

        A pair whose bounding boxes are well apart along an axis of the world has only that gap, and
        so has one that is not `wanted`.
        """
        pin.updateGeometryPlacements(self.model, self.data, self._shapes, self._placed)
        corners = np.array([pose.homogeneous[:3] for pose in self._placed.oMg]) @ self._corners
        low, high, (a, b) = corners.min(axis=2), corners.max(axis=2), self.pairs.T
        gaps = np.maximum(low[a] - high[b], low[b] - high[a]).max(axis=1)
        near = gaps < 5 * self._scene.scenario.planner.clearance
        for pair in np.flatnonzero(near & wanted).tolist():
            gaps[pair] = pin.computeDistance(self._shapes, self._placed, pair).min_distance
        return gaps, corners

    def may_touch(self, contacts: Sequence[Contact]) -> NDArray[np.bool_]:
        """For each pair, whether it is one of these patches' bodies and that contact's solid."""
        (first, second), touching = self.pairs.T, np.zeros(len(self.pairs), bool)
        for contact in contacts:
            solid = self.owners.index(self._scene.surfaces[contact.surface].solid)
            joint = self.joint_of(self._scene.patches[contact.patch].link)
            touching |= (first == solid) & (self._joints[second] == joint)
        return touching
