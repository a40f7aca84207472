"""Which grasp is the best."""

import math

from hrc_cell.vision.grasping.terms import Hold

_AMPLE = 0.004
"""m to spare, beyond which more is no better."""


def merit(hold: Hold) -> float:
    """More is better: room for error, a deep and central hold, square to the part and upright."""
    tilt = math.acos(min(-hold.world_T_tcp[2, 2], 1.0))
    return (
        min(hold.spare / _AMPLE, 1.0)
        + 0.8 * hold.bite
        - hold.off_centre
        - 0.8 * hold.skew
        - 0.4 * tilt
        - 5 * hold.width
    )
