"""Launch arguments and what they lead to.

`ros2 launch` imports this in ROS's own Python, which may lack our libraries, so it needs none.
"""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hrc_cell.errors import InputError
from hrc_cell.processes import SINGLE_THREADED

RESPAWN_DELAY = 1.0
"""s"""


class Argument(NamedTuple):
    """One launch argument."""

    default: str
    description: str


ARGUMENTS = {
    "cell": Argument(
        "wire_bench",
        "A cell file, or a shipped cell such as wire_bench, open_floor, stations or force_bench.",
    ),
    "robot": Argument(
        "",
        "Replaces the cell's robot: ur10e, ur5, kr6, iiwa14, yumi, or a robot file or URDF.",
    ),
    "driver": Argument(
        "", "Replaces the cell's driver: sim, rtde, rsi, fri, egm, rapid or ros2_control."
    ),
    "robot_ip": Argument("", "The address of a real robot. It has no default."),
    "stand_in": Argument("", "true simulates the cell, behind the driver's own protocol."),
    "full_speed": Argument("", "true lifts the 250 mm/s to which a real arm is held at first."),
    "model": Argument("", "Replaces the cell's vision.model: a file from 'hrc vision train'."),
    "params_file": Argument(
        "",
        "A ROS parameter file whose settings replace the cell file's. One setting can also be an "
        "argument, such as wire.speed:=0.02.",
    ),
    "namespace": Argument("", "The ROS namespace of the cell's nodes and topics."),
    "prefix": Argument("", "Names the cell's TF frames PREFIX/FRAME, below the shared 'world'."),
    "here": Argument(
        "", "For one cell on several hosts: the only nodes to start, as in safety,plc."
    ),
    "elsewhere": Argument("", "Or the nodes that other hosts start. The arm stops without them."),
    "rviz": Argument("false", "true opens rviz2 with the shipped configuration."),
    "view": Argument("false", "true serves a live picture of the cell to a browser."),
    "view_address": Argument(
        "127.0.0.1", "Where the browser view listens. Whoever reaches it can stop and reset."
    ),
    "view_port": Argument("8080", "The browser view's port."),
    "view_jog": Argument("false", "true lets whoever reaches the browser view move the arm."),
    "record": Argument("false", "true records a rosbag2 in a new folder under record_to."),
    "record_to": Argument("runs", "The folder for recordings."),
}
OF_THE_ARM = ("robot", "driver", "robot_ip", "stand_in", "full_speed")
"""These replace settings of every robot, unless they are empty. Each is a parameter too."""
_VIEWS = ("rviz", "view", "view_address", "view_port")
_FOR_REPLAY = ("cell", "robot", "model", "params_file", "namespace", "prefix", *_VIEWS)
LAUNCHES = {"cell": ARGUMENTS, "replay": {key: ARGUMENTS[key] for key in _FOR_REPLAY}}
"""The arguments of each launch."""
LAUNCHES["pick_place"] = ARGUMENTS | {
    "cell": Argument("", "A cell file with a 'pick_place' group. Empty: the example for the robot.")
}
LINK_ARGUMENTS = {"round_trip_ms": 2000.0, "jitter_ms": 1000.0, "loss": 0.5}
"""With the most that each may be."""
TELEOP_ARGUMENTS = {
    "cell": Argument(
        "teleop_pair", "A cell file with 'teleop', or teleop_pair, teleop_yumi or teleop_world."
    ),
    "side": Argument("", "leader starts only a device's node, and follower only the cell."),
    "operator": Argument("auto", "true: a script leads. auto: if all is here, and simulated."),
    "round_trip_ms": Argument("0", "In a simulation: the delay that the link adds, both ways."),
    "jitter_ms": Argument("0", "Likewise: the range over which each way's delay varies."),
    "loss": Argument("0", "Likewise: the share of its messages that are lost."),
}
LAUNCHES["teleop"] = ARGUMENTS | TELEOP_ARGUMENTS
LAUNCHES["haptics"] = LAUNCHES["teleop"] | {
    "cell": Argument("haptics", "A cell file with 'teleop.haptics', or haptics or haptics_maze.")
}
LAUNCHES["hand"] = ARGUMENTS | {
    "cell": Argument("hand", "A cell file with 'teleop.world.hand', or the shipped hand."),
    "operator": TELEOP_ARGUMENTS["operator"],
}
LAUNCHES["cable"] = ARGUMENTS | {
    "cell": Argument("cable", "A cell file with a 'cable' group, or the shipped cable.")
}
LAUNCHES["transport"] = ARGUMENTS | {
    "cell": Argument("transport", "A cell file with a 'transport' group, or the shipped transport.")
}
LAUNCHES["puppet"] = {
    "robot": Argument("mr-ur5", "mr-ur5, ur10e, ur5, kr6, iiwa14, yumi, or a robot file or URDF."),
    "arm": Argument("", "Which arm of a robot with several. Empty: the first."),
    "gravity": Argument("0", "Downward, in m/s^2."),
    "stiffness": Argument("", "The spring's, in N/m. Empty: to suit the arm's mass."),
    "damping": Argument("", "At each joint, in N m s/rad. Empty: to suit the arm's inertia."),
    "rest_length": Argument("0", "The spring's, in m."),
    "namespace": Argument("", "The ROS namespace of the puppet's node and topics."),
    "rviz": ARGUMENTS["rviz"],
    "view": Argument("true", "false serves no picture to a browser."),
    "view_address": Argument("127.0.0.1", "Where the browser view listens."),
    "view_port": Argument("8081", "The browser view's port."),
}
LAUNCHES["show"] = {
    "motion": Argument("", "A motion.npz, or the folder of a demo that wrote one."),
    "namespace": Argument("", "The ROS namespace of the node and its topic."),
    **{key: LAUNCHES["puppet"][key] for key in ("rviz", "view", "view_address")},
    "view_port": Argument("8082", "The browser view's port."),
}

