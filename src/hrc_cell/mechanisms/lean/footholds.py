"""Where a free patch might be put. These are wishes: the posture generator chooses the place."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from hrc_cell.mechanisms.lean.route import Route
from hrc_cell.mechanisms.lean.scene import Contact, Scene
from hrc_cell.mechanisms.lean.skeleton import YAW, Skeleton
from hrc_cell.robot.frames import Array, transform

_STRIDES = (1.0, 0.6, 0.3, 0.0)
_STEP_OVER = 1.4
_ARMS = (0.55, 0.8, 0.3)
"""How far ahead of the base, as shares of the limb's length."""


class Footholds:
    """Feet go along the route. Any other patch goes ahead of the base, on what is within reach."""

    def __init__(self, scene: Scene, skeleton: Skeleton, route: Route) -> None:
        self._scene, self._skeleton, self._route = scene, skeleton, route
        self._solids = skeleton.boxes[: skeleton.fixed]
        sizes = skeleton.sizes[: skeleton.fixed]
        self._halves = sizes[:, None, :3] + sizes[:, None, 3:] + scene.scenario.planner.clearance
        self._spans = {
            name: skeleton.span(body, pose[:3, 3])
            for name, (body, pose) in skeleton.patches.items()
        }
        self._rest = skeleton.place(np.concatenate([np.zeros(6), scene.rest]))[0]

    def steps(self, foot: str, q: Array, own: int, others: float) -> Iterator[Contact]:
        """For a foot that was at the station `own`, while the rest are about at `others`."""
        route = self._route
        stations = list(dict.fromkeys(route.ahead(others, strides) for strides in _STRIDES))
        # Where a place is taken, the foot falls short of it, or else steps over what is there.
        tries = [range(furthest, min(own, furthest) - 1, -1) for furthest in stations]
        tries.append(range(stations[0], route.ahead(others, _STEP_OVER) + 1))
        for surface in self._within_reach(foot, q):
            for order in tries:
                yield from islice(self._free_places(foot, surface, order), 1)

    def _free_places(self, foot: str, surface: str, stations: range) -> Iterator[Contact]:
        frame = self._scene.surfaces[surface].world_T_surface
        for station in stations:
            place, direction = self._route.place(foot, station)
            rise = (frame[:2, 3] - place) @ frame[:2, 2] / max(frame[2, 2], 0.1)
            contact = self._on(foot, surface, np.append(place, frame[2, 3] + rise), direction)
            if math.dist(contact.world_T_contact[:2, 3], place) > 0.6 * self._route.stride:
                return
            if self._is_free(contact):
                yield contact

    def props(self, patch: str, q: Array) -> Iterator[Contact]:
        """For a patch that is no foot."""
        body, body_T_patch = self._skeleton.patches[patch]
        side, span = (self._rest[body] @ body_T_patch)[1, 3], self._spans[patch]
        heading = transform(q[:YAW], (0, 0, q[YAW]))
        for surface in self._within_reach(patch, q):
            steep = abs(self._scene.surfaces[surface].world_T_surface[2, 2]) < 0.7
            direction = heading[:3, 2 if steep else 0]
            for share in _ARMS:
                wanted = heading[:3] @ (share * span, side, 0.3 * span * steep, 1.0)
                if self._is_free(contact := self._on(patch, surface, wanted, direction)):
                    yield contact

    def _within_reach(self, patch: str, q: Array) -> Iterator[str]:
        for name, surface in self._scene.surfaces.items():
            frame = surface.world_T_surface
            local = (q[:YAW] - frame[:3, 3]) @ frame[:3, :3]
            distance = math.hypot(*np.maximum(np.abs(local[:2]) - surface.half, 0), local[2])
            if patch in surface.patches and distance < self._spans[patch] + self._route.stride / 2:
                yield name

    def _on(self, patch: str, name: str, point: Array, direction: Array) -> Contact:
        """As near to a point as fits on the surface, with its x axis along a direction."""
        surface = self._scene.surfaces[name]
        frame = surface.world_T_surface
        x, y = direction @ frame[:3, :2]
        local = transform(rpy=(0, 0, math.atan2(y, x)))
        room = surface.half - np.abs(local[:2, :2]) @ self._scene.patches[patch].half
        room = np.maximum(room - self._scene.scenario.planner.clearance, 0.0)
        local[:2, 3] = np.clip((point - frame[:3, 3]) @ frame[:3, :2], -room, room)
        return Contact(patch, name, frame @ local)

    def _is_free(self, contact: Contact) -> bool:
        """Whether no other solid stands there."""
        pose, patch = contact.world_T_contact, self._scene.patches[contact.patch]
        points = np.vstack([patch.corners, patch.corners / 2, np.zeros(3)])
        points[:, 2] = 2 * self._scene.scenario.planner.clearance
        points = points @ pose[:3, :3].T + pose[:3, 3]
        local = (points - self._solids[:, None, :3, 3]) @ self._solids[:, :3, :3]
        return (
            not (np.abs(local) < self._halves + patch.radius * np.array([1, 1, 0]))
            .all(axis=2)
            .any()
        )
