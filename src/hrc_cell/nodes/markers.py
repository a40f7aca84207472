"""The `markers` node: what rviz has no display for, as standard markers."""

import sys
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from rclpy.clock import Clock, ClockType
from visualization_msgs.msg import Marker, MarkerArray

from hrc_cell.cell.scene import tcp_frame
from hrc_cell.nodes import convert, marking, vision_feed
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.runtime import RELIABLE, CellNode, run_node
from hrc_cell.nodes.teleop_view import LiveProps
from hrc_cell.robot.frames import Array, transform
from hrc_cell.robot.tree import Shape
from hrc_cell.sim.loose.shapes import finger_shapes
from hrc_cell.view import floor, parts, props
from hrc_cell.view.status import Safety, explain

_PERIOD = 0.1
_TICKS_PER_PROPS = 20
_MOST_SHAPES = 128
_LINE_WIDTH, _TEXT_HEIGHT, _TEXT_ABOVE_BASE = 0.03, 0.13, 1.9


class Markers(CellNode):
    """Publishes only while somebody subscribes."""

    def __init__(self) -> None:
        super().__init__("markers")
        self._feed = Feed(self)
        self._feed.watch_arms(limb.name for limb in self.cell.all_limbs)
        self._feed.watch_people()
        self._feed.watch_parts()
        self._prefix = self.text_parameter("prefix")
        self._kinds, self._fingers = parts.kinds(self.cell), parts.fingers(self.cell)
        teleop = self.cell.settings.teleop
        self._virtual = teleop and LiveProps(teleop, self._feed)
        self._patches = floor.patches(self.cell.settings)
        self._props, self._ticks = list(self._make_props()), 0
        self._publisher = self.create_publisher(MarkerArray, "markers", RELIABLE)
        self._seen = self.create_publisher(MarkerArray, "vision/markers", RELIABLE)
        self.create_timer(_PERIOD, self._publish, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _publish(self) -> None:
        self._feed.poll()
        if self._seen.get_subscription_count() and self.cell.settings.vision:
            self._publish_sightings()
        if not self._publisher.get_subscription_count():
            self._ticks = 0
            return
        safety = self._feed.safety()
        markers = [*self._floor(safety), self._reason(safety)]
        if place := self._feed.person():
            markers += _solids("person", props.PERSON, transform((*place, 0.0)))
        markers += self._parts(now) if (now := self._feed.parts()) else []
        if self._virtual:
            markers += _solids("virtual", self._virtual.shapes(), np.eye(4))
        for marker in markers:
            marker.lifetime = convert.duration(marking.LIFETIME)
        markers += self._props if self._ticks % _TICKS_PER_PROPS == 0 else []
        self._ticks += 1
        self._publisher.publish(MarkerArray(markers=markers))

    def _floor(self, safety: Safety | None) -> Iterator[Marker]:
        for index, patch in enumerate(self._patches):
            group, rgb = f"{patch.kind}s", np.divide(patch.colour(safety), 255)
            edge = marking.marker(Marker.LINE_STRIP, rgb, (_LINE_WIDTH, 0, 0), group, 3 * index)
            edge.points = marking.points([*patch.corners, patch.corners[0]])
            yield edge
            if patch.triangles:
                rgba = (*rgb, patch.opacity)
                fill = marking.marker(Marker.TRIANGLE_LIST, rgba, (1, 1, 1), group, 3 * index + 1)
                fill.points = marking.points(patch.corners[np.ravel(patch.triangles)])
                yield fill
            if patch.kind == "station":
                above = np.add(patch.corners.mean(axis=0), (0, 0, 1.0))
                yield marking.text(patch.caption(safety), above, _TEXT_HEIGHT, group, 3 * index + 2)

    def _parts(self, now: parts.PartsNow) -> Iterator[Marker]:
        for number, kind, pose in now.parts:
            for marker in _solids("parts", self._kinds.get(kind, []), pose):
                marker.id = (marker.id + _MOST_SHAPES * number) % 2**31
                yield marker
        for arm in now.gaps.keys() & self._fingers.keys():
            shapes = finger_shapes(self._fingers[arm], now.gaps[arm])
            for marker in _solids(f"fingers/{arm}", shapes, np.eye(4)):
                marker.header.frame_id = convert.frame_id(self._prefix, tcp_frame(arm))
                marker.frame_locked = True
                yield marker

    def _publish_sightings(self) -> None:
        markers = []
        for index, (rgb, lines) in enumerate(vision_feed.outlines(self._feed).items()):
            if len(lines):
                rgba = (*np.divide(rgb, 255), 1)
                boxes = marking.marker(Marker.LINE_LIST, rgba, (0.0015, 0, 0), "sightings", index)
                boxes.points = marking.points(lines)
                boxes.lifetime = convert.duration(marking.LIFETIME)
                markers.append(boxes)
        if markers:
            self._seen.publish(MarkerArray(markers=markers))

    def _reason(self, safety: Safety | None) -> Marker:
        _, title, why, _ = explain(safety, self._feed.arm_states(), "reset")
        above = np.add(self.cell.arm.base.xyz, (0, 0, _TEXT_ABOVE_BASE))
        words = "\n".join([title, *textwrap.wrap(why, 50, max_lines=6)])
        return marking.text(words, above, _TEXT_HEIGHT, "reason")

    def _make_props(self) -> Iterator[Marker]:
        yield from _solids("workpieces", props.workpieces(self.cell), np.eye(4))
        centres, radii = props.simulated_wire(self.cell)
        if len(centres):
            wire = marking.marker(
                Marker.SPHERE_LIST, props.COPPER, [2 * np.median(radii)] * 3, "wire"
            )
            wire.points = marking.points(centres)
            yield wire


def _solids(group: str, shapes: Sequence[Shape], world_T_link: Array) -> Iterator[Marker]:
    for number, shape in enumerate(shapes):
        marker = marking.solid(shape, (1, 1, 1, 1), group, number)
        marker.pose = convert.pose(world_T_link @ shape.link_T_shape)
        yield marker


def main() -> int:
    """Run the node."""
    return run_node(Markers)


if __name__ == "__main__":
    sys.exit(main())
