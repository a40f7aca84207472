"""What a report holds, before it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from hrc_cell.recording.report.envelope import Envelope

MAX_CHARTS, MAX_SERIES = 60, 24


class Section(Enum):
    """In the order of the page."""

    SAFETY = "Safety"
    WIRE = "Wire"
    PICKING = "Pick and place"
    VISION = "Vision"
    TELEOP = "Teleoperation"
    MOTION = "Motion"
    FORCE = "Forces"
    TRACKING = "Tracking"
    TIMING = "Loop timing"
    SCANS = "Scans"


class Figure(NamedTuple):
    """A number for the top of the page, and for `--json` under its `key`."""

    key: str
    topic: str
    label: str
    value: float
    unit: str = ""
    detail: str = ""
    alarming: bool = False


@dataclass
class Chart:
    """Signals with one unit, over the whole bag."""

    section: Section
    topic: str
    title: str
    unit: str
    note: str = ""
    limit: tuple[float, str] | None = None
    """A level to mark, and its name."""
    series: dict[str, Envelope] = field(default_factory=dict)

    def peak(self) -> tuple[float, float, str] | None:
        """The greatest magnitude of any signal, its time, and that signal's name."""
        peaks = [(*line.peak, name) for name, line in self.series.items() if line.extremes]
        return max(peaks, default=None)


class Sheet:
    """Collects charts, figures and pictures, within limits that no bag can push."""

    def __init__(self, duration: float, warn: Callable[[str], None]) -> None:
        self.duration, self.warn = max(duration, 1e-3), warn
        self.charts: list[Chart] = []
        self.figures: list[Figure] = []
        self.blocks: list[tuple[Section, str]] = []
        """HTML that is not a chart."""
        self.stops: dict[str, list[str]] = {}
        """For a cell's namespace, the safety state in each slice of time."""
        self.turns_only = False
        """Whether the robot is known to have no sliding joint."""

    def unit(self, turning: str, sliding: str) -> str:
        """Of a joint's value."""
        return turning if self.turns_only else f"{turning} or {sliding}"

    def line(self, chart: Chart, name: str) -> Envelope | None:
        """A chart's signal, which is made at its first use; None beyond the limits."""
        if name in chart.series:
            return chart.series[name]
        if not chart.series:
            if len(self.charts) == MAX_CHARTS:
                self.warn(f"only {MAX_CHARTS} charts are drawn; choose some with --namespace")
                return None
            self.charts.append(chart)
        elif len(chart.series) == MAX_SERIES:
            self.warn(f"{chart.topic}: only the first {MAX_SERIES} signals of a chart are counted")
            return None
        return chart.series.setdefault(name, Envelope(self.duration))

    def add(self, chart: Chart, name: str, time: float, value: float) -> None:
        """One sample of one signal."""
        if line := self.line(chart, name):
            line.add(time, value)

    def peak_figure(self, chart: Chart, key: str, label: str) -> None:
        """Show the chart's peak at the top of the page."""
        if peak := chart.peak():
            value, time, name = peak
            detail = f"{name}, at {time:.2f} s" if len(chart.series) > 1 else f"at {time:.2f} s"
            self.figures.append(Figure(key, chart.topic, label, value, chart.unit, detail))


class Reader:
    """Turns the messages of one topic into parts of the sheet."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        self.sheet, self.topic = sheet, topic

    def take(self, time: float, received: int, message: Any) -> None:
        """`time` is in seconds since the start of the bag, and `received` in nanoseconds."""

    def finish(self) -> None:
        """After the last message."""

    def chart(self, section: Section, title: str, unit: str, note: str = "") -> Chart:
        """It joins the sheet with its first signal."""
        return Chart(section, self.topic, title, unit, note)
