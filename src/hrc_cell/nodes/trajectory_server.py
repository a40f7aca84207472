"""One arm's `joint_trajectory` topic and `follow_joint_trajectory` action."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from trajectory_msgs.msg import JointTrajectory

from hrc_cell.errors import InputError
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import RELIABLE, CellNode
from hrc_cell.robot.trajectory import Waypoints
from hrc_cell.servo.client import Step
from hrc_cell.servo.goals import Dispatcher, Ending, Outcome, Ticket
from hrc_cell.servo.tolerances import GOAL_TOLERANCE, SETTLING_TIME, Tolerances

OLDEST_STAMP = 2.0
"""s: a trajectory stamped earlier than this comes from a recording, or from a wrong clock."""
LONGEST_WAIT = 60.0
"""s: how far ahead a trajectory may be stamped."""

_Result = FollowJointTrajectory.Result
_ERROR_CODES = {
    Ending.DONE: _Result.SUCCESSFUL,
    Ending.CANCELLED: _Result.SUCCESSFUL,
    Ending.INVALID: _Result.INVALID_GOAL,
    Ending.STOPPED: _Result.INVALID_GOAL,
    Ending.OFF_PATH: _Result.PATH_TOLERANCE_VIOLATED,
    Ending.OFF_GOAL: _Result.GOAL_TOLERANCE_VIOLATED,
}


class TrajectoryServer:
    """Every goal is accepted and then judged, because a rejection cannot carry a reason."""

    def __init__(
        self, node: CellNode, dispatcher: Dispatcher, name: str, chains: frozenset[str]
    ) -> None:
        self._node, self._dispatcher, self._chains = node, dispatcher, chains
        limbs = node.cell.limbs
        self._joints = {j for limb in limbs if limb.name in chains for j in limb.joints}
        self._row = next(row for row, limb in enumerate(limbs) if limb.name in chains)
        self._topic, self._action = f"{name}/joint_trajectory", f"{name}/follow_joint_trajectory"
        self._tickets: dict[bytes, Ticket] = {}
        node.create_subscription(JointTrajectory, self._topic, self._on_message, RELIABLE)
        self._server = ActionServer(
            node,
            FollowJointTrajectory,
            self._action,
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            result_timeout=60,
        )

    def _on_message(self, message: JointTrajectory) -> None:
        ticket = self._dispatcher.claim(self._topic, self._chains)
        if not message.points:  # By convention, an empty trajectory means stop.
            self._dispatcher.release(ticket, Outcome(Ending.CANCELLED, "stopped on request"))
            return

        def play() -> None:
            outcome = self._dispatcher.run(ticket, lambda: (self._waypoints(message), Tolerances()))
            self._report(ticket, outcome)

        self._node.start_thread(play)

    def _on_accepted(self, handle: Any) -> None:
        self._tickets[bytes(handle.goal_id.uuid)] = self._dispatcher.claim(
            self._action, self._chains
        )
        handle.execute()

    def _on_cancel(self, handle: Any) -> CancelResponse:
        if ticket := self._tickets.get(bytes(handle.goal_id.uuid)):
            self._dispatcher.interrupt(ticket, Outcome(Ending.CANCELLED, "cancelled"))
        return CancelResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        key, goal = bytes(handle.goal_id.uuid), handle.request
        ticket = self._tickets[key]
        outcome = await self._node.in_thread(
            lambda: self._dispatcher.run(
                ticket, lambda: self._read(goal), lambda step: self._feed_back(handle, step)
            )
        )
        del self._tickets[key]
        self._report(ticket, outcome)
        code = _ERROR_CODES[outcome.ending]
        if outcome.ending is Ending.DONE:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            if not set(goal.trajectory.joint_names) <= self._joints:
                code = _Result.INVALID_JOINTS
            elif outcome.ending is Ending.INVALID and self._delay(goal.trajectory) < -OLDEST_STAMP:
                code = _Result.OLD_HEADER_TIMESTAMP
        return _Result(error_code=code, error_string=outcome.reason)

    def _report(self, ticket: Ticket, outcome: Outcome) -> None:
        if outcome.ending not in (Ending.DONE, Ending.CANCELLED):
            self._node.get_logger().warning(f"{ticket.source}: {outcome.reason}")

    def _delay(self, message: JointTrajectory) -> float:
        """From now to the trajectory's stamp; a stamp of zero means now."""
        start = convert.seconds(message.header.stamp)
        return start - self._node.now() if start else 0.0

    def _waypoints(self, message: JointTrajectory) -> Waypoints:
        delay = self._delay(message)
        if not -OLDEST_STAMP <= delay <= LONGEST_WAIT:
            raise InputError(
                f"the trajectory is stamped {abs(delay):.1f} s in the "
                f"{'past' if delay < 0 else 'future'}; stamp it with the present time, or with zero"
            )
        return replace(convert.waypoints(message), delay=max(delay, 0.0))

    def _read(self, goal: Any) -> tuple[Waypoints, Tolerances]:
        if goal.multi_dof_trajectory.points:
            raise InputError("this arm has no multi-DOF joints; leave multi_dof_trajectory empty")
        tolerances = Tolerances(
            _tolerances(goal.path_tolerance, math.inf),
            _tolerances(goal.goal_tolerance, GOAL_TOLERANCE),
            max(convert.seconds(goal.goal_time_tolerance), 0.0) or SETTLING_TIME,
        )
        return self._waypoints(goal.trajectory), tolerances

    def _feed_back(self, handle: Any, step: Step) -> None:
        names = handle.request.trajectory.joint_names
        joints = self._node.cell.indices(tuple(names))
        feedback = FollowJointTrajectory.Feedback(joint_names=names)
        feedback.header.stamp = self._node.get_clock().now().to_msg()
        desired = step.command[joints], step.command_velocity[joints]
        actual = step.position[joints], step.velocity[joints]
        error = desired[0] - actual[0], desired[1] - actual[1]
        points = feedback.desired, feedback.actual, feedback.error
        for point, values in zip(points, (desired, actual, error), strict=True):
            point.positions, point.velocities = map(convert.floats, values)
            point.time_from_start = convert.duration(step.goals[self._row, 1])
        handle.publish_feedback(feedback)


def _tolerances(messages: Iterable[Any], default: float) -> dict[str, tuple[float, float]]:
    """As control_msgs has it: 0 means the default, and a negative value means no limit."""
    result = {}
    for message in messages:
        if message.acceleration > 0:
            raise InputError("the arm does not measure acceleration; leave that tolerance at 0")
        if math.isnan(message.position + message.velocity):
            raise InputError(f"the tolerance of {message.name[:80]!r} is not a number")
        position, speed = message.position or default, message.velocity or math.inf
        result[message.name] = (
            position if position > 0 else math.inf,
            speed if speed > 0 else math.inf,
        )
    return result
