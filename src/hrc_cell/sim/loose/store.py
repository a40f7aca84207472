"""Where the loose parts are, and which of them lie still."""

import numpy as np
from numpy.typing import NDArray

from hrc_cell.robot.frames import Array, from_quaternion, inverse, quaternion_xyzw
from hrc_cell.sim.loose.shapes import Body
from hrc_cell.sim.placed import Placed

Mask = NDArray[np.bool_]
_STILL = np.array([2e-4] * 3 + [3e-3] * 4)
_TIME_TO_REST = 0.15
"""s for which a part keeps that close to one position and quaternion before it counts as still."""
_MOST_LENIENCE = 5.0
"""That closeness is widened by the seconds for which it has moved, so that rocking ends."""
_MARGIN = 0.004


class Store:
    """One row for each part, with the pose and velocity of its middle as MuJoCo has them."""

    def __init__(self) -> None:
        self.bodies: dict[int, Body] = {}
        """By number, in the order of the rows."""
        self._table = np.zeros((0, 24))
        self._placed: dict[int, Placed] = {}
        self._cut()

    @property
    def restless(self) -> Mask:
        """Those that do not lie still."""
        return self._still < _TIME_TO_REST

    def row(self, number: int) -> int:
        """Of that part."""
        return list(self.bodies).index(number)

    def placed(self) -> list[Placed]:
        """All of them."""
        for (number, body), pose in zip(self.bodies.items(), self.qpos, strict=True):
            if number not in self._placed:
                middle = from_quaternion(pose[:3], pose[[4, 5, 6, 3]])
                where = middle @ inverse(body.part_T_middle)
                self._placed[number] = Placed(number, body.kind.name, where)
        return [self._placed[number] for number in self.bodies]

    def add(self, number: int, body: Body, world_T_part: Array) -> None:
        """With no speed."""
        middle, row = world_T_part @ body.part_T_middle, np.zeros(24)
        row[:7] = *middle[:3, 3], *np.roll(quaternion_xyzw(middle), 1)
        row[21:23] = body.radius, number
        self.bodies[number], self._table = body, np.vstack([self._table, row])
        self._cut()

    def remove(self, number: int) -> None:
        """What it bore will fall."""
        row = self.row(number)
        self._still[self.with_neighbours(self.numbers == number, 0.0)] = 0.0
        self._table = np.delete(self._table, row, axis=0)
        del self.bodies[number]
        self._placed.pop(number, None)
        self._cut()

    def reach(self, dt: float) -> Array:
        """The radius within which each can touch something in the next tick."""
        return np.asarray(self._radii + _MARGIN + dt * np.linalg.norm(self.qvel[:, :3], axis=1))

    def with_neighbours(self, chosen: Mask, dt: float) -> Mask:
        """These, and all that they can push, directly or through others."""
        reach, at, new = self.reach(dt), self.qpos[:, :3], chosen
        while new.any():
            gaps = np.linalg.norm(at[new, None] - at, axis=2) - reach - reach[new, None]
            new = (gaps < -_MARGIN).any(axis=0) & ~chosen
            chosen = chosen | new
        return chosen

    def move(self, rows: Mask, qpos: Array, qvel: Array, dt: float) -> None:
        """Take the outcome of a tick."""
        self.qpos[rows], self.qvel[rows] = qpos, qvel
        self._still[rows] += dt
        self._unrest[:] = (self._unrest + dt) * self.restless
        lenience = self._unrest.clip(1.0, _MOST_LENIENCE)[:, None]
        moved = (np.abs(self.qpos - self._anchor) > lenience * _STILL).any(axis=1)
        self._anchor[moved], self._still[moved] = self.qpos[moved], 0.0
        for number in self.numbers[rows].tolist():
            self._placed.pop(number, None)

    def _cut(self) -> None:
        table = self._table
        self.qpos, self.qvel, self._anchor = table[:, :7], table[:, 7:13], table[:, 13:20]
        self._still, self._radii, self._unrest = table[:, 20], table[:, 21], table[:, 23]
        self.numbers = table[:, 22].astype(int)
