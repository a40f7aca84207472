"""Photos of a cell's simulated parts, labelled by the simulator, and a detector trained on them.

The labels come from the ground truth, as a person's would from looking. The detector that has
learnt from them is given nothing but pictures.
"""

import hashlib
import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import hrc_cell
from hrc_cell.cell.load import Cell
from hrc_cell.cell.pick_place import Tray
from hrc_cell.cell.sim_parts import SimPartKind
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, transform
from hrc_cell.sim.arrangements import arrange, box_of
from hrc_cell.sim.camera import Seen, SimCamera
from hrc_cell.sim.loose.parts import LooseParts
from hrc_cell.vision.images import Box, Rgb

UNCLEAR = "unclear"
"""The label of a part that is overturned, half hidden or at the picture's edge."""
PHOTOS = 160
_RECIPE = 1
"""Names the cached model, so raise it when the photos or the training change."""
_UPRIGHT, _MOSTLY_SEEN, _BARELY_SEEN = math.cos(0.9), 0.85, 0.15
_TOSSED = 0.5
"""The share of photos with a part that was dropped anyhow."""

Progress = Callable[[str, float], None]


def photos(cell: Cell, count: int, seed: int) -> Iterator[tuple[Rgb, list[Box]]]:
    """Of its trays in turn, under changing light, mostly from above."""
    group, kinds = cell.settings.pick_place, cell.settings.sim.part_kinds
    if group is None or not kinds:
        raise InputError("rendered photos need 'pick_place' and 'sim.part_kinds' in the cell file")
    random, camera = np.random.default_rng([seed, 7]), SimCamera(cell, seed=seed + 1000)
    parts, labels = LooseParts(cell), {kind.name: kind.label or kind.name for kind in kinds}
    for index in range(count):
        tray = group.trays[index % len(group.trays)]
        _fill(parts, tray, kinds, random)
        fixed = cell.settings.camera
        view = fixed.pose.matrix if fixed else _view(tray, group.view_distance, random)
        camera.relight()
        camera.place(view, parts.placed())
        seen = [one for one in camera.truth() if one.visible > _BARELY_SEEN]
        yield camera.picture().rgb, [_label(one, labels[one.part.kind]) for one in seen]


def learns_its_parts(cell: Cell) -> bool:
    """Whether it is simulated, names no model, and has all that it takes to train one."""
    settings = cell.settings
    unnamed = settings.vision is not None and settings.vision.model is None
    return cell.arm.simulated and unnamed and bool(settings.pick_place and settings.sim.part_kinds)


def cached_model(cell: Cell) -> Path:
    """Where the detector for this cell's simulated parts is kept."""
    settings, camera = cell.settings, cell.require_camera()
    group = settings.pick_place
    looks = (
        (_RECIPE, hrc_cell.__version__, settings.sim.part_kinds, settings.sim.camera.pixel_noise),
        (camera.width, camera.height, camera.field_of_view, camera.intrinsics, settings.camera),
        group and (group.view_distance, {tray.size for tray in group.trays}),
        sorted({fixture.colour for fixture in settings.fixtures if fixture.colour[3] == 1}),
    )
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return (
        folder / "hrc_cell" / f"parts_{hashlib.sha256(repr(looks).encode()).hexdigest()[:16]}.model"
    )


def trained_model(cell: Cell, progress: Progress, threads: int = 2) -> Path:
    """That file. If it is not there yet, this renders the photos and trains it."""
    from hrc_cell.vision.detector import Example, save_model, train

    if (path := cached_model(cell)).exists():
        return path

    def examples() -> Iterator[Example]:
        for index, (rgb, boxes) in enumerate(photos(cell, PHOTOS, 0)):
            progress("Rendering photos of the parts", index / PHOTOS)
            yield Example(rgb, boxes)

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: {error.strerror}. Set XDG_CACHE_HOME") from error
    save_model(path, train(examples(), threads=threads, progress=progress).detector)
    return path


def _fill(
    parts: LooseParts, tray: Tray, kinds: list[SimPartKind], random: np.random.Generator
) -> None:
    chosen = [kinds[index] for index in random.integers(len(kinds), size=random.integers(6, 13))]
    laid_out = arrange(chosen, tray.pose.matrix, tray.size, random)
    parts.add([], [part.number for part in parts.placed()])
    if random.random() < _TOSSED:
        extent, box_T_part = box_of(chosen[0])
        pose = transform((*random.uniform(-0.4, 0.4, 2) * tray.size, 2 * extent.max()))
        pose[:3, :3] = Rotation.random(rng=random).as_matrix()
        laid_out.append((chosen[0].name, tray.pose.matrix @ pose @ box_T_part))
    for part in laid_out:
        with suppress(InputError):  # It would be inside something.
            parts.add([part])
    parts.settle(1.0)


def _view(tray: Tray, distance: float, random: np.random.Generator) -> Array:
    aim = transform((*random.uniform(-0.25, 0.25, 2) * tray.size, 0))
    turn = transform(rpy=(*random.normal(0, 0.08, 2), random.normal(0, 0.4)))
    back = transform((0, 0, distance * random.uniform(0.9, 1.1)), (math.pi, 0, 0))
    return np.asarray(tray.pose.matrix @ aim @ turn @ back)


def _label(seen: Seen, label: str) -> Box:
    clear = seen.part.world_T_part[2, 2] > _UPRIGHT and seen.visible > _MOSTLY_SEEN and not seen.cut
    return Box(label if clear else UNCLEAR, 1.0, seen.box)
