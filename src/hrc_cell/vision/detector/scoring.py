"""Precision, recall and average precision, at an intersection over union of 0.5."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from hrc_cell.vision.detector.boxes import overlaps
from hrc_cell.vision.images import Box

OVERLAP = 0.5
Boxes = Sequence[Sequence[Box]]
"""Those of each photo."""


@dataclass(frozen=True)
class ClassScore:
    """A figure is None where it would be 0 out of 0."""

    objects: int
    detections: int
    precision: float | None
    recall: float | None
    ap50: float | None
    """The area under the whole precision-recall curve, as in Pascal VOC since 2010."""
    taken_for: dict[str, int]
    """How many of its objects were given each other label."""


@dataclass(frozen=True)
class Scores:
    """All but the average precisions count only the detections from `threshold` up."""

    photos: int
    threshold: float
    map50: float | None
    """The mean over the classes that have objects."""
    classes: dict[str, ClassScore]


def score(found: Boxes, truth: Boxes, threshold: float) -> Scores:
    """Compare detections, made with a threshold of 0, with the labels of the same photos."""
    counts = Counter(box.label for boxes in truth for box in boxes)
    ranked = sorted(_matches(found, truth), key=lambda match: -match[0].score)
    mistakes: dict[str, Counter[str]] = defaultdict(Counter)
    for box, hit, nearest in ranked:
        if box.score >= threshold and not hit and nearest not in (None, box.label):
            mistakes[str(nearest)][box.label] += 1
    classes = {}
    for label in sorted({*counts, *(box.label for box, _, _ in ranked)}):
        own = [(box.score, hit) for box, hit, _ in ranked if box.label == label]
        hits, objects = np.array([hit for _, hit in own], bool), counts[label]
        precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
        area = float(np.maximum.accumulate(precisions[::-1])[::-1][hits].sum())
        sure = [hit for value, hit in own if value >= threshold]
        classes[label] = ClassScore(
            objects,
            len(sure),
            precision=fmean(sure) if sure else None,
            recall=sum(sure) / objects if objects else None,
            ap50=area / objects if objects else None,
            taken_for=dict(mistakes[label]),
        )
    areas = [each.ap50 for each in classes.values() if each.ap50 is not None]
    return Scores(len(truth), threshold, fmean(areas) if areas else None, classes)


def best_threshold(found: Boxes, truth: Boxes) -> float:
    """Of those from 0.3 to 0.7 with about the best F1 score, the nearest to 0.5."""
    matches, objects = _matches(found, truth), sum(map(len, truth))
    merits = {}
    for threshold in (0.5, 0.6, 0.4, 0.7, 0.3):
        sure = [hit for box, hit, _ in matches if box.score >= threshold]
        merits[threshold] = 2 * sum(sure) / max(len(sure) + objects, 1)
    return next(value for value, merit in merits.items() if merit >= max(merits.values()) - 0.01)


def _matches(found: Boxes, truth: Boxes) -> list[tuple[Box, bool, str | None]]:
    """Each detection, whether it is the first on a label of its class, and the label under it."""
    matches = []
    for boxes, labels in zip(found, truth, strict=True):
        corners = np.reshape([label.box for label in labels], (-1, 4))
        taken: set[int] = set()
        for box in sorted(boxes, key=lambda box: -box.score):
            shares = overlaps(np.array([box.box]), corners)[0]
            under = [int(at) for at in np.argsort(-shares, kind="stable") if shares[at] >= OVERLAP]
            own = [at for at in under if labels[at].label == box.label][:1]
            hit = bool(own) and own[0] not in taken
            taken.update(own)
            matches.append((box, hit, labels[under[0]].label if under else None))
    return matches
