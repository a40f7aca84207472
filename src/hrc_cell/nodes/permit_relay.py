"""Carries heartbeats from the servo to the safety node, and permits back.

It is a node of its own inside the controller's process, with its own thread, so that a long goal
being unpacked never stands between a trip and the servo.
"""

import threading
import time

from hrc_cell import msg, processes
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import LOSSY, CellNode, side_node
from hrc_cell.safety.protocol import Permit
from hrc_cell.safety.stalls import StallWatch
from hrc_cell.servo.client import ServoClient, Step
from hrc_cell.servo.requests import Halt

HEARTBEAT_TOPIC, PERMIT_TOPIC = "{arm}/heartbeat", "{arm}/permit"
_LOOK_PERIOD = 0.25
_LONGEST_SILENCE = 5.0
"""s with no permit, after which a new subscription is made, in case DDS has missed the old one."""
_BACKLOG = "its controller catches up after a stall"
"""That bars a reset, so a goal that was sent meanwhile still finds the servo latched."""
_SIMULATED_PERMIT = "it is real, and its permits come from the interlock of a simulated cell"


class PermitRelay:
    """`beat` from the thread that reads the servo; `spin` in a thread of its own."""

    def __init__(self, owner: CellNode, servo: ServoClient) -> None:
        arm, self._real = owner.cell.arm.name, not owner.cell.arm.simulated
        self._node, self._executor = side_node(owner, f"_{owner.get_name()}_permit")
        self._arm, self._servo = arm, servo
        self.reason = ""
        """Why the safety node holds the arm back, as of its last permit."""
        heartbeat = owner.resolve_topic_name(HEARTBEAT_TOPIC.format(arm=arm))
        self._rival = self._misfit = ""
        self._stalls = StallWatch()
        self._permit_topic = owner.resolve_topic_name(PERMIT_TOPIC.format(arm=arm))
        self._heartbeats = self._node.create_publisher(msg.Heartbeat, heartbeat, LOSSY)
        self._subscribe()

    def beat(self, step: Step) -> None:
        """Tell the safety node of a recent cycle."""
        behind = self._stalls.catches_up(time.monotonic())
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
                trouble=self._servo.trouble or self._rival or self._misfit or _BACKLOG * behind,
                **self._servo.claims,
            )
        )

    def _subscribe(self) -> None:
        self._heard = time.monotonic()
        self._permits = self._node.create_subscription(
            msg.Permit, self._permit_topic, self._on_permit, LOSSY
        )

    def _look_for_rivals(self) -> None:
        """A rival that publishes is caught by the servo at once; this finds one that is silent.

        Publishers count by node, because one that was killed stays in the graph for a while.
        """
        publishers = self._node.get_publishers_info_by_topic(self._permit_topic)
        nodes = {f"{p.node_namespace.rstrip('/')}/{p.node_name}" for p in publishers}
        nodes = {node for node in nodes if "_UNKNOWN_" not in node}
        self._rival = (
            f"permits have a second publisher: {', '.join(sorted(nodes))}" if len(nodes) > 1 else ""
        )
        if self._rival:
            self._servo.send(Halt(self._rival))

    def spin(self, ending: threading.Event) -> None:
        """Pass permits on until the controller ends."""
        processes.go_realtime(processes.PERMIT_PRIORITY)
        next_look = 0.0
        while not ending.is_set():
            self._executor.spin_once(0.1)
            self._stalls.turn(time.monotonic())
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + _LOOK_PERIOD
                self._look_for_rivals()
            if time.monotonic() > self._heard + _LONGEST_SILENCE:
                self._node.destroy_subscription(self._permits)
                self._subscribe()

    def _on_permit(self, permit: msg.Permit) -> None:
        self._heard = time.monotonic()
        self._misfit = _SIMULATED_PERMIT if self._real and permit.simulated else ""
        if self._misfit:
            self._servo.send(Halt(self._misfit))
            return
        given = Permit(*(getattr(permit, field) for field in Permit._fields))
        self._servo.send(given._replace(claim=list(given.claim)))
        self.reason = permit.reason
