"""The vision node's last look, for the views. They never make it look."""

from contextlib import suppress

import numpy as np
from sensor_msgs.msg import CompressedImage

from hrc_cell.errors import InputError
from hrc_cell.msg import Sightings
from hrc_cell.nodes import convert, sightings
from hrc_cell.nodes.feed import Feed
from hrc_cell.nodes.runtime import LATCHED, LATEST
from hrc_cell.robot.frames import Array
from hrc_cell.view.sightings import GRASPABLE, SHOWN_FOR, STUCK, edges
from hrc_cell.vision.images import Rgb

_IMAGES = [topic + sightings.JPEG for topic in (sightings.ANNOTATED, sightings.SEGMENTED)]
_MOST_BOXES = 200


def outlines(feed: Feed) -> dict[tuple[int, int, int], Array]:
    """By colour, the edges of the boxes round the parts."""
    feed.watch(Sightings, sightings.SIGHTINGS)
    found = feed.fresh(sightings.SIGHTINGS, SHOWN_FOR)
    boxes: dict[tuple[int, int, int], list[tuple[Array, Array]]] = {GRASPABLE: [], STUCK: []}
    for one in found.sightings[:_MOST_BOXES] if found else ():
        size = np.array([one.size.x, one.size.y, one.size.z])
        with suppress(InputError):
            if one.located and np.isfinite(pose := convert.matrix(one.pose)).all():
                boxes[GRASPABLE if one.grasps else STUCK].append((pose, np.nan_to_num(size)))
    return {colour: edges(some) for colour, some in boxes.items()}


def new_images(feed: Feed, *, latched: bool) -> dict[int, Rgb]:
    """Those that the last poll brought: 0 is the annotated one, and 1 the segmented one."""
    images = {}
    for index, topic in enumerate(_IMAGES):
        feed.watch(CompressedImage, topic, LATCHED if latched else LATEST)
        for _, message in feed.news.get(topic, [])[-1:]:
            with suppress(InputError):
                if (image := sightings.decoded(message)).ndim == 3:
                    images[index] = image
    return images
