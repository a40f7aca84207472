"""When a vacuum cup seals, and when it is torn off."""

import mujoco
import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.sim.loose.hand import Hand
from hrc_cell.sim.loose.shapes import BELLOWS
from hrc_cell.sim.loose.stage import PART_GROUP, Stage

_DRAW, _UNEVEN = 0.003, 0.003
"""m: how far a cup draws a surface in, and how much that may differ round its rim."""
_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_RIM = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros(len(_ANGLES))])
_PARTS = (np.arange(6) == PART_GROUP).astype(np.uint8)


def sealed_on(stage: Stage, hand: Hand) -> int:
    """The number of the part that lies against its whole rim, or 0."""
    axis, geom, back = hand.rotation[:, 2].copy(), np.zeros(1, np.int32), 2 * BELLOWS
    gaps, numbers = [], set()
    for start in hand.pose[:3] + hand.cup_radius * _RIM @ hand.rotation.T - back * axis:
        distance = mujoco.mj_ray(stage.model, stage.data, start, axis, _PARTS, 1, -1, geom)
        if not 0 <= distance <= back + _DRAW:
            return 0
        gaps.append(distance)
        numbers.add(int(stage.roles[geom[0], 0]))
    return numbers.pop() if len(numbers) == 1 and np.ptp(gaps) <= _UNEVEN else 0


def is_torn_off(stage: Stage, hand: Hand, middle: Array, friction: float) -> bool:
    """Whether the part, with its middle there, is pulled, slid or peeled off the cup."""
    load, axis = stage.suction_load(hand), hand.rotation[:, 2]
    if (pull := -float(load @ axis)) < -hand.command.force:
        return False  # It is pressed onto something.
    spare, shear = hand.command.force - pull, np.linalg.norm(load + pull * axis)
    moment = np.linalg.norm(np.cross(middle - hand.pose[:3], load))
    peels = moment > spare * hand.cup_radius and (pull > 0 or shear > -pull)
    return bool(shear > friction * spare or peels)
