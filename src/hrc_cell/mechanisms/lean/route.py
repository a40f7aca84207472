"""A rough way to the goal, seen from above. It orders the search, and constrains nothing."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import dijkstra

from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.skeleton import SIGNS, enclosure
from hrc_cell.robot.frames import Array, inverse, rpy_of, transform

_STATIONS_A_STRIDE, _MOST_STATIONS = 20, 20_000
_STEPPED_OVER = 0.3
"""Of the base's height. The way leads round whatever is higher, unless it can be walked on."""


class Route:
    """Stations along the way, and at each the place of every foot, as it stood at the start."""

    def __init__(
        self, scene: Scene, stance: Mapping[str, Contact], base: Array, width: float
    ) -> None:
        """`base` is the start's x, y, z and yaw, and `width` the robot's radius in plan."""
        feet = {name: contact.world_T_contact for name, contact in stance.items()}
        middle = np.mean([pose[:3, 3] for pose in feet.values()], axis=0)
        self.height = max(float(np.linalg.norm(base[:3] - middle)), 0.05)
        self.stride = scene.scenario.planner.stride or 0.35 * self.height
        self._flat = {name: scene.patches[name].flat for name in feet}
        start_T_world = inverse(transform(middle, (0, 0, base[3])))
        self.homes = {name: start_T_world @ pose for name, pose in feet.items()}
        spread = max(math.hypot(*home[:2, 3]) for home in self.homes.values())
        lever = 1.6 * max(self.stride, spread)
        keys = self._keys(scene, middle, float(base[3]), width)
        lengths = np.linalg.norm(np.diff(keys, axis=0) * (1, 1, lever), axis=1)
        along = np.concatenate([[0.0], np.cumsum(lengths)])
        count = min(int(along[-1] / self.stride * _STATIONS_A_STRIDE) + 2, _MOST_STATIONS)
        self.along = np.linspace(0.0, along[-1], count)
        x, y, self.headings = (np.interp(self.along, along, column) for column in keys.T)
        turn = np.exp(1j * self.headings)
        self._tracks = {
            name: (x + 1j * y + turn * complex(*home[:2, 3]), turn * complex(*home[:2, 0]))
            for name, home in self.homes.items()
        }

    def locate(self, contact: Contact) -> tuple[int, float]:
        """A foot's nearest station, and the length of its way to the end."""
        (places, directions), pose = self._tracks[contact.patch], contact.world_T_contact
        off = np.abs(places - complex(*pose[:2, 3]))
        if self._flat[contact.patch]:
            off = np.hypot(off, self.stride * np.abs(directions - complex(*pose[:2, 0])))
        station = int(off.argmin())
        return station, float(self.along[-1] - self.along[station] + off[station])

    def ahead(self, station: float, strides: float) -> int:
        """The station that is so much further on."""
        spacing = max(self.along[1], 1e-9)
        return int(min(station + strides * self.stride / spacing, len(self.along) - 1))

    def place(self, foot: str, station: int) -> tuple[Array, Array]:
        """Its x and y there, and the direction of its x axis."""
        place, direction = (track[station] for track in self._tracks[foot])
        return np.array([place.real, place.imag]), np.array([direction.real, direction.imag, 0.0])

    def _keys(self, scene: Scene, middle: Array, heading: float, width: float) -> Array:
        """Rows of x, y and heading, between which it either turns or goes straight."""
        goal = scene.scenario.goal
        end = np.array(goal.stand.xyz if goal.stand else goal.reach.target if goal.reach else ())
        corners = _shortest(middle[:2], end[:2], _walls(scene, middle[2], self.height, width))
        keys = [(*middle[:2], heading)]
        sideways = goal.stand and len(corners) == 2 and math.dist(*corners) < 2 * self.stride
        for index, (a, b) in enumerate(pairwise(corners), 2):
            if (length := math.dist(a, b)) < 1e-6 or sideways:
                continue
            heading += math.remainder(math.atan2(*(b - a)[::-1]) - heading, math.tau)
            short = min(self.height / 2, length) if goal.reach and index == len(corners) else 0.0
            keys += [(*a, heading), (*(b - (b - a) * short / length), heading)]
        if goal.stand:
            keys.append((*end[:2], heading + math.remainder(goal.stand.yaw - heading, math.tau)))
        return np.array([*keys, keys[-1]])


def _walls(scene: Scene, ground: float, height: float, width: float) -> list[tuple[Array, ...]]:
    """The axes and the bounds of a rectangle round each solid in the way, widened by the robot."""
    walked_on = {
        surface.solid
        for surface in scene.surfaces.values()
        if surface.world_T_surface[2, 2] > 0.7 and set(surface.patches) & set(scene.feet)
    }
    walls: list[tuple[Array, ...]] = []
    for name, shape in scene.solids.items():
        pose, size = enclosure(shape)
        corners = SIGNS * (size[:3] + size[3]) @ pose[:3, :3].T + pose[:3, 3]
        levels = (corners[:, 2] - ground) / height
        if name not in walked_on and levels.max() > _STEPPED_OVER and levels.min() < 1:
            axes = transform(rpy=(0, 0, rpy_of(pose)[2]))[:2, :2]
            flat = corners[:, :2] @ axes
            walls.append((axes, flat.min(axis=0) - width, flat.max(axis=0) + width))
    return walls


def _shortest(start: Array, end: Array, walls: list[tuple[Array, ...]]) -> Array:
    """By the graph of corners that see each other. With no way round, it is the straight line."""
    ends = np.array([start, end])
    walls = [w for w in walls if not ((ends @ w[0] > w[1]) & (ends @ w[0] < w[2])).all(1).any()]
    rounds = [np.where(SIGNS[:4, 1:] > 0, hi + 1e-3, lo - 1e-3) @ axes.T for axes, lo, hi in walls]
    points = np.concatenate([ends, *rounds])
    lengths = np.linalg.norm(points[:, None] - points, axis=2) + 1e-6
    for axes, low, high in walls:
        local = points @ axes
        step = local - local[:, None] + 1e-12
        a, b = (low - local[:, None]) / step, (high - local[:, None]) / step
        enters, leaves = np.minimum(a, b).max(axis=2), np.maximum(a, b).min(axis=2)
        lengths[np.maximum(enters, 0) < np.minimum(leaves, 1)] = 0.0
    before, way = dijkstra(lengths, indices=[1], return_predecessors=True)[1][0], [0]
    while before[way[-1]] >= 0:
        way.append(int(before[way[-1]]))
    return points[way] if len(way) > 1 else ends
