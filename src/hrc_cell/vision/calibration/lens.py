"""A camera's intrinsics from views of a board, with their error on views that were held out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hrc_cell.errors import RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.calibration.finding import View
from hrc_cell.vision.images import Intrinsics

FEWEST_VIEWS = 8
_FOLDS, _MOST_VIEWS = 4, 40
_LEAST_COVER, _LEAST_TILT, _MOST_UNCERTAIN = 0.5, math.radians(8), 0.01
_MODELS = (
    cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST,
    cv2.CALIB_FIX_K3,
    0,
)
"""k1; then k2, p1 and p2; then k3."""


@dataclass(frozen=True, eq=False)
class LensFit:
    """Errors are in px RMS."""

    lens: Intrinsics
    rms: float
    held_out: float
    deviations: Array
    """px: one standard deviation of fx, fy, cx and cy."""
    coverage: float
    """The share of the image that lies within the outline of all corners."""
    used: list[str]
    dropped: list[str]


def fit_lens(views: Sequence[View], size: tuple[int, int]) -> LensFit:
    """The simplest of three lens models that predicts the held-out views as well as any."""
    picks = np.linspace(0, len(views) - 1, min(len(views), _MOST_VIEWS)).round().astype(int)
    views = [views[pick] for pick in picks]
    _require_views(views, size)
    rough = _fit(views, size, _MODELS[1])[0]
    misses = np.array([view.miss(rough) for view in views])
    bad = misses > max(3 * np.median(misses), 0.3)
    dropped = [view.label for view, out in zip(views, bad, strict=True) if out]
    views = [view for view, out in zip(views, bad, strict=True) if not out]
    coverage = _require_views(views, size)
    fits = []
    for model in _MODELS:
        lens, deviations = _fit(views, size, model)
        if _unfolded(lens):
            held_out = []
            for fold in range(_FOLDS):
                rest = [view for n, view in enumerate(views) if n % _FOLDS != fold]
                without = _fit(rest, size, model)[0]
                held_out += [view.miss(without) for view in views[fold::_FOLDS]]
            errors = rms([view.miss(lens) for view in views]), rms(held_out)
            labels = [view.label for view in views]
            fits.append(LensFit(lens, *errors, deviations, coverage, labels, dropped))
    if not fits:
        raise RefusedError(
            "no lens fits: each model folds the image's corners over. Add photos with the board "
            "in the corners. A fisheye lens cannot be calibrated here."
        )
    best = next(fit for fit in fits if fit.held_out <= 1.03 * min(f.held_out for f in fits))
    if best.held_out > max(1.0, max(size) / 1500):
        raise RefusedError(
            f"the photos do not fit one lens: held out, they miss by {best.held_out:.2f} px. Use a "
            "flat, rigid board, hold it still, and keep the focus and the zoom fixed."
        )
    if not best.deviations.max() <= _MOST_UNCERTAIN * best.lens.matrix[0, 0]:
        raise RefusedError(
            f"the photos fix the focal length and the centre only to {best.deviations.max():.0f} "
            "px. Add some with the board nearer, and with more tilt."
        )
    return best


def rms(values: Sequence[float]) -> float:
    """The root of the mean square."""
    return math.sqrt(np.mean(np.square(values)))


def _require_views(views: Sequence[View], size: tuple[int, int]) -> float:
    """Returns the coverage."""
    if len(views) < FEWEST_VIEWS:
        raise RefusedError(
            f"too few photos: this takes {FEWEST_VIEWS} or more that show the board sharply, and "
            f"has {len(views)}. Take 15 or more."
        )
    pixels = np.concatenate([view.pixels for view in views]).astype(np.float32)
    coverage = cv2.contourArea(cv2.convexHull(pixels)) / math.prod(size)
    if coverage < _LEAST_COVER:
        gaps = np.concatenate([pixels.min(axis=0) / size, 1 - pixels.max(axis=0) / size])
        side = ("left", "top", "right", "bottom")[int(gaps.argmax())]
        raise RefusedError(
            f"poor coverage: the board has been in {coverage:.0%} of the image, and this takes "
            f"{_LEAST_COVER:.0%}. Add photos with it at the edges, most of all at the {side}."
        )
    # Boards that are all parallel stay so under any focal length, so a guess at it will do.
    matrix = np.array([[size[0], 0, size[0] / 2], [0, size[0], size[1] / 2], [0, 0, 1]])
    normals = np.array([view.pose(Intrinsics(*size, matrix))[:3, 2] for view in views])
    if (tilt := np.linalg.svd(normals)[1][1] / math.sqrt(len(views))) < _LEAST_TILT:
        raise RefusedError(
            f"too little tilt: the board's direction varies by {math.degrees(tilt):.0f} degrees "
            "RMS, which cannot tell the focal length from the distance. Add photos with it "
            "tilted by 20 to 40 degrees, to each side."
        )
    return float(coverage)


def _fit(views: Sequence[View], size: tuple[int, int], model: int) -> tuple[Intrinsics, Array]:
    points = [view.points.astype(np.float32) for view in views]
    pixels = [view.pixels.astype(np.float32) for view in views]
    try:
        found = cv2.calibrateCameraExtended(
            points, pixels, size, np.eye(3), np.zeros(5), flags=model
        )
    except cv2.error as error:
        raise RefusedError("the photos fit no lens. Check --board, and add more tilt.") from error
    matrix, distortion, deviations = (np.asarray(found[n], float) for n in (1, 2, 5))
    return Intrinsics(*size, matrix, distortion.ravel()[:5]), deviations.ravel()[:4]


def _unfolded(lens: Intrinsics) -> bool:
    """Whether the distorted radius rises all the way to the furthest corner."""
    centre, (k1, k2, _, _, k3) = lens.matrix[:2, 2], lens.distortion
    size = np.array([lens.width, lens.height])
    corner = np.linalg.norm(np.maximum(centre, size - centre) / np.diag(lens.matrix)[:2])
    radii = np.linspace(0, 3 * corner, 600)
    bent = radii * (1 + k1 * radii**2 + k2 * radii**4 + k3 * radii**6)
    rising = np.logical_and.accumulate(np.diff(bent) > 0)
    return bool((bent[1:][rising] >= corner).any() and ((centre > 0) & (centre < size)).all())
