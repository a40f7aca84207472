"""Compiled searches for ways over a `Field`. They let go of the interpreter's lock.

`others` are the centres of standing robots. `ends` are a route's start and goal: rows of x, y and
the room there. A `body` is rows of x, y and radius, which line the loaded group's rim.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.polygons import Array
from hrc_cell.mechanisms.transport.compiling import part, planning
from hrc_cell.mechanisms.transport.cycles import CIRCLED, reaching
from hrc_cell.mechanisms.transport.plane import (
    CELL,
    Field,
    along_screw,
    clamped,
    fastest,
    length,
    room_at,
    wrapped,
)

STEP = 0.05
"""m between the points of a route."""
LATTICE, TURNS = 0.1, 32
"""The loaded group's search goes in steps of so many m, and has so many headings."""
COMFORT = 0.12
"""m beyond the least clearance, within which a way costs more."""
_TIGHTEST = 0.15
"""m: the least radius of a route that follows limit cycles."""
_GREED, _MOST_POSES = 1.6, 400_000
_ADVANCE = 0.015
"""m that a swept body advances beyond its spare clearance, and so may lose of the least."""


class Course(NamedTuple):
    """What a robot's route must keep clear of."""

    field: Field
    others: Array
    ends: Array
    radius: float
    clearance: float


@part
def _room(course: Course, x: float, y: float) -> float:
    room, others = room_at(course.field, x, y), course.others
    for k in range(len(others)):
        room = min(room, length(x - others[k, 0], y - others[k, 1]) - course.radius)
    return room - course.radius


@part
def _spare(course: Course, x: float, y: float) -> float:
    """The room beyond the least. From an end that has less, a route must only lead away."""
    least, ends = course.clearance, course.ends
    for k in range(len(ends)):
        if ends[k, 2] < least + 0.01:
            away = max(length(x - ends[k, 0], y - ends[k, 1]) - 0.1, 0.0)
            least = min(least, ends[k, 2] - 0.01 + 0.1 * away)
    return _room(course, x, y) - least


@planning
def rooms(course: Course, points: Array, found: Array) -> None:
    """The gap round a robot at each point."""
    for k in range(len(points)):
        found[k] = _room(course, points[k, 0], points[k, 1])


@planning
def flood(course: Course, stride: int, costs: Array, parents: NDArray[np.int64]) -> int:
    """A* on every `stride`th sample. Returns the goal's node, or -1. With no goal, it fills."""
    field, ends, size, columns = course.field, course.ends, stride * CELL, costs.shape[1]
    aimed = 1.0 if len(ends) > 1 else 0.0
    spares, queue = np.full(costs.shape, np.nan), [(0.0, -1)]
    while queue:
        node = heapq.heappop(queue)[1]
        i, j = node // columns, node % columns
        x, y, cost = field.x + size * i, field.y + size * j, 0.0
        if node < 0:
            x, y = ends[0, 0], ends[0, 1]
            i, j = round((x - field.x) / size), round((y - field.y) / size)
        elif spares[i, j] < 0:
            continue
        elif aimed and length(x - ends[-1, 0], y - ends[-1, 1]) < 1.2 * size:
            return node
        else:
            cost, spares[i, j] = costs[i, j], -1.0
        for u in range(max(i - 1, 0), min(i + 2, costs.shape[0])):
            for v in range(max(j - 1, 0), min(j + 2, columns)):
                to_x, to_y = field.x + size * u, field.y + size * v
                if math.isnan(spares[u, v]):
                    spares[u, v] = _spare(course, to_x, to_y)
                more = length(to_x - x, to_y - y) * (1 + max(1 - spares[u, v] / COMFORT, 0.0))
                if spares[u, v] >= 0 and cost + more < costs[u, v]:
                    costs[u, v], parents[u, v] = cost + more, node
                    left = aimed * length(to_x - ends[-1, 0], to_y - ends[-1, 1])
                    heapq.heappush(queue, (cost + more + left, u * columns + v))
    return -1


@planning
def roll_out(course: Course, ellipses: Array, target: Array, points: Array) -> tuple[int, bool]:
    """Where the paper's law would drive: how many `points`, or 0 if it fails; and if it circles."""
    x, y, heading, circles = course.ends[0, 0], course.ends[0, 1], 0.0, False
    memory = np.zeros(3)
    memory[CIRCLED] = -1
    for k in range(len(points) - 1):
        points[k, 0], points[k, 1] = x, y
        if _spare(course, x, y) < 0:
            break
        left = length(target[0] - x, target[1] - y)
        if left < 1.5 * STEP:
            points[k + 1, 0], points[k + 1, 1] = target[0], target[1]
            return k + 2, circles
        wanted = reaching(ellipses, x, y, target, course.radius, memory)
        circles |= memory[CIRCLED] >= 0
        free = k == 0 or left < 2 * _TIGHTEST
        heading += clamped(wrapped(wanted - heading), math.pi if free else STEP / _TIGHTEST)
        x, y = x + STEP * math.cos(heading), y + STEP * math.sin(heading)
    return 0, False


