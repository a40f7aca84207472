"""The compiled part of placing: distances between lanes, the margin, the grip, and the search."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.polygons import Array
from hrc_cell.compiling import compiler, part

compiled = compiler(Path(__file__).parent, only=["kernels"], nogil=True)
Indices = NDArray[np.int64]

RAYS = np.radians([-90.0, -55.0, -25.0, 0.0, 25.0, 55.0, 90.0])
"""From straight up: the directions of friction that span the upper half of a plate's cone."""
BALANCES = 5
"""The first rows of `grip_programme`, which are equations."""
FAULT, _SHORTFALL = 10.0, 3.0
"""What a clash costs a search, and what a grip of nothing does."""
_SIDEWAYS, _UPWARDS = np.sin(RAYS), np.cos(RAYS)


class Problem(NamedTuple):
    """Points count from the centre of mass, and forces are in units of one robot's push."""

    points: Array
    normals: Array
    clashes: NDArray[np.bool_]
    """For each pair of sites, whether robots at them would be in each other's way."""
    friction: float
    shear_cost: float
    """The traction that a unit of force along the payload's side takes."""
    doubt: float
    """How far off the centre may be."""
    weight: float
    """What must be lifted."""
    margin: float
    """What must be kept."""
    size: float
    """A length that makes margins comparable with shares of the weight."""
    homes: int
    """The first so many sites are where robots stand already."""


@part
def _to_segment(x: float, y: float, segment: Array) -> float:
    x, y = x - segment[0], y - segment[1]
    dx, dy = segment[2] - segment[0], segment[3] - segment[1]
    share = min(max((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-18), 0.0), 1.0)
    return float((x - share * dx) ** 2 + (y - share * dy) ** 2)


@part
def _splits(a: Array, b: Array) -> bool:
    dx, dy = a[2] - a[0], a[3] - a[1]
    first, second = dx * (b[1] - a[1]) - dy * (b[0] - a[0]), dx * (b[3] - a[1]) - dy * (b[2] - a[0])
    return bool(first * second < -1e-18)


@compiled
def gaps(first: Array, second: Array) -> Array:
    """The distance between each pair of segments, which are rows of x, y, x, y."""
    found = np.zeros((len(first), len(second)))
    for i in range(len(first)):
        a = first[i]
        for j in range(len(second)):
            b = second[j]
            if not (_splits(a, b) and _splits(b, a)):
                near = min(_to_segment(a[0], a[1], b), _to_segment(a[2], a[3], b))
                near = min(near, _to_segment(b[0], b[1], a), _to_segment(b[2], b[3], a))
                found[i, j] = math.sqrt(near)
    return found


@compiled
def margin_of(points: Array, chosen: Indices) -> float:
    """From the origin to the nearest side of the chosen points' hull; negative outside it."""
    first = chosen[0]
    for one in chosen:
        if (points[one, 0], points[one, 1]) < (points[first, 0], points[first, 1]):
            first = one
    least, here = np.inf, first
    for _ in chosen:  # Gift wrapping, anticlockwise.
        x, y, ahead, dx, dy = points[here, 0], points[here, 1], here, 0.0, 0.0
        for one in chosen:
            ex, ey = points[one, 0] - x, points[one, 1] - y
            turn = dx * ey - dy * ex
            if turn < -1e-12 or (turn <= 1e-12 and ex * ex + ey * ey > dx * dx + dy * dy):
                ahead, dx, dy = one, ex, ey
        if ahead == here:
            return -math.hypot(x, y)
        least, here = min(least, (x * dy - y * dx) / math.sqrt(dx * dx + dy * dy)), ahead
        if here == first:
            break
    return float(least)


@compiled
def grip_programme(problem: Problem, chosen: Indices) -> Array:
    """Rows of a linear programme whose last unknown, the weight, is to be greatest.

    The others are each robot's push along each of `RAYS`. The rows are: two forces and a moment in
    the plane and two tilting moments, all 0; the weight less what friction bears, at most 0; each
    robot's traction, at most 1; and its reserve less what its friction bears, at most 0.

    The reserve is the most by which a robot's share grows if the centre is off by `doubt`, with the
    change spread as equal springs would. So one squeeze holds wherever the centre is.
    """
    count, rays = len(chosen), len(_UPWARDS)
    table = np.zeros((BALANCES + 1 + 2 * count, count * rays + 1))
    mx = my = xx = xy = yy = 0.0
    for one in chosen:
        mx, my = mx + problem.points[one, 0] / count, my + problem.points[one, 1] / count
    for one in chosen:
        x, y = problem.points[one, 0] - mx, problem.points[one, 1] - my
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
    table[BALANCES, -1] = 1.0
    for i in range(count):
        x, y = problem.points[chosen[i], 0], problem.points[chosen[i], 1]
        nx, ny = problem.normals[chosen[i], 0], problem.normals[chosen[i], 1]
        lever = math.hypot(yy * (x - mx) - xy * (y - my), xx * (y - my) - xy * (x - mx))
        reserve = problem.doubt * lever / max(xx * yy - xy * xy, 1e-12)
        x, y = x / problem.size, y / problem.size
        table[3, -1] -= reserve * x
        table[4, -1] -= reserve * y
        table[BALANCES, -1] += reserve
        table[BALANCES + 1 + count + i, -1] = reserve
        for ray in range(rays):
            side, up = problem.friction * _SIDEWAYS[ray], problem.friction * _UPWARDS[ray]
            fx, fy, at = nx + side * ny, ny - side * nx, i * rays + ray
            table[0, at], table[1, at], table[2, at] = fx, fy, x * fy - y * fx
            table[3, at], table[4, at], table[BALANCES, at] = up * x, up * y, -up
            table[BALANCES + 1 + i, at] = 1 + problem.shear_cost * abs(side)
            table[BALANCES + 1 + count + i, at] = -up
    return table


