"""The simulator's loose parts and moving fingers, as both views show them."""

from collections.abc import Mapping
from typing import NamedTuple

from hrc_cell.cell.grippers import Fingers
from hrc_cell.cell.load import Cell
from hrc_cell.robot.tree import Shape
from hrc_cell.sim.loose.shapes import primitives
from hrc_cell.sim.placed import Placed


class PartsNow(NamedTuple):
    """From `sim/parts`."""

    parts: list[Placed]
    gaps: Mapping[str, float]
    """By arm."""


def kinds(cell: Cell) -> dict[str, list[Shape]]:
    """What each looks like."""
    return {kind.name: list(primitives(kind.shapes)) for kind in cell.settings.sim.part_kinds}


def fingers(cell: Cell) -> dict[str, Fingers]:
    """By arm, those that the simulator moves."""
    grippers = {arm: one for view in cell.views for arm, one in view.simulated_grippers.items()}
    return {arm: one.fingers for arm, one in grippers.items() if one.fingers}
