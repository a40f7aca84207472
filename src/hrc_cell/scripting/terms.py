"""The values that the client takes and gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.cell.scene import WORLD
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, rpy_of, transform


def numbers(values: object, shape: tuple[int, ...], what: str) -> Array:
    """A new array, finite and of that shape; or else an `InputError` that asks for `what`."""
    try:
        array = np.array(values)
    except ValueError:
        array = np.zeros(0)
    if array.shape != shape or array.dtype.kind not in "fiu" or not (np.abs(array) < 1e6).all():
        raise InputError(f"give {what}, and not {' '.join(repr(values).split())[:80]}")
    return array.astype(float)


class Pose:
    """A position in m, and roll, pitch and yaw in rad, in a named frame."""

    def __init__(
        self, xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0), frame: str = WORLD
    ) -> None:
        self.frame = frame
        self.matrix: Array = transform(
            numbers(xyz, (3,), "xyz as three numbers"), numbers(rpy, (3,), "rpy as three numbers")
        )
        """The 4x4 transform `frame_T_this`."""

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, frame: str = WORLD) -> "Pose":
        """From a rigid transform."""
        given = numbers(matrix, (4, 4), "the pose as a 4x4 matrix")
        pose = cls(given[:3, 3], rpy_of(given), frame)
        if np.abs(pose.matrix - given).max() > 1e-3:
            raise InputError("the 4x4 matrix is no rigid transform")
        return pose

    @property
    def xyz(self) -> Array:
        """The position."""
        return self.matrix[:3, 3].copy()

    @property
    def rpy(self) -> Array:
        """About the frame's fixed axes, as in a URDF."""
        return rpy_of(self.matrix)

    def shifted(self, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> "Pose":
        """Moved along its frame's axes."""
        return Pose.from_matrix(Pose((x, y, z)).matrix @ self.matrix, self.frame)

    def offset(self, xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> "Pose":
        """Moved along its own axes, and then turned about them."""
        return Pose.from_matrix(self.matrix @ Pose(xyz, rpy).matrix, self.frame)

    def __repr__(self) -> str:
        xyz, rpy = (tuple((values.round(4) + 0.0).tolist()) for values in (self.xyz, self.rpy))
        return f"Pose({xyz}, {rpy}, frame={self.frame!r})"


Goal = Pose | str | ArrayLike
"""A pose of the tool point, the name of a taught pose, or joint positions."""


@dataclass(frozen=True)
class Part:
    """A box round what a tool holds."""

    size: tuple[float, float, float]
    xyz: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Its centre, in the tool point's frame."""
    rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Detection(NamedTuple):
    """Something that a camera has found."""

    label: str
    pose: Pose
    """Of the centre of the box round it."""
    size: tuple[float, float, float] = (0.0, 0.0, 0.0)
    score: float = 1.0


class Grasp(NamedTuple):
    """A way to take a part."""

    pose: Pose
    """Of the tool point. It approaches along its z axis, and the jaws close along its y axis."""
    opening: float
    """m between the jaws on the way in, so that they clear the part and its neighbours."""
    width: float
    """m of the part between the jaws."""


class Sighting(NamedTuple):
    """A part that the vision node has seen, with the ways to take it."""

    label: str
    score: float
    pose: Pose | None
    """Of the centre of the box round it; None if the depth was too poor."""
    size: tuple[float, float, float]
    grasps: tuple[Grasp, ...]
    """The best first."""
    reason: str
    """Why it has no pose or no grasp."""


class Status(NamedTuple):
    """What an arm is doing."""

    state: str
    """latched, idle, moving or paused."""
    mode: str
    reason: str
    """Why it is slowed or stands still, or why its last goal ended early."""


class Safety(NamedTuple):
    """The state of the interlock, as `SafetyState.msg` describes it."""

    state: str
    reason: str
    speed_scale: float
    closed_stations: tuple[str, ...]


class WireResult(NamedTuple):
    """Of a game's plan."""

    min_clearance: float
    """m between the ring and the traced wire."""
    duration: float
    """s of the pass."""
