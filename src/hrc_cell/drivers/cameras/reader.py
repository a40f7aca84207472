"""The camera's own process, which has no rclpy. It opens a lost camera again and again."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace

from hrc_cell import processes
from hrc_cell.cell.cameras import Camera
from hrc_cell.drivers.cameras.base import Source
from hrc_cell.errors import HrcError
from hrc_cell.vision import handover, optics
from hrc_cell.vision.images import Picture

_RETRY = 1.0


def open_source(camera: Camera) -> Source:
    """Raises `HrcError` if the camera is not there."""
    if camera.source == "realsense":
        from hrc_cell.drivers.cameras.realsense import RealSense

        return RealSense(camera)
    from hrc_cell.drivers.cameras.usb import UsbCamera, Video

    return Video(camera.recording) if camera.recording else UsbCamera(camera)


def news_of(
    camera: Camera, opener: Callable[[Camera], Source] = open_source
) -> Iterator[tuple[str, Picture] | str]:
    """For ever: the device's name with a picture, at the camera's `rate`, or else a fault."""
    while True:
        try:
            source = opener(camera)
        except HrcError as error:
            yield str(error)
        else:
            with closing(source):
                try:
                    while True:
                        due = time.monotonic() + 1 / camera.rate
                        yield source.name, _calibrated(source.read(), camera)
                        time.sleep(max(due - time.monotonic(), 0.0))
                except HrcError as error:
                    yield str(error)  # Before closing, which can hang.
        time.sleep(_RETRY)


def _calibrated(picture: Picture, camera: Camera) -> Picture:
    if (lens := camera.intrinsics) is None:
        return picture
    if (size := picture.rgb.shape[1::-1]) != (lens.width, lens.height):
        raise HrcError(
            f"the pictures have {size[0]} x {size[1]} pixels, and the camera's 'intrinsics' are "
            f"for {lens.width} x {lens.height}. Calibrate it at this size"
        )
    return replace(picture, intrinsics=optics.from_lens(lens))


def run(camera: Camera, node: socket.socket) -> None:
    """Each piece of news waits for the node's receipt, so that pictures never pile up."""
    node.setblocking(True)
    with suppress(ConnectionError):
        for news in news_of(camera):
            handover.send(node, news)
            if not node.recv(1):
                return


if __name__ == "__main__":
    processes.serve_parent(run)
