"""The scripted operator in a live cell. It uses services that only a simulated cell has."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, WrenchStamped
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool

from hrc_cell import processes
from hrc_cell.cell.load import Cell
from hrc_cell.cell.teleop import ROLES
from hrc_cell.errors import HrcError
from hrc_cell.launching.teleop import teleop_of
from hrc_cell.msg import SafetyInputs, TeleopState
from hrc_cell.nodes import convert
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.runtime import LOSSY, RELIABLE
from hrc_cell.robot.frames import transform
from hrc_cell.sim.hand import STIFFNESS
from hrc_cell.sim.operator import Gesture, HeldStylus, between, joy_for

PATIENCE = 600.0
"""s. The first start compiles the servo's laws, which takes minutes on a busy machine."""
_TICK, _DEVICE_TICK = 0.02, 0.005
_PRIORITY = 5
"""Below the cell's processes. It plays a device, which no other work on this PC would hold up."""
_STATE, _WRENCH = "teleop/leader/state", "teleop/device/wrench"


class Script:
    """Its streams flow only while one of its methods runs."""

    def __init__(self, client: CellClient, cell: Cell) -> None:
        self._client, self._settings = client, teleop_of(cell)
        settings, node = self._settings, client.node
        self._arm, self._device = (
            settings.side("leader").arm,
            settings.model_dump()["leader"]["device"],
        )
        self._switches = [s.name for s in cell.settings.safety.enabling_switches[:1]]
        self._feeling = [limb.name for v in cell.views if v.wrench_source for limb in v.limbs]
        self.feed = Feed(node)
        self.feed.watch(TeleopState, _STATE)
        self.feed.watch(WrenchStamped, _WRENCH)
        self._publishers: dict[str, Any] = {}
        self._levels = node.create_publisher(SafetyInputs, "sim/force_inputs", RELIABLE)
        self._stylus, self._start = HeldStylus(), np.zeros(3)
        self._holding, self._clutch, self._ticked = False, False, time.monotonic()
        self.offset = np.zeros(6)
        self.push = np.zeros(3)
        """The hand's force on a device."""
        self.each_tick: Callable[[], None] = lambda: None

    @property
    def leader(self) -> Any:
        """The leader's last `TeleopState`."""
        return self.feed.fresh(_STATE, PATIENCE) or TeleopState(state=TeleopState.IDLE)

    def wait_for(self, name: str, patience: float) -> None:
        """Until the node with that name listens to the simulator."""
        listeners = self._client.node.get_subscriptions_info_by_topic
        self._client.wait(
            lambda: any(name in one.node_name for one in listeners("sim/truth")),
            f"the {name}",
            patience,
        )

    def get_ready(self) -> None:
        """Reset the simulation, and zero the wrenches."""
        self._client.reset_simulation(PATIENCE)
        used = [side.arm for role in ROLES if (side := getattr(self._settings, role))]
        for name in (name for name in used if name in self._feeling):
            deadline = time.monotonic() + 10.0
            while not (answer := self._client.trigger(f"{name}/zero_wrench", PATIENCE))[0]:
                if time.monotonic() > deadline:
                    raise HrcError(f"the wrench of {name} cannot be zeroed: {answer[1]}")
                self._client.wait(lambda: False, "", 0.2)
        self._client.wait(self._client.service("sim/engage").service_is_ready, "teleop", PATIENCE)

    @contextmanager
    def engaged(self) -> Iterator[None]:
        """Lets go however the block ends."""
        try:
            self.engage()
            yield
        finally:
            self.let_go()

    def engage(self) -> None:
        """Take hold, hold the dead-man switch, and ask once. Until `let_go` it runs real-time."""
        gc.freeze()  # A full collection would outlast the timeouts of this script's streams.
        processes.go_realtime(_PRIORITY)
        self._holding = True
        if self._settings.deadman_source == "enabling_switch":
            self._client.wait(self._levels.get_subscription_count, "the simulator", PATIENCE)
            self._levels.publish(SafetyInputs(names=self._switches, values=[True]))
        self.wait(20.0, lambda: self.feed.fresh(_STATE) and not self.leader.obstacle)
        client = self._client.service("sim/engage")
        answer = client.call_async(client.srv_type.Request())
        if not self.wait(20.0, answer.done) or not answer.result().success:
            why = answer.result().message if answer.done() else "the teleop node does not answer"
            raise HrcError(f"not engaged: {why}")
        self.wait(2.0, lambda: self.leader.state == TeleopState.ENGAGED)
        self._start = convert.xyz(self.leader.position)

    def perform(self, gestures: Sequence[Gesture]) -> bool:
        """Whether the session has lasted."""
        for gesture in gestures:
            start, began, self._clutch = self.offset.tolist(), time.monotonic(), gesture.clutch
            while (passed := time.monotonic() - began) < gesture.seconds:
                if self.leader.state == TeleopState.IDLE:
                    return False
                self.offset = between(start, gesture, passed)
                self._tick()
        self._clutch = False
        return True

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """With the hand as it is. Says whether the condition came to hold."""
        end = time.monotonic() + seconds
        while not until() and time.monotonic() < end:
            self._tick()
        return bool(until())

    def let_go(self) -> None:
        """Of the leader and of the dead-man switch."""
        self._holding = False
        processes.leave_realtime()
        self._publish("teleop/clutch", Bool(data=False))
        self._levels.publish(SafetyInputs())
        time.sleep(_TICK)

    def _tick(self) -> None:
        period = _DEVICE_TICK if self._device == "haptic" else _TICK
        time.sleep(max(self._ticked + period - time.monotonic(), 0.0))
        now = time.monotonic()
        passed, self._ticked = now - self._ticked, now
        self._client.tend()
        self.feed.poll()
        if self._holding:
            self._hold(passed)
        self.each_tick()

    def _hold(self, passed: float) -> None:
        settings, sticks = self._settings, np.zeros(3)
        self._publish("teleop/clutch", Bool(data=self._clutch))
        if settings.deadman_source == "topic":
            self._publish("teleop/deadman", Bool(data=True))
        if self._arm:
            grip = Twist()
            a, b = grip.linear, grip.angular
            a.x, a.y, a.z, b.x, b.y, b.z = self.offset.tolist()
            self._publish(f"sim/{self._arm}/grip", grip)
        elif self._device == "haptic":
            wrench = self.feed.fresh(_WRENCH, 0.1)
            force = convert.xyz(wrench.wrench.force) if wrench else np.zeros(3)
            self._stylus.advance(passed, self.offset[:3], force)
            self.push = STIFFNESS * (self.offset[:3] - self._stylus.position)
            pose = convert.pose(transform(self._stylus.position))
            self._publish("teleop/device/pose", PoseStamped(pose=pose))
        elif self.offset.any() and settings.leader:
            way = self.offset[:3] - (convert.xyz(self.leader.position) - self._start)
            sticks = (STIFFNESS * way / settings.leader.push).clip(-1, 1)
            self.push = sticks * settings.leader.push
        if "gamepad" in (self._device, settings.deadman_source):
            axes, buttons = joy_for(settings.gamepad, sticks, [settings.gamepad.deadman_button])
            self._publish(settings.gamepad.topic, Joy(axes=axes, buttons=buttons))

    def _publish(self, topic: str, message: Any) -> None:
        if topic not in self._publishers:
            self._publishers[topic] = self._client.node.create_publisher(
                type(message), topic, LOSSY
            )
        self._publishers[topic].publish(message)
