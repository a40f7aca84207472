"""All that the `vision` node publishes of one look."""

import array
import itertools
import re
import time
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection3DArray

from hrc_cell.cell.scene import WORLD
from hrc_cell.msg import Sightings, StepLog
from hrc_cell.nodes import convert, sightings
from hrc_cell.nodes.runtime import LATCHED, RELIABLE
from hrc_cell.nodes.sightings import ANNOTATED, DETECTIONS, JPEG, SEGMENTED, SIGHTINGS
from hrc_cell.robot.frames import Array
from hrc_cell.vision import log
from hrc_cell.vision.grasping.drawing import segmented
from hrc_cell.vision.grasping.survey import Survey
from hrc_cell.vision.images import Picture, Rgb
from hrc_cell.vision.looking import Looker

_ONLOOKER = re.compile(r"_.*_(feed|listener)|_NODE_NAME_UNKNOWN_")
"""The nodes through which the views and the recorder subscribe."""


class VisionOutput:
    """The images are latched, so a viewer that comes late sees the last look."""

    def __init__(self, node: Any) -> None:
        self._node, self._steps = node, itertools.count()
        self._sightings = node.create_publisher(Sightings, SIGHTINGS, RELIABLE)
        self._detections = node.create_publisher(Detection3DArray, DETECTIONS, RELIABLE)
        self._log = node.create_publisher(StepLog, "vision/steps", RELIABLE)
        self._images = {
            topic: (
                node.create_publisher(Image, topic, LATCHED),
                node.create_publisher(CompressedImage, topic + JPEG, LATCHED),
            )
            for topic in (ANNOTATED, SEGMENTED)
        }

    @property
    def wanted(self) -> bool:
        """Whether anybody but the views and the recorder subscribes to the results."""
        return any(
            not _ONLOOKER.fullmatch(subscriber.node_name)
            for publisher in (self._sightings, self._detections)
            for subscriber in self._node.get_subscriptions_info_by_topic(publisher.topic_name)
        )

    def publish(
        self, looker: Looker, picture: Picture, world_T_camera: Array, survey: Survey
    ) -> tuple[Sightings, CompressedImage]:
        """Returns what a request is answered with."""
        stamp = convert.stamp(picture.stamp)
        found = sightings.sightings(Header(stamp=stamp, frame_id=WORLD), survey.found)
        self._sightings.publish(found)
        self._detections.publish(sightings.detections(found))
        header, step = Header(stamp=stamp, frame_id=picture.frame), next(self._steps)
        annotated = self._publish_image(ANNOTATED, header, looker.annotated(survey))
        self._publish_image(SEGMENTED, header, segmented(survey))
        if self._log.get_subscription_count():
            model = str(looker.model), looker.detector.digest
            events = [log.consumed(step, picture, world_T_camera, *model)]
            rows = np.array([log.row(step, time.monotonic(), survey.found)])
            now, events = self._node.get_clock().now(), events + log.given(step, survey.found)
            self._log.publish(convert.step_log(now.to_msg(), log.COLUMNS, rows, events))
        return found, annotated

    def _publish_image(self, topic: str, header: Any, rgb: Rgb) -> CompressedImage:
        (height, width, _), (raw, compressed) = rgb.shape, self._images[topic]
        image = Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width)
        image.data = array.array("B", rgb.tobytes())
        raw.publish(image)
        file = cv2.imencode(".jpg", rgb[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 90))[1]
        small = CompressedImage(header=header, format="jpeg", data=array.array("B", file.tobytes()))
        compressed.publish(small)
        return small
