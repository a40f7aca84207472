"""The four-point method of Müller et al.: from pixels to points on one plane."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hrc_cell.cell.camera_plane import PlaneMap
from hrc_cell.cell.common import Pose
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.robot.frames import Array, inverse, rpy_of
from hrc_cell.vision.calibration.poses import angles
from hrc_cell.wire.calibration import Calibration, project, undistort
from hrc_cell.wire.fitting import FEWEST_POINTS, collinear, fit_model

FEWEST, MOST = 4, 200
_NARROWEST, _SAME_PIXEL = 0.02, 3.0
"""m of the points' outline, and px."""
_SAME_PLACE, _SAME_TURN = 0.001, 0.002
"""m and rad by which a flange may be off the pose in which its map was made."""


@dataclass(frozen=True, eq=False)
class PlaneFit:
    """The map, and for each point in m its height over the plane and its held-out error."""

    plane: PlaneMap
    heights: Array
    held_out: Array | None
    """None for four points; NaN for a point without which the others fix no map."""


def pixels_to_world(
    plane: PlaneMap, pixels: Array, size: tuple[int, int], world_T_flange: Array | None = None
) -> Array:
    """(N, 3) points for (N, 2) columns and rows; (0, 0) is the centre of the top left pixel.

    Raises `RefusedError` for an image of another `size`, or a flange that is somewhere else.
    """
    if tuple(size) != plane.size:
        raise RefusedError(
            f"the plane was calibrated for {plane.size[0]} x {plane.size[1]} pixels, and the image "
            f"has {size[0]} x {size[1]}. Run 'hrc calibrate plane' again."
        )
    if plane.flange and world_T_flange is not None:
        off = inverse(plane.flange.matrix) @ world_T_flange
        shift, turn = float(np.linalg.norm(off[:3, 3])), float(angles(off[None])[0])
        if shift > _SAME_PLACE or turn > _SAME_TURN:
            raise RefusedError(
                f"the arm is {shift * 1e3:.1f} mm and {np.degrees(turn):.1f} degrees from where "
                "the plane was calibrated. Look from that pose."
            )
    ideal = undistort(np.asarray(pixels, float), plane.size, np.array(plane.distortion))
    pose = plane.pose.matrix
    return np.asarray(project(np.array(plane.matrix), ideal) @ pose[:3, :2].T + pose[:3, 3])


def fit_plane(
    pixels: Array,
    points: Array,
    size: tuple[int, int],
    tolerance: float,
    world_T_flange: Array | None = None,
) -> PlaneFit:
    """From (N, 2) pixels and the (N, 3) points that the tool touched. `tolerance` is in m."""
    _check_pixels(pixels, size)
    pose = np.eye(4)
    pose[:3, 3] = points.mean(axis=0)
    axes = np.linalg.svd(points - pose[:3, 3])[2]
    flat = (points - pose[:3, 3]) @ axes[:2].T
    if np.ptp(flat[:, 1]) < _NARROWEST or not _fix_a_map(pixels, flat):
        raise RefusedError(
            "the points are too close together, or all but one are nearly in line, which leaves "
            "the rest of the plane unknown. Touch one near each corner of the image."
        )
    # An image's y runs down, so a plane that is seen from its +z side appears mirrored.
    if np.linalg.det(np.linalg.lstsq(pixels - pixels.mean(axis=0), flat)[0]) > 0:
        axes[1], flat[:, 1] = -axes[1], -flat[:, 1]
    pose[:3, :3] = np.column_stack([axes[0], axes[1], np.cross(axes[0], axes[1])])
    heights = (points - pose[:3, 3]) @ pose[:3, 2]
    # Of four points, one that is lifted keeps only a quarter of its height after the fit.
    if (worst := np.abs(heights).max() * len(points) / (len(points) - 3)) > tolerance:
        raise RefusedError(
            f"the points are not in one plane: one is about {worst * 1e3:.1f} mm off, and the "
            f"tolerance is {tolerance * 1e3:g} mm. Touch one flat surface, with a calibrated tool "
            "point."
        )
    fitted, held_out = _best(pixels, flat, size)
    _require_agreement(fitted, pixels, flat, tolerance)
    plane = PlaneMap(
        version=1,
        pose=_pose(pose),
        flange=None if world_T_flange is None else _pose(world_T_flange),
        size=size,
        matrix=fitted.matrix.round(14).tolist(),
        distortion=fitted.distortion.round(8).tolist(),
        covered=fitted.covered.round(1).tolist(),
        error=None if held_out is None else round(float(np.nanmax(held_out)), 6),
    )
    return PlaneFit(plane, heights, held_out)


