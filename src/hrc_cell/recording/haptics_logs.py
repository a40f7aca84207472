"""A probe's positions and forces, from a bag."""

from array import array

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.errors import InputError
from hrc_cell.recording import kinds
from hrc_cell.recording.reader import Bag
from hrc_cell.robot.frames import Array

MAX_SAMPLES = 2_000_000
_LONGEST_GAP = 0.2


def probe_rows(bag: Bag, pose_topic: str, wrench_topic: str) -> Array:
    """Time, position and force at each wrench, in the poses' frame.

    A wrench that names another frame than the poses do is taken to be in the probe's own axes.
    """
    poses, fixed = _read(bag, pose_topic, kinds.POSE)
    forces, frame = _read(bag, wrench_topic, kinds.WRENCH)
    poses = poses[np.linalg.norm(poses[:, 4:], axis=1) > 0.5]
    after = np.searchsorted(poses[:, 0], forces[:, 0], "right")
    covered = np.concatenate([[False], np.diff(poses[:, 0]) < _LONGEST_GAP, [False]])[after]
    if len(poses) < 2 or not len(forces := forces[covered]):
        raise InputError(
            f"{bag.path}: no message on {wrench_topic} is stamped between two poses that are "
            f"within {_LONGEST_GAP:g} s. Record both on one clock."
        )
    time, force = forces[:, 0], forces[:, 1:]
    if frame != fixed:
        force = Rotation.from_quat(poses[after[covered] - 1, 4:]).apply(force)
    position = [np.interp(time, poses[:, 0], axis) for axis in poses[:, 1:4].T]
    return np.column_stack([time - time[0], *position, force])


def _read(bag: Bag, name: str, kind: str) -> tuple[Array, str]:
    topic, values, frames = bag.find(name), array("d"), set[str]()
    if topic is None or bag.topics[topic] != kind:
        raise InputError(
            f"{bag.path}: the bag has no {name[:200]} of the type {kind}. Choose with --arm, or "
            "with --pose-topic and --wrench-topic."
        )
    width = 8 if kind == kinds.POSE else 4
    for _, received, message in bag.messages([topic]):
        try:
            stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            at = message.pose.position if kind == kinds.POSE else message.wrench.force
            values.fromlist([stamp or received / 1e9, at.x, at.y, at.z])
            if kind == kinds.POSE:
                values.fromlist([getattr(message.pose.orientation, axis) for axis in "xyzw"])
            frames.add(message.header.frame_id)
        except kinds.MISFIT as error:
            raise InputError(f"{bag.path}: {topic} has other fields than a {kind}.") from error
        if len(values) > width * MAX_SAMPLES or len(frames) > 1:
            what = "changes its frame" if len(frames) > 1 else f"passes {MAX_SAMPLES:,} messages"
            raise InputError(f"{bag.path}: {topic} {what}. Give a part of the bag.")
    rows = np.array(values).reshape(-1, width)
    rows = rows[np.isfinite(rows).all(axis=1)]
    return rows[np.unique(rows[:, 0], return_index=True)[1]], min(frames, default="")
