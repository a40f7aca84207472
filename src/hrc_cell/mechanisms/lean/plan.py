"""What the planner finds, or how near it came."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from hrc_cell.errors import RefusedError
from hrc_cell.mechanisms.lean.scene import Contact
from hrc_cell.robot.frames import Array


class Stage(NamedTuple):
    """A motion on one set of contacts. It ends in the posture in which the next one starts."""

    contacts: tuple[Contact, ...]
    path: Array
    """A row for each sample: the base's position and quaternion (w last), and then the joints."""


class Effort(NamedTuple):
    """What a search took."""

    attempts: int = 0
    """Changes of contact that were tried."""
    stances: int = 0
    """Sets of contacts in the tree."""
    postures: int = 0
    """Calls of the posture generator."""
    iterations: int = 0


@dataclass(frozen=True, eq=False)
class Plan:
    """The contacts of one stage and of the next differ by one."""

    joints: tuple[str, ...]
    stages: tuple[Stage, ...]
    effort: Effort = Effort()  # noqa: RUF009 (a tuple)

    def postures(self) -> list[tuple[Array, tuple[Contact, ...]]]:
        """The start, each transition and the end, with the contacts that carry each."""
        first, last = self.stages[0], self.stages[-1]
        transitions = [
            (stage.path[-1], min(stage.contacts, after.contacts, key=len))
            for stage, after in pairwise(self.stages)
        ]
        return [(first.path[0], first.contacts), *transitions, (last.path[-1], last.contacts)]

    def events(self) -> list[str]:
        """What happens in each of `postures`, in words."""
        events = ["start"]
        for stage, after in pairwise(self.stages):
            before, now = ({c.patch: c.surface for c in s.contacts} for s in (stage, after))
            made = [f"{patch} onto {now[patch]}" for patch in now if patch not in before]
            broken = [f"{patch} off {before[patch]}" for patch in before if patch not in now]
            events.append(", ".join(made + broken))
        return [*events, "goal"]


class NoPlanError(RefusedError):
    """The search has ended without a plan."""

    def __init__(
        self, message: str, nearest: float, contacts: tuple[Contact, ...], effort: Effort
    ) -> None:
        super().__init__(message)
        self.nearest = nearest
        """m that were left, to the point that reaches or to the foot that was furthest off."""
        self.contacts, self.effort = contacts, effort
