"""The results of a camera's calibrations, as documents and in words."""

import math
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull

from hrc_cell.robot.frames import quaternion_xyzw, rpy_of
from hrc_cell.vision.calibration.albums import Album
from hrc_cell.vision.calibration.from_photos import PhotoFit
from hrc_cell.vision.calibration.hand_eye import HandEye
from hrc_cell.vision.calibration.lens import LensFit
from hrc_cell.vision.calibration.lens_files import plain
from hrc_cell.vision.calibration.plane import PlaneFit

Document = dict[str, Any]
_MOST_NAMED, _LONGEST_BRACKET = 8, 0.5


def hand_eye_document(found: HandEye, tolerance: float) -> Document:
    """Each of its `doubts` is a reason not to use the result."""
    pose, labels = found.solution.camera, found.pairs.labels
    result: Document = {
        "mounting": "fixed" if found.fixed else "flange",
        "translation_mm": (pose[:3, 3] * 1e3).tolist(),
        "quaternion_xyzw": quaternion_xyzw(pose).tolist(),
        "rpy_deg": np.degrees(rpy_of(pose)).tolist(),
        "pose": {"xyz": pose[:3, 3].round(6).tolist(), "rpy": rpy_of(pose).round(6).tolist()},
    }
    for name, (shift, turn) in {
        "rms": found.rms(found.misses),
        "held_out": found.rms(found.held_out),
        "uncertainty": found.uncertainty,
    }.items():
        result |= {f"{name}_mm": shift * 1e3, f"{name}_deg": math.degrees(turn)}
    outliers = [
        {"pose": label, "mm": shift * 1e3, "deg": math.degrees(turn)}
        for label, kept, (shift, turn) in zip(
            labels, found.kept, found.misses.tolist(), strict=True
        )
        if not kept
    ]
    return result | {
        "clock_offset_s": found.clock_offset,
        "poses": int(found.kept.sum()),
        "outliers": outliers,
        "board_scale": found.scale[0],
        "board_scale_uncertainty": found.scale[1],
        "doubts": _doubts(found, tolerance),
    }


def _doubts(found: HandEye, tolerance: float) -> list[str]:
    doubts, (scale, deviation) = [], found.scale
    if max(found.rms(found.held_out)[0], found.uncertainty[0]) > tolerance:
        doubts.append(
            f"The held-out error or the uncertainty is above --tolerance-mm, {tolerance * 1e3:g}. "
            "Use a stiffer or larger board, nearer views or better intrinsics, or raise it."
        )
    distance = float(np.median(np.linalg.norm(found.pairs.cameras[:, :3, 3], axis=1)))
    if abs(scale - 1) > max(3 * deviation, tolerance / max(distance, 0.1)):
        doubts.append(
            f"By the arm's motion the board is {scale:.3f} times its given size. Measure it; if "
            "it is right, the focal length is wrong."
        )
    if not found.fixed and np.linalg.norm(found.solution.camera[:3, 3]) > _LONGEST_BRACKET:
        doubts.append(
            "The camera is over half a metre from the hand. That also comes of two inverted "
            "files, or of a fixed camera with one."
        )
    return doubts


def photos_document(fit: PhotoFit, album: Album, tolerance: float) -> Document:
    """With what only photos can tell."""
    result, own = hand_eye_document(fit.found, tolerance), fit.own_lens
    if own and fit.lens_miss > max(1.5 * own.held_out, own.held_out + 0.03):
        result["doubts"].append(
            f"The intrinsics miss the photos by {fit.lens_miss:.2f} px, and fitted ones by "
            f"{own.held_out:.2f} px. Solve the photos again with --fit-intrinsics."
        )
    return result | {
        "held_out_px": fit.held_out,
        "intrinsics": plain(fit.lens),
        "intrinsics_fitted": bool(own and own.lens is fit.lens),
        "without_board": album.without_board,
    }


