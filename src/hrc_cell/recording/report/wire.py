"""The wire game: the photo with the planned and the travelled path, and the simulator's verdict."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hrc_cell.cell.schema import WireGame
from hrc_cell.errors import InputError
from hrc_cell.recording.report import drawing
from hrc_cell.recording.report.envelope import Array
from hrc_cell.recording.report.markup import tag
from hrc_cell.recording.report.photos import data_url
from hrc_cell.recording.report.sheet import Figure, Reader, Section, Sheet
from hrc_cell.recording.storage.base import load_yaml
from hrc_cell.robot.frames import inverse
from hrc_cell.settings import validate_settings

_ON_WIRE, _NEAR_WIRE = 5.0, 15.0
"""mm from the wire's plane within which the ring's path is drawn, and the clearance's scale."""
_MOST_POINTS, _MOST_MARKS = 4000, 200
_GAP = (math.nan, math.nan)


class Truth(Reader):
    """The simulator's ground truth. Its counts run from its own start, and not the bag's."""

    def __init__(self, sheet: Sheet, topic: str) -> None:
        super().__init__(sheet, topic)
        note = f"Between ring and wire, up to {_NEAR_WIRE:g} mm, as sampled 50 times a second."
        self._clearance = self.chart(Section.WIRE, "True clearance", "mm", note)
        self._clearance.limit = (0.0, "touch")
        note = "Between tool and workpiece, in the simulator, as sampled 50 times a second."
        self._force = self.chart(Section.FORCE, "True normal force", "N", note)
        self._last: Any = None

    def take(self, time: float, _received: int, message: Any) -> None:
        """One SimTruth."""
        self._last = message
        if 1e3 * message.clearance <= _NEAR_WIRE:
            self.sheet.add(self._clearance, "clearance", time, 1e3 * message.clearance)
        for index, force in enumerate(getattr(message, "normal_force", ())):
            if force or self._force.series:
                self.sheet.add(self._force, f"tool {index + 1}", time, force)

    def finish(self) -> None:
        """Add the verdict."""
        if (last := self._last) is None:
            return
        figures = [("collisions", "Collisions", last.collisions, "", last.collisions > 0)]
        if self._clearance.series or last.touches:
            least = 1e3 * last.min_clearance
            figures.append(("touches", "Touches", last.touches, "", last.touches > 0))
            figures.append(("min_clearance", "Least clearance", least, "mm", least <= 0))
        detail = "simulator's truth, since its start"
        for key, label, value, unit, bad in figures:
            self.sheet.figures.append(Figure(key, self.topic, label, value, unit, detail, bad))


def board_of(cell_file: str | None) -> WireGame | None:
    """The `wire` part of a recorded cell file. No file that the cell names is opened."""
    cell = load_yaml(cell_file or "")
    try:
        return validate_settings(cell["wire"], WireGame, "") if isinstance(cell, dict) else None
    except (InputError, KeyError):
        return None


