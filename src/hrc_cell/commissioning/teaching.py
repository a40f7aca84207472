"""Stores where an arm stands, and the way that it went, in the cell file."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.common import NAME
from hrc_cell.cell.load import Cell
from hrc_cell.cell.places import arm_of, misfit, model_of
from hrc_cell.cell.scene import tcp_frame
from hrc_cell.cell.schema import CellFile
from hrc_cell.cell.taught import NamedPath, NamedPose
from hrc_cell.commissioning.editing import put_entry, require_editable
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.robot.frames import Array
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.settings import load_settings

TOLERANCE = 0.001
"""m, for the tool point."""
TURN_PER_METRE = 5.0
"""For each metre of that tolerance, a joint may be off by this many rad."""
MOST_POINTS = 2000
_DECIMALS = 6
_LEAST_MOTION = 0.001
"""rad, of the joint that moves most."""


def thinned(samples: Array, kinematics: Kinematics, frame: str, tolerance: float) -> Array:
    """Samples such that straight moves in joint space between them pass near all the others.

    This is Douglas and Peucker's method, on the joints and the frame's origin at once. A way that
    doubles back keeps its turning point.
    """

    def places(rows: Array) -> Array:
        return np.array([kinematics.pose(q, frame)[:3, 3] for q in rows])

    turn, true = TURN_PER_METRE * tolerance, places(samples)
    kept, spans = {0, len(samples) - 1}, [(0, len(samples) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        inner, chord = samples[first + 1 : last], samples[last] - samples[first]
        along = ((inner - samples[first]) @ chord / max(chord @ chord, 1e-18)).clip(0, 1)
        onward = np.maximum.accumulate(along)
        line = samples[first] + onward[:, None] * chord
        errors = np.abs(line - inner).max(axis=1) / turn
        if errors.max() <= 1:
            errors = np.linalg.norm(places(line) - true[first + 1 : last], axis=1) / tolerance
        if errors[worst := int(errors.argmax())] > 1:
            if along[worst] < onward[worst]:
                worst = int(along[:worst].argmax())
            kept.add(middle := first + 1 + worst)
            spans += [(first, middle), (middle, last)]
    return samples[sorted(kept)]


class Teacher:
    """For one arm of one cell file."""

    def __init__(self, path: Path, cell: Cell, arm: str) -> None:
        self.path, self.arm = path, arm
        view = cell.view(arm)
        self._robot = model_of(view.arm)
        self.joints = view.limb(arm).joints
        self.kinematics = Kinematics(view.urdf, self.joints)

    def require_file(self) -> None:
        """Raises `InputError` if the file cannot be changed."""
        require_editable(self.path)

    def has(self, group: str, name: str) -> bool:
        """Whether the name is taken. Raises `InputError` if nothing can be stored under it."""
        self.require_file()
        if not re.fullmatch(NAME, name):
            raise InputError(
                f"'{name[:80]}' cannot be a name. Use up to 40 letters, digits and single "
                "underscores, with a letter first."
            )
        entries = getattr(load_settings(self.path, CellFile, "cell file"), group)
        return any(entry.name == name for entry in entries)

    def check(self, group: str, name: str, *, replace: bool) -> None:
        """Ask before the work, so that none is done in vain."""
        if self.has(group, name) and not replace:
            raise InputError(
                f"{self.path} has a {group[:-1]} '{name}'. Give another name, or --replace."
            )

    def store_pose(self, name: str, q: Array, *, replace: bool) -> dict[str, object]:
        """Returns the entry."""
        return self._store("poses", name, {"joints": _rounded(q)}, replace=replace)

    def thin(self, samples: Sequence[Array], tolerance: float = TOLERANCE) -> Array:
        """The points to store for a recording."""
        rows = np.array(samples).round(_DECIMALS)
        if len(rows) < 2 or np.ptp(rows, axis=0).max() < _LEAST_MOTION:
            raise RefusedError("the arm did not move, so there is no path to store.")
        return thinned(rows, self.kinematics, tcp_frame(self.arm), tolerance)

    def fitting(self, samples: Sequence[Array], tolerance: float) -> tuple[Array, float]:
        """Like `thin`, with the tolerance doubled until the file can hold the points."""
        while len(points := self.thin(samples, tolerance)) > MOST_POINTS:
            tolerance *= 2
        return points, tolerance

    def store_path(self, name: str, points: Array, *, replace: bool) -> dict[str, object]:
        """Returns the entry."""
        return self._store("paths", name, {"points": _rounded(points)}, replace=replace)

    def _store(
        self, group: str, name: str, fields: dict[str, object], *, replace: bool
    ) -> dict[str, object]:
        self.check(group, name, replace=replace)
        put_entry(
            self.path,
            group,
            entry := {"name": name, "arm": self.arm, "robot": self._robot, **fields},
        )
        return entry


class Entry(NamedTuple):
    """One line of `hrc teach list`."""

    kind: str
    name: str
    arm: str
    points: int
    places: list[list[float]]
    """Of the tool point, in the world: where a pose is, or where a path begins and ends."""
    problem: str


def summary(cell: Cell) -> list[Entry]:
    """Everything that has been taught."""
    models = {limb.name: Kinematics(v.urdf, limb.joints) for v in cell.views for limb in v.limbs}
    settings, entries = cell.settings, []
    taught: list[NamedPose | NamedPath] = [*settings.poses, *settings.paths]
    for entry in taught:
        kind = "pose" if isinstance(entry, NamedPose) else "path"
        rows = [entry.joints] if isinstance(entry, NamedPose) else entry.points
        arm, problem = arm_of(cell, entry), misfit(cell, entry)
        ends = [] if problem else rows[:: max(len(rows) - 1, 1)]
        places = [models[arm].pose(q, tcp_frame(arm))[:3, 3].tolist() for q in ends]
        entries.append(Entry(kind, entry.name, arm, len(rows), places, problem))
    return entries


def _rounded(values: Array) -> object:
    return (values.round(_DECIMALS) + 0.0).tolist()
