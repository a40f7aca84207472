"""A RealSense through pyrealsense2. Never import that beside rclpy: both hold a Fast DDS."""

import json
import time
from contextlib import suppress
from typing import Any

import numpy as np

from hrc_cell.cell.cameras import Camera
from hrc_cell.drivers.cameras.base import FROZEN, WAKING, require_recording
from hrc_cell.errors import HrcError
from hrc_cell.vision.images import Intrinsics, Picture

_SETTINGS = json.dumps({"dds": False})
"""Whatever the user's own configuration says, the library looks for no camera on the network."""
_RATES = (30, 15, 6)
_EXPOSING = 0.7
"""s that the automatic exposure is given."""
_APART = 0.05
"""s between colour and depth. The library repeats the last frame of a stream that has stalled."""
_OLDEST, _IN_TRANSIT = 2.0, 0.1
_CHANNELS = {"rgb8": [0, 1, 2], "rgba8": [0, 1, 2], "bgr8": [2, 1, 0], "bgra8": [2, 1, 0]}


def _library() -> Any:
    try:
        import pyrealsense2
    except ImportError as error:
        fix = "the extra, hrc_cell[realsense]"
        fix = "the system package libusb-1.0-0" if "libusb" in str(error) else fix
        raise HrcError(f"pyrealsense2 does not load ({error}). Install {fix}") from error
    return pyrealsense2


def choose(serials: list[str], wanted: str) -> str:
    """Among several cameras, none is taken for granted."""
    if not serials:
        raise HrcError("no RealSense is plugged in. Check its cable, and its udev rules")
    if wanted in serials or (not wanted and len(serials) == 1):
        return wanted or serials[0]
    problem = f"no RealSense has the serial number {wanted}" if wanted else "there are several"
    raise HrcError(f"{problem}. Set the camera's 'serial' to {' or '.join(map(repr, serials))}")


def taken_at(stamp: float, *, of_exposure: bool) -> float:
    """From a frame's time on the wall clock, which is either its exposure's or its arrival's."""
    age = time.time() - stamp
    if not -0.01 <= age <= _OLDEST:  # The camera's own clock, or the wall clock has been set.
        age, of_exposure = 0.0, False
    return time.monotonic() - max(age, 0.0) - (0.0 if of_exposure else _IN_TRANSIT)


class RealSense:
    """Colour, and depth that is aligned to it. A recording plays in a loop."""

    def __init__(self, camera: Camera) -> None:
        self._rs = rs = _library()
        self._camera, self._last, self._patience = camera, [-1.0, -1.0], WAKING
        try:
            self._context = rs.context(_SETTINGS)
            self._pipeline, self._align = rs.pipeline(self._context), rs.align(rs.stream.color)
            device = self._pipeline.start(self._configuration()).get_device()
        except RuntimeError as error:
            fix = "Is another program using it?"
            if camera.recording:
                fix = f"Is {camera.recording} a RealSense's, with the streams that are asked for?"
            raise HrcError(f"the RealSense does not start: {error}. {fix}") from error
        facts = (rs.camera_info.name, rs.camera_info.serial_number)
        self.name = " ".join(device.get_info(f) for f in facts if device.supports(f)) or "RealSense"
        self._exposed = time.monotonic() + (0.0 if camera.recording else _EXPOSING)

    def read(self) -> Picture:
        """Of the newest frames."""
        time.sleep(max(self._exposed - time.monotonic(), 0.0))
        try:
            self._pipeline.poll_for_frames()
            deadline = time.monotonic() + self._patience
            while time.monotonic() < deadline:
                came, frames = self._pipeline.try_wait_for_frames(200)
                if came and (taken := self._taken(frames)) is not None:
                    self._patience = FROZEN
                    return self._picture(frames, taken)
        except RuntimeError as error:
            raise HrcError(f"{self.name} has failed: {error}. Check its cable") from error
        raise HrcError(f"{self.name} sends no new frames. Check its cable, and use a USB 3 port")

    def close(self) -> None:
        """Stop its streams."""
        with suppress(RuntimeError):
            self._pipeline.stop()

    def _configuration(self) -> Any:
        rs, camera = self._rs, self._camera
        if camera.recording:
            config = rs.config()
            config.enable_device_from_file(require_recording(camera.recording), True)
            for stream in (rs.stream.color, rs.stream.depth)[: 1 + camera.depth]:
                config.enable_stream(stream)
            return config
        devices = self._context.query_devices()  # With none, starting would block for 15 s.
        serial = choose([d.get_info(rs.camera_info.serial_number) for d in devices], camera.serial)
        size = camera.width, camera.height
        for rate in _RATES:
            for depth_size in (size, (0, 0)):  # Zeros stand for any.
                config = rs.config()
                config.enable_device(serial)
                config.enable_stream(rs.stream.color, *size, rs.format.rgb8, rate)
                if camera.depth:
                    config.enable_stream(rs.stream.depth, *depth_size, rs.format.z16, rate)
                if config.can_resolve(rs.pipeline_wrapper(self._pipeline)):
                    return config
        raise HrcError(
            f"the RealSense {serial} offers no {size[0]} x {size[1]}. Set the camera's 'width' and "
            "'height' to 640 and 480, or use a USB 3 port"
        )

    def _taken(self, frames: Any) -> float | None:
        """None unless the frames are all there, new, and of one moment."""
        parts = [frames.get_color_frame(), frames.get_depth_frame()][: 1 + self._camera.depth]
        if not all(parts):
            return None
        if self._camera.recording:
            return time.monotonic()
        stamps = [part.get_timestamp() / 1e3 for part in parts]
        stale = any(new == old for new, old in zip(stamps, self._last, strict=False))
        if stale or max(stamps) - min(stamps) > _APART:
            return None
        self._last, domain = stamps, parts[0].get_frame_timestamp_domain()
        return taken_at(min(stamps), of_exposure=domain == self._rs.timestamp_domain.global_time)

    def _picture(self, frames: Any, taken: float) -> Picture:
        colour, depth = frames.get_color_frame(), None
        if (layout := colour.profile.format().name) not in _CHANNELS:
            raise HrcError(f"the colour of {self.name} is {layout}. Record it as rgb8")
        if self._camera.depth:
            unit = frames.get_depth_frame().get_units()
            raw = np.asarray(self._align.process(frames).get_depth_frame().get_data())
            depth = np.where((raw > 0) & (raw < 2**16 - 1), raw * unit, np.nan).astype(np.float32)
        rgb = np.ascontiguousarray(np.asarray(colour.get_data())[..., _CHANNELS[layout]])
        return Picture(rgb, depth, _intrinsics(colour.profile.as_video_stream_profile()), taken)


def _intrinsics(profile: Any) -> Intrinsics:
    """The library projects its three kinds of Brown-Conrady lens all but alike, and as OpenCV."""
    lens = profile.get_intrinsics()
    if any(lens.coeffs) and "brown_conrady" not in lens.model.name:
        return Intrinsics(lens.width, lens.height, np.zeros((3, 3)))
    matrix = np.array([[lens.fx, 0, lens.ppx], [0, lens.fy, lens.ppy], [0, 0, 1.0]])
    return Intrinsics(lens.width, lens.height, matrix, np.array(lens.coeffs, float))
