"""Fitting a calibration to measured points, and measuring it on points that it has not seen."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import ConvexHull

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.tabular import read_numbers
from hrc_cell.wire.calibration import Calibration, project, undistort
from hrc_cell.wire.curves import Array, norms

FEWEST_POINTS = {"affine": 4, "homography": 6, "lens": 10}
_MOST_POINTS = 10_000
_FOLDS = 20
_THINNEST_SPREAD = 0.02  # across the points' main direction, as a share of the spread along it
_COLUMNS = {
    "column_px": ("column", "col", "col_px", "u", "u_px", "x_px", "px", "pixel_x"),
    "row_px": ("row", "v", "v_px", "y_px", "py", "pixel_y"),
    "x_mm": ("robot_x_mm",),
    "y_mm": ("robot_y_mm",),
}


@dataclass(frozen=True, eq=False)
class Fit:
    """A calibration, with each point's error when it was fitted and when it was held out."""

    calibration: Calibration
    fitted: Array
    held_out: Array


def read_points(path: Path) -> tuple[Array, Array]:
    """The pixels in a CSV file, and their places in metres."""
    rows = read_numbers(path, _COLUMNS, "list of points")
    return rows[:, :2], rows[:, 2:] / 1e3


def fit_calibration(
    pixels: Array, points: Array, size: tuple[int, int], *, model: str = "best"
) -> Calibration:
    """Fit the map from (N, 2) `pixels`, in photos of `size` (width, height), to `points` in metres.

    `model` is "affine" (the pseudo-inverse fit), "homography", "lens" (a homography after radial
    distortion), or "best": the one with the least held-out error.

    Raises:
        InputError: there are too few points, or they are not in the picture.
        RefusedError: they lie on a line, or no camera could have seen them so.
    """
    return choose(fit_models(pixels, points, size, model)).calibration


def choose(fits: list[Fit]) -> Fit:
    """The simplest fit whose mean held-out error is within 5 % of the least."""
    least = min(fit.held_out.mean() for fit in fits)
    return next(fit for fit in fits if fit.held_out.mean() <= 1.05 * least + 1e-9)


def fit_models(pixels: Array, points: Array, size: tuple[int, int], model: str) -> list[Fit]:
    """The fit of `model`, or for "best" of every model that the points allow, simplest first."""
    if model != "best" and model not in FEWEST_POINTS:
        raise InputError(f"There is no model {model!r}. Choose best, {', '.join(FEWEST_POINTS)}.")
    models = list(FEWEST_POINTS) if model == "best" else [model]
    pixels, points = _checked(pixels, points, size, models[0])
    # A point that was measured twice is held out as one, or its twin would vouch for it.
    _, spot = np.unique(np.rint(pixels), axis=0, return_inverse=True)
    folds = np.random.default_rng(0).permutation(spot.max() + 1)[spot] % _FOLDS
    for kept in [folds >= 0] + [folds != fold for fold in np.unique(folds)]:
        if collinear(pixels[kept]) or collinear(points[kept]):
            raise RefusedError(
                "The points are collinear: all, or all but one, lie on a line, which leaves the "
                "rest of the plane unknown. Measure points spread over the whole board."
            )
    fits = []
    for name in (name for name in models if spot.max() + 1 >= FEWEST_POINTS[name]):
        calibration = fit_model(name, pixels, points, size)
        held_out = np.empty(len(pixels))
        for out in (folds == fold for fold in np.unique(folds)):
            without = fit_model(name, pixels[~out], points[~out], size)
            held_out[out] = norms(without.to_plane(pixels[out]) - points[out])
        if np.isfinite(held_out).all() and calibration.is_one_to_one():
            fitted = norms(calibration.to_plane(pixels) - points)
            error = float(max(held_out.max(), fitted.max()))
            fits.append(Fit(replace(calibration, error=error), fitted, held_out))
    if not fits:
        raise RefusedError(
            f"The {models[0]} fit folds the picture over. Check that each pixel is paired with the "
            "right point, measure points nearer the corners, or choose a simpler model."
        )
    return fits


def _checked(
    pixels: Array, points: Array, size: tuple[int, int], model: str
) -> tuple[Array, Array]:
    pixels, points = np.asarray(pixels, np.float64), np.asarray(points, np.float64)
    if pixels.shape != points.shape or pixels.shape[1:] != (2,):
        raise InputError("Give pixels and points as two (N, 2) arrays of the same length.")
    if not (np.isfinite(pixels).all() and (np.abs(points) < 1e3).all()):
        raise InputError("Pixels must be finite numbers, and points within a kilometre.")
    if not all(1 < side <= 100_000 for side in size):
        raise InputError(f"The size is {size[0]} x {size[1]}. Give the photos' width and height.")
    count = len(np.unique(np.rint(pixels), axis=0))
    if count < FEWEST_POINTS[model] or len(pixels) > _MOST_POINTS:
        raise InputError(
            f"There are {count} different points. To be fitted and tested, the {model} model needs "
            f"{FEWEST_POINTS[model]} to {_MOST_POINTS}."
        )
    outside = ((pixels < -0.5) | (pixels > size)).any(axis=1)
    if outside.any():
        column, row = pixels[np.argmax(outside)]
        raise InputError(
            f"The pixel {column:g}, {row:g} is outside a picture of {size[0]} x {size[1]}. "
            "Check the size, and that the column comes before the row."
        )
    return pixels, points


def collinear(points: Array) -> bool:
    """Whether the points lie nearly on one line."""
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(spread[-1] <= _THINNEST_SPREAD * spread[0])


def _normaliser(points: Array) -> Array:
    """The similarity that centres points and brings them to unit size, for a well-posed fit."""
    (x, y), scale = points.mean(axis=0), 1 / points.std(axis=0).max()
    return np.array([[scale, 0, -scale * x], [0, scale, -scale * y], [0, 0, 1]])


def fit_model(model: str, pixels: Array, points: Array, size: tuple[int, int]) -> Calibration:
    """One fit of one model, unchecked, and with no error measured."""
    before, after = _normaliser(pixels), _normaliser(points)
    targets = project(after, points)
    homogeneous = np.column_stack([project(before, pixels), np.ones(len(pixels))])
    # The paper's fit, T = A pinv(B). The other models start from it and free 2 or 4 more terms.
    terms = (targets.T @ np.linalg.pinv(homogeneous.T)).ravel()

    def unpack(free: Array) -> tuple[Array, Array]:
        full = np.pad(free, (0, 10 - len(free)))
        return np.append(full[:8], 1).reshape(3, 3) @ before, full[8:]

    def residuals(free: Array) -> Array:
        matrix, distortion = unpack(free)
        return (project(matrix, undistort(pixels, size, distortion)) - targets).ravel()

    if model != "affine":
        start = np.pad(terms, (0, 2 if model == "homography" else 4))
        terms = least_squares(residuals, start, method="lm", max_nfev=500).x
    matrix, distortion = unpack(terms)
    covered = pixels[ConvexHull(pixels).vertices]
    return Calibration(model, size, np.linalg.inv(after) @ matrix, distortion, 0.0, covered)
