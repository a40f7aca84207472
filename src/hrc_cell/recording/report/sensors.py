"""The standard messages, from anybody's bag: joints, wrenches, poses and scans."""

import math
from typing import Any

import numpy as np

from hrc_cell.recording.report import drawing
from hrc_cell.recording.report.sheet import Reader, Section, Sheet
from hrc_cell.recording.steps import stamp_of

_SPEED_SPAN, _LONGEST_SPAN = 0.1, 1.0
_MOST_BEAMS = 4096


class Joints(Reader):
    """Matched by name in every message, so their order and number may change."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        self._charts = {
            "velocity": self.chart(Section.MOTION, "Joint speeds", sheet.unit("rad/s", "m/s")),
            "position": self.chart(Section.MOTION, "Joint positions", sheet.unit("rad", "m")),
            "effort": self.chart(Section.FORCE, "Joint efforts", sheet.unit("N·m", "N")),
        }

    def take(self, time: float, _received: int, message: Any) -> None:
        """An array that is empty, or whose length is not that of the names, is passed over."""
        for field, chart in self._charts.items():
            if len(values := getattr(message, field)) == len(message.name):
                for name, value in zip(message.name, values.tolist(), strict=True):
                    self.sheet.add(chart, name, time, value)
            elif len(values):
                self.sheet.warn(f"{self.topic}: a {field} that does not fit the names is left out")

    def finish(self) -> None:
        """Add the peak."""
        self.sheet.peak_figure(self._charts["velocity"], "peak_joint_speed", "Peak joint speed")


class Winches(Reader):
    """The cable robot's, whose JointState has metres and newtons, and the brakes as a joint."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        self._lengths = self.chart(Section.MOTION, "Cable lengths", "m")
        self._tensions = self.chart(Section.FORCE, "Cable tensions", "N")

    def take(self, time: float, _received: int, message: Any) -> None:
        """The brakes are left out."""
        values = zip(message.name, message.position.tolist(), message.effort.tolist(), strict=False)
        for name, length, tension in values:
            if name != "brakes":
                self.sheet.add(self._lengths, name, time, length)
                self.sheet.add(self._tensions, name, time, tension)


class Wrench(Reader):
    """In the frame that the messages give."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        self._force = self.chart(Section.FORCE, "Force", "N")
        self._torque = self.chart(Section.FORCE, "Torque", "N·m")

    def take(self, time: float, _received: int, message: Any) -> None:
        """Each part, and the magnitude."""
        wrench = message.wrench
        for chart, vector in ((self._force, wrench.force), (self._torque, wrench.torque)):
            parts = {"x": vector.x, "y": vector.y, "z": vector.z}
            for name, value in {"magnitude": math.hypot(*parts.values()), **parts}.items():
                self.sheet.add(chart, name, time, value)
            chart.note = f"In the frame '{message.header.frame_id[:80]}'."

    def finish(self) -> None:
        """Add the peak."""
        self.sheet.peak_figure(self._force, "peak_force", "Peak force")


class ToolSpeed(Reader):
    """From an arm's poses."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        note = "The mean between poses about 0.1 s apart, so a briefer peak is higher."
        self._chart = self.chart(Section.MOTION, "Tool speed", "mm/s", note)
        self._last = (0, (0.0, 0.0, 0.0))

    def take(self, time: float, _received: int, message: Any) -> None:
        """By the poses' own stamps."""
        at, point = stamp_of(message), message.pose.position
        span, here = (at - self._last[0]) / 1e9, (point.x, point.y, point.z)
        if 0 <= span < _SPEED_SPAN:
            return
        if 0 < span < _LONGEST_SPAN:
            speed = 1e3 * math.dist(here, self._last[1]) / span
            self.sheet.add(self._chart, "tool point", time - span / 2, speed)
        self._last = (at, here)


class Scans(Reader):
    """The nearest echo over time, and a plan of what the scanner saw."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        note = "Of the beams within the scanner's range. Walls and the robot echo too."
        self._chart = self.chart(Section.SCANS, "Nearest echo", "m", note)
        self._layout = (0.0, 0.0, -1)
        self._nearest = self._farthest = np.empty(0)

    def take(self, time: float, _received: int, message: Any) -> None:
        """A change of the beams' angles starts the plan again."""
        ranges = np.asarray(message.ranges, np.float64)
        valid = np.isfinite(ranges) & (ranges >= message.range_min) & (ranges <= message.range_max)
        ranges = np.where(valid & (ranges > 0), ranges, np.nan)
        self.sheet.add(self._chart, "range", time, np.fmin.reduce(ranges, initial=np.nan))
        layout = (float(message.angle_min), float(message.angle_increment), len(ranges))
        if layout != self._layout:
            self._layout, self._nearest, self._farthest = layout, ranges, ranges
        self._nearest = np.fmin(self._nearest, ranges)
        self._farthest = np.fmax(self._farthest, ranges)

    def finish(self) -> None:
        """Add the plan."""
        first, step, count = self._layout
        if not (self._chart.peak() and math.isfinite(first + step)) or count > _MOST_BEAMS:
            return
        angles = first + step * np.arange(count)
        rays = np.column_stack([np.cos(angles), np.sin(angles)])
        far, near = (rays * ranges[:, None] for ranges in (self._farthest, self._nearest))
        self.sheet.blocks.append((Section.SCANS, drawing.scan_plan(self.topic, far, near)))
