"""What the robot's controller does beside moving joints: its program, its I/O and its grippers."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

from control_msgs.action import GripperCommand
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger

from hrc_cell.cell.grippers import Gripper, checked_signal
from hrc_cell.drivers.grippers import grip, holds_part
from hrc_cell.errors import HrcError
from hrc_cell.nodes.runtime import CellNode
from hrc_cell.servo.goals import Dispatcher
from hrc_cell.servo.requests import Halt
from hrc_cell.srv import Holds, Io

_TIME_TO_FOLLOW = 3.0
"""s after its program has started by which the robot must be following."""

_CATCHING_UP = 15.0
"""s for the physics of loose parts, which falls behind on a busy machine, to reach a question."""


class RobotServer:
    """One controller node has one."""

    def __init__(self, node: CellNode, dispatcher: Dispatcher) -> None:
        self._node, self._dispatcher, self._servo = node, dispatcher, dispatcher.servo
        self._starting = threading.Lock()
        arm, group = node.cell.arm, ReentrantCallbackGroup()
        services: dict[str, tuple[type, Any]] = {
            f"{arm.name}/start": (Trigger, self._start),
            f"{arm.name}/stop": (Trigger, self._stop),
            f"{arm.name}/io": (Io, self._io),
        }
        if arm.simulated and arm.driver != "sim":
            services["sim/start"] = (Trigger, self._start)
        for limb in node.cell.limbs:
            if limb.tool and (gripper := limb.tool.gripper) and gripper.senses:
                services[f"{limb.name}/holds"] = (Holds, partial(self._holds, limb.name, gripper))
        for name, (kind, work) in services.items():
            node.create_service(kind, name, partial(self._serve, work), callback_group=group)
        self._grippers = [
            ActionServer(
                node,
                GripperCommand,
                f"{limb.name}/gripper",
                partial(self._execute, limb.name, limb.tool.gripper, threading.Lock()),
                callback_group=group,
                cancel_callback=lambda _: CancelResponse.ACCEPT,
                result_timeout=60,
            )
            for limb in node.cell.limbs
            if limb.tool and limb.tool.gripper
        ]

    def _ask(self, verb: str, name: str = "", values: Sequence[float] = ()) -> Sequence[float]:
        cell = self._node.cell
        behind = verb in ("get", "hand_state") and cell.arm.simulated and cell.simulated_grippers
        if (answer := self._servo.ask(verb, name, values, _CATCHING_UP * bool(behind))).error:
            raise HrcError(answer.error)
        return answer.values

    async def _serve(self, work: Any, request: Any, response: Any) -> Any:
        def answer() -> Any:
            try:
                work(request, response)
                response.success = True
            except HrcError as error:
                response.message = str(error)
            return response

        return await self._node.in_thread(answer)

    def _start(self, *_: Any) -> None:
        servo = self._servo
        if not self._starting.acquire(blocking=False):
            raise HrcError("it is being started already")
        try:
            if servo.latest is None or servo.trouble:
                self._ask("start")
            if not servo.wait(lambda: not servo.trouble, _TIME_TO_FOLLOW):
                raise HrcError(servo.trouble)
        finally:
            self._starting.release()

    def _stop(self, *_: Any) -> None:
        """The arm first brakes along its path, which the controller's own stop would not."""
        servo = self._servo
        servo.send(Halt("the robot's program was told to stop"))
        servo.wait(lambda: (s := servo.latest) and s.latched and not s.moving, _TIME_TO_FOLLOW)
        self._ask("stop")

    def _io(self, request: Any, response: Any) -> None:
        try:
            name = checked_signal(request.name)
        except ValueError as error:
            raise HrcError(str(error)) from None
        if not name:
            raise HrcError("give the signal's name")
        if request.write:
            self._ask("set", name, [float(request.value)])
        response.value = request.value if request.write else bool(self._ask("get", name)[0])

    def _holds(self, arm: str, gripper: Gripper, _: Any, response: Any) -> None:
        side = arm.removeprefix(self._node.cell.robot.prefix)
        response.holds = bool(holds_part(gripper, side, self._ask))

    async def _execute(self, arm: str, gripper: Gripper, busy: threading.Lock, handle: Any) -> Any:
        command, result = handle.request.command, GripperCommand.Result()

        def pause(seconds: float) -> None:
            for _ in range(steps := 1 + int(seconds / 0.05)):
                if self._node.ending.wait(seconds / steps) or handle.is_cancel_requested:
                    raise HrcError("cancelled")

        def work() -> str:
            if not busy.acquire(blocking=False):
                return "it is busy with another goal"
            try:
                side = arm.removeprefix(self._node.cell.robot.prefix)
                end = grip(gripper, side, command.position, command.max_effort, self._ask, pause)
            except HrcError as error:
                return str(error)
            finally:
                busy.release()
            result.position, result.stalled = float(end.gap), bool(end.holds)
            result.reached_goal = not end.holds
            return ""

        reason = await self._node.in_thread(work)
        # The action's result has no room for a reason.
        self._dispatcher.last_reason[arm] = reason and f"gripper: {reason}"
        if not reason:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            self._node.get_logger().warning(f"{arm}/gripper: {reason}")
            handle.abort()
        return result
