"""The `wire_loop` node: the `wire/play` action, from a photo to a pass of the ring."""

import array
import sys
import threading
import time
from typing import Any

import cv2
import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState
from std_msgs.msg import Bool

from hrc_cell import wire
from hrc_cell.action import PlayWire
from hrc_cell.cell.scene import BOARD, WORLD
from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.msg import Heartbeat, SafetyState, StepLog
from hrc_cell.nodes import convert
from hrc_cell.nodes.action_client import ActionClient
from hrc_cell.nodes.goal_server import serve_goals
from hrc_cell.nodes.missed_stops import latch_of
from hrc_cell.nodes.permit_relay import HEARTBEAT_TOPIC
from hrc_cell.nodes.picture_output import camera_info
from hrc_cell.nodes.runtime import LATCHED, LATEST, CellNode, run_node
from hrc_cell.nodes.waiting import Sampler, is_done, result_of
from hrc_cell.vision import optics
from hrc_cell.wire.arm_motion import ArmMotion, Move
from hrc_cell.wire.log import COLUMNS, Planning

Array = NDArray[np.float64]
_TIMEOUT = 10.0
_POLL = 0.02
_SETTLING_TIME = 0.2
"""s between the end of a move and the photo."""
_CAMERA_DELAY = 0.15
"""s that a picture may be on its way."""
_PATH_POINTS = 1000
_CHANNELS = {"rgb8": [0, 1, 2], "bgr8": [2, 1, 0], "mono8": [0]}


