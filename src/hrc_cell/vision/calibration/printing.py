"""A board's pattern as an image, and on a page at its true size."""

import io
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from hrc_cell.cell.boards import Board
from hrc_cell.errors import InputError

PAPERS = {"a4": (297.0, 210.0), "letter": (279.4, 215.9), "a3": (420.0, 297.0)}
PAPERS |= {"a2": (594.0, 420.0), "a1": (841.0, 594.0)}
_MARKER, _DOT = 0.75, 0.4
"""As shares of the spacing."""
_MARGIN, _CAPTION, _RULER, _PX_PER_MM = 8.0, 10.0, 100.0, 12


def charuco(board: Board) -> Any:
    """OpenCV's, in mm."""
    markers = cv2.aruco.getPredefinedDictionary(
        getattr(cv2.aruco, f"DICT_{board.bits}X{board.bits}_1000")
    )
    side = board.marker_mm or _MARKER * board.spacing_mm
    return cv2.aruco.CharucoBoard((board.columns, board.rows), board.spacing_mm, side, markers)


def pattern(board: Board, pitch: int) -> NDArray[np.uint8]:
    """Black on white, as large as `board.size`, with an even `pitch` of pixels to each spacing."""
    if board.kind == "charuco":
        # OpenCV asserts on some sizes, so each marker is drawn alone and centred in its square.
        image, marked = _squares(board, pitch), charuco(board)
        side = 2 * round(marked.getMarkerLength() / board.spacing_mm * pitch / 2)
        whites = np.argwhere(image[::pitch, ::pitch]) * pitch + (pitch - side) // 2
        for index, (top, left) in enumerate(whites):
            marker = marked.getDictionary().generateImageMarker(index, board.bits + 2)
            image[top : top + side, left : left + side] = cv2.resize(
                marker, (side, side), interpolation=cv2.INTER_NEAREST_EXACT
            )
    elif board.kind == "chessboard":
        image = _squares(board, pitch)
    else:
        radius = np.hypot(*np.indices((pitch, pitch)) - (pitch - 1) / 2)
        tile = (255 * (radius > _DOT * pitch / 2)).astype(np.uint8)
        image = np.tile(tile, (board.rows, board.columns))
    return np.pad(image, pitch // 2, constant_values=255)


def page(board: Board, paper: str, kind: str) -> bytes:
    """A "PDF" or a "PNG" in landscape, with the board's name and a ruler to check the print by."""
    sides = np.array([board.columns, board.rows]) * board.spacing_mm
    needed = sides + 2 * _MARGIN + (0, _CAPTION)
    if (needed > PAPERS[paper]).any():
        larger = [name for name, size in PAPERS.items() if (needed <= size).all()]
        raise InputError(
            f"the board is {sides[0]:g} x {sides[1]:g} mm, which does not fit on {paper}. Give "
            f"{f'--paper {larger[0]}, or ' if larger else ''}a smaller board."
        )
    pitch = 2 * round(board.spacing_mm * _PX_PER_MM / 2)
    scale, image = pitch / board.spacing_mm, Image.fromarray(pattern(board, pitch))
    width, height = (round(side * scale) for side in PAPERS[paper])
    sheet = Image.new("L", (width, height), 255)
    top = (height - round(_CAPTION * scale) - image.height) // 2
    sheet.paste(image, ((width - image.width) // 2, top))
    draw, left, level = ImageDraw.Draw(sheet), 2 * _MARGIN * scale, height - _MARGIN * scale
    draw.rectangle((left, level - 0.6 * scale, left + _RULER * scale - 1, level), fill=0)
    words = f"{board.name}    Print at 100 %: this line is {_RULER:g} mm long."
    draw.text((left + (_RULER + 4) * scale, level), words, 0, ImageFont.load_default(36), "ls")
    file, dpi = io.BytesIO(), 25.4 * scale
    sheet.convert("1", dither=Image.Dither.NONE).save(file, kind, dpi=(dpi, dpi), title=board.name)
    return file.getvalue()


def _squares(board: Board, pitch: int) -> NDArray[np.uint8]:
    colours = (np.indices((board.rows, board.columns)).sum(axis=0) % 2 * 255).astype(np.uint8)
    return np.asarray(colours.repeat(pitch, axis=0).repeat(pitch, axis=1))
