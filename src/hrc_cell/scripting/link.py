"""What the client needs of a cell, be it running or simulated in this process."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from pydantic import ConfigDict

from hrc_cell.cell.grippers import Gripper
from hrc_cell.cell.load import Cell
from hrc_cell.cell.parts import HeldPart
from hrc_cell.cell.taught import Frame, NamedPath, NamedPose
from hrc_cell.control.requests import Mode, Task
from hrc_cell.drivers.grippers import Grip
from hrc_cell.errors import CancelledError, HrcError, InputError, StoppedError, TaskError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Waypoints
from hrc_cell.safety.machine import State
from hrc_cell.scripting.jobs import Clock
from hrc_cell.scripting.terms import Detection, Safety, Sighting, Status, WireResult
from hrc_cell.settings import Settings
from hrc_cell.vision.images import Picture, Rgb

Tell = Callable[[str, float, float], None]
"""Takes a stage, its fraction and the force."""
T = TypeVar("T")
_PAUSED = "the interlock allows no motion"
_GUIDED = "the arm is being guided by hand"
_TAKEN = ("cancelled", "pre-empted", _GUIDED)


class Taught(Settings):
    """The part of a cell file that counts without a new launch."""

    model_config = ConfigDict(extra="ignore")

    frames: Sequence[Frame] = ()
    poses: Sequence[NamedPose] = ()
    paths: Sequence[NamedPath] = ()


class WireOrder(NamedTuple):
    """As `PlayWire.action` describes it."""

    photo: bytes
    mm_per_px: float
    ends_at_border: bool
    preview_only: bool
    seed: int


class Look(NamedTuple):
    """What became of one picture."""

    sightings: list[Sighting]
    annotated: Callable[[], Rgb]


class Link(ABC):
    """Each call blocks in `clock.wait`. One that is interrupted stops what it has set going."""

    cell: Cell
    clock: Clock
    stops = 0
    """How many times the cell has latched since the link was made."""
    last_stop = ""

    @abstractmethod
    def latched(self) -> str:
        """Why the cell or any of its arms is latched now, or an empty string."""

    @abstractmethod
    def safety(self) -> Safety:
        """The latest."""

    @abstractmethod
    def status(self, arm: str) -> Status:
        """From after this call began, like the two below."""

    @abstractmethod
    def joints(self) -> dict[str, float]:
        """Of every robot, as measured."""

    @abstractmethod
    def wrench(self, arm: str) -> Array:
        """At the tool point, and in its axes."""

    @abstractmethod
    def taught(self) -> Taught:
        """As the cell file has it now."""

    @abstractmethod
    def detections(self, timeout: float) -> list[Detection]:
        """From a picture that is taken after this call began."""

    @property
    def detects_by_looking(self) -> bool:
        """Whether `look` stands in for `detections`."""
        return self.cell.settings.vision is not None

    @abstractmethod
    def look(self, timeout: float) -> Look:
        """Likewise, for a cell with a `vision` group."""

    @abstractmethod
    def picture(self, timeout: float = 5.0) -> Picture:
        """One that is taken after this call began. Its intrinsics may not be `known`."""

    @abstractmethod
    def follow(self, arm: str, waypoints: Waypoints) -> None:
        """To the end, through any pause."""

    @abstractmethod
    def run(self, arm: str, name: str, task: Task, tell: Tell) -> None:
        """Likewise."""

    @abstractmethod
    def play_wire(self, order: WireOrder) -> WireResult:
        """Likewise."""

    @abstractmethod
    def set_mode(self, arm: str, mode: Mode) -> None:
        """Returns once it runs. A cancelled job can still call this."""

    @abstractmethod
    def holder(self, arm: str) -> str:
        """The topic, service or action whose goal the arm holds, or an empty string."""

    @abstractmethod
    def target(self, arm: str, kind: str, frame: str, values: Array) -> None:
        """Send a "pose", a "twist" or a "wrench"."""

    @abstractmethod
    def zero(self, arm: str) -> str:
        """Returns the refusal, if there is one."""

    @abstractmethod
    def grip(self, arm: str, gap: float, force: float) -> Grip:
        """Until the gripper is at rest."""

    @abstractmethod
    def holds(self, arm: str) -> bool:
        """What the gripper's sensor says now."""

    @abstractmethod
    def signal(self, arm: str, name: str, value: bool | None) -> bool:
        """Read a signal, or set an output."""

    @abstractmethod
    def declare(self, arm: str, part: HeldPart | None, may_touch: Sequence[str]) -> None:
        """Tell the gate. A cancelled job can still call this."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the cell."""

    def gripper(self, arm: str) -> Gripper:
        """Raises `InputError` if the arm has none."""
        if not ((tool := self.cell.view(arm).limb(arm).tool) and tool.gripper):
            raise InputError(f"{arm} has no gripper. Give its tool a 'gripper' in the cell file")
        return tool.gripper

    def require_no_stop(self) -> None:
        """A stop between two calls counts too, or a reset would set a waiting script going."""
        caller, stops = self.clock.caller, self.stops
        missed, caller.stops_known = caller.stops_known != stops, stops
        if reason := self.latched():
            raise StoppedError(f"the cell is stopped: {reason}. Reset it with 'hrc safety reset'")
        if missed:
            raise StoppedError(
                f"the cell was stopped since the last call, and has been reset: {self.last_stop}. "
                "Call again to go on"
            )

    def when_allowed(self, switch: Callable[[], T]) -> T:
        """The servo refuses to switch anything in a pause, so wait for its end and try again.

        A pause that ends in hand guiding discards the call, as it does a move: somebody has the
        tool in their hands by then.
        """
        waited = False
        while True:
            self.require_no_stop()
            safety = self.safety()
            if waited and safety.state == State.HAND_GUIDING:
                raise CancelledError(_GUIDED)
            if safety.speed_scale:
                try:
                    return switch()
                except TaskError as error:
                    if _PAUSED not in str(error) and self.safety().speed_scale:
                        raise
            waited = True
            self.clock.wait(lambda: False, 0.05)

    def failure(self, reason: str) -> HrcError:
        """The error for a goal that has ended early."""
        caller = self.clock.caller
        if caller.stops_known != self.stops or self.latched():
            caller.stops_known = self.stops
            cause = self.latched() or self.last_stop
            return StoppedError(f"the cell is stopped: {cause}. Reset it with 'hrc safety reset'")
        return CancelledError(reason) if any(w in reason for w in _TAKEN) else TaskError(reason)
