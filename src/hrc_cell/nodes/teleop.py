"""The `teleop` node: joins a leader to a follower, in this cell or over a link to another."""

import array
import math
import secrets
import sys
import threading
import time
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Wrench, WrenchStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from hrc_cell import processes
from hrc_cell.cell.scene import WORLD
from hrc_cell.launching.arguments import LINK_ARGUMENTS
from hrc_cell.launching.teleop import flaws_of, roles_here, teleop_of
from hrc_cell.msg import TeleopState, TeleopWord
from hrc_cell.nodes import convert
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.haptics_topics import HapticsTopics
from hrc_cell.nodes.runtime import LOSSY, RELIABLE, CellNode, run_node
from hrc_cell.nodes.teleop_ports import ArmPort, InputTopics
from hrc_cell.teleop.bridge import Bridge
from hrc_cell.teleop.devices import DevicePort
from hrc_cell.teleop.dials import split
from hrc_cell.teleop.ends import ENGAGING, End, Leader
from hrc_cell.teleop.inputs import Inputs
from hrc_cell.teleop.stable import doubts
from hrc_cell.teleop.words import ENERGIES, LONGEST_TEXT, MOST_VALUES, PERIOD, Figures, Port, Word

_TICKS_PER_STATE = 4
_ASKING = 0.3
"""s for which a request to engage waits for an input that was sent with it."""
_DEVICE_FRAME = "teleop_device"
_RELEASED = "it was released"


