"""Plays the link test on a running cell, and keeps the servo's log. It never resets the cell."""

import time
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import String

from hrc_cell.cell.load import Cell, Limb
from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.identify.link_test.path import Plan
from hrc_cell.launching.arguments import OF_THE_ARM
from hrc_cell.msg import ArmStatus, SafetyState, StepLog
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.runtime import LATCHED, LOG
from hrc_cell.processes import StopSignal
from hrc_cell.recording.steps import rows_of
from hrc_cell.robot.frames import Array

ONE_ROBOT_ONLY = (
    "the link test is for a cell with one robot. Test each robot in a copy of the cell file that "
    "lists only it, with the others out of its reach."
)
_TIMEOUT = 20.0
_STALL = 5.0
"""s for which the move may make no headway."""
_MOVED = 0.002
"""rad by which a joint may differ from the pose that the move was planned for."""
_AFTERMATH = 0.5
"""s of the log that are kept after the move has ended."""
_FREE = (SafetyState.FULL_SPEED, SafetyState.SEPARATION)


class Run(NamedTuple):
    """What came of the move."""

    log: dict[str, Array]
    """By column."""
    ending: str
    """Why it ended early, or empty."""


def launched_with(client: CellClient) -> dict[str, str]:
    """The running controller's own arguments for `load_cell`."""
    names = ["cell", *OF_THE_ARM]
    service = client.node.create_client(GetParameters, "controller/get_parameters")

    def one_of_several() -> bool:
        nodes, here = client.node.get_node_names_and_namespaces(), client.node.get_namespace()
        # With only one robot, this side node is `_controller_permit`.
        return any(fnmatchcase(name, "_*_controller_permit") and at == here for name, at in nodes)

    client.wait(lambda: service.service_is_ready() or one_of_several(), "the controller", 10.0)
    if one_of_several():
        raise InputError(ONE_ROBOT_ONLY)
    for patience, what in ((1.0, ""), (2.0, ""), (_TIMEOUT, "the controller")):
        answer = service.call_async(GetParameters.Request(names=names))
        client.wait(answer.done, what, patience)  # An answer is lost if it outruns discovery.
        if answer.done():
            break
    values = (value.string_value for value in answer.result().values)
    return dict(zip(names, values, strict=True))


