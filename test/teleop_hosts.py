"""The operator's host in the test of two hosts. It runs inside that host's network namespace."""

import json
import math
import subprocess
import sys

from hrc_cell.cell.load import load_cell
from hrc_cell.errors import HrcError
from hrc_cell.msg import SimTruth, TeleopState
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.sim.operator import Gesture, down
from live import PATIENCE, until_it_holds

FOLLOWER = "teleop/follower/state"


def afresh(script):
    """From any state, to a cell that can be engaged."""
    script.let_go()
    if script.offset.any():
        script.offset[:] = 0.0
        script.wait(1.0)  # The simulated hand lets go.
    script.get_ready()


def leads(script, depth, condition):
    """Whether a session lasts until the condition holds. A loaded machine may end any."""
    try:
        script.engage()
    except HrcError as error:
        sys.stderr.write(f"{error}\n")
        return False
    script.perform([Gesture("", 1.5, down(depth))])
    script.wait(PATIENCE, lambda: condition() or script.leader.state == "idle")
    return script.leader.state != "idle" and condition()


def main(cell, cable):
    with CellClient() as client:
        script = Script(client, load_cell(cell))
        feed = script.feed
        feed.watch(SimTruth, "sim/truth")
        feed.watch(TeleopState, FOLLOWER)

        def force():
            return truth.normal_force[0] if (truth := feed.fresh("sim/truth")) else math.nan

        def is_cut_while_pressing():
            if not leads(script, 0.05, lambda: force() > 5 and script.leader.wrench.force.z > 5):
                return False
            subprocess.run(["ip", "link", "set", cable, "down"], check=True)
            script.wait(PATIENCE, lambda: script.leader.state == "idle")
            script.wait(1.0)
            subprocess.run(["ip", "link", "set", cable, "up"], check=True)
            script.offset[:] = 0.0
            script.wait(PATIENCE, lambda: (s := feed.fresh(FOLLOWER)) and s.state == "idle")
            sides = script.leader, feed.fresh(FOLLOWER, math.inf)
            return all("link was silent" in side.reason for side in sides)

        until_it_holds(lambda: afresh(script), is_cut_while_pressing)
        seen = {"unloaded": script.wait(PATIENCE, lambda: force() < 2)}
        client.reset_simulation(PATIENCE)
        seen["ready"] = script.wait(PATIENCE, lambda: not script.leader.obstacle)
        script.wait(0.5)
        seen["states"] = [script.leader.state, feed.fresh(FOLLOWER, math.inf).state]
    sys.stdout.write(json.dumps(seen))


if __name__ == "__main__":
    main(*sys.argv[1:])
