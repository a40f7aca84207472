"""A part on its way from a tray to a bin."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from hrc_cell.cell.pick_place import Tray
from hrc_cell.client import Grasp, Part, Pose, Sighting
from hrc_cell.pick_place.heap import Heap
from hrc_cell.robot.frames import Array, inverse

_FINGER = 0.01
"""m beside the jaws' opening that a finger is taken to fill."""


@dataclass
class Load:
    """It is noted before the gripper closes, so that a stop at any moment can be made good."""

    label: str
    tray: Tray
    part: Part
    grasp: Grasp
    aside: bool = False
    """Whether it goes back into its tray, and into no bin."""
    stage: Literal["closing", "carried", "opening"] = "closing"
    into: Heap | None = None
    """Where it is being let go."""

    @classmethod
    def of(cls, sighting: Sighting, grasp: Grasp, tray: Tray, *, aside: bool) -> "Load":
        """As it will sit in the gripper."""
        centre = sighting.pose or grasp.pose
        held = Pose.from_matrix(inverse(grasp.pose.matrix) @ centre.matrix)
        part = Part(sighting.size, tuple(held.xyz.tolist()), tuple(held.rpy.tolist()))
        return cls(sighting.label, tray, part, grasp, aside)

    @property
    def outcome(self) -> str:
        """What it counts as, once it is set down."""
        return "moved" if self.aside else "binned"

    def bounds(self, turn: Array, *, fingers: bool) -> tuple[Array, Array]:
        """The lowest and highest corner of a box round it, from the tool point so turned."""
        tool_T_part = Pose(self.part.xyz, self.part.rpy).matrix
        corners = np.array(list(product([-0.5, 0.5], repeat=3))) * self.part.size
        points = corners @ tool_T_part[:3, :3].T + tool_T_part[:3, 3]
        if fingers:
            beside = self.grasp.opening / 2 + _FINGER
            points = np.vstack([points, [[0, beside, 0], [0, -beside, 0]]])
        points = points @ turn.T
        return points.min(axis=0), points.max(axis=0)
