"""For a camera without depth: the depth that flat parts on a known plane would have."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from hrc_cell.cell.camera_plane import PlaneMap
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.vision.calibration.plane import pixels_to_world
from hrc_cell.vision.grasping.scene import Scene
from hrc_cell.vision.images import Box, Intrinsics

THIN = 0.001
"""m: the height of a part whose size is not given."""
_UP = np.array([0, 0, 1.0])
_LEAST_CONTRAST, _STEEPEST = 8.0, math.radians(5)
_WEIGHTS = np.array([0.4, 1, 1], np.float32)
"""Of lightness and the two axes of colour. A shadow changes the first."""


def on_table(
    scene: Scene, boxes: Sequence[Box], sizes: Mapping[str, Sequence[float]], height: float
) -> Scene:
    """What differs in colour from the table round its box is as high as its part."""
    depth = scene.depth_of_plane(height * _UP, _UP, scene.whole)
    colours = cv2.cvtColor(scene.rgb, cv2.COLOR_RGB2LAB)
    bare = np.ones(depth.shape, bool)
    for box in boxes:
        bare[scene.window(box, 2)] = False
    tops = [sizes[box.label][2] if box.label in sizes else THIN for box in boxes]
    for box, top in zip(boxes, tops, strict=True):
        around, window = scene.window(box, 30), scene.window(box, 4)
        if not (bare[around].any() and colours[window].size):
            continue
        table = np.median(colours[around][bare[around]], axis=0).astype(np.float32)
        apart = np.linalg.norm((colours[window] - table) * _WEIGHTS, axis=2).astype(np.uint8)
        split = cv2.threshold(apart, 0, 1, cv2.THRESH_OTSU)[0]
        part = apart > max(split, _LEAST_CONTRAST)
        depth[window][part] = scene.depth_of_plane((height + top) * _UP, _UP, window)[part]
    flat = Scene(scene.rgb, depth, scene.matrix, scene.world_T_camera)
    flat.finest = min([scene.finest, *(top / 5 for top in tops)])
    return flat


def camera_over(plane: PlaneMap, lens: Intrinsics, world_T_flange: Array | None) -> Array:
    """The `world_T_camera` that fits the map best."""
    if plane.pose.matrix[2, 2] < math.cos(_STEEPEST):
        raise InputError(
            "'vision.plane' is not level. Calibrate the surface that the parts lie on."
        )
    corners = np.array(plane.covered, float)
    pixels = np.vstack([corners, (corners + corners.mean(axis=0)) / 2])
    points = pixels_to_world(plane, pixels, (lens.width, lens.height), world_T_flange)
    _, turn, shift = cv2.solvePnP(
        points, pixels, lens.matrix, lens.distortion, flags=cv2.SOLVEPNP_SQPNP
    )
    camera_T_world = np.eye(4)
    camera_T_world[:3, :3], camera_T_world[:3, 3] = cv2.Rodrigues(turn)[0], shift.ravel()
    return inverse(camera_T_world)


def correction(plane: PlaneMap, scene: Scene, box: Box, straight: Box) -> Array:
    """From where the fitted camera sees a box's centre on the table to where the map has it."""
    raw, ideal = (np.reshape(one.box, (2, 2)).mean(axis=0) - 0.5 for one in (box, straight))
    ray = scene.world_T_camera[:3, :3] @ np.linalg.solve(scene.matrix, [*ideal, 1.0])
    seen = scene.eye + ray * (plane.pose.xyz[2] - scene.eye[2]) / ray[2]
    return np.asarray(pixels_to_world(plane, raw[None], plane.size)[0] - seen)
