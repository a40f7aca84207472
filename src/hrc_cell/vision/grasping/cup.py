"""The grasps of a vacuum cup on a part's face."""

import math

import cv2
import numpy as np

from hrc_cell.cell.vision import Vision
from hrc_cell.robot.frames import transform
from hrc_cell.vision.grasping.hand import cup_solid
from hrc_cell.vision.grasping.jaws import DOWN, too_steep
from hrc_cell.vision.grasping.room import Room
from hrc_cell.vision.grasping.scene import Scene
from hrc_cell.vision.grasping.terms import Body, Hold, UnfitError

_PLACES = 4


def cup_holds(
    scene: Scene, body: Body, room: Room, diameter: float, settings: Vision
) -> list[Hold]:
    """Where the whole lip is on the face. Raises `UnfitError` if that is nowhere."""
    face = body.world_T_face
    if face[2, 2] < math.cos(settings.max_tilt) - 1e-9:
        raise UnfitError(too_steep(body, settings))
    depth = scene.depth_of_plane(face[:3, 3], face[:3, 2], body.window)
    x, y, _ = scene.points(face, body.window, depth)
    pixels = cv2.distanceTransform(body.flat.view(np.uint8), cv2.DIST_L2, 5) - 0.5
    spare = pixels * depth / scene.matrix[0, 0] - diameter / 2
    off_centre = np.hypot(x, y) / (body.length / 2)
    worth = np.where(spare >= settings.margin, np.minimum(spare / 0.004, 1) - off_centre, -np.inf)
    if not np.isfinite(worth).any():
        raise UnfitError(f"it has no flat place for a cup of {diameter * 1e3:g} mm")
    holds = []
    for _ in range(_PLACES):
        at = np.unravel_index(worth.argmax(), worth.shape)
        if not np.isfinite(worth[at]):
            break
        pose = face @ transform((x[at], y[at], 0)) @ DOWN
        if not room.meets(cup_solid(diameter), pose, 0.0):
            lip = float(x[at]) / (body.length / 2), float(y[at]) / (body.length / 2)
            holds.append(Hold(pose, 0.0, 0.0, float(spare[at]), 1.0, float(off_centre[at]), (lip,)))
        worth[np.hypot(x - x[at], y - y[at]) < diameter / 2] = -np.inf
    if not holds:
        raise UnfitError("there is no room for the cup")
    return holds
