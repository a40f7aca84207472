"""Checked pictures from the camera's topics, for any node."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from hrc_cell.cell.cameras import Camera
from hrc_cell.errors import InputError, NoAnswerError
from hrc_cell.nodes import convert
from hrc_cell.nodes.transport import widen_receive_buffers
from hrc_cell.vision.decoding import RawImage, RawInfo
from hrc_cell.vision.images import Picture
from hrc_cell.vision.pairing import Pairing, streams_of

Wait = Callable[[Callable[[], object], float], bool]
"""Waits for a condition, for at most a time, and says whether it holds."""
_TENDING, _POLL, _QUEUE = 0.2, 0.005, 2


def _poll(condition: Callable[[], object], timeout: float) -> bool:
    deadline = time.monotonic() + timeout
    while not (holds := bool(condition())) and time.monotonic() < deadline:
        time.sleep(_POLL)
    return holds


class PictureInput:
    """It subscribes only while somebody listens, because pictures cost their sender time.

    Any thread may call it, but the one that spins the node must not wait in `take`.
    """

    def __init__(
        self,
        node: Any,
        camera: Camera,
        *,
        needs_intrinsics: bool = True,
        quiet: bool = False,
    ) -> None:
        """Each silence is logged once, unless it is `quiet`."""
        self._node, self._camera, self._needs_intrinsics = node, camera, needs_intrinsics
        self._quiet, self._warned = quiet, False
        self.topics = {s: str(node.resolve_topic_name(t)) for s, t in streams_of(camera).items()}
        self._lock, self._listeners = threading.RLock(), 0
        self._pairing: Pairing | None = None
        self._subscriptions: dict[str, tuple[Any, Any]] = {}
        self._wake = node.create_guard_condition(self._tend)
        node.create_timer(_TENDING, self._tend, clock=Clock(clock_type=ClockType.STEADY_TIME))
        widen_receive_buffers()

    def take(self, timeout: float = 5.0, after: float | None = None, wait: Wait = _poll) -> Picture:
        """The first picture that was taken after that ROS time, or else after this call began.

        Raises:
            InputError: the camera sends something wrong.
            NoAnswerError: it sends nothing, or nothing new.
        """
        since = self._ros_time() if after is None else after
        with self.listening():
            wait(lambda: self.newest(since), timeout)
            if picture := self.newest(since):
                return picture
            reason = self.problem()
            if not reason and self.newest():
                reason = (
                    f"those on {self.topics['colour']} are {self.delay:.2f} s old when they come. "
                    "If its driver runs on another computer, synchronise the clocks"
                )
            reason = reason or f"nothing whole has come on {', '.join(self.topics.values())}"
        raise NoAnswerError(f"no new picture in {timeout:g} s: {reason}")

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Be subscribed meanwhile."""
        with self._lock:
            self._listeners += 1
            self._pairing = self._pairing or Pairing(
                self._camera, self.topics, time.monotonic(), needs_intrinsics=self._needs_intrinsics
            )
        self._wake.trigger()
        try:
            yield
        finally:
            with self._lock:
                self._listeners -= 1

    def newest(self, after: float = 0.0) -> Picture | None:
        """While listening: the last, if it was taken after that. `InputError` if it is wrong."""
        with self._lock:
            picture = self._pairing.newest() if self._pairing else None
        return picture if picture and picture.stamp > after else None

    def problem(self) -> str:
        """While listening: why there are no good pictures, or else an empty string."""
        with self._lock:
            if self._pairing and (holdup := self._pairing.holdup(time.monotonic())):
                return holdup
        try:
            self.newest()
        except InputError as error:
            return str(error)
        return ""

    @property
    def delay(self) -> float:
        """How old the last picture was when it came, in s."""
        return pairing.delay if (pairing := self._pairing) else 0.0

    def _ros_time(self) -> float:
        return float(self._node.get_clock().now().nanoseconds / 1e9)

    def _tend(self) -> None:
        """Subscriptions come and go in the thread that spins, which cannot then be using them."""
        with self._lock:
            self._pairing = self._pairing if self._listeners else None
            wanted = self._pairing is not None
            holdup = self._pairing.holdup(time.monotonic()) if self._pairing else ""
        for stream, topic in self.topics.items():
            reliability = self._reliability(topic) if wanted else None
            had, subscription = self._subscriptions.get(stream, (None, None))
            if had != reliability:
                if subscription:
                    self._node.destroy_subscription(subscription)
                subscription = self._subscribe(stream, reliability) if wanted else None
                self._subscriptions[stream] = reliability, subscription
        if holdup and not (self._warned or self._quiet):
            self._node.get_logger().warning(holdup)
        self._warned = bool(holdup)

    def _reliability(self, topic: str) -> Any:
        """An image is many datagrams, so have a lost one sent again wherever its sender can."""
        offered = [
            e.qos_profile.reliability for e in self._node.get_publishers_info_by_topic(topic)
        ]
        lossy = ReliabilityPolicy.BEST_EFFORT
        return lossy if lossy in offered or not offered else ReliabilityPolicy.RELIABLE

    def _subscribe(self, stream: str, reliability: Any) -> Any:
        return self._node.create_subscription(
            CameraInfo if stream == "info" else Image,
            getattr(self._camera.topics, stream),
            partial(self._hear, stream),
            QoSProfile(depth=_QUEUE * (5 if stream == "info" else 1), reliability=reliability),
        )

    def _hear(self, stream: str, message: Any) -> None:
        raw = (_raw_info if stream == "info" else raw_image)(self.topics[stream], message)
        with self._lock:
            if self._pairing:
                self._pairing.add(stream, raw, time.monotonic(), self._ros_time())


def _common(topic: str, m: Any) -> tuple[str, float, str, int, int]:
    return topic, convert.seconds(m.header.stamp), m.header.frame_id, m.width, m.height


def raw_image(topic: str, m: Any) -> RawImage:
    """A sensor_msgs/Image as it came, unchecked."""
    return RawImage(
        *_common(topic, m), m.encoding, bool(m.is_bigendian), m.step, memoryview(m.data)
    )


def _raw_info(topic: str, m: Any) -> RawInfo:
    whole = (m.roi.width, m.roi.height) in ((0, 0), (m.width, m.height))
    cropped = max(m.binning_x, m.binning_y) > 1 or not whole
    return RawInfo(*_common(topic, m), list(m.k), list(m.d), m.distortion_model, cropped)
