"""The checks of one cell on two hosts. They run inside the robot's network namespace."""

import subprocess
import sys
from pathlib import Path

from action_msgs.msg import GoalStatus

from cells import move
from hrc_cell.msg import ArmStatus
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED
from live import Live, until_it_holds
from network import CABLE

PAN = "shoulder_pan_joint"


def moving(live):
    far = -1.0 if live.joints()[PAN] > 0 else 1.0
    goal = live.send(move([PAN], [far], times=[20])).get_result_async()
    live.until(lambda: goal.done() or live.latest("sim/truth").ring_speed > 0.003)
    return None if goal.done() else goal


def main(log):
    with CellClient() as client:
        live = Live(client, None, log)
        client.watch(ArmStatus, "arm/status", LATCHED)
        goal = until_it_holds(client.reset_simulation, lambda: moving(live))

        subprocess.run(["ip", "link", "set", CABLE, "down"], check=True)
        live.until(goal.done, "the end of the goal")
        assert goal.result().status == GoalStatus.STATUS_ABORTED
        live.stands(5)
        live.until(lambda: "the host of controller is silent" in log.read_text())

        subprocess.run(["ip", "link", "set", CABLE, "up"], check=True)
        live.until(lambda: "has just come back" in log.read_text())
        client.reset_simulation()
        live.stands(5)
        until_it_holds(client.reset_simulation, lambda: moving(live))

        live.until(lambda: "recording to" in log.read_text(), "the node with no launch")
        namespaces = {namespace for _, namespace in client.node.get_node_names_and_namespaces()}
        assert namespaces == {"/"}


if __name__ == "__main__":
    main(Path(sys.argv[1]))
