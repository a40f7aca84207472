"""The compiled loops that cover a claim with spheres, and compare two covers.

A *cover* has the shape (1 + places, spheres, 5): x, y, z, radius, and the part of that radius which
is not the link's own. Its first row holds a ball round each sphere's whole track.
"""

import math
from pathlib import Path

import numpy as np

from hrc_cell.compiling import compiler
from hrc_cell.robot.frames import Array

_FINE, _COARSE, _MOST_PLACES = 0.01, 0.12, 40
"""m between two places of a short stretch and of a long one."""

_compiled = compiler(Path(__file__).parent, only=["kernels"])


@_compiled
def _place(chain: tuple[Array, ...], q: Array, poses: Array) -> None:
    terms, parents, gearing, offset = chain
    own = np.empty((4, 4))
    for body in range(len(parents)):
        x = offset[body]
        for joint in range(len(q)):
            x += gearing[body, joint] * q[joint]
        sine, versine, above = math.sin(x), 1.0 - math.cos(x), poses[int(parents[body])]
        for row in range(4):
            for column in range(4):
                t = terms[body, :, row, column]
                own[row, column] = t[0] + sine * t[1] + versine * t[2] + x * t[3]
        for row in range(3):
            for column in range(4):
                total = 0.0
                for k in range(4):
                    total += above[row, k] * own[k, column]
                poses[body + 1, row, column] = total


@_compiled
def cover(chain: tuple[Array, ...], spheres: Array, levers: Array, claim: Array) -> Array:
    """`spheres` has a centre, a radius and a body in each row; `claim` has three rows."""
    count, joints = levers.shape
    travel, stray, longest = np.zeros(count), np.zeros(count), 0.0
    for i in range(count):
        for joint in range(joints):
            travel[i] += levers[i, joint] * abs(claim[1, joint] - claim[0, joint])
            stray[i] += levers[i, joint] * claim[2, joint]
        longest = max(longest, travel[i])
    steps = 1 + int(min(longest / _FINE, 8 + longest / _COARSE, _MOST_PLACES))
    found, q = np.zeros((steps + 2, count, 5)), np.empty(joints)
    poses = np.zeros((len(chain[1]) + 1, 3, 4))
    poses[0, 0, 0] = poses[0, 1, 1] = poses[0, 2, 2] = 1.0
    for step in range(steps + 1):
        for joint in range(joints):
            q[joint] = claim[0, joint] + (claim[1, joint] - claim[0, joint]) * step / steps
        _place(chain, q, poses)
        for i in range(count):
            pose, local, ball = poses[int(spheres[i, 4])], spheres[i], found[step + 1, i]
            for k in range(3):
                ball[k] = pose[k, 0] * local[0] + pose[k, 1] * local[1] + pose[k, 2] * local[2]
                ball[k] += pose[k, 3]
                found[0, i, k] += ball[k] / (steps + 1)
            ball[4] = stray[i] + travel[i] / (2 * steps)
            ball[3] = local[3] + ball[4]
    for i in range(count):
        for step in range(1, steps + 2):
            reach = _distance(found, 0, i, found, step, i) + found[step, i, 3]
            found[0, i, 3] = max(found[0, i, 3], reach)
    return found


@_compiled
def _distance(a: Array, row: int, i: int, b: Array, other_row: int, k: int) -> float:
    total = 0.0
    for axis in range(3):
        total += (a[row, i, axis] - b[other_row, k, axis]) ** 2
    return math.sqrt(total)


@_compiled
def least_gap(mine: Array, theirs: Array, most: float) -> float:
    """From the bare spheres at the start of `mine` to `theirs`, or `most` if that is less."""
    for i in range(mine.shape[1]):
        bare = mine[1, i, 3] - mine[1, i, 4]
        for k in range(theirs.shape[1]):
            if _distance(mine, 1, i, theirs, 0, k) - bare - theirs[0, k, 3] < most:
                for row in range(1, len(theirs)):
                    gap = _distance(mine, 1, i, theirs, row, k) - bare - theirs[row, k, 3]
                    most = min(most, gap)
    return most


@_compiled
def keeps_clear(mine: Array, theirs: Array, floor: float, standoff: float) -> bool:
    """Whether all of `mine` is `floor` from `theirs`, and its stretch keeps the `standoff`.

    Two spheres that are within the standoff at the start may stay so, but come no nearer.
    """
    for i in range(mine.shape[1]):
        for k in range(theirs.shape[1]):
            if _distance(mine, 0, i, theirs, 0, k) - mine[0, i, 3] - theirs[0, k, 3] >= standoff:
                continue
            for row in range(1, len(theirs)):
                touching = mine[1, i, 3] + theirs[row, k, 3]
                if (
                    _distance(mine, 0, i, theirs, row, k) - mine[0, i, 3] - theirs[row, k, 3]
                    >= standoff
                ):
                    continue
                at_first = _distance(mine, 1, i, theirs, row, k) - 1e-9
                least = max(touching + floor, min(touching - mine[1, i, 4] + standoff, at_first))
                for place in range(1, len(mine)):
                    if not _distance(mine, place, i, theirs, row, k) >= least:
                        return False
    return True
