"""Publishes pictures on the camera's topics."""

import array
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from hrc_cell.cell.cameras import Camera
from hrc_cell.cell.scene import CAMERA
from hrc_cell.nodes import convert
from hrc_cell.nodes.runtime import RELIABLE
from hrc_cell.vision.images import Intrinsics, Picture

_IMAGES = QoSProfile(depth=2)
_MOST_MM = np.iinfo(np.uint16).max - 1


def camera_info(lens: Intrinsics) -> Any:
    """With no header."""
    info = CameraInfo(width=lens.width, height=lens.height)
    info.distortion_model = "plumb_bob" if len(lens.distortion) <= 5 else "rational_polynomial"
    info.d, info.k = lens.distortion.tolist(), lens.matrix.ravel()
    info.r[::4] = 1.0
    info.p.reshape(3, 4)[:, :3] = lens.matrix
    return info


class PictureOutput:
    """Colour as rgb8, and depth as 16UC1 in mm with 0 for none."""

    def __init__(self, node: Any, camera: Camera, prefix: str) -> None:
        topics, self._frame = camera.topics, convert.frame_id(prefix, CAMERA)
        self._colours = node.create_publisher(Image, topics.colour, _IMAGES)
        self._depths = node.create_publisher(Image, topics.depth, _IMAGES) if camera.depth else None
        self._infos = node.create_publisher(CameraInfo, topics.info, RELIABLE)

    @property
    def wanted(self) -> bool:
        """Whether anybody subscribes to an image."""
        return any(p.get_subscription_count() for p in (self._colours, self._depths) if p)

    def publish(self, picture: Picture, stamp: float) -> None:
        """All three have that stamp."""
        self.publish_info(picture.intrinsics, stamp)
        self._colours.publish(self._image(picture.rgb, "rgb8", stamp))
        if self._depths and picture.depth is not None and self._depths.get_subscription_count():
            mm = np.rint(picture.depth * 1000)
            self._depths.publish(
                self._image(np.where(mm <= _MOST_MM, mm, 0).astype("<u2"), "16UC1", stamp)
            )

    def publish_info(self, lens: Intrinsics, stamp: float) -> None:
        """For those who only want to know the intrinsics."""
        info = camera_info(lens)
        info.header = self._header(stamp)
        self._infos.publish(info)

    def _header(self, stamp: float) -> Any:
        return Header(stamp=convert.stamp(stamp), frame_id=self._frame)

    def _image(self, pixels: NDArray[Any], encoding: str, stamp: float) -> Any:
        height, width = pixels.shape[:2]
        image = Image(header=self._header(stamp), height=height, width=width, encoding=encoding)
        image.step, image.data = pixels[0].nbytes, array.array("B", pixels.tobytes())
        return image
