"""The browser view as a leader, or as a dead-man switch. Nothing moves unless the pointer is down.

As with the jog buttons, the page proves that on a WebSocket of its own: a press is good for a short
time after the last beat that it has answered was sent.
"""

import asyncio
import contextlib
import json
import math
import time
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import viser
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from hrc_cell.cell.teleop import Teleop
from hrc_cell.robot.frames import Array, from_quaternion, transform

_BEAT, _OF_THE_PAGE = 0.02, 0.1
_SETTLING = 0.05
"""s for which a press lasts before it asks to engage."""
_ONE_GESTURE = 1.0
"""s within which a press and a drag must begin. Else the drag may be another page's."""
_LATE = "The handle was let go because this page or its connection stalled for {:g} s."
_BUTTON = (
    '<button data-deadman tabindex="-1" style="width: calc(100% - 24px); margin: 4px 12px; '
    "height: 2.4em; border: 0; border-radius: 4px; background: #2f74d0; color: white; "
    'cursor: pointer; touch-action: none; user-select: none">Hold to teleoperate</button>'
)


class Sender(Protocol):
    """Takes a press to the teleop node."""

    def hold(self, offset: Array) -> None:
        """It is still held, and the handle is this far from where it was taken."""

    def engage(self) -> None:
        """Once for each press."""

    def release(self) -> None:
        """It has ended."""


@dataclass
class _Press:
    """A page's latest. Its times are monotonic."""

    number: int | None = None
    began: float = 0.0
    until: float = 0.0
    """It is good until then. Zero once the page has let go."""
    since: float = 0.0
    """From when it has held the handle. Zero while it does not."""
    asked: bool = False
    """Whether it has asked to engage."""
    dead: bool = True


class Handle:
    """One page at a time can hold it. A press that has lapsed does not count again."""

    def __init__(self, server: viser.ViserServer, settings: Teleop, sender: Sender) -> None:
        self._sender = sender
        self._patience = _OF_THE_PAGE + settings.input_timeout
        self._holder: object = None
        self._leads = bool(settings.leader and settings.leader.device == "browser")
        self._dragged: Array | None = None
        """Where the handle was taken."""
        self._taken = -math.inf
        self.advice = ""
        """Why the last press has ended, if the operator did not end it."""
        coupling = settings.coupling
        self._turn = np.eye(3) if settings.virtual else transform(rpy=coupling.rpy)[:3, :3]
        self._scale = 1.0 if settings.virtual else coupling.motion_scale
        script = escape(Path(__file__).with_suffix(".js").read_text())
        server.gui.add_html(f'<img hidden src="data:," onerror="{script}">')
        self._gizmo = server.scene.add_transform_controls(
            "/teleop_handle", scale=0.2, depth_test=False, visible=False
        )
        self._gizmo.on_update(self._on_drag)
        if not self._leads:
            server.gui.add_html(_BUTTON)

    def show(self, place: Array | None) -> None:
        """Where the handle rests between two drags."""
        if self._leads and self._dragged is None:
            self._gizmo.visible = place is not None
            if place is not None and np.abs(place - self._gizmo.position).max() > 1e-4:
                self._gizmo.position = place
            self._gizmo.wxyz = (1.0, 0.0, 0.0, 0.0)

    async def serve(self, page: ServerConnection) -> None:
        """One page, until it goes."""
        press = _Press()

        async def beat() -> None:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    self._tend(page, press)
                    await page.send(repr(time.monotonic()))
                    await asyncio.sleep(_BEAT)

        beating = asyncio.create_task(beat())
        try:
            with contextlib.suppress(ConnectionClosed):
                async for text in page:
                    self._hear(press, text)
        finally:
            beating.cancel()
            press.until = 0.0
            self._tend(page, press)

    async def _on_drag(self, event: Any) -> None:  # async keeps the order.
        if event.phase != "update":
            self._dragged = self._pose() if event.phase == "start" else None
            self._taken = time.monotonic()

    def _pose(self) -> Array:
        return from_quaternion(self._gizmo.position, np.roll(self._gizmo.wxyz, -1))

    def _hear(self, press: _Press, text: str | bytes) -> None:
        """Anything that is not a fresh answer is a release."""
        until = 0.0
        with contextlib.suppress(ValueError, KeyError, TypeError, OverflowError, RecursionError):
            answer = json.loads(text)
            number, sent = int(answer["press"]), float(answer["beat"])
            if answer["on"] == ("scene" if self._leads else "button") and sent <= time.monotonic():
                until = sent + self._patience
                if number != press.number and not press.since:
                    press.number, press.dead, press.asked = number, False, False
                    press.began = time.monotonic()
        press.until = until

    def _tend(self, page: ServerConnection, press: _Press) -> None:
        now, offset = time.monotonic(), self._offset()
        fresh = now <= press.until and not press.dead
        fresh = fresh and not (self._leads and abs(self._taken - press.began) > _ONE_GESTURE)
        if fresh and offset is not None and self._holder in (None, page):
            self._holder, press.since = page, press.since or now
            self._sender.hold(offset)
            if not press.asked and now - press.since >= _SETTLING:
                press.asked, self.advice = True, ""
                self._sender.engage()
        elif self._holder is page:
            self._holder = self._dragged = None
            self.advice = _LATE.format(self._patience) if 0 < press.until < now else ""
            press.dead, press.since = True, 0.0
            self._sender.release()
        elif self._holder is not None:
            press.dead = True

    def _offset(self) -> Array | None:
        """In the leader's axes and scale, so that the follower goes where the handle does."""
        if not self._leads:
            return np.eye(4)
        if (start := self._dragged) is None:
            return None
        pose, turn = self._pose(), self._turn
        offset = transform(turn.T @ (pose[:3, 3] - start[:3, 3]) / self._scale)
        offset[:3, :3] = turn.T @ pose[:3, :3] @ start[:3, :3].T @ turn
        return offset
