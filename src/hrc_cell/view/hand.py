"""Stills and films of the 24-joint hand."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from hrc_cell.mechanisms.hand.assembly import BARE
from hrc_cell.mechanisms.hand.body import hand_shapes, placed, shape_of
from hrc_cell.mechanisms.hand.dynamics import Mechanism
from hrc_cell.mechanisms.hand.hand_file import OF_THE_HAND
from hrc_cell.mechanisms.hand.model import Hand
from hrc_cell.mechanisms.hand.runs import Run
from hrc_cell.recording import film
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import WORLD, Shape

CAMERA = film.Camera(azimuth=0.95, elevation=0.3)
_WIRE = 0.001


def write_posture(path: Path, hand: Hand, q: Array, caption: str) -> None:
    """Seen from the thumb's side."""
    frame = film.Frame([film.of_shapes(hand_shapes(hand, q, np.eye(4)))], caption)
    film.write_still(path, frame, camera=CAMERA, floor=None)


def write_run(
    mechanism: Mechanism,
    run: Run,
    still: Path,
    moving: Path | None,
    progress: Callable[[float], None],
) -> None:
    """Its end, and if asked for, all of it in real time."""
    rows = film.frame_rows(run.times).tolist() if moving else []
    frames = [_frame(mechanism, run, row) for row in (*rows, -1)]
    camera = CAMERA._replace(sees=np.vstack([frame.solids[0].span() for frame in frames]))
    film.write_still(still, frames[-1], camera=camera, floor=None)
    if moving:
        film.write_film(moving, frames[:-1], camera=camera, floor=None, progress=progress)


def _frame(mechanism: Mechanism, run: Run, row: int) -> film.Frame:
    """Its first solid is all that the camera must take in, which planes are not."""
    file, hand, q, palm = mechanism.file, mechanism.hand, run.q[row], run.palm[row]
    shapes, planes = hand_shapes(hand, q, palm), list[Shape]()
    poses = dict(zip(OF_THE_HAND, [palm, *(palm @ hand.frames(q))], strict=True))
    poses[WORLD] = np.eye(4)
    for body, pose in zip(file.bodies, run.poses[row], strict=True):
        poses[body.name] = pose
        group = planes if body.solid and body.solid.shape == "plane" else shapes
        group += placed([shape_of(body.solid) if body.solid else BARE], pose)
    solids = [film.of_shapes(shapes), film.of_shapes(planes)]
    for elements, colour in (file.springs, film.RED), (file.beams, film.DARK):
        for element in elements:
            ends = zip(element.between, element.points, strict=True)
            solids.append(
                film.line([poses[name][:3] @ [*at, 1] for name, at in ends], _WIRE, colour)
            )
    pressing = np.linalg.norm(run.forces[row], axis=1).sum()
    return film.Frame(
        solids, f"Simulated, {run.times[row]:.2f} s: {pressing:.1f} N on the fingertips"
    )
