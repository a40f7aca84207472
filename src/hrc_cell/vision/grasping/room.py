"""Free space: only what the camera has seen through counts as free."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.vision.grasping.hand import Hand, Solid
from hrc_cell.vision.grasping.scene import Floats, Mask, Scene, Window, grown
from hrc_cell.vision.grasping.terms import Body

_NARROW_HOLE = 0.008
"""m. One that is narrower is taken for the shadow of an edge, and filled from its rim."""
_OVER_THE_PARTS = 0.005
_UP = np.array([0, 0, 1.0])
_BODY_STEP, _WAY_IN = 0.006, 0.1


class Room:
    """A wide hole in the depth is solid, up to the top of the highest part or of its own rim."""

    def __init__(self, scene: Scene, bodies: Sequence[Body], hand: Hand) -> None:
        self._scene = scene
        tops = [body.corners()[1::2] for body in bodies]
        distance = min(float(np.linalg.norm(top.mean(axis=0) - scene.eye)) for top in tops)
        self._pixel = distance / scene.matrix[0, 0]
        self._measured = _without_the_hand(scene, hand)
        holes = np.isnan(self._measured)
        unknown = holes.copy()
        for body in bodies:
            unknown[body.window] &= ~grown(body.own, 1)
        radius = min(max(round(_NARROW_HOLE / self._pixel / 2), 1), 20)
        self._wide = grown(grown(unknown, -radius), radius)
        level = max(top[:, 2].max() for top in tops) + _OVER_THE_PARTS
        self._cap = scene.depth_of_plane(level * _UP, _UP, scene.whole)
        self._depth = self._filled(scene.whole, holes)
        heights = scene.along(_UP, scene.whole)[::2, ::2] * self._depth[::2, ::2]
        self.top = float(heights.max() + scene.eye[2])
        """The world z above which nothing was seen."""

    def without(self, body: Body) -> Floats:
        """The depth as if the part were gone. What it hides is taken to be like what is beside."""
        depth, gone = self._depth.copy(), grown(body.own, 2)
        depth[body.window] = self._filled(body.window, gone | np.isnan(self._measured[body.window]))
        return depth

    def blocked(self, depth: Floats, frame: Array, grid: Sequence[Floats], *, unseen: bool) -> Mask:
        """By z, y and x of a grid in a frame. `unseen` is the answer outside the picture."""
        x, y, z = (np.asarray(axis, np.float32) for axis in grid)
        across, down, ahead = (
            (row[0] * x + row[3]) + (row[1] * y)[:, None] + (row[2] * z)[:, None, None]
            for row in (self._scene.projection @ frame).astype(np.float32)
        )
        ahead = np.maximum(ahead, np.float32(1e-3))
        if not ahead.size:
            return np.zeros(ahead.shape, bool)
        columns, rows = ((axis / ahead).reshape(-1, len(x)) for axis in (across, down))
        outside = (0.0 if unseen else math.inf,)
        seen = cv2.remap(depth, columns, rows, cv2.INTER_NEAREST, borderValue=outside)
        return np.asarray(seen.reshape(ahead.shape) < ahead)

    def meets(self, solid: Solid, world_T_tcp: Array, margin: float) -> bool:
        """Whether a box of the tool meets anything, there or on its way in."""
        centre = solid.tcp_T_centre[:3, 3]
        half = np.abs(solid.tcp_T_centre[:3, :3]) @ solid.half + margin
        up = world_T_tcp[2]
        lowest = up[:3] @ centre + up[3] - np.abs(up[:3]) @ half
        if lowest > self.top:
            return False
        rise = min((self.top - lowest) / max(-up[2], 0.1), 2 * half[2] + _WAY_IN)
        step = max(_BODY_STEP, float(half.max()) / 30)
        grid = [
            np.linspace(low, high, math.ceil((high - low) / step) + 1)
            for low, high in zip(
                (*(centre - half)[:2], centre[2] + half[2] - rise), centre + half, strict=True
            )
        ]
        return bool(self.blocked(self._bold, world_T_tcp, grid, unseen=False).any())

    @cached_property
    def _bold(self) -> Floats:
        """In which nothing is thin enough to pass between the points of a coarse grid."""
        side = min(math.ceil(_BODY_STEP / self._pixel), 40) | 1
        return cv2.erode(self._depth, np.ones((side, side), np.uint8))

    def _filled(self, window: Window, holes: Mask) -> Floats:
        depth, cap = self._measured[window], self._cap[window]
        if holes.all():
            return np.nan_to_num(cap)
        _, nearest = cv2.distanceTransformWithLabels(
            holes.view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        filled = depth.copy()
        filled[holes] = depth[~holes][nearest[holes].astype(int) - 1]
        wide = self._wide[window]
        filled[wide] = np.fmin(filled[wide], cap[wide])
        return cv2.medianBlur(filled, 3)


def _without_the_hand(scene: Scene, hand: Hand) -> Floats:
    """A camera on the flange may see its own tool, which is no obstacle."""
    if hand.camera_T_tcp is None:
        return scene.depth
    solids = [(hand.camera_T_tcp @ s.tcp_T_centre, s.half + 0.01) for s in (hand.tip, *hand.body)]
    if not (scene.depth < max(at[2, 3] + np.abs(at[2, :3]) @ half for at, half in solids)).any():
        return scene.depth
    depth = scene.depth.copy()
    for at, half in solids:
        points = scene.points(scene.world_T_camera @ at, scene.whole)
        depth[(np.abs(points) < half[:, None, None]).all(axis=0)] = np.nan
    return depth
