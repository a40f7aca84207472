"""Fields, stations and guards on the floor, coloured by the interlock's state."""

from typing import NamedTuple

import numpy as np

from hrc_cell.cell.polygons import Array
from hrc_cell.cell.schema import CellFile
from hrc_cell.robot.triangles import triangulate
from hrc_cell.view.status import Safety

Colour = tuple[int, int, int]

GREY: Colour = (128, 134, 143)
_GREEN, _RED = (34, 160, 94), (226, 61, 52)
_STATE_COLOURS: dict[str, Colour] = {
    "latched": (186, 28, 84),
    "monitored_stop": _RED,
    "hand_guiding": (38, 120, 220),
    "power_and_force": (226, 112, 20),
    "separation": (184, 132, 0),
    "full_speed": _GREEN,
}
_LAYER = 0.004
"""m between two things that lie on the floor."""


class Patch(NamedTuple):
    """A flat outline. `kind` is field, station or guard; `triangles` index `corners`."""

    kind: str
    name: str
    corners: Array
    triangles: list[tuple[int, int, int]]
    opacity: float

    def colour(self, safety: Safety | None) -> Colour:
        """Grey while the state is not known. A guard shows no state."""
        if safety is None or self.kind == "guard":
            return GREY
        if self.kind == "station" and self.name in safety.closed_stations:
            return _RED
        return state_colour(safety.state)

    def caption(self, safety: Safety | None) -> str:
        """Of a station: its name, and whether the arm is kept out."""
        return self.name + (": occupied" if safety and self.name in safety.closed_stations else "")


def state_colour(state: str) -> Colour:
    """Grey for a state that is not known."""
    return _STATE_COLOURS.get(state, GREY)


def patches(cell: CellFile) -> list[Patch]:
    """From the lowest layer to the highest."""
    safety = cell.safety
    layers: list[list[tuple[str, str, list[tuple[float, float]] | None, float]]] = [
        [("field", "area", safety.area, 0.15)],
        [("field", "warning_field", safety.warning_field, 0.12)],
        [("field", "protective_field", safety.protective_field, 0.25)],
        [("station", station.name, station.area, 0.35) for station in cell.stations],
        [("guard", mat.name, mat.area, 0.0) for mat in safety.mats],
        [("guard", curtain.name, list(curtain.line), 0.0) for curtain in safety.curtains],
    ]
    return [
        Patch(
            kind,
            name,
            np.array([(x, y, _LAYER * level) for x, y in outline]),
            triangulate(outline) if opacity else [],
            opacity,
        )
        for level, layer in enumerate(layers, start=1)
        for kind, name, outline, opacity in layer
        if outline
    ]
