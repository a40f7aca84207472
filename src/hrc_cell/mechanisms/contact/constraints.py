"""All constraints at one configuration: loops, driven and mimic joints, joint limits, contacts."""

import math
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from hrc_cell.mechanisms.contact import rows
from hrc_cell.mechanisms.contact.cone import BILATERAL, KIND, PARENT, UNILATERAL
from hrc_cell.mechanisms.contact.detection import Detector, Indices
from hrc_cell.mechanisms.contact.gaps import COLUMNS
from hrc_cell.mechanisms.contact.world import World
from hrc_cell.robot.frames import Array, cross_matrix

_NEAR_LIMIT = 0.01
"""rad or m: as `gaps.MARGIN`."""


class Rows(NamedTuple):
    """First the bilateral rows, then the `limits` that are near, then the contacts `found`."""

    gradient: Array
    laws: Array
    """As in `cone` and `rows`. A bilateral row's rebound is its speed when nothing moves."""
    found: Array
    limits: Indices
    first: int
    """The first row of a contact."""


class Constraints:
    """Remembers where the step began, and the last impulses as a guess for the next."""

    def __init__(self, world: World) -> None:
        self._model, self._data = world.model, world.model.createData()
        self.detector, self._loops = Detector(world), list(world.loops)
        model, joints = self._model, self._model.joints
        self._carries = np.zeros((model.njoints, model.nv))
        for j in range(1, model.njoints):
            self._carries[j] = self._carries[model.parents[j]]
            self._carries[j, joints[j].idx_v : joints[j].idx_v + joints[j].nv] = 1.0
        used = {solid.joint for solid in world.solids}
        used |= {joint for loop in world.loops for joint in (loop.joint_a, loop.joint_b)}
        self._placements = [(j, self._data.oMi[j]) for j in sorted(used - {0})]
        self._poses = np.tile(np.eye(4), (model.njoints, 1, 1))
        self._coordinates = np.zeros(model.nv, np.int64)
        for j in world.limits:
            self._coordinates[joints[j].idx_v] = joints[j].idx_q
        unit = {j: np.eye(model.nv)[joints[j].idx_v] for j in world.limits}
        self._paths = list(world.drives.values())
        self._offsets = [(mimic.offset, 0.0) for mimic in world.mimics.values()]
        geared = [unit[j] for j in world.drives]
        for j, mimic in world.mimics.items():
            geared.append(unit[j] - mimic.multiplier * unit[model.getJointId(mimic.joint)])
        self.geared = np.array(geared).reshape(-1, model.nv)
        self.bilaterals = 3 * len(self._loops) + len(geared)
        stops = [
            (sign * unit[j], sign * end)
            for j, ends in world.limits.items()
            for sign, end in zip((1, -1), ends, strict=True)
            if math.isfinite(end)
        ]
        self._stops = np.array([row for row, _ in stops]).reshape(-1, model.nv)
        self._ends = np.array([end for _, end in stops], float)
        self.forget()
        self.begin(world.start, np.zeros(model.nv))

    def forget(self) -> None:
        """Drop the guess."""
        self._found, self._wrenches = np.zeros((0, COLUMNS)), np.zeros((0, 6))
        self._held, self._stopped = np.zeros(self.bilaterals), np.zeros(len(self._ends))

    def begin(self, q: Array, v: Array) -> None:
        """Slip and rebound count from this state."""
        jacobian, self.detector.axes[:] = self._place(q), -1
        self._before, self._twists = self._poses.copy(), (self._carries * v) @ jacobian.T

    def bilateral(self, t: float, q: Array) -> tuple[Array, Array, Array]:
        """The gradient, the error, and the error's speed when nothing moves."""
        return self._bilateral(t, q, self._place(q))

    def at(self, t: float, q: Array, hold: bool = False) -> Rows:
        """Detect the contacts, and linearise everything. For `hold`, see `boxes.box_box`."""
        jacobian, detector, held = self._place(q), self.detector, self.bilaterals
        found = detector.find(self._poses, hold)
        room = self._stops @ q[self._coordinates] - self._ends
        (near,) = (room < _NEAR_LIMIT).nonzero()
        first = held + len(near)
        states = self._poses, self._before, self._twists
        laws = rows.contact_laws(found, detector.joints, detector.surfaces, *states, first)
        gradient = rows.gradients(laws, first, found, detector.joints, jacobian, self._carries)
        if held:
            laws[:held, KIND] = BILATERAL
            parts = self._bilateral(t, q, jacobian)
            gradient[:held], laws[:held, rows.ERROR], laws[:held, rows.REBOUND] = parts
        if len(near):
            laws[held:first, KIND], laws[held:first, PARENT] = UNILATERAL, np.arange(held, first)
            gradient[held:first], laws[held:first, rows.ERROR] = self._stops[near], room[near]
        return Rows(gradient, laws, found, near, first)

    def guess(self, now: Rows) -> Array:
        """The impulses that were last kept, on these rows."""
        impulse = rows.recalled(now.laws, now.first, now.found, self._found, self._wrenches)
        if now.first:
            impulse[: now.first] = np.concatenate([self._held, self._stopped[now.limits]])
        return impulse

    def keep(self, now: Rows, impulse: Array) -> Array:
        """Remember the impulses. Returns each contact's, as a wrench."""
        self._found, self._held = now.found, impulse[: self.bilaterals].copy()
        self._stopped[:] = 0.0
        self._stopped[now.limits] = impulse[self.bilaterals : now.first]
        self._wrenches = rows.wrenches_of(now.laws, now.first, impulse, len(now.found))
        return self._wrenches

    def _place(self, q: Array) -> Array:
        jacobian = pin.computeJointJacobians(self._model, self._data, q)
        for joint, placement in self._placements:
            self._poses[joint] = placement.homogeneous
        return np.array(jacobian.reshape(6, -1), order="C")

    def _bilateral(self, t: float, q: Array, jacobian: Array) -> tuple[Array, Array, Array]:
        gradient, error = np.zeros((self.bilaterals, self._model.nv)), np.zeros(self.bilaterals)
        speed, closed = np.zeros(self.bilaterals), 3 * len(self._loops)
        for index, (a, in_a, b, in_b) in enumerate(self._loops):
            own = slice(3 * index, 3 * index + 3)
            for sign, joint, point in ((-1, a, in_a), (1, b, in_b)):
                at = self._poses[joint, :3, :3] @ point + self._poses[joint, :3, 3]
                moves = jacobian[:3] - cross_matrix(at) @ jacobian[3:]
                gradient[own] += sign * self._carries[joint] * moves
                error[own] += sign * at
        if len(self.geared):
            wanted = np.array([path(t) for path in self._paths] + self._offsets)
            gradient[closed:], speed[closed:] = self.geared, -wanted[:, 1]
            error[closed:] = self.geared @ q[self._coordinates] - wanted[:, 0]
        return gradient, error, speed
