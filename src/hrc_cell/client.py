"""The Python client, for users' own tasks. The same calls run a live cell and a simulated one.

    with connect() as cell:
        arm = cell.arm()
        arm.move("home")
        arm.move_linear(arm.pose().shifted(z=0.05))

Its errors are in `hrc_cell.errors`.
"""

import atexit
from pathlib import Path

from hrc_cell.drivers.grippers import Grip
from hrc_cell.files import home_expanded
from hrc_cell.planning.terms import Arc, Joint, Line, Speed
from hrc_cell.scripting.arm import Arm
from hrc_cell.scripting.cell import Cell
from hrc_cell.scripting.jobs import Job
from hrc_cell.scripting.sim_parts import Handling, LoosePart
from hrc_cell.scripting.simulation import Simulation, Truth
from hrc_cell.scripting.terms import (
    Detection,
    Grasp,
    Part,
    Pose,
    Safety,
    Sighting,
    Status,
    WireResult,
)
from hrc_cell.vision.images import Picture

__all__ = [
    "Arc",
    "Arm",
    "Cell",
    "Detection",
    "Grasp",
    "Grip",
    "Handling",
    "Job",
    "Joint",
    "Line",
    "LoosePart",
    "Part",
    "Picture",
    "Pose",
    "Safety",
    "Sighting",
    "Simulation",
    "Speed",
    "Status",
    "Truth",
    "WireResult",
    "connect",
    "simulate",
]


def connect(namespace: str = "", timeout: float = 30.0) -> Cell:
    """The cell that runs in that ROS namespace. This neither starts nor resets it."""
    from hrc_cell.nodes.link import LiveLink

    cell = Cell(LiveLink(namespace, timeout))
    atexit.register(cell.close)
    return cell


def simulate(
    cell: Path | str, *, robot: str = "", seed: int = 0, model: Path | str | None = None
) -> Simulation:
    """A cell file or a shipped cell, simulated in this process with no ROS, reset and ready.

    Whatever driver the file names, no robot is spoken to. `robot` replaces the file's, and
    `model` its `vision.model`.
    """
    from hrc_cell.scripting.offline import OfflineLink

    link = OfflineLink(str(cell), robot, seed)
    if model is not None:
        link.use_model(home_expanded(model))
    return Simulation(link)
