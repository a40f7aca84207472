"""The servo's steps, at full rate: motion, forces, tracking error and timing."""

import math
from typing import Any

import numpy as np

from hrc_cell.recording.report.braking import Braking
from hrc_cell.recording.report.envelope import Array
from hrc_cell.recording.report.sheet import Chart, Figure, Reader, Section, Sheet
from hrc_cell.recording.steps import ages_of, rows_of

_WRENCH_NOTE = "What the world does to the tool, at the tool point and in its axes."
_TASK_NOTE = "What the tool exerts along the task's z axis; 0 while no task or mode runs."


class ServoSteps(Reader):
    """Any other core's log is passed over."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        chart, motion, force = self.chart, Section.MOTION, Section.FORCE
        self._columns = {
            "velocity": chart(motion, "Joint speeds", sheet.unit("rad/s", "m/s"), "As measured."),
            "position": chart(motion, "Joint positions", sheet.unit("rad", "m")),
            "task_force": chart(force, "Task force", "N", _TASK_NOTE),
            "stiffness": chart(force, "Contact stiffness", "N/mm", "Estimated; 0 out of contact."),
            "torque": chart(force, "Joint efforts", sheet.unit("N·m", "N")),
        }
        self._wrenches: dict[str, tuple[Chart, Chart]] = {}
        self._error = chart(
            Section.TRACKING,
            "Tracking error",
            sheet.unit("mrad", "mm"),
            "Measured minus commanded position, so it includes the robot's own delay.",
        )
        note = "From the robot's tick, and from the arrival of its reading, to the command."
        self._timing = chart(Section.TIMING, "Time to command", "ms", note)
        note = "While not latched. At 0 the arm stops."
        self._lease = chart(Section.TIMING, "Lease left", "ms", note)
        self._lease.limit = (0.0, "runs out")
        self._braking = Braking(sheet, topic)
        self._step, self._slot = math.nan, math.inf
        self._cycles = self._missed = self._unlogged = 0

    def take(self, time: float, received: int, message: Any) -> None:
        """One batch."""
        if message.version != 1:
            self.sheet.warn(f"{self.topic} is a log of another version, and is left out")
            return
        if "slot" not in message.columns or not len(message.values):
            return
        log = dict(zip(message.columns, rows_of(message).T, strict=True))
        times = time - ages_of(message, received)
        self._count(log)
        self._braking.take(times, log)
        for column, values in log.items():
            quantity, _, part = column.partition("/")
            if quantity == "wrench_fx":
                self._plot_wrench(part, times, log)
            elif quantity in self._columns:
                scale = 1e-3 if quantity == "stiffness" else 1.0
                self._plot(self._columns[quantity], part, times, scale * values)
            if quantity == "position":
                self._plot(self._error, part, times, 1e3 * (values - log[f"command/{part}"]))
        answered = np.where(log["slot"] >= 0, log["done"], np.nan)
        self._plot(self._timing, "from the tick", times, 1e3 * (answered - log["due"]))
        self._plot(self._timing, "from the reading", times, 1e3 * (answered - log["now"]))
        self._timing.limit = (1e3 * float(log["dt"][-1]), "deadline")
        lease = np.where(log["latched"] == 0, 1e3 * log["lease_left"], np.nan)
        self._plot(self._lease, "lease", times, lease)

    def finish(self) -> None:
        """Add the peaks and the missed cycles."""
        sheet = self.sheet
        self._braking.finish()
        sheet.peak_figure(self._columns["velocity"], "peak_joint_speed", "Peak joint speed")
        for force, _ in self._wrenches.values():
            sheet.peak_figure(
                force, "peak_force", f"Peak {force.title[0].lower()}{force.title[1:]}"
            )
        sheet.peak_figure(self._error, "peak_tracking_error", "Peak tracking error")
        if self._cycles:
            detail = f"of {self._cycles:,}, skipped or late"
            missed = Figure("missed_cycles", self.topic, "Missed cycles", self._missed, "", detail)
            sheet.figures.append(missed)
        if self._unlogged:
            sheet.warn(f"{self.topic} lacks {self._unlogged:,} steps, which no figure includes")

    def _plot(self, chart: Chart, name: str, times: Array, values: Array) -> None:
        if line := self.sheet.line(chart, name):
            line.extend(times, values)

    def _plot_wrench(self, arm: str, times: Array, log: dict[str, Array]) -> None:
        if arm not in self._wrenches:
            self._wrenches[arm] = (
                self.chart(Section.FORCE, f"Force on {arm}", "N", _WRENCH_NOTE),
                self.chart(Section.FORCE, f"Torque on {arm}", "N·m", _WRENCH_NOTE),
            )
        for chart, letter in zip(self._wrenches[arm], "ft", strict=True):
            parts = {axis: log[f"wrench_{letter}{axis}/{arm}"] for axis in "xyz"}
            size = np.linalg.norm(list(parts.values()), axis=0)
            for name, values in {"magnitude": size, **parts}.items():
                self._plot(chart, name, times, values)

    def _count(self, log: dict[str, Array]) -> None:
        """As /diagnostics does. A gap in the log is not a gap in the loop."""
        jumps = np.diff(log["step"], prepend=self._step) - 1
        self._step, self._unlogged = log["step"][-1], self._unlogged + int(jumps[jumps > 0].sum())
        for rows in np.split(np.arange(len(jumps)), np.flatnonzero(jumps)):
            if len(rows) and jumps[rows[0]]:
                self._slot = math.inf
            if len(heard := rows[log["slot"][rows] >= 0]):
                slots = log["slot"][heard]
                skipped = int((np.diff(slots, prepend=self._slot) - 1).clip(0).sum())
                late = int((log["done"] - log["due"] > log["dt"])[heard].sum())
                self._slot = slots[-1]
                self._cycles += len(heard) + skipped
                self._missed += late + skipped
