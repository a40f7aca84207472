"""Forward kinematics, and inverse kinematics in closed form.

In its root's frame a finger's tip is turned by Rz(cmc) Ry(abduction) Rz(mcp + pip + dip). So its z
axis gives the first two joints, and the rest is a triangle in a plane, with two elbows. With no
abduction that axis says nothing of the CMC joint: four joints move in one plane, and one is free.
The CMC angles that then work form intervals, each of which ends where some joint meets a limit or
the finger is straight. Those ends are where two circles cross, so trying them finds a solution
whenever there is one, with no iteration.

A `table` has a row for each joint: the length a, the twist alpha, and the two limits.
"""

import cmath
import math

import numpy as np

from hrc_cell.mechanisms.hand.compiling import compiled, part
from hrc_cell.robot.frames import Array

LEVER = 0.1
"""m. An error of orientation counts as its arc at this radius."""
NO_POSE = -1.0
_A, _ALPHA, _LOWER, _UPPER = range(4)
_SKEW = 1e-3


@compiled
def link_frames(roots: Array, table: Array, q: Array, frames: Array) -> None:
    """Sets 24 links' frames, which have z on the joint and x along the bone, and then 5 tips'."""
    joint = 0
    for finger in range(5):
        at = frames[24 + finger]
        for row in range(4):
            for column in range(4):
                at[row, column] = roots[finger, row, column]
        for _ in range(5 if finger else 4):
            c, s = math.cos(q[joint]), math.sin(q[joint])
            ca, sa = math.cos(table[joint, _ALPHA]), math.sin(table[joint, _ALPHA])
            for row in range(4):
                x, y = c * at[row, 0] + s * at[row, 1], c * at[row, 1] - s * at[row, 0]
                z, p, link = at[row, 2], at[row, 3], frames[joint, row]
                link[0], link[1], link[2], link[3] = x, y, z, p
                at[row, 0], at[row, 1], at[row, 2] = x, ca * y + sa * z, ca * z - sa * y
                at[row, 3] = p + table[joint, _A] * x
            joint += 1


@part
def _within(angle: float, row: Array) -> float:
    """The nearest, round the circle, that the joint can take."""
    lower, upper = float(row[_LOWER]), float(row[_UPPER])
    angle -= math.tau * math.floor((angle - (lower + upper) / 2) / math.tau + 0.5)
    return min(max(angle, lower), upper)


@part
def _planar(
    rows: Array, tip: complex, heading: float, elbow: float
) -> tuple[float, float, float, float, float]:
    """Three joints within their limits, and by how far they miss the point and the heading."""
    first, second, third = rows[0, _A], rows[1, _A], rows[2, _A]
    wrist = tip - cmath.rect(third, heading)
    cosine = (abs(wrist) ** 2 - first**2 - second**2) / (2 * first * second)
    bend = _within(elbow * math.acos(min(max(cosine, -1.0), 1.0)), rows[1])
    one = _within(cmath.phase(wrist * (first + cmath.rect(second, -bend))), rows[0])
    knee = cmath.rect(first, one)
    two = _within(cmath.phase(wrist - knee) - one, rows[1])  # Makes up for a limit of the first.
    three = _within(heading - one - two, rows[2])
    end = cmath.rect(1.0, one + two + three)
    miss = abs(knee + cmath.rect(second, one + two) + third * end - tip)
    return one, two, three, miss, abs(end - cmath.rect(1.0, heading))


@part
def _flatten(
    pose: Array, table: Array, first: float, q: Array
) -> tuple[complex, float, float, float]:
    """Sets the joints before the last three.

    Returns the tip and its heading in their plane, and how far it is off and askew to that plane.
    """
    c, s = math.cos(first), math.sin(first)
    nx, ny, nz = c * pose[0, 0] + s * pose[1, 0], c * pose[1, 0] - s * pose[0, 0], pose[2, 0]
    ax, ay, az = c * pose[0, 2] + s * pose[1, 2], c * pose[1, 2] - s * pose[0, 2], pose[2, 2]
    px, py, pz = c * pose[0, 3] + s * pose[1, 3], c * pose[1, 3] - s * pose[0, 3], pose[2, 3]
    q[0] = first
    if len(q) == 4:
        return complex(px, pz), math.atan2(nz, nx), py, math.sqrt(ax**2 + (ay + 1) ** 2 + az**2)
    q[1] = _within(math.atan2(ax, az), table[1])
    c, s, px = math.cos(q[1]), math.sin(q[1]), px - table[0, _A]
    askew = math.sqrt((ax - s) ** 2 + ay**2 + (az - c) ** 2)
    return complex(c * px - s * pz, py), math.atan2(ny, c * nx - s * nz), s * px + c * pz, askew


