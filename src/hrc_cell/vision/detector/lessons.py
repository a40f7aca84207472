"""Random views of the photos, run through the backbone once and kept for the two stages."""

from collections.abc import Callable, Sequence

import numpy as np

from hrc_cell.robot.frames import Array
from hrc_cell.vision.detector import finder, judge
from hrc_cell.vision.detector.backbone import Backbone
from hrc_cell.vision.detector.boxes import around, overlaps, sizes
from hrc_cell.vision.detector.views import Photo
from hrc_cell.vision.images import Rgb

_CROPS_AT_ONCE = 8
Tick = Callable[[], None]


def parts(photos: Sequence[Photo], count: int, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Random parts, as the numbers of a photo and a box. Those of rare classes come more often."""
    every = [(at, part) for at, photo in enumerate(photos) for part in range(len(photo.boxes))]
    if not every:
        return []
    classes = np.concatenate([photo.classes for photo in photos])
    odds = np.bincount(classes)[classes] ** -0.5
    return [every[index] for index in rng.choice(len(every), count, p=odds / odds.sum())]


def tiles(photos: Sequence[Photo], count: int, rng: np.random.Generator) -> list[tuple[Rgb, Array]]:
    """Views for the finder, most of them of a part."""
    chosen: list[tuple[int, int | None]] = [*parts(photos, count * 2 // 3, rng)]
    chosen += [(index % len(photos), None) for index in range(count - len(chosen))]
    return [finder.tile(photos[at], part, rng) for at, part in chosen]


def fill_cells(
    cells: finder.Cells,
    backbone: Backbone,
    photos: Sequence[Photo],
    rng: np.random.Generator,
    tick: Tick,
) -> None:
    """Fill `cells` with those of new tiles."""
    for index, (view, boxes) in enumerate(tiles(photos, len(cells.targets) // finder.CELLS, rng)):
        rows = slice(index * finder.CELLS, (index + 1) * finder.CELLS)
        cells.features[rows] = backbone.fine(view[None]).reshape(finder.CELLS, -1)
        cells.targets[rows] = finder.targets_of(boxes)
        tick()


def on_parts(
    photos: Sequence[Photo], count: int, rng: np.random.Generator
) -> list[tuple[Photo, Array]]:
    """Boxes about as good as the finder's, and some near misses."""
    return [
        (photos[at], judge.jittered(photos[at].boxes[part], rng.choice([0.05] * 5 + [0.25]), rng))
        for at, part in parts(photos, count, rng)
    ]


def off_parts(
    photos: Sequence[Photo], found: Sequence[Array], count: int, rng: np.random.Generator
) -> list[tuple[Photo, Array]]:
    """The finder's mistakes in each photo, and boxes anywhere."""
    mistakes = [
        (photo, box)
        for photo, boxes in zip(photos, found, strict=True)
        for box in boxes[overlaps(boxes, photo.boxes).max(axis=1, initial=0) < 0.5]
    ]
    picks = rng.integers(len(mistakes) or 1, size=min(count * 3 // 4, 10 * len(mistakes)))
    chosen = [(mistakes[at][0], judge.jittered(mistakes[at][1], 0.05, rng)) for at in picks]
    extents = np.concatenate([sizes(photo.boxes) * photo.zoom for photo in photos])
    while len(chosen) < count:
        photo = photos[int(rng.integers(len(photos)))]
        extent = rng.choice(extents) / photo.zoom if len(extents) else np.full(2, 40 / photo.zoom)
        chosen.append((photo, around(rng.uniform(0, photo.rgb.shape[1::-1], 2), extent)))
    return chosen


def fill_crops(
    crops: judge.Crops,
    backbone: Backbone,
    boxes: Sequence[tuple[Photo, Array]],
    rng: np.random.Generator,
    tick: Tick,
) -> None:
    """Fill `crops` with a view of each box."""
    size = judge.STRIDE * crops.features.shape[1]
    for first in range(0, len(boxes), _CROPS_AT_ONCE):
        rows = slice(first, first + _CROPS_AT_ONCE)
        views = [judge.crop(photo, box, size, rng) for photo, box in boxes[rows]]
        crops.features[rows] = backbone.coarse(np.array([view for view, _ in views]))
        crops.targets[rows] = [targets for _, targets in views]
        tick()