class TeleopNode(CellNode):
    """One thread does the work. A node that dies or hangs stops both arms by its silence."""

    def __init__(self) -> None:
        super().__init__("teleop")
        given = {key: self.text_parameter(key) for key in ("side", *LINK_ARGUMENTS)}
        self._settings = settings = teleop_of(self.cell)
        simulated, self._feed, self._inputs = self.cell.arm.simulated, Feed(self), Inputs(settings)
        self._device: DevicePort | None = None
        self._wrenches: Any = None
        self._released = -math.inf
        ports = {role: self._port(role) for role in roles_here(settings, given["side"])}
        flaws = flaws_of(self.cell, given)
        self._bridge = Bridge(settings, ports, _nonce, flaws, simulated=simulated)
        self._lock, self._said = threading.Lock(), dict.fromkeys(ports, "idle")
        self._states = {
            role: self.create_publisher(TeleopState, f"teleop/{role}/state", RELIABLE)
            for role in ports
        }
        self._remote = next(iter(self._bridge.ends.values())) if len(ports) == 1 else None
        if self._remote and not settings.virtual:
            topic = f"{settings.link}/from_{self._remote.name}"
            self._words = self.create_publisher(TeleopWord, topic, LOSSY)
            self._feed.watch(TeleopWord, f"{settings.link}/from_{self._remote.other}", LOSSY)
        self._topics = self._scene = self._hand = None
        if leader := self._bridge.leader:
            self._topics = InputTopics(self, self._feed, settings, self._inputs)
            self._scene = HapticsTopics(self, self._feed, settings) if settings.haptics else None
            if settings.world and settings.world.hand:
                from hrc_cell.nodes.hand_topics import HandTopics

                self._hand = HandTopics(self, self._feed, settings)
            self._serve(leader)
        name = "teleop/release" if leader or not given["side"] else "teleop/follower/release"
        self.create_service(Trigger, name, self._on_release)
        if simulated:
            self.create_subscription(Bool, "sim/cut_link", self._on_cut, RELIABLE)
        for doubt in doubts(settings, flaws.round_trip):
            self.get_logger().warning(doubt)
        # The executor too: put aside for other work, it would keep the interpreter's lock.
        processes.go_realtime(processes.PERMIT_PRIORITY)
        self.start_thread(self._work)

    def _port(self, role: str) -> Port:
        settings = self._settings
        if name := settings.side(role).arm:
            guided = settings.deadman_source == "enabling_switch"
            return ArmPort(self, self._feed, name, guided=guided)
        self._device = DevicePort(settings, self._inputs)
        if settings.leader and settings.leader.device == "haptic":
            self._wrenches = self.create_publisher(WrenchStamped, "teleop/device/wrench", RELIABLE)
        return self._device

    def _serve(self, leader: Leader) -> None:
        async def engage(_: Any, response: Any, *, simulated: bool) -> Any:
            asking = partial(self._engage, leader, time.monotonic(), simulated=simulated)
            refusal = await self.in_thread(asking)
            response.success, response.message = not refusal, refusal
            return response

        async def engage_any(request: Any, response: Any) -> Any:
            return await engage(request, response, simulated=False)

        async def engage_simulated(request: Any, response: Any) -> Any:
            return await engage(request, response, simulated=True)

        group = ReentrantCallbackGroup()
        self.create_service(Trigger, "teleop/engage", engage_any, callback_group=group)
        if self.cell.arm.simulated:
            self.create_service(Trigger, "sim/engage", engage_simulated, callback_group=group)

    def _engage(self, leader: Leader, asked: float, *, simulated: bool) -> str:
        """Until both sides feel each other. Returns the reason if they do not come to."""
        while True:
            with self._lock:
                if self._released >= asked:
                    return _RELEASED
                now = time.monotonic()
                refusal = "" if leader.session else leader.obstacle(now)
                if simulated and not (refusal or leader.all_simulated):
                    return "the follower is a real arm, which no script may drive"
                if not (refusal := refusal or leader.engage(now)):
                    break
            if now > asked + _ASKING or self.ending.wait(PERIOD):
                return refusal
        while leader.state == ENGAGING and not self.ending.wait(PERIOD):
            pass
        return "" if leader.session else leader.reason

    def _on_release(self, _: Any, response: Any) -> Any:
        with self._lock:
            self._released = time.monotonic()
            for end in self._bridge.ends.values():
                end.release(_RELEASED)
        response.success = True
        return response

    def _on_cut(self, message: Any) -> None:
        self._bridge.cut = message.data

    def _work(self) -> None:
        """A late tick is not made up for."""
        period = self._device.dt if self._device else PERIOD
        due, word_due, words = time.monotonic(), 0.0, 0
        while not self.ending.wait(max(due - time.monotonic(), period / 4)):
            due = max(due + period, time.monotonic())
            self._feed.poll()
            with self._lock:
                now = time.monotonic()
                self._take_inputs(now)
                if now >= word_due - period / 2:
                    word_due, words = max(word_due + PERIOD, now), words + 1
                    self._talk(now)
                    self._publish_states(now, due=words % _TICKS_PER_STATE == 0)
        self._push([0.0] * 6)

    def _take_inputs(self, now: float) -> None:
        if self._topics:
            self._topics.pass_on()
        if self._scene:
            self._scene.pass_on()
        if end := self._remote:
            for at, word in self._feed.news.get(f"{self._settings.link}/from_{end.other}", ()):
                if not self._bridge.cut and (heard := _word_of(word)):
                    end.hear(at, heard)
        if self._device:
            self._device.advance(now)
            self._push(self._device.wrench.tolist())

    def _talk(self, now: float) -> None:
        if leader := self._bridge.leader:
            leader.dials = self._scene.dials(now) if self._scene else ()
            leader.glove = self._hand.glove(now) if self._hand else ()
        for word in self._bridge.step(now, self._inputs.grip(now)):
            fields = word._replace(packet=array.array("d", word.packet))._asdict()
            self._words.publish(TeleopWord(**fields))
        if leader and self._hand:
            self._hand.publish(self._figures(leader).places if leader.session else ())
        if self._inputs.engage_pressed() and leader and (refusal := leader.engage(now)):
            self.get_logger().warning(f"not engaged: {refusal}")

    def _publish_states(self, now: float, *, due: bool) -> None:
        for role, end in self._bridge.ends.items():
            if changed := end.state != self._said[role]:
                self._said[role] = end.state
                why = "" if end.session else f": {end.reason}"
                self.get_logger().info(f"the {role} is {end.state}{why}")
                for doubt in doubts(self._settings, end.round_trip) * (end.state == ENGAGING):
                    self.get_logger().warning(doubt)
            if due or changed:
                self._states[role].publish(self._state_of(end, now))
                if self._scene and isinstance(end, Leader):
                    engaged = bool(end.session) and end.state != ENGAGING
                    self._scene.publish(split(end.report.figures)[1], engaged=engaged)

    def _figures(self, end: End) -> Figures:
        figures = end.report.figures
        return split(figures)[0] if self._scene and isinstance(end, Leader) else figures

    def _state_of(self, end: End, now: float) -> Any:
        figures = self._figures(end)
        state = TeleopState(
            state=end.state,
            obstacle="" if end.session else end.obstacle(now),
            reason=end.reason,
            simulated=end.all_simulated if isinstance(end, Leader) else end.simulated,
            round_trip=end.round_trip,
            position=_point(figures.position),
            wrench=_wrench(figures.wrench),
            places=[_point(figures.places[at : at + 3]) for at in range(0, len(figures.places), 3)],
            **dict(zip(ENERGIES, map(float, figures.energies), strict=True)),
        )
        state.header.stamp, state.header.frame_id = convert.stamp(self.now()), WORLD
        return state

    def _push(self, values: list[float]) -> None:
        if self._wrenches:
            message = WrenchStamped(wrench=_wrench(values))
            message.header.stamp, message.header.frame_id = convert.stamp(self.now()), _DEVICE_FRAME
            self._wrenches.publish(message)


def _nonce() -> int:
    return 1 + secrets.randbelow(2**32 - 1)


def _word_of(message: Any) -> Word | None:
    """None for one that makes no sense."""
    word = Word(*(getattr(message, field) for field in Word._fields))
    if len(word.packet) > MOST_VALUES or not np.isfinite([*word.packet, word.sent]).all():
        return None
    texts = {key: getattr(word, key)[:LONGEST_TEXT] for key in ("obstacle", "reason")}
    return word._replace(packet=list(word.packet), **texts) if word.sender else None


def _point(values: Any) -> Any:
    return Point(**dict(zip("xyz", map(float, values), strict=False)))


def _wrench(values: Any) -> Any:
    force, torque = (wrench := Wrench()).force, wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = map(float, values)
    return wrench


def main() -> int:
    """Run the node."""
    return run_node(TeleopNode)


if __name__ == "__main__":
    sys.exit(main())
