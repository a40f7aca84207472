"""The colour image: light, shade in corners, soft edges and noise."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.cameras import SimCameraFlaws
from hrc_cell.robot.frames import Array
from hrc_cell.sim.camera import kernels
from hrc_cell.sim.camera.view import View
from hrc_cell.vision.images import Rgb

Plane = NDArray[np.float32]
_MAPPING = np.array([[1.0, 0.0, 0.7, 0.0], [0.0, 1.0, 0.4, 0.0]])
"""From a point in the world to the texture, so that walls have some too."""
_DARKEST, _FULL_SHADE = 0.35, 0.006
"""Light is less by up to that share where the surroundings stand out by that many m."""
_SHADE_WIDTH = 0.025
"""As a share of the image's width."""
_DETACHED = 0.03
"""m: what stands out by more is too far away to cast a shade."""
_SLOPE = 3e-4
_BLUR = 0.55


class Noise:
    """Standard normal numbers by the million. Each draw is another stretch of one long row."""

    def __init__(self, count: int, random: np.random.Generator) -> None:
        self._row, self._random = random.standard_normal(2 * count, np.float32), random

    def draw(self, *shape: int) -> Plane:
        """Read only."""
        count = int(np.prod(shape))
        first = self._random.integers(len(self._row) - count)
        return self._row[first : first + count].reshape(shape)

    def smooth(self, shape: tuple[int, ...], cell: int) -> Plane:
        """Alike over about `cell` pixels, and with a standard deviation near 1."""
        coarse = 1.15 * self.draw(shape[0] // cell + 2, shape[1] // cell + 2)
        return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


class ColourSensor:
    """Its light stays as it is until `relight`."""

    def __init__(
        self, shape: tuple[int, int], flaws: SimCameraFlaws, random: np.random.Generator
    ) -> None:
        self._shape, self._flaws, self._random = shape, flaws, random
        self._noise = Noise(max(3 * shape[0] * shape[1], kernels.GRAIN**2), random)
        rows, columns = np.indices(shape, np.float32)
        self._across = columns / shape[1] - 0.5, rows / shape[0] - 0.5
        self.relight()

    def relight(self) -> None:
        """Another direction, strength, tint and slope of the light, and another texture."""
        random, spread, (x, y) = self._random, self._flaws.light, self._across
        turn, tilt = random.uniform(0, 2 * np.pi), random.uniform(0.3, 0.8)
        self._to_lamp = np.array([*np.sin(tilt) * np.array([np.cos(turn), np.sin(turn)]), 0.0])
        self._to_lamp[2] = np.cos(tilt)
        direct, ambient, warmth, right, down = random.uniform(-spread, spread, 5).tolist()
        self._strengths = 0.45 * (1 + direct), 0.55 * (1 + ambient)
        self._tint = 255 * np.diag([1 + warmth / 4, 1, 1 - warmth / 4])
        self._falloff = (1 - 0.3 * (x * x + y * y)) * (1 + 0.6 * (right * x + down * y))
        scales = ((2, 0.015), (8, 0.012), (48, 0.02))
        self._grain = np.sum([self._tile(cell) * share for cell, share in scales], axis=0)

    def expose(
        self, view: View, world_T_camera: Array, ink: Plane | float = 1.0
    ) -> tuple[Rgb, Plane, Plane]:
        """The image; and for each pixel how squarely it is seen, and how much it shines."""
        to_lamp, rays = world_T_camera[:3, :3].T @ self._to_lamp, view.rays
        light = np.empty((*self._shape, 3), np.float32)
        facing, gloss = np.ones(self._shape, np.float32), np.zeros(self._shape, np.float32)
        kernels.shade(
            view.table,
            view.solids.looks,
            (rays.x, rays.y, rays.step),
            (view.depth, view.rows),
            (*to_lamp.tolist(), *self._strengths),
            (self._grain, _MAPPING @ world_T_camera),
            self._falloff * ink * _open_share(view.depth, to_lamp),
            (light, facing, gloss),
        )
        soft = cv2.GaussianBlur(cv2.transform(light, self._tint), (3, 3), _BLUR)
        noise, deviation = self._noise.draw(*light.shape), 255 * self._flaws.pixel_noise
        rgb = cv2.addWeighted(soft, 1.0, noise, deviation, 0.0, dtype=cv2.CV_8U)
        return np.asarray(rgb, np.uint8), facing, gloss

    def _tile(self, cell: int) -> Plane:
        """A texture whose opposite sides match."""
        half = self._noise.smooth((kernels.GRAIN // 2,) * 2, cell)
        return np.pad(half, (0, kernels.GRAIN // 2), "symmetric")


def _open_share(depth: Plane, to_lamp: Array) -> Plane:
    """Darker at the foot of what stands out, and more so away from the lamp.

    The inverse depth of a plane is linear in the image, so a blur leaves a plane as it is.
    """
    height, width = depth.shape
    near = 1 / np.minimum(depth[::2, ::2], 100.0)
    size = 2 * round(_SHADE_WIDTH * width / 4) + 1
    round_it = cv2.blur(cv2.blur(near, (size, size)), (size, size))
    lift = (round_it - near) / (near * near)
    lift /= 1 + np.square(np.square(lift / _DETACHED))
    for axis, count in enumerate(lift.shape):  # At the border, a blur does change a plane.
        inside = np.minimum(np.arange(count), np.arange(count)[::-1]) / size
        lift *= np.expand_dims(np.square(inside.clip(0, 1)), 1 - axis)
    down, right = np.gradient(round_it)
    lift *= 1 + 0.8 * np.tanh((right * to_lamp[0] + down * to_lamp[1]) / (near * near * _SLOPE))
    share = 1 - _DARKEST * (lift / _FULL_SHADE).clip(0, 1)
    return np.asarray(cv2.resize(share, (width, height)), np.float32)
