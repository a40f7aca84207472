"""The loops over the beams of a scan, compiled.

They share one table for each scanner, with a column for each beam and the rows named below.
Their cache follows only this file, so the constants that the loops use are defined here.
"""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hrc_cell.compiling import compiler

Array = NDArray[np.float64]


DX, DY = 0, 1
"""The beam's direction in the world."""
DEPTH = 2
"""How far it watches: to the area's far edge, or to a fixture or a wall before that."""
BACKGROUND, MARGIN = 3, 4
"""An echo is foreground if it is nearer than the background by more than the margin."""
ANCHOR = 5
"""The learned range of a fixture or a wall that always answers, or 0."""
PASSED, NEAREST = 6, 7
"""For how many scans in a row it has passed its background, and the least range in them."""
KIND, RANGE = 8, 9
"""What it saw in the last scan, and how far away."""
EXTENT = 10
"""How far it would watch with nothing in its way."""
ROWS = 11

CLEAR, UNKNOWN, FOREGROUND, ARM = 0, 1, 2, 3
NO_RETURN = 1000.0
"""m: stands for +inf."""

LEG_WIDTH = 0.07
"""m: the thinnest thing that must not go unseen."""
LEG_RADIUS = 0.06
"""m: the least radius of the disc round a leg."""
TOO_CLOSE = 0.1
"""m: anything nearer covers the window."""
SCREEN_RANGE, SCREEN_ANGLE = 0.5, math.pi / 2
"""So does anything that is this near and this wide."""
CHANCE_RUN = 3
"""So many beams in a row can drop out by chance; they are blind if they stay out."""
ARM_MARGIN = 0.04
"""m: added to the arm's spheres, for noise."""
LINK, LONGEST_PIECE = 0.1, 0.3
"""m: echoes this close belong to one thing, which is cut into pieces of this length."""
SHIFT, LARGEST_SHIFT = 0.02, 0.5
"""m: an anchor has shifted if it is off by its margin and the first, but not by the second."""

_compiled = compiler(Path(__file__).parent, only=["echoes"])


@_compiled
def outside(polygon: Array, x: float, y: float) -> float:
    """The distance from a point to the outline: negative inside, and huge with no corners."""
    least, inside = NO_RETURN**2, False
    for k in range(len(polygon)):
        px, py = x - polygon[k, 0], y - polygon[k, 1]
        ex, ey = polygon[k - 1, 0] - polygon[k, 0], polygon[k - 1, 1] - polygon[k, 1]
        share = min(max((px * ex + py * ey) / (ex * ex + ey * ey), 0.0), 1.0)
        gx, gy = px - share * ex, py - share * ey
        least = min(least, gx * gx + gy * gy)
        if (py < 0) != (y < polygon[k - 1, 1]) and px < py * ex / ey:
            inside = not inside
    return -math.sqrt(least) if inside else math.sqrt(least)


@_compiled
def _across_the_seam(table: Array, run: int, spacing: float) -> int:
    """In a full turn, the last run of unknown beams goes on into the first. Its length if blind."""
    more = 0
    while run + more < table.shape[1] and table[KIND, more] == UNKNOWN:
        more += 1
    return run + more if run + more > CHANCE_RUN and (run + more + 1) * spacing >= LEG_WIDTH else 0


