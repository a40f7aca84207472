"""Between ROS messages and the cores' plain types."""

import array
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose, TransformStamped
from numpy.typing import NDArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from hrc_cell.errors import InputError
from hrc_cell.msg import StepLog
from hrc_cell.robot.frames import from_quaternion, quaternion_xyzw
from hrc_cell.robot.trajectory import MAX_POINTS, Waypoints
from hrc_cell.servo.link import LOG_VERSION

Array = NDArray[np.float64]


def seconds(time: Time | Duration) -> float:
    """A stamp or a duration in seconds."""
    return float(time.sec + 1e-9 * time.nanosec)


def duration(time: float) -> Duration:
    """Seconds as a message."""
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Duration(sec=sec, nanosec=nanosec)


def stamp(time: float) -> Time:
    """Seconds since the epoch as a message."""
    parts = duration(time)
    return Time(sec=parts.sec, nanosec=parts.nanosec)


def floats(values: Array) -> "array.array[float]":
    """A float64[] field, which rclpy takes without checking it element by element."""
    return array.array("d", np.ascontiguousarray(values, float).tobytes())


def xyz(message: Any) -> Array:
    """A point or a vector."""
    return np.array([message.x, message.y, message.z], float)


def fill_pose(position: Any, orientation: Any, a_T_b: Array) -> None:
    """Write a transform into the two parts of a Pose or a Transform."""
    position.x, position.y, position.z = a_T_b[:3, 3].tolist()
    quaternion = quaternion_xyzw(a_T_b[:3, :3]).tolist()
    orientation.x, orientation.y, orientation.z, orientation.w = quaternion


def pose(a_T_b: Array) -> Pose:
    """A transform as a message."""
    message = Pose()
    fill_pose(message.position, message.orientation, a_T_b)
    return message


def matrix(message: Pose) -> Array:
    """A message as a transform."""
    at, turn = message.position, message.orientation
    return from_quaternion((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


def frame_id(prefix: str, link: str) -> str:
    """A link's name in TF, as robot_state_publisher and rviz write it."""
    return f"{prefix}/{link}" if prefix else link


def transforms(
    links: Iterable[tuple[str, str, Array]], at: Time, prefix: str = ""
) -> list[TransformStamped]:
    """Messages for (parent, child, parent_T_child)."""
    messages = []
    for parent, child, parent_T_child in links:
        message = TransformStamped(child_frame_id=frame_id(prefix, child))
        message.header.stamp, message.header.frame_id = at, frame_id(prefix, parent)
        fill_pose(message.transform.translation, message.transform.rotation, parent_T_child)
        messages.append(message)
    return messages


def waypoints(message: JointTrajectory) -> Waypoints:
    """Raises `InputError` if the points do not all have the same fields."""
    points, names = message.points, tuple(message.joint_names)
    if not 1 <= len(points) <= MAX_POINTS:
        raise InputError(f"a trajectory has 1 to {MAX_POINTS} points, not {len(points)}")
    if any(any(point.effort) for point in points):
        raise InputError("this arm follows positions; leave effort empty")

    def table(field: str) -> Array:
        rows = [getattr(point, field) for point in points]
        for index, row in enumerate(rows):
            if len(row) != len(names):
                raise InputError(f"point {index} has {len(row)} {field} for {len(names)} joints")
        return np.array(rows, float)

    return Waypoints(
        names,
        np.array([seconds(point.time_from_start) for point in points]),
        table("positions"),
        table("velocities") if any(point.velocities for point in points) else None,
        table("accelerations") if any(point.accelerations for point in points) else None,
    )


def joint_trajectory(path: Waypoints) -> JointTrajectory:
    """The message for these waypoints, to start at once."""
    message = JointTrajectory(joint_names=list(path.names))
    for index, time in enumerate(path.times.tolist()):
        point = JointTrajectoryPoint(time_from_start=duration(time))
        for field in ("positions", "velocities", "accelerations"):
            if (values := getattr(path, field)) is not None:
                setattr(point, field, floats(values[index]))
        message.points.append(point)
    return message


def step_log(at: Time, columns: Sequence[str], rows: Array, events: Iterable[object]) -> StepLog:
    """A batch of a core's steps."""
    message = StepLog(version=LOG_VERSION, columns=list(columns), values=floats(rows))
    message.header.stamp = at
    message.events = [json.dumps(event) for event in events]
    return message


def diagnostics(
    at: Time, name: str, level: bytes, text: str, values: Mapping[str, object]
) -> DiagnosticArray:
    """One status for /diagnostics."""
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    message = DiagnosticArray(
        status=[DiagnosticStatus(level=level, name=name, message=text, values=pairs)]
    )
    message.header.stamp = at
    return message
