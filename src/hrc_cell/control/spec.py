"""A Cartesian mode or a task, as the servo takes it: checked, complete, and in JSON types."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

AXES = ("x", "y", "z", "rx", "ry", "rz")
POSITION, FORCE, COMPLIANT = "p", "f", "c"
"""What an axis controls."""
TASKS = ("touch", "follow", "wipe", "insert")
TARGETS = ("pose", "twist", "wrench")
STREAMS = {
    "pose": ("pose",),
    "twist": ("twist",),
    "admittance": TARGETS,
    "impedance": TARGETS,
    "hybrid": TARGETS,
    "hand_guiding": (),
}
"""What each mode takes."""
ENDING = "ending"
"""The stage of a mode or task that is stopping for good."""
RESTING_SPEED = 0.005
"""rad/s: slower than this, an arm in torque control can be held by position with no jolt."""
RAMP_TIME = 0.5
"""s in which the speed along a path rises or falls."""
TORQUE_SHARE, TORQUE_RISE = 0.5, 0.02
"""The gate passes this share of a joint's effort limit, and a rise to that in this many s."""


class Spec(NamedTuple):
    """`control.requests` describes the fields. Sixes are along and about the task frame's axes."""

    kind: str
    axes: str
    """For each axis, `POSITION`, `FORCE` or `COMPLIANT`."""
    rotation: Sequence[Sequence[float]]
    """Of the task frame: in the world's, or with `on_tool` in the tool point's."""
    on_tool: bool
    point: Sequence[float]
    """Where the wrench and the twist are taken, in the tool point's frame."""
    max_speed: float
    max_turn_rate: float
    max_force: float
    max_torque: float
    max_travel: float
    approach_speed: float
    mass: Sequence[float] = (1.0,) * 6
    damping: Sequence[float] = (1.0,) * 6
    stiffness: Sequence[float] = (0.0,) * 6
    null_stiffness: float = 0.0
    force: float = 0.0
    band: Sequence[float] = ()
    speed: float = 0.0
    path: Sequence[Sequence[float]] = ()
    """Rows of x and y from where the tool starts, the top speed there, and the way so far."""
    pitch: float = 0.0
    radius: float = 0.0
    depth: float = 0.0
    may_touch: Sequence[str] = ()
    controller: str = ""
    """One from another package, which then gives the twist."""
    teleop: Mapping[str, Any] | None = None
    """For one side of a teleoperation: its `role`, and the cell file's group as `settings`."""
