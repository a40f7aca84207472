"""The verifier's statics: Pinocchio's gravity and Jacobians, and a linear programme."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from scipy.optimize import Bounds, LinearConstraint, milp

from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.witness import Witness
from hrc_cell.robot.frames import Array

_AROUND = np.arange(8) * np.pi / 4


class Balance(NamedTuple):
    """Forces that hold a posture still."""

    reserve: float
    """The largest r for which each torque is within 1 - r of its limit, while r times the weight
    is spread evenly over the edges of all friction cones. Below 0, the robot falls."""
    points: Array
    forces: Array
    """N, on the robot, at each corner of each contact."""
    patches: tuple[str, ...]
    """Of each of those."""
    torques: Array


def balance(scene: Scene, witness: Witness, contacts: Sequence[Contact]) -> Balance | None:
    """Of the witness's posture, or None if not even forces that pull could hold it.

    Each corner's force lies in an eight-sided pyramid inside Coulomb's cone.
    """
    model, data = witness.model, witness.data
    gravity = pin.computeGeneralizedGravity(model, data, witness.q) / scene.weight
    pin.computeJointJacobians(model, data, witness.q)
    columns, points, edges, patches = [], [], [], list[str]()
    for contact in contacts:
        surface, link = scene.surfaces[contact.surface], scene.patches[contact.patch].link
        local = [np.cos(_AROUND), np.sin(_AROUND), np.full(8, 1 / surface.friction)]
        rays = surface.friction * (surface.world_T_surface[:3, :3] @ local).T
        twists = pin.getJointJacobian(model, data, witness.joint_of(link), pin.WORLD)
        corners = witness.bearing(contact)
        moments = np.cross(corners[:, None], rays).reshape(-1, 3)
        columns.append(np.hstack([np.tile(rays, (len(corners), 1)), moments]) @ twists)
        points.append(corners)
        edges += [rays] * len(corners)
        patches += [contact.patch] * len(corners)
    # The unknowns are what each edge carries beyond its even share, and the reserve.
    pushes = np.vstack(columns).T
    pushes = np.column_stack([pushes, pushes.mean(axis=1)])
    limited, last = witness.efforts > 0, np.eye(pushes.shape[1])[-1]
    efforts, at = witness.efforts[limited] / scene.weight, witness.velocities[limited]
    shares, needed = pushes[at] / efforts[:, None], gravity[at] / efforts
    rows = np.vstack([pushes[:6], shares + last, last - shares])
    upper = np.concatenate([gravity[:6], 1 + needed, 1 - needed])
    lower = np.concatenate([gravity[:6], np.full(2 * len(at), -np.inf)])
    bounds = Bounds(np.where(last, -np.inf, 0.0), np.where(last, 1.0, np.inf))
    limits = LinearConstraint(rows, lower, upper)
    found = milp(-last, constraints=limits, bounds=bounds, options={"presolve": False})
    if not found.success or (x := found.x) is None:
        return None
    loads = scene.weight * (x[:-1] + x[-1] / (len(x) - 1)).reshape(-1, 8, 1)
    torques = scene.weight * (gravity - pushes @ x)[witness.velocities]
    forces = (loads * np.array(edges)).sum(axis=1)
    return Balance(float(x[-1]), np.vstack(points), forces, tuple(patches), torques)
