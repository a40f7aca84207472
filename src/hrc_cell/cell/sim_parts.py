"""The loose parts of the simulated world."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ValidationInfo

from hrc_cell.cell.common import NAME, Pose, beside_the_file
from hrc_cell.cell.fixtures import ToolShape
from hrc_cell.resources import shipped_files
from hrc_cell.settings import Number, Settings, load_settings, setting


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


class _KindsFile(Settings):
    version: Literal[1] = setting(doc="Version of the file format: 1.")
    part_kinds: list[SimPartKind] = setting(doc="As in a cell file.")


def _from_a_file(value: object, info: ValidationInfo) -> object:
    """It is read at once, so that a recorded cell holds the parts and not their path."""
    if not isinstance(value, str):
        return value
    path = shipped_files("parts").get(value) or beside_the_file(Path(value), info)
    return load_settings(path, _KindsFile, "parts file").part_kinds


KindsOrFile = Annotated[list[SimPartKind], BeforeValidator(_from_a_file)]


class SimPart(Settings):
    """One part, where it starts."""

    kind: str = setting(pattern=NAME, doc="One of `sim.part_kinds`.")
    pose: Pose = setting(doc="In the world frame.")
