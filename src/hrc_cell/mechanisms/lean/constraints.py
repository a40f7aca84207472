"""What a posture must satisfy, linearised.

The unknowns are a step of the coordinates and each loaded contact's wrench, in units of the robot's
weight. A rectangle's wrench is bounded by the cone of Caron, Pham and Nakamura, "Stability of
surface contacts for humanoid robots", with a pyramid of friction inside Coulomb's cone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from hrc_cell.mechanisms.lean import kernels
from hrc_cell.mechanisms.lean.scene import Contact, Patch, Scene
from hrc_cell.mechanisms.lean.skeleton import BASE, Skeleton
from hrc_cell.robot.frames import Array

_MOST_GAPS = 1000
_TOUCH = 1e-5
"""m of overlap that a patch's body is allowed, so that touching is not on the edge of failing."""
_INSIDE = 0.003
"""m between a patch and the edge of its surface."""


class Point(NamedTuple):
    """A point of a body, and where it is wanted."""

    body: int
    point: Array
    target: Array


@dataclass(frozen=True)
class Demand:
    """What is asked of one posture."""

    loaded: Sequence[Contact]
    """Held where they are, and carrying the robot."""
    unloaded: Sequence[Contact] = ()
    """Held too, with no force."""
    sliding: frozenset[str] = frozenset()
    """The patches of those two that may be anywhere on their surface. Their pose is a wish."""
    passing: Sequence[tuple[Contact, float]] = ()
    """About to be made, or just broken, each with the lesser gap that it keeps from its solid."""
    reach: Point | None = None
    caution: float = 1.0
    """The share of the scenario's reserve that is kept."""


class Linear(NamedTuple):
    """`values + rows @ change`, for a change of all the unknowns."""

    values: Array
    rows: Array


class Model(NamedTuple):
    """The constraints near one posture."""

    poses: Array
    screws: Array
    equal: Linear
    """To zero: contacts, the point that reaches, and last the base's six of balance."""
    room: Linear
    """Not below zero: gaps between solids, and then the room on the surfaces."""
    pairs: kernels.Indices
    """Of those gaps."""
    torques: Linear
    """As shares of the joints' limits."""
    wishes: Linear
    """How far the sliding contacts are from where they are wanted."""


@lru_cache(maxsize=256)
def cone(half: tuple[float, float], friction: float, share: float) -> Array:
    """The rows C with C w >= 0, for a force, or a force and a moment, in the contact's frame."""
    x, y, mu = share * half[0], share * half[1], share * friction / math.sqrt(2)
    rows = [row for s in (1, -1) for row in ([s, 0, mu, 0, 0, 0], [0, s, mu, 0, 0, 0])]
    if not x:
        return np.array(rows, float)[:, :3]
    rows += [row for s in (1, -1) for row in ([0, 0, y, s, 0, 0], [0, 0, x, 0, s, 0])]
    for a, b, s in product((1, -1), repeat=3):
        rows.append([a * y, b * x, mu * (x + y), -s * a * mu, -s * b * mu, s])
    return np.array(rows, float)


