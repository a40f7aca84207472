"""Standard markers as a sketch, for the browser view."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from visualization_msgs.msg import Marker

from hrc_cell.errors import InputError
from hrc_cell.nodes import convert, marking
from hrc_cell.robot.frames import Array, inverse
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import WORLD, Shape

MOST_MARKERS = 2000
"""That are taken from one message."""
_SAME, _FAR = 1e-6, 1e12
_KINDS = {kind: name for name, kind in marking.SOLIDS.items()}
_Parts = tuple[Shape | MeshPart, ...]


class _Look(NamedTuple):
    """All of a marker but its name and its pose."""

    kind: int
    rgba: tuple[float, ...]
    size: tuple[float, ...]
    points: list[tuple[float, float, float]]

    def whole(self, each: int, moved: Array) -> Array:
        """The points, moved, without those that are left over from groups of `each`."""
        points = np.reshape(self.points[: len(self.points) // each * each], (-1, 3))
        return np.asarray(points @ moved[:3, :3].T + moved[:3, 3])

    def part(self, at: Array) -> Shape | MeshPart:
        if self.kind == Marker.TRIANGLE_LIST:
            corners = self.whole(3, at * (*self.size, 1.0))
            return MeshPart(corners, np.arange(len(corners)).reshape(-1, 3), self.rgba)
        sizes = {"sphere": (self.size[0] / 2,), "cylinder": (self.size[0] / 2, self.size[2])}
        return Shape(_KINDS[self.kind], sizes.get(_KINDS[self.kind], self.size), at, rgba=self.rgba)


class SketchReader:
    """Reads what a `SketchPublisher` sends. Other kinds of marker, and wrong ones, are left out."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[list[_Look], Array, _Parts]] = {}

    def read(self, markers: Sequence[Any]) -> Sketch:
        """The solids of a namespace are one body, whose parts stay while it looks the same."""
        groups: dict[str, list[tuple[_Look, Array]]] = defaultdict(list)
        lines, caption = {}, ""
        for marker in markers[:MOST_MARKERS]:
            if (found := _checked(marker)) is None:
                continue
            look, pose = found
            if look.kind == Marker.TEXT_VIEW_FACING:
                caption = marker.text
            elif look.kind == Marker.LINE_LIST:
                ends = look.whole(2, pose).reshape(-1, 2, 3)
                lines[f"{marker.ns}/{marker.id}"] = Lines(ends, look.rgba, look.size[0])
            elif look.kind in _KINDS or (look.kind == Marker.TRIANGLE_LIST and marker.points[2:3]):
                groups[marker.ns].append(found)
        self._known = {name: self._body(name, group) for name, group in groups.items()}
        bodies = {name: Body(self._known[name][2], group[0][1]) for name, group in groups.items()}
        return Sketch(bodies, lines, caption)

    def _body(
        self, name: str, group: list[tuple[_Look, Array]]
    ) -> tuple[list[_Look], Array, _Parts]:
        """In the frame of its first solid."""
        looks, poses = [look for look, _ in group], np.array([pose for _, pose in group])
        places, known = inverse(poses[0]) @ poses, self._known.get(name)
        if known and known[0] == looks and np.abs(known[1] - places).max() < _SAME:
            return known
        return looks, places, tuple(map(_Look.part, looks, places))


def _checked(marker: Any) -> tuple[_Look, Array] | None:
    if marker.action != Marker.ADD or marker.header.frame_id != WORLD:
        return None
    colour, size = marker.color, marker.scale
    numbers = colour.r, colour.g, colour.b, colour.a, size.x, size.y, size.z
    points = [(point.x, point.y, point.z) for point in marker.points]
    try:
        pose = convert.matrix(marker.pose)
    except InputError:
        return None
    if min(numbers) < 0 or not abs(sum(numbers) + sum(map(sum, points)) + pose.sum()) < _FAR:
        return None
    return _Look(marker.type, numbers[:4], numbers[4:], points), pose
