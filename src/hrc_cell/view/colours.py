"""Colours for the dark background that both views have."""

from collections.abc import Sequence

_DARKEST = 0.4


def on_dark(rgba: Sequence[float]) -> tuple[float, ...]:
    """A line that is dark, to be seen on paper, turns as light."""
    red, green, blue, alpha = (*rgba, 1.0)[:4]
    lift = 1 - 2 * brightest if (brightest := max(red, green, blue)) < _DARKEST else 0.0
    return red + lift, green + lift, blue + lift, alpha


def as_bytes(colour: Sequence[float]) -> tuple[int, int, int]:
    """Red, green and blue from 0 to 255."""
    red, green, blue = (round(255 * min(part, 1.0)) for part in colour[:3])
    return red, green, blue
