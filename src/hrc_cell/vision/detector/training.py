"""Training: learn from most photos, take a score on the rest, and then learn from all."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array
from hrc_cell.vision.detector import finder, judge, lessons
from hrc_cell.vision.detector.backbone import Backbone, quantise
from hrc_cell.vision.detector.examples import Course, prepare, split
from hrc_cell.vision.detector.layers import Adam, Weights
from hrc_cell.vision.detector.model import LEAST_NEARNESS, Detector, Header
from hrc_cell.vision.detector.model_file import check_threads
from hrc_cell.vision.detector.pretrained import DEFAULT, Tensors, read_backbone
from hrc_cell.vision.detector.scoring import Scores, best_threshold, score
from hrc_cell.vision.detector.views import Example, Photo
from hrc_cell.vision.detector.workers import Job, Progress, Workers
from hrc_cell.vision.images import Box

EFFORTS = (0.01, 4.0)
_TILES = 900
_CROP_PIXELS = 32_000 * 64**2
_FINDER_STEPS, _JUDGE_STEPS = 2500, 4000
_RATE = 3e-3
_ON_PARTS = 0.75
_SEARCHED = 60
"""The most photos that are searched for the finder's mistakes in one round."""
_JOBS = 8


class Trained(NamedTuple):
    """A detector, and the score that it had on held-out photos before it learnt those too."""

    detector: Detector
    held_out: Scores | None
    """None with too few photos to spare any."""


def train(
    examples: Iterable[Example],
    *,
    backbone: str | Path = DEFAULT,
    seed: int = 0,
    effort: float = 1.0,
    threads: int = 2,
    progress: Progress | None = None,
) -> Trained:
    """Learn the labelled parts. `backbone` is a name on Hugging Face, or a folder.

    `effort` scales the work, which does not depend on the clock or on `threads`: on one machine,
    the same examples and seed give the same file.
    """
    check_threads(threads)
    if not EFFORTS[0] <= effort <= EFFORTS[1]:
        raise InputError(f"The effort is {effort}. Give {EFFORTS[0]:g} to {EFFORTS[1]:g}.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 up.")
    floats, course, rng = read_backbone(backbone), prepare(examples), np.random.default_rng(seed)
    learnt, held = split(course.photos, rng)
    name = Path(backbone).name if Path(backbone).exists() else str(backbone)
    header = Header(classes=course.classes, side=course.side, threshold=0.5, backbone=name)
    with threadpool_limits(1, "blas"):
        school = _School(course, learnt, floats, effort, rng, Workers(threads, rng, progress))
        school.study(learnt, len(learnt) / len(course.photos), 1.0, "")
        scores = None
        if held:
            detector = Detector(header, school.backbone, school.finding, school.judging)
            found = [detector.detect(photo.rgb, 0.0) for photo in held]
            truth = [_labels(photo, course.classes) for photo in held]
            scores = score(found, truth, best_threshold(found, truth))
            header = header.model_copy(update={"threshold": scores.threshold})
            school.study(held, 1.0, 0.5, ", with the held-out photos")
    return Trained(Detector(header, school.backbone, school.finding, school.judging), scores)


def _labels(photo: Photo, classes: tuple[str, ...]) -> list[Box]:
    pairs = zip(photo.classes, photo.boxes.tolist(), strict=True)
    return [Box(classes[index], 1.0, tuple(box)) for index, box in pairs]


class _School:
    """The features seen so far, and the weights learnt from them."""

    def __init__(
        self,
        course: Course,
        photos: list[Photo],
        floats: Tensors,
        effort: float,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self._course, self._effort, self._rng, self._workers = course, effort, rng, workers
        boxes = lessons.on_parts(photos, 48, rng)
        samples = [view for view, _ in lessons.tiles(photos, 16, rng)]
        samples += [judge.crop(photo, box, course.crop, rng)[0] for photo, box in boxes]
        self.backbone = Backbone(quantise(floats, samples))
        self.finding: Weights = {}
        self.judging: Weights = {}
        _, rows, columns, channels = self.backbone.coarse(samples[-1][None]).shape
        self._tiles = max(round(_TILES * effort), 10)
        cells, crops = self._tiles * finder.CELLS, round(_CROP_PIXELS * effort / course.crop**2)
        self._cells = finder.Cells(np.empty((cells, channels), "u1"), np.empty((cells, 6), "f4"))
        features = np.empty((crops, rows, columns, channels), np.uint8)
        self._crops = judge.Crops(features, np.empty((crops, 8), np.float32))
        self._filled = 0.0

    def study(self, photos: list[Photo], until: float, pace: float, note: str) -> None:
        """Fill the stores from `photos` up to the share `until`, and learn from all they hold."""
        rng, run, classes = self._rng, self._workers.run, len(self._course.classes)
        first, last = (round(share * self._tiles) for share in (self._filled, until))
        start, end = (round(share * len(self._crops.targets)) for share in (self._filled, until))
        self._filled = until
        jobs: list[Job] = [
            partial(lessons.fill_cells, self._cells_of(a, b), self.backbone, photos)
            for a, b in _pieces(first, last)
        ]
        run(f"Looking at the photos{note}", last - first, jobs)

        cells, steps = self._cells_of(0, last), math.ceil(_FINDER_STEPS * self._effort * pace)
        adam = Adam(self.finding or finder.new_finder(cells.features, rng), _RATE * pace, steps)
        boxes = lessons.on_parts(photos, round((end - start) * _ON_PARTS), rng)
        jobs = [partial(finder.fit, adam, cells, steps), *self._crop_jobs(start, boxes)]
        self.finding = run(f"Learning where parts are{note}", steps + len(boxes) // 8, jobs)[0]

        start, searched = start + len(boxes), photos[:: -(-len(photos) // _SEARCHED)]
        jobs = [partial(self._search, photo) for photo in searched]
        found = run(f"Searching for mistakes{note}", len(jobs), jobs)
        boxes = lessons.off_parts(searched, found, end - start, rng)
        run(f"Looking at mistakes{note}", len(boxes) // 8, self._crop_jobs(start, boxes))

        crops, steps = self._crops_of(0, end), math.ceil(_JUDGE_STEPS * self._effort * pace)
        weights = self.judging or judge.new_judge(crops.features, classes, rng)
        job = partial(judge.fit, Adam(weights, _RATE * pace, steps), crops, steps)
        (self.judging,) = run(f"Learning what parts are{note}", steps, [job])

    def _search(self, photo: Photo, _rng: np.random.Generator, tick: lessons.Tick) -> Array:
        tick()
        side = self._course.side
        return finder.find(self.backbone, self.finding, photo.rgb, side, LEAST_NEARNESS / 3)[0]

    def _crop_jobs(self, start: int, boxes: list[tuple[Photo, Array]]) -> list[Job]:
        fill, backbone = lessons.fill_crops, self.backbone
        return [
            partial(fill, self._crops_of(start + a, start + b), backbone, boxes[a:b])
            for a, b in _pieces(0, len(boxes))
        ]

    def _cells_of(self, first: int, last: int) -> finder.Cells:
        rows = slice(first * finder.CELLS, last * finder.CELLS)
        return finder.Cells(self._cells.features[rows], self._cells.targets[rows])

    def _crops_of(self, start: int, end: int) -> judge.Crops:
        return judge.Crops(self._crops.features[start:end], self._crops.targets[start:end])


def _pieces(start: int, end: int) -> list[tuple[int, int]]:
    edges = np.linspace(start, end, _JOBS + 1).round().astype(int).tolist()
    return [(a, b) for a, b in pairwise(edges) if a < b]