@part
def _pivot(table: Array, row: int, column: int) -> None:
    scale = 1 / table[row, column]
    table[row, column] = 1.0
    source = table[row]
    for j in range(len(source)):
        source[j] *= scale
    for i in range(len(table)):
        factor, target = table[i, column], table[i]
        if i != row and factor != 0:
            target[column] = 0.0
            for j in range(len(source)):
                target[j] -= factor * source[j]


@compiled
def grip_of(problem: Problem, chosen: Indices, enough: float) -> float:
    """The greatest weight of `grip_programme`, or any that is `enough`.

    A dense simplex, since a search solves thousands, and a library's call alone takes a hundred
    times as long. Each equation is a narrow band, so that no force at all is a corner to start at.
    """
    given = grip_programme(problem, chosen)
    height, width = len(given) + BALANCES, given.shape[1]
    table = np.zeros((height + 1, width + 1))
    for i in range(height):
        for j in range(width):
            table[i, j] = given[i, j] if i < len(given) else -given[i - len(given), j]
        table[i, width] = 1.0 if BALANCES < i <= BALANCES + len(chosen) else 1e-7 * (1 + 0.137 * i)
    table[height, width - 1] = -1.0
    for _ in range(10 * height):
        column, row, steepest, nearest = -1, -1, -1e-9, np.inf
        for j in range(width):
            if table[height, j] < steepest:
                column, steepest = j, table[height, j]
        if column < 0 or table[height, width] >= enough:
            break
        for i in range(height):
            if table[i, column] > 1e-9 and table[i, width] < nearest * table[i, column]:
                row, nearest = i, table[i, width] / table[i, column]
        if row < 0:
            break
        _pivot(table, row, column)
    return float(table[height, width])


@compiled
def pack(clashes: NDArray[np.bool_], order: Indices) -> Indices:
    """Each site in turn that is clear of those taken before it."""
    taken, count = np.empty_like(order), 0
    for site in order:
        free = True
        for i in range(count):
            free = free and not clashes[site, taken[i]]
        if free:
            taken[count], count = site, count + 1
    return taken[:count]


@part
def _judge(
    problem: Problem, chosen: Indices, spare: float, stay: int, floor: float
) -> tuple[float, float]:
    """The score, and a lenient one that lets a search cross ground where the grip is too weak."""
    faults, at_home = 0, 0
    for i in range(len(chosen)):
        at_home += chosen[i] < problem.homes
        for j in range(i):
            faults += problem.clashes[chosen[i], chosen[j]]
    faults += max(stay - at_home, 0)
    if faults and -FAULT * faults < floor:
        return -np.inf, -np.inf
    score = (margin_of(problem.points, chosen) - problem.margin) / problem.size
    if faults:
        score = min(score, 0.0) - FAULT * faults
    if faults or spare < 0 or score + spare < floor:
        return score, score
    grip = grip_of(problem, chosen, np.inf if spare else problem.weight)
    short = 1 - grip / problem.weight
    if short > 0:
        return min(score, 0.0) - short, score - _SHORTFALL * short
    if score >= 0:
        score += spare * grip / (problem.friction * len(chosen))
    return score, score


@compiled
def score_of(problem: Problem, chosen: Indices, spare: float, floor: float) -> float:
    """0 or more if all demands are met. What cannot reach `floor` is not worked out in full.

    Such a placing scores its margin, and `spare` times its share of the greatest grip. A negative
    `spare` leaves the grip out.
    """
    return _judge(problem, chosen, spare, 0, floor)[0]


@compiled
def anneal(
    problem: Problem, start: Indices, dice: Array, heat: float, spare: float, stay: int
) -> tuple[Indices, float]:
    """The best sites met with at least `stay` at home, and their score.

    Each row of four `dice` in [0, 1) makes one move. Their later digits serve as further dice.
    """
    chosen, best, sites = start.copy(), start.copy(), len(problem.points)
    record, level = _judge(problem, chosen, spare, stay, -np.inf)
    cooling = 0.01 ** (1 / max(len(dice), 1))
    for step in range(len(dice)):
        heat *= cooling
        kind, where = dice[step, 1], dice[step, 2]
        one, other = int(dice[step, 0] * len(chosen)), int(kind * 1e6) % len(chosen)
        was, other_was = chosen[one], chosen[other]
        stride = 1 + int(abs(2 * where - 1) ** 3 * sites / 12)
        if kind < 0.25:
            chosen[one] = int(where * sites)
        else:
            chosen[one] = (was + (stride if where < 0.5 else sites - stride)) % sites
        if problem.homes and int(kind * 1e3) % 2:  # One goes home, so that another may leave.
            chosen[other] = int(where * 1e6) % problem.homes
        elif kind > 0.7 and other != one:  # A balanced squeeze often survives only a pair's move.
            chosen[other] = (other_was + (stride if kind < 0.85 else sites - stride)) % sites
        floor = level + heat * math.log(1 - dice[step, 3])
        score, lenient = _judge(problem, chosen, spare, stay, floor)
        if lenient >= floor:
            level = lenient
            if score > record:
                best, record = chosen.copy(), score
        else:
            chosen[other], chosen[one] = other_was, was
    return best, record
