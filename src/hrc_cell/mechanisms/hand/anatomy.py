"""The hand's joints, their ranges, and its proportions.

The report gives the chains and no sizes, so these are round estimates for an adult's right hand.
The palm's frame is at the wrist: x along the middle finger, y towards the thumb, and z out of the
back of the hand. Flexion is positive.
"""

import math

import numpy as np

from hrc_cell.errors import InputError

FINGERS = ("thumb", "index", "middle", "ring", "little")
JOINTS = (
    *(f"thumb_{joint}" for joint in ("tmc_abd", "tmc", "mcp", "ip")),
    *(f"{f}_{joint}" for f in FINGERS[1:] for joint in ("cmc", "mcp_abd", "mcp", "pip", "dip")),
)
AT = {name: index for index, name in enumerate(JOINTS)}
FIRSTS = (0, 4, 9, 14, 19, 24)
SPANS = tuple(slice(FIRSTS[finger], FIRSTS[finger + 1]) for finger in range(5))
"""Each finger's joints."""
LASTS = tuple(first - 1 for first in FIRSTS[1:])
LINKS = (
    *(f"thumb_{link}" for link in ("base", "metacarpal", "proximal", "distal")),
    *(
        f"{finger}_{link}"
        for finger in FINGERS[1:]
        for link in ("metacarpal", "knuckle", "proximal", "middle", "distal")
    ),
)
"""The one that each joint turns."""
PALM = "palm"
TWISTS = (math.pi / 2, 0.0, 0.0, 0.0, *(-math.pi / 2, math.pi / 2, 0.0, 0.0, 0.0) * 4)
"""The Denavit-Hartenberg alpha of tables 5.2 and 5.1. Every d is 0."""

_THUMB = [(-40, 55), (-20, 50), (-15, 65), (-20, 80)]
_CMC_AND_ABDUCTION = [(5, 30), (5, 20), (10, 25), (20, 35)]
_BENDS = [(-30, 90), (-10, 110), (-15, 90)]
LOWER, UPPER = np.radians(
    _THUMB + [ends for c, a in _CMC_AND_ABDUCTION for ends in ((0, c), (-a, a), *_BENDS)]
).T.copy()
LOWER.flags.writeable = UPPER.flags.writeable = False

LENGTH, BREADTH = 0.185, 0.083
"""m, of the hand that the following sizes are for."""
BONES = {
    "thumb": (0.046, 0.032, 0.020),
    "index": (0.067, 0.040, 0.023, 0.014),
    "middle": (0.065, 0.045, 0.026, 0.016),
    "ring": (0.059, 0.042, 0.025, 0.016),
    "little": (0.054, 0.033, 0.019, 0.014),
}
"""The last reaches to the centre of the fingertip's round end."""
RADII = (0.0095, 0.008, 0.008, 0.0078, 0.007)
"""Of each fingertip."""
ROOTS = (
    (0.022, 0.022, -0.012),
    (0.025, 0.021, 0.0),
    (0.025, 0.005, 0.0),
    (0.025, -0.010, 0.0),
    (0.023, -0.023, 0.0),
)
SPLAYS = (0.08, 0.0, -0.08, -0.19)
"""rad about z, of the four metacarpals."""
THUMB_POINTS, THUMB_BENDS = (0.5, 0.6, -0.62), (0.85, -0.5, 0.2)
"""With all its joints at 0, where the thumb points, and the way in which it flexes."""


def finger_number(finger: str) -> int:
    """Its place in `FINGERS`."""
    if finger not in FINGERS:
        raise InputError(f"there is no finger {finger!r:.60}. Choose from {', '.join(FINGERS)}.")
    return FINGERS.index(finger)
