"""Publishes what the servo reports: joints, frames, wrenches, status, diagnostics and steps."""

import base64
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from numpy.typing import NDArray
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from hrc_cell import processes
from hrc_cell.cell.scene import WORLD, tcp_frame
from hrc_cell.msg import ArmStatus, StepLog
from hrc_cell.nodes import convert
from hrc_cell.nodes.permit_relay import PermitRelay
from hrc_cell.nodes.runtime import LATCHED, LOG, RELIABLE, CellNode
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.robot.trajectory import Trajectory
from hrc_cell.servo import link
from hrc_cell.servo.client import ServoClient, Step
from hrc_cell.servo.goals import Dispatcher

_PERIODS = {"heartbeat": 0.02, "frames": 0.04, "status": 0.1, "log": 0.1, "diagnostics": 1.0}
_SLOT, _DUE, _DONE = (link.SCALARS.index(name) for name in ("slot", "due", "done"))


class ArmState:
    """`stream` runs in a thread of its own, paced by the servo."""

    def __init__(self, node: CellNode, servo: ServoClient, relay: PermitRelay) -> None:
        cell, prefix = node.cell, node.text_parameter("prefix")
        self._node, self._servo, self._relay = node, servo, relay
        self.dispatcher = Dispatcher(servo, self._log_trajectory)
        self._kinematics = Kinematics(cell.urdf, cell.robot.joints)
        self.listeners: list[Callable[[list[dict[str, Any]]], None]] = []
        """Each is given the events of every batch."""
        self._columns = servo.setup.columns
        self._due = dict.fromkeys(_PERIODS, 0.0)
        self._rows: list[NDArray[np.float64]] = []
        self._events: list[dict[str, Any]] = []
        self._statuses: dict[str, tuple[str, ...]] = {}
        self._last_slot, self._cycles, self._missed = math.inf, 0, 0
        self._since, self._answered, self._latest_command = time.monotonic(), 0, 0.0
        self._processes = {
            "servo": psutil.Process(servo.helper.process.pid),
            "controller": psutil.Process(),
        }
        self._joint_states = [
            node.create_publisher(JointState, topic, RELIABLE)
            for topic in {"joint_states", cell.joint_topic}
        ]
        self._joint_state = JointState(name=list(cell.robot.joints))
        self._tf = node.create_publisher(TFMessage, "/tf", LOG)
        self._frames = TFMessage(
            transforms=convert.transforms(
                self._kinematics.link_transforms(cell.robot.home), convert.stamp(0), prefix
            )
        )
        self._log = node.create_publisher(StepLog, f"{cell.arm.name}/steps", LOG)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self._poses, self._status = {}, {}
        for name in servo.setup.chains:
            self._poses[name] = node.create_publisher(PoseStamped, f"{name}/pose", RELIABLE)
            self._status[name] = node.create_publisher(ArmStatus, f"{name}/status", LATCHED)
        self._wrenches = []
        """A publisher, its message, and the place of its values in `Step.felt`."""
        for row, limb in enumerate(cell.limbs if cell.wrench_source else ()):
            for topic, frame, at in (
                ("wrench", tcp_frame(limb.name), 0),
                ("wrench_raw", limb.flange, 6),
            ):
                publisher = node.create_publisher(WrenchStamped, f"{limb.name}/{topic}", RELIABLE)
                message = WrenchStamped()
                message.header.frame_id = convert.frame_id(prefix, frame)
                self._wrenches.append((publisher, message, (row, slice(at, at + 6))))
        description = String(data=cell.description)
        node.create_publisher(String, "robot_description", LATCHED).publish(description)
        now = node.get_clock().now().to_msg()
        fixed = convert.transforms(self._kinematics.fixed_transforms(), now, prefix)
        if prefix:  # Cells share the plain world frame, in which poses and paths are given.
            fixed += convert.transforms([(WORLD, convert.frame_id(prefix, WORLD), np.eye(4))], now)
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=fixed))

    def stream(self) -> None:
        """Until the servo ends."""
        processes.go_realtime(processes.PERMIT_PRIORITY)
        while (batch := self._servo.receive()) and (step := self._servo.latest):
            if self._is_due("heartbeat", step):
                self._relay.beat(step)
            for listen in self.listeners:
                listen(batch[1])
            self._rows.append(batch[0])
            self._events += batch[1]
            # Stamp with the time of the reading, which is earlier than now.
            now = self._node.now()
            at = convert.stamp(max(now - (time.monotonic() - step.now), 0.0))
            if step.connected:
                self._publish_joints(step, at)
                self._publish_wrenches(step, at)
            self._publish_status(step, at)
            if self._is_due("log", step):
                self._publish_log(at)
            if self._is_due("diagnostics", step):
                self._publish_diagnostics(step, at)
        if self._rows:
            self._publish_log(self._node.get_clock().now().to_msg())

    def _is_due(self, what: str, step: Step) -> bool:
        if due := step.now >= self._due[what]:
            self._due[what] = step.now + _PERIODS[what] - self._servo.setup.config.period * 1.5
        return due

    def _log_trajectory(self, goal: int, trajectory: Trajectory) -> None:
        data = base64.b64encode(trajectory.to_bytes()).decode()
        event = {"kind": "Trajectory", "goal": goal, "float64_base64": data}
        at = self._node.get_clock().now().to_msg()
        self._log.publish(convert.step_log(at, self._columns, np.empty(0), [event]))

    def _publish_joints(self, step: Step, at: Any) -> None:
        state = self._joint_state
        state.header.stamp = at
        state.position, state.velocity = (
            convert.floats(step.position),
            convert.floats(step.velocity),
        )
        state.effort = convert.floats(step.effort)
        for publisher in self._joint_states:
            publisher.publish(state)
        if not self._is_due("frames", step):
            return
        links = self._kinematics.link_transforms(step.position)
        for message, (_, _, parent_T_child) in zip(self._frames.transforms, links, strict=True):
            message.header.stamp, transform = at, message.transform
            convert.fill_pose(transform.translation, transform.rotation, parent_T_child)
        self._tf.publish(self._frames)
        for name, publisher in self._poses.items():
            world_T_tcp = self._kinematics.pose(step.position, tcp_frame(name))
            pose = PoseStamped(pose=convert.pose(world_T_tcp))
            pose.header.stamp, pose.header.frame_id = at, WORLD
            publisher.publish(pose)

    def _publish_wrenches(self, step: Step, at: Any) -> None:
        for publisher, message, place in self._wrenches:
            if np.isfinite(values := step.felt[place]).all():
                force, torque = message.wrench.force, message.wrench.torque
                force.x, force.y, force.z, torque.x, torque.y, torque.z = values.tolist()
                message.header.stamp = at
                publisher.publish(message)

    def _publish_status(self, step: Step, at: Any) -> None:
        due = self._is_due("status", step)
        for row, (name, publisher) in enumerate(self._status.items()):
            goal, _, pace, station = step.goals[row].tolist()
            ticket = self.dispatcher.tickets.get(int(goal))
            source, mode = (ticket.source, ticket.mode) if ticket else ("", "")
            stage, note = self._servo.progress.get(int(goal), ("", ""))
            state, reason = ArmStatus.MOVING if pace else ArmStatus.PAUSED, self._relay.reason
            if step.latched:
                state, reason = ArmStatus.LATCHED, self._servo.reason
            elif not goal:
                state, reason = ArmStatus.IDLE, self.dispatcher.last_reason[name]
            elif station >= 0 and not reason:
                closed = self._node.cell.settings.stations[int(station)].name
                state, reason = ArmStatus.PAUSED, f"its path enters {closed}, which is occupied"
            elif mode == "hand_guiding" and not (pace or reason):
                reason = "hold the enabling switch to guide the arm"
            reason = reason if step.latched else note or reason
            if due or self._statuses.get(name) != (state, source, stage, reason):
                self._statuses[name] = (state, source, stage, reason)
                status = ArmStatus(
                    state=state, source=source, stage=stage, reason=reason, pace=pace
                )
                status.header.stamp, status.mode = at, mode or self.dispatcher.trajectory_mode
                arm = self._node.cell.arm
                status.driver, status.simulated = arm.driver, arm.simulated
                if len(step.felt):
                    status.wrench_confidence, status.contact_stiffness, _ = step.felt[
                        row, -3:
                    ].tolist()
                publisher.publish(status)

    def _publish_log(self, at: Any) -> None:
        rows = np.concatenate(self._rows)
        self._log.publish(convert.step_log(at, self._columns, rows, self._events))
        self._rows, self._events = [], []
        if len(rows := rows[rows[:, _SLOT] >= 0]):
            skipped = (np.diff(rows[:, _SLOT], prepend=self._last_slot) - 1).clip(0).sum()
            delays = rows[:, _DONE] - rows[:, _DUE]
            late = (delays > self._servo.setup.config.period).sum()
            self._latest_command = max(self._latest_command, float(delays.max()))
            self._answered += len(rows)
            self._last_slot = rows[-1, _SLOT]
            self._cycles += len(rows) + int(skipped)
            self._missed += int(skipped + late)

    def _publish_diagnostics(self, step: Step, at: Any) -> None:
        try:
            policy = processes.policy_of(self._servo.helper.process.pid)
            pace = self._pace()
        except (ProcessLookupError, psutil.NoSuchProcess):
            return
        level, text = DiagnosticStatus.OK, "running"
        if not step.connected:
            level, text = DiagnosticStatus.ERROR, "the robot is silent"
        elif step.latched:
            level, text = DiagnosticStatus.WARN, f"latched: {self._servo.reason}"
        elif policy != "SCHED_FIFO":
            level, text = DiagnosticStatus.WARN, processes.REALTIME_ADVICE
        values = {"policy": policy, "cycles": self._cycles, "missed_cycles": self._missed}
        name = f"{self._node.get_fully_qualified_name()}: servo"
        self._diagnostics.publish(convert.diagnostics(at, name, level, text, values | pace))

    def _pace(self) -> dict[str, object]:
        """Of the time since the last call."""
        now = time.monotonic()
        pace: dict[str, object] = {
            "rate_hz": round(self._answered / (now - self._since)),
            "latest_command_ms": round(1e3 * self._latest_command, 2),
            **{f"{name}_cpu_percent": one.cpu_percent() for name, one in self._processes.items()},
        }
        self._since, self._answered, self._latest_command = now, 0, 0.0
        return pace
