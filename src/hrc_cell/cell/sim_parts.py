"""The loose parts of the simulated world."""

from hrc_cell.cell.common import NAME, Pose
from hrc_cell.cell.fixtures import ToolShape
from hrc_cell.settings import Number, Settings, setting


class SimPartKind(Settings):
    """A rigid part that a camera can see and a gripper can take."""

    name: str = setting(pattern=NAME, doc="As `sim.parts` calls it.")
    label: str = setting("", max_length=100, doc="In rendered training photos. Empty: its name.")
    shapes: list[ToolShape] = setting(
        min_length=1, max_length=16, doc="As a tool's, but in the part's frame."
    )
    mass: Number = setting(0.05, unit="kg", ge=0.001, le=20, doc="Its mass.")
    friction: Number = setting(0.6, ge=0, le=2, doc="Coulomb's coefficient.")
    shine: Number = setting(0.0, ge=0, le=1, doc="A shiny part has glints, and holes in its depth.")


class SimPart(Settings):
    """One part, where it starts."""

    kind: str = setting(pattern=NAME, doc="One of `sim.part_kinds`.")
    pose: Pose = setting(doc="In the world frame.")
