"""The vision node's step log. One step is one picture, stored without loss, and what it gave."""

import base64
import zlib
from typing import Any

import cv2
import numpy as np

from hrc_cell.cell.cameras import LARGEST_SIDE
from hrc_cell.errors import InputError
from hrc_cell.photo import decode_photo
from hrc_cell.robot.frames import Array
from hrc_cell.vision.grasping.ranking import RANKING
from hrc_cell.vision.grasping.terms import Found
from hrc_cell.vision.images import Intrinsics, Picture

Event = dict[str, Any]
COLUMNS = (
    "step",
    "now",  # s, monotonic.
    "detections",
    "graspable",
)


def row(step: int, now: float, found: list[Found]) -> list[float]:
    """The `COLUMNS`."""
    return [step, now, len(found), sum(bool(one.holds) for one in found)]


def consumed(step: int, picture: Picture, world_T_camera: Array, model: str, digest: str) -> Event:
    """The event with the inputs. Depth is little-endian float32 in m, deflated."""
    lens, depth = picture.intrinsics, picture.depth
    photo = cv2.imencode(".png", picture.rgb[..., ::-1])[1].tobytes()
    packed = b"" if depth is None else zlib.compress(depth.astype("<f4").tobytes(), 1)
    return {
        "step": step,
        "kind": "Picture",
        "stamp": picture.stamp,
        "model": model,
        "digest": digest,
        "ranking": RANKING,
        "matrix": lens.matrix.tolist(),
        "distortion": lens.distortion.tolist(),
        "world_T_camera": world_T_camera.tolist(),
        "photo_base64": base64.b64encode(photo).decode(),
        "depth_base64": base64.b64encode(packed).decode(),
    }


def given(step: int, found: list[Found]) -> list[Event]:
    """The events with the outputs."""
    return [
        {
            "step": step,
            "kind": "Sighting",
            "label": box.label,
            "score": box.score,
            "box": list(box.box),
            "pose": body and body.world_T_centre[:3].tolist(),
            "size": body and list(map(float, body.size)),
            "grasps": [
                {"pose": h.world_T_tcp[:3].tolist(), "opening": h.opening, "width": h.width}
                for h in holds
            ],
            "reason": reason,
        }
        for box, body, holds, reason in found
    ]


def ranking_of(event: Event) -> int:
    """The version of the order of its grasps. An event that names none has the first."""
    if (ranking := event.get("ranking", 1)) not in range(1, RANKING + 1):
        raise InputError(
            f"its grasps have the ranking {ranking!r:.20}, and this release knows 1 to {RANKING}. "
            "Use the release that recorded it."
        )
    return int(ranking)


def picture_of(event: Event) -> tuple[Picture, Array]:
    """With `world_T_camera`. Raises `ValueError` for a damaged event."""
    rgb, depth = decode_photo(base64.b64decode(event["photo_base64"]), "the picture"), None
    height, width, channels = rgb.shape
    if max(width, height) > LARGEST_SIDE or channels != 3 or rgb.dtype != np.uint8:
        raise ValueError("the picture is none that a camera gives")
    if packed := base64.b64decode(event["depth_base64"]):
        try:
            data = zlib.decompressobj().decompress(packed, 4 * width * height + 1)
        except zlib.error as error:
            raise ValueError("the depth is damaged") from error
        depth = np.frombuffer(data, "<f4").reshape(height, width)
    matrix, distortion, pose = (
        np.array(event[key], float) for key in ("matrix", "distortion", "world_T_camera")
    )
    lens = Intrinsics(width, height, matrix.reshape(3, 3), distortion)
    return Picture(rgb, depth, lens, float(event["stamp"])), pose.reshape(4, 4)
