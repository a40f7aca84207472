"""Hand-eye calibration from photos of a board."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.calibration.albums import Album
from hrc_cell.vision.calibration.finding import turned_alike
from hrc_cell.vision.calibration.hand_eye import HandEye, from_pairs
from hrc_cell.vision.calibration.lens import LensFit, fit_lens, rms
from hrc_cell.vision.calibration.mistakes import require_count, require_variety
from hrc_cell.vision.calibration.poses import inverses
from hrc_cell.vision.calibration.streams import Pairs
from hrc_cell.vision.images import Intrinsics


@dataclass(frozen=True, eq=False)
class PhotoFit:
    """The camera's pose, and how the lens that it was found with fits the photos."""

    found: HandEye
    lens: Intrinsics
    lens_miss: float
    """px RMS, with each board where it fits best."""
    held_out: float
    """px RMS, with each board where the arm and the other views put it."""
    own_lens: LensFit | None
    """From these photos, if they suffice for one."""


def from_album(album: Album, hands: Array, lens: Intrinsics | None, *, fixed: bool) -> PhotoFit:
    """`hands` has `base_T_flange` for each view. Without a `lens`, it is fitted to the photos."""
    require_count(len(album.views), "photos that show the board")
    require_variety(hands)
    own = None
    if lens is None:
        try:
            lens = (own := fit_lens(album.views, album.size)).lens
        except RefusedError as error:
            raise RefusedError(f"{error} Or give the camera's --intrinsics.") from error
    elif (lens.width, lens.height) != album.size:
        raise InputError(
            f"the intrinsics are for {lens.width} x {lens.height} pixels, and the photos have "
            f"{album.size[0]} x {album.size[1]}. Give the right ones, or --fit-intrinsics."
        )
    else:
        with suppress(RefusedError):
            own = fit_lens(album.views, album.size)
    views = turned_alike(album.views, hands, lens, album.board)
    cameras = inverses(np.array([view.pose(lens) for view in views]))
    found = from_pairs(Pairs(hands, cameras, [v.label for v in views]), fixed=fixed, photos=True)
    kept = np.flatnonzero(found.kept)
    lens_miss = rms([views[n].miss(lens) for n in kept])
    held_out = rms([views[n].miss(lens, found.expected[n]) for n in kept])
    return PhotoFit(found, lens, lens_miss, held_out, own)
