"""Errors of pose on noisy renders, beside those of the paper's box centre and its depth."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from hrc_cell.cell.load import Cell
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array, inverse, transform
from hrc_cell.sim.arrangements import arrange, box_of
from hrc_cell.sim.camera import Seen, SimCamera
from hrc_cell.sim.loose.parts import LooseParts
from hrc_cell.sim.loose.shapes import body_of, half_sides
from hrc_cell.sim.placed import Placed
from hrc_cell.vision.grasping.hand import hand_of
from hrc_cell.vision.grasping.locating import overlap
from hrc_cell.vision.grasping.terms import Found, Hold
from hrc_cell.vision.images import Box, Picture
from hrc_cell.vision.looking import Looker

GROUPS = ("flat", "tilted", "heaped", "overturned")
_ON_A_TRAY, _IN_A_HEAP = 8, 16
_LEVEL, _OVERTURNED, _MOSTLY_SEEN = math.radians(3), math.radians(50), 0.85


def measure(model: Path, cell: Cell, pictures: int = 90, seed: int = 2025) -> dict[str, Any]:
    """Every third picture is of a heap in a bin. Parts count if 85 % of them can be seen."""
    looker, camera = Looker(cell, model), SimCamera(cell, seed=seed)
    rows, times = defaultdict[str, list[dict[str, Any]]](list), []
    for parts, world_T_camera, heaped in scenes(cell, pictures, seed):
        camera.relight()
        camera.place(world_T_camera, parts)
        boxes = looker.boxes(picture := camera.picture())
        began = time.process_time()
        found = looker.surveyor.survey(picture, boxes, world_T_camera).found
        times += [] if heaped else [1e3 * (time.process_time() - began)]
        for seen in camera.truth():
            if seen.visible >= _MOSTLY_SEEN and not seen.cut:
                row = judged(cell, seen, found, parts)
                row |= _plain(cell, seen, boxes, picture, world_T_camera)
                rows[group_of(seen.part, heaped=heaped)].append(row)
    return {
        **{group: _summary(rows[group]) for group in GROUPS},
        "share_of_heaps_emptied": emptied(cell, looker, pictures // 18, seed + 1),
        "grasps_ms": round(float(np.median(times)), 1),
    }


def emptied(cell: Cell, looker: Looker, heaps: int, seed: int) -> float | None:
    """The share of heaped parts that get a grasp in their turn. Each is taken away, not picked."""
    camera, gone, total = SimCamera(cell, seed=seed), 0, 0
    for parts, world_T_camera, _ in scenes(cell, heaps, seed, every=1):
        loose = LooseParts(cell)
        loose.add([], [part.number for part in loose.placed()])
        for part in parts:
            with suppress(InputError):
                loose.add([(part.kind, part.world_T_part)])
        total += len(loose.placed())
        while left := loose.placed():
            camera.place(world_T_camera, left)
            found = looker.look(camera.picture(), world_T_camera).found
            hold = next((one.holds[0] for one in found if one.holds), None)
            if hold is None or strikes(cell, hold, left):
                break
            body = next(one for one in found if one.holds).body
            seen = max(camera.truth(), key=lambda one: one.mask[body.window][body.own].sum())
            loose.add([], [seen.part.number])
            loose.settle(0.5)
            gone += 1
    return round(gone / total, 3) if total else None


def scenes(
    cell: Cell, count: int, seed: int, every: int = 3
) -> Iterator[tuple[list[Placed], Array, bool]]:
    """Parts at rest, a camera 0.3 to 0.4 m over them, and whether they are a heap."""
    random, loose = np.random.default_rng([seed, 11]), LooseParts(cell)
    kinds, tray = cell.settings.sim.part_kinds, cell.settings.pick_place.trays[0]
    for index in range(count):
        loose.add([], [part.number for part in loose.placed()])
        if heaped := (index + 1) % every == 0:
            place = tray.bins[0].pose.matrix
            for kind in random.integers(len(kinds), size=_IN_A_HEAP):
                turn = random.uniform(-1, 1, 3) * (0.3, 0.3, math.pi)
                spot = random.uniform(-0.25, 0.25, 2) * tray.bins[0].size[:2]
                for height in np.arange(0.01, 0.15, 0.01):
                    with suppress(InputError):
                        loose.add([(kinds[kind].name, place @ transform((*spot, height), turn))])
                        break
                loose.settle(0.2)
        else:
            place = tray.pose.matrix
            chosen = [kinds[kind] for kind in random.integers(len(kinds), size=_ON_A_TRAY)]
            for part in arrange(chosen, place, tray.size, random):
                with suppress(InputError):
                    loose.add([part])
        loose.settle(1.0)
        askew = transform(rpy=random.uniform(-1, 1, 3) * (0.08, 0.08, 0.3))
        over = transform((0, 0, random.uniform(0.3, 0.4)), (math.pi, 0, 0))
        yield loose.placed(), place @ askew @ over, heaped


def group_of(part: Placed, *, heaped: bool) -> str:
    """One of `GROUPS`."""
    tilt = math.acos(np.clip(part.world_T_part[2, 2], -1, 1))
    if tilt > _OVERTURNED:
        return "overturned"
    return "heaped" if heaped else "tilted" if tilt > _LEVEL else "flat"


def judged(
    cell: Cell, seen: Seen, found: Sequence[Found], parts: Sequence[Placed]
) -> dict[str, Any]:
    """What became of one part."""
    one = max(found, key=lambda one: overlap(one.box.box, seen.box), default=None)
    if one is None or overlap(one.box.box, seen.box) < 0.5 or one.body is None:
        return {}
    row = _errors(cell, seen.part, one.body.world_T_centre)
    if one.holds:
        row["strikes"] = any(strikes(cell, hold, parts) for hold in one.holds)
    return row


def strikes(cell: Cell, hold: Hold, parts: Sequence[Placed]) -> bool:
    """Whether an open finger would be inside any part, by points 1 mm apart."""
    if (fingers := hand_of(cell).gripper.fingers) is None:
        return False
    axes = (np.linspace(-side / 2, side / 2, round(side / 0.001) + 1) for side in fingers.size)
    finger = np.array(np.meshgrid(*axes)).reshape(3, -1).T
    points = np.vstack([finger + centre for centre in fingers.centres(hold.opening)])
    kinds = {kind.name: kind for kind in cell.settings.sim.part_kinds}
    for part in parts:
        if np.linalg.norm((part.world_T_part - hold.world_T_tcp)[:3, 3]) > 0.09:
            continue
        body = body_of(kinds[part.kind])
        for shape in body.shapes:
            at = inverse(part.world_T_part @ body.part_T_middle @ shape.link_T_shape)
            at = at @ hold.world_T_tcp
            shares = np.abs(points @ at[:3, :3].T + at[:3, 3]) / half_sides(shape)
            round_axes = {"box": 1, "cylinder": 2, "sphere": 3}[shape.kind]
            inside = (shares < 1).all(axis=1) & ((shares[:, :round_axes] ** 2).sum(axis=1) < 1)
            if inside.any():
                return True
    return False


def _errors(cell: Cell, part: Placed, pose: Array) -> dict[str, float]:
    """Of the box round the part, which a half turn about any of its axes leaves as it is."""
    kind = next(kind for kind in cell.settings.sim.part_kinds if kind.name == part.kind)
    extent, box_T_part = box_of(kind)
    true = part.world_T_part @ inverse(box_T_part)
    up = int(np.abs(pose[:3, 2] @ true[:3, :3]).argmax())
    along = max({0, 1, 2} - {up}, key=lambda axis: extent[axis] if axis < 2 else 0)
    angles = []
    for x, z in product(*(np.outer((1, -1), true[:3, axis]) for axis in (along, up))):
        off = np.array([x, np.cross(z, x), z]) @ pose[:3, :3]
        angles.append(Rotation.from_matrix(off).magnitude())
    return {
        "mm": 1e3 * float(np.linalg.norm((pose - true)[:3, 3])),
        "degrees": math.degrees(min(angles)),
    }


def _plain(
    cell: Cell, seen: Seen, boxes: Sequence[Box], picture: Picture, world_T_camera: Array
) -> dict[str, float]:
    """It gives a point on the top, so it is told the true way down from there, and has no yaw."""
    box = max(boxes, key=lambda box: overlap(box.box, seen.box), default=None)
    if box is None or overlap(box.box, seen.box) < 0.5:
        return {}
    x, y = np.reshape(box.box, (2, 2)).mean(axis=0)
    if not np.isfinite(depth := picture.depth[int(y), int(x)]):
        return {}
    point = depth * np.linalg.solve(picture.intrinsics.matrix, (x - 0.5, y - 0.5, 1))
    kind = next(kind for kind in cell.settings.sim.part_kinds if kind.name == seen.part.kind)
    at = (world_T_camera @ [*point, 1])[:3] - (0, 0, box_of(kind)[0][2] / 2)
    return {f"plain_{key}": v for key, v in _errors(cell, seen.part, transform(at)).items()}


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    def spread(key: str) -> dict[str, float] | None:
        values = [row[key] for row in rows if key in row]
        figures = np.quantile(values, (0.5, 0.95, 1)).round(2).tolist() if values else None
        return figures and dict(zip(("median", "p95", "worst"), figures, strict=True))

    def share(key: str) -> float | None:
        return round(sum(key in row for row in rows) / len(rows), 3) if rows else None

    return {
        "parts": len(rows),
        "given_a_pose": share("mm"),
        "given_a_grasp": share("strikes"),
        "with_a_grasp_that_strikes": sum(row.get("strikes", False) for row in rows),
        "mm": spread("mm"),
        "degrees": spread("degrees"),
        "box_centre": {
            "given_a_pose": share("plain_mm"),
            "mm": spread("plain_mm"),
            "degrees": spread("plain_degrees"),
        },
    }
