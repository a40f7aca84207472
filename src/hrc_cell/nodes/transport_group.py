"""The `transport_group` node: it commands the mobile robots, and serves `transport/carry`."""

import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Point32
from rclpy.clock import Clock, ClockType
from std_srvs.srv import SetBool, Trigger

from hrc_cell import processes
from hrc_cell.action import Carry
from hrc_cell.errors import CancelledError, HrcError, RefusedError, StoppedError
from hrc_cell.mechanisms.transport import Order, Site, state
from hrc_cell.mechanisms.transport.drawing import Cargo, Drawing
from hrc_cell.mechanisms.transport.holds import Hold
from hrc_cell.mechanisms.transport.legs import Leg
from hrc_cell.mechanisms.transport.mission import Delivery, Mission
from hrc_cell.mechanisms.transport.pilot import PERIOD, Pilot
from hrc_cell.mechanisms.transport.warming import warm_up
from hrc_cell.nodes import transport_names as names
from hrc_cell.nodes.feeder_link import FeederLink
from hrc_cell.nodes.goal_server import serve_goals
from hrc_cell.nodes.runtime import LATCHED, CellNode, run_node
from hrc_cell.nodes.sketch_markers import SketchPublisher
from hrc_cell.nodes.transport_links import RobotLinks

_SHOWN, _TOLD = 0.1, 1.0
_BUSY = "a transport is under way. Cancel it first."


