"""The operator's host in the test of two hosts. It runs inside that host's network namespace."""

import json
import subprocess
import sys

from hrc_cell.cell.load import load_cell
from hrc_cell.msg import SimTruth, TeleopState
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.teleop_script import Script
from hrc_cell.sim.operator import Gesture, down

FOLLOWER, PATIENCE = "teleop/follower/state", 60.0


def main(cell, cable):
    with CellClient() as client:
        script, seen = Script(client, load_cell(cell)), {}
        feed = script.feed
        feed.watch(SimTruth, "sim/truth")
        feed.watch(TeleopState, FOLLOWER)
        script.get_ready()
        script.engage()
        script.perform([Gesture("", 2.0, down(0.05))])
        seen["pressed"] = script.wait(
            PATIENCE, lambda: (t := feed.fresh("sim/truth")) and t.normal_force[0] > 5
        )
        seen["felt"] = script.wait(PATIENCE, lambda: script.leader.wrench.force.z > 5)
        subprocess.run(["ip", "link", "set", cable, "down"], check=True)
        script.wait(PATIENCE, lambda: script.leader.state == "idle")
        seen["leader"] = script.leader.reason
        script.wait(1.5)
        subprocess.run(["ip", "link", "set", cable, "up"], check=True)
        script.offset[:] = 0.0
        seen["ready"] = script.wait(
            PATIENCE, lambda: feed.fresh(FOLLOWER) and not script.leader.obstacle
        )
        seen["follower"] = feed.fresh(FOLLOWER, PATIENCE).reason
        seen["states"] = [script.leader.state, feed.fresh(FOLLOWER, PATIENCE).state]
        seen["unloaded"] = script.wait(
            PATIENCE, lambda: (t := feed.fresh("sim/truth")) and t.normal_force[0] < 2
        )
    sys.stdout.write(json.dumps(seen))


if __name__ == "__main__":
    main(*sys.argv[1:])
