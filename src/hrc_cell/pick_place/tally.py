"""What pick and place tells of itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tally:
    """The state of a run, by its own sensors."""

    stage: str = "idle"
    tray: str = ""
    """Where the arm works."""
    due: tuple[str, ...] = ()
    """The trays where it has yet to go."""
    holding: str = ""
    """The label of the part in the gripper."""
    binned: int = 0
    moved: int = 0
    """Parts set down elsewhere in their tray."""
    missed: int = 0
    """Grasps that took nothing, or not as planned."""
    dropped: int = 0
    """Parts that left the gripper on the way."""
    full_bins: tuple[str, ...] = ()
    left: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By tray: each part that the last visit left there, and why."""
