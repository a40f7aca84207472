"""The client's link to a running cell. It is an ordinary ROS client, behind the gate."""

import array
from collections.abc import Sequence
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand
from geometry_msgs.msg import PoseStamped, TwistStamped, Vector3, WrenchStamped
from std_srvs.srv import Trigger

from hrc_cell.action import PlayWire
from hrc_cell.cell.parts import HeldPart
from hrc_cell.cell.touching import checked_may_touch
from hrc_cell.control.requests import Mode, Task
from hrc_cell.control.translate import Translator
from hrc_cell.drivers.grippers import Grip
from hrc_cell.errors import InputError, NoPathError, TaskError
from hrc_cell.msg import TaskResult
from hrc_cell.nodes import convert
from hrc_cell.nodes.fields import message_of
from hrc_cell.nodes.link_base import Listener
from hrc_cell.nodes.runtime import LATEST
from hrc_cell.nodes.task_server import TASKS
from hrc_cell.robot.frames import Array
from hrc_cell.robot.trajectory import Waypoints
from hrc_cell.scripting.link import Tell, WireOrder
from hrc_cell.scripting.terms import WireResult
from hrc_cell.srv import Holds, Io, SetHeldPart, SetMode

_STREAMS = {"pose": PoseStamped, "twist": TwistStamped, "wrench": WrenchStamped}
_FOLLOW, _WIRE = "follow_joint_trajectory", "wire/play"
_LONGEST_GRIP, _LONGEST_THOUGHT = 30.0, 120.0
"""s with no feedback: a gripper gives none, and the wire game may be compiling its planner."""


