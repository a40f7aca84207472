"""The `vision` group: what finds parts in the camera's pictures, and how they may be taken."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hrc_cell.cell.common import Coordinate, FilePath
from hrc_cell.settings import Count, Number, Settings, setting

Side = Annotated[Number, Field(ge=0.0005, le=1)]


class PartSize(Settings):
    """A hint that tells apart parts which touch, and gives the height that no camera sees."""

    label: str = setting(min_length=1, max_length=100, doc="One of the detector's.")
    size: tuple[Side, Side, Side] = setting(
        unit="m", doc="Length, width and height of its box-like body, without small pieces on top."
    )


class Vision(Settings):
    """From the camera's pictures to poses and grasps."""

    model: FilePath | None = setting(None, doc="From `hrc vision train`. Needed in order to look.")
    threshold: Number | None = setting(
        None, ge=0.01, le=1, doc="Least score of a detection. By default, the model's own."
    )
    arm: str = setting("", doc="Whose gripper the grasps are for. Empty: the first with one.")
    parts: list[PartSize] = setting([], max_length=100, doc="The sizes that are known.")
    least_depth: Number = setting(
        0.25, ge=0.05, le=1, doc="Share of the pixels on a part that must have a depth."
    )
    max_tilt: Number = setting(
        0.6, unit="rad", ge=0, le=1.0, doc="Of a grasp's approach, from straight down."
    )
    margin: Number = setting(
        0.0015, unit="m", ge=0.0005, le=0.02, doc="Least gap on each side of an open finger."
    )
    tip_margin: Number = setting(
        0.003, unit="m", ge=0, le=0.05, doc="Under the finger tips, beyond `servo.clearance`."
    )
    table_height: Coordinate | None = setting(
        None, unit="m", doc="For a camera without depth: the world z of what the parts lie on."
    )
    plane: FilePath | None = setting(None, doc="Or a file from `hrc calibrate plane`.")
    rate: Number = setting(
        2.0, unit="Hz", ge=0.1, le=30, doc="Most looks a second for those who subscribe."
    )
    threads: Count = setting(1, ge=1, le=16, doc="That the detector may use.")

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        labels = [part.label for part in self.parts]
        for label in labels:
            if labels.count(label) > 1:
                raise ValueError(f"'parts' gives two sizes for '{label}'; keep one")
        if self.plane and self.table_height is not None:
            raise ValueError("give either 'plane' or 'table_height'")
        return self