def hand_eye_text(result: Document) -> list[str]:
    """Of either document."""

    def both(name: str) -> str:
        return f"{result[f'{name}_mm']:.2f} mm and {result[f'{name}_deg']:.2f} degrees"

    frame = "base" if result["mounting"] == "fixed" else "hand"
    xyz, rpy = (", ".join(f"{v:.2f}" for v in result[k]) for k in ("translation_mm", "rpy_deg"))
    lines = [f"The camera in the {frame}'s frame: xyz {xyz} mm, rpy {rpy} degrees"]
    if "moved_mm" in result:
        lines.append(
            f"That is {result['moved_mm']:.2f} mm and {result['turned_deg']:.2f} degrees from what "
            "the file had."
        )
    pixels = f", or {result['held_out_px']:.2f} px" if "held_out_px" in result else ""
    lines += [
        f"Residual of {result['poses']} poses: {both('rms')} RMS.",
        f"Held out: {both('held_out')} RMS{pixels}.",
        f"Uncertainty, as one standard deviation: {both('uncertainty')}.",
        (
            f"The board by the arm's motion: {result['board_scale']:.4f} ± "
            f"{result['board_scale_uncertainty']:.4f} times its given size."
        ),
    ]
    if result["clock_offset_s"] is not None:
        lines.append(f"The hand's clock is the camera's {result['clock_offset_s']:+.4f} s.")
    if result.get("intrinsics_fitted"):
        lines.append(f"{_lens(result['intrinsics'])}, from the same photos.")
    outliers = [f"{o['pose']} ({o['mm']:.1f} mm, {o['deg']:.1f} deg)" for o in result["outliers"]]
    lines += _named("Dropped as outliers", outliers)
    lines += _named("Without the board", result.get("without_board", []))
    return lines + [f"In doubt: {doubt}" for doubt in result["doubts"]]


def lens_document(fit: LensFit, album: Album) -> Document:
    """The intrinsics have the keys of the cell file's."""
    return {
        "intrinsics": plain(fit.lens),
        "uncertainty_px": dict(zip(("fx", "fy", "cx", "cy"), fit.deviations.tolist(), strict=True)),
        "rms_px": fit.rms,
        "held_out_px": fit.held_out,
        "coverage": fit.coverage,
        "photos": len(fit.used),
        "outliers": fit.dropped,
        "without_board": album.without_board,
    }


def lens_text(result: Document) -> list[str]:
    """The same, as lines."""
    return [
        f"{_lens(result['intrinsics'])}, distortion {result['intrinsics']['distortion']}",
        (
            f"Residual of {result['photos']} photos: {result['rms_px']:.3f} px RMS. Held out: "
            f"{result['held_out_px']:.3f} px RMS."
        ),
        (
            f"Uncertainty: up to {max(result['uncertainty_px'].values()):.1f} px. The board has "
            f"been in {result['coverage']:.0%} of the image."
        ),
        *_named("Dropped as outliers", result["outliers"]),
        *_named("Without the board", result["without_board"]),
    ]


def plane_document(fit: PlaneFit) -> Document:
    """`plane` is as its file has it. What is not known is None."""
    result: Document = {
        "plane": fit.plane.model_dump(mode="json", exclude_none=True),
        "points": len(fit.heights),
        "off_plane_mm": float(np.abs(fit.heights).max() * 1e3),
        "coverage": ConvexHull(fit.plane.covered).volume / math.prod(fit.plane.size),
        "faces_down": bool(fit.plane.pose.matrix[2, 2] < -0.5),
    } | dict.fromkeys(("held_out_mm", "held_out_max_mm", "held_out_each_mm"))
    if fit.held_out is not None:
        errors = fit.held_out * 1e3
        result["held_out_mm"] = math.sqrt(np.nanmean(errors**2))
        result["held_out_max_mm"] = float(np.nanmax(errors))
        result["held_out_each_mm"] = [None if math.isnan(e) else e for e in errors.tolist()]
    return result


def plane_text(result: Document) -> list[str]:
    """The same, as lines."""
    lines = [
        (
            f"{result['points']} points lie within {result['off_plane_mm']:.2f} mm of a plane "
            f"through {result['plane']['pose']['xyz']} m, and span "
            f"{result['coverage']:.0%} of the image."
        )
    ]
    if result["held_out_mm"] is None:
        lines.append("Four points always fit, so there is no held-out error. Touch more for one.")
    else:
        lines.append(
            f"Held out: {result['held_out_mm']:.2f} mm RMS, and at most "
            f"{result['held_out_max_mm']:.2f} mm."
        )
    if result["faces_down"]:
        lines.append("The camera sees it from below. If not, columns and rows are swapped.")
    return lines


def _lens(lens: Document) -> str:
    return (
        "Intrinsics: " + ", ".join(f"{k} {lens[k]:.1f}" for k in ("fx", "fy", "cx", "cy")) + " px"
    )


def _named(what: str, names: list[str]) -> list[str]:
    more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return [f"{what}: {', '.join(names[:_MOST_NAMED])}{more}."] if names else []
