"""Carries a feeder's heartbeats to the safety node, and its permits back."""

import secrets
import time

from numpy.typing import ArrayLike

from hrc_cell import msg
from hrc_cell.nodes.permit_relay import (
    BACKLOG,
    HEARTBEAT_TOPIC,
    PERMIT_TOPIC,
    SIMULATED_PERMIT,
    PermitTopic,
    permit_of,
)
from hrc_cell.nodes.runtime import LOSSY, CellNode
from hrc_cell.safety.permit_holder import PermitHolder
from hrc_cell.safety.stalls import StallWatch

_BEAT_PERIOD = 0.018
"""s: a loop at 50 Hz beats in every cycle, though its timer wavers."""


class FeederLink:
    """Call `cycle` first in each control cycle, at 50 Hz or more, and then obey `holder`."""

    def __init__(self, node: CellNode, name: str) -> None:
        settings = node.cell.settings
        self.holder = PermitHolder(name, settings.safety.lease, 1 + secrets.randbelow(2**32 - 1))
        self._real, self._misfit = not settings.feeders[name].simulated, ""
        self._stalls, self._next_beat = StallWatch(), 0.0
        topic = node.resolve_topic_name(PERMIT_TOPIC.format(arm=name))
        self._permits = PermitTopic(node, topic, self._on_permit)
        topic = HEARTBEAT_TOPIC.format(arm=name)
        self._heartbeats = node.create_publisher(msg.Heartbeat, topic, LOSSY)

    def cycle(self, balls: ArrayLike, *, moving: bool, trouble: str = "") -> None:
        """The arguments are those of `PermitHolder.heartbeat` and `PermitHolder.tick`."""
        self._stalls.turn(now := time.monotonic())
        self._permits.tend()
        trouble = trouble or self._permits.rival or self._misfit
        trouble = trouble or BACKLOG * self._stalls.catches_up(now)
        self.holder.tick(now, moving=moving, trouble=trouble)
        if now >= self._next_beat:
            self._next_beat = now + _BEAT_PERIOD
            self._heartbeats.publish(msg.Heartbeat(**self.holder.heartbeat(balls)._asdict()))

    def _on_permit(self, permit: msg.Permit) -> None:
        self._misfit = SIMULATED_PERMIT if self._real and permit.simulated else ""
        if self._misfit:
            self.holder.latch(self._misfit)
        else:
            self.holder.take(permit_of(permit))