def _check_pixels(pixels: Array, size: tuple[int, int]) -> None:
    if not FEWEST <= len(pixels) <= MOST:
        raise RefusedError(f"this takes {FEWEST} to {MOST} points, and has {len(pixels)}.")
    if (outside := ((pixels < -0.5) | (pixels > size)).any(axis=1)).any():
        raise InputError(
            f"the pixel of point {outside.argmax() + 1} is outside an image of {size[0]} x "
            f"{size[1]}. Check the size, and that the column comes before the row."
        )
    twins = np.triu(np.linalg.norm(pixels[:, None] - pixels, axis=2) < _SAME_PIXEL, 1)
    if twins.any():
        first, second = np.argwhere(twins)[0] + 1
        raise RefusedError(f"points {first} and {second} have the same pixel. Give each once.")


def _fix_a_map(pixels: Array, flat: Array) -> bool:
    rests = ~np.eye(len(pixels), dtype=bool)
    return not any(collinear(pixels[rest]) or collinear(flat[rest]) for rest in rests)


def _held_out(model: str, pixels: Array, flat: Array, size: tuple[int, int]) -> Array | None:
    if len(pixels) == FEWEST:
        return None
    errors = np.full(len(pixels), np.nan)
    for index, rest in enumerate(~np.eye(len(pixels), dtype=bool)):
        if len(pixels) > 8 or _fix_a_map(pixels[rest], flat[rest]):
            without = fit_model(model, pixels[rest], flat[rest], size)
            errors[index] = np.linalg.norm(without.to_plane(pixels[~rest]) - flat[index])
    return errors if np.isfinite(errors).any() else None


def _best(pixels: Array, flat: Array, size: tuple[int, int]) -> tuple[Calibration, Array | None]:
    """A homography, with the lens's distortion where enough points show it."""
    models = ["homography", "lens"][: 1 + (len(pixels) >= FEWEST_POINTS["lens"])]
    fits = [
        (fitted, _held_out(model, pixels, flat, size))
        for model in models
        if (fitted := fit_model(model, pixels, flat, size)).is_one_to_one()
    ]
    if not fits:
        raise RefusedError(
            "no camera sees a plane like this: the map folds the image over. Check that each "
            "pixel is paired with the right point."
        )
    means = [0.0 if errors is None else np.nanmean(errors) for _, errors in fits]
    return fits[-1] if means[-1] < 0.9 * means[0] else fits[0]


def _require_agreement(fitted: Calibration, pixels: Array, flat: Array, tolerance: float) -> None:
    def miss(one: Calibration, used: slice | NDArray[np.bool_]) -> float:
        """The fit hides the more of an error, the fewer points are spare."""
        errors = np.linalg.norm(one.to_plane(pixels[used]) - flat[used], axis=1)
        return float(errors.max() * np.sqrt(len(errors) / max(len(errors) - FEWEST, 1)))

    if (worst := miss(fitted, slice(None))) <= tolerance:
        return
    advice = "Check each pixel and its point; ten points or more also fit the lens's distortion."
    if len(pixels) > FEWEST + 1:
        misses = [
            miss(fit_model(fitted.model, pixels[rest], flat[rest], fitted.size), rest)
            for rest in ~np.eye(len(pixels), dtype=bool)
        ]
        best, second = np.argsort(misses)[:2]
        if misses[best] < min(tolerance, misses[second] / 2):
            advice = f"The others agree without point {best + 1}: take it again, or leave it out."
    raise RefusedError(
        f"the points disagree by about {worst * 1e3:.1f} mm, and the tolerance is "
        f"{tolerance * 1e3:g} mm. {advice}"
    )


def _pose(matrix: Array) -> Pose:
    return Pose(xyz=matrix[:3, 3].round(6).tolist(), rpy=rpy_of(matrix).round(7).tolist())
