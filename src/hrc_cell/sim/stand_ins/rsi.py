"""A KR C4 that runs the program and the signal flow in `config/controllers/rsi`."""

import math
from collections.abc import Iterable
from xml.etree import ElementTree as ET

import numpy as np

from hrc_cell.drivers import sim_protocol
from hrc_cell.drivers.datagrams import PacketError
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.rsi import codec
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.stand_ins.base import StandIn
from hrc_cell.sim.stand_ins.cable import DatagramEnd

TIMEOUT = 100
"""Cycles in a row without a good reply, after which RSI ends."""
SIGNALS = ("n1", "n2", "n3", "n4")
_START_TIME = 0.2
"""s from the start key to the first packet."""
_FIRST_IPOC = 4_208_000
_AUT = 3


class Krc4(StandIn):
    """It waits for `resume`, which resets the program and starts it. `message` is the pendant's."""

    def __init__(self, hookup: Hookup, physics: Physics) -> None:
        super().__init__(hookup, physics)
        self.settings = hookup.cell.arm.rsi
        self.message = ""
        self.mode, self.override = _AUT, 100
        self.outputs = dict.fromkeys(SIGNALS, False)
        self.correction = np.zeros(len(codec.AXES))
        self.delay = 0
        self._end = DatagramEnd(hookup, self.settings.port, self.cable)
        self._origin = self.controller.position
        self._on = self._paused = self._braked = self._heard = self._answered = False
        self._start_in: int | None = None
        self._ipoc = self._missed = 0
        self._high: set[tuple[str, str]] = set()

    @property
    def attached(self) -> bool:
        """Whether RSI is on, and has had a good reply."""
        return self._on and self._heard

    def send(self, slot: int, due: float) -> None:  # noqa: ARG002
        """A cycle without a good reply holds the correction, as HOLDON does."""
        if self._on and not self._answered:
            self.delay, self._missed = self.delay + 1, self._missed + 1
            self.late += self._heard
            self._high = set()
            self._move()
            if self._missed > TIMEOUT:
                self._switch_off("ETHERNET1 timed out")
        if self._start_in is not None:
            self._start_in -= 1
            if self._start_in < 0:
                self._switch_on()
        if self._on:
            self._ipoc, self._answered = _FIRST_IPOC + slot * self.settings.milliseconds, False
            self._end.send(self._packet())

    def receive(self) -> None:
        """Only the first whole reply with this cycle's IPOC counts."""
        for packet in self._end.receive():
            if self._on and not self._answered and (reply := self._understand(packet)):
                self._answered, self._heard, self._missed = True, True, 0
                self._obey(*reply)

    def protective_stop(self) -> None:
        """The program stops, and the packets go on."""
        self._start_in = None
        self._pause("stopped by a safety input")

    def engage_brakes(self) -> None:
        """As after an overload: the arm stands, and nothing in the packets says why."""
        self._braked = True
        self.controller.stop(sim_protocol.STOP_REQUESTED)

    def resume(self) -> None:
        """Reset the program and start it, unless it runs."""
        if self._start_in is None and (self._paused or self._braked or not self._on):
            self._switch_off(self.message)
            self._start_in = round(_START_TIME / self.settings.period)

    def close(self) -> None:
        """Close the socket."""
        self._end.close()

    def _switch_on(self) -> None:
        self._origin = self.controller.position
        self.controller.command(self._origin.tolist())
        if not self.controller.fault:  # Else the arm is not at rest yet.
            self._on, self._start_in, self.message = True, None, ""
            self._paused = self._braked = self._heard = False
            self.correction, self._high = np.zeros(len(codec.AXES)), set()
            self.delay = self._missed = 0

    def _switch_off(self, message: str) -> None:
        self._pause(message)
        self._on = False

    def _pause(self, message: str) -> None:
        self._paused, self.message = True, self.message or message
        self.controller.stop(sim_protocol.STOP_REQUESTED)

    def _understand(self, packet: bytes) -> tuple[list[float], set[tuple[str, str]]] | None:
        """The correction, and the flags that are set."""
        try:
            root = codec.parse(packet)
            parts = {part.tag: part for part in root}
            correction = codec.angles(parts[self.settings.correction_tag])
            flags = {(tag, n): parts[tag].attrib[n] for tag in ("Set", "Reset") for n in SIGNALS}
            flags["Stop", ""] = parts["Stop"].text or ""
            heading = root.tag, root.get("Type"), parts["IPOC"].text
        except (PacketError, KeyError):
            return None
        expected = "Sen", self.settings.sender_type, str(self._ipoc)
        if heading != expected or not {"0", "1"}.issuperset(flags.values()):
            return None
        return correction, {flag for flag, level in flags.items() if level == "1"}

    def _obey(self, correction: list[float], high: set[tuple[str, str]]) -> None:
        rising, self._high = high - self._high, high
        for tag, name in rising - {("Stop", "")}:
            self.outputs[name] = tag == "Set"
            self.physics.wiring.switch(f"DO{name[1:]}", tag == "Set")
        if max(map(abs, correction)) > self.settings.correction_limit:
            self._switch_off("the permissible overall correction is exceeded")
        elif not self._paused:
            self.correction = np.array(correction)
            self._move()
            if ("Stop", "") in rising:
                self._switch_off("the program has ended")

    def _move(self) -> None:
        if self._paused or self._braked:
            return
        target, limits = self._origin + self.correction, self.controller.plant.limits
        if (target != target.clip(limits.lower - 1e-3, limits.upper + 1e-3)).any():
            self._pause("a software limit switch is reached")
            return
        self.controller.command(target.tolist())
        if self.controller.fault:
            self._pause("the commanded velocity is too high")

    def _packet(self) -> bytes:
        root = ET.Element("Rob", Type="KUKA")
        ET.SubElement(root, "AIPos", _degrees(self.controller.measure()[0]))
        ET.SubElement(root, "ASPos", _degrees(self._origin))
        ET.SubElement(root, "Delay", D=str(self.delay))
        ET.SubElement(root, "AxisCorrMon", _degrees(self.correction))
        program = codec.PROGRAM_STOPPED if self._paused else codec.PROGRAM_ACTIVE
        for tag, value in ("ProState", program), ("ModeOp", self.mode), ("OvPro", self.override):
            ET.SubElement(root, tag).text = str(value)
        sensors = self.physics.wiring.sensors()
        for tag in ("DI", "DO"):
            levels = {name: sensors.get(tag + name[1:], on) for name, on in self.outputs.items()}
            ET.SubElement(root, tag, {name: f"{on:d}" for name, on in levels.items()})
        ET.SubElement(root, "IPOC").text = str(self._ipoc)
        return ET.tostring(root, "unicode").encode()


def _degrees(angles: Iterable[float]) -> dict[str, str]:
    return {axis: f"{math.degrees(q):.6f}" for axis, q in zip(codec.AXES, angles, strict=True)}


def make_stand_in(hookup: Hookup, physics: Physics) -> StandIn:
    """It sends to the port that the cell's settings name."""
    return Krc4(hookup, physics)
