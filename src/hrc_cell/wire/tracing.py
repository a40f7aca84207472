"""From a photo to a trace: the steps in order, and the change from pixels to metres."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.spatial import KDTree

from hrc_cell.errors import InputError, RefusedError
from hrc_cell.photo import MAX_PIXELS, MIN_SIDE
from hrc_cell.wire.calibration import Calibration
from hrc_cell.wire.curves import Array, across, headings, resample
from hrc_cell.wire.game import require_length
from hrc_cell.wire.refine import centre_on_edges, corners, find_end, inside, sample
from hrc_cell.wire.route import find_route
from hrc_cell.wire.segment import Ridges, blurred, find_ridges, sharp_edges, to_grey
from hrc_cell.wire.trace import Debug, Grey, Picture, Trace

Crop = tuple[int, int, int, int]

_WORKING_WIDTH = 8.0  # pixels across the wire; finer photos are reduced to this
_THINNEST = 1.5  # pixels across the wire
_MOST_WORKING_PIXELS = 13_000_000
_TRACE_ERROR = 0.5  # working pixels
_FAINTEST_OBSTACLE = 0.45  # as a share of the wire's contrast
_EXTRAPOLATION = 0.05  # how far a wire may leave the calibrated area, as a share of its size


def trace_wire(
    image: NDArray[Any],
    m_per_px: float | Calibration,
    wire_diameter: float,
    *,
    crop: Crop | None = None,
    bright: bool | None = None,
    debug: Debug | None = None,
) -> Trace:
    """Find the one wire in a picture. The trace starts at the end that is farther left.

    Args:
        image: grey (H, W) or RGB (H, W, 3), of any depth.
        m_per_px: the size of a pixel in the wire's plane; or a calibration, in whose
            coordinates the trace then is.
        wire_diameter: in metres.
        crop: left, top, width and height in pixels. Coordinates stay those of the whole picture.
        bright: whether the wire is brighter than the board; None finds out.
        debug: called with the name and the picture of each stage, also before a refusal.

    Raises:
        InputError: an argument is wrong.
        RefusedError: there is no wire, or a gap, a crossing or a second wire; it says where.
    """
    require_length("wire's diameter", wire_diameter, 1e-4, 0.5)
    picture = _working_picture(np.asarray(image), m_per_px, wire_diameter, crop)
    stated = wire_diameter / picture.pixel_size
    show = debug or (lambda _name, _stage: None)
    show("grey", picture.grey)
    ridges = find_ridges(picture.grey, stated, bright)
    picture = replace(picture, grey=ridges.grey)
    show("contrast", ridges.contrast)
    show("mask", ridges.mask)

    route, piece = find_route(ridges, stated, picture)
    line, widths = centre_on_edges(blurred(ridges.grey, 0.5), route, piece.width)
    width = float(np.median(widths))
    if not 0.4 * stated <= width <= 1.6 * stated + 1.5:
        raise RefusedError(
            f"The wire at {picture.where(line[len(line) // 2])} looks "
            f"{width * picture.pixel_size * 1e3:.1f} mm thick, not {wire_diameter * 1e3:g} mm. "
            "Check the scale and the wire's diameter."
        )
    whole = _whole_part(picture, line, width)
    line, widths = line[whole], widths[whole]
    sideways = across(headings(line)) * widths[:, None] / 2
    first, last = (find_end(ridges.contrast, line[::way], width, ridges.floor) for way in (-1, 1))
    edges = [resample(line + side * sideways, 0.5) for side in (-1, 1)]
    line = resample(np.vstack([first.point, line, last.point]), 1.0)
    if tuple(first.point) > tuple(last.point):
        line, first, last = line[::-1], last, first
    obstacles = _obstacles(ridges, line, width)
    show("trace", _drawn(ridges.grey, line, obstacles))
    for end in (first, last):
        if end.fades:
            raise RefusedError(
                f"The wire fades from view at {picture.where(end.point)}, so its end is not "
                "known. Glare or shadow hides it: change the light."
            )
    thinnest = float(median_filter(widths, int(2 * stated) | 1).min())
    return Trace(
        points=picture.to_plane(line),
        outline=picture.to_plane(np.vstack([*edges, first.outline, last.outline])),
        obstacles=picture.to_plane(obstacles),
        error=_error(picture, line, m_per_px, stated - thinnest),
        at_border=(first.at_border, last.at_border),
        picture=picture,
        corners=picture.to_plane(corners(ridges.contrast, piece.rim, line, max(width, stated))),
    )


def _error(picture: Picture, line: Array, scale: float | Calibration, unseen: float) -> float:
    """The line's error, and the calibration's, which is known only near its points.

    `unseen` is how many pixels thinner than stated the wire looks where it looks thinnest. Of a
    shiny wire only a highlight may show, and the rest can lie all to one side of that.
    """
    off_centre = (
        _TRACE_ERROR + (unseen / 2 if unseen > 2 * _TRACE_ERROR else 0)
    ) * picture.pixel_size
    if not isinstance(scale, Calibration):
        return off_centre
    pixels = picture.to_photo(line)
    beyond = scale.beyond(pixels)
    if beyond.max() > _EXTRAPOLATION:
        raise RefusedError(
            f"The wire at {picture.where(line[np.argmax(beyond)])} lies outside the calibrated "
            "area, where the error is unknown. Calibrate with points all around the wire."
        )
    coarsest = scale.pixel_sizes(pixels).max() / _mean_pixel_size(scale)
    return float(off_centre * coarsest + scale.error)


def _mean_pixel_size(calibration: Calibration) -> float:
    return float(calibration.pixel_sizes(calibration.covered.mean(axis=0)[None]).mean())


def _drawn(grey: Grey, line: Array, obstacles: Array) -> NDArray[np.uint8]:
    canvas = np.repeat(np.clip(grey, 0, 255).astype(np.uint8)[..., None], 3, axis=2)
    for points, colour in ((obstacles, (192, 96, 255)), (line, (255, 32, 64))):
        x, y = np.clip(np.rint(points).astype(int), 0, np.array(grey.shape[::-1]) - 1).T
        canvas[y, x] = colour
    return canvas


def _obstacles(ridges: Ridges, line: Array, width: float) -> Array:
    """Sharp edges that are not the wire's own, and stand out much as the wire does near them."""
    contrast = sample(ridges.contrast, line)
    steps = sharp_edges(ridges, width, _FAINTEST_OBSTACLE * float(np.percentile(contrast, 5)))
    edges = np.argwhere(steps)[:, ::-1].astype(np.float64)
    distance, nearest = map(np.asarray, KDTree(line).query(edges))
    clear = steps[steps > 0] >= 0.7 * _FAINTEST_OBSTACLE * contrast[nearest]
    return np.asarray(edges[clear & (distance > 0.7 * width + 1.5)])


