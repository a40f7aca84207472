"""Directs the teleoperation demo in a simulated cell, and notes the simulator's truth."""

import time
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Bool

from hrc_cell.cell.load import Cell
from hrc_cell.launching.teleop import teleop_of
from hrc_cell.msg import SimTruth, TeleopState
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import RELIABLE
from hrc_cell.nodes.teleop_script import PATIENCE, Script
from hrc_cell.recording.teleop_run import AFTER_THE_CUT, CUT, Run, Sample
from hrc_cell.sim.hand import STIFFNESS
from hrc_cell.sim.operator import Gesture, down, routine

_FOLLOWER = "teleop/follower/state"


class Director:
    """Moves freely, presses, uses the clutch, presses again, and then has the link cut."""

    def __init__(self, client: CellClient, cell: Cell, show: Callable[[str, float], None]) -> None:
        self._client, self._show, self._settings = client, show, teleop_of(cell)
        self._script = script = Script(client, cell)
        self._cut = client.node.create_publisher(Bool, "sim/cut_link", RELIABLE)
        script.feed.watch(SimTruth, "sim/truth")
        script.feed.watch(TeleopState, _FOLLOWER)
        self._pose = ""
        if follower := self._settings.follower:
            self._pose = f"{follower.arm}/pose"
            script.feed.watch(PoseStamped, self._pose)
        self._samples: list[Sample] = []
        self._stage, self._gripped = "", np.zeros(0)

    def get_ready(self, *listeners: str) -> None:
        """Wait for the cell, and for the nodes with these names."""
        for name in listeners:
            self._script.wait_for(name, PATIENCE)
        self._script.get_ready()

    def run(self) -> Run:
        """To the end, or until the session ends early."""
        script, linked = self._script, not self._settings.virtual
        gestures = routine()
        if linked:
            gestures += [Gesture("approaching again", 3.5, down(0.055))]
            gestures += [Gesture("pressing again", 1.5, down(0.055))]
        with script.engaged():
            script.each_tick = self._note
            lasted = True
            for count, gesture in enumerate(gestures):
                self._stage = gesture.name
                self._show("teleoperating", count / len(gestures))
                if not (lasted := script.perform([gesture])):
                    break
            if lasted and linked:
                for stage, cut in ((CUT, True), (AFTER_THE_CUT, False)):
                    self._stage = stage
                    self._show(stage, 0.0)
                    self._cut.publish(Bool(data=cut))
                    script.wait(1.5 + self._settings.silence + script.leader.round_trip)
            reason, truth = script.leader.reason, script.feed.fresh("sim/truth", PATIENCE)
        collisions = truth.collisions + truth.robot_contacts
        return Run(self._samples, lasted, reason, collisions, linked)

    def _note(self) -> None:
        script, feed = self._script, self._script.feed
        leader, follower = script.leader, feed.fresh(_FOLLOWER, PATIENCE)
        if (truth := feed.fresh("sim/truth")) is None:
            return
        place, push = convert.xyz(leader.position), script.push
        if self._settings.side("leader").arm:  # It is the cell's first, which the truth follows.
            place = convert.xyz(truth.ring.position)
            self._gripped = self._gripped if len(self._gripped) else place
            push = STIFFNESS * (script.offset[:3] - (place - self._gripped))
        pose = self._pose and feed.fresh(self._pose, PATIENCE)
        self._samples.append(
            Sample(
                time=time.monotonic(),
                stage=self._stage,
                engaged=leader.state != TeleopState.IDLE
                or bool(follower and follower.state != TeleopState.IDLE),
                leader=place.tolist(),
                follower=(convert.xyz(pose.pose.position) if pose else place).tolist(),
                hand=-float(push[2]),
                contact=max(truth.normal_force, default=0.0)
                if self._pose
                else leader.wrench.force.z,
                work=(leader.work, follower.work if follower else 0.0),
                round_trip=leader.round_trip,
            )
        )
