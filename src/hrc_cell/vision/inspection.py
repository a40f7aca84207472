"""What a camera delivers, and what would spoil a detection or a grasp."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.vision.images import Picture

_DARK, _BLOWN, _FEW_DEPTHS = 25, 0.25, 0.5


def facts_of(pictures: Sequence[Picture]) -> dict[str, Any]:
    """Of one picture or more, in their order. None stands for what is not known."""
    last, span = pictures[-1], pictures[-1].stamp - pictures[0].stamp
    lens, depth = last.intrinsics, None
    if last.depth is not None:
        valid = last.depth[np.isfinite(last.depth)]
        usual = float(np.median(valid)) if valid.size else None
        depth = {"valid": valid.size / last.depth.size, "median_m": usual}
    (fx, _, cx), (_, fy, cy), _ = lens.matrix.tolist()
    known = {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "distortion": lens.distortion.tolist()}
    return {
        "width": lens.width,
        "height": lens.height,
        "frame": last.frame,
        "rate_hz": (len(pictures) - 1) / span if span > 0 else None,
        "intrinsics": known if lens.known else None,
        "depth": depth,
    }


def problems_of(pictures: Sequence[Picture]) -> list[str]:
    """Each with its fix."""
    last, found = pictures[-1], []
    if not last.intrinsics.known:
        found.append("The camera is not calibrated. Run 'hrc calibrate intrinsics'.")
    if np.percentile(last.rgb, 99) < _DARK:
        found.append("The picture is all but black. Uncover the lens, or give it light.")
    if (blown := float((last.rgb.min(axis=2) >= 250).mean())) > _BLOWN:
        found.append(f"{blown:.0%} of the picture is pure white. Dim the light or the exposure.")
    if last.depth is not None and (valid := float(np.isfinite(last.depth).mean())) < _FEW_DEPTHS:
        found.append(
            f"Only {valid:.0%} of the pixels have a depth. Is the camera too near, or the scene "
            "shiny, black or clear?"
        )
    return found
