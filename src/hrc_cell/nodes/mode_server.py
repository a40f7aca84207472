"""One arm's `set_mode`, `set_held_part` and `zero_wrench` services, and its streams of targets."""

import threading
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_srvs.srv import Trigger

from hrc_cell.cell.arms import TRAJECTORY_MODES
from hrc_cell.cell.load import Limb
from hrc_cell.control.requests import Mode
from hrc_cell.control.spec import ENDING, STREAMS, TARGETS
from hrc_cell.control.translate import Translator
from hrc_cell.errors import HrcError, InputError
from hrc_cell.nodes import convert
from hrc_cell.nodes.fields import part_of, request_of
from hrc_cell.nodes.runtime import LATEST, CellNode
from hrc_cell.servo.goals import Dispatcher, Ending, Outcome, Ticket
from hrc_cell.servo.requests import Retune, Target, UseTorque, Zero
from hrc_cell.servo.room.rules import hold_request
from hrc_cell.srv import SetHeldPart, SetMode

OLDEST_TARGET = 0.5
"""s: a target stamped further from now comes from a recording, or from a wrong clock."""
_PATIENCE = 5.0
_TYPES = {"pose": PoseStamped, "twist": TwistStamped, "wrench": WrenchStamped}


@dataclass
class _Running:
    mode: Mode
    ticket: Ticket
    outcome: Outcome | None = None
    heard: dict[str, Any] = field(default_factory=dict)
    """By kind of target, what ROS told of the last message."""

    def has_second_sender(self, kind: str, info: Any) -> bool:
        """Jazzy does not say who sent a message, but one sender's numbers only ever rise."""
        last, self.heard[kind] = self.heard.get(kind), info
        if last is None:
            return False
        if sender := info.get("publisher_gid"):
            return bool(sender != last["publisher_gid"])
        number = info.get("publication_sequence_number")
        return number is not None and number <= last["publication_sequence_number"]


