"""From contact points to the rows of the constraint problem, and from impulses back to wrenches."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hrc_cell.compiling import compiler, part
from hrc_cell.mechanisms.contact.cone import (
    DISC,
    DISC_END,
    FRICTION,
    INTERVAL,
    KIND,
    PARENT,
    UNILATERAL,
)
from hrc_cell.mechanisms.contact.gaps import COLUMNS, GAP, NORMAL, PAIR, POINT, RADIUS_A, RADIUS_B
from hrc_cell.mechanisms.contact.vectors import (
    Vector,
    across,
    along,
    column,
    cross,
    dot,
    local,
    minus,
    placed,
    times,
    vector,
)
from hrc_cell.robot.frames import Array

Indices = NDArray[np.int64]
ARM = 0.01
"""m. A turn counts as the motion at this distance, so that one tolerance serves all rows."""
CONTACT, WRENCH, ERROR, REBOUND, WIDTH = 3, 4, 10, 11, 12
"""The further columns of `laws`: the contact's number; the wrench of a unit impulse; the gap, or
the slip since the step began; and the restitution times the speed of approach."""
_OPEN = 1e9
"""m/s: the speed that is ascribed to an open contact, so that it takes no impulse."""
compiled = compiler(Path(__file__).parent, only=["rows", "cone", "gaps", "vectors"])


@part
def _carried(poses: Array, before: Array, a: int, b: int, point: Vector) -> Vector:
    """Where a point is that b has carried, if a would have carried it to `point`."""
    return placed(poses[b], local(before[b], placed(before[a], local(poses[a], point))))


@part
def _slip(poses: Array, before: Array, a: int, b: int, point: Vector) -> tuple[Vector, Vector]:
    """How far b has slid at a point of a, and turned.

    This is Cayley's twist of the motion. Being a twist, it is one that the points of a patch can
    all undo together, and it is zero exactly where a point has stuck.
    """
    moved = _carried(poses, before, a, b, point)
    turn, trace = (0.0, 0.0, 0.0), 1.0
    for k in range(3):
        axis = column(poses[0], k)
        turned = minus(_carried(poses, before, a, b, along(point, axis, 1.0)), moved)
        turn, trace = along(turn, cross(axis, turned), 2.0), trace + turned[k]
    turn, shift = times(turn, 1 / max(trace, 1e-6)), minus(moved, point)
    return along(shift, cross(turn, shift), -0.5), turn


@part
def _speed(poses: Array, before: Array, twists: Array, joint: int, point: Vector) -> Vector:
    """Of a point of a joint, when the step began."""
    was = placed(before[joint], local(poses[joint], point))
    return along(vector(twists[joint], 0), cross(vector(twists[joint], 3), was), 1.0)


@compiled
def contact_laws(
    found: Array,
    joints: Indices,
    surfaces: Array,
    poses: Array,
    before: Array,
    twists: Array,
    first: int,
) -> Array:
    """Up to six rows for each contact, after `first` rows that are left for other constraints."""
    laws, row = np.zeros((first + 6 * len(found), WIDTH)), first
    for index in range(len(found)):
        contact = found[index]
        pair, point, n = int(contact[PAIR]), vector(contact, POINT), vector(contact, NORMAL)
        a, b, normal = joints[pair, 0], joints[pair, 1], row
        slid, turned = _slip(poses, before, a, b, point)
        axes = (n, across(n), cross(n, across(n)))
        for k in range(6):
            friction = surfaces[pair, 0] if k < 3 else surfaces[pair, 3 if k == 3 else 2] / ARM
            if k and not friction:
                continue
            law, axis = laws[row], times(axes[k % 3], 1.0 if k < 3 else ARM)
            law[KIND] = (UNILATERAL, DISC, DISC_END, INTERVAL, DISC, DISC_END)[k]
            law[PARENT], law[FRICTION], law[CONTACT] = normal, friction, index
            for i in range(3):
                law[WRENCH + 3 * (k // 3) + i] = axis[i]
            law[ERROR] = dot(axis, slid if k < 3 else turned) if k else contact[GAP]
            row += 1
        in_a = along(point, n, -contact[GAP] / 2 - contact[RADIUS_A])
        in_b = along(point, n, contact[GAP] / 2 + contact[RADIUS_B])
        speed = minus(
            _speed(poses, before, twists, b, in_b), _speed(poses, before, twists, a, in_a)
        )
        laws[normal, REBOUND] = surfaces[pair, 1] * min(dot(n, speed), 0.0)
    return laws[:row]


@compiled
def gradients(
    laws: Array, first: int, found: Array, joints: Indices, jacobian: Array, carries: Array
) -> Array:
    """From the velocities to each row's. `jacobian` has each one's twist at the world's origin."""
    matrix = np.zeros((len(laws), jacobian.shape[1]))
    for row in range(first, len(laws)):
        contact = found[int(laws[row, CONTACT])]
        a, b = joints[int(contact[PAIR]), 0], joints[int(contact[PAIR]), 1]
        force = vector(laws[row], WRENCH)
        torque = along(vector(laws[row], WRENCH + 3), cross(vector(contact, POINT), force), 1.0)
        for k in range(jacobian.shape[1]):
            power = 0.0
            for i in range(3):
                power += force[i] * jacobian[i, k] + torque[i] * jacobian[3 + i, k]
            matrix[row, k] = (carries[b, k] - carries[a, k]) * power
    return matrix


