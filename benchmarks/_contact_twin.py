"""A scene of the contact solver in MuJoCo, as a baseline: the same masses, solids and pairs."""

import math

import mujoco
import numpy as np
import pinocchio as pin

from hrc_cell.robot.frames import Array, quaternion_xyzw
from hrc_cell.studies.contact.building import Scene

_KINDS = {"plane": "PLANE", "box": "BOX", "sphere": "SPHERE"}
_SOFTNESS = 5
"""A contact's time constant, in steps. MuJoCo's least is 2, at which it cannot resolve a bounce."""


def _placed(pose: Array) -> dict[str, Array]:
    return {"pos": pose[:3, 3], "quat": np.roll(quaternion_xyzw(pose), 1)}


def twin(scene: Scene, *, noslip: bool = False) -> tuple[mujoco.MjModel, mujoco.MjData]:
    """With the round cone. MuJoCo has no restitution, so a damping ratio stands for it."""
    world, model, step = scene.world, scene.world.model, scene.scenario.step
    spec, springs = mujoco.MjSpec(), scene.forces(0.0, world.start, scene.v)
    spec.compiler.degree = False
    spec.option.timestep, spec.option.gravity = step, scene.scenario.gravity
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.noslip_iterations = 20 * noslip
    bodies, velocity = [spec.worldbody], scene.v.copy()
    for index in range(1, model.njoints):
        joint, part = model.joints[index], model.inertias[index]
        pose, first = model.jointPlacements[index].homogeneous, joint.idx_v
        if joint.nv == 6:
            pose = pin.XYZQUATToSE3(world.start[joint.idx_q :][:7]).homogeneous
            velocity[first : first + 3] = pose[:3, :3] @ velocity[first : first + 3]
        body = bodies[model.parents[index]].add_body(**_placed(pose))
        body.mass, body.ipos, body.explicitinertial = part.mass, part.lever, True
        body.fullinertia = part.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]
        if joint.nv == 6:
            body.add_freejoint()
        else:
            hinge = body.add_joint(axis=joint.extract().axis)
            hinge.stiffness[0], hinge.damping[0] = np.array(springs[1:])[:, first, first]
            if np.isfinite(world.limits[index]).all():
                hinge.range = world.limits[index]
        bodies.append(body)
    for solid in world.solids:
        kind, size = solid.shape.kind, np.resize(solid.shape.size, 3)
        bodies[solid.joint].add_geom(
            name=solid.name,
            type=getattr(mujoco.mjtGeom, f"mjGEOM_{_KINDS[kind]}"),
            size=size if kind == "sphere" else size / 2,
            contype=0,
            conaffinity=0,
            **_placed(solid.shape.link_T_shape),
        )
    for a, b, surface in world.pairs():
        decay = -math.log(surface.restitution) if surface.restitution else 0.0
        ratio = decay / math.hypot(math.pi, decay) if decay else 1.0
        rate = 1 / ((_SOFTNESS if decay else 2) * step)
        spec.add_pair(
            geomname1=world.solids[a].name,
            geomname2=world.solids[b].name,
            condim=4 if surface.torsion else 3,
            friction=[surface.friction, surface.friction, surface.torsion, 0, 0],
            solref=[-(rate**2), -2 * ratio * rate],
        )
    compiled = spec.compile()
    data = mujoco.MjData(compiled)
    data.qvel = velocity
    return compiled, data


def depth(data: mujoco.MjData) -> float:
    """The deepest penetration, in m."""
    return max(0.0, -float(np.min(data.contact.dist, initial=0.0)))
