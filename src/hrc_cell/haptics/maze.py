"""A maze of square tiles in x and y, with one way from its first room to the opposite corner."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hrc_cell.robot.frames import Array

WAYS = ((1, 0), (0, 1), (-1, 0), (0, -1))
Room = tuple[int, int]


class Maze(NamedTuple):
    """Rooms are on every second tile. The first room's centre is the origin."""

    free: NDArray[np.bool_]
    """With a border of walls, so tile (1, 1) is the first room."""
    tile: float
    solution: Array
    """The centres of its rooms."""

    def move(self, proxy: Array, point: Array) -> None:
        """Bring the proxy as near to the point as the walls let it come. It stays in the plane."""
        for axis in (0, 1):
            here = [math.floor(value / self.tile + 1.5) for value in proxy[:2].tolist()]
            goal = math.floor(point[axis] / self.tile + 1.5)
            sign, proxy[axis] = 1 if goal > here[axis] else -1, point[axis]
            while here[axis] != goal:
                here[axis] += sign
                if not self.free[here[0], here[1]]:
                    proxy[axis] = (here[axis] - 1 - sign * (0.5 + 1e-9)) * self.tile
                    break


def maze_of(rooms: int, tile: float, seed: int) -> Maze:
    """By Prim's algorithm, which leaves many short dead ends."""
    random, free = np.random.default_rng(seed), np.zeros((2 * rooms + 1,) * 2, bool)
    parents: dict[Room, Room] = {}
    doors = [((0, 0), (0, 0))]
    while doors:
        parent, room = doors.pop(int(random.integers(len(doors))))
        if room not in parents and min(room) >= 0 and max(room) < rooms:
            parents[room], (x, y) = parent, room
            free[2 * x + 1, 2 * y + 1] = free[x + parent[0] + 1, y + parent[1] + 1] = True
            doors += [(room, (x + dx, y + dy)) for dx, dy in WAYS]
    route = [(rooms - 1, rooms - 1)]
    while route[-1] != (0, 0):
        route.append(parents[route[-1]])
    return Maze(free, tile, 2.0 * tile * np.array([(x, y, 0) for x, y in reversed(route)]))