@part
def _consider(
    pose: Array, table: Array, first: float, near: Array, tolerance: float, best: Array
) -> None:
    """Keeps the better in `best[0]`: the joints, then the error and the cost. Row 1 is scratch."""
    count = len(near)
    q = best[1, :count]
    tip, heading, off, askew = _flatten(pose, table, first, q)
    for elbow in (1.0, -1.0):
        q[-3], q[-2], q[-1], miss, turn = _planar(table[count - 3 :], tip, heading, elbow)
        error = max(math.hypot(miss, off), LEVER * math.hypot(turn, askew))
        cost = error / tolerance + (1e3 if error > tolerance else 0.0)
        for joint in range(count):
            cost += 0.01 * (q[joint] - near[joint]) ** 2
        if cost < best[0, count + 1]:
            for joint in range(count):
                best[0, joint] = q[joint]
            best[0, count], best[0, count + 1] = error, cost


@part
def _circles(pose: Array, table: Array, case: int) -> tuple[complex, complex, float]:
    """With one of the three flexions at an end, or the PIP straight, the finger is two links.

    Returns the first link at a CMC angle of 0, the second's far end, and the second's length.
    """
    heading = math.atan2(pose[1, 0], pose[0, 0])
    wrist = complex(pose[0, 3], pose[1, 3]) - cmath.rect(table[4, _A], heading)
    bone, proximal, middle = complex(table[0, _A], 0.0), table[2, _A], table[3, _A]
    angle = table[2 + case // 2, _LOWER + case % 2] if case < 6 else 0.0
    if case < 2:
        return bone + cmath.rect(proximal, angle), wrist, middle
    if case in (4, 5):
        return bone, wrist - cmath.rect(middle, heading - angle), proximal
    return bone, wrist, abs(proximal + cmath.rect(middle, angle))


@part
def _consider_ends(pose: Array, table: Array, near: Array, tolerance: float, best: Array) -> None:
    """Every CMC angle at which an interval of solutions can end."""
    for end in (_LOWER, _UPPER):
        _consider(pose, table, table[0, end], near, tolerance, best)
    for case in range(7):
        link, end_point, length = _circles(pose, table, case)
        reach = abs(end_point)
        cosine = (abs(link) ** 2 + reach**2 - length**2) / (2 * abs(link) * reach)
        spread = math.acos(min(max(cosine, -1.0), 1.0))
        for side in (1.0, -1.0):
            first = cmath.phase(end_point) - cmath.phase(link) + side * spread
            if table[0, _LOWER] < first < table[0, _UPPER]:
                _consider(pose, table, first, near, tolerance, best)


@part
def _is_a_pose(pose: Array) -> bool:
    for axis in range(3):
        after, last = (axis + 1) % 3, (axis + 2) % 3
        crossed = pose[after, 0] * pose[last, 1] - pose[last, 0] * pose[after, 1]
        length = pose[0, axis] ** 2 + pose[1, axis] ** 2 + pose[2, axis] ** 2
        if not abs(crossed - pose[axis, 2]) + abs(length - 1) < _SKEW:
            return False
    return math.isfinite(pose[0, 3] + pose[1, 3] + pose[2, 3])


@compiled
def solve(
    root_T_palm: Array, table: Array, palm_T_tip: Array, near: Array, tolerance: float, q: Array
) -> float:
    """Sets one finger's `q`. Returns its error in m, which may be above the tolerance."""
    count, work = len(q), np.zeros((5, 7))
    best, pose = work[:2], work[2:]
    for row in range(3):
        pose[row, 3] = root_T_palm[row, 3]
        for column in range(4):
            for inner in range(3):
                pose[row, column] += root_T_palm[row, inner] * palm_T_tip[inner, column]
    if not (_is_a_pose(pose) and math.isfinite(near.sum())):
        return NO_POSE
    best[0, count:] = math.inf
    ax, ay = pose[0, 2], pose[1, 2]
    if count == 4:
        first = math.atan2(ax, -ay)
    elif LEVER * math.hypot(ax, ay) > tolerance:
        first = math.atan2(ay * math.copysign(1.0, ax), abs(ax))
    else:
        first = near[0]
    _consider(pose, table, _within(first, table[0]), near, tolerance, best)
    if count == 5 and best[0, count] > tolerance / 2:
        _consider_ends(pose, table, near, tolerance, best)
    for joint in range(count):
        q[joint] = best[0, joint]
    return float(best[0, count])
