"""What the keys of `hrc jog` choose, and what it shows."""

import math

import numpy as np
from rich.text import Text

from hrc_cell.cell.jog import SPEEDS, Press, spaces
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.commissioning.teaching import TOLERANCE
from hrc_cell.errors import HrcError, InputError
from hrc_cell.nodes.teaching import WatchedArm
from hrc_cell.robot.frames import Array, inverse, rpy_of
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.text import printable
from hrc_cell.view.status import jog_note

_KEYS = (
    "Left, Right: hold to move   Up, Down, 1-9: axis   Tab: joints or frame\n"
    "+, -: speed   p: store this pose   r: record a path   q: quit"
)
_LONGEST_NAME = 41


class Pendant:
    """While it asks for a name, the arrows move nothing."""

    def __init__(self, arm: WatchedArm, frame: str, speed: float) -> None:
        self.arm, self.done = arm, False
        self._spaces = spaces(arm.cell, arm.name)
        self._frame = tcp_frame(arm.name) if frame == "tool" else frame
        if self._frame not in self._spaces:
            known = ", ".join(["tool", *list(self._spaces)[1:]])
            raise InputError(f"'{frame[:80]}' is no frame to jog in. Choose from {known}.")
        self._row, self._speed = 0, speed
        self._naming, self._name, self._confirming = "", "", False
        self._taught: Array = np.zeros(0)
        self._message = self._remark = ""
        joints = read_urdf(arm.cell.urdf).joints
        self._slides = {name for name in self._spaces[""] if joints[name].kind == "prismatic"}

    @property
    def unsaved(self) -> bool:
        """Whether there is a recording that is in no file."""
        return self.arm.recording or self._naming == "paths"

    def press(self, sign: int) -> Press | None:
        """What a held arrow asks for."""
        axis = self._spaces[self._frame][self._row]
        return None if self._naming else Press(self.arm.name, self._frame, axis, sign * self._speed)

    def key(self, key: str) -> None:
        """Any key but the two that move."""
        self._message = ""
        try:
            if self._naming:
                self._name_key(key)
            elif key in ("p", "r"):
                self._teach(key)
            elif key in ("q", "quit"):
                self._quit(key)
            else:
                self._choose(key)
        except HrcError as error:
            self._message, self._confirming = str(error), False

    def text(self, *, releases: bool, silent: bool) -> Text:
        """The whole screen."""
        arm, status = self.arm, self.arm.status()
        kind = "simulated" if arm.cell.arm.simulated else "REAL"
        space = f"the tool in {self._frame}" if self._frame else "joints"
        text = Text(f"{arm.name} ({arm.cell.robot.name}, {kind}): ", no_wrap=False)
        text.append(f"{space}, up to {1e3 * self._speed:g} mm/s\n", "bold")
        for row, (axis, value) in enumerate(self._values()):
            mark, style = (">", "reverse") if row == self._row else (" ", "")
            text.append(printable(f"{mark} {row + 1} {axis:<28}{value}") + "\n", style)
        note = jog_note(status, arm.name)
        if status and status.state == "latched":
            note += ". Run 'hrc safety reset', and press again."
        if silent:
            note = "The terminal does not answer status requests, so its keys move nothing."
        text.append(printable(f"{status.state if status else 'unknown'}  {note}") + "\n", "bold")
        if not releases:
            text.append("This terminal reports no key release: motion begins with the repeat.\n")
        text.append(f"{self._prompt()}\n{printable(self._message)}")
        return text

    def _prompt(self) -> str:
        if self._confirming:
            return f"There is a {self._naming[:-1]} '{self._name}'. Replace it? (y/n)"
        if self._naming:
            return f"Name of the {self._naming[:-1]} (Ctrl-C drops it): {self._name}_"
        return _KEYS.replace("record a path", "END THE RECORDING") if self.arm.recording else _KEYS

    def _values(self) -> list[tuple[str, str]]:
        """Of the tool: its pose in the frame; in its own axes, that in the world."""
        axes, q, tcp = self._spaces[self._frame], self.arm.joints(), tcp_frame(self.arm.name)
        if q is None:
            return [(axis, "no data") for axis in axes]
        if not self._frame:
            return [(a, _shown(v, a in self._slides)) for a, v in zip(axes, q, strict=True)]
        kinematics = self.arm.teacher.kinematics
        pose, where = kinematics.pose(q, tcp), "world" if self._frame == tcp else self._frame
        pose = inverse(kinematics.pose(q, where)) @ pose
        values = [_shown(v, True) for v in pose[:3, 3]] + [_shown(v, False) for v in rpy_of(pose)]
        parts = zip(axes, values, ("x", "y", "z", "roll", "pitch", "yaw"), strict=True)
        return [(axis, f"{value}  {part} in {where}") for axis, value, part in parts]

    def _choose(self, key: str) -> None:
        count, frames = len(self._spaces[self._frame]), list(self._spaces)
        if key in ("up", "down"):
            self._row = (self._row + (1 if key == "down" else -1)) % count
        elif key.isdigit() and 1 <= int(key) <= count:
            self._row = int(key) - 1
        elif key == "tab":
            self._frame, self._row = frames[(frames.index(self._frame) + 1) % len(frames)], 0
        elif key in ("+", "="):
            self._speed = min((s for s in SPEEDS if s > self._speed), default=SPEEDS[-1])
        elif key == "-":
            self._speed = max((s for s in SPEEDS if s < self._speed), default=SPEEDS[0])

    def _quit(self, key: str) -> None:
        if key == "q" and self.arm.recording:
            raise InputError("A path is being recorded. Press r to end it, or Ctrl-C to drop it.")
        self.done = True

    def _teach(self, key: str) -> None:
        arm = self.arm
        arm.teacher.require_file()
        if key == "p":
            self._taught, self._naming, self._remark = arm.resting(), "poses", ""
        elif not arm.recording:
            arm.record()
        else:
            samples, cut = arm.recorded()
            self._taught, tolerance = arm.teacher.fitting(samples, TOLERANCE)
            self._remark = f" It has {len(self._taught)} points, within {1e3 * tolerance:g} mm."
            self._naming, self._message = "paths", cut
        self._name = ""

    def _name_key(self, key: str) -> None:
        if key == "quit":
            self._naming, self._confirming, self._message = "", False, "Nothing was stored."
        elif self._confirming:
            self._confirming = key not in ("y", "n")
            if key == "y":
                self._store(replace=True)
        elif key == "enter":
            self._confirming = self.arm.teacher.has(self._naming, self._name)
            if not self._confirming:
                self._store(replace=False)
        elif key == "erase":
            self._name = self._name[:-1]
        elif len(key) == 1:
            self._name = (self._name + key)[:_LONGEST_NAME]

    def _store(self, *, replace: bool) -> None:
        teacher = self.arm.teacher
        store = teacher.store_pose if self._naming == "poses" else teacher.store_path
        store(self._name, self._taught, replace=replace)
        what, self._naming = self._naming[:-1], ""
        self._message = f"Stored the {what} '{self._name}' in {teacher.path}.{self._remark}"


def _shown(value: float, is_length: bool) -> str:
    return f"{1e3 * value:9.1f} mm " if is_length else f"{math.degrees(value):9.2f} deg"
