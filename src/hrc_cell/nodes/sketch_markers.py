"""Sketches as standard markers for rviz."""

import numpy as np
from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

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
_TEXT_SHARE, _TALLEST_TEXT = 0.02, 0.13
_THINNEST = 1e-6
"""m. rviz refuses a scale of 0."""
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
