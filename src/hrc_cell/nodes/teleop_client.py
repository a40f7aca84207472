"""The states of a running teleoperation, for the commands."""

from typing import Any

from hrc_cell.cell.teleop import ROLES
from hrc_cell.msg import TeleopState
from hrc_cell.nodes.client import CellClient

_TOPICS = {role: f"teleop/{role}/state" for role in ROLES}


def states_of(client: CellClient) -> dict[str, Any]:
    """By role, of the sides that are heard."""
    for topic in _TOPICS.values():
        client.watch(TeleopState, topic)
    client.wait(lambda: client.latest, "the teleop node")
    client.wait(lambda: len(client.latest) == len(ROLES), "", 0.5)
    return {role: client.latest[topic] for role, topic in _TOPICS.items() if topic in client.latest}
