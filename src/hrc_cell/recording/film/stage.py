"""A still camera, a lamp and a floor, set up once for all the frames of a film."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import matplotlib as mpl
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from hrc_cell.errors import InputError
from hrc_cell.recording.film.shading import paint
from hrc_cell.recording.film.solids import Solid, joined
from hrc_cell.robot.frames import Array
from hrc_cell.sim.camera.solids import Solids
from hrc_cell.sim.camera.view import Rays, View
from hrc_cell.text import printable
from hrc_cell.vision.images import Intrinsics, Rgb

MAX_PARTS = 200_000
"""Boxes, balls, cylinders and triangles in one frame."""
_HALF_VIEW, _FILLED = math.tan(math.radians(14)), 0.88
_LAMP_PIXELS, _LAMP_DISTANCE, _LAMP_TURN, _LAMP_ELEVATION = 448, 8.0, -0.7, 1.1
_SKY, _GROUND, _GRID, _INK = (246, 246, 246), (226, 226, 226), (192, 192, 192), (34, 34, 34)
"""Plain greys. A tint would break into coloured bands in a GIF."""
_SHADOW = 0.24
_CAPTION_LINES, _CAPTION_LENGTH = 4, 200


class Frame(NamedTuple):
    """One moment. The caption has up to four lines, and is cut off at the picture's edge."""

    solids: Sequence[Solid]
    caption: str = ""


class Camera(NamedTuple):
    """Where it stands, as seen from the scene: rad from x about z, and rad above the level."""

    azimuth: float = -1.0
    elevation: float = 0.4
    sees: ArrayLike | None = None
    """Points to fill the picture with, such as a box's corners, in place of all the solids."""


