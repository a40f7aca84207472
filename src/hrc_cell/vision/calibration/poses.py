"""Arithmetic on (N, 4, 4) stacks of poses."""

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.robot.frames import Array


def from_rows(rows: Array) -> Array:
    """From rows of x, y, z, qx, qy, qz and qw."""
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(rows[:, 3:]).as_matrix(), rows[:, :3]
    return poses


def to_rows(poses: Array) -> Array:
    """The reverse, with w >= 0."""
    turns = Rotation.from_matrix(poses[:, :3, :3]).as_quat(canonical=True)
    return np.column_stack([poses[:, :3, 3], turns])


def inverses(poses: Array) -> Array:
    """Of each."""
    return np.asarray(np.linalg.inv(poses), np.float64)


def angles(poses: Array) -> Array:
    """By how many rad each is turned."""
    cosines = (np.trace(poses[..., :3, :3], axis1=-2, axis2=-1) - 1) / 2
    return np.asarray(np.arctan2(np.linalg.norm(_sines(poses), axis=-1), cosines))


def rotation_vectors(poses: Array) -> Array:
    """Axis times angle."""
    sines = _sines(poses)
    length = np.linalg.norm(sines, axis=1, keepdims=True)
    axes = np.where(length > 1e-15, sines / np.maximum(length, 1e-15), [1.0, 0.0, 0.0])
    return np.asarray(axes * angles(poses)[:, None])


def step(twist: Array) -> Array:
    """The transform with a translation and a rotation vector."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(twist[3:]).as_matrix(), twist[:3]
    return pose


def _sines(poses: Array) -> Array:
    return (poses[..., [2, 0, 1], [1, 2, 0]] - poses[..., [1, 2, 0], [2, 0, 1]]) / 2