class Constraints:
    """Those of one demand."""

    def __init__(self, scene: Scene, skeleton: Skeleton, demand: Demand) -> None:
        self._scene, self._skeleton, self._demand = scene, skeleton, demand
        self.share = 1 - demand.caution * scene.scenario.planner.reserve
        self.spans, self.size = dict[str, slice](), skeleton.size
        for contact in demand.loaded:
            width = 6 if scene.patches[contact.patch].flat else 3
            self.spans[contact.patch] = slice(self.size, self.size + width)
            self.size += width
        self.cones, self.least = self._cones()
        """`cones @ unknowns >= least`."""
        self._margins = np.full(len(skeleton.pairs), scene.scenario.planner.clearance)
        first, second = skeleton.pairs.T
        held = [(contact, 0.0) for contact in (*demand.loaded, *demand.unloaded)]
        for contact, gap in (*demand.passing, *held):
            solid = skeleton.owners.index(scene.surfaces[contact.surface].solid)
            own = skeleton.bodies[second] == skeleton.patches[contact.patch][0]
            overlap = _TOUCH + skeleton.protrusion(scene, contact.patch)
            np.minimum(
                self._margins, gap - overlap, out=self._margins, where=own & (first == solid)
            )
        self._bodies = np.array(
            [*range(skeleton.size), *(skeleton.patches[c.patch][0] for c in demand.loaded)]
        )
        self._gaps = (
            np.empty(_MOST_GAPS),
            np.empty((_MOST_GAPS, skeleton.size)),
            np.empty(_MOST_GAPS, np.int64),
        )

    def _cones(self) -> tuple[Array, Array]:
        blocks, least = [], list[float]()
        for contact in self._demand.loaded:
            patch, span = self._scene.patches[contact.patch], self.spans[contact.patch]
            rows = cone(patch.half, self._scene.surfaces[contact.surface].friction, self.share)
            least += [0.0] * len(rows)
            if not patch.flat:  # A ball has no size to keep in reserve, so it keeps some load.
                rows = np.vstack([rows, [0.0, 0.0, 1.0]])
                least.append((1 - self.share) / 2 / len(self.spans))
            blocks.append(np.zeros((len(rows), self.size)))
            blocks[-1][:, span] = rows
        return np.vstack(blocks), np.array(least)

    def linearise(self, x: Array, near: float | None, ghosts: Sequence[int] = ()) -> Model:
        """With the gaps within `near` of their margin, if any, but for those of `ghosts`."""
        skeleton, demand, margins = self._skeleton, self._demand, self._margins
        if ghosts:
            unseen = np.isin(skeleton.bodies, ghosts)[skeleton.pairs].any(axis=1)
            margins = np.where(unseen, -np.inf, margins)
        poses, screws = skeleton.place(x[: skeleton.size])
        equal, room, wishes = list[Linear](), list[Linear](), list[Linear]()
        points, wrenches = [(poses @ skeleton.centres)[:, :3, 0]], [skeleton.weights]
        statics, count = np.zeros((skeleton.size, self.size)), 0
        if near is not None:
            boxes = skeleton.bodies, skeleton.placed_boxes(poses), skeleton.sizes
            count = kernels.separations(
                skeleton.parents, screws, boxes, skeleton.pairs, margins, near, self._gaps
            )
            room.append(Linear(self._gaps[0][:count], self._gaps[1][:count]))
        for contact in (*demand.loaded, *demand.unloaded):
            patch = self._scene.patches[contact.patch]
            body, body_T_patch = skeleton.patches[contact.patch]
            pose, axes = poses[body] @ body_T_patch, contact.world_T_contact[:3, :3]
            world = kernels.jacobian(skeleton.parents, screws, body, pose[:3, 3].copy())
            error = _misplacement(patch, pose, world, contact.world_T_contact)
            if contact.patch in demand.sliding:
                held, free = ([2, 3, 4], [0, 1, 5]) if patch.flat else ([2], [0, 1])
                equal.append(Linear(error.values[held], error.rows[held]))
                wishes.append(Linear(error.values[free], error.rows[free]))
                room.append(self._on_surface(contact, pose, world))
                axes = pose[:3, :3] if patch.flat else axes
            else:
                equal.append(error)
            if span := self.spans.get(contact.patch):
                basis = _basis(patch, axes)
                statics[:, span] = world.T @ basis
                points.append(pose[None, :3, 3])
                wrenches.append((basis @ x[span])[None])
        if demand.reach:
            equal.append(self.pull(demand.reach, poses, screws))
        total, statics[:, : skeleton.size] = kernels.generalised(
            skeleton.parents, screws, self._bodies, np.concatenate(points), np.concatenate(wrenches)
        )
        equal.append(Linear(total[:BASE], statics[:BASE]))
        efforts = skeleton.efforts
        torques = Linear(-total[BASE:] / efforts, -statics[BASE:] / efforts[:, None])
        pairs, stack = self._gaps[2][:count], self.stack
        return Model(poses, screws, stack(equal), stack(room), pairs, torques, stack(wishes))

    def pull(self, point: Point, poses: Array, screws: Array) -> Linear:
        """From a point's target to the point."""
        there = poses[point.body, :3, :3] @ point.point + poses[point.body, :3, 3]
        rows = kernels.jacobian(self._skeleton.parents, screws, point.body, there)
        return Linear(there - point.target, rows[:3])

    def stack(self, parts: Sequence[Linear]) -> Linear:
        """One above the other, with a column for each unknown."""
        values = np.concatenate([part.values for part in parts]) if parts else np.zeros(0)
        rows, at = np.zeros((len(values), self.size)), 0
        for part in parts:
            rows[at : at + len(part.rows), : part.rows.shape[1]] = part.rows
            at += len(part.rows)
        return Linear(values, rows)

    def _on_surface(self, contact: Contact, pose: Array, world: Array) -> Linear:
        surface = self._scene.surfaces[contact.surface]
        axes, centre = surface.world_T_surface[:3, :2], surface.world_T_surface[:3, 3]
        arms = self._scene.patches[contact.patch].corners @ pose[:3, :3].T
        places = ((pose[:3, 3] + arms - centre) @ axes).ravel()
        rows = axes.T @ world[:3] + np.cross(arms[:, None], axes.T) @ world[3:]
        half, rows = np.tile(surface.half - _INSIDE, len(arms)), rows.reshape(len(places), -1)
        return Linear(np.concatenate([half - places, half + places]), np.vstack([-rows, rows]))


def _misplacement(patch: Patch, pose: Array, world: Array, wanted: Array) -> Linear:
    """In the contact's axes: the shift, and for a rectangle the tilt and the turn."""
    back = wanted[:3, :3].T
    shift = back @ (pose[:3, 3] - wanted[:3, 3])
    shift[2] -= patch.radius
    if not patch.flat:
        return Linear(shift, back @ world[:3])
    (xx, _, zx), (xy, yy, zy), (_, _, zz) = (turn := back @ pose[:3, :3]).tolist()
    sine = math.hypot(zx, zy)
    gain = math.atan2(sine, zz) / max(sine, 1e-300)
    angles = [-gain * zy, gain * zx] if sine > 0 or zz > 0 else [math.pi, 0.0]
    angles.append(math.atan2(xy - turn[0, 1], xx + yy))
    return Linear(np.append(shift, angles), (back @ world.reshape(2, 3, -1)).reshape(6, -1))


def _basis(patch: Patch, axes: Array) -> Array:
    """From a contact's unknowns to the wrench at the patch's centre, in the world's axes."""
    basis = np.zeros((6, 6 if patch.flat else 3))
    basis[:3, :3] = axes
    if patch.flat:
        basis[3:, 3:] = axes
    else:
        basis[3:, 0], basis[3:, 1] = -patch.radius * axes[:, 1], patch.radius * axes[:, 0]
    return basis
