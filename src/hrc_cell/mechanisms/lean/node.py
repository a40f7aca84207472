"""A set of contacts in the search's tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from hrc_cell.mechanisms.lean.motions import Motion
from hrc_cell.mechanisms.lean.postures import Posture
from hrc_cell.mechanisms.lean.scene import Contact


@dataclass(eq=False)
class Node:
    """With the posture in which it is entered."""

    stance: dict[str, Contact]
    posture: Posture
    feet: dict[str, Contact]
    """Where each foot is, or was last."""
    parent: "Node | None" = None
    motion: Motion | None = None
    """On the parent's contacts, from its posture to this one."""
    left: Contact | None = None
    """The contact that has just been given up."""
    miss: float = math.inf
    """m that it falls short of the goal, if that has been found out."""
    failed: bool = False

    def lineage(self) -> Iterator["Node"]:
        """This one, and so on up to the root."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def alive(self) -> bool:
        """Whether no motion on the way to it has failed."""
        return not any(node.failed for node in self.lineage())
