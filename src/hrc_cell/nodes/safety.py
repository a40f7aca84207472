"""The `safety` node: turns the interlock's decisions into permits. Not a certified function."""

import re
import secrets
import sys
import time
from array import array
from functools import partial
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from sensor_msgs.msg import LaserScan
from std_srvs.srv import Trigger

from hrc_cell import msg, processes
from hrc_cell.nodes import convert
from hrc_cell.nodes.permit_relay import HEARTBEAT_TOPIC, PERMIT_TOPIC
from hrc_cell.nodes.runtime import LATCHED, LATEST, LOG, LOSSY, RELIABLE, CellNode, run_node
from hrc_cell.safety import hosts, log
from hrc_cell.safety.interlock import Decision, Input, Interlock, Reset, Scan, Stop
from hrc_cell.safety.machine import State
from hrc_cell.safety.protocol import Heartbeat
from hrc_cell.safety.real_arm import impostor
from hrc_cell.safety.scans import Sweep
from hrc_cell.safety.signals import Levels
from hrc_cell.safety.stalls import StallWatch

_INPUTS = "safety/inputs"
_REPORT_PERIOD = 0.1
_REPORTS_PER_DIAGNOSTIC, _REPORTS_PER_STATE = 10, 20
_REPORTS_TO_HEED, _REPORTS_OF_SILENCE = 10, 15
_REPORTS_TO_MATCH = 3
"""A new subscriber to the log is sent a state this soon, and need not wait for the next."""
_LEVELS = {State.FULL_SPEED: DiagnosticStatus.OK, State.LATCHED: DiagnosticStatus.ERROR}


