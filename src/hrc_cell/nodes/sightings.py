"""Between the messages of a look and the plain types."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from geometry_msgs.msg import Vector3
from vision_msgs.msg import Detection3D, Detection3DArray, ObjectHypothesisWithPose

from hrc_cell.msg import Grasp, Sighting, Sightings
from hrc_cell.nodes import convert
from hrc_cell.scripting import terms
from hrc_cell.vision.images import Rgb

if TYPE_CHECKING:
    from hrc_cell.vision.grasping.terms import Found

LOOK, DETECTIONS, SIGHTINGS = "vision/look", "vision/detections", "vision/sightings"
ANNOTATED, SEGMENTED, JPEG = "vision/annotated", "vision/segmented", "/compressed"


def sightings(header: Any, found: Sequence["Found"]) -> Sightings:
    """Our message."""
    message = Sightings(header=header)
    for box, body, holds, reason in found:
        one = Sighting(label=box.label, score=float(box.score), reason=reason, located=bool(body))
        one.box = np.array(box.box, float)
        if body:
            x, y, z = map(float, body.size)
            one.pose, one.size = convert.pose(body.world_T_centre), Vector3(x=x, y=y, z=z)
        one.grasps = [
            Grasp(pose=convert.pose(h.world_T_tcp), opening=float(h.opening), width=float(h.width))
            for h in holds
        ]
        message.sightings.append(one)
    return message


def detections(found: Sightings) -> Detection3DArray:
    """The standard one, with those that have a pose. `id` is the number in the annotated image."""
    message = Detection3DArray(header=found.header)
    for number, one in enumerate(found.sightings, 1):
        if one.located:
            result = ObjectHypothesisWithPose()
            result.hypothesis.class_id, result.hypothesis.score = one.label, one.score
            result.pose.pose = one.pose
            detection = Detection3D(header=found.header, results=[result], id=str(number))
            detection.bbox.center, detection.bbox.size = one.pose, one.size
            message.detections.append(detection)
    return message


def for_the_client(one: Sighting) -> terms.Sighting:
    """In the world frame."""

    def pose(message: Any) -> terms.Pose:
        return terms.Pose.from_matrix(convert.matrix(message))

    grasps = tuple(terms.Grasp(pose(g.pose), g.opening, g.width) for g in one.grasps)
    size, where = (one.size.x, one.size.y, one.size.z), pose(one.pose) if one.located else None
    return terms.Sighting(one.label, one.score, where, size, grasps, one.reason)


def decoded(image: Any) -> Rgb:
    """Of a sensor_msgs/CompressedImage."""
    from hrc_cell.photo import decode_photo

    return np.asarray(decode_photo(bytes(image.data), "the annotated image"), np.uint8)
