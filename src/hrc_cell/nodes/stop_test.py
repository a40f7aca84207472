"""A stop test on a live cell: swings one joint, calls safety/stop, and reads the servo's log."""

from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from hrc_cell.cell.load import Cell
from hrc_cell.cell.polygons import Array
from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.msg import SafetyState, StepLog
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED, LOG
from hrc_cell.processes import StopSignal
from hrc_cell.safety.stop_test import Stopping, Swing, measure, plan_swing
from hrc_cell.safety.stopping import stopping_time

_TIMEOUT = 10.0
_MOVED = 0.002
"""rad by which a joint may differ from the pose that the swing was planned for."""


class StopTest:
    """`plan` moves nothing; `run` does, and leaves the cell latched."""

    def __init__(self, client: CellClient, cell: Cell) -> None:
        self._client, self._cell = client, cell
        self._logs: list[Any] = []
        self._start = cell.robot.home
        self._arm = client.action(FollowJointTrajectory, f"{cell.arm.name}/follow_joint_trajectory")
        client.watch(JointState, cell.joint_topic)
        client.watch(String, "robot_description", LATCHED)
        client.watch(SafetyState, "safety/state", LATCHED)
        client.watch(StepLog, f"{cell.arm.name}/steps", LOG, self._keep)
        client.service("safety/stop")

    def plan(self, joint: str, share: float) -> Swing:
        """From where the arm stands."""
        client, topics = self._client, (self._cell.joint_topic, "robot_description", "safety/state")
        client.wait(
            lambda: (
                self._logs
                and all(t in client.latest for t in topics)
                and self._arm.server_is_ready()
            ),
            "the cell",
        )
        if client.latest["robot_description"].data != self._cell.description:
            raise InputError("the running cell is another one. Give its --cell and --robot.")
        client.wait(lambda: not self._obstacle(), "", 1.0 + self._cell.settings.safety.resume_delay)
        self._start = self._resting_pose()
        return plan_swing(self._cell, self._start, joint, share)

    def run(self, swing: Swing) -> Stopping:
        """Once the swing has been sent, safety/stop is called whatever goes wrong."""
        client, joint = self._client, swing.waypoints.names[0]
        # The user may have taken any time to agree, and the swing is free only from that pose.
        if np.abs(self._resting_pose() - self._start).max() > _MOVED:
            raise RefusedError("the arm has moved since the swing was planned. Run the test again.")
        reason = self._swing_and_stop(swing)
        if not reason.startswith("safety/stop"):
            raise HrcError(f"something else stopped the arm first: {reason}")
        after = (stopping_time(self._cell) + 0.5) / self._cell.robot.period
        client.wait(lambda: self._column("latched").sum() > after, "the servo's log", _TIMEOUT)
        latched = self._column("latched") > 0
        joints = self._cell.robot.joints
        count = len(latched)
        position, velocity = (
            np.column_stack([self._column(f"{vector}/{name}")[:count] for name in joints])[latched]
            for vector in ("position", "velocity")
        )
        result = measure(
            self._cell, joint, self._column("now")[:count][latched], position, velocity
        )
        if result.joint_speed < 0.95 * swing.speed:
            raise HrcError("the joint was not at speed when it was stopped. Keep the cell empty.")
        return result

    def _swing_and_stop(self, swing: Swing) -> str:
        """Returns the interlock's reason. Ctrl-C, SIGTERM and SIGHUP only bring the stop sooner."""
        goal = FollowJointTrajectory.Goal(trajectory=convert.joint_trajectory(swing.waypoints))
        self._logs.clear()
        stop = StopSignal()

        def is_time() -> bool:
            latched = bool(self._column("latched").any())
            return stop.received or latched or self._goal_time() >= swing.stop_at

        try:
            self._arm.send_goal_async(goal)
            self._client.wait(is_time, "the swing", _TIMEOUT)
        finally:
            try:
                _, reason = self._client.trigger("safety/stop")
            finally:
                stop.restore()
        if stop.received:
            raise KeyboardInterrupt
        return reason

    def _keep(self, log: Any) -> None:
        if len(log.values):  # A goal's trajectory comes in a batch of its own, with no steps.
            self._logs.append(log)

    def _obstacle(self) -> str:
        safety, log = self._client.latest["safety/state"], self._logs[-1]
        if safety.state != SafetyState.FULL_SPEED or safety.closed_stations:
            return f"the cell must be empty and reset: {safety.reason or 'a station is occupied'}"
        if safety.speed_scale < 1.0:
            return f"the test needs full speed, and {safety.reason}"
        last = dict(zip(log.columns, log.values[-len(log.columns) :], strict=True))
        if last["latched"]:
            return "the servo is latched; reset the cell"
        if any(last[f"goal/{limb.name}"] for limb in self._cell.limbs):
            return "the arm has a goal. Let it end, or cancel it."
        return ""

    def _resting_pose(self) -> Array:
        if obstacle := self._obstacle():
            raise RefusedError(obstacle)
        state = self._client.latest[self._cell.joint_topic]
        return np.array([state.position[state.name.index(j)] for j in self._cell.robot.joints])

    def _column(self, name: str) -> Any:
        logs = list(self._logs)
        parts = [np.array(log.values[log.columns.index(name) :: len(log.columns)]) for log in logs]
        return np.concatenate([[], *parts])

    def _goal_time(self) -> float:
        """Now, going by the last batch and its age."""
        times = self._column(f"time/{self._cell.limbs[0].name}")
        if not len(times) or not times[-1]:
            return 0.0
        age = self._client.node.get_clock().now().nanoseconds / 1e9 - convert.seconds(
            self._logs[-1].header.stamp
        )
        return float(times[-1] + age)
