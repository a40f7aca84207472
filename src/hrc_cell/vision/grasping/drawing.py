"""Pictures of a survey, for people."""

import cv2
import numpy as np

from hrc_cell.cell.grippers import Gripper
from hrc_cell.robot.frames import Array
from hrc_cell.vision.grasping.scene import Scene
from hrc_cell.vision.grasping.survey import Survey
from hrc_cell.vision.grasping.terms import Hold
from hrc_cell.vision.images import Rgb

_Colour = tuple[int, int, int]
_GREEN, _AMBER, _RED, _WHITE = (40, 210, 90), (255, 180, 0), (255, 80, 70), (255, 255, 255)
_PARTS = [(230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66), (204, 121, 167)]
_FONT, _SCALE, _LINE, _MOST_REASONS = cv2.FONT_HERSHEY_SIMPLEX, 0.42, 15, 6


def annotated(survey: Survey, gripper: Gripper | None) -> Rgb:
    """Green has a grasp, whose fingers are white; amber has only a pose, and red neither."""
    scene, image = survey.scene, survey.scene.rgb.copy()
    for one, box in zip(survey.found, survey.outlines, strict=True):
        x0, y0, x1, y1 = box.box
        colour = _GREEN if one.holds else _AMBER if one.body else _RED
        if one.body:
            face = one.body.corners(with_pieces=False)[[1, 3, 7, 5]]
            _outline(image, scene.pixels(face), colour)
        else:
            _outline(image, np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]) - 0.5, colour)
        if one.holds and gripper:
            _grasp(image, scene, one.holds[0], gripper)
    reasons = []
    for number, (one, box) in enumerate(zip(survey.found, survey.outlines, strict=True), 1):
        colour = _GREEN if one.holds else _AMBER if one.body else _RED
        _text(
            image, f"{number} {box.label:.24} {box.score:.2f}", box.box[0], box.box[1] - 4, colour
        )
        reasons += [(f"{number}: {one.reason}", colour)] if one.reason else []
    for line, (text, colour) in enumerate(reasons[:_MOST_REASONS][::-1]):
        _text(image, text, 2, len(image) - 5 - _LINE * line, colour)
    return image


def segmented(survey: Survey) -> Rgb:
    """Nearer is lighter, holes are black, and each part's own pixels have a colour."""
    depth = survey.scene.depth
    valid = np.isfinite(depth)
    some = depth[::4, ::4][valid[::4, ::4]]
    near, far = np.quantile(some, (0.005, 0.98)) if len(some) else (0.0, 1.0)
    light = np.where(valid, 1 - 0.7 * np.clip((depth - near) / max(far - near, 0.01), 0, 1), 0)
    image = np.repeat((light * 230).astype(np.uint8)[..., None], 3, axis=2)
    for index, body in enumerate(one.body for one in survey.found if one.body):
        shade = 0.45 + 0.55 * light[body.window][body.own, None]
        image[body.window][body.own] = shade * _PARTS[index % len(_PARTS)]
    return image


def _grasp(image: Rgb, scene: Scene, hold: Hold, gripper: Gripper) -> None:
    if fingers := gripper.fingers:
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * fingers.size[:2] / 2
        shapes = [corners + centre[:2] for centre in fingers.centres(hold.opening)]
    else:
        turns = np.linspace(0, 2 * np.pi, 24)
        shapes = [np.column_stack([np.cos(turns), np.sin(turns)]) * (gripper.cup_diameter or 0) / 2]
    for shape in shapes:
        points = shape @ hold.world_T_tcp[:3, :2].T + hold.world_T_tcp[:3, 3]
        _outline(image, scene.pixels(points), _WHITE)


def _outline(image: Rgb, pixels: Array, colour: _Colour) -> None:
    corners = (np.clip(pixels, -1e4, 1e4) * 16).round().astype(np.int32)
    cv2.polylines(image, [corners], True, colour, 1, cv2.LINE_AA, shift=4)


def _text(image: Rgb, text: str, x: float, y: float, colour: _Colour) -> None:
    text = "".join(c if c.isprintable() else "?" for c in text)
    (width, height), _ = cv2.getTextSize(text, _FONT, _SCALE, 1)
    x, y = max(min(int(x), image.shape[1] - width), 0), max(int(y), height + 1)
    image[max(y - height - 1, 0) : y + 4, x : x + width] //= 3
    cv2.putText(image, text, (x, y), _FONT, _SCALE, colour, 1, cv2.LINE_AA)