@planning
def relax(course: Course, points: Array, rounds: int) -> None:
    """Smooth a route like an elastic band, which keeps away from what it is near to."""
    for _ in range(rounds):
        for k in range(1, len(points) - 1):
            x, y = points[k, 0], points[k, 1]
            to_x = (points[k - 1, 0] + points[k + 1, 0]) / 2
            to_y = (points[k - 1, 1] + points[k + 1, 1]) / 2
            spare = _spare(course, to_x, to_y)
            if spare < COMFORT:
                push = 0.3 * (1 - max(spare, 0.0) / COMFORT)
                rise_x = _spare(course, to_x + 0.01, to_y) - _spare(course, to_x - 0.01, to_y)
                rise_y = _spare(course, to_x, to_y + 0.01) - _spare(course, to_x, to_y - 0.01)
                to_x, to_y = to_x + push * rise_x, to_y + push * rise_y
                spare = _spare(course, to_x, to_y)
            if spare >= 0 or spare >= _spare(course, x, y):
                points[k, 0], points[k, 1] = to_x, to_y


@part
def _body_room(field: Field, body: Array, x: float, y: float, heading: float) -> float:
    c, s, least = math.cos(heading), math.sin(heading), math.inf
    for k in range(len(body)):
        room = room_at(
            field, x + c * body[k, 0] - s * body[k, 1], y + s * body[k, 0] + c * body[k, 1]
        )
        least = min(least, room - body[k, 2])
        if least < 0:
            break
    return least


@planning
def body_rooms(field: Field, body: Array, poses: Array, found: Array) -> None:
    """The gap round a body at each pose, or something below 0."""
    for k in range(len(poses)):
        found[k] = _body_room(field, body, poses[k, 0], poses[k, 1], poses[k, 2])


@planning
def sweeps_free(
    field: Field, body: Array, start: Array, end: Array, least: float, screw: Array
) -> bool:
    """Whether the one screw between two poses keeps that clearance. It is left in `screw`."""
    c, s, turn = math.cos(start[2]), math.sin(start[2]), wrapped(end[2] - start[2])
    x, y = end[0] - start[0], end[1] - start[1]
    x, y = c * x + s * y, c * y - s * x
    straight = turn / 2 / math.tan(turn / 2) if abs(turn) > 1e-9 else 1.0
    screw[0], screw[1], screw[2], screw[5] = start[0], start[1], start[2], turn
    screw[3], screw[4] = straight * x + turn / 2 * y, straight * y - turn / 2 * x
    travel, share = fastest(screw, body), 0.0
    while True:
        x, y, heading = along_screw(screw, min(share, 1.0))
        spare = _body_room(field, body, x, y, heading) - least
        if spare < 0 or share >= 1:
            return spare >= 0
        share += (spare + _ADVANCE) / travel


@part
def _pose_of(node: int, columns: int, start: Array, first: Array, pose: Array) -> None:
    pose[0] = first[0] + LATTICE * (node // TURNS // columns)
    pose[1] = first[1] + LATTICE * (node // TURNS % columns)
    pose[2] = start[2] + 2 * math.pi * (node % TURNS) / TURNS


@planning
def search_poses(
    field: Field, body: Array, start: Array, goal: Array, least: float, togo: Array, found: Array
) -> int:
    """Weighted A* over a lattice of poses. Returns how many are `found`, from the goal back.

    `togo` is each second sample's distance from the goal, round what is in the way.
    """
    rows, columns = togo.shape
    first, here, there, screw = np.zeros(3), np.zeros(3), np.zeros(3), np.zeros(6)
    i, j = int((start[0] - field.x) / LATTICE), int((start[1] - field.y) / LATTICE)
    first[0], first[1], screw[5] = start[0] - LATTICE * i, start[1] - LATTICE * j, 1.0
    arm, parents = fastest(screw, body), np.zeros(rows * columns * TURNS, np.int32)
    queue, node, count = [(0.0, 0.0, (i * columns + j) * TURNS, -1)], -1, 0
    while queue and count < _MOST_POSES:
        _, cost, tried, parent = heapq.heappop(queue)
        if parents[tried]:
            continue
        _pose_of(tried, columns, start, first, here)
        spare = _body_room(field, body, here[0], here[1], here[2]) - least
        if spare < 0:
            parents[tried] = -1
            continue
        _pose_of(tried if parent < 0 else parent, columns, start, first, there)
        move = length(here[0] - there[0], here[1] - there[1]) + arm * abs(
            wrapped(here[2] - there[2])
        )
        if spare < move and not sweeps_free(field, body, there, here, least, screw):
            continue
        parents[tried], count = parent + 2, count + 1
        near = length(goal[0] - here[0], goal[1] - here[1]) < 4 * LATTICE
        if near and sweeps_free(field, body, here, goal, least, screw):
            node = tried
            break
        dear = 1 + max(1 - spare / COMFORT, 0.0)
        for way in range(11):  # Nine places, and two turns.
            di, dj = (way // 3 - 1, way % 3 - 1) if way < 9 else (0, 0)
            turn = 2 * way - 19 if way >= 9 else 0
            i, j = tried // TURNS // columns + di, tried // TURNS % columns + dj
            after = (i * columns + j) * TURNS + (tried + turn) % TURNS
            if 0 <= i < rows and 0 <= j < columns and not parents[after] and togo[i, j] < math.inf:
                swing = 2 * math.pi * turn / TURNS
                more = cost + dear * (LATTICE * length(di, dj) + 0.5 * arm * abs(swing))
                left = togo[i, j] + 0.3 * arm * abs(wrapped(goal[2] - here[2] - swing))
                heapq.heappush(queue, (more + _GREED * left, more, after, tried))
    count = 0
    while node >= 0 and count < len(found):
        _pose_of(node, columns, start, first, found[count])
        node, count = int(parents[node]) - 2, count + 1
    return count if node < 0 else 0
