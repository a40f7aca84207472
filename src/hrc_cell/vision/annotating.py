"""Colour pictures from files, and boxes drawn on them."""

import colorsys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hrc_cell.photo import read_photo
from hrc_cell.vision.images import Box, Rgb


def read_rgb(path: Path) -> Rgb:
    """The upright photo in 8-bit colour. Grey of more bits is scaled by its brightest pixel."""
    pixels = read_photo(path)
    if pixels.dtype != np.uint8:
        levels = np.maximum(np.nan_to_num(pixels.astype(np.float32), posinf=0), 0)
        pixels = (levels * (255 / max(levels.max(), 1e-9))).astype(np.uint8)
    return pixels if pixels.ndim == 3 else np.repeat(pixels[:, :, None], 3, axis=2)


def draw_boxes(rgb: Rgb, boxes: Sequence[Box], classes: Sequence[str] = ()) -> Rgb:
    """A copy with each box, label and score. A colour goes with each place in `classes`."""
    image = Image.fromarray(rgb)
    pen, width = ImageDraw.Draw(image), max(1, round(max(image.size) / 800))
    font = ImageFont.load_default(6 + 5 * width)
    names = list(dict.fromkeys([*classes, *sorted(box.label for box in boxes)]))
    for label, score, corners in sorted(boxes, key=lambda box: box.score):
        hue = 0.33 + 0.382 * names.index(label)
        colour = tuple(round(255 * level) for level in colorsys.hsv_to_rgb(hue % 1, 0.6, 1))
        text = f"{label} {score:.2f}"
        _, _, across, down = pen.textbbox((0, 0), text, font)
        x, y = max(0, min(corners[0], image.width - across - 2)), max(0, corners[1] - down - 1)
        pen.rectangle(corners, outline=colour, width=width)
        pen.rectangle((x, y, x + across + 2, y + down), fill=colour)
        pen.text((x + 1, y), text, (0, 0, 0), font)
    return np.array(image)
