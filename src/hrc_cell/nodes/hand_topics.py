"""The teleop node's topics for a virtual hand: a glove's joints in, and the hand's state out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from hrc_cell.cell.scene import WORLD
from hrc_cell.cell.teleop import Teleop
from hrc_cell.errors import InputError
from hrc_cell.mechanisms.hand.anatomy import FINGERS, JOINTS
from hrc_cell.mechanisms.hand.partner import HandState, setup_of
from hrc_cell.mechanisms.hand.postures import named_posture
from hrc_cell.nodes import convert
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.runtime import LATCHED, LOSSY, RELIABLE, CellNode

GLOVE = "teleop/hand/glove"
_OLDEST = 0.5
"""s: a posture that is stamped further from now comes from a recording, or from a wrong clock."""


class HandTopics:
    """Its `feed` is polled before each call."""

    def __init__(self, node: CellNode, feed: Feed, settings: Teleop) -> None:
        assert settings.world is not None and settings.world.hand is not None  # noqa: S101, PT018
        self._node, self._feed, self._timeout = node, feed, settings.input_timeout
        self._hand = setup_of(settings.world.hand).hand
        self._message: Any = None
        self._posture: list[float] = []
        self._last: HandState | None = None
        feed.watch(JointState, GLOVE, LOSSY)
        self._description = node.create_publisher(String, "teleop/hand/robot_description", LATCHED)
        self._description.publish(String(data=self._hand.urdf()))
        self._joints = node.create_publisher(JointState, "teleop/hand/joint_states", RELIABLE)
        self._pose = node.create_publisher(PoseStamped, "teleop/hand/pose", RELIABLE)
        self._tips = [
            node.create_publisher(WrenchStamped, f"teleop/hand/{finger}/wrench", RELIABLE)
            for finger in FINGERS
        ]

    def glove(self, _now: float) -> list[float]:
        """Its 24 joints; or none, if it is silent or its last message is of no use."""
        if (message := self._feed.fresh(GLOVE, self._timeout)) is None:
            return []
        if message is not self._message:
            self._message, self._posture = message, []
            try:
                self._posture = self._posture_of(message)
            except InputError as error:
                self._node.get_logger().warning(f"{GLOVE}: {error}", throttle_duration_sec=5.0)
        return self._posture

    def publish(self, places: Sequence[float]) -> None:
        """From the leader's places. With none, the forces go to zero once."""
        state, last = HandState.of(places), self._last
        self._last = state
        if not (state := state or (last and last._replace(forces=np.zeros((5, 3))))):
            return
        stamp = convert.stamp(self._node.now())

        def send(publisher: Any, message: Any, frame: str) -> None:
            message.header.stamp, message.header.frame_id = stamp, frame
            publisher.publish(message)

        if self._joints.get_subscription_count():
            send(self._joints, JointState(name=JOINTS, position=convert.floats(state.q)), "")
        if self._pose.get_subscription_count():
            send(self._pose, PoseStamped(pose=convert.pose(state.world_T_palm)), WORLD)
        for number, publisher in enumerate(self._tips):
            if publisher.get_subscription_count():
                tip, message = (
                    state.world_T_palm @ self._hand.tips(state.q)[number],
                    WrenchStamped(),
                )
                force = message.wrench.force
                force.x, force.y, force.z = (state.forces[number] @ tip[:3, :3]).tolist()
                send(publisher, message, f"{FINGERS[number]}_tip")

    def _posture_of(self, message: Any) -> list[float]:
        stamp = convert.seconds(message.header.stamp)
        if stamp and abs(self._node.now() - stamp) > _OLDEST:
            raise InputError(f"its stamp is over {_OLDEST:g} s from now. Check the glove's clock.")
        posture: list[float] = named_posture(message.name, message.position).tolist()
        return posture
