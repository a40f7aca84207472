"""Carries heartbeats from the servo to the safety node, and permits back.

It is a node of its own inside the controller's process, with its own thread, so that a long goal
being unpacked never stands between a trip and the servo.
"""

import threading
import time
from collections.abc import Callable

from rclpy.node import Node

from hrc_cell import msg, processes
from hrc_cell.nodes import convert
from hrc_cell.nodes.rivals import rivals_on
from hrc_cell.nodes.runtime import LOSSY, CellNode, side_node
from hrc_cell.safety.protocol import Permit
from hrc_cell.safety.stalls import StallWatch
from hrc_cell.servo.client import ServoClient, Step
from hrc_cell.servo.requests import Halt

HEARTBEAT_TOPIC, PERMIT_TOPIC = "{arm}/heartbeat", "{arm}/permit"
_LOOK_PERIOD = 0.25
_LONGEST_SILENCE = 5.0
"""s with no permit, after which a new subscription is made, in case DDS has missed the old one."""
BACKLOG = "its controller catches up after a stall"
"""That bars a reset, so a goal that was sent meanwhile still finds the servo latched."""
SIMULATED_PERMIT = "it is real, and its permits come from the interlock of a simulated cell"


def permit_of(message: msg.Permit) -> Permit:
    """Without ROS."""
    given = Permit(*(getattr(message, field) for field in Permit._fields))
    return given._replace(claim=list(given.claim))


class PermitTopic:
    """A subscription to permits that renews itself, and looks out for a second publisher."""

    def __init__(self, node: Node, topic: str, take: Callable[[msg.Permit], None]) -> None:
        self._node, self._topic, self._take = node, topic, take
        self.rival, self._next_look = "", 0.0
        self._subscribe()

    def tend(self) -> bool:
        """Call often, from the thread that serves the node. Says whether `rival` is fresh."""
        now = time.monotonic()
        if now > self._heard + _LONGEST_SILENCE:
            self._node.destroy_subscription(self._subscription)
            self._subscribe()
        if due := now >= self._next_look:
            self._next_look = now + _LOOK_PERIOD
            # A rival that publishes is caught by its issuer at once; this finds one that is silent.
            rivals = rivals_on(self._node, self._topic)
            self.rival = rivals and f"permits have a second publisher: {rivals}"
        return due

    def _subscribe(self) -> None:
        self._heard = time.monotonic()
        self._subscription = self._node.create_subscription(
            msg.Permit, self._topic, self._on_permit, LOSSY
        )

    def _on_permit(self, permit: msg.Permit) -> None:
        self._heard = time.monotonic()
        self._take(permit)


class PermitRelay:
    """`beat` from the thread that reads the servo; `spin` in a thread of its own."""

    def __init__(self, owner: CellNode, servo: ServoClient) -> None:
        arm, self._real = owner.cell.arm.name, not owner.cell.arm.simulated
        self._node, self._executor = side_node(owner, f"_{owner.get_name()}_permit")
        self._arm, self._servo = arm, servo
        self.reason = ""
        """Why the safety node holds the arm back, as of its last permit."""
        heartbeat = owner.resolve_topic_name(HEARTBEAT_TOPIC.format(arm=arm))
        self._misfit = ""
        self._stalls = StallWatch()
        topic = owner.resolve_topic_name(PERMIT_TOPIC.format(arm=arm))
        self._heartbeats = self._node.create_publisher(msg.Heartbeat, heartbeat, LOSSY)
        self._permits = PermitTopic(self._node, topic, self._on_permit)

    def beat(self, step: Step) -> None:
        """Tell the safety node of a recent cycle."""
        behind = self._stalls.catches_up(time.monotonic())
        trouble = self._servo.trouble or self._permits.rival or self._misfit or BACKLOG * behind
        self._heartbeats.publish(
            msg.Heartbeat(
                arm=self._arm,
                servo_id=self._servo.setup.servo_id,
                cycle=step.step,
                latch_count=step.latch_count,
                latched=step.latched,
                moving=step.moving,
                position=convert.floats(step.position),
                reason=self._servo.reason if step.latched else "",
                trouble=trouble,
                **self._servo.claims,
            )
        )

    def spin(self, ending: threading.Event) -> None:
        """Pass permits on until the controller ends."""
        processes.go_realtime(processes.PERMIT_PRIORITY)
        while not ending.is_set():
            self._executor.spin_once(0.1)
            self._stalls.turn(time.monotonic())
            if self._permits.tend() and self._permits.rival:
                self._servo.send(Halt(self._permits.rival))

    def _on_permit(self, permit: msg.Permit) -> None:
        self._misfit = SIMULATED_PERMIT if self._real and permit.simulated else ""
        if self._misfit:
            self._servo.send(Halt(self._misfit))
            return
        self._servo.send(permit_of(permit))
        self.reason = permit.reason
