"""The robots and their payload as a sketch."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.transport import Transport
from hrc_cell.mechanisms.lifter import design_lifter
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import transform
from hrc_cell.robot.meshes import MeshPart
from hrc_cell.robot.sketch import Body, Lines, Sketch

_ABOVE, _PLATE = 0.01, 0.012


class Cargo(NamedTuple):
    """A payload to draw."""

    outline: Array
    """In its own frame. Give the same array for as long as it is the same."""
    pose: Array
    """x, y, heading, and the height of its underside."""
    height: float
    held: Sequence[int] = ()
    """The robots whose turrets turn with it."""
    facing: Array = np.zeros(0)
    """Their turrets' headings, in its frame."""


class Drawing:
    """It keeps the parts, by which the views know a body again."""

    def __init__(self, settings: Transport) -> None:
        self._settings, self._design = settings, design_lifter(lifter := settings.lifter)
        wheel, radius = 0.4 * lifter.height, lifter.radius
        wheels = [
            sketch.rod((0, side - 0.015, wheel), (0, side + 0.015, wheel), wheel, sketch.DARK)
            for side in (-lifter.track / 2, lifter.track / 2)
        ]
        nose = sketch.box((0.03, 0.08, 0.03), sketch.YELLOW, (radius - 0.01, 0, lifter.height / 2))
        self._bases = [
            (
                sketch.cylinder(
                    radius, 0.85 * lifter.height, colour, (0, 0, 0.575 * lifter.height)
                ),
                nose,
                *wheels,
            )
            for colour in (sketch.BLUE, sketch.RED)
        ]
        size = (_PLATE, lifter.plate_width, lifter.plate_width)
        self._plate = (sketch.box(size, sketch.GREEN, (-_PLATE / 2, 0, lifter.plate_width / 2)),)
        self._cargo: tuple[Array, tuple[MeshPart]] | None = None

    def sketch(
        self,
        robots: Array,
        cargo: Cargo | None,
        ways: Sequence[Array] = (),
        failed: Collection[int] = (),
        caption: str = "",
    ) -> Sketch:
        """`robots` are rows of x, y, heading and the lifter's share; NaN for one that is gone."""
        bodies, bars, turrets = {}, [np.zeros((0, 2, 3))], robots[:, 2].copy()
        if cargo:
            if self._cargo is None or self._cargo[0] is not cargo.outline:
                prism = sketch.prism(cargo.outline, 0.0, cargo.height, sketch.ORANGE)
                self._cargo = cargo.outline, (prism,)
            x, y, heading, z = cargo.pose
            bodies["payload"] = Body(self._cargo[1], transform((x, y, z), (0, 0, heading)))
            turrets[list(cargo.held)] = heading + cargo.facing
        for k, (name, (x, y, heading, share)) in enumerate(
            zip(self._settings.names, robots[:, :4], strict=True)
        ):
            if np.isfinite(x):
                bodies[name] = Body(self._bases[k in failed], transform((x, y, 0), (0, 0, heading)))
                ahead, up = self._design.linkage(share).T
                joints = np.column_stack(
                    [x + ahead * np.cos(turrets[k]), y + ahead * np.sin(turrets[k]), up]
                )
                bodies[f"{name}_plate"] = Body(
                    self._plate, transform(joints[4], (0, 0, turrets[k]))
                )
                bars.append(joints[[[0, 1], [3, 2], [1, 2], [1, 4]]])
        lines = {"bars": Lines(np.vstack(bars), sketch.DARK, 0.012)}
        if paths := [sketch.polyline(way, z=_ABOVE) for way in ways]:
            lines["ways"] = Lines(np.vstack(paths), sketch.GREEN, 0.01)
        return Sketch(bodies, lines, caption)
