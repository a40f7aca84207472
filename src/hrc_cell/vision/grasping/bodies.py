"""Which pixels are a part's own, once its outline is known."""

import math

import cv2
import numpy as np

from hrc_cell.robot.frames import Array, transform
from hrc_cell.vision.grasping.outline import Outline
from hrc_cell.vision.grasping.planes import frame_on
from hrc_cell.vision.grasping.scene import Floats, Mask, Scene, Window, grown
from hrc_cell.vision.grasping.terms import Body

_LEVEL = math.radians(2.5)
"""A face that seems to slope less is level, if its part lies on the support."""
_RESTING = 0.003
_MOST_RAISED = 0.75


def block(
    scene: Scene,
    window: Window,
    outline: Outline,
    taken: Mask,
    inside: Mask,
    tolerance: float,
    floor: float,
) -> tuple[Body, float]:
    """A box under the outline, and the share of the outline in which the camera sees through it."""
    pose, length, width = _upright(outline.world_T_centre, outline.length, outline.width)
    drop = abs(pose[2, 0]) * length / 2 + abs(pose[2, 1]) * width / 2
    clear = float(pose[2, 3] - floor)
    resting = outline.side is None or abs(clear - outline.side.height) < _RESTING
    if resting and pose[2, 2] > math.cos(_LEVEL):
        pose, drop = frame_on(pose[:3, 3], np.array([0, 0, 1.0]), pose[:3, 0]), 0.0
    below = outline.side.height if outline.side else max((clear - drop) / pose[2, 2], tolerance)
    pixel = float(np.linalg.norm(pose[:3, 3] - scene.eye) / scene.matrix[0, 0])

    def beyond(points: Floats) -> Floats:
        return np.asarray(np.maximum(np.abs(points[0]) - length / 2, np.abs(points[1]) - width / 2))

    points = scene.points(pose, window)
    level = scene.depth_of_plane(pose[:3, 3], pose[:3, 2], window)
    in_plane = beyond(scene.points(pose, window, level))
    out, z, face = beyond(points), points[2], in_plane < 0
    raised = z > 2 * tolerance
    if outline.side is None:  # In a heap its underside is unknown, and its width is a guess at it.
        beside = scene.heights[window][(out > 0.003) & (out < 0.01) & (z < -2 * tolerance)]
        if 2 * (beside < floor + _RESTING).sum() < len(beside):
            below = min(below, width)
    foreign = _foreign(points, raised, np.where(inside, out, np.abs(out)), taken, 2.2 * pixel)
    foreign |= raised & ~inside
    pieces = raised & ~foreign & (out < 0.25 * length)
    pieces &= grown(grown(pieces, -1) & (out < -3 * pixel), 8)
    inner = in_plane < -2 * pixel
    count = max(int(inner.sum()), 1)
    covered = float((foreign & (out < -2 * pixel)).sum() / count)
    if (share := float(raised[inner].sum() / count)) > _MOST_RAISED:
        covered = max(covered, share)
    lowest = min(2 * tolerance, below / 2) - below
    own = ((out < pixel) & (z > lowest) & ~raised) | pieces | (face & np.isnan(z))
    own &= ~taken
    tops = cv2.medianBlur(np.where(pieces, z, np.float32(0)), 5)
    solid = points[:, grown(pieces, -1)].T
    flat = face & own & ~grown(np.abs(z) > 2 * tolerance, 1)
    size = length, width, below, float(tops.max())
    body = Body(pose, *size, floor, window, own, flat, solid, covered=covered)
    return body, float((z[inner] < -2 * tolerance).sum() / count)


def lump(
    scene: Scene, window: Window, free: Mask, inside: Mask, body: Body | None, floor: float
) -> Body | None:
    """For what is no box: all that stands out, if it touches nothing and `body` misses some."""
    core = grown(free, -1)
    count, labels = cv2.connectedComponents(core.view(np.uint8))
    if count < 2 or not (core & inside).any():
        return None
    core = labels == np.bincount(labels[core & inside]).argmax()
    if inside[core].mean() < 0.97 or (body and grown(body.own, 1)[core].mean() > 0.95):
        return None
    has_face = body is not None and body.flat[core].mean() > 0.6
    pose = body.world_T_face if body and has_face else transform((0, 0, floor))
    x, y, z = scene.points(pose, window)[:, core]
    centre, (length, width), angle = cv2.minAreaRect(np.column_stack([x, y]) * 1e3)
    top = 0.0 if has_face else float(np.quantile(z, 0.98))
    pose = pose @ transform((centre[0] / 1e3, centre[1] / 1e3, top), (0, 0, math.radians(angle)))
    rim = 3 * float(np.linalg.norm(pose[:3, 3] - scene.eye) / scene.matrix[0, 0])
    pose, length, width = _upright(pose, length / 1e3 + rim, width / 1e3 + rim)
    points = scene.points(pose, window)[:, core].T
    above = max(float(np.quantile(points[:, 2], 0.98)), 0.0)
    own, below = grown(core, 1), float(pose[2, 3] - floor)
    flat = body.flat if body and has_face else np.zeros_like(own)
    return Body(pose, length, width, below, above, floor, window, own, flat, points, boxy=False)


def _upright(pose: Array, length: float, width: float) -> tuple[Array, float, float]:
    """With x along the longer side, and within a quarter turn of the world's."""
    x = pose[:3, 0] if length >= width else pose[:3, 1]
    pose = frame_on(pose[:3, 3], pose[:3, 2], x if x[0] >= 0 else -x)
    return pose, float(max(length, width)), float(min(length, width))


def _foreign(points: Floats, raised: Mask, out: Floats, taken: Mask, cell: float) -> Mask:
    """Of the raised pixels, those of other parts, and of things that are mostly beside this one."""
    foreign, raised = raised & taken, raised & ~taken & (out < 40 * cell)
    if not raised.any():
        return foreign
    column, row = ((axis - axis.min()) / cell for axis in points[:2, raised])
    at = row.astype(int), column.astype(int)
    counts = np.zeros((at[0].max() + 1, at[1].max() + 1), int)
    np.add.at(counts, at, 1)
    labels = cv2.connectedComponents((counts > 1).view(np.uint8), connectivity=4)[1][at]
    is_beside = out[raised] > -cell
    beside = np.bincount(labels, is_beside) > 0.5 * np.bincount(labels)
    foreign[raised] = np.where(labels > 0, beside[labels], is_beside)
    return foreign
