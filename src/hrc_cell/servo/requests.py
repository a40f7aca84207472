"""What the servo is asked, and what it reports."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hrc_cell.drivers.base import Answer, Order
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.safety.protocol import Permit


class Start(NamedTuple):
    """Follow a trajectory with the joints at these indices, which must be free and at its start."""

    goal: int
    latch_count: int
    """As the sender saw it: a goal from before a latch never runs after the reset."""
    passages: Sequence[Sequence[float]]
    joints: Sequence[int]
    trajectory: Trajectory
    slow: Sequence[Sequence[float]] = ()
    """Rows of begin, end and the greatest pace between them that leaves room to brake."""
    peaks: Sequence[float] = ()
    """If known: the most that it takes of a joint's speed limit, and of a link's speed in m/s."""


class Begin(NamedTuple):
    """Run a Cartesian mode or a task on the chain at this index, which must be free."""

    goal: int
    latch_count: int
    chain: int
    spec: Sequence[Any]
    """The fields of a `control.spec.Spec`."""


class Jog(NamedTuple):
    """Move a joint or a tool point for as long as `Target`s come. The robot must be free."""

    goal: int
    latch_count: int
    speed: float
    joint: int
    frame: str
    twist: Sequence[float]
    """The frame's direction, in the world's axes; empty to move the joint."""


class Retune(NamedTuple):
    """Give a running mode other gains and limits."""

    goal: int
    spec: Sequence[Any]


class Target(NamedTuple):
    """One message of a mode's stream."""

    goal: int
    stream: str
    values: Sequence[float]


class UseTorque(NamedTuple):
    """For an arm at rest: follow trajectories by computed torque, or not."""

    on: bool


class Zero(NamedTuple):
    """Take a chain's wrench for its bias."""

    chain: int


class Hold(NamedTuple):
    """For a chain at rest: the box round what it holds, and what tool and part may touch."""

    chain: int
    size: Sequence[float]
    """Empty if it holds nothing."""
    pose: Sequence[Sequence[float]]
    """`tcp_T_part`."""
    may_touch: Sequence[str]


class Cancel(NamedTuple):
    """Stop the goal in its own way, and drop it."""

    goal: int


class Halt(NamedTuple):
    """Latch a stop."""

    reason: str


class RobotNews(NamedTuple):
    """From the driver: why there is no reading, if it knows, and the robot's own speed."""

    silence: str
    speed: float


class Refused(NamedTuple):
    """The gate has not let an order through."""

    ticket: int
    error: str


class Latched(NamedTuple):
    """The servo has latched a stop."""

    reason: str


class GoalEnded(NamedTuple):
    """The goal's joints are at rest and free. `reason` is empty if it ran to its end."""

    goal: int
    reason: str


class Progress(NamedTuple):
    """A mode or task has begun, or has a new stage, or a new reason to be slow."""

    goal: int
    stage: str
    note: str


class Coupling(NamedTuple):
    """One side of a teleoperation reports; the fields are those of `teleop.words.Report`."""

    goal: int
    coupled: bool
    reason: str
    packet: Sequence[float]
    figures: Sequence[Sequence[float]]


class Zeroed(NamedTuple):
    """The answer to `Zero`; `refusal` is empty if it was done."""

    chain: int
    refusal: str


class Held(NamedTuple):
    """The answer to `Hold`; `refusal` is empty if it was taken."""

    chain: int
    refusal: str


Request = (
    Permit
    | Start
    | Begin
    | Jog
    | Retune
    | Target
    | UseTorque
    | Zero
    | Hold
    | Cancel
    | Halt
    | Order
    | Answer
    | RobotNews
)
Event = Latched | GoalEnded | Progress | Zeroed | Held | Refused | Coupling
