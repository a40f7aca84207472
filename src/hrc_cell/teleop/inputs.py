"""What the operator gives the leader's node. Each input is a stream, and silence lets go of it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.cell.teleop import Teleop
from hrc_cell.robot.frames import Array
from hrc_cell.teleop.ends import Grip

_SAFETY_TIMEOUT = 0.5
"""s. The safety node reports each change at once, and the servo holds the switch's lease itself."""


class Inputs:
    """The streams are "topic", "enabling_switch", "clutch", "gamepad", "browser" and "haptic"."""

    def __init__(self, settings: Teleop) -> None:
        self._settings = settings
        self._last: dict[str, tuple[float, Any]] = {}
        self._engage_down, self._pressed = True, False
        self.since: dict[str, float] = {}
        """When each stream last began, after a pause or for the first time."""

    def take(self, now: float, stream: str, value: Any) -> None:
        """A truth value or a pose. None, for a message that makes no sense, ends the stream."""
        if self.fresh(now, stream) is None:
            self.since[stream] = now
        self._last[stream] = now, value

    def fresh(self, now: float, stream: str) -> Any:
        """Its last value, or None if it has timed out."""
        at, value = self._last.get(stream, (-math.inf, None))
        timeout = _SAFETY_TIMEOUT if stream == "enabling_switch" else self._settings.input_timeout
        return value if now - at <= timeout else None

    def take_joy(self, now: float, axes: Sequence[float], buttons: Sequence[int]) -> None:
        """The engage button counts only if it was seen up just before."""
        pad = self._settings.gamepad
        used = pad.deadman_button, pad.clutch_button, pad.engage_button
        if max(pad.axes) >= len(axes) or max(used) >= len(buttons):
            self.take(now, "gamepad", None)
            return
        sticks = np.array([axes[index] if index >= 0 else 0.0 for index in pad.axes], float)
        if not (np.abs(sticks) <= 1.001).all():
            self.take(now, "gamepad", None)
            return
        beyond = (np.abs(sticks) - pad.dead_zone).clip(0) / (1 - pad.dead_zone)
        held, clutch, engage = (bool(buttons[index]) for index in used)
        if engage and not self._engage_down and self.fresh(now, "gamepad"):
            self._pressed = True
        self._engage_down = engage
        self.take(now, "gamepad", (np.sign(sticks) * beyond * pad.signs, held, clutch))

    def sticks(self, now: float) -> Array | None:
        """From -1 to 1, along and about the leader's axes."""
        pad = self.fresh(now, "gamepad")
        return pad[0] if pad else None

    def engage_pressed(self) -> bool:
        """True once for each press of the gamepad's button."""
        pressed, self._pressed = self._pressed, False
        return pressed

    def grip(self, now: float) -> Grip:
        """As of now."""
        source = self._settings.deadman_source
        _, pad_held, pad_clutch = self.fresh(now, "gamepad") or (None, False, False)
        value = self.fresh(now, source)
        held = {"gamepad": pad_held, "browser": value is not None}.get(source, value is True)
        clutch, fault = self.fresh(now, "clutch"), ""
        if clutch is None and self._last.get("clutch", (0.0, False))[1]:
            fault = "teleop/clutch fell silent while it was pressed; send false on it"
        return Grip(held, bool(clutch) or pad_clutch, fault)
