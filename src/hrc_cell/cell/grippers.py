"""The `gripper` group of a tool."""

import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from hrc_cell.settings import Number, Settings, setting

LONGEST_SIGNAL_NAME = 64
FORCE_LIMIT = 140.0
"""N with which fingers may close beside people: what ISO/TS 15066 allows on a clamped hand."""
CUP_LENGTH = 0.02
_STRONGEST_HAND = 20.0


def checked_signal(name: str) -> str:
    """The name goes into a controller's protocol, so it keeps to what all of them allow."""
    plain = all(c.isascii() and (c.isalnum() or c in "_.") for c in name)
    if not plain or len(name) > LONGEST_SIGNAL_NAME or name.startswith("."):
        raise ValueError(
            f"a signal's name has up to {LONGEST_SIGNAL_NAME} letters, digits, underscores and dots"
        )
    return name


Signal = Annotated[str, AfterValidator(checked_signal)]


class Fingers(Settings):
    """Two boxes that close along the tool point's y axis. It lies between their tips."""

    length: Number = setting(0.05, unit="m", ge=0.005, le=0.5, doc="Back from the tips, along z.")
    width: Number = setting(0.016, unit="m", ge=0.002, le=0.3, doc="Along x.")
    thickness: Number = setting(0.006, unit="m", ge=0.001, le=0.1, doc="Of each, along y.")

    @property
    def size(self) -> tuple[float, float, float]:
        """Of each, along the tool point's axes."""
        return self.width, self.thickness, self.length

    def centres(self, gap: float) -> list[tuple[float, float, float]]:
        """Of both, in the tool point's frame."""
        return [(0.0, side * (gap + self.thickness) / 2, -self.length / 2) for side in (1, -1)]


class Gripper(Settings):
    """A gripper that the robot's controller switches. It approaches along the tool point's z."""

    kind: Literal["digital", "parallel", "vacuum", "yumi_hand"] = setting(doc="What it is.")
    output: Signal = setting(
        "", doc="The output that closes it, turns the vacuum on, or starts a `parallel` one."
    )
    release_output: Signal = setting(
        "", doc="The output that opens it, if it has two valves; or that blows a part off."
    )
    gap_outputs: list[Signal] = setting(
        [], max_length=8, doc="Of a `parallel` one: its gap as a binary number, lowest bit first."
    )
    force_outputs: list[Signal] = setting([], max_length=8, doc="Likewise, its force.")
    sensor: Signal = setting("", doc="An input that is on while it holds a part.")
    stroke: Number = setting(0.05, unit="m", gt=0, le=1, doc="The gap when it is open.")
    time: Number = setting(
        0.5, unit="s", gt=0, le=10, doc="That it needs to close or open, or to build its vacuum."
    )
    force: Number = setting(
        10.0,
        unit="N",
        gt=0,
        le=5000,
        doc="Of each finger, at most; a `yumi_hand` has up to 20. Of a cup, what it can lift.",
    )
    fingers: Fingers | None = setting(None, doc="Their shape, which is then part of the tool.")
    cup_diameter: Number | None = setting(
        None, unit="m", ge=0.002, le=0.3, doc="Likewise, of a vacuum cup round the tool point."
    )

    @property
    def gaps(self) -> list[float]:
        """Those of a `parallel` one, by their number."""
        last = 2 ** len(self.gap_outputs) - 1
        return [self.stroke * (number / max(last, 1)) for number in range(last + 1)]

    @property
    def forces(self) -> list[float]:
        """Likewise."""
        count = 2 ** len(self.force_outputs)
        return [self.force * (number + 1) / count for number in range(count)]

    @property
    def senses(self) -> bool:
        """Whether it can tell that it holds a part."""
        return bool(self.sensor) or self.kind == "yumi_hand"

    @property
    def has_shape(self) -> bool:
        """Whether it has fingers or a cup, with which it can take a simulated part."""
        return bool(self.fingers or self.cup_diameter)

    def opening(self, gap: float) -> float:
        """The narrowest gap that it can open to and that is at least `gap`, or else its stroke."""
        if self.kind == "yumi_hand":
            return min(gap, self.stroke)
        wide = (step for step in self.gaps if step >= gap or math.isclose(step, gap))
        return next(wide, self.stroke) if self.kind == "parallel" else self.stroke

    @model_validator(mode="after")
    def _is_wired(self) -> Self:
        numbers = [*self.gap_outputs, *self.force_outputs]
        signals = [name for name in (self.output, self.release_output, self.sensor) if name]
        if self.kind == "yumi_hand" and signals:
            raise ValueError("a yumi_hand has no outputs or sensor of its own; leave them out")
        if self.kind != "yumi_hand" and not self.output:
            raise ValueError(f"a {self.kind} gripper needs its 'output'")
        if len(set(signals)) < len(signals):
            raise ValueError("'output', 'release_output' and 'sensor' must be different signals")
        if self.kind != "parallel" and numbers:
            raise ValueError("'gap_outputs' and 'force_outputs' are for 'kind: parallel'")
        if self.kind == "parallel" and (self.release_output or not self.gap_outputs):
            raise ValueError("a parallel gripper needs 'gap_outputs', and has no 'release_output'")
        if "" in numbers or len({*signals, *numbers}) < len(signals) + len(numbers):
            raise ValueError("each of 'gap_outputs' and 'force_outputs' needs a signal of its own")
        return self

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "yumi_hand" and self.force > _STRONGEST_HAND:
            raise ValueError(f"a yumi_hand's 'force' is at most {_STRONGEST_HAND:g} N")
        if self.fingers if self.kind == "vacuum" else self.cup_diameter:
            raise ValueError("a vacuum gripper has a 'cup_diameter', and the others have 'fingers'")
        return self
