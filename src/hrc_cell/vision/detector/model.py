"""A trained detector."""

import hashlib
import json
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from safetensors.numpy import save
from threadpoolctl import ThreadpoolController

from hrc_cell.errors import InputError
from hrc_cell.settings import Settings
from hrc_cell.vision.detector.backbone import Backbone
from hrc_cell.vision.detector.boxes import merge, sizes
from hrc_cell.vision.detector.finder import MAX_PARTS, find
from hrc_cell.vision.detector.judge import judge
from hrc_cell.vision.detector.layers import Weights
from hrc_cell.vision.detector.pretrained import Tensors
from hrc_cell.vision.detector.views import MAX_SIDE, limited
from hrc_cell.vision.images import Box, Rgb
from hrc_cell.vision.labels.terms import MAX_NAME

FORMAT = "hrc_cell detector"
MAX_CLASSES = 100
LEAST_NEARNESS = 0.2
_SAME_PART = 0.5
"""The overlap above which two boxes, of whatever classes, are taken for one part."""
_Name = Annotated[str, Field(max_length=MAX_NAME, pattern=r"^[^\x00-\x1f\x7f-\x9f]+$")]


class Header(Settings):
    """What a model file holds beside its weights."""

    version: Literal[1] = 1
    classes: tuple[_Name, ...] = Field(min_length=1, max_length=MAX_CLASSES)
    side: int = Field(ge=16, le=MAX_SIDE)
    """The longer side of a photo as the finder sees it."""
    threshold: float = Field(ge=0, le=1)
    backbone: str


class Detector:
    """Finds the parts that it was trained on. It comes from `load_model` or `train`."""

    def __init__(self, header: Header, backbone: Backbone, finder: Weights, judge: Weights) -> None:
        self._header, self._backbone, self._finder, self._judge = header, backbone, finder, judge
        self._pools = ThreadpoolController()

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels that it gives."""
        return self._header.classes

    @property
    def threshold(self) -> float:
        """The least score of a detection, as chosen on the held-out photos."""
        return self._header.threshold

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of its file, in hexadecimal."""
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def detect(self, rgb: Rgb, threshold: float | None = None) -> list[Box]:
        """One box for each part in the picture, best first.

        A score is the chance that a part is there, times the chance that it is of that class.
        """
        threshold = self.threshold if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise InputError(f"The threshold is {threshold}. Give a score from 0 to 1.")
        photo, factors = limited(rgb)
        side = self._header.side
        with self._pools.limit(limits=1, user_api="blas"):
            rough, nearness = find(self._backbone, self._finder, photo, side, LEAST_NEARNESS)
            if not len(rough):
                return []
            zoom = min(1, side / max(photo.shape))
            present, chances, boxes = judge(self._backbone, self._judge, photo, rough, zoom)
        present *= np.minimum(1, nearness / 0.7) ** 0.5
        boxes = np.clip((0.8 * boxes + 0.2 * rough) / factors, 0, rgb.shape[1::-1] * 2)
        present *= sizes(boxes).min(axis=1) >= 1
        # By presence, so that a part in doubt cannot pass on a poorer crop that looks surer.
        kept, boxes = merge(boxes, present * nearness, _SAME_PART, MAX_PARTS)
        scores = (present * chances.max(axis=1))[kept].round(4).tolist()
        labels = [self.classes[index] for index in chances.argmax(axis=1)[kept]]
        found = map(Box, labels, scores, map(tuple, boxes.round(2).tolist()))
        sure = [box for box in found if box.score >= threshold and box.score > 0]
        return sorted(sure, key=lambda box: -box.score)

    def to_bytes(self) -> bytes:
        """The content of its file."""
        parts = {"backbone": self._backbone.tensors, "finder": self._finder, "judge": self._judge}
        tensors = {
            f"{part}/{name}": np.ascontiguousarray(value)
            for part, values in parts.items()
            for name, value in values.items()
        }
        header = self._header.model_dump(mode="json")
        header["checksum"] = checksum(self._header, tensors)
        return save(tensors, {FORMAT: json.dumps(header)})


def checksum(header: Header, tensors: Tensors) -> str:
    """Changes with any number or name in a model."""
    total = hashlib.sha256(json.dumps(header.model_dump(mode="json"), sort_keys=True).encode())
    for name, value in sorted(tensors.items()):
        total.update(f"{name} {value.dtype} {value.shape}".encode() + value.tobytes())
    return total.hexdigest()
