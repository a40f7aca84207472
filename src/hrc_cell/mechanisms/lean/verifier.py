"""Checking a plan, sample by sample, with none of the planner's code."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from hrc_cell.mechanisms.lean.balance import Balance, balance
from hrc_cell.mechanisms.lean.plan import Plan, Stage
from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.witness import Witness
from hrc_cell.robot.frames import Array, inverse, transform

TOLERANCE = 5e-5
"""m, and rad for the joints' limits."""
_BETWEEN = 5e-4
"""m of overlap between two samples, where a straight way bends away from the contacts."""
_FINEST = 1e-3
"""m that a point moves from one check between samples to the next."""
_TURNED = 0.5
"""rad from the start's heading."""


class Sample(NamedTuple):
    """What was measured in one row of a plan."""

    stage: int
    contact_error: float
    """m by which a patch is off its place, or off its surface."""
    clearance: float
    """m between the nearest two solids that are not to touch, up to five times what is asked."""
    step: float
    """m that the fastest point has moved since the sample before."""
    balance: Balance | None
    centre_of_mass: Array


class _Seen(NamedTuple):
    row: Array
    gaps: Array
    corners: Array


@dataclass(frozen=True)
class Verdict:
    """A plan is good if it has no fault."""

    faults: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)


def verify(scene: Scene, plan: Plan) -> Verdict:
    """Check the changes of contact, the start, the goal, every sample and the ways between them.

    A transition is the last sample of one stage and the first of the next. So it is shown to touch
    the larger set of contacts, and to be balanced on the smaller.
    """
    witness, verdict = Witness(scene), Verdict(list(_order_faults(scene, plan)))
    for index in range(len(plan.stages)):
        _check_stage(scene, witness, plan, index, verdict)
    verdict.faults.extend(_goal_faults(scene, witness, plan))
    return verdict


def _order_faults(scene: Scene, plan: Plan) -> Iterator[str]:
    def named(stage: Stage) -> set[tuple[str, str, bytes]]:
        return {(c.patch, c.surface, c.world_T_contact.tobytes()) for c in stage.contacts}

    if {c.patch: c.surface for c in plan.stages[0].contacts} != scene.scenario.start.contacts:
        yield "the first contacts are not those of the start"
    base, middle = plan.stages[0].path[0, :3], _middle(plan.stages[0])
    aside = math.dist(base[:2], scene.scenario.start.base.xyz[:2])
    if not aside <= max(math.dist(base, middle), 0.05) / 4 + TOLERANCE:
        yield f"the plan starts {aside:.2f} m from the scenario's start"
    rotation = Rotation.from_quat(plan.stages[0].path[0, 3:7])
    *_, z, w = (
        rotation * Rotation.from_euler("xyz", scene.scenario.start.base.rpy).inv()
    ).as_quat()
    if not (turned := 2 * math.atan2(abs(z), abs(w))) <= _TURNED:
        yield f"the plan starts {turned:.2f} rad from the start's heading"
    for number, (stage, after) in enumerate(pairwise(plan.stages), 2):
        if len(named(stage) ^ named(after)) != 1:
            yield f"stage {number} does not add or remove exactly one contact"
        if not np.array_equal(stage.path[-1], after.path[0]):
            yield f"stage {number} does not start where the one before it ends"
    for number, stage in enumerate(plan.stages, 1):
        if len({contact.patch for contact in stage.contacts}) < len(stage.contacts):
            yield f"stage {number} has a patch in two places"
        for contact in stage.contacts:
            if contact.patch not in scene.surfaces[contact.surface].patches:
                yield f"stage {number}: {contact.patch} may not use {contact.surface}"


def _check_stage(scene: Scene, witness: Witness, plan: Plan, index: int, verdict: Verdict) -> None:
    stage, clearance = plan.stages[index], scene.scenario.planner.clearance
    around = plan.stages[max(index - 1, 0) : index + 2]
    touching = witness.may_touch([contact for one in around for contact in one.contacts])
    joints = [scene.tree.joints[name] for name in scene.joints]
    lower, upper = np.array([(joint.lower, joint.upper) for joint in joints]).T
    # Two meshes that overlap have the distance 0, so a pair that is not to touch needs more.
    floors, before = np.where(touching, -_BETWEEN, TOLERANCE), None
    free = ~witness.may_touch(stage.contacts)
    for number, row in enumerate(stage.path, 1):
        witness.move(row)
        gaps, corners = witness.distances()
        here, faults = _Seen(row, gaps, corners), []
        step = float(_travels(before or here, here).max())
        errors = {one.patch: _contact_error(scene, witness, one) for one in stage.contacts}
        faults += [
            f"{patch} is {1e3 * error:.2f} mm off its place"
            for patch, error in errors.items()
            if not error <= TOLERANCE
        ]
        beyond = np.flatnonzero(~(np.maximum(lower - row[7:], row[7:] - upper) <= TOLERANCE))
        faults += [f"{scene.joints[joint]} is beyond its limit" for joint in beyond]
        faults += _nearness(witness, gaps, np.where(touching, 0.0, clearance) - TOLERANCE)
        forces, centre = balance(scene, witness, stage.contacts), witness.centre_of_mass()
        if not forces or forces.reserve < 0:
            faults.append("no forces within friction and the torque limits hold the robot")
        if not step <= 2 * clearance + TOLERANCE:
            faults.append(f"the robot jumps by {1e3 * step:.0f} mm")
        elif before and not faults:
            faults += _cuts(witness, (before, here), free, floors)
        before = here
        verdict.faults.extend(f"stage {index + 1}, sample {number}: {fault}" for fault in faults)
        least = float(gaps[~touching].min(initial=5 * clearance))
        verdict.samples.append(Sample(index, max(errors.values()), least, step, forces, centre))


