"""What the simulator and its driver say to each other, one packet at a time on a local socket.

The simulator speaks first, with what `hello` gives, as JSON. Then it sends a state in each
cycle, and expects a command in return.
"""

import hashlib
import os
import socket
import struct
from collections.abc import Sequence

FAULTS = (
    "",
    "it has no commands",
    "its watchdog ran out",
    "a command jumped",
    "the servo told it to stop",
    "it felt a collision",
)
"""A state carries an index into this."""
FOLLOWING, UNCOMMANDED, WATCHDOG, JUMP, STOP_REQUESTED, COLLISION = range(len(FAULTS))
STOP = b"stop"
ORDERS = ("set", "hand")
ORDER = struct.Struct("<B64s2d")
"""For simulated grippers: an index into `ORDERS`, a name and values. No command has this size."""


def hello(joints: Sequence[str], period: float, source: str, grippers: int) -> dict[str, object]:
    """The robot, the source of its wrench, and how many grippers are simulated."""
    return {"joints": list(joints), "period": period, "source": source, "grippers": grippers}


def state_format(joints: int, felt: int, grippers: int) -> struct.Struct:
    """Slot, its due time, fault, positions, velocities, and that many torques or signals.

    Then for each gripper: the age of what follows, its gap, whether it moves and whether it holds.
    """
    return struct.Struct(f"<qdq{2 * joints + felt + 4 * grippers}d")


def command_format(values: int) -> struct.Struct:
    """The slot that is answered, then positions, and in torque control as many torques."""
    return struct.Struct(f"<q{values}d")


def address(namespace: str, arm: str) -> str:
    """An abstract socket name, private to one user, ROS domain, namespace and arm."""
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    key = f"{os.getuid()}/{domain}/{namespace.strip('/')}/{arm}"
    return f"\0hrc_cell-sim-{hashlib.sha256(key.encode()).hexdigest()[:24]}"


def is_same_user(connection: socket.socket) -> bool:
    """Abstract sockets have no permissions, so each end asks the kernel who the other is."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return bool(struct.unpack("3i", credentials)[1] == os.getuid())