class SafetyNode(CellNode):
    """Answers each heartbeat with a permit, and sends one at once when its decision changes."""

    def __init__(self) -> None:
        super().__init__("safety")
        self.refuse_what_a_real_arm_does()
        self._core = Interlock(self.cell, issuer=1 + secrets.randbelow(2**32 - 1))
        self._steps, self._reports, self._transitions = 0, 0, 0
        self._rows: list[list[float]] = []
        self._events: list[object] = []
        self._resets: list[Any] = []
        self._cell_text = self.cell.to_yaml()
        self._state_due = self._listeners = 0
        self._permits, self._unheeded = self._permit_publishers(), 0
        self._state = self.create_publisher(msg.SafetyState, "safety/state", LATCHED)
        self._log = self.create_publisher(msg.StepLog, "safety/steps", LOG)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        safety = self.cell.settings.safety
        topics = [s.topic for s in safety.scanners] + [_INPUTS] * bool(safety.switches)
        self._heard = dict.fromkeys(topics, 0)
        """The count of reports at each one's last message. A stall of this node adds nothing."""
        self._silent: list[str] = []
        for scanner in safety.scanners:
            on_scan = partial(self._on_scan, scanner.name, scanner.topic)
            self.create_subscription(LaserScan, scanner.topic, on_scan, LATEST)
        self.create_subscription(msg.SafetyInputs, _INPUTS, self._on_inputs, LOSSY)
        for arm in self._permits:
            self.create_subscription(
                msg.Heartbeat, HEARTBEAT_TOPIC.format(arm=arm), partial(self._on_beat, arm), LATEST
            )
        self._stalls, elsewhere = StallWatch(), self.text_parameter("elsewhere")
        self._hosts = hosts.Hosts(self.cell.settings, filter(None, elsewhere.split(",")))
        if elsewhere:
            self.create_subscription(DiagnosticStatus, hosts.TOPIC, self._on_host, LOSSY)
        group = ReentrantCallbackGroup()
        for name in ("safety/reset", *(["sim/reset"] if self.cell.arm.simulated else [])):
            self.create_service(Trigger, name, self._on_reset, callback_group=group)
        self.create_service(Trigger, "safety/stop", self._on_stop)
        self.create_timer(
            _REPORT_PERIOD, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        processes.go_realtime(processes.PERMIT_PRIORITY)

    def wind_down(self) -> None:
        """Stop the arm now, sooner than its lease would."""
        self._step(Stop("the safety node is shutting down"))

    def _permit_publishers(self) -> dict[str, Any]:
        settings = self.cell.settings
        return {
            name: self.create_publisher(msg.Permit, PERMIT_TOPIC.format(arm=name), LOSSY)
            for name in (*(arm.name for arm in settings.arms), *settings.feeders)
        }

    def _see_that_permits_arrive(self) -> None:
        """A servo that stays latched after a reset has had none. New publishers are found anew."""
        waits = self._core.decision.state != State.LATCHED and not self._core.arms.free
        self._unheeded = (self._unheeded + 1) * waits
        if self._unheeded > _REPORTS_TO_HEED:
            self._step(Stop("the permits did not reach the servo in time"))
            old, self._permits = self._permits, self._permit_publishers()
            for publisher in old.values():
                self.destroy_publisher(publisher)

    def _on_beat(self, arm: str, message: msg.Heartbeat) -> None:
        fields = [getattr(message, field) for field in Heartbeat._fields[1:]]
        plain: list[Any] = [f.tolist() if isinstance(f, array) else f for f in fields]
        self._step(Heartbeat(arm, *plain))

    def _on_scan(self, name: str, topic: str, scan: LaserScan) -> None:
        self._heard[topic] = self._reports
        ranges = np.frombuffer(scan.ranges, np.float32)
        sweep = Sweep(
            scan.angle_min, scan.angle_increment, scan.range_min, scan.range_max, len(ranges)
        )
        stamp = convert.seconds(scan.header.stamp)
        self._step(Scan(name, stamp, self.now() - stamp, sweep, ranges))

    def _on_inputs(self, inputs: msg.SafetyInputs) -> None:
        if _INPUTS in self._heard:
            self._heard[_INPUTS] = self._reports
        stamp = convert.seconds(inputs.header.stamp)
        age = self.now() - stamp if stamp else 0.0
        self._step(Levels(inputs.source, age, inputs.names, inputs.values, inputs.fault))

    def _on_host(self, report: DiagnosticStatus) -> None:
        groups = {group.key: group.value for group in report.values}
        self._hosts.take(time.monotonic(), report.name.split(","), groups)

    async def _on_reset(self, _: Any, response: Any) -> Any:
        """Answers once the servo is free too, so that a goal sent straight after is not refused."""
        self._look_around()
        self._resets.append(settled := Future(executor=self.executor))
        self._step(Reset())
        await settled
        response.success = self._core.decision.state != State.LATCHED
        response.message = self._core.decision.reason
        return response

    def _on_stop(self, _: Any, response: Any) -> Any:
        self._step(Stop("safety/stop was called"))
        response.success, response.message = True, self._core.decision.reason
        return response

    def _look_around(self) -> None:
        """What only a live node can know enters the core as a source's fault, and so is logged."""
        self._stalls.turn(now := time.monotonic())
        if self._stalls.catches_up(now):
            self._step(Levels("the safety node", 0.0, [], [], "it catches up after a stall"))
        if fault := self._hosts.fault(now):
            self._step(Levels("the network", 0.0, [], [], fault))
        self._look_for_impostors()

    def _look_for_impostors(self) -> None:
        """A scan does not say who made it, so this goes by the names of the publishing nodes."""
        if self.cell.arm.simulated:
            return
        for topic in (_INPUTS, *(s.topic for s in self.cell.settings.safety.scanners)):
            publishers = self.get_publishers_info_by_topic(self.resolve_topic_name(topic))
            if fault := impostor(topic, (publisher.node_name for publisher in publishers)):
                self._step(Levels("the ROS graph", 0.0, [], [], fault))
                return

    def _name_silent_topics(self) -> None:
        """The core gives only its first cause, and knows of no namespace or remapping."""
        since = self._reports - _REPORTS_OF_SILENCE
        silent = [self.resolve_topic_name(name) for name, at in self._heard.items() if at <= since]
        if new := [name for name in silent if name not in self._silent]:
            self.get_logger().warning(f"nothing comes on {' or '.join(new)}")
        if silent != self._silent:
            self._silent = silent
            self._publish_diagnostics()

    def _step(self, event: Input) -> None:
        core, now = self._core, time.monotonic()
        before, decision = core.decision, core.step(now, event)
        changed = decision != before and _gist(decision) != _gist(before)
        for arm in self._permits if changed else event[:1] if isinstance(event, Heartbeat) else ():
            if permit := core.permit(arm):
                message = msg.Permit(**permit._asdict(), simulated=self.cell.arm.simulated)
                self._permits[arm].publish(message)
        # The permit is on its way. Nothing below may delay it.
        if changed:
            self._publish_state()
            if decision.state != before.state or decision.speed_scale == 0.0:
                self._announce(before.state)
        if self._resets and (decision.state == State.LATCHED or core.arms.free):
            while self._resets:
                self._resets.pop().set_result(None)
        self._rows.append(log.row(self._steps, now, core))
        self._events += log.describe(self._steps, event)
        self._events += log.new_reason(self._steps, before.reason, core)
        self._steps += 1

    def _announce(self, before: State) -> None:
        state, _, reason, *_ = self._core.decision
        self._transitions += state != before
        change = f"{before} -> {state}" if state != before else str(state)
        self.get_logger().info(f"{change}: {reason or 'the cell is clear'}")
        self._publish_diagnostics()

    def _publish_state(self) -> None:
        state, speed_scale, reason, link_speed, closed = self._core.decision
        message = msg.SafetyState(
            state=str(state), speed_scale=speed_scale, reason=reason, link_speed=link_speed
        )
        message.closed_stations = self._core.station_names(closed)
        message.header.stamp = convert.stamp(self.now())
        self._state.publish(message)

    def _publish_diagnostics(self) -> None:
        state, speed_scale, reason, _, closed = self._core.decision
        values = {
            "state": state,
            "speed_scale": speed_scale,
            "closed_stations": ", ".join(self._core.station_names(closed)),
            "transitions": self._transitions,
            "silent_topics": ", ".join(self._silent),
        }
        name, level = (
            f"{self.get_fully_qualified_name()}: interlock",
            _LEVELS.get(state, DiagnosticStatus.WARN),
        )
        at = convert.stamp(self.now())
        self._diagnostics.publish(convert.diagnostics(at, name, level, reason or state, values))

    def _report(self) -> None:
        self._step(None)
        self._see_that_permits_arrive()
        self._look_around()
        self._name_silent_topics()
        self._publish_state()
        if self._reports % _REPORTS_PER_DIAGNOSTIC == 0:
            self._publish_diagnostics()
        self._log_state_if_due()
        self._reports += 1
        at = convert.stamp(self.now())
        self._log.publish(convert.step_log(at, log.COLUMNS, np.array(self._rows), self._events))
        self._rows, self._events = [], []

    def _log_state_if_due(self) -> None:
        """The cell file goes with it, so that any recorder's bag can be replayed."""
        before, self._listeners = self._listeners, self._log.get_subscription_count()
        if self._reports >= self._state_due:
            self._state_due = self._reports + _REPORTS_PER_STATE
            state = {"state": self._core.state(), "cell": self._cell_text}
            self._events.append({"step": self._steps - 1, "kind": "State", **state})
        if self._listeners > before:
            self._state_due = min(self._state_due, self._reports + _REPORTS_TO_MATCH)


def _gist(decision: Decision) -> Decision:
    """A reason that only gives a new position is no news."""
    return decision._replace(reason=re.sub(r"-?\d+\.\d+", "", decision.reason))


def main() -> int:
    """Run the node."""
    return run_node(SafetyNode)


if __name__ == "__main__":
    sys.exit(main())