def _travels(one: _Seen, other: _Seen) -> Array:
    """How far the fastest point of each shape moves."""
    return np.asarray(np.linalg.norm(other.corners - one.corners, axis=1).max(axis=1))


def _cuts(
    witness: Witness, ends: tuple[_Seen, _Seen], pairs: NDArray[np.bool_], floors: Array
) -> list[str]:
    """A gap below its floor on the straight way, which is halved while an overlap could hide."""
    start, end = ends
    travels = _travels(start, end)[witness.pairs].sum(axis=1)
    pairs = pairs & (start.gaps + end.gaps < travels) & (travels > _FINEST)
    if not pairs.any():
        return []
    row = (start.row + end.row) / 2
    row[3:7] = Rotation.from_quat([start.row[3:7], end.row[3:7]]).mean().as_quat()
    witness.move(row)
    middle = _Seen(row, *witness.distances(pairs))
    return (
        [f"on the way here, {fault}" for fault in _nearness(witness, middle.gaps, floors, pairs)]
        or _cuts(witness, (start, middle), pairs, floors)
        or _cuts(witness, (middle, end), pairs, floors)
    )


def _nearness(
    witness: Witness, gaps: Array, floors: Array, pairs: NDArray[np.bool_] | bool = True
) -> Iterator[str]:
    for pair in np.flatnonzero(~(gaps >= floors) & pairs):
        one, other = (witness.owners[shape] for shape in witness.pairs[pair])
        yield f"{other} is {1e3 * gaps[pair]:.2f} mm from {one}"


def _contact_error(scene: Scene, witness: Witness, contact: Contact) -> float:
    surface, patch = scene.surfaces[contact.surface], scene.patches[contact.patch]
    points, frame = witness.bearing(contact), surface.world_T_surface
    local = (points - frame[:3, 3]) @ frame[:3, :3]
    if patch.flat and (witness.pose(patch.link) @ patch.link_T_patch)[:3, 2] @ frame[:3, 2] < 0:
        return float(2 * max(patch.half))  # It is upside down.
    slip = np.linalg.norm(points - _corners(scene, contact.patch, contact.world_T_contact), axis=1)
    return float(max(slip.max(), (np.abs(local) - np.append(surface.half, 0.0)).max()))


def _middle(stage: Stage) -> Array:
    return np.asarray(np.mean([one.world_T_contact[:3, 3] for one in stage.contacts], axis=0))


def _corners(scene: Scene, patch: str, pose: Array) -> Array:
    return np.asarray(scene.patches[patch].corners @ pose[:3, :3].T + pose[:3, 3])


def _goal_faults(scene: Scene, witness: Witness, plan: Plan) -> Iterator[str]:
    first, last, goal = plan.stages[0], plan.stages[-1], scene.scenario.goal
    if reach := goal.reach:
        witness.move(last.path[-1])
        miss = math.dist(witness.pose(reach.link)[:3] @ (*reach.point, 1.0), reach.target)
        if not miss <= TOLERANCE:
            yield f"{reach.link} ends {1e3 * miss:.2f} mm from the target"
    if stand := goal.stand:
        base = scene.scenario.start.base.matrix
        was = transform(_middle(first), (0, 0, math.atan2(-base[0, 1], base[1, 1])))
        moved = transform(stand.xyz, (0, 0, stand.yaw)) @ inverse(was)
        ends = {contact.patch: contact.world_T_contact for contact in last.contacts}
        for name, _, pose in first.contacts:
            if name not in ends:
                yield f"{name} ends in the air"
                continue
            off = _corners(scene, name, ends[name]) - _corners(scene, name, moved @ pose)
            if not (miss := np.linalg.norm(off, axis=1).max()) <= stand.tolerance + TOLERANCE:
                yield f"{name} ends {1e3 * miss:.0f} mm from the goal"