class ModeServer:
    """A Cartesian mode is a goal with no end: it lasts until something stops or pre-empts it."""

    def __init__(
        self,
        node: CellNode,
        streams: Node,
        dispatcher: Dispatcher,
        limb: Limb,
        translator: Translator,
    ) -> None:
        """`streams` is a node that another thread spins, so that no request holds a target up."""
        self._node, self._dispatcher, self._servo = node, dispatcher, dispatcher.servo
        self._name, self._chain = limb.name, node.cell.limbs.index(limb)
        self._translator = translator
        self._running: _Running | None = None
        self._one_request = threading.Lock()
        group = ReentrantCallbackGroup()
        node.create_service(SetMode, f"{limb.name}/set_mode", self._on_mode, callback_group=group)
        name = f"{limb.name}/set_held_part"
        node.create_service(SetHeldPart, name, self._on_part, callback_group=group)
        if node.cell.wrench_source:
            name = f"{limb.name}/zero_wrench"
            node.create_service(Trigger, name, self._on_zero, callback_group=group)
        for kind, message in _TYPES.items():
            topic = node.resolve_topic_name(f"{limb.name}/target_{kind}")
            streams.create_subscription(message, topic, self._listener(kind), LATEST)

    async def _on_mode(self, request: Any, response: Any) -> Any:
        return await self._node.in_thread(partial(self._answer, response, self._set, request))

    async def _on_part(self, request: Any, response: Any) -> Any:
        return await self._node.in_thread(partial(self._answer, response, self._declare, request))

    async def _on_zero(self, _: Any, response: Any) -> Any:
        return await self._node.in_thread(partial(self._answer, response, self._zero))

    def _answer(self, response: Any, work: Any, *arguments: Any) -> Any:
        try:
            with self._one_request:
                work(*arguments)
            response.success = True
        except HrcError as error:
            response.message = str(error)
        return response

    def _declare(self, request: Any) -> None:
        cell, part = self._node.cell, part_of(request)
        self._dispatcher.hold(hold_request(cell, self._name, part, list(request.may_touch)))

    def _zero(self) -> None:
        servo = self._servo
        servo.zeroed.pop(self._chain, None)
        servo.send(Zero(self._chain))
        if not servo.wait(lambda: self._chain in servo.zeroed, _PATIENCE):
            raise HrcError("the servo does not answer")
        if refusal := servo.zeroed.pop(self._chain):
            raise HrcError(refusal)

    def _set(self, request: Any) -> None:
        mode, servo, dispatcher = request_of(request, Mode), self._servo, self._dispatcher
        self._translator.check_mode(mode.mode)
        source, chains = f"{self._name}/set_mode", frozenset([self._name])
        if mode.mode in TRAJECTORY_MODES:
            ticket = dispatcher.claim(source, chains)
            dispatcher.wait_for_turn(ticket)
            if servo.setup.torque_control:  # A latched arm may still be braking.
                servo.wait(lambda: not (servo.latest and servo.latest.moving), _PATIENCE)
            servo.send(UseTorque(mode.mode == "model_based"))
            dispatcher.trajectory_mode = mode.mode
            dispatcher.release(ticket, Outcome(Ending.DONE))
            return
        if servo.latest is None:
            raise HrcError("the servo has not started yet")
        # A request that is wrong leaves whatever runs alone.
        spec, old = self._translator.spec(mode, servo.latest.command), self._active()
        lasts = old and servo.progress.get(old.ticket.number, (ENDING,))[0] != ENDING
        if old and lasts and old.mode.layout == mode.layout:
            servo.send(Retune(old.ticket.number, spec))
            return
        running = _Running(mode, dispatcher.claim(source, chains, mode.mode))
        self._running = running
        self._node.start_thread(partial(self._hold, running, spec))
        if not servo.wait(lambda: self._active() or running.outcome, _PATIENCE):
            dispatcher.interrupt(
                running.ticket, Outcome(Ending.STOPPED, "it did not begin in time")
            )
            raise HrcError("the servo does not answer")
        if running.outcome:
            raise HrcError(running.outcome.reason)

    def _hold(self, running: _Running, spec: Any) -> None:
        running.outcome = self._dispatcher.run_motion(running.ticket, self._chain, lambda _: spec)
        self._node.get_logger().info(f"{running.mode.mode} has ended: {running.outcome.reason}")

    def _active(self) -> _Running | None:
        running = self._running
        begun = running and running.ticket.number in self._servo.progress
        return running if running and begun and not running.ticket.interrupted else None

    def _listener(self, kind: str) -> Any:
        def listen(message: Any, info: Any) -> None:
            running = self._active()
            if running is None or kind not in STREAMS.get(running.mode.mode, TARGETS):
                self._node.get_logger().warning(
                    f"{self._name}/target_{kind} is ignored: call {self._name}/set_mode first",
                    throttle_duration_sec=10.0,
                )
                return
            try:
                if running.has_second_sender(kind, info):
                    raise InputError(f"target_{kind} has a second publisher")
                self._servo.send(Target(running.ticket.number, kind, self._read(kind, message)))
            except InputError as error:
                self._dispatcher.interrupt(running.ticket, Outcome(Ending.INVALID, str(error)))

        return listen

    def _read(self, kind: str, message: Any) -> list[float]:
        stamp = convert.seconds(message.header.stamp)
        if stamp and abs(age := self._node.now() - stamp) > OLDEST_TARGET:
            raise InputError(
                f"target_{kind} is stamped {abs(age):.1f} s from now; stamp it with the present "
                "time, or with zero"
            )
        if kind == "pose":
            values = convert.matrix(message.pose)
        else:
            body = getattr(message, kind)
            parts = (body.linear, body.angular) if kind == "twist" else (body.force, body.torque)
            values = np.array([[v.x, v.y, v.z] for v in parts]).ravel()
        if not (np.abs(values) < 1e6).all() or (latest := self._servo.latest) is None:
            raise InputError(f"target_{kind} has a value that is not finite, or is far too large")
        return self._translator.target(kind, message.header.frame_id, values, latest.command)
