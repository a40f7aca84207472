"""What a test does with the loose parts of a simulated cell."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from hrc_cell.cell.scene import WORLD
from hrc_cell.errors import InputError
from hrc_cell.scripting.cell import Cell
from hrc_cell.scripting.terms import Pose, numbers

if TYPE_CHECKING:
    from hrc_cell.scripting.offline import OfflineLink
    from hrc_cell.sim.loose.parts import LooseParts

_TIME_TO_SETTLE = 5.0


class LoosePart(NamedTuple):
    """The ground truth of one part."""

    number: int
    kind: str
    pose: Pose
    held_by: str
    """An arm, or empty."""


class Handling(NamedTuple):
    """How all arms have treated the parts so far."""

    greatest_grip_force: float
    """N of one finger on a part."""
    strikes: int
    """Separate contacts of a tool with a part, other than by the inner face of a finger."""
    held_contacts: int
    """Separate contacts of a held part with a fixture or the floor, after it was lifted."""


class WithParts(Cell):
    """All of these need `sim.part_kinds` in the cell file."""

    def __init__(self, link: "OfflineLink") -> None:
        super().__init__(link)
        self._link = link

    def parts(self) -> list[LoosePart]:
        """For a test to judge by."""
        holders = self._loose.holders()
        return [
            LoosePart(number, kind, Pose.from_matrix(pose), holders.get(number, ""))
            for number, kind, pose in self._loose.placed()
        ]

    def handling(self) -> Handling:
        """Likewise."""
        tally = self._loose.tally
        return Handling(tally.greatest_grip_force, tally.strikes, tally.held_contacts)

    def add_part(self, kind: str, pose: Pose, *, settle: bool = True) -> int:
        """Let go of a new part there, and return its number. It must not be inside anything.

        With `settle` it comes to rest at once; without, it falls as time passes.
        """
        if not (isinstance(pose, Pose) and pose.frame == WORLD):
            raise InputError("give the part's pose as Pose(xyz, rpy), in the world frame")
        (number,) = self._loose.add([(str(kind), pose.matrix)])
        if settle:
            self.settle()
        return number

    def remove_parts(self, chosen: Iterable[int] | None = None) -> None:
        """Those with these numbers, or all."""
        given = [p.number for p in self._loose.placed()] if chosen is None else chosen
        listed = list(given) if isinstance(given, Iterable) else [given]
        self._loose.add([], numbers(listed, (len(listed),), "the parts' numbers").astype(int))

    def settle(self) -> bool:
        """Let falling parts come to rest, while no time passes. False if one rolls on for 5 s."""
        return self._loose.settle(_TIME_TO_SETTLE)

    def slip(self, arm: str = "") -> int:
        """The held part slips out now. Returns its number."""
        return self._loose.slip(self.arm(arm).name)

    @property
    def _loose(self) -> "LooseParts":
        if (loose := self._link.offline.loose) is None:
            raise InputError("the cell has no loose parts. Give it 'sim.part_kinds'")
        return loose
