"""Directs the hand's demo in a simulated cell: a scripted operator, who wears a scripted glove."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState

from hrc_cell.cell.hand import VirtualHand
from hrc_cell.cell.load import Cell
from hrc_cell.mechanisms.hand.constraints import DESCRIPTORS
from hrc_cell.mechanisms.hand.partner import HandState
from hrc_cell.mechanisms.hand.trial import STAGES, Trial
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.hand_topics import GLOVE
from hrc_cell.nodes.runtime import LOSSY
from hrc_cell.nodes.teleop_script import PATIENCE, Script
from hrc_cell.sim.operator import Gesture, down

_FLEXIONS = np.array([name.endswith("_mcp") for name in DESCRIPTORS[2]])
_GLOVE_PERIOD = 0.02


class HandDirector:
    """Goes through the trial's stages, and notes the leader's states."""

    def __init__(self, client: CellClient, cell: Cell, hand: VirtualHand) -> None:
        self._client, self._script, self._posture = client, Script(client, cell), hand.posture
        self._glove = client.node.create_publisher(JointState, GLOVE, LOSSY)
        self._rows: list[tuple[Any, ...]] = []
        self._stage, self._from, self._began, self._sent = STAGES[0], 0.0, 0.0, -math.inf
        self._seen: Any = None

    def get_ready(self, *listeners: str) -> None:
        """Wait for the cell, and for the nodes with these names."""

        def listening() -> bool:
            found = self._client.node.get_subscriptions_info_by_topic("sim/truth")
            return all(any(name in one.node_name for one in found) for name in listeners)

        self._client.wait(listening, f"the {' or the '.join(listeners)}", PATIENCE)
        self._script.get_ready()

    def run(self, show: Callable[[str, float], None]) -> Trial:
        """To the end, or until the session ends early."""
        script, ended = self._script, ""
        with script.engaged():
            script.each_tick = self._tick
            for count, stage in enumerate(STAGES):
                show("touching", count / len(STAGES))
                self._from, self._stage, self._began = self._stage.curl, stage, time.monotonic()
                if not script.perform([Gesture(stage.name, stage.seconds, down(stage.depth))]):
                    ended = script.leader.reason or "the teleop node gave no reason"
                    break
        if not self._rows:
            nothing = np.zeros((0, 5, 3))
            return Trial(np.zeros(0), [], nothing, nothing[:, 0], np.zeros(0), ended or "at once")
        times, stages, forces, felt, work = map(np.array, zip(*self._rows, strict=True))
        return Trial(times - times[0], stages.tolist(), forces, felt, work, ended)

    def _tick(self) -> None:
        now, stage, leader = time.monotonic(), self._stage, self._script.leader
        if now - self._sent >= _GLOVE_PERIOD:
            curl = np.interp(now - self._began, (0, stage.seconds), (self._from, stage.curl))
            position = convert.floats(np.add(self._posture, curl * _FLEXIONS))
            self._glove.publish(JointState(name=DESCRIPTORS[2], position=position))
            self._sent = now
        if leader is not self._seen:
            self._seen = leader
            if state := HandState.of([convert.xyz(place).tolist() for place in leader.places]):
                felt = convert.xyz(leader.wrench.force)
                self._rows.append((now, stage.name, state.forces, felt, leader.work))
