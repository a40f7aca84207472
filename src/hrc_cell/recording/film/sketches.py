"""Sketches and motions as stills and films."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from hrc_cell.recording.film import solids
from hrc_cell.recording.film.solids import Solid
from hrc_cell.recording.film.stage import Camera, Frame
from hrc_cell.recording.film.writing import FPS, MAX_FRAMES, frame_rows, write_film, write_still
from hrc_cell.recording.motion import Framing, Motion, framing
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import GREY, Rgba, Sketch, outline, plain
from hrc_cell.robot.tree import Shape

_THINNEST = 1 / 220
"""Of the scene's radius: over a pixel in a still, so that no line is drawn broken."""
_CLEAR, _PAPER = 0.5, 0.92
_LONGEST_GIF = 60.0
"""s"""


def frame_of(sketch: Sketch, thinnest: float | None = None) -> Frame:
    """No line is narrower than `thinnest`, in m, which by default suits the sketch's size."""
    if thinnest is None:  # Rounded, so that the solids of one moment serve for the next.
        thinnest = float(f"{_THINNEST * framing([sketch]).radius:.1e}")
    made = [_solid(tuple(parts), thinnest).moved(pose) for parts, pose in sketch.bodies.values()]
    made += [
        solids.segments(segments, max(width, thinnest) / 2, _pale(rgba))
        for segments, rgba, width in sketch.lines.values()
        if len(segments)
    ]
    return Frame(made, sketch.caption)


def write_moment(
    path: Path, motion: Motion, index: int = -1, *, size: tuple[int, int] = (800, 600)
) -> None:
    """One of its moments as a PNG. All of a motion's pictures have the same camera."""
    whole = framing(motion.sketches)
    frame = frame_of(motion.sketches[index], _THINNEST * whole.radius)
    write_still(path, frame, camera=_camera(motion, whole), floor=whole.floor, size=size)


def film_motion(
    path: Path, motion: Motion, progress: Callable[[float], None] | None = None
) -> float:
    """Returns the film's speed: the motion's, or more if the film would be too long."""
    gif, times = path.suffix.lower() == ".gif", np.asarray(motion.times, float)
    longest = _LONGEST_GIF if gif else (MAX_FRAMES - 2) / FPS
    speed = max(motion.speed, float(times[-1] - times[0]) / longest)
    rows = [*frame_rows(times / speed).tolist(), len(times) - 1]
    whole = framing(motion.sketches)
    thinnest = _THINNEST * whole.radius * (1.6 if gif else 1.0)
    frames = {row: frame_of(motion.sketches[row], thinnest) for row in set(rows)}
    shown = [frames[row] for row in rows]
    write_film(path, shown, camera=_camera(motion, whole), floor=whole.floor, progress=progress)
    return speed


def _camera(motion: Motion, whole: Framing) -> Camera:
    return Camera(motion.azimuth, motion.elevation, whole.points)


@lru_cache(maxsize=1024)
def _solid(parts: tuple[Shape | MeshPart, ...], thinnest: float) -> Solid:
    def solid(part: Shape | MeshPart) -> Solid:
        rgba = part.rgba or GREY
        if (*rgba, 1.0)[3] < _CLEAR:
            return solids.segments(outline(part), thinnest / 2, rgba)
        if isinstance(part, MeshPart):
            return solids.mesh(part.vertices, part.faces, rgba)
        return solids.of_shapes([part], rgba)

    return solids.joined(map(solid, plain(parts)))


def _pale(rgba: Rgba) -> Rgba:
    alpha = (*rgba, 1.0)[3]
    return tuple(alpha * part + (1 - alpha) * _PAPER for part in rgba[:3])
