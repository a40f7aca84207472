"""How a hand's joints go together, and so how 8 values stand for 24 (the report's section 5).

The relations between fingers each describe one situation, and do not all hold at once.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand.anatomy import AT, FINGERS, LOWER, UPPER, finger_number
from hrc_cell.passivity.checks import numbers, positive, whole
from hrc_cell.robot.frames import Array

WITHIN = (
    ("thumb_mcp", 5 / 4, "thumb_tmc"),
    ("thumb_ip", 1 / 2, "thumb_mcp"),
    *((f"{finger}_pip", 3 / 4, f"{finger}_mcp") for finger in FINGERS[1:]),
    *((f"{finger}_dip", 2 / 3, f"{finger}_pip") for finger in FINGERS[1:]),
)
"""A joint is that share of another, which comes earlier in this list or not at all."""
RING_LEADS = {"middle_mcp": math.radians(60), "little_mcp": math.radians(50)}
"""The most by which the ring finger can be flexed beyond its neighbours."""
_DRAGGED: dict[str, dict[str, float]] = {
    "index": {"middle": 1 / 5},
    "middle": {"ring": 1.0},
    "little": {"ring": 7 / 12, "middle": 7 / 12 * 3 / 2},
}
DESCRIPTORS = {
    number: (
        *("thumb_ip", "thumb_tmc_abd", f"index_{joint}", "index_mcp_abd"),
        *(f"middle_{joint}", f"ring_{joint}", f"little_{joint}", "little_mcp_abd"),
    )
    for number, joint in ((1, "dip"), (2, "mcp"))
}


def reconstruct(values: ArrayLike, descriptor: int) -> Array:
    """24 joints from the 8 of a descriptor, or rows of them from rows. All are within their ranges.

    The middle finger has no abduction, the ring finger has the little one's, and the palm is flat.
    """
    known = DESCRIPTORS[whole("descriptor", descriptor, 1, 2)]
    given = _rows("A descriptor", values, 8)
    q = np.zeros((*given.shape[:-1], 24))
    q[..., [AT[name] for name in known]] = given
    q, done = q.clip(LOWER, UPPER), set(known)
    for joint, share, leader in reversed(WITHIN):
        if joint in done and leader not in done:
            _set(q, leader, q[..., AT[joint]] / share)
            done.add(leader)
    for joint, share, leader in WITHIN:
        if joint not in done:
            _set(q, joint, share * q[..., AT[leader]])
    _set(q, "ring_mcp_abd", q[..., AT["little_mcp_abd"]])
    return np.asarray(q)


def constrained(q: ArrayLike) -> Array:
    """A posture, or rows of them, made to keep every constraint that always holds.

    The ring finger drags its neighbours and takes the little one's abduction. Each finger's outer
    joints follow its MCP joint, and the thumb's its TMC joint, as far as their ranges let them.
    """
    made = _rows("A posture", q, 24).clip(LOWER, UPPER)
    for joint, lead in RING_LEADS.items():
        made[..., AT[joint]] = np.maximum(made[..., AT[joint]], made[..., AT["ring_mcp"]] - lead)
    _set(made, "ring_mcp_abd", made[..., AT["little_mcp_abd"]])
    for joint, share, leader in WITHIN:
        _set(made, joint, share * made[..., AT[leader]])
    return np.asarray(made)


def flexed(finger: str, angle: float) -> Array:
    """The posture of an open hand that means to flex one finger alone, whose neighbours go along.

    `angle` is that of its MCP joint, or of the thumb's TMC joint.
    """
    joint, q = f"{finger}_mcp" if finger_number(finger) else "thumb_tmc", np.zeros(24)
    q[AT[joint]] = positive("The angle", angle, or_zero=True)
    if angle > UPPER[AT[joint]] + 1e-3:
        raise InputError(f"{joint} flexes to {UPPER[AT[joint]]:.3f} rad, and not to {angle:g}.")
    for other, share in _DRAGGED.get(finger, {}).items():
        q[AT[f"{other}_mcp"]] = share * angle
    if finger == "ring":  # Its neighbours flex alike, as little as it lets them.
        q[[AT[name] for name in RING_LEADS]] = max(angle - min(RING_LEADS.values()), 0.0)
    return constrained(q)


def _set(q: Array, joint: str, values: Array) -> None:
    """Within its range at once, so that the next joint follows what this one really does."""
    q[..., AT[joint]] = np.clip(values, LOWER[AT[joint]], UPPER[AT[joint]])


def _rows(name: str, given: ArrayLike, size: int) -> Array:
    made = numbers(name, given)
    if made.shape[-1:] != (size,):
        raise InputError(f"{name} has {size} values, and this has the shape {made.shape}.")
    return made
