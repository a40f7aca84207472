"""The puppet for rviz: its shapes as markers, and the spring's end as an interactive marker."""

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Quaternion
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerFeedback,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
    Marker,
    MarkerArray,
)
from visualization_msgs.srv import GetInteractiveMarkers

from hrc_cell.mechanisms.puppet.live import LivePuppet
from hrc_cell.mechanisms.puppet.spring import END, SPRING, coil
from hrc_cell.nodes import convert, marking
from hrc_cell.nodes.runtime import LOG, RELIABLE
from hrc_cell.robot.frames import transform

FRAMES = ("puppet_world", "puppet_base")
"""One place under two names, since rviz knows a frame only from a transform."""
_HANDLE = "spring_end"
_PLAIN = (0.7, 0.7, 0.72, 1.0)


class Shapes:
    """Publishes only while somebody subscribes."""

    def __init__(self, node: Node, puppet: LivePuppet) -> None:
        self._puppet = puppet
        self._publisher = node.create_publisher(MarkerArray, "puppet/shapes", RELIABLE)
        self._solids = [
            (body, shape.link_T_shape, marking.solid(shape, _PLAIN))
            for body, shapes in enumerate(puppet.marionette.shapes)
            for shape in shapes
        ]
        self._wire = marking.marker(
            Marker.LINE_STRIP, (*SPRING, 1.0), (0.005 * puppet.length, 0, 0)
        )
        self._message = MarkerArray(markers=[*(marker for *_, marker in self._solids), self._wire])
        for number, marker in enumerate(self._message.markers):
            marker.header.frame_id, marker.ns, marker.id = FRAMES[0], "puppet", number
            marker.lifetime = convert.duration(marking.LIFETIME)
        marking.announce(node, FRAMES)

    def show(self) -> None:
        """As the puppet is now."""
        if not self._publisher.get_subscription_count():
            return
        puppet = self._puppet
        for body, at_home, marker in self._solids:
            pose = marker.pose
            convert.fill_pose(pose.position, pose.orientation, puppet.moves[body] @ at_home)
        wire = coil(puppet.tool, puppet.spring_end, 0.018 * puppet.length)
        self._wire.points = marking.points(wire)
        self._publisher.publish(self._message)


class Handle:
    """The server's side of the protocol of `interactive_markers`, for one marker."""

    def __init__(self, node: Node, puppet: LivePuppet, drag: Callable[[str, Any], None]) -> None:
        """`drag` is given a frame's name and a point in it."""
        self._puppet, self._drag, self._id = puppet, drag, node.get_fully_qualified_name()
        self._sequence, self._shown = 0, puppet.spring_end
        self._updates = node.create_publisher(InteractiveMarkerUpdate, "puppet/handle/update", LOG)
        node.create_subscription(
            InteractiveMarkerFeedback, "puppet/handle/feedback", self._on_feedback, RELIABLE
        )
        node.create_service(
            GetInteractiveMarkers, "puppet/handle/get_interactive_markers", self._on_request
        )

    def show(self) -> None:
        """Tell every rviz where the end is, if it has been put somewhere."""
        if self._puppet.spring_end is not self._shown:
            self._shown = self._puppet.spring_end
            pose = convert.pose(transform(self._shown))
            header = Header(frame_id=FRAMES[0])
            self._update(poses=[InteractiveMarkerPose(header=header, name=_HANDLE, pose=pose)])

    def erase(self) -> None:
        """At the end."""
        self._update(erases=[_HANDLE])

    def _update(self, **news: Any) -> None:
        self._sequence += 1  # A client that finds a gap asks for the whole again.
        update = InteractiveMarkerUpdate(server_id=self._id, seq_num=self._sequence, **news)
        update.type = InteractiveMarkerUpdate.UPDATE
        self._updates.publish(update)

    def _on_feedback(self, feedback: Any) -> None:
        moves = feedback.event_type in (feedback.POSE_UPDATE, feedback.MOUSE_UP)
        if moves and feedback.marker_name == _HANDLE:
            self._drag(feedback.header.frame_id, feedback.pose.position)

    def _on_request(self, _request: Any, response: Any) -> Any:
        length, modes = self._puppet.length, InteractiveMarkerControl
        ball = marking.marker(Marker.SPHERE, (*END, 1.0), (0.076 * length,) * 3)
        controls = [
            modes(name="ball", interaction_mode=modes.MOVE_3D, always_visible=True, markers=[ball])
        ]
        half = math.sqrt(0.5)  # A control moves along its own x, and rviz gives it arrows.
        for name, turn in {"x": {"x": half}, "y": {"z": half}, "z": {"y": -half}}.items():
            orientation = Quaternion(w=half, **turn)
            controls.append(
                modes(name=name, interaction_mode=modes.MOVE_AXIS, orientation=orientation)
            )
        marker = InteractiveMarker(
            header=Header(frame_id=FRAMES[0]),
            pose=convert.pose(transform(self._shown)),
            name=_HANDLE,
            description="Drag the spring's end",
            scale=0.18 * length,
            controls=controls,
        )
        response.sequence_number, response.markers = self._sequence, [marker]
        return response
