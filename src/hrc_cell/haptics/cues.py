"""Forbidden regions, and the warnings before them."""

import math

import numpy as np

from hrc_cell.cell import polygons
from hrc_cell.cell.haptics import Cues, Region
from hrc_cell.control.state import Stateful
from hrc_cell.haptics.terms import FADE, towards
from hrc_cell.robot.frames import Array

_BUZZ = 30.0
"""Hz"""


def planes_of(region: Region) -> Array:
    """Rows of an outward normal and an offset: inside, normal . point <= offset for each."""
    if region.area:
        normals, offsets = polygons.half_planes(region.area)
        return np.column_stack([normals, np.zeros(len(normals)), offsets + region.margin])
    pose = region.pose.matrix
    normals = np.vstack([pose[:3, :3].T, -pose[:3, :3].T])
    offsets = normals @ pose[:3, 3] + np.tile(np.array(region.size), 2) / 2
    return np.column_stack([normals, offsets + region.margin])


class Fences(Stateful):
    """A point is pushed back through the face by which it came in.

    A region that closes round it gives no shove: it only resists going deeper.
    """

    def __init__(self, settings: Cues, dt: float) -> None:
        planes = [planes_of(region) for region in settings.forbidden]
        self._settings, self._dt = settings, dt
        self._planes = np.vstack(planes), np.cumsum([0, *map(len, planes)])
        self._faces = [-1] * len(planes)
        self._slacks, self._presences = [0.0] * len(planes), [0.0] * len(planes)
        self._time = self.energy = 0.0
        self.warning = -1
        """The index of the nearest region that warns."""
        self.buzz = np.zeros(3)
        """A force that is to be added after the guard. It is active, and bounded."""

    def step(self, point: Array, velocity: Array, lifted: int) -> Array:
        """The force on the point. `lifted` has a bit for each region that does not count now."""
        settings, (planes, starts) = self._settings, self._planes
        heights = planes[:, :3] @ point - planes[:, 3]
        force, self.buzz, self.energy, self.warning = np.zeros(3), np.zeros(3), 0.0, -1
        self._time, loudest = self._time + self._dt, 0.0
        for index, gap in enumerate(np.maximum.reduceat(heights, starts[:-1]).tolist()):
            counts = not lifted >> index & 1
            presence = towards(self._presences[index], counts, self._dt / FADE)
            self._presences[index] = presence
            if not presence:
                self._faces[index] = -1
                continue
            if gap > 0 or self._faces[index] < 0:
                first, last = starts[index : index + 2].tolist()
                self._faces[index] = first + int(heights[first:last].argmax())
                self._slacks[index] = max(-gap, 0.0)
            if gap >= settings.warning_distance:
                continue
            normal, depth = planes[self._faces[index], :3], -float(heights[self._faces[index]])
            self._slacks[index] = min(self._slacks[index], max(depth, 0.0))
            squeeze = max(depth - self._slacks[index], 0.0)
            reach = settings.warning_distance
            nearness = presence * min(1 - gap / reach, 1.0) if reach else 0.0
            drag = nearness * settings.warning_damping * max(-float(velocity @ normal), 0.0)
            force += (presence * settings.stiffness * squeeze + drag) * normal
            self.energy += presence * settings.stiffness * squeeze**2 / 2
            if nearness >= loudest:
                wave = math.sin(math.tau * _BUZZ * self._time)
                self.buzz = nearness * settings.warning_force * wave * normal
                loudest, self.warning = nearness, index
        return force
