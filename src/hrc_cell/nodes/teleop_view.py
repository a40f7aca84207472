"""The teleoperation's part of the browser view and of rviz's markers."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from std_srvs.srv import Trigger

from hrc_cell.cell.teleop import ROLES, Teleop
from hrc_cell.msg import TeleopState
from hrc_cell.nodes import convert
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.haptics_view import HapticsView
from hrc_cell.nodes.runtime import LOSSY, CellNode
from hrc_cell.robot.frames import Array, quaternion_xyzw
from hrc_cell.robot.tree import Shape
from hrc_cell.view.teleop import Props, joined, note

if TYPE_CHECKING:
    import viser

    from hrc_cell.view.server import Handler

_TOPICS = {role: f"teleop/{role}/state" for role in ROLES}


class LiveProps:
    """Follows the leader's state."""

    def __init__(self, settings: Teleop, feed: Feed) -> None:
        self._props, self._feed = Props(settings), feed
        for topic in _TOPICS.values():
            feed.watch(TeleopState, topic)

    def shapes(self) -> list[Shape]:
        """As of the feed's last poll."""
        state = self._feed.fresh(_TOPICS["leader"])
        if state and state.state in (state.ENGAGED, state.CLUTCHED):
            position, *places = (convert.xyz(at).tolist() for at in (state.position, *state.places))
            self._props.move(position, places)
        return self._props.shapes


class TeleopView:
    """With `may_move`, it has the handle or the dead-man button that the cell file asks for."""

    def __init__(
        self,
        node: CellNode,
        server: "viser.ViserServer",
        feed: Feed,
        routes: "dict[str, Handler]",
        *,
        may_move: bool,
    ) -> None:
        from hrc_cell.view.handle import Handle
        from hrc_cell.view.solids import solids

        assert node.cell.settings.teleop is not None  # noqa: S101
        self._settings = settings = node.cell.settings.teleop
        self._feed, self._props = feed, LiveProps(settings, feed)
        self._note = server.gui.add_html("")
        self._scene = settings.haptics and HapticsView(node, server, feed, may_move=may_move)
        self._meshes = []
        for index, shape in enumerate(self._props.shapes()):
            part = joined(solids([replace(shape, link_T_shape=np.eye(4))]))
            *rgb, alpha = shape.rgba or part.rgba or (1.0,) * 4
            colour = round(255 * rgb[0]), round(255 * rgb[1]), round(255 * rgb[2])
            self._meshes.append(
                server.scene.add_mesh_simple(
                    f"/virtual/{index}", part.vertices, part.faces, color=colour, opacity=alpha
                )
            )
        self._handle = None
        wanted = "browser" in (settings.deadman_source, settings.leader and settings.leader.device)
        self._advice = "Launch with view_jog:=true to lead from here." * (wanted and not may_move)
        if wanted and may_move:
            self._poses = node.create_publisher(PoseStamped, "teleop/handle", LOSSY)
            self._engage = node.create_client(Trigger, "teleop/engage")
            self._release = node.create_client(Trigger, "teleop/release")
            self._handle = Handle(server, settings, self)
            routes["/teleop"] = self._handle.serve
            if settings.follower:
                feed.watch(PoseStamped, f"{settings.follower.arm}/pose")

    def show(self) -> None:
        """After each poll."""
        from hrc_cell.view import cards

        states = {role: self._feed.fresh(topic) for role, topic in _TOPICS.items()}
        notes = [note(role, s.state, s.obstacle, s.reason) for role, s in states.items() if s]
        advice = self._handle.advice if self._handle else self._advice
        self._note.content = cards.note(
            " ".join([*notes[:1], advice]) if notes else "The teleop node is silent."
        )
        if self._scene:
            self._scene.show()
        shapes = self._props.shapes()
        for mesh, shape in zip(self._meshes, shapes, strict=True):
            mesh.position = shape.link_T_shape[:3, 3]
            mesh.wxyz = np.roll(quaternion_xyzw(shape.link_T_shape), 1)
        if self._handle and (follower := self._settings.follower):
            pose = self._feed.fresh(f"{follower.arm}/pose")
            self._handle.show(pose and convert.xyz(pose.pose.position))
        elif self._handle and (leader := self._settings.leader):
            point = shapes[-1].link_T_shape[:3, 3] if shapes else np.array(leader.origin.xyz, float)
            self._handle.show(point)

    def hold(self, offset: Array) -> None:
        """The stream is the dead-man switch."""
        self._poses.publish(PoseStamped(pose=convert.pose(offset)))

    def engage(self) -> None:
        """The node's state says what came of it."""
        _ask(self._engage)

    def release(self) -> None:
        """Sooner than the stream's silence would."""
        _ask(self._release)


def _ask(client: Any) -> None:
    if client.service_is_ready():
        client.call_async(Trigger.Request())
