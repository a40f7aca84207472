"""Postures by their joints' names: all 24, or the 8 of either descriptor."""

from collections.abc import Collection, Sequence

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand.anatomy import AT, JOINTS, LOWER, UPPER
from hrc_cell.mechanisms.hand.constraints import DESCRIPTORS, reconstruct
from hrc_cell.robot.frames import Array

LAYOUTS = {0: JOINTS, **DESCRIPTORS}
_ASTRAY = 0.5
"""rad beyond a joint's range, which no noise explains."""


def layout_of(names: Collection[str]) -> int:
    """The key in `LAYOUTS` of the one whose joints those are. Other names do not count."""
    given = {name for name in names if name in AT}
    key = min(LAYOUTS, key=lambda key: len(given ^ set(LAYOUTS[key])))
    if missing := [name for name in LAYOUTS[key] if name not in given]:
        raise InputError(
            f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing. "
            "Give all 24 joints, or the 8 of a descriptor."
        )
    if extra := sorted(given - set(LAYOUTS[key])):
        raise InputError(
            f"beside descriptor {key}, {', '.join(extra)} would be ignored. "
            "Leave that out, or give all 24 joints."
        )
    return key


def whole_postures(rows: Array, layout: int) -> Array:
    """Rows of 24 joints, from rows in that layout. Values near to a range are not refused."""
    names: Sequence[str] = LAYOUTS[layout]
    at = [AT[name] for name in names]
    astray = ~(np.abs(rows - rows.clip(LOWER[at], UPPER[at])) <= _ASTRAY)
    for row, column in np.argwhere(astray)[:1].tolist():
        raise InputError(
            f"{names[column]} is {rows[row, column]:g} rad in posture {row + 1}, and its range is "
            f"{LOWER[at[column]]:.2f} to {UPPER[at[column]]:.2f}. Flexion is positive, and a "
            f"column of degrees is named {names[column]}_deg."
        )
    return reconstruct(rows, layout) if layout else rows


def named_posture(names: Sequence[str], positions: Sequence[float]) -> Array:
    """24 joints from a glove's message."""
    if not len(names) == len(set(names)) == len(positions):
        raise InputError("give each joint's name once, and a position for each name.")
    given, layout = dict(zip(names, positions, strict=True)), layout_of(names)
    return np.asarray(whole_postures(np.array([[given[n] for n in LAYOUTS[layout]]]), layout)[0])
