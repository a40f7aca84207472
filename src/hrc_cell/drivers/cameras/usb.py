"""A USB camera through OpenCV, or a video in its place. Neither knows its intrinsics."""

import time
from pathlib import Path

import cv2
import numpy as np

from hrc_cell.cell.cameras import Camera
from hrc_cell.drivers.cameras.base import FROZEN, require_recording
from hrc_cell.errors import HrcError
from hrc_cell.vision.images import Intrinsics, Picture, Rgb

_BUFFERS = 4
"""Frames that may wait in the kernel, however old they are."""
_OLDEST, _IN_TRANSIT = 3600.0, 0.15


def _picture(bgr: Rgb, taken: float) -> Picture:
    unknown = Intrinsics(bgr.shape[1], bgr.shape[0], np.zeros((3, 3)))
    return Picture(np.ascontiguousarray(bgr[..., ::-1]), None, unknown, taken)


class UsbCamera:
    """Through Video4Linux."""

    def __init__(self, camera: Camera) -> None:
        self.name, self._size = camera.device, (camera.width, camera.height)
        if not Path(camera.device).exists():
            raise HrcError(f"there is no {self.name}. Plug the camera in, or check its 'device'")
        self._capture = cv2.VideoCapture(camera.device, cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise HrcError(
                f"{self.name} does not open as a camera. Is another program using it, and are you "
                "in the group 'video'?"
            )
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.width)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.height)
        self._last: Rgb | None = None

    def read(self) -> Picture:
        """A sensor has noise, so the very same image again is not a new one."""
        bgr, taken = self._fresh()
        deadline = time.monotonic() + FROZEN
        while self._last is not None and np.array_equal(bgr, self._last):
            if time.monotonic() > deadline:
                raise HrcError(f"{self.name} repeats one image. Uncover it, or plug it in again")
            bgr, taken = self._fresh()
        if bgr.shape[1::-1] != self._size:
            raise HrcError(
                f"{self.name} gives {bgr.shape[1]} x {bgr.shape[0]}, and not the camera's 'width' "
                f"and 'height' of {self._size[0]} x {self._size[1]}. Set them to a size that it has"
            )
        self._last = bgr
        return _picture(bgr, taken)

    def close(self) -> None:
        """Release the device."""
        self._capture.release()

    def _fresh(self) -> tuple[Rgb, float]:
        """The kernel stamps each frame. Where it does not, all that may have waited are dropped."""
        began = time.monotonic()
        for _ in range(_BUFFERS + 1):
            if not self._capture.grab():
                raise self._silence()
            taken, now = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3, time.monotonic()
            if not (taken > 0 and 0 <= now - taken <= _OLDEST):
                taken = began - _IN_TRANSIT
            elif taken >= began:
                break
        came, bgr = self._capture.retrieve()
        if not came:
            raise self._silence()
        return np.asarray(bgr, np.uint8), taken

    def _silence(self) -> HrcError:
        return HrcError(f"{self.name} sends no frames. Check its cable")


class Video:
    """One frame for each `read`, in a loop."""

    def __init__(self, path: Path) -> None:
        self.name = require_recording(path)
        self._capture = cv2.VideoCapture(self.name)

    def read(self) -> Picture:
        """It counts as taken now."""
        came, bgr = self._capture.read()
        if not came:
            self._capture.open(self.name)
            came, bgr = self._capture.read()
        if not came:
            raise HrcError(f"{self.name} is no video that OpenCV reads. Convert it to MJPEG")
        return _picture(np.asarray(bgr, np.uint8), time.monotonic())

    def close(self) -> None:
        """Release the file."""
        self._capture.release()
