"""What a step hands back."""

from typing import NamedTuple

from hrc_cell.mechanisms.contact.detection import Indices
from hrc_cell.robot.frames import Array


class Contacts(NamedTuple):
    """The closed contacts, one in each row, in the world's axes."""

    solids: Indices
    """Two indices into `World.solids`."""
    points: Array
    normals: Array
    """From the first solid to the second."""
    gaps: Array
    forces: Array
    """On the second solid: the step's impulse, divided by its duration."""
    torques: Array
    """Likewise, of rolling and torsional friction."""


class Step(NamedTuple):
    """The state after a step. Unless it has `converged`, it is only the best that was found."""

    t: float
    q: Array
    v: Array
    converged: bool
    residual: float
    """m/s: the largest violation of a law on speeds. Those on gaps count in `converged`."""
    sweeps: int
    newton_steps: int
    penetration: float
    """m. Moreau-Jean's is that of the end that it foresaw, where it looks for contacts."""
    contacts: Contacts
    limit_forces: Array
    """On each velocity, from the joint limits."""
    drive_forces: Array
    """Likewise from driven and mimic joints."""
    loop_forces: Array
    """On the second point of each loop."""
    parts: int = 1
    """Into which it was split, so as to converge. The forces are then those of the last."""


def joined(parts: list[Step]) -> Step:
    """The step that was taken in these parts."""
    return parts[-1]._replace(
        converged=all(part.converged for part in parts),
        residual=max(part.residual for part in parts),
        penetration=max(part.penetration for part in parts),
        parts=len(parts),
    )