@compiled
def wrenches_of(laws: Array, first: int, impulse: Array, count: int) -> Array:
    """The impulse of each contact on its second solid, in the world's axes."""
    wrenches = np.zeros((count, 6))
    for row in range(first, len(laws)):
        for k in range(6):
            wrenches[int(laws[row, CONTACT]), k] += impulse[row] * laws[row, WRENCH + k]
    return wrenches


@compiled
def rebounds(laws: Array, gaps: Array, pressed: Array, touching: float) -> Array:
    """What is added to each row's speed. The gap of a contact that is `pressed` is set closed."""
    added = np.empty(len(laws))
    for row in range(len(laws)):
        added[row] = laws[row, REBOUND]
        if laws[row, KIND] == UNILATERAL and gaps[row] > touching:
            if pressed[row] > 0:
                gaps[row] = touching
            else:
                added[row] = _OPEN
    return added


@compiled
def closed(
    laws: Array,
    first: int,
    gaps: Array,
    found: Array,
    wrenches: Array,
    pairs: Indices,
    touching: float,
) -> tuple[Indices, Array, float]:
    """The solids of the closed contacts, their rows with the wrenches added, and the deepest."""
    solids, table = np.empty((len(found), 2), np.int64), np.empty((len(found), COLUMNS + 6))
    count, deepest = 0, 0.0
    for row in range(first, len(laws)):
        if laws[row, KIND] == UNILATERAL and gaps[row] <= touching:
            index = int(laws[row, CONTACT])
            for k in range(COLUMNS + 6):
                table[count, k] = found[index, k] if k < COLUMNS else wrenches[index, k - COLUMNS]
            for k in range(2):
                solids[count, k] = pairs[int(found[index, PAIR]), k]
            table[count, GAP], deepest, count = gaps[row], max(deepest, -gaps[row]), count + 1
    return solids[:count], table[:count], deepest


@compiled
def recalled(laws: Array, first: int, found: Array, old: Array, wrenches: Array) -> Array:
    """A first guess: each `old` contact hands its impulse to the nearest one of its pair."""
    handed, impulse = np.zeros((len(found), 6)), np.zeros(len(laws))
    for i in range(len(old)):
        heir, least = -1, math.inf
        for j in range(len(found)):
            if found[j, PAIR] == old[i, PAIR]:
                apart = minus(vector(found[j], POINT), vector(old[i], POINT))
                if dot(apart, apart) < least:
                    heir, least = j, dot(apart, apart)
        for k in range(6 if heir >= 0 else 0):
            handed[heir, k] += wrenches[i, k] / (1.0 if k < 3 else ARM**2)
    for row in range(first, len(laws)):
        for k in range(6):
            impulse[row] += handed[int(laws[row, CONTACT]), k] * laws[row, WRENCH + k]
    return impulse
