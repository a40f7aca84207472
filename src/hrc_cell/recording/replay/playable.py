"""Which topics of a bag may be published. Only what is known not to command anything is."""

import re

_ANY_NAME = ".*"
_NAMES = {
    "diagnostic_msgs/msg/DiagnosticArray": _ANY_NAME,
    "hrc_cell/msg/ArmStatus": _ANY_NAME,
    "hrc_cell/msg/SafetyInputs": _ANY_NAME,
    "hrc_cell/msg/SafetyState": _ANY_NAME,
    "hrc_cell/msg/Sightings": _ANY_NAME,
    "hrc_cell/msg/SimTruth": _ANY_NAME,
    "hrc_cell/msg/StepLog": _ANY_NAME,
    "hrc_cell/msg/TeleopState": _ANY_NAME,
    "sensor_msgs/msg/CameraInfo": _ANY_NAME,
    "sensor_msgs/msg/CompressedImage": _ANY_NAME,
    "sensor_msgs/msg/Image": _ANY_NAME,
    "sensor_msgs/msg/Imu": _ANY_NAME,
    "sensor_msgs/msg/LaserScan": _ANY_NAME,
    "sensor_msgs/msg/PointCloud2": _ANY_NAME,
    "tf2_msgs/msg/TFMessage": _ANY_NAME,
    "vision_msgs/msg/Detection3DArray": _ANY_NAME,
    "visualization_msgs/msg/Marker": _ANY_NAME,
    "visualization_msgs/msg/MarkerArray": _ANY_NAME,
    # Commands have these types too, so here the name decides.
    "geometry_msgs/msg/PoseStamped": "pose",
    "geometry_msgs/msg/WrenchStamped": "wrench|wrench_raw",
    "nav_msgs/msg/Path": "wire/path",
    "sensor_msgs/msg/JointState": "joint_states",
    "std_msgs/msg/Bool": "wire/touch",
    "std_msgs/msg/String": "robot_description",
}
"""By type, how a topic's name must end."""
_COMMANDING = re.compile(
    r"command|cmd|target|goal|setpoint|desired|reference|teleop/device/", re.IGNORECASE
)


def is_playable(topic: str, kind: str) -> bool:
    """Whether it is a measurement or a state."""
    if (ending := _NAMES.get(kind)) is None:
        return False
    if ending == _ANY_NAME:
        return True
    return bool(re.fullmatch(f"(.*/)?({ending})", topic)) and not _COMMANDING.search(topic)