class WireLoop(CellNode):
    """One game at a time."""

    def __init__(self) -> None:
        super().__init__("wire_loop")
        self.refuse_what_a_real_arm_does()
        self._motion = ArmMotion(self.cell)
        self._playing = threading.Lock()
        self._ended_by = ""
        """What has ended the present game."""
        self._barred_by = "nothing has been heard on safety/state"
        self._latch = (0, 0)
        """The servo's, when the present game began."""
        self._safety_heard = threading.Event()
        self._sampler = Sampler(self)
        self._path = self.create_publisher(Path, "wire/path", LATCHED)
        self._photo = self.create_publisher(CompressedImage, "wire/photo/compressed", LATCHED)
        self._log, self._plans = self.create_publisher(StepLog, "wire/steps", LATCHED), 0
        self.create_subscription(Bool, "wire/touch", self._on_touch, LATEST)
        self.create_subscription(SafetyState, "safety/state", self._on_safety, LATCHED)
        self._action = f"{self._motion.limb.name}/follow_joint_trajectory"
        self._arm = ActionClient(self, FollowJointTrajectory, self._action)
        self._server = serve_goals(self, PlayWire, "wire/play", self._answer)
        self.start_thread(wire.warm_up)

    def _on_touch(self, touch: Bool) -> None:
        if touch.data:
            self._ended_by = self._ended_by or "the ring touched the wire"

    def _on_safety(self, safety: SafetyState) -> None:
        """A latch ends a game even between two moves, or a reset would set the arm going."""
        discards = safety.state in (SafetyState.LATCHED, SafetyState.HAND_GUIDING)
        self._barred_by = safety.reason if discards else ""
        self._ended_by = self._ended_by or self._barred_by
        self._safety_heard.set()

    def _answer(self, handle: Any) -> Any:
        result = PlayWire.Result()
        if not self._playing.acquire(blocking=False):
            result.status, result.message = result.REFUSED, "A game is under way. Cancel it first."
            return result
        try:
            self._safety_heard.wait(_TIMEOUT)
            self._ended_by = self._barred_by
            self._play(handle, result)
        except HrcError as error:
            result.status, result.message = error.exit_status, str(error)
        finally:
            self._playing.release()
        return result

    def _play(self, handle: Any, result: Any) -> None:
        self._latch = self._servos_latch()
        goal, joints = handle.request, self._joints()
        self._motion.refuse_if_on_wire(joints)
        if goal.photo.data:
            file, scale = bytes(goal.photo.data), goal.mm_per_px / 1e3
        else:
            picture, scale = self._take_photo(handle)
            file = _png(picture)
        photo = wire.decode_photo(file, "the photo")
        self._report(handle, "tracing the wire", 0.0)
        self._publish_photo(photo)
        game = Planning(file, scale, goal.seed, goal.ends_at_border, joints.tolist())
        if (board := self.cell.settings.wire) and board.speed != self._motion.board.speed:
            game.speed = board.speed
        try:
            self._plan(handle, photo, game)
        except (InputError, RefusedError) as error:
            game.refusal = error
            raise
        finally:
            if game.moves or game.refusal:  # A plan that was interrupted has decided nothing.
                self._publish_step(game)
        result.min_clearance = game.min_clearance
        result.duration = max(float(move.waypoints.times[-1]) for move in game.moves[1:])
        if not goal.preview_only:
            for move in game.moves:
                self._move(handle, move)

    def _plan(self, handle: Any, photo: NDArray[Any], game: Planning) -> None:
        game.plan = plan = self._motion.plan(
            photo,
            game.scale,
            seed=game.seed,
            ends_at_border=game.ends_at_border,
            progress=lambda stage, fraction: self._report(handle, stage.lower(), fraction),
            speed=game.speed,
        )
        self._report(handle, "checking the arm's motion", 0.0)
        poses = self._motion.ring_poses(plan.poses)
        self._publish_path(plan.times, poses)
        game.joints = (joints := self._joints()).tolist()
        game.moves = self._motion.along(joints, plan.times, poses)

    def _take_photo(self, handle: Any) -> tuple[NDArray[np.uint8], float]:
        if handle.request.preview_only:
            raise InputError("A preview moves nothing, so it needs a photo in the goal.")
        if self.cell.limb_with("camera") is not self._motion.limb:
            raise InputError("The ring's tool has no camera. Give it one, or send a photo.")
        camera = self.cell.require_camera()
        if camera.intrinsics:
            info = camera_info(optics.from_lens(camera.intrinsics))
        else:
            info = self._sampler.next(CameraInfo, camera.topics.info, _TIMEOUT)
        matrix, distortion = np.reshape(info.k, (3, 3)), np.array(info.d)
        if not (np.isfinite([*info.k, *info.d]).all() and matrix[0, 0] > 0 and matrix[1, 1] > 0):
            raise InputError(f"{camera.topics.info} has no valid intrinsics. Calibrate the camera.")
        self._move(handle, self._motion.to_photo(self._joints(), matrix, (info.width, info.height)))
        self._report(handle, "taking the photo", 0.0)
        self.ending.wait(_SETTLING_TIME)
        stamps: list[float] = []

        def is_late_enough(image: Image) -> bool:
            """By the camera's own clock, which may be another host's."""
            stamps.append(convert.seconds(image.header.stamp))
            return stamps[-1] > min(stamps) + _CAMERA_DELAY

        image = self._sampler.next(Image, camera.topics.colour, _TIMEOUT, is_late_enough)
        return self._motion.rectify(self._joints(), _pixels(image, info), matrix, distortion)

    def _joints(self) -> Array:
        names = self.cell.robot.joints
        state = self._sampler.next(
            JointState,
            self.cell.joint_topic,
            _TIMEOUT,
            lambda m: set(names) <= set(m.name) and len(m.position) == len(m.name),
        )
        return np.array([state.position[state.name.index(name)] for name in names])

    def _servos_latch(self) -> tuple[int, int]:
        topic = HEARTBEAT_TOPIC.format(arm=self.cell.arm.name)
        return latch_of(self._sampler.next(Heartbeat, topic, _TIMEOUT))

    def _interruption(self, handle: Any) -> str:
        if self.ending.is_set():
            return "wire_loop is shutting down"
        if self._ended_by and not handle.request.preview_only:
            return self._ended_by
        return "the game was cancelled" if handle.is_cancel_requested else ""

    def _report(self, handle: Any, stage: str, fraction: float) -> None:
        if reason := self._interruption(handle):
            raise HrcError(f"Stopped before {stage}: {reason}.")
        handle.publish_feedback(PlayWire.Feedback(stage=stage, fraction=float(fraction)))

    def _move(self, handle: Any, move: Move) -> None:
        """Play one stage to its end, however long a safety pause lasts."""
        goal = FollowJointTrajectory.Goal(trajectory=convert.joint_trajectory(move.waypoints))
        heard = time.monotonic()

        def on_feedback(message: Any) -> None:
            nonlocal heard
            heard = time.monotonic()
            done = (
                convert.seconds(message.feedback.desired.time_from_start) / move.waypoints.times[-1]
            )
            if handle.is_active:
                handle.publish_feedback(
                    PlayWire.Feedback(stage=move.stage, fraction=min(float(done), 1.0))
                )

        if not self._arm.wait_for_server(_TIMEOUT):
            raise HrcError(f"There is no {self._action}. Is the controller running?")
        if self._servos_latch() != self._latch:
            self._ended_by = self._ended_by or "the cell has been stopped since the game began"
        self._report(handle, move.stage, 0.0)
        sent = result_of(self._arm.send_goal_async(goal, on_feedback), _TIMEOUT, self._action)
        answer, reason = sent.get_result_async(), ""
        while not is_done(answer, _POLL):
            if not reason and (reason := self._interruption(handle)):
                sent.cancel_goal_async()
            if time.monotonic() - heard > (1.0 if self.ending.is_set() else _TIMEOUT):
                sent.cancel_goal_async()
                raise HrcError(f"Stopped while {move.stage}: the controller went silent.")
        if answer.result().status != GoalStatus.STATUS_SUCCEEDED:
            reason = reason or answer.result().result.error_string
        if reason := reason or self._interruption(handle):
            raise HrcError(f"Stopped while {move.stage}: {reason}.")

    def _publish_step(self, game: Planning) -> None:
        step, self._plans = self._plans, self._plans + 1
        row, events = game.row(step, time.monotonic()), [game.consumed(step), *game.given(step)]
        at = self.get_clock().now().to_msg()
        self._log.publish(convert.step_log(at, COLUMNS, np.array([row]), events))

    def _publish_photo(self, photo: NDArray[Any]) -> None:
        shrink = min(1.0, 1600 / max(photo.shape[:2]))
        small = cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        message = CompressedImage(format="png", data=array.array("B", _png(small)))
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), BOARD
        self._photo.publish(message)

    def _publish_path(self, times: Array, world_T_tcp: Array) -> None:
        path = Path()
        path.header.stamp, path.header.frame_id = self.get_clock().now().to_msg(), WORLD
        for index in (
            np.linspace(0, len(times) - 1, min(len(times), _PATH_POINTS)).round().astype(int)
        ):
            path.poses.append(
                PoseStamped(header=path.header, pose=convert.pose(world_T_tcp[index]))
            )
        self._path.publish(path)


def _png(photo: NDArray[Any]) -> bytes:
    return cv2.imencode(".png", photo[..., ::-1] if photo.ndim == 3 else photo)[1].tobytes()


def _pixels(image: Image, info: CameraInfo) -> NDArray[np.uint8]:
    if (channels := _CHANNELS.get(image.encoding)) is None:
        raise InputError(
            f"The camera sends {image.encoding!r}. Set it to {' or '.join(_CHANNELS)}."
        )
    row = image.width * len(channels)
    whole = len(image.data) == image.height * image.step and image.step >= row
    if not whole or (image.width, image.height) != (info.width, info.height):
        raise InputError("The camera's image does not have the size that it and camera_info state.")
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)[:, :row]
    return np.ascontiguousarray(
        rows.reshape(image.height, image.width, -1)[..., channels].squeeze()
    )


def main() -> int:
    """Run the node."""
    return run_node(WireLoop)


if __name__ == "__main__":
    sys.exit(main())