@_compiled
def classify(
    table: Array, ranges: NDArray[np.float32], least: float, most: float, step: float
) -> tuple[int, int, int]:
    """Fill in KIND and RANGE by REP 117.

    Returns the first beam and the length of the longest blind run, and the number of echoes.
    """
    first = length = run = lasting = screen = echoes = 0
    deepest = 0.0
    for i in range(len(ranges)):
        r, kind = float(ranges[i]), CLEAR
        if r == math.inf:
            r = NO_RETURN
            if table[ANCHOR, i] > 0:  # Something swallows the light before it gets there.
                kind = UNKNOWN
        elif not (r > 0 and least <= r <= most):
            kind = UNKNOWN
        else:
            echoes += 1
            if r < table[BACKGROUND, i] - table[MARGIN, i]:
                kind = UNKNOWN if r < TOO_CLOSE else FOREGROUND
        if kind == UNKNOWN and table[DEPTH, i] > TOO_CLOSE:
            run += 1
            lasting = lasting + 1 if table[KIND, i] == UNKNOWN else 0
            deepest = max(deepest, table[DEPTH, i])
            counted = run if run > CHANCE_RUN else lasting
            if counted > length and (counted + 1) * step * deepest >= LEG_WIDTH:
                first, length = i + 1 - counted, counted
        else:
            run, lasting, deepest = 0, 0, 0.0
        near = kind == FOREGROUND and r < SCREEN_RANGE < table[DEPTH, i]
        screen = screen + 1 if near or (screen > 0 and kind == UNKNOWN) else 0
        if screen > length and screen * step > SCREEN_ANGLE:
            first, length = i + 1 - screen, screen
        table[KIND, i], table[RANGE, i] = kind, r
    if length == 0 and (len(ranges) + 1.5) * step > 2 * math.pi:
        length = _across_the_seam(table, run, step * deepest)
    return first, length, echoes


@_compiled
def mask_arm(table: Array, origin: Array, arm: Array) -> None:
    """Mark the foreground echoes that lie in one of the arm's spheres."""
    first, end = len(arm), 0
    for k in range(len(arm)):
        if abs(arm[k, 2] - origin[2]) < arm[k, 3] + ARM_MARGIN:
            first, end = min(first, k), k + 1
    for i in range(table.shape[1]):
        if table[KIND, i] == FOREGROUND:
            x = origin[0] + table[RANGE, i] * table[DX, i]
            y = origin[1] + table[RANGE, i] * table[DY, i]
            for k in range(first, end):
                dx, dy, dz = x - arm[k, 0], y - arm[k, 1], origin[2] - arm[k, 2]
                radius = arm[k, 3] + ARM_MARGIN
                if dx * dx + dy * dy + dz * dz < radius * radius:
                    table[KIND, i] = ARM
                    break


@_compiled
def follow_background(table: Array, patience: int) -> tuple[int, int]:
    """Move the background out where beams have passed it for `patience` scans; never inwards.

    Returns how many anchors are seen further away than they were learned, and how many nearer.
    """
    further = nearer = 0
    for i in range(table.shape[1]):
        if table[KIND, i] == UNKNOWN:
            continue
        r = table[RANGE, i]
        if table[ANCHOR, i] > 0:
            shift, allowed = r - table[ANCHOR, i], table[MARGIN, i] + SHIFT
            further += shift > allowed
            nearer += allowed < -shift < LARGEST_SHIFT
            if table[ANCHOR, i] > table[EXTENT, i] - LEG_WIDTH:
                continue  # It hides nothing, and a door that opens may close again.
        if r > table[BACKGROUND, i] + SHIFT:
            table[NEAREST, i] = min(table[NEAREST, i], r) if table[PASSED, i] > 0 else r
            table[PASSED, i] += 1
            if table[PASSED, i] >= patience:
                if table[NEAREST, i] > table[BACKGROUND, i] + LINK:
                    # Something has gone. What it hid inside the area may be a person.
                    table[DEPTH, i] = table[EXTENT, i]
                table[BACKGROUND, i] = max(table[NEAREST, i], table[DEPTH, i])
                table[PASSED, i] = 0
        else:
            table[PASSED, i] = 0
    return further, nearer


@_compiled
def _is_solid(table: Array, first: int, last: int, count: int, step: float) -> bool:
    """Whether a run of echoes could be a leg, and not just noise or a mixed pixel."""
    r, before, after = table[RANGE, first], max(first - 1, 0), min(last + 1, table.shape[1] - 1)
    unknown = int(table[KIND, before] == UNKNOWN) + int(table[KIND, after] == UNKNOWN)
    widest = (last - first + 2 + unknown) * step * r
    if count > 1:
        return bool(widest >= LEG_WIDTH / 2)
    mixed = unknown == 0 and min(table[RANGE, before], table[RANGE, after]) < r
    return bool(widest >= LEG_WIDTH and not mixed)


