"""The client's ear on a running cell, and its ways of waiting for services and actions."""

import json
import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from vision_msgs.msg import Detection3DArray

from hrc_cell.cell.load import build_cell
from hrc_cell.cell.schema import CellFile
from hrc_cell.errors import HrcError, InputError, NoAnswerError, StoppedError
from hrc_cell.launching.plan import checked_namespace
from hrc_cell.msg import ArmStatus, Heartbeat, SafetyState
from hrc_cell.nodes import convert, sightings, termination
from hrc_cell.nodes.cell_server import SERVICE
from hrc_cell.nodes.client import CellClient
from hrc_cell.nodes.missed_stops import MISSED, MissedStops
from hrc_cell.nodes.permit_relay import HEARTBEAT_TOPIC
from hrc_cell.nodes.picture_input import PictureInput
from hrc_cell.nodes.runtime import LATCHED, LOSSY
from hrc_cell.robot.frames import Array
from hrc_cell.scripting.jobs import Clock
from hrc_cell.scripting.link import Link, Look, Taught
from hrc_cell.scripting.terms import Detection, Pose, Safety, Status
from hrc_cell.settings import parse_settings, validate_settings
from hrc_cell.srv import GetCell
from hrc_cell.srv import Look as LookService
from hrc_cell.vision.images import Picture

PATIENCE = 20.0
_ASK_AGAIN, _IN_TRANSIT, _TIME_TO_CANCEL = 2.0, 0.5, 10.0
_SAFETY, _DETECTIONS = "safety/state", "vision/detections"
_MOST_DETECTIONS = 10_000
_STALE, _SILENT = 1.0, "the safety node is silent"
"""s for which the interlock's state is believed, which is twice the longest lease."""


