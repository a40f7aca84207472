"""The teleop node's topics for a scene: alpha and trials come in, and its readout goes out."""

import re
import secrets
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Vector3
from std_msgs.msg import String

from hrc_cell.cell.teleop import Teleop
from hrc_cell.haptics.terms import Dials, Readout
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.runtime import RELIABLE, CellNode
from hrc_cell.teleop.dials import Panel
from hrc_cell.view.haptics import note

ALPHA, TRIAL, STATE = "haptics/alpha", "haptics/trial", "haptics/state"
_REQUEST = re.compile(r"([0-9]{1,10}) ([a-z_]{1,20})")


class HapticsTopics:
    """Its `feed` is polled before each call of `pass_on`."""

    def __init__(self, node: CellNode, feed: Feed, settings: Teleop) -> None:
        assert settings.haptics is not None  # noqa: S101
        self._node, self._feed, self._settings = node, feed, settings.haptics
        self._panel = Panel(settings.haptics, 1 + secrets.randbelow(2**31))
        self._blends = bool(settings.follower and settings.haptics.objects)
        self._states = node.create_publisher(DiagnosticStatus, STATE, RELIABLE)
        feed.watch(Vector3, ALPHA, RELIABLE)
        feed.watch(String, TRIAL, RELIABLE)

    def pass_on(self) -> None:
        """What has come."""
        for _, alpha in self._feed.news.get(ALPHA, ()):
            if not self._panel.set_alpha((alpha.x, alpha.y, alpha.z)):
                self._node.get_logger().warning(
                    f"{ALPHA} takes 0 to 1 in each axis, so it stays", throttle_duration_sec=1.0
                )
        for at, request in self._feed.news.get(TRIAL, ()):
            found = _REQUEST.fullmatch(request.data)
            self._panel.ask(at, *((int(found[1]), found[2]) if found else (0, "")))

    def dials(self, now: float) -> Dials:
        """For the next order."""
        safety = self._feed.safety()
        return self._panel.dials(now, safety.closed_stations if safety else None)

    def publish(self, readout: Readout, *, engaged: bool) -> None:
        """Between sessions, alpha is what the next will begin with."""
        if not engaged:
            readout = Readout(*self._panel.alpha) if self._blends else Readout()
        values = readout._asdict() | {"engaged": engaged, "blends": self._blends}
        values |= {f"wanted_{axis}": a for axis, a in zip("xyz", self._panel.alpha, strict=True)}
        values |= {"has_lesson": bool(self._settings.lesson), "next_trial": self._panel.offer}
        self._states.publish(
            DiagnosticStatus(
                level=DiagnosticStatus.WARN if readout.warning >= 0 else DiagnosticStatus.OK,
                name="haptics",
                message=note(self._settings, readout, blends=self._blends),
                values=[KeyValue(key=key, value=repr(float(v))) for key, v in values.items()],
            )
        )


def values_of(state: Any) -> dict[str, float]:
    """Of a message on `STATE`."""
    return {pair.key: float(pair.value) for pair in state.values}


def readout_of(state: Any) -> Readout:
    """Likewise."""
    values = values_of(state)
    return Readout(*(values[key] for key in Readout._fields))