@_compiled
def find_legs(
    table: Array, origin: Array, step: float, area: Array, halo: float, legs: Array
) -> int:
    """Group the foreground into discs, and count those in, near or in front of the area.

    A row of `legs` is x, y, radius, the distance outside the area, and the middle beam.
    """
    found = count = first = last = 0
    x0 = y0 = x1 = y1 = x = y = radius = 0.0
    beams, cut = table.shape[1], False
    for i in range(beams + 1):
        if i < beams:
            if table[KIND, i] != FOREGROUND:
                continue
            x, y = table[RANGE, i] * table[DX, i], table[RANGE, i] * table[DY, i]
        linked = i < beams and count > 0 and math.hypot(x - x1, y - y1) < LINK
        if count > 0 and not (linked and math.hypot(x - x0, y - y0) < LONGEST_PIECE):
            if cut or _is_solid(table, first, last, count, step):
                middle = (first + last) // 2
                # The echoes come from the near side, so the centre is behind them.
                cx = (x0 + x1 + LEG_RADIUS * table[DX, middle]) / 2
                cy = (y0 + y1 + LEG_RADIUS * table[DY, middle]) / 2
                radius = LEG_RADIUS
                for k in range(first, last + 1):
                    if table[KIND, k] == FOREGROUND:
                        r = table[RANGE, k]
                        off = math.hypot(r * table[DX, k] - cx, r * table[DY, k] - cy)
                        radius = max(radius, off)
                gap = outside(area, origin[0] + cx, origin[1] + cy)
                if gap < halo or table[RANGE, first] < table[DEPTH, first]:
                    row = min(found, len(legs) - 1)
                    legs[row, 0], legs[row, 1] = origin[0] + cx, origin[1] + cy
                    legs[row, 2], legs[row, 3], legs[row, 4] = radius, gap, middle
                    found += 1
            count, cut = 0, linked
        if count == 0:
            first, x0, y0 = i, x, y
        count, last, x1, y1 = count + 1, i, x, y
    return found


@_compiled
def shadow(
    table: Array, origin: Array, step: float, x: float, y: float, radius: float
) -> tuple[float, float, float, bool]:
    """The part of a disc that a person or the arm hides well enough for a leg.

    Returns the disc round it, of radius 0 if there is none, and whether it reaches as far as
    the scanner watches.
    """
    x, y = x - origin[0], y - origin[1]
    left = low = NO_RETURN
    right = high = -NO_RETURN
    start, reaches_end = -1, False
    for i in range(table.shape[1] + 1):
        if i < table.shape[1] and (
            table[KIND, i] >= FOREGROUND or (start >= 0 and table[KIND, i] == UNKNOWN)
        ):
            start = i if start < 0 else start
            continue
        for k in range(start, i if start >= 0 else start):
            dx, dy = table[DX, k], table[DY, k]
            along, across = x * dx + y * dy, x * dy - y * dx
            if abs(across) >= radius:
                continue
            half = math.sqrt(radius * radius - across * across)
            behind = table[RANGE, k] + (LINK if table[KIND, k] == FOREGROUND else 0.0)
            near = max(along - half, behind, LEG_WIDTH / ((i - start + 1) * step))
            far = min(along + half, table[DEPTH, k])
            if near < far and table[KIND, k] != UNKNOWN:
                left, right = min(left, near * dx, far * dx), max(right, near * dx, far * dx)
                low, high = min(low, near * dy, far * dy), max(high, near * dy, far * dy)
                reaches_end = reaches_end or far == table[DEPTH, k]
        start = -1
    if left > right:
        return 0.0, 0.0, 0.0, False
    size = max(math.hypot(right - left, high - low) / 2, 1e-3)
    if size >= radius:
        return origin[0] + x, origin[1] + y, radius, reaches_end
    return origin[0] + (left + right) / 2, origin[1] + (low + high) / 2, size, reaches_end
