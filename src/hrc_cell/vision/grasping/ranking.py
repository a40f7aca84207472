"""Which grasp is the best."""

import math
from functools import lru_cache

from hrc_cell.grasping import Contact, Grasp
from hrc_cell.grasping.measures import centre_offset, wrench_hull
from hrc_cell.vision.grasping.terms import Hold

RANKING = 2
"""The version of today's order, which is logged with each picture."""
_AMPLE = 0.004
"""m to spare, beyond which more is no better."""
_FRICTION = 0.5
"""No camera sees it, so this is taken for every finger and part."""
_SLIPS = -10.0
"""Puts a grasp without force closure behind all that have it."""


def merit(hold: Hold, ranking: int = RANKING) -> float:
    """More is better: room for error, a deep, firm and central hold, square and upright.

    Ranking 1 has no grasp analysis. It is for replaying the bags that were recorded with it.
    """
    tilt = math.acos(min(-hold.world_T_tcp[2, 2], 1.0))
    off_centre, firmness = hold.off_centre, 0.0
    if ranking > 1:
        off_centre = round(centre_offset(hold.contacts), 12)  # So that mirror images stay equal.
        ball = _largest_ball(*(round(math.degrees(slant)) for slant in hold.slants))
        firmness = ball / _largest_ball(0, 0) - 1 if ball else _SLIPS
    return (
        min(hold.spare / _AMPLE, 1.0)
        + 0.8 * hold.bite
        - off_centre
        - 0.8 * hold.skew
        - 0.4 * tilt
        - 5 * hold.width
        + firmness
    )


@lru_cache(maxsize=4096)
def _largest_ball(low: int, high: int) -> float:
    """Of two fingers in the plane, on sides that slant by so many degrees. 0 if they would slip."""
    contacts = [
        Contact((0, side), (side * math.tan(math.radians(slant)), -side), _FRICTION)
        for side, slant in ((-1, low), (1, high))
    ]
    return wrench_hull(Grasp(contacts))[0]