class Listener(Link):
    """All of a live link that commands nothing."""

    def __init__(self, namespace: str, timeout: float) -> None:
        self.clock = Clock()
        self._client = CellClient(checked_namespace(namespace)).__enter__()
        self._heard = Counter[str]()
        self._watched: set[str] = set()
        self._joints: dict[str, float] = {}
        self._statuses: list[str] = []
        self._was_latched, self._safety_at = True, -math.inf
        self._missed: list[MissedStops] = []
        self._file = "", Taught()
        try:
            self._join(timeout)
        except BaseException:
            self.close()
            raise
        termination.opened(self)

    def latched(self) -> str:
        """An arm knows the first cause, and the interlock may know only that the arm has one."""
        news = [self._client.latest.get(topic) for topic in (*self._statuses, _SAFETY)]
        return next((m.reason or "latched" for m in news if m and m.state == m.LATCHED), "")

    def require_no_stop(self) -> None:
        """The news of a reset may be on its way. So may that of a stop, after a freeze."""
        self._expect(
            lambda: all(one.up_to_date for one in self._missed) or self.latched(), "the controller"
        )
        if self.clock.caller.stops_known == self.stops:
            self.clock.wait(lambda: not self.latched(), _IN_TRANSIT)
        super().require_no_stop()

    def failure(self, reason: str) -> HrcError:
        """So may the news of a latch."""
        for topic in self._statuses:
            self._next(topic, 2)
        return super().failure(reason)

    def safety(self) -> Safety:
        """The latest. No permit outlasts a silent safety node, so that counts as latched."""
        # The wait is for a client that was itself held up, and has yet to read the news.
        heard = self.clock.wait(
            lambda: self.clock.now() - self._safety_at < _STALE, _IN_TRANSIT, firm=True
        )
        state = self._client.latest[_SAFETY]
        if not heard:
            return Safety(state.LATCHED, _SILENT, 0.0, tuple(state.closed_stations))
        return Safety(state.state, state.reason, state.speed_scale, tuple(state.closed_stations))

    def status(self, arm: str) -> Status:
        """The next."""
        status = self._next(f"{arm}/status")
        return Status(status.state, status.mode, status.reason)

    def holder(self, arm: str) -> str:
        """As of the next status."""
        return str(self._next(f"{arm}/status").source)

    def joints(self) -> dict[str, float]:
        """The next of each robot."""
        names = [joint for view in self.cell.views for joint in view.robot.joints]
        before = [(name, self._heard[name]) for name in names]
        self._expect(lambda: all(self._heard[name] > n for name, n in before), "joint_states")
        return {name: self._joints[name] for name in names}

    def wrench(self, arm: str) -> Array:
        """The next."""
        wrench = self._next(self._watch(WrenchStamped, f"{arm}/wrench")).wrench
        return np.array([[v.x, v.y, v.z] for v in (wrench.force, wrench.torque)]).ravel()

    def taught(self) -> Taught:
        """The controller reads the file, so that a client on another machine sees it too."""
        answer = self._call(SERVICE, GetCell, GetCell.Request(), again=True)
        if answer.message:
            raise InputError(answer.message)
        if answer.text != self._file[0]:
            taught = parse_settings(answer.text, Path(answer.path), Taught, "cell file")
            self._file = answer.text, taught
        return self._file[1]

    def detections(self, timeout: float) -> list[Detection]:
        """A message with no stamp counts as new when it comes."""
        self._watch(Detection3DArray, _DETECTIONS)
        began, before = self._client.node.get_clock().now().nanoseconds / 1e9, self._heard.copy()

        def is_new() -> bool:
            if self._heard[_DETECTIONS] == before[_DETECTIONS]:
                return False
            return not 0 < convert.seconds(self._client.latest[_DETECTIONS].header.stamp) < began

        if not self.clock.wait(is_new, timeout):
            stale = self._heard[_DETECTIONS] > before[_DETECTIONS]
            cause = "Its stamps are old; check the clocks" if stale else "Is a detector running?"
            raise NoAnswerError(f"nothing new came on {_DETECTIONS} in {timeout:g} s. {cause}")
        message = self._client.latest[_DETECTIONS]
        try:
            if len(message.detections) > _MOST_DETECTIONS:
                raise InputError(f"it has more than the limit of {_MOST_DETECTIONS}")
            return [self._detection(one, message.header.frame_id) for one in message.detections]
        except InputError as error:
            raise InputError(f"a message on {_DETECTIONS} is wrong: {error}") from None

    def look(self, timeout: float) -> Look:
        """The `vision` node answers."""
        request = LookService.Request(timeout=float(timeout))
        answer = self._call(sightings.LOOK, LookService, request, timeout + PATIENCE, firm=False)
        if answer.status != answer.DONE:
            raise (InputError if answer.status == answer.INVALID else NoAnswerError)(answer.message)
        found = list(map(sightings.for_the_client, answer.found.sightings))
        return Look(found, partial(sightings.decoded, answer.annotated))

    def picture(self, timeout: float = 5.0) -> Picture:
        """The camera's topics are subscribed to only meanwhile."""
        return self._pictures.take(timeout, wait=self.clock.wait)

    @cached_property
    def _pictures(self) -> PictureInput:
        camera = self.cell.require_camera()
        return PictureInput(self._client.node, camera, needs_intrinsics=False, quiet=True)

    def close(self) -> None:
        """End the node."""
        termination.closed(self)
        self._client.__exit__(None, None, None)

    def _join(self, timeout: float) -> None:
        answer = self._call(SERVICE, GetCell, GetCell.Request(), timeout, again=True)
        settings = validate_settings(json.loads(answer.settings), CellFile, "the running cell")
        self.cell, self._prefix = build_cell(settings, answer.path), f"{answer.prefix}/"
        self._client.watch(JointState, "joint_states", LOSSY, self._on_joints)
        self._statuses = [f"{limb.name}/status" for limb in self.cell.all_limbs]
        for topic in (*self._statuses, _SAFETY):
            kind = SafetyState if topic == _SAFETY else ArmStatus
            self._client.watch(kind, topic, LATCHED, partial(self._on_state, topic))
        for arm in settings.arms:
            self._missed.append(missed := MissedStops())
            beats = HEARTBEAT_TOPIC.format(arm=arm.name)
            self._client.watch(Heartbeat, beats, then=partial(self._on_beat, missed))
        if settings.vision:
            self._client.service(sightings.LOOK, LookService)
        self._prepare()
        for topic in (*self._statuses, _SAFETY):
            self._expect(partial(self._heard.get, topic), topic, timeout)
        self.clock.caller.stops_known = self.stops

    def _prepare(self) -> None:
        """Make what commands need, so that the cell finds it in good time."""

    def _on_joints(self, state: Any) -> None:
        for name, position in zip(state.name, state.position, strict=False):
            if math.isfinite(position):
                self._joints[name] = position
                self._heard[name] += 1

    def _on_state(self, topic: str, _: Any) -> None:
        reason = self.latched()
        self.last_stop = reason or self.last_stop
        self.stops += bool(reason) and not self._was_latched
        self._was_latched = bool(reason)
        if topic == _SAFETY:
            self._safety_at = self.clock.now()
        self._heard[topic] += 1

    def _on_beat(self, missed: MissedStops, beat: Any) -> None:
        if missed.take(beat, self.stops):
            self.last_stop, self.stops = MISSED, self.stops + 1

    def _detection(self, found: Any, frame: str) -> Detection:
        if not (frame := found.header.frame_id or frame):
            raise InputError("give it a header.frame_id")
        hypotheses = (result.hypothesis for result in found.results)
        best, size = max(hypotheses, key=lambda one: one.score, default=None), found.bbox.size
        pose = Pose.from_matrix(convert.matrix(found.bbox.center), frame.removeprefix(self._prefix))
        label, score = (best.class_id, best.score) if best else ("", 0.0)
        return Detection(label, pose, (size.x, size.y, size.z), score)

    def _watch(self, kind: type, topic: str) -> str:
        if topic not in self._watched:
            self._watched.add(topic)
            self._client.watch(kind, topic, then=lambda _: self._heard.update([topic]))
        return topic

    def _next(self, topic: str, count: int = 1) -> Any:
        due = self._heard[topic] + count
        self._expect(lambda: self._heard[topic] >= due, topic)
        return self._client.latest[topic]

    def _expect(
        self, holds: Callable[[], object], what: str, time: float = PATIENCE, *, firm: bool = True
    ) -> None:
        """A `firm` wait is short, so a job that is cancelled sees it out."""
        if not self.clock.wait(holds, time, firm=firm):
            raise self._silence(what, time)

    def _silence(self, what: str, time: float) -> HrcError:
        if self.clock.caller.stops_known != self.stops:
            self.clock.caller.stops_known = self.stops
            return StoppedError(f"{what} is silent, and the cell has stopped: {self.last_stop}")
        return NoAnswerError(
            f"no answer from {what} in {time:g} s. Is the cell running, with the namespace "
            f"{self._client.node.get_namespace()} and this ROS_DOMAIN_ID?"
        )

    def _call(
        self,
        name: str,
        kind: type,
        request: Any,
        time: float = PATIENCE,
        *,
        again: bool = False,
        firm: bool = True,
    ) -> Any:
        """A request that changes nothing is sent `again`, because a first answer can be lost."""
        service, asked = self._client.service(name, kind), -math.inf
        answers: list[Any] = []

        def answered() -> bool:
            nonlocal asked
            due = not answers or (again and self.clock.now() - asked > _ASK_AGAIN)
            if due and service.service_is_ready():
                asked = self.clock.now()
                answers.append(service.call_async(request))
            return any(answer.done() for answer in answers)

        self._expect(answered, name, time, firm=firm)
        return next(answer for answer in answers if answer.done()).result()

    def _act(
        self,
        server: Any,
        name: str,
        goal: Any,
        tell: Callable[[Any], None] = lambda _: None,
        silence: float = PATIENCE,
    ) -> Any:
        """The result, however long it takes while feedback comes. An exception cancels it."""
        self._expect(server.server_is_ready, name)
        self.clock.check()
        news: list[Any] = []
        sent = answer = None
        try:
            sent = server.send_goal_async(goal, lambda message: news.append(message.feedback))
            self._expect(sent.done, name)
            answer = sent.result().get_result_async()
            while not answer.done():
                if not self.clock.wait(lambda: news or answer.done(), silence):
                    raise self._silence(name, silence)
                while news:
                    tell(news.pop(0))
        except BaseException:
            if sent is not None:
                self._cancel(sent, answer)
            raise
        return answer.result()

    def _cancel(self, sent: Any, answer: Any) -> None:
        """Returns when the arm is at rest."""
        if self.clock.wait(sent.done, _TIME_TO_CANCEL, firm=True):
            sent.result().cancel_goal_async()
            ended = sent.result().get_result_async() if answer is None else answer
            self.clock.wait(ended.done, _TIME_TO_CANCEL, firm=True)
