"""The 24-joint hand and the solids that it touches, in the cell file and in a hand file."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hrc_cell.cell.common import Pose
from hrc_cell.settings import Number, Settings, setting

MOST_SOLIDS = 8
SHORTEST, LONGEST = 0.05, 0.5
"""m, of a hand."""
Bone = Annotated[Number, Field(ge=0.003, le=0.3)]
FourBones = tuple[Bone, Bone, Bone, Bone]
Side = Annotated[Number, Field(ge=0.001, le=10)]
Bend = Annotated[Number, Field(ge=-2, le=2)]
Descriptor = tuple[Bend, Bend, Bend, Bend, Bend, Bend, Bend, Bend]
_SIZES = {
    "plane": (),
    "sphere": ("radius",),
    "cylinder": ("radius", "length"),
    "box": ("x", "y", "z"),
}


class HandSize(Settings):
    """A right hand. Bones that are not given are in proportion to `length`."""

    length: Number = setting(
        0.185, unit="m", ge=SHORTEST, le=LONGEST, doc="From the wrist to the middle finger's end."
    )
    breadth: Number | None = setting(
        None, unit="m", ge=0.02, le=0.25, doc="Across the knuckles. By default 0.45 of `length`."
    )
    thumb: tuple[Bone, Bone, Bone] | None = setting(
        None, unit="m", doc="Its bones from the wrist outwards, each 0.003 to 0.3."
    )
    index: FourBones | None = setting(None, unit="m", doc="Likewise.")
    middle: FourBones | None = setting(None, unit="m", doc="Likewise.")
    ring: FourBones | None = setting(None, unit="m", doc="Likewise.")
    little: FourBones | None = setting(None, unit="m", doc="Likewise.")


class Solid(Settings):
    """Something for the fingertips to touch."""

    shape: Literal["plane", "sphere", "cylinder", "box"] = setting(
        doc="A plane's free side and a cylinder's axis are along z."
    )
    size: list[Side] = setting(
        [],
        unit="m",
        max_length=3,
        doc="A sphere's radius; a cylinder's radius and length; a box's sides. Each 0.001 to 10.",
    )
    pose: Pose = setting(Pose(), doc="Of its centre.")
    stiffness: Number = setting(600.0, unit="N/m", ge=10, le=2e4, doc="Under each fingertip.")

    @model_validator(mode="after")
    def _has_its_size(self) -> Self:
        if len(self.size) != len(wanted := _SIZES[self.shape]):
            raise ValueError(f"a {self.shape} has the 'size' [{', '.join(wanted)}]")
        return self


class VirtualHand(Settings):
    """A hand that the leader carries. The leader feels what its fingertips touch."""

    size: HandSize = setting(HandSize(), doc="Its size.")
    pose: Pose = setting(Pose(), doc="Of its wrist in the world, whenever a session begins.")
    posture: Descriptor = setting(
        (0.1, 0.3, 0.4, 0.0, 0.4, 0.4, 0.4, 0.0),
        unit="rad",
        doc="Its second descriptor, until a glove gives another. Each -2 to 2.",
    )
    finger_speed: Number = setting(
        2.0, unit="rad/s", ge=0.05, le=10, doc="No joint follows a glove faster."
    )
    finger_force: Number = setting(
        0.0,
        unit="N",
        ge=0,
        le=20,
        doc="A glove presses each fingertip on a solid up to this, and so pushes the leader.",
    )
    solids: list[Solid] = setting(
        min_length=1, max_length=MOST_SOLIDS, doc="What it can touch, in the world."
    )