class Overlay:
    """The last game of one cell, in millimetres on its board."""

    def __init__(self, sheet: Sheet, topic: str, board: WireGame, tracked: str) -> None:
        """`tracked` is the topic that says where the ring is: the simulator's, or a pose."""
        self._sheet, self._topic, self._board = sheet, topic, board
        space, simulated = topic.removesuffix("wire/path"), tracked.endswith("sim/truth")
        self._travelled = "the ring's true path" if simulated else "the tool point's path"
        self.takers: dict[str, Callable[[Any], None]] = {
            topic: self._take_path,
            f"{space}wire/photo/compressed": self._take_photo,
            f"{space}safety/state": self._take_state,
            tracked: self._take_truth if simulated else self._take_pose,
        }
        self._to_board = 1e3 * inverse(board.pose.matrix)[:3].T
        self._next_photo = self._photo = b""
        self._planned: Array = np.empty((0, 2))
        self._trail: list[tuple[float, float]] = [_GAP]
        self._spacing, self._touches = 0.2, math.inf
        self._marks: dict[str, list[tuple[float, float]]] = {}
        self._least, self._state = math.inf, ""

    def finish(self) -> None:
        """Add the picture, if a path was planned."""
        if not len(self._planned):
            return
        width, height = (1e3 * side for side in self._board.size)
        box = {"x": -width / 2, "y": -height / 2, "width": width, "height": height}
        shapes = tag("rect", class_="board", **box)
        if photo := self._jpeg():
            shapes += tag("image", href=photo, preserveAspectRatio="none", **box)
        shapes += _path(self._planned, "planned") + _path(np.array(self._trail), "travelled")
        legend = drawing.key("planned", "planned path") + drawing.key("travelled", self._travelled)
        for name, points in self._marks.items():
            style = name.replace(" ", "_")
            shapes += drawing.dots(np.array(points), "halo")
            shapes += drawing.dots(np.array(points), f"mark {style}")
            legend += drawing.key(style, name)
        view = " ".join(f"{value:g}" for value in box.values())
        figure = (
            drawing.caption("The last game", self._topic, f"{width:.0f} by {height:.0f} mm")
            + tag("svg", shapes, viewBox=view, class_="picture", role="img", aria_label="The wire")
            + tag("div", legend, class_="legend")
        )
        self._sheet.blocks.append((Section.WIRE, tag("figure", figure)))

    def _take_photo(self, message: Any) -> None:
        self._next_photo = message.data.tobytes()
        self._photo = self._photo or self._next_photo  # Latched topics come in any order.

    def _take_path(self, message: Any) -> None:
        poses = message.poses[:: len(message.poses) // _MOST_POINTS + 1] + message.poses[-1:]
        self._planned = np.array([self._on_board(pose.pose.position)[:2] for pose in poses])
        self._photo, self._trail, self._marks = self._next_photo, [_GAP], {}
        self._least = math.inf

    def _take_state(self, message: Any) -> None:
        stopped = ("latched", "monitored_stop")
        if message.state in stopped and self._state not in stopped:
            self._mark("stop")
        self._state = message.state

    def _take_truth(self, message: Any) -> None:
        self._travel(message.ring.position)
        if message.touches > self._touches:
            self._mark("touch")
        self._touches = message.touches
        if message.clearance < self._least and self._trail[-1] is not _GAP:
            self._least = message.clearance
            self._marks["least clearance"] = [self._trail[-1]]

    def _take_pose(self, message: Any) -> None:
        self._travel(message.pose.position)

    def _travel(self, point: Any) -> None:
        x, y, z = self._on_board(point)
        trail = self._trail
        if not abs(z) < _ON_WIRE:
            trail += [] if trail[-1] is _GAP else [_GAP]
        elif not math.dist((x, y), trail[-1]) < self._spacing:
            trail.append((x, y))
        if len(trail) > _MOST_POINTS:
            trail = [spot for index, spot in enumerate(trail) if index % 2 or spot is _GAP]
            self._trail, self._spacing = trail[-_MOST_POINTS * 3 // 4 :], 2 * self._spacing

    def _mark(self, name: str) -> None:
        if self._trail[-1] is not _GAP and len(self._marks.get(name, ())) < _MOST_MARKS:
            self._marks.setdefault(name, []).append(self._trail[-1])

    def _on_board(self, point: Any) -> list[float]:
        spot: list[float] = (np.array([point.x, point.y, point.z, 1.0]) @ self._to_board).tolist()
        return spot

    def _jpeg(self) -> str:
        if not (url := data_url(self._photo)) and self._photo:
            self._sheet.warn("the photo of the wire is too large, or is not PNG or JPEG")
        return url


def _path(points: Array, style: str) -> str:
    drawn = np.isfinite(points[:, 0] + points[:, 1])
    joined = np.concatenate([[False], drawn[:-1]])[drawn]
    steps = zip(points[drawn].tolist(), joined, strict=True)
    path = "".join(f"{'L' if line else 'M'}{x:.2f} {-y:.2f}" for (x, y), line in steps)
    return tag("path", class_=f"trail {style}", d=path)
