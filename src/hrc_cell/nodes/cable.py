"""The `cable` node: the cable robot's controller, and the `cable/move` action."""

import math
import sys
import time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from sensor_msgs.msg import JointState

from hrc_cell import processes
from hrc_cell.action import MoveCable
from hrc_cell.errors import CancelledError, HrcError, InputError, RefusedError
from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.lockstep import warm_up
from hrc_cell.mechanisms.cable.looks import Looks
from hrc_cell.mechanisms.cable.pilot import Pilot, Trip
from hrc_cell.mechanisms.cable.planning import Move, place_of, plan_move
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.room import Room
from hrc_cell.mechanisms.cable.signals import Pose, Winches
from hrc_cell.nodes import cable_topics as topics
from hrc_cell.nodes import convert
from hrc_cell.nodes.feeder_link import FeederLink
from hrc_cell.nodes.goal_server import action_server
from hrc_cell.nodes.runtime import LATCHED, LOSSY, CellNode, run_node
from hrc_cell.nodes.sketch_markers import SketchPublisher

_CYCLES_PER_REPORT, _CYCLES_PER_LOOK = 10, 25
_NO_LENGTHS = np.zeros(4)


class CableNode(CellNode):
    """All but the planning runs in the executor's thread."""

    def __init__(self) -> None:
        super().__init__("cable")
        self.refuse_what_a_real_arm_does()
        self._rig = rig = Rig.in_cell(self.cell)
        self._room, self._pilot, self._looks = Room(rig, self.cell), Pilot(rig), Looks(rig)
        self._prefix = self.text_parameter("prefix")
        warm_up()
        self._has_goal, self._cycles = False, 0
        self._under_way: tuple[Any, Trip, Any] | None = None
        """The goal's handle, its trip, and the future that its end resolves."""
        self._commands = self.create_publisher(JointState, topics.COMMAND, LOSSY)
        self._status = self.create_publisher(DiagnosticArray, topics.STATUS, LATCHED)
        self._references = self.create_publisher(PoseStamped, topics.REFERENCE, LOSSY)
        self._markers = SketchPublisher(self, topics.MARKERS)
        self._inbox = topics.Inbox(self, {topics.WINCHES: JointState, topics.POSE: PoseStamped})
        self._link = FeederLink(self, "cable")
        self._server = action_server(self, MoveCable, topics.MOVE, self._execute)
        self.create_timer(PERIOD, self._cycle, clock=Clock(clock_type=ClockType.STEADY_TIME))
        processes.go_realtime(processes.PERMIT_PRIORITY)

    def wind_down(self) -> None:
        """A move stops on its line. If this process dies instead, the drives' watchdog brakes."""
        if trip := self._pilot.trip:
            trip.end(HrcError("the cable node is shutting down."))
        deadline = time.monotonic() + self._rig.settings.stopping_time
        while self._pilot.trip and time.monotonic() < deadline:
            self.executor.spin_once(PERIOD)

    def _on_pose(self, message: PoseStamped) -> None:
        try:
            topics.require_world(message.header, self._prefix)
            pose = Pose(topics.time_of(self, message.header), topics.pose_values(message))
        except InputError as error:
            self._pilot.senses.complain(f"{topics.POSE}: {error}")
        else:
            self._pilot.senses.take_pose(pose)

    def _on_winches(self, message: JointState) -> None:
        try:
            winches = Winches(topics.time_of(self, message.header), *topics.winch_values(message))
        except InputError as error:
            self._pilot.senses.complain(f"{topics.WINCHES}: {error}")
        else:
            self._pilot.senses.take_winches(winches)

    def _cycle(self) -> None:
        pilot, holder = self._pilot, self._link.holder
        if winches := self._inbox.newest(topics.WINCHES):
            self._on_winches(winches)
        if pose := self._inbox.newest(topics.POSE):
            self._on_pose(pose)
        if self._cycles % _CYCLES_PER_LOOK == 0 and (rival := topics.second_publisher(self)):
            pilot.senses.complain(rival)
        self._link.cycle(pilot.senses.balls(), moving=pilot.moving, trouble=pilot.trouble)
        if self._under_way and self._under_way[0].is_cancel_requested:
            self._under_way[1].cancel()
        if command := pilot.obey(holder, now := time.monotonic()):
            stamp = topics.stamp_of(self, now)
            self._commands.publish(
                topics.winch_message(stamp, _NO_LENGTHS, command.tensions, brakes=command.brakes)
            )
        self._cycles += 1
        ended = self._under_way is not None and self._under_way[1].done
        if ended or self._cycles % _CYCLES_PER_REPORT == 0:
            self._report(now)
        if ended and self._under_way:
            future, self._under_way = self._under_way[2], None
            future.set_result(None)

    def _report(self, now: float) -> None:
        pilot, holder = self._pilot, self._link.holder
        senses, trip, reason = pilot.senses, pilot.trip, pilot.trouble or holder.reason
        fraction, pose = trip.pace.fraction() if trip else 0.0, senses.world_T_platform
        values: dict[str, object] = {"state": pilot.state, "latched": int(holder.latched)}
        values |= {"fraction": f"{fraction:.3f}", "mass_kg": f"{senses.observer.mass:.2f}"}
        values |= {"tension_clips": pilot.law.clipped, "rate_limited_cycles": pilot.law.slowed}
        if pose is not None:
            values["position_m"] = " ".join(f"{value:.4f}" for value in pose[:3, 3])
            values["tilt_rad"] = f"{math.acos(min(max(pose[2, 2], -1), 1)):.3f}"
        if senses.winches:
            values["tensions_n"] = " ".join(f"{value:.1f}" for value in senses.winches.tensions)
        level = DiagnosticStatus.WARN if reason else DiagnosticStatus.OK
        level, stamp = (
            DiagnosticStatus.ERROR if holder.latched else level,
            topics.stamp_of(self, now),
        )
        self._status.publish(convert.diagnostics(stamp, "cable", level, reason, values))
        if trip and self._under_way:
            feedback = MoveCable.Feedback(state=pilot.state, reason=reason, fraction=fraction)
            self._under_way[0].publish_feedback(feedback)
            due = topics.stamp_of(self, now + senses.lead)
            self._references.publish(topics.pose_message(due, pilot.law.reference))
        if pose is not None and self._markers.wanted:
            caption = f"cable: {pilot.state}, {senses.observer.mass:.0f} kg"
            way = trip.move.hanging.positions[[0, -1]] if trip else None
            self._markers.show(
                self._looks.at(pose, braked=not pilot.moving, caption=caption, way=way)
            )

    async def _execute(self, handle: Any) -> Any:
        result = MoveCable.Result()
        try:
            if self._has_goal:
                raise RefusedError("a move is under way. Cancel it first.")
            self._has_goal = True
            try:
                await self._move(handle, result)
            finally:
                self._has_goal = False
        except HrcError as error:
            result.status, result.message = error.exit_status, str(error)
            cancelled = isinstance(error, CancelledError)
            handle.canceled() if cancelled else handle.abort()
            self.get_logger().warning(result.message)
        else:
            handle.succeed()
        return result

    async def _move(self, handle: Any, result: Any) -> None:
        goal, pilot, holder = handle.request, self._pilot, self._link.holder
        target, latch_count = self._target(goal), holder.latch_count
        if pilot.trouble:
            raise RefusedError(f"the cable robot is not ready: {pilot.trouble}.")
        if holder.latched and not goal.check_only:
            raise RefusedError(f"the cell is stopped: {holder.reason}. Reset it first.")
        start, mass = pilot.senses.position, pilot.senses.observer.mass

        def plan() -> Move | HrcError:
            processes.leave_realtime()
            try:
                options = {"duration": goal.duration, "mass": mass, "room": self._room}
                return plan_move(self._rig, start, target, **options)
            except HrcError as error:
                return error

        if isinstance(move := await self.in_thread(plan), HrcError):
            raise move
        result.duration = move.duration
        result.least_tension, result.greatest_tension = (mass * share for share in move.shares)
        if goal.check_only:
            return
        if handle.is_cancel_requested:
            raise CancelledError("the move was cancelled.")
        if holder.latch_count != latch_count or self.ending.is_set():
            raise RefusedError("the cell was stopped while the move was planned.")
        trip, ended = pilot.start(move), Future(executor=self.executor)
        self._under_way = handle, trip, ended
        await ended
        result.error = math.dist(pilot.senses.position, move.target)
        if trip.failure:
            raise trip.failure

    def _target(self, goal: Any) -> Any:
        target = convert.xyz(goal.target.point)
        if bool(goal.place) == bool(target.any()):
            raise InputError("a goal has either a place or a target.")
        try:
            topics.require_world(goal.target.header, self._prefix)
        except InputError as error:
            raise InputError(f"the target: {error}.") from None
        return place_of(self._rig, goal.place) if goal.place else target


def main() -> int:
    """Run the node."""
    return run_node(CableNode)


if __name__ == "__main__":
    sys.exit(main())