class LinkTest:
    """Only `play` moves the arm."""

    def __init__(self, client: CellClient, cell: Cell, limb: Limb) -> None:
        self._client, self._cell, self._limb = client, cell, limb
        self._kept: list[Any] | None = None
        self._last: dict[str, float] = {}
        """The servo's newest step."""
        self._statuses = [f"{each.name}/status" for each in cell.limbs]
        self._arm = client.action(FollowJointTrajectory, f"{limb.name}/follow_joint_trajectory")
        client.watch(StepLog, f"{cell.arm.name}/steps", LOG, self._keep)
        client.watch(String, "robot_description", LATCHED)
        client.watch(SafetyState, "safety/state", LATCHED)
        for topic in self._statuses:
            client.watch(ArmStatus, topic, LATCHED)
        self._stop = client.service("safety/stop")

    def is_simulated(self, timeout: float = _TIMEOUT) -> bool:
        """As the running cell itself says. Raises unless that is this cell."""
        client, latest = self._client, self._client.latest
        client.wait(lambda: "robot_description" in latest, "the cell", timeout)
        if latest["robot_description"].data != self._cell.urdf:
            raise InputError(
                "the running cell is another one, or its file has changed since the launch. Give "
                "its --cell, or launch it again."
            )
        client.wait(lambda: all(topic in latest for topic in self._statuses), "the arm", timeout)
        return all(latest[topic].simulated for topic in self._statuses)

    def resting_pose(self) -> Array:
        """Where the servo holds the joints. Raises unless the cell is ready and the arm idle."""
        client, latest = self._client, self._client.latest
        self.is_simulated()
        old = {topic: latest.get(topic) for topic in ("safety/state", *self._statuses)}
        client.wait(
            lambda: (
                all(latest.get(topic) is not message for topic, message in old.items())
                and self._arm.server_is_ready()
                and self._stop.service_is_ready()
            ),
            "the arm",
            _TIMEOUT,
        )
        client.wait(lambda: not self._obstacle(), "", 1.0 + self._cell.settings.safety.resume_delay)
        if obstacle := self._obstacle():
            raise RefusedError(obstacle)
        before = self._last
        client.wait(lambda: self._last is not before, "the servo's log", _TIMEOUT)
        last = self._last
        return np.array([last[f"command/{joint}"] for joint in self._cell.robot.joints])

    def play(self, plan: Plan, report: Callable[[float], None]) -> Run:
        """Whatever ends it early, Ctrl-C, SIGTERM and SIGHUP too, leaves the cell latched."""
        # The user may have taken any time to agree, and the path is free only from that pose.
        if np.abs(self.resting_pose() - plan.start).max() > _MOVED:
            raise RefusedError("the arm has moved since the move was planned. Run the test again.")
        goal = FollowJointTrajectory.Goal(trajectory=convert.joint_trajectory(plan.waypoints))
        ending, stop = "interrupted", StopSignal()
        kept: list[Any] = []
        self._kept = kept
        try:
            sent = self._arm.send_goal_async(goal)
            try:
                ending = self._follow(sent, float(plan.waypoints.times[-1]), report, stop)
            finally:
                if ending:
                    self._halt(sent)
            end = self._last["now"] + _AFTERMATH
            self._client.wait(lambda: self._last["now"] > end, "", _STALL)
        finally:
            self._kept = None
            stop.restore()
        if stop.received:
            raise KeyboardInterrupt
        if not kept:
            raise HrcError(f"the servo logged nothing: {ending}")
        rows = np.concatenate([rows_of(log) for log in kept])
        return Run(dict(zip(kept[0].columns, rows.T, strict=True)), ending)

    def _follow(
        self, sent: Any, duration: float, report: Callable[[float], None], stop: StopSignal
    ) -> str:
        """Until the goal ends, or should. Returns the reason, unless it ran to its end."""
        answer, done, deadline = None, 0.0, time.monotonic() + _TIMEOUT
        while not (answer and answer.done()):
            self._client.wait(lambda: stop.received, "", 0.02)
            if stop.received:
                return "interrupted"
            if hindrance := self._hindrance():  # Or the arm would go on later, by itself.
                return hindrance
            if answer is None and sent.done():
                answer = sent.result().get_result_async()
            if (now := self._last[f"time/{self._limb.name}"]) > done:
                done, deadline = now, time.monotonic() + _STALL
                report(done / duration)
            elif time.monotonic() > deadline:
                why = self._client.latest[f"{self._limb.name}/status"].reason
                return f"the arm made no headway: {why or 'check the speed on the pendant'}"
        if answer.result().status == GoalStatus.STATUS_SUCCEEDED:
            return ""
        return str(answer.result().result.error_string or "the goal was cancelled")

    def _halt(self, sent: Any) -> None:
        """By both ways. A latch also refuses a goal that is still on its way."""
        self._stop.call_async(self._stop.srv_type.Request())
        if sent.done():
            sent.result().cancel_goal_async()
        with suppress(HrcError):
            self._client.trigger("safety/stop", _STALL)
            return
        raise HrcError("safety/stop does not answer. If the arm moves, press the emergency stop.")

    def _keep(self, log: Any) -> None:
        if not len(log.values):
            return
        if (kept := self._kept) is not None:
            kept.append(log)
        self._last = dict(zip(log.columns, log.values[-len(log.columns) :], strict=True))

    def _hindrance(self) -> str:
        safety = self._client.latest["safety/state"]
        if safety.state not in _FREE or safety.closed_stations:
            return str(safety.reason or "a station is occupied")
        return ""

    def _obstacle(self) -> str:
        if hindrance := self._hindrance():
            return f"the cell must be empty and reset ('hrc status' says how): {hindrance}"
        for topic in self._statuses:
            if (status := self._client.latest[topic]).state == ArmStatus.LATCHED:
                return f"the arm is stopped, and must be reset: {status.reason}"
            if status.state != ArmStatus.IDLE:
                return f"{topic.removesuffix('/status')} has a goal from {status.source}. End it."
        return ""