class LiveLink(Listener):
    """It has no way to start or reset a cell."""

    def follow(self, arm: str, waypoints: Waypoints) -> None:
        """To the end, through any pause."""
        goal = FollowJointTrajectory.Goal(trajectory=convert.joint_trajectory(waypoints))
        answer = self._act(*self._action(f"{arm}/{_FOLLOW}"), goal)
        if answer.status != GoalStatus.STATUS_SUCCEEDED:
            raise self.failure(answer.result.error_string)

    def run(self, arm: str, name: str, task: Task, tell: Tell) -> None:
        """Likewise."""
        result = self._act(
            *self._action(f"{arm}/{name}"),
            message_of(task, TASKS[name][0].Goal),
            lambda news: tell(news.progress.stage, news.progress.fraction, news.progress.force),
        ).result.result
        if result.status == TaskResult.BAD_INPUT:
            raise InputError(result.message)
        if result.status != TaskResult.DONE:
            raise self.failure(result.message)

    def play_wire(self, order: WireOrder) -> WireResult:
        """Likewise."""
        fields = order._asdict()
        photo, goal = fields.pop("photo"), PlayWire.Goal(**fields)
        goal.photo.data = array.array("B", photo)
        result = self._act(*self._action(_WIRE), goal, silence=_LONGEST_THOUGHT).result
        if result.status == result.FAILED:
            raise self.failure(result.message)
        if result.status != result.DONE:
            raise (InputError if result.status == result.BAD_INPUT else NoPathError)(result.message)
        return WireResult(result.min_clearance, result.duration)

    def set_mode(self, arm: str, mode: Mode) -> None:
        """The service's answer does not tell a wrong request from a refused one, so this checks."""
        if mode.mode != "joint_trajectory":
            view = self.cell.view(arm)
            if arm not in self._translators:
                self._translators[arm] = Translator(view, view.limb(arm), self._prefix[:-1])
            if self._translators[arm].check_mode(mode.mode) != "model_based":
                self._translators[arm].spec(mode, view.robot.home)
        answer = self._call(f"{arm}/set_mode", SetMode, message_of(mode, SetMode.Request))
        if not answer.success:
            raise self.failure(answer.message)
        self._mode_set_at[arm] = self._heard[f"{arm}/status"]

    def target(self, arm: str, kind: str, frame: str, values: Array) -> None:
        """Raises if the mode has ended."""
        status = self._client.latest[topic := f"{arm}/status"]
        settled = self._heard[topic] > self._mode_set_at.get(arm, 0) + 2
        if settled and status.source != f"{arm}/set_mode":
            status = self._next(topic)
            taken = status.source and f"pre-empted by a goal on {status.source}"
            raise self.failure(f"the mode has ended: {taken or status.reason}")
        message = _STREAMS[kind]()
        if kind == "pose":
            message.pose = convert.pose(values)
        elif kind == "twist":
            message.twist.linear, message.twist.angular = _vectors(values)
        else:
            message.wrench.force, message.wrench.torque = _vectors(values)
        message.header.stamp = self._client.node.get_clock().now().to_msg()
        message.header.frame_id = frame
        self._targets[arm, kind].publish(message)

    def zero(self, arm: str) -> str:
        """Returns the refusal, if there is one."""
        answer = self._call(f"{arm}/zero_wrench", Trigger, Trigger.Request(), again=True)
        return "" if answer.success else str(answer.message)

    def grip(self, arm: str, gap: float, force: float) -> Grip:
        """The action's result has no room for a reason, so that comes from the arm's status."""
        goal, gripper = GripperCommand.Goal(), self.gripper(arm)
        goal.command.position, goal.command.max_effort = float(gap), float(force)
        answer = self._act(*self._action(f"{arm}/gripper"), goal, silence=_LONGEST_GRIP)
        if answer.status != GoalStatus.STATUS_SUCCEEDED:
            reason = self._next(f"{arm}/status", 2).reason
            unknown = "gripper: it has failed; the controller's log says why"
            raise self.failure(reason if reason.startswith("gripper:") else unknown)
        return Grip(answer.result.position, answer.result.stalled if gripper.senses else None)

    def holds(self, arm: str) -> bool:
        """What the gripper's sensor says now."""
        if not (answer := self._call(f"{arm}/holds", Holds, Holds.Request(), again=True)).success:
            raise self.failure(answer.message)
        return bool(answer.holds)

    def signal(self, arm: str, name: str, value: bool | None) -> bool:
        """Read a signal, or set an output."""
        request = Io.Request(name=name, write=value is not None, value=bool(value))
        answer = self._call(f"{self.cell.view(arm).arm.name}/io", Io, request, again=value is None)
        if not answer.success:  # A stop holds back only a write.
            raise TaskError(answer.message) if value is None else self.failure(answer.message)
        return bool(answer.value)

    def declare(self, arm: str, part: HeldPart | None, may_touch: Sequence[str]) -> None:
        """Tell the gate."""
        view = self.cell.view(arm)
        request = SetHeldPart.Request(may_touch=checked_may_touch(view, view.limb(arm), may_touch))
        if part:
            request.size, request.pose = list(map(float, part.size)), convert.pose(part.pose.matrix)
        answer = self._call(f"{arm}/set_held_part", SetHeldPart, request)
        if not answer.success:
            raise self.failure(answer.message)

    def _prepare(self) -> None:
        self._translators: dict[str, Translator] = {}
        self._mode_set_at: dict[str, int] = {}
        self._targets: dict[tuple[str, str], Any] = {}
        client, actions = self._client, {_WIRE: PlayWire} if self.cell.settings.wire else {}
        for view in self.cell.views:
            client.service(f"{view.arm.name}/io", Io)
            for limb in view.limbs:
                arm, kinds = limb.name, {_FOLLOW: FollowJointTrajectory}
                if view.wrench_source:
                    kinds |= {name: kind for name, (kind, _) in TASKS.items()}
                if limb.tool and limb.tool.gripper:
                    kinds["gripper"] = GripperCommand
                    client.service(f"{arm}/holds", Holds)
                actions |= {f"{arm}/{name}": kind for name, kind in kinds.items()}
                client.service(f"{arm}/set_mode", SetMode)
                client.service(f"{arm}/set_held_part", SetHeldPart)
                for stream, kind in _STREAMS.items():
                    topic = f"{arm}/target_{stream}"
                    self._targets[arm, stream] = client.node.create_publisher(kind, topic, LATEST)
        self._actions = {name: client.action(kind, name) for name, kind in actions.items()}

    def _action(self, name: str) -> tuple[Any, str]:
        return self._actions[name], name


def _vectors(six: Array) -> list[Vector3]:
    return [Vector3(x=x, y=y, z=z) for x, y, z in six.reshape(2, 3).tolist()]