class Stage:
    """Its frames are in units of the scene's radius, so a finger is drawn as well as a hall."""

    def __init__(
        self, frames: Sequence[Frame], camera: Camera, floor: float | None, size: tuple[int, int]
    ) -> None:
        if max(sum(len(s.parts.kinds) for s in frame.solids) for frame in frames) > MAX_PARTS:
            raise InputError(f"a frame has over {MAX_PARTS} shapes and triangles. Simplify them.")
        points = _points(frames) if camera.sees is None else np.reshape(camera.sees, (-1, 3)) * 1.0
        self._centre = (points.min(axis=0) + points.max(axis=0)) / 2
        self._radius = float(np.linalg.norm(points - self._centre, axis=1).max()) or 1.0
        width, height = size
        font = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
        self._font = ImageFont.truetype(font, max(11, round(min(height, width) / 32)))
        self._line = round(1.35 * self._font.size)
        lines = max(len(_lines(frame.caption)) for frame in frames)
        above = min(lines * self._line, height // 3)
        lens = _lens(width, height, height / 2 / _HALF_VIEW, above)
        self._rays = Rays(lens)
        self._camera_T_world = self._looking(camera.azimuth, camera.elevation)
        room = _FILLED * np.array([width, height - above]) / 2 * self._rays.step
        seen = points @ self._camera_T_world[:3, :3].T + self._camera_T_world[:3, 3]
        self._camera_T_world[:3, 3] += _step_back(seen, room)

        lamp = _lens(_LAMP_PIXELS, _LAMP_PIXELS, _LAMP_PIXELS * _LAMP_DISTANCE / 2.2, 0)
        self._lamp_rays = Rays(lamp)
        self._lamp_T_world = self._looking(camera.azimuth + _LAMP_TURN, _LAMP_ELEVATION)
        self._lamp_T_world[2, 3] += _LAMP_DISTANCE
        lamp_T_camera = self._lamp_T_world @ np.linalg.inv(self._camera_T_world)
        self._onto_lamp = lamp.matrix @ lamp_T_camera[:3]
        up, texel = self._camera_T_world[:3, 2] * self._radius, 2.2 / _LAMP_PIXELS
        self._ways = np.array([-lamp_T_camera[2, :3], up, [1.8 * texel, 0, 0]])

        self._floor = _floor_depth(self._camera_T_world, self._rays, floor)
        self._lamp_floor = _floor_depth(self._lamp_T_world, self._lamp_rays, floor)
        self._backdrop = self._paint_floor()
        self._floor_to_lamp = None
        if floor is not None and np.isfinite(self._floor).any():
            plane = np.array([[1, 0, 0], [0, 1, 0], [0, 0, floor], [0, 0, 1.0]])
            onto_picture = lens.matrix @ self._camera_T_world[:3] @ plane
            onto_lamp = lamp.matrix @ self._lamp_T_world[:3] @ plane
            self._floor_to_lamp = onto_lamp @ np.linalg.pinv(onto_picture)

    def draw(self, frame: Frame) -> Rgb:
        """The picture of one frame."""
        solids = Solids.joined([s.parts.moved(s.pose) for s in frame.solids or [joined([])]])
        shadows = View(solids.moved(self._lamp_T_world), self._lamp_rays).depth
        image = self._shaded_floor(shadows)
        view, rays = View(solids.moved(self._camera_T_world), self._rays), self._rays
        view.rows[view.depth > self._floor] = -1
        paint(
            (np.ascontiguousarray(view.table), np.ascontiguousarray(view.solids.looks)),
            (rays.x, rays.y, rays.step),
            (view.depth, view.rows, self._floor),
            (shadows, self._onto_lamp, self._ways),
            image,
        )
        if lines := _lines(frame.caption):
            band = Image.fromarray(image[: (len(lines) + 1) * self._line])
            pen = ImageDraw.Draw(band)
            for index, text in enumerate(lines):
                place = 0.6 * self._line, (index + 0.4) * self._line
                pen.text(place, text, _INK, self._font, stroke_width=2, stroke_fill=_SKY)
            image[: band.height] = np.asarray(band)
        return image

    def _looking(self, azimuth: float, elevation: float) -> Array:
        """From the world to an optical frame at the scene's centre."""
        right = np.array([-math.sin(azimuth), math.cos(azimuth), 0.0])
        ahead = -math.cos(elevation) * np.array([right[1], -right[0], 0.0])
        ahead[2] = -math.sin(elevation)
        eye_T_world = np.eye(4)
        eye_T_world[:3, :3] = np.array([right, np.cross(ahead, right), ahead]) / self._radius
        eye_T_world[:3, 3] = -eye_T_world[:3, :3] @ self._centre
        return eye_T_world

    def _paint_floor(self) -> Rgb:
        """A grid of 1, 2 or 5 times a power of ten, which fades into the sky."""
        rays, world_T_camera = self._rays, np.linalg.inv(self._camera_T_world)
        depth = np.minimum(self._floor, 1e3)
        x, y = (
            (row[0] * rays.x + row[1] * rays.y + row[2]) * depth + row[3]
            for row in world_T_camera[:2]
        )
        decade = 10.0 ** math.floor(math.log10(self._radius / 3))
        pitch = max(n * decade for n in (1, 2, 5) if n * decade <= self._radius / 2.99)
        ink = np.zeros(rays.shape)
        for along in (x / pitch, y / pitch):
            per_pixel = np.hypot(*np.gradient(along)) + 1e-12
            near = (1 - np.abs(along - np.rint(along)) / per_pixel).clip(0, 1)
            ink = np.maximum(ink, near * (1 - 4 * per_pixel).clip(0, 1))
        away = np.hypot(x - self._centre[0], y - self._centre[1]) / self._radius
        shown = np.exp(-np.square(away / 2.6)) * np.isfinite(self._floor)
        ground = _GROUND + ink[..., None] * np.subtract(_GRID, _GROUND)
        return np.asarray(np.rint(_SKY + shown[..., None] * (ground - _SKY)), np.uint8)

    def _shaded_floor(self, shadows: NDArray[np.float32]) -> Rgb:
        if self._floor_to_lamp is None:
            return self._backdrop.copy()
        dark = (shadows < self._lamp_floor).view(np.uint8) * np.uint8(255 * _SHADOW)
        shade = cv2.warpPerspective(
            cv2.GaussianBlur(dark, (7, 7), 0),
            self._floor_to_lamp,
            self._rays.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        shade[np.isinf(self._floor[:, 0])] = 0  # The horizon is level.
        light = cv2.cvtColor(cv2.bitwise_not(shade), cv2.COLOR_GRAY2RGB)
        return np.asarray(cv2.multiply(self._backdrop, light, scale=1 / 255), np.uint8)


def _points(frames: Sequence[Frame]) -> Array:
    spans = [solid.span() for frame in frames for solid in frame.solids]
    points = np.concatenate([np.empty((0, 3)), *spans])
    return points if len(points) else np.zeros((1, 3))


def _lines(caption: str) -> list[str]:
    return [printable(text[:_CAPTION_LENGTH]) for text in caption.splitlines()[:_CAPTION_LINES]]


def _lens(width: int, height: int, focal: float, above: int) -> Intrinsics:
    """Its axis meets the middle of what is left below `above` rows of caption."""
    matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height + above - 1) / 2], [0, 0, 1]]
    return Intrinsics(width, height, np.array(matrix))


def _step_back(points: Array, room: Array) -> Array:
    """The least shift after which each point has |x| / z and |y| / z within `room`."""
    slack = points[:, 2:] * room
    high, low = (points[:, :2] - slack).max(axis=0), (points[:, :2] + slack).min(axis=0)
    back = max(float(((high - low) / 2 / room).max()), 0.2 - points[:, 2].min())
    return np.array([*-(high + low) / 2, back])


def _floor_depth(eye_T_world: Array, rays: Rays, height: float | None) -> NDArray[np.float32]:
    """Infinite where a ray misses the floor, which is not seen from below."""
    depth = np.full(rays.shape, np.inf, np.float32)
    x, y, z, eye = np.linalg.inv(eye_T_world)[2]
    if height is not None and eye > height:
        fall = -(x * rays.x + y * rays.y + z)
        hit = fall > 1e-6 * (eye - height)
        depth[hit] = (eye - height) / fall[hit] * (1 + 1e-4)  # What lies flat on it is seen.
    return depth