def _whole_part(picture: Picture, line: Array, width: float) -> slice:
    """The stretch of the line that has both edges in the picture. Only its ends may lack one."""
    whole = np.flatnonzero(inside(picture.grey, line, width / 2))
    breaks = np.flatnonzero(np.diff(whole) > 1)
    if len(breaks) or len(whole) < 3 * width:
        place = line[whole[breaks[0]] if len(breaks) else len(line) // 2]
        raise RefusedError(
            f"The wire runs along the picture's edge at {picture.where(place)}, so its far side "
            "is not seen. Take the photo, or crop it, with room around the wire."
        )
    return slice(whole[0], whole[-1] + 1)


def _working_picture(
    image: NDArray[Any], scale: float | Calibration, wire_diameter: float, crop: Crop | None
) -> Picture:
    _check_image(image)
    if isinstance(scale, Calibration):
        if image.shape[1::-1] != scale.size:
            raise InputError(
                f"The photo is {image.shape[1]} x {image.shape[0]} pixels, and the calibration is "
                f"for {scale.size[0]} x {scale.size[1]}. Use the camera as it was calibrated."
            )
        m_per_px, to_plane, to_pixels = _mean_pixel_size(scale), scale.to_plane, scale.to_pixels
    else:
        m_per_px = scale
        to_plane, to_pixels = (lambda pixels: pixels * scale), (lambda points: points / scale)
    require_length("size of a pixel", m_per_px, 1e-6, 0.1)
    left, top, columns, rows = _check_crop(crop, image)
    if wire_diameter / m_per_px < _THINNEST:
        raise RefusedError(
            f"A wire of {wire_diameter * 1e3:g} mm is only {wire_diameter / m_per_px:.2g} pixels "
            f"wide at this scale, and tracing needs {_THINNEST:g}. Check the scale, or move closer."
        )
    shrink = max(
        1.0,
        wire_diameter / m_per_px / _WORKING_WIDTH,
        (columns * rows / _MOST_WORKING_PIXELS) ** 0.5,
    )
    size = (round(columns / shrink), round(rows / shrink))
    if min(size) < MIN_SIDE:
        raise RefusedError(
            f"No wire found: at this scale a wire of {wire_diameter * 1e3:g} mm would fill the "
            "picture. Check the scale and the wire's diameter."
        )
    part = image[top : top + rows, left : left + columns]
    if part.dtype not in (np.uint8, np.uint16):
        part = part.astype(np.float32)
    small = cv2.resize(part, size, interpolation=cv2.INTER_AREA)
    grey = to_grey(np.asarray(small, dtype=np.float32))
    zoom = np.array([columns, rows]) / size
    origin = np.array([left, top]) + (zoom - 1) / 2
    return Picture(
        grey=grey,
        pixel_size=m_per_px * float(zoom.mean()),
        to_plane=lambda pixels: to_plane(pixels * zoom + origin),
        from_plane=lambda points: (to_pixels(points) - origin) / zoom,
        to_photo=lambda pixels: pixels * zoom + origin,
    )


def _check_image(image: NDArray[Any]) -> None:
    shaped = image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (1, 3, 4))
    if not shaped or image.dtype.kind not in "buif":
        raise InputError(
            f"The picture is a {image.dtype} array of shape {image.shape}. "
            "Give numbers, as grey (H, W) or RGB (H, W, 3)."
        )
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise InputError(f"The picture has over {MAX_PIXELS // 10**6} megapixels. Scale it down.")
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise InputError("The picture holds values that are not finite. Replace them first.")


def _check_crop(crop: Crop | None, image: NDArray[Any]) -> Crop:
    height, width = image.shape[:2]
    left, top, columns, rows = crop or (0, 0, width, height)
    if min(left, top) < 0 or left + columns > width or top + rows > height:
        raise InputError(
            f"The crop {left},{top},{columns},{rows} reaches outside the picture of {width} x "
            f"{height} pixels. Give left, top, width and height."
        )
    if min(columns, rows) < MIN_SIDE:
        raise InputError(
            f"{columns} x {rows} pixels are too few to trace. Give at least {MIN_SIDE} each way."
        )
    return left, top, columns, rows