class TransportNode(CellNode):
    """The control loop is a timer. A goal's mission runs in a thread, and hands it legs."""

    def __init__(self) -> None:
        super().__init__("transport_group")
        self.refuse_what_a_real_arm_does()
        warm_up(site := Site.of(self.cell))
        self._pilot, self._drawing = Pilot(site.settings), Drawing(site.settings)
        self._mission = Mission(site, self._pilot, self._run)
        self._pilot.step(last := time.monotonic(), PERIOD, 0.0)
        self._last, self._allowed = last, 0.0
        self._told: tuple[float, str, object] = 0.0, "", None
        self._link = FeederLink(self, "transport")
        self._robots = RobotLinks(self, self._pilot, self._link.holder.latch)
        self._idle, self._driven = threading.Lock(), threading.Event()
        self._next: Leg | None = None
        self._goal: Any = None
        self._latches = 0
        self._status = self.create_publisher(DiagnosticStatus, names.STATUS, LATCHED)
        spanning = np.column_stack([site.settings.floor, np.ones(len(site.settings.floor))])
        self._markers = SketchPublisher(self, "transport/markers", spanning=spanning)
        for name in site.settings.names:
            self.create_service(
                SetBool, names.IN_SERVICE.format(robot=name), partial(self._on_service, name)
            )
        self.create_service(
            Trigger, names.UNLOADED, lambda _, reply: self._say(self._mission.unloaded, reply)
        )
        self._server = serve_goals(self, Carry, names.ACTION, self._answer)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(PERIOD, self._cycle, clock=steady)
        self.create_timer(_SHOWN, self._show, clock=steady)
        processes.go_before_other_work()
        processes.go_realtime(processes.PERMIT_PRIORITY)

    def wind_down(self) -> None:
        """Brake in formation, which the bases' watchdogs would not."""
        self._pilot.abort()
        while self._pilot.moving:
            time.sleep(PERIOD)
            self._pilot.step(time.monotonic(), PERIOD, 0.0)
            self._robots.send()

    def _cycle(self) -> None:
        pilot, holder, now = self._pilot, self._link.holder, time.monotonic()
        if (leg := self._next) is not None:
            pilot.begin(leg)
            self._next = None
        holder.want(pilot.wanted())
        self._robots.look_for_rivals()
        trouble = self._robots.trouble() or pilot.trouble()
        self._link.cycle(self._mission.balls(), moving=pilot.moving, trouble=trouble)
        if self._interruption():
            pilot.abort()
        self._allowed, driving = holder.allowed(pilot.top_speed), not pilot.ended
        pilot.step(now, now - self._last, self._allowed)
        self._last = now
        self._robots.send()
        if driving and pilot.ended:
            self._driven.set()

    def _interruption(self) -> HrcError | None:
        holder = self._link.holder
        if self.ending.is_set():
            return HrcError("transport_group is shutting down")
        if holder.latched or holder.latch_count != self._latches:
            return StoppedError(
                f"the cell is stopped: {holder.reason or 'it latched'}. Reset it, and carry again"
            )
        if self._goal and self._goal.is_cancel_requested:
            return CancelledError("cancelled")
        return None

    def _run(self, leg: Leg) -> None:
        if not (error := self._interruption()):
            self._driven.clear()
            self._next = leg
            while not (self._driven.wait(_SHOWN) or self.ending.is_set()):
                pass
        if error := error or self._interruption():
            raise error

    def _answer(self, handle: Any) -> Any:
        processes.leave_realtime()
        result, goal, holder = Carry.Result(), handle.request, self._link.holder
        if not self._idle.acquire(blocking=False):
            result.status, result.message = result.REFUSED, _BUSY
            return result
        try:
            self._latches, self._goal = holder.latch_count, handle
            if holder.latched:
                raise RefusedError(f"the cell is stopped: {holder.reason}. Reset it first")
            _fill(
                result,
                self._mission.carry(Order(goal.station, goal.mass, tuple(goal.pose), goal.here)),
            )
        except HrcError as error:
            result.status, result.message = error.exit_status, str(error)
            _fill(result, self._mission.delivery())
        finally:
            self._goal = None
            self._idle.release()
        return result

    def _on_service(self, name: str, request: Any, reply: Any) -> Any:
        return self._say(
            partial(self._mission.put_back if request.data else self._mission.take_out, name), reply
        )

    def _say(self, change: Callable[[], str], reply: Any) -> Any:
        if not self._idle.acquire(blocking=False):
            reply.message = _BUSY
            return reply
        try:
            reply.message, reply.success = change(), True
        except HrcError as error:
            reply.message = str(error)
        finally:
            self._idle.release()
        return reply

    def _show(self) -> None:
        mission, pilot, holder = self._mission, self._pilot, self._link.holder
        hold, silent, reason = mission.hold, pilot.silent, holder.reason
        if not (reason or self._allowed) and pilot.wanted():
            reason = "waiting for a station"
        robots = {
            name: "out" if not pilot.present[k] else "silent" if k in silent else "in service"
            for k, name in enumerate(pilot.settings.names)
        }
        values = {"stage": mission.stage, "latched": holder.latched, "robots": robots}
        values |= {"payload": hold.stage if hold else "none"}
        if (reason, values) != self._told[1:] or time.monotonic() > self._told[0] + _TOLD:
            self._told = time.monotonic(), reason, values
            level = DiagnosticStatus.WARN if reason else DiagnosticStatus.OK
            self._status.publish(names.status_of(reason, values, level))
            if goal := self._goal:
                goal.publish_feedback(Carry.Feedback(stage=mission.stage, reason=reason))
        if self._markers.wanted:
            failed = [*silent, *np.flatnonzero(pilot.present == 0)]
            lines = () if pilot.ended else pilot.leg.lines
            ways = [np.vstack([line[:-1:3], line[-1]]) for line in lines]
            if (seen := mission.seen) is not None and not hold:
                ways.append(np.vstack([seen, seen[0]]))
            cargo = self._cargo(hold) if hold else None
            self._markers.show(
                self._drawing.sketch(pilot.sensed, cargo, ways, failed, mission.stage)
            )

    def _cargo(self, hold: Hold) -> Cargo:
        """As far as the group knows it. Its height is not scanned."""
        height = self._pilot.settings.pickup.height / 2
        if not hold.aloft:
            return Cargo(hold.outline, np.array([*hold.pose, 0.0]), height)
        z = self._pilot.design.plate(self._pilot.sensed[hold.carriers, state.LIFT].mean())[1]
        pose = np.array([*self._mission.pose(hold), z])
        return Cargo(hold.outline, pose, height, hold.carriers, hold.contacts[:, 2])


def _fill(result: Any, delivery: Delivery | None) -> None:
    if delivery:
        result.carriers, result.mass, result.margin = delivery[:3]
        result.outline.points = [Point32(x=x, y=y) for x, y in delivery.outline.tolist()]


def main() -> int:
    """Run the node."""
    return run_node(TransportNode)


if __name__ == "__main__":
    sys.exit(main())
