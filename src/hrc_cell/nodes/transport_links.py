"""The group's side of the mobile robots' topics."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import chain, cycle, product
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Float64

from hrc_cell.mechanisms.transport import state
from hrc_cell.mechanisms.transport.pilot import Pilot
from hrc_cell.nodes import convert
from hrc_cell.nodes.rivals import rivals_on
from hrc_cell.nodes.runtime import LATEST, CellNode
from hrc_cell.nodes.transport_names import JOINTS

_MOST_BEAMS, _BLIND, _LEAST_SWEEP = 20_000, 0.25, 1.9 * math.pi
"""A scan's beams at most, the share of them that may say nothing, and the rad that they span."""
_JUMP, _SPIN = 0.05, 0.2
"""m and rad by which a pose may change beyond what the wheels can do."""
_REPEAT = 5
"""Cycles after which a command to stand is sent again."""
_AHEAD, _OLDEST = 0.05, 1.0
"""s by which a stamp may be ahead of this computer's clock, and behind it."""
_TOPICS = ("cmd_vel", "odom", "lift_command", "joint_states", "scan")


class RobotLinks:
    """Fills a pilot's `sensed` with what can be trusted, and sends its `command`."""

    def __init__(self, node: CellNode, pilot: Pilot, latch: Callable[[str], None]) -> None:
        self._latch = latch
        self._node, self._pilot, self._settings = node, pilot, pilot.settings
        self._complaints: dict[tuple[int, str], str] = {}
        self._rivals: dict[tuple[int, str], str] = {}
        self._topics = cycle(product(range(len(pilot.settings.robots)), _TOPICS))
        self._stamps: dict[tuple[int, str], float] = {}
        self._drives, self._lifts, self._cycle = [], [], 0
        self._sent = [(math.nan, math.nan, math.nan)] * len(pilot.settings.robots)
        kinds = {"odom": (Odometry, self._pose), "joint_states": (JointState, self._lifter)}
        drive = TwistStamped if pilot.settings.links.stamped else Twist
        for k, name in enumerate(pilot.settings.names):
            for topic, (kind, take) in (kinds | {"scan": (LaserScan, self._scan)}).items():
                node.create_subscription(
                    kind, f"{name}/{topic}", partial(self._hear, k, topic, take), LATEST
                )
            self._drives.append(node.create_publisher(drive, f"{name}/cmd_vel", 1))
            self._lifts.append(node.create_publisher(Float64, f"{name}/lift_command", 1))

    def look_for_rivals(self) -> None:
        """Call in each cycle. It looks at the next topic, so that no cycle takes long."""
        k, topic = key = next(self._topics)
        if rivals := rivals_on(self._node, f"{self._settings.robots[k].name}/{topic}"):
            self._rivals[key] = f"has a second publisher: {rivals}"
        else:
            self._rivals.pop(key, None)

    def trouble(self) -> str:
        """What is wrong with some topic of a robot in service, or with its last message."""
        for (k, topic), complaint in chain(self._rivals.items(), self._complaints.items()):
            if self._pilot.present[k]:
                return f"{self._settings.robots[k].name}/{topic} {complaint}"
        return ""

    def send(self) -> None:
        """A lifter gets no command while its angle is unknown, or its robot is out."""
        pilot, now = self._pilot, time.monotonic()
        self._cycle += 1
        for k, (speed, turn, share) in enumerate(pilot.command.tolist()):
            again, before = (self._cycle + k) % _REPEAT == 0, self._sent[k]
            if again or speed or turn or before[:2] != (0, 0):
                self._drives[k].publish(self._twist(speed, turn))
            known = pilot.present[k] and not self._is_lost(k, state.LIFT_TIME, now)
            if known and (again or share != before[2]):
                self._lifts[k].publish(Float64(data=pilot.design.angle(share)))
            self._sent[k] = speed, turn, share

    def _twist(self, speed: float, turn: float) -> Any:
        twist = Twist()
        twist.linear.x, twist.angular.z = speed, turn
        if not self._settings.links.stamped:
            return twist
        message = TwistStamped(twist=twist)
        message.header.stamp = convert.stamp(self._node.now())
        return message

    def _is_lost(self, k: int, column: int, now: float) -> bool:
        return bool(now - self._pilot.sensed[k, column] > 2 * self._settings.links.silence)

    def _hear(self, k: int, topic: str, take: Any, message: Any) -> None:
        """A message is as old as its stamp says. One that repeats the last stamp is no news."""
        stamp = convert.seconds(message.header.stamp)
        if stamp and stamp == self._stamps.get((k, topic)):
            return
        self._stamps[k, topic], age = stamp, self._node.now() - stamp if stamp else 0.0
        if -_AHEAD < age < _OLDEST:
            complaint = take(k, message, time.monotonic() - max(age, 0.0))
        else:
            when = "old" if age > 0 else "in the future"
            complaint = f"is {abs(age):.2f} s {when}; set the robot's clock by this computer's"
        if complaint:
            self._complaints[k, topic] = complaint
        else:
            self._complaints.pop((k, topic), None)

    def _pose(self, k: int, message: Any, when: float) -> str:
        at, turn = message.pose.pose.position, message.pose.pose.orientation
        if (frame := message.header.frame_id) != self._settings.links.frame:
            return f"is in the frame '{frame[:60]}', and 'transport.links.frame' is another"
        if not (abs(at.x) + abs(at.y) < 1e3 and abs(math.hypot(turn.z, turn.w) - 1) < 0.02):
            return "has no upright pose"
        heading, row = 2 * math.atan2(turn.z, turn.w), self._pilot.sensed[k]
        x, y, before = row[:3].tolist()
        most = self._settings.driving.wheel_speed * abs(when - row[state.POSE_TIME])
        swing = abs(math.remainder(heading - before, math.tau))
        jumps = math.hypot(at.x - x, at.y - y) > _JUMP + most
        jumps |= swing > _SPIN + 2 * most / self._settings.lifter.track
        row[:3], row[state.POSE_TIME] = (at.x, at.y, heading), when
        if jumps and self._pilot.present[k]:
            self._latch(f"the pose of {self._settings.robots[k].name} has jumped")
        return ""

    def _lifter(self, k: int, message: Any, when: float) -> str:
        design, names = self._pilot.design, list(message.name)
        try:
            lift, plate, scale = (names.index(joint) for joint in JOINTS)
            angle, forces = message.position[lift], (message.effort[plate], message.effort[scale])
        except (ValueError, IndexError):
            return "needs the position of 'lift', and the efforts of 'plate' and 'scale'"
        share = (angle - design.angle(0)) / (design.angle(1) - design.angle(0))
        if not (-0.05 < share < 1.05 and math.isfinite(sum(forces))):
            return "has an angle beyond the lifter's swing, or a force that is not finite"
        lost, row = self._is_lost(k, state.LIFT_TIME, when), self._pilot.sensed[k]
        row[state.LIFT : state.POSE_TIME], row[state.LIFT_TIME] = (share, *forces), when
        if lost:
            self._pilot.hold_lifter(k)
        return ""

    def _scan(self, k: int, message: Any, when: float) -> str:
        first, step, farthest = message.angle_min, message.angle_increment, message.range_max
        ranges = np.array(message.ranges, float)
        sweep = abs(step) * len(ranges)
        if not (_LEAST_SWEEP < sweep < 7 and abs(first) < 7 and 0 < farthest < math.inf):
            return "must go all round, and have a range_max"
        if not 180 <= len(ranges) <= _MOST_BEAMS:
            return f"must have 180 to {_MOST_BEAMS} beams"
        ranges[~(ranges > max(message.range_min, 0.0))] = math.nan
        if np.isnan(ranges).mean() > _BLIND:
            return "is blind"
        self._pilot.sensed[k, state.SCAN_TIME] = when
        if self._pilot.listens(k):
            self._pilot.see(
                k, first, step, np.where(ranges >= farthest, math.inf, ranges), farthest
            )
        return ""
