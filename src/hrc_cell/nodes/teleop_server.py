"""The controller's part in a teleoperation: orders go to the servo, and its reports come back."""

import array
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node

from hrc_cell.control.translate import Translator
from hrc_cell.launching.teleop import teleop_of
from hrc_cell.msg import TeleopOrder, TeleopReport
from hrc_cell.nodes import convert
from hrc_cell.nodes.mode_server import OLDEST_TARGET
from hrc_cell.nodes.runtime import LOSSY, CellNode
from hrc_cell.servo.goals import Dispatcher, Ending, Outcome, Ticket
from hrc_cell.servo.requests import Target
from hrc_cell.teleop.specs import spec_of
from hrc_cell.teleop.words import MOST_VALUES, Figures, Order


class TeleopServer:
    """For one arm. A session that has ended never begins again, and none pre-empts a goal."""

    def __init__(
        self, node: CellNode, streams: Node, dispatcher: Dispatcher, role: str, name: str
    ) -> None:
        """`streams` is a node that another thread spins."""
        cell = node.cell
        self._node, self._dispatcher, self._name = node, dispatcher, name
        self._chain = cell.limbs.index(limb := cell.limb(name))
        self._spec = spec_of(teleop_of(cell), role, Translator(cell, limb), cell.robot.home)
        self._session, self._ending = 0, ""
        self._ticket: Ticket | None = None
        self._reports = node.create_publisher(TeleopReport, f"{name}/teleop/report", LOSSY)
        topic = node.resolve_topic_name(f"{name}/teleop/order")
        streams.create_subscription(TeleopOrder, topic, self._on_order, LOSSY)

    def take(self, events: Sequence[dict[str, Any]]) -> None:
        """Those of one batch from the servo."""
        session, ticket = self._session, self._ticket
        for event in events if ticket else ():
            if ticket and event["kind"] == "Coupling" and event["goal"] == ticket.number:
                figures = zip(Figures._fields, event["figures"], strict=True)
                report = TeleopReport(
                    session=session,
                    coupled=event["coupled"],
                    reason=self._why(ticket, event["reason"]),
                    packet=array.array("d", event["packet"]),
                    **{name: array.array("d", values) for name, values in figures},
                )
                self._reports.publish(report)

    def _why(self, ticket: Ticket, reason: str) -> str:
        return ticket.interrupted.reason if reason and ticket.interrupted else reason

    def _on_order(self, order: Any) -> None:
        dispatcher, ticket = self._dispatcher, self._ticket
        if abs(self._node.now() - convert.seconds(order.header.stamp)) > OLDEST_TARGET:
            return
        if order.session != self._session:
            if ticket and not self._ending:
                dispatcher.interrupt(ticket, Outcome(Ending.CANCELLED, "teleoperation has ended"))
            if order.session:
                self._begin(order.session)
        elif self._ending:
            self._reports.publish(TeleopReport(session=order.session, reason=self._ending))
        elif ticket and len(order.packet) <= MOST_VALUES and np.isfinite(order.packet).all():
            values = Order(*(getattr(order, field) for field in Order._fields)).numbers
            dispatcher.servo.send(Target(ticket.number, "teleop", values))

    def _begin(self, session: int) -> None:
        dispatcher, chains = self._dispatcher, frozenset([self._name])
        self._ticket, self._session, self._ending = None, session, ""
        if any(ticket.chains & chains for ticket in dispatcher.tickets.values()):
            self._ending = "the arm has another goal"
            return
        self._ticket = dispatcher.claim(f"{self._name}/teleop", chains, "teleop")
        self._node.start_thread(partial(self._run, self._ticket))

    def _run(self, ticket: Ticket) -> None:
        outcome = self._dispatcher.run_motion(ticket, self._chain, lambda _: self._spec)
        if self._ticket is ticket:
            self._ending = outcome.reason or "its mode has ended"
