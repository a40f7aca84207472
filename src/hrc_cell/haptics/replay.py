"""Haptic replay, after chapter 3 of the ImmerSence report D4.2.1.

A proxy stays on the mesh, and gives the depth and the normal. The contact point stays where the
touch began until the interaction leaves the hull of the samples; then it is dragged along, which
is slip. The force is looked up in the samples of the sites round it.
"""

import math

import numpy as np

from hrc_cell.control.state import Stateful
from hrc_cell.haptics.feel import Feel
from hrc_cell.haptics.material import TRACK_STEP, contact_axes
from hrc_cell.haptics.simplices import add_force, reach
from hrc_cell.haptics.surface import SKIN, Surface, slide
from hrc_cell.robot.frames import Array

_RATE_TIME = 0.01
"""s by which the depth's rate is smoothed."""


class Replay(Stateful):
    """One object for one session. In place of a `Feel`, a number is a spring's stiffness."""

    def __init__(
        self,
        surface: Surface,
        feel: Feel | float,
        world_T_object: Array,
        dt: float,
        texture: float = 1.0,
    ) -> None:
        self._surface, self._feel, self._dt, self._texture = surface, feel, dt, texture
        self._pose = world_T_object[:3, :3].copy(), world_T_object[:3, 3].copy()
        self._proxy, self._contact, self._begun = np.zeros(3), np.zeros(3), False
        self.depth = self._rate = self.slid = self.energy = 0.0

    def step(self, point: Array) -> Array:
        """The force on the point. Both are in the world."""
        rotation, origin = self._pose
        local = (point - origin) @ rotation
        if not self._begun:
            self._proxy, self._begun = local.copy(), True
        slide(self._surface, self._proxy, local)
        way = self._proxy - local
        size = math.hypot(*way.tolist())
        depth = max(size - SKIN, 0.0)
        self._rate += (depth - self.depth - self._rate * self._dt) / (_RATE_TIME + self._dt)
        self.depth = depth
        if not depth:
            self._contact, self.energy = local, 0.0
            return np.zeros(3)
        if isinstance(self._feel, Feel):
            axes = contact_axes(way / size)
            return np.asarray(rotation @ (self._recorded(self._feel, axes, local) @ axes))
        self.energy = self._feel * depth**2 / 2
        return np.asarray(rotation @ way * (self._feel * depth / size))

    def _recorded(self, feel: Feel, axes: Array, point: Array) -> Array:
        """The shift is the point's own, since the proxy leaps at each edge of a convex mesh."""
        x, y, _ = (axes @ (point - self._contact)).tolist()
        near, shift, depth, most = feel.near(self._proxy), math.hypot(x, y), self.depth, 0.0
        if shift:
            for share, patch in near:
                most += share * reach(patch.facets, x / shift, y / shift, min(depth, patch.deepest))
        if shift > most:
            x, y, self.slid = x * most / shift, y * most / shift, self.slid + shift - most
        self._contact = point - np.dot((x, y, 0.0), axes)
        interaction, force = np.array([x, y, depth, self._rate]), np.zeros(3)
        for share, patch in near:
            add_force(patch.field, interaction, share, force)
        if most and self._texture and len(feel.track):
            row, between = divmod(self.slid / TRACK_STEP, 1.0)
            rows = [feel.track[(int(row) + at) % len(feel.track)].tolist() for at in (0, 1)]
            drag, lift = (
                self._texture * (a + between * (b - a)) for a, b in zip(*rows, strict=True)
            )
            # It fades with the shift, so that neither sticking nor turning back makes a jump.
            ripple = -drag * x / most, -drag * y / most, max(lift, -1.0) * math.hypot(x, y) / most
            force += force[2] * np.array(ripple)
        self.energy = math.hypot(*force.tolist()) * math.hypot(x, y, depth) / 2
        return force
