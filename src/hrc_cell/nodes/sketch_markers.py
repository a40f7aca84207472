"""Sketches as standard markers for rviz, and back again for the browser view."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from hrc_cell.errors import InputError
from hrc_cell.nodes import convert, marking
from hrc_cell.nodes.runtime import RELIABLE
from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import GREY, Body, Lines, Sketch, plain, span
from hrc_cell.robot.tree import WORLD, Shape
from hrc_cell.robot.triangles import coarsened
from hrc_cell.text import printable
from hrc_cell.view.colours import on_dark

MOST_TRIANGLES = 1000
"""Of one mesh. A marker moves only by being sent again, whole, so a finer one is coarsened."""
MOST_MARKERS = 2000
"""That the browser view takes from one message."""
_TEXT_SHARE, _TALLEST_TEXT = 0.02, 0.13
_THINNEST = 1e-6
"""m. rviz refuses a scale of 0."""
_KINDS = {kind: name for name, kind in marking.SOLIDS.items()}
_Parts = tuple[Shape | MeshPart, ...]


class SketchPublisher:
    """Each message holds the whole sketch, and expires after 1 s."""

    def __init__(
        self, node: Node, topic: str, frame: str = WORLD, spanning: Array | None = None
    ) -> None:
        """The caption stands above the points `spanning`, or else above the first sketch."""
        self._publisher = node.create_publisher(MarkerArray, topic, RELIABLE)
        self._frame, self._spanning = frame, spanning
        self._bodies: dict[str, tuple[_Parts, Array, list[tuple[Marker, Array]]]] = {}
        self._lines: dict[str, tuple[Lines, Marker]] = {}
        self._caption: Marker | None = None
        self._sent: set[tuple[str, int]] = set()

    @property
    def wanted(self) -> bool:
        """Whether somebody subscribes."""
        return bool(self._publisher.get_subscription_count())

    def show(self, sketch: Sketch) -> None:
        """What has not moved costs least. What is not finite is left out."""
        self._bodies = {
            name: self._body(name, body)
            for name, body in sketch.bodies.items()
            if np.isfinite(body.world_T_body).all()
        }
        self._lines = {
            name: self._line(name, lines)
            for name, lines in sketch.lines.items()
            if len(lines.segments) and np.isfinite(lines.segments).all()
        }
        markers = [marker for *_, placed in self._bodies.values() for marker, _ in placed]
        markers += [marker for _, marker in self._lines.values()]
        markers += [self._captioned(sketch)] if sketch.caption else []
        before, self._sent = self._sent, {(marker.ns, marker.id) for marker in markers}
        for group, number in before - self._sent:
            markers.append(self._ours(Marker(ns=group, id=number, action=Marker.DELETE)))
        self._publisher.publish(MarkerArray(markers=markers))

    def _ours(self, marker: Marker) -> Marker:
        marker.header.frame_id, marker.lifetime = self._frame, convert.duration(marking.LIFETIME)
        return marker

    def _body(self, name: str, body: Body) -> tuple[_Parts, Array, list[tuple[Marker, Array]]]:
        known, pose, placed = self._bodies.get(name, (None, None, []))
        if (parts := tuple(body.parts)) != known:
            made = (_solid(part, f"bodies/{name}", n) for n, part in enumerate(plain(parts)))
            pose, placed = None, [(self._ours(marker), at) for marker, at in made]
        if pose is None or not np.array_equal(pose, body.world_T_body):
            pose = np.array(body.world_T_body)
            for marker, body_T_part in placed:
                convert.fill_pose(marker.pose.position, marker.pose.orientation, pose @ body_T_part)
        return parts, pose, placed

    def _line(self, name: str, lines: Lines) -> tuple[Lines, Marker]:
        known, marker = self._lines.get(name, (None, None))
        ends = np.array(lines.segments, float).reshape(-1, 2, 3)
        if known is None or marker is None or known[1:] != lines[1:]:
            size = max(lines.width, _THINNEST), 0, 0
            marker = marking.marker(Marker.LINE_LIST, on_dark(lines.rgba), size, f"lines/{name}")
            known, marker = lines._replace(segments=ends[:0]), self._ours(marker)
        shared = min(len(ends), len(known.segments))  # Of a trail, only the new end is made.
        kept = shared if np.array_equal(ends[:shared], known.segments[:shared]) else 0
        marker.points[2 * kept :] = marking.points(ends[kept:])
        return lines._replace(segments=ends), marker

    def _captioned(self, sketch: Sketch) -> Marker:
        if self._caption is None:
            points = span(sketch) if self._spanning is None else self._spanning
            points = points[np.isfinite(points).all(axis=1)]
            low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.eye(2, 3)
            height = np.clip(_TEXT_SHARE * np.linalg.norm(high - low), _THINNEST, _TALLEST_TEXT)
            above = (*(low + high)[:2] / 2, high[2] + 3 * height)
            self._caption = self._ours(marking.text("", above, height, "caption"))
        self._caption.text = "\n".join(map(printable, sketch.caption.splitlines()))
        return self._caption


def _solid(part: Shape | MeshPart, group: str, number: int) -> tuple[Marker, Array]:
    if isinstance(part, Shape):
        marker = marking.solid(part, GREY, group, number)
        size = marker.scale
        size.x, size.y, size.z = np.maximum(convert.xyz(size), _THINNEST).tolist()
        return marker, part.link_T_shape
    marker = marking.marker(Marker.TRIANGLE_LIST, part.rgba or GREY, (1, 1, 1), group, number)
    coarse = coarsened(part, MOST_TRIANGLES)
    marker.points = marking.points(coarse.vertices[coarse.faces])
    return marker, np.eye(4)


class SketchReader:
    """Reads what a `SketchPublisher` sends. Other kinds of marker, and wrong ones, are left out."""

    def __init__(self) -> None:
        self._known: dict[Hashable, _Parts] = {}

    def read(self, markers: Sequence[Any]) -> Sketch:
        """A body for each solid. One that looks as it did in the last message keeps its parts."""
        before, self._known = self._known, {}
        bodies, lines, caption = {}, {}, ""
        for marker in markers[:MOST_MARKERS]:
            if marker.action != Marker.ADD or marker.header.frame_id != WORLD:
                continue
            colour, size, name = marker.color, marker.scale, f"{marker.ns}/{marker.id}"
            look = colour.r, colour.g, colour.b, colour.a, size.x, size.y, size.z
            points = np.array([(p.x, p.y, p.z) for p in marker.points]).reshape(-1, 3)
            with suppress(InputError):
                pose = convert.matrix(marker.pose)
                if not np.isfinite(sum(look) + points.sum() + pose.sum()) or min(look) < 0:
                    continue
                if marker.type == Marker.TEXT_VIEW_FACING:
                    caption = marker.text
                elif marker.type == Marker.LINE_LIST:
                    ends = points[: len(points) // 2 * 2] @ pose[:3, :3].T + pose[:3, 3]
                    lines[name] = Lines(ends.reshape(-1, 2, 3), look[:4], size.x)
                else:
                    key = marker.type, look, points.tobytes()
                    parts = self._known.get(key) or before.get(key)
                    self._known[key] = parts or _parts(marker.type, look[:4], look[4:], points)
                    bodies[name] = Body(self._known[key], pose)
        return Sketch(bodies, lines, caption)


def _parts(kind: int, rgba: tuple[float, ...], size: tuple[float, ...], points: Array) -> _Parts:
    if kind == Marker.TRIANGLE_LIST and len(points) >= 3:
        return (MeshPart(points * size, np.arange(len(points) // 3 * 3).reshape(-1, 3), rgba),)
    if kind not in _KINDS:
        return ()
    sizes = {"sphere": (size[0] / 2,), "cylinder": (size[0] / 2, size[2])}
    return (Shape(_KINDS[kind], sizes.get(_KINDS[kind], size), np.eye(4), rgba=rgba),)
