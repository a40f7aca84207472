"""The depth image, with the flaws of an active stereo camera."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.cameras import SimCameraFlaws
from hrc_cell.sim.camera.colour import Noise, Plane
from hrc_cell.vision.images import Intrinsics

_BASELINE = 0.05
"""m from the lens to the second one, on its right."""
_FARTHEST = 10.0
_GRAZING = 0.17
"""The cosine, of 80 degrees, at which half of a surface has no depth."""
_STEP = 0.015
"""A step in depth of that share between neighbours is an edge."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class DepthSensor:
    """Its noise is new in each image."""

    def __init__(
        self, lens: Intrinsics, flaws: SimCameraFlaws, random: np.random.Generator
    ) -> None:
        self._flaws, self._noise = flaws, Noise(lens.width * lens.height, random)
        self._parallax = float(lens.matrix[0, 0]) * _BASELINE
        self._columns = np.arange(lens.width, dtype=np.float32)

    def measure(self, true: Plane, facing: Plane, gloss: Plane) -> Plane:
        """In m, rounded to whole mm, and NaN where there is none."""
        flaws, noise, shape = self._flaws, self._noise, true.shape
        depth = np.minimum(true, 2 * _FARTHEST)
        lost = (depth < flaws.nearest) | (depth > _FARTHEST)
        if flaws.holes:
            patches = noise.smooth(shape, 5)
            lost |= self._hidden_from_the_second_lens(depth)
            lost |= facing < _GRAZING + 0.05 * patches
            lost |= (gloss > 0) & (patches < 2.6 * gloss - 2.6)  # Half is lost at a gloss of 1.
            near, far = cv2.erode(depth, _NEIGHBOURS), cv2.dilate(depth, _NEIGHBOURS)
            edge, chance = far - near > _STEP * near, noise.smooth(shape, 2)
            lost |= edge & (chance > 0.4)
            flying = np.nonzero(edge & (chance < -0.6))
            share = np.abs(noise.draw(*shape)[flying]) % 1
            depth[flying] = near[flying] + share * (far[flying] - near[flying])
        ripple = cv2.addWeighted(noise.smooth(shape, 6), 0.9, noise.smooth(shape, 40), 0.43, 0)
        depth += flaws.depth_noise * depth * depth * ripple * (1 + gloss)
        depth = np.rint(depth * 1000) / np.float32(1000)
        depth[lost | (depth <= 0)] = np.nan
        return np.asarray(depth, np.float32)

    def _hidden_from_the_second_lens(self, depth: Plane) -> NDArray[np.bool_]:
        """A band at the left of whatever stands out."""
        there = self._columns - self._parallax / depth
        leftmost = np.minimum.accumulate(there[:, ::-1], axis=1)[:, ::-1]
        return np.asarray(there > leftmost + 0.5)
