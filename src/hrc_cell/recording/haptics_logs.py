"""A probe's positions and forces, matched by their stamps: from a bag, or as they arrive."""

from array import array
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.force_logs import stamp_of, usable
from hrc_cell.recording.reader import Bag
from hrc_cell.robot.frames import Array

MAX_SAMPLES = 2_000_000
_LONGEST_GAP = 0.2


class ProbeTape:
    """A wrench that names another frame than the poses do is in the probe's own axes."""

    def __init__(self) -> None:
        self._poses, self._forces = array("d"), array("d")
        self.frames = set[str](), set[str]()
        """Of the poses, and of the wrenches."""

    @property
    def samples(self) -> int:
        """Of whichever topic has more."""
        return max(len(self._poses) // 8, len(self._forces) // 4)

    def add_pose(self, message: Any, received: float = 0.0) -> None:
        """A `PoseStamped`."""
        at, turn = message.pose.position, message.pose.orientation
        values = at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w
        self._poses.fromlist([stamp_of(message) or received, *values])
        self.frames[0].add(message.header.frame_id)

    def add_wrench(self, message: Any, received: float = 0.0) -> None:
        """A `WrenchStamped`."""
        force = message.wrench.force
        self._forces.fromlist([stamp_of(message) or received, force.x, force.y, force.z])
        self.frames[1].add(message.header.frame_id)

    def rows(self) -> Array:
        """Time, position and force, in the poses' frame, at each wrench between two near poses."""
        # Slices are copies, so another thread may go on adding.
        poses, forces = usable(np.reshape(self._poses[:], (-1, 8))), self._forces[:]
        poses, wrenches = poses[poses[:, 4:].any(axis=1)], usable(np.reshape(forces, (-1, 4)))
        after = np.searchsorted(poses[:, 0], wrenches[:, 0], "right")
        covered = np.concatenate([[False], np.diff(poses[:, 0]) < _LONGEST_GAP, [False]])[after]
        if not covered.any():
            return np.zeros((0, 7))
        time, force = wrenches[covered, 0], wrenches[covered, 1:]
        if self.frames[0] != self.frames[1]:
            force = Rotation.from_quat(poses[after[covered] - 1, 4:]).apply(force)
        position = [np.interp(time, poses[:, 0], axis) for axis in poses[:, 1:4].T]
        return np.column_stack([time - time[0], *position, force])


def probe_rows(bag: Bag, pose_topic: str, wrench_topic: str) -> Array:
    """As `ProbeTape.rows`."""
    tape, adders = ProbeTape(), {}
    for name, kind in ((pose_topic, kinds.POSE), (wrench_topic, kinds.WRENCH)):
        if (topic := bag.find(name)) is None or bag.topics[topic] != kind:
            raise InputError(
                f"{bag.path}: the bag has no {name[:200]} of the type {kind}. Choose with --arm, "
                "or with --pose-topic and --wrench-topic."
            )
        adders[topic] = tape.add_pose if kind == kinds.POSE else tape.add_wrench
    for topic, received, message in bag.messages(adders):
        try:
            adders[topic](message, received / 1e9)
        except kinds.MISFIT as error:
            raise InputError(f"{bag.path}: {topic} has other fields than its type.") from error
        if max(map(len, tape.frames)) > 1:
            raise InputError(f"{bag.path}: {topic} changes its frame. Give a part of the bag.")
        if tape.samples > MAX_SAMPLES:
            raise InputError(f"{bag.path}: {topic} passes {MAX_SAMPLES:,} messages. Give a part.")
    if not len(rows := tape.rows()):
        raise InputError(
            f"{bag.path}: no message on {wrench_topic} is stamped between two poses that are "
            f"within {_LONGEST_GAP:g} s. Record both on one clock."
        )
    return rows
