"""Joint states and raw wrenches for identification, from a bag or as they arrive."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.cell.load import Limb
from hrc_cell.errors import InputError
from hrc_cell.identify.logs import MAX_SAMPLES, JointLog, Series
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.robot.frames import Array

_QUANTITIES = {
    "position": "Record a driver that reports it.",
    "velocity": "Record a driver that reports it.",
    "effort": "Record a cell whose 'force.source' is motor_torque or joint_torque.",
}


class Tape:
    """Keeps the numbers of messages. Time is their stamp, or their receipt if they have none."""

    def __init__(self, limbs: Sequence[Limb]) -> None:
        """Wrenches are those of the first arm."""
        self._limb, self._joints = limbs[0], tuple(j for limb in limbs for j in limb.joints)
        self._states, self._wrenches = array("d"), array("d")
        self._frames: set[str] = set()

    @property
    def samples(self) -> int:
        """Of whichever topic has more."""
        return max(len(self._states) // (1 + 3 * len(self._joints)), len(self._wrenches) // 7)

    def add_joints(self, message: Any, received: float = 0.0) -> None:
        """A `JointState`. One that lacks any of the joints, such as a gripper's, is left out."""
        names, row = list(message.name), [stamp_of(message) or received]
        if set(self._joints) <= set(names):
            places = [names.index(joint) for joint in self._joints]
            for values in (message.position, message.velocity, message.effort):
                row += [values[at] if len(values) == len(names) else math.nan for at in places]
            self._states.fromlist(row)

    def add_wrench(self, message: Any, received: float = 0.0) -> None:
        """A `WrenchStamped`."""
        force, torque = message.wrench.force, message.wrench.torque
        values = force.x, force.y, force.z, torque.x, torque.y, torque.z
        self._wrenches.fromlist([stamp_of(message) or received, *values])
        self._frames.add(message.header.frame_id.rpartition("/")[2])

    def joint_log(self) -> JointLog:
        """With velocities and efforts."""
        rows = self._state_rows(3)
        return JointLog(self._joints, rows[:, 0], *np.hsplit(rows[:, 1:], 3))

    def positions(self) -> Series:
        """Of the joints."""
        rows = self._state_rows(1)
        return Series(rows[:, 0], rows[:, 1:])

    def wrenches(self) -> Series:
        """On the flange."""
        topic, flange = f"{self._limb.name}/wrench_raw", self._limb.flange
        if strangers := self._frames - {flange}:
            raise InputError(
                f"{topic} is in the frame '{min(strangers)[:80]}'. Give it at the flange, and in "
                f"its frame '{flange}'."
            )
        if not len(rows := usable(np.array(self._wrenches).reshape(-1, 7))):
            raise InputError(f"no wrench came on {topic}. Check that the arm has force sensing.")
        return Series(rows[:, 0], rows[:, 1:])

    def _state_rows(self, quantities: int) -> Array:
        count = len(self._joints)
        rows = np.array(self._states).reshape(-1, 1 + 3 * count)[:, : 1 + quantities * count]
        if not len(rows):
            raise InputError(
                f"no message on joint_states has all of {', '.join(self._joints)}. Check --cell, "
                "--robot and --arm."
            )
        for part, name in zip(np.hsplit(rows[:, 1:], quantities), _QUANTITIES, strict=False):
            if not np.isfinite(part).all(axis=1).any():
                raise InputError(f"joint_states has no {name}. {_QUANTITIES[name]}")
        return usable(rows)


def read_tape(
    bag: Bag, limbs: Sequence[Limb], window: tuple[float, float], *, wrenches: bool
) -> Tape:
    """`window` is in s from the first message that is read."""
    tape, first = Tape(limbs), None
    adders = {_topic(bag, "joint_states", kinds.JOINT_STATE): tape.add_joints}
    if wrenches:
        adders[_topic(bag, f"{limbs[0].name}/wrench_raw", kinds.WRENCH)] = tape.add_wrench
    for topic, nanoseconds, message in bag.messages(adders):
        first = nanoseconds if first is None else first
        if (elapsed := (nanoseconds - first) / 1e9) > window[1]:
            break
        if elapsed >= window[0]:
            adders[topic](message, nanoseconds / 1e9)
        if tape.samples > MAX_SAMPLES:
            raise InputError(
                f"{bag.path}: {topic} has more than the limit of {MAX_SAMPLES:,} messages. Choose "
                "a part with --from and --to."
            )
    if not tape.samples and window != (0.0, math.inf):
        raise InputError(f"{bag.path}: there is no message between --from and --to.")
    return tape


def _topic(bag: Bag, name: str, kind: str) -> str:
    topic = bag.find(name)
    if topic is None or bag.topics[topic] != kind:
        raise InputError(f"{bag.path}: the bag has no {name} of the type {kind}. Record it.")
    return topic


def stamp_of(message: Any) -> float:
    """In s."""
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def usable(rows: Array) -> Array:
    """The finite rows, in order of time, and one for each time."""
    rows = rows[np.isfinite(rows).all(axis=1)]
    return rows[np.unique(rows[:, 0], return_index=True)[1]]
