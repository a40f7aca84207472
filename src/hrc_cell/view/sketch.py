"""A sketch in a browser's scene."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count

import numpy as np
import viser

from hrc_cell.robot.frames import Array
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import Body, Lines, Sketch
from hrc_cell.robot.tree import Shape
from hrc_cell.view import stage
from hrc_cell.view.colours import as_bytes, on_dark
from hrc_cell.view.solids import solids

_PIXELS, _THINNEST, _THICKEST = 400.0, 1.5, 8.0
"""Of the scene's radius, and of a line."""
_LARGE = 0.1
"""Of that radius, for a ball."""
_BACKGROUND = np.array([0.1, 0.105, 0.12])


@dataclass
class _Drawn:
    parts: tuple[Shape | MeshPart, ...]
    frame: viser.FrameHandle
    meshes: list[tuple[viser.MeshHandle, float | None]]
    """With the opacity of each."""
    pose: Array | None = None


class SketchView:
    """Only what has changed is sent. Call `show` from one thread."""

    def __init__(self, scene: viser.SceneApi, root: str, radius: float) -> None:
        """A line keeps the width that it has when all of a scene of this `radius` is in view."""
        self._scene, self._root, self._radius = scene, root, radius
        self._numbers = count()  # A name in a sketch may hold anything, slashes too.
        self._bodies: dict[str, _Drawn] = {}
        self._lines: dict[str, tuple[object, viser.LineSegmentsHandle]] = {}
        self._faint = False

    def show(self, sketch: Sketch | None) -> None:
        """None leaves the bodies faint where they were last seen, and takes the lines away."""
        if self._faint != (sketch is None):
            self._faint = sketch is None
            for mesh, opacity in (one for body in self._bodies.values() for one in body.meshes):
                mesh.opacity = min(stage.FAINT, opacity or 1.0) if self._faint else opacity
        lines = {n: one for n, one in sketch.lines.items() if len(one.segments)} if sketch else {}
        for name in self._lines.keys() - lines.keys():
            self._lines.pop(name)[1].remove()
        for name, one in lines.items():
            self._show_lines(name, one)
        if sketch:
            for name in self._bodies.keys() - sketch.bodies.keys():
                self._bodies.pop(name).frame.remove()
            for name, body in sketch.bodies.items():
                self._show_body(name, body)

    def _show_body(self, name: str, body: Body) -> None:
        parts, drawn = tuple(body.parts), self._bodies.get(name)
        if drawn is None or drawn.parts != parts:
            if drawn:
                drawn.frame.remove()
            frame = self._scene.add_frame(self._new_name(), show_axes=False)
            made = _solids(parts, _LARGE * self._radius)
            meshes = stage.add_solids(self._scene, frame.name, made, sketched=True)
            drawn = self._bodies[name] = _Drawn(parts, frame, [(m, m.opacity) for m in meshes])
        if drawn.pose is None or not np.array_equal(drawn.pose, body.world_T_body):
            drawn.pose = np.array(body.world_T_body)
            stage.place(drawn.frame, drawn.pose)

    def _show_lines(self, name: str, lines: Lines) -> None:
        points = np.asarray(lines.segments, np.float32).reshape(-1, 2, 3)
        style, handle = self._lines.get(name, (None, None))
        if handle and style == lines[1:]:
            handle.points = points
            return
        *rgb, alpha = on_dark(lines.rgba)
        handle = self._scene.add_line_segments(
            handle.name if handle else self._new_name(),
            points,
            as_bytes((_BACKGROUND + min(alpha, 1.0) * (rgb - _BACKGROUND)).tolist()),
            thickness=min(max(_PIXELS * lines.width / self._radius, _THINNEST), _THICKEST),
            thickness_units="screen",
        )
        self._lines[name] = lines[1:], handle

    def _new_name(self) -> str:
        return f"{self._root}/{next(self._numbers)}"


@lru_cache(maxsize=512)
def _solids(parts: tuple[Shape | MeshPart, ...], large: float) -> list[MeshPart]:
    """A flat shape is given a thickness, since its triangles need a direction."""
    thick = (
        replace(part, size=tuple(max(side, 1e-6) for side in part.size))
        if isinstance(part, Shape) and part.kind != "mesh"
        else part
        for part in parts
    )
    return solids(thick, large)
