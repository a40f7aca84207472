"""The `vision` node: from the camera's topics to parts and grasps. It commands nothing."""

import os
import sys
import threading
import time
from typing import Any

import cv2
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from hrc_cell.errors import CancelledError, HrcError, InputError, NoAnswerError
from hrc_cell.files import home_expanded
from hrc_cell.nodes import convert
from hrc_cell.nodes.picture_input import PictureInput
from hrc_cell.nodes.runtime import RELIABLE, CellNode, run_node, side_node
from hrc_cell.nodes.sightings import LOOK
from hrc_cell.nodes.vision_output import VisionOutput
from hrc_cell.robot.frames import Array
from hrc_cell.srv import Look
from hrc_cell.vision.images import Picture
from hrc_cell.vision.looking import Looker, vision_of
from hrc_cell.vision.viewpoint import Viewpoint

_NICENESS, _MOST_REQUESTS = 5, 8
_USUAL_WAIT, _LONGEST_WAIT, _WAIT_FOR_JOINTS = 5.0, 60.0, 1.0
_POLL, _IDLE = 0.01, 0.25
_JOINTS = QoSProfile(depth=300, reliability=ReliabilityPolicy.BEST_EFFORT)


class VisionNode(CellNode):
    """Without a model that it can load, it stays up and says so."""

    def __init__(self) -> None:
        super().__init__("vision")
        os.nice(_NICENESS)
        cv2.setNumThreads(1)
        vision_of(self.cell)  # A cell without one is refused.
        model = self.text_parameter("model")
        self._model = home_expanded(model).absolute() if model else None
        self._looker: Looker | None = None
        self._untrained = ""
        self._learning = "" if model or not self.cell.settings.sim.part_kinds else "starting"
        self._pictures = PictureInput(self, self.cell.require_camera())
        self._viewpoint, self._output = Viewpoint(self.cell), VisionOutput(self)
        self._joints = None
        if view := self._viewpoint.view:  # No executor serves it, so it costs only at a look.
            self._listener, _ = side_node(self, f"_{self.get_name()}_listener")
            topic = self.resolve_topic_name(view.joint_topic)
            self._joints = self._listener.create_subscription(
                JointState, topic, lambda _: None, _JOINTS
            )
        self._working, self._locating = threading.RLock(), threading.Lock()
        self._requests, self._problem = 0, ""
        self._figures: dict[str, object] = {"looks": 0}
        self._looks = 0
        self.create_service(Look, LOOK, self._serve, callback_group=ReentrantCallbackGroup())
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self.create_timer(1.0, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.start_thread(self._stream)

    async def _serve(self, request: Any, answer: Any) -> Any:
        if not 0 <= request.timeout <= _LONGEST_WAIT:
            answer.status, answer.message = answer.INVALID, f"give 0 to {_LONGEST_WAIT:g} s to wait"
        elif self._requests >= _MOST_REQUESTS:
            answer.status, answer.message = answer.FAILED, "too many looks are waiting. Ask again"
        else:
            self._requests += 1
            await self.in_thread(lambda: self._answer(request.timeout or _USUAL_WAIT, answer))
            self._requests -= 1
        return answer

    def _answer(self, timeout: float, answer: Any) -> None:
        try:
            looker = self._loaded()
        except InputError as error:
            answer.status, answer.message = answer.INVALID, str(error)
            return
        try:
            answer.found, answer.annotated = self._look(looker, timeout)
        except HrcError as error:
            answer.status, answer.message = answer.FAILED, self._note(error)

    def _stream(self) -> None:
        """Look for as long as somebody subscribes. What cannot be seen is not published."""
        try:
            self._learn()
            self._loaded()
        except HrcError as error:
            self._note(error)
        while not self.ending.wait(_IDLE):
            if self._looker and self._output.wanted:
                with self._pictures.listening():
                    while self._output.wanted and not self.ending.is_set():
                        due = time.monotonic() + 1 / vision_of(self.cell).rate
                        try:
                            self._look(self._looker, _USUAL_WAIT)
                        except HrcError as error:
                            self._note(error)
                        self.ending.wait(due - time.monotonic())

    def _learn(self) -> None:
        """A simulated cell that names no model gets one from renders of its parts."""

        def progress(stage: str, fraction: float) -> None:
            if self.ending.is_set():
                raise CancelledError("the node is ending")
            if not self._learning.startswith(stage.lower()):
                self.get_logger().info(f"Training a detector for the simulated parts: {stage}")
            self._learning = f"{stage.lower()}, {fraction:.0%}"

        try:
            if self._learning:
                from hrc_cell.sim import studio

                if studio.learns_its_parts(self.cell):
                    self._model = studio.trained_model(self.cell, progress, threads=1)
                    self.get_logger().info(f"The simulated parts' detector is {self._model}")
        except HrcError as error:
            self._untrained = f"the detector could not be trained: {error}"
        finally:
            self._learning = ""

    def _loaded(self) -> Looker:
        self._wait(lambda: self._learning != "starting", _USUAL_WAIT)
        if self._learning:
            raise InputError(
                f"the detector is being trained ({self._learning}), once only. Wait for it"
            )
        if self._untrained:
            raise InputError(self._untrained)
        with self._working:
            if self._looker is None:
                self._looker, self._problem = Looker(self.cell, self._model), ""
                for label in self._looker.unused_sizes:
                    self.get_logger().warning(f"'vision.parts': the model has no class '{label}'")
            return self._looker

    def _look(self, looker: Looker, timeout: float) -> tuple[Any, Any]:
        picture, pose = self._still_picture(timeout)
        with self._working:
            began = time.monotonic()
            boxes = looker.boxes(picture)
            detected = time.monotonic()
            survey = looker.surveyor.survey(picture, boxes, pose)
            self._looks, self._problem = self._looks + 1, ""
            self._figures = {
                "looks": self._looks,
                "parts": len(survey.found),
                "detect_ms": round(1e3 * (detected - began)),
                "grasps_ms": round(1e3 * (time.monotonic() - detected)),
            }
            return self._output.publish(looker, picture, pose, survey)

    def _still_picture(self, timeout: float) -> tuple[Picture, Array]:
        deadline = time.monotonic() + timeout
        with self._pictures.listening():
            picture = self._pictures.take(timeout, wait=self._wait)
            while True:
                try:
                    return picture, self._pose_at(picture.stamp)
                except NoAnswerError as error:
                    left, after = deadline - time.monotonic(), picture.stamp
                    self._wait(lambda: self._pictures.newest(after), left)  # noqa: B023
                    if left <= 0 or not (newer := self._pictures.newest(after)):
                        raise NoAnswerError(
                            f"no picture to use in {timeout:g} s: {error}"
                        ) from None
                    picture = newer

    def _pose_at(self, stamp: float) -> Array:
        def heard() -> bool:
            if (joints := self._joints) is not None:
                with joints.handle:
                    while taken := joints.handle.take_message(JointState, False):
                        state = taken[0]
                        positions = dict(zip(state.name, state.position, strict=False))
                        self._viewpoint.add(convert.seconds(state.header.stamp), positions)
            return self._viewpoint.knows(stamp)

        with self._locating:
            self._wait(heard, _WAIT_FOR_JOINTS)
            return self._viewpoint.at(stamp)

    def _wait(self, condition: Any, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while not (holds := bool(condition())) and time.monotonic() < deadline:
            if self.ending.wait(_POLL):
                break
        return holds

    def _note(self, error: HrcError) -> str:
        if not (self._problem or self.ending.is_set()):
            self.get_logger().warning(str(error))
        self._problem = str(error)
        return str(error)

    def _report(self) -> None:
        level = DiagnosticStatus.ERROR if self._problem else DiagnosticStatus.OK
        text = self._problem or ("ready" if self._looker else self._learning or "loading the model")
        name, at = f"{self.get_fully_qualified_name()}: looks", convert.stamp(self.now())
        self._diagnostics.publish(convert.diagnostics(at, name, level, text, self._figures))


def main() -> int:
    """Run the node."""
    return run_node(VisionNode)


if __name__ == "__main__":
    sys.exit(main())