GROUPS = (
    *("arms", "cable", "camera", "fixtures", "frames", "paths", "pick_place", "poses"),
    *("safety", "sim", "stations", "teleop", "transport", "vision", "wire"),
)
"""Of the cell file. An argument or parameter such as `safety.lease` replaces one setting."""
_OF_EVERY_NODE = {key: ARGUMENTS[key] for key in ("cell", *OF_THE_ARM, "prefix")} | {
    "arm": Argument("", "The robot that this node serves. Empty: the first.")
}
OWN_PARAMETERS = {
    "host": {"here": ARGUMENTS["here"]},
    "recorder": {
        "folder": Argument("runs", "Where each bag's own folder is made."),
        "record": Argument("true", "true: record it all. false: only faults."),
    },
    "safety": {"elsewhere": ARGUMENTS["elsewhere"]},
    "teleop": {key: TELEOP_ARGUMENTS[key] for key in ("side", *LINK_ARGUMENTS)},
    "view": {key: ARGUMENTS[f"view_{key}"] for key in ("address", "port", "jog")},
    "vision": {"model": ARGUMENTS["model"]},
}
"""By node, what no other has."""


def parameters_of(executable: str) -> dict[str, Argument]:
    """A node's parameters, other than the cell's settings and ROS's own."""
    return _OF_EVERY_NODE | OWN_PARAMETERS.get(executable, {})


class NodePlan(NamedTuple):
    """One process to start."""

    executable: str
    namespace: str
    parameters: Mapping[str, str | bool]
    optional: bool = False
    """A viewer: when it ends, for whatever reason, it stays ended and the cell goes on."""
    robot: str = ""
    """Which of several robots it is for, if each has such a node."""

    @property
    def name(self) -> str:
        """Of its node."""
        return f"{self.robot}_{self.executable}" if self.robot else self.executable


def truth_value(key: str, text: str) -> bool:
    """The value of a launch argument that is true or false."""
    if text.lower() not in {"true", "1", "false", "0"}:
        raise InputError(f"{key}:={text} must be true or false.")
    return text.lower() in {"true", "1"}


def link_value(key: str, text: str) -> float:
    """The value of one of `LINK_ARGUMENTS`."""
    try:
        value = float(text or 0)
    except ValueError:
        value = -1.0
    if not 0 <= value <= LINK_ARGUMENTS[key]:
        most = f"{LINK_ARGUMENTS[key]:g}{' ms' if key.endswith('_ms') else ''}"
        raise InputError(f"{key}:={text[:80]} must be a number from 0 to {most}.")
    return value


def parse_arguments(words: Iterable[str]) -> dict[str, str]:
    """Read `key:=value` words."""
    arguments: dict[str, str] = {}
    for word in words:
        key, separator, value = word.partition(":=")
        if not separator:
            raise InputError(f"'{word}' is not a launch argument. Write it as key:=value.")
        if key in arguments:
            raise InputError(f"the launch argument '{key}' is given twice. Keep one.")
        arguments[key] = value
    return arguments


def discovery_range() -> dict[str, str]:
    """Discovery stays on this machine unless the environment says otherwise."""
    name = "ROS_AUTOMATIC_DISCOVERY_RANGE"
    return {name: os.environ.get(name) or "LOCALHOST"}


def node_environment() -> dict[str, str]:
    """What a launch adds to the environment of its nodes."""
    return SINGLE_THREADED | discovery_range()
