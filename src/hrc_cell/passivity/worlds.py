"""Things to touch with a point: the wall and the soft object of Borghesan's chapters 6 and 7.

The point's position goes through a PCDC to one unilateral spring for each thing. Nothing has
friction. Positions and forces are in one frame, in m and N.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.errors import InputError
from hrc_cell.passivity.checks import positive, vector, whole
from hrc_cell.passivity.compiling import Record, Records, compiled, layout, part, records
from hrc_cell.passivity.connectors import MOST_DELAY, PCDC, pcdc_flow, pcdc_hold
from hrc_cell.passivity.levels import BOOK, RECOVERY, WORK_ROWS, linear_step, unilateral_step
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import Shape

MOST_THINGS = 16
_THING = layout("stiffness radius mass squeeze gap", place=3, normal=3, state=6)
"""A wall has no radius. A soft object's state is its displacement and its momentum."""
_WALL_SIDE, _WALL_THICKNESS = 0.6, 0.02
_WIDENING, _LARGE_DEBT = 0.2, 0.01
"""Under the thesis's bound a late force makes energy without end, so a debt (J) widens it."""
_G = np.vstack([np.zeros((3, 3)), np.eye(3)])


@dataclass(frozen=True)
class Wall:
    """A plane without end through `point`. `normal` points to the free side."""

    point: ArrayLike
    normal: ArrayLike = (0.0, 0.0, 1.0)
    stiffness: float = 3000.0
    name: str = "wall"


@dataclass(frozen=True)
class SoftObject:
    """A ball with a skin of this `stiffness`, tied to `centre` by a spring and a damper."""

    centre: ArrayLike
    radius: float = 0.08
    stiffness: float = 2500.0
    mass: float = 10.0
    tether: float = 40.0
    damping: float = 50.0
    name: str = "soft_object"


class World:
    """Takes a device's position every `dt`, and gives the force to put on it.

    `delay` is the number of samples until that force acts. A point that begins inside a thing
    feels nothing until it goes deeper.
    """

    def __init__(self, things: Sequence[Wall | SoftObject], dt: float, *, delay: int = 0) -> None:
        self.dt = positive("dt", dt)
        given: object = things
        if not isinstance(given, Sequence) or not {*map(type, given)} <= {Wall, SoftObject}:
            raise InputError("A world is made of a list of Wall and SoftObject.")
        count = whole("The number of things", len(things), 1, MOST_THINGS)
        self.names = tuple(thing.name for thing in things)
        if len({*self.names, "pcdc"}) <= count:
            raise InputError("Give each thing a name of its own, other than 'pcdc'.")
        self._things = records(_THING, count)
        self._models = np.zeros((count, 2, 6, 6))
        for index, thing in enumerate(things):
            self._place(index, thing)
        self._books = records(BOOK, 2 * count, recovery=RECOVERY)
        self._pcdcs = records(PCDC, 3, delay=whole("delay", delay, 0, MOST_DELAY))
        self._last = np.zeros(5)
        self._work = np.zeros((WORK_ROWS + 1, 6))
        self._made = self.state()

    def step(self, position: ArrayLike) -> Array:
        """The force on the point, to be held until the next step."""
        force, position = np.zeros(3), vector("position", position, 3)
        if np.abs(position).max() > 1e3:
            raise InputError(f"The position {position} is over a kilometre away; give it in m.")
        state = self._things, self._books, self._pcdcs, self._last
        _touch(state, self._models, _G, position, self.dt, self._work, force)
        return force

    def reset(self) -> None:
        """As it was made. Call it where the point jumps, as after a gap in its readings."""
        self.restore(self._made)

    def state(self) -> list[float]:
        """All that changes, for `restore`."""
        return [float(value) for array in self._arrays() for value in array.flat]

    def restore(self, state: ArrayLike) -> None:
        """Take up the `state` of a world that was made with the same arguments."""
        values = vector("state", state, len(self._made))
        for array in self._arrays():
            array[:], values = values[: array.size].reshape(array.shape), values[array.size :]

    @property
    def energy(self) -> float:
        """J in its springs and masses."""
        return float(self._books["energy"].sum())

    @property
    def energy_error(self) -> float:
        """J that it has made and not paid back."""
        return float(self._books["owed"].sum() + self._last[_PCDC_ERROR])

    def energy_errors(self) -> dict[str, float]:
        """Likewise, for each thing and for the PCDC."""
        owed = self._books["owed"].reshape(-1, 2).sum(axis=1).tolist()
        return dict(zip(self.names, owed, strict=True)) | {"pcdc": float(self._last[_PCDC_ERROR])}

    def shapes(self) -> dict[str, Shape]:
        """By name, where they are now. A wall is drawn as a slab behind its face."""
        return dict(zip(self.names, map(_shape, self._things), strict=True))

    def _arrays(self) -> list[Array]:
        kept = (
            (self._things, "squeeze normal state"),
            (self._books, "energy owed"),
            (self._pcdcs, "stored estimate flow efforts"),
        )
        return [self._last, *(array[name] for array, names in kept for name in names.split())]

    def _place(self, index: int, thing: Wall | SoftObject) -> None:
        record, name = self._things[index], thing.name
        record["stiffness"] = positive(f"{name}: stiffness", thing.stiffness)
        if isinstance(thing, Wall):
            normal = vector(f"{name}: normal", thing.normal, 3)
            length = positive(f"{name}: the normal's length", math.hypot(*normal))
            record["normal"] = normal / length
            record["place"] = vector(f"{name}: point", thing.point, 3)
            return
        record["place"], record["normal"] = vector(f"{name}: centre", thing.centre, 3), (0, 0, 1)
        record["radius"] = positive(f"{name}: radius", thing.radius)
        record["mass"] = mass = positive(f"{name}: mass", thing.mass)
        tether = positive(f"{name}: tether", thing.tether)
        damping = positive(f"{name}: damping", thing.damping, or_zero=True)
        if self.dt * max(damping / mass, math.sqrt((tether + thing.stiffness) / mass)) > 0.5:
            raise InputError(
                f"{name} moves too fast for steps of {self.dt:g} s; give it more mass, "
                "or less stiffness or damping."
            )
        matrices = np.diag([tether, 1 / mass]), np.array([[0, 1], [-1, -damping]])
        self._models[index] = [np.kron(matrix, np.eye(3)) for matrix in matrices]


def _shape(thing: Record) -> Shape:
    pose, normal = np.eye(4), thing["normal"]
    if thing["radius"]:
        pose[:3, 3] = thing["place"] + thing["state"][:3]
        return Shape("sphere", (float(thing["radius"]),), pose, rgba=(0.9, 0.55, 0.2, 0.8))
    across = np.cross(np.eye(3)[np.abs(normal).argmin()], normal)
    across /= np.linalg.norm(across)
    pose[:3, :3] = np.column_stack([across, np.cross(normal, across), normal])
    pose[:3, 3] = thing["place"] - normal * _WALL_THICKNESS / 2
    return Shape("box", (_WALL_SIDE, _WALL_SIDE, _WALL_THICKNESS), pose, rgba=(0.3, 0.5, 0.8, 0.6))


_BEGUN, _PCDC_ERROR = 3, 4
"""In `last`, after the position."""


@part
def _locate(thing: Record, position: Array) -> None:
    along, squared = 0.0, 0.0
    for axis in range(3):
        offset = position[axis] - thing.place[axis] - thing.state[axis]
        along += offset * thing.normal[axis]
        squared += offset**2
    if thing.radius > 0 and squared > 1e-18:
        along = math.sqrt(squared)
        for axis in range(3):
            thing.normal[axis] = (position[axis] - thing.place[axis] - thing.state[axis]) / along
    thing.gap = along - thing.radius


@compiled
def _touch(
    state: tuple[Records, Records, Records, Array],
    models: Array,
    G: Array,
    position: Array,
    dt: float,
    work: Array,
    force: Array,
) -> None:
    things, books, pcdcs, last = state
    flow, push = work[WORK_ROWS, :3], work[WORK_ROWS, 3:]
    for thing in things:
        _locate(thing, position)
        for axis in range(3):
            force[axis] += thing.stiffness * thing.squeeze * thing.normal[axis]
    last[_PCDC_ERROR] = 0.0
    for axis in range(3):
        moved = (position[axis] - last[axis]) * last[_BEGUN]
        pcdcs[axis].reach = 1 + _WIDENING * min(max(-pcdcs[axis].stored / _LARGE_DEBT, 0.0), 1.0)
        flow[axis] = pcdc_flow(pcdcs[axis], moved, -force[axis], dt)
        last[_PCDC_ERROR] -= pcdcs[axis].stored
        pcdc_hold(pcdcs[axis], -force[axis], dt)
        last[axis] = position[axis]
    last[_BEGUN] = 1.0
    for index, thing in enumerate(things):
        closing = 0.0
        for axis in range(3):
            own = thing.state[3 + axis] / thing.mass if thing.radius > 0 else 0.0
            closing += thing.normal[axis] * (own - flow[axis])
            push[axis] = -thing.stiffness * thing.squeeze * thing.normal[axis]
        thing.squeeze = unilateral_step(
            books[2 * index], thing.stiffness, thing.squeeze, closing, thing.gap, dt
        )
        if thing.radius > 0:
            model = models[index, 0], models[index, 1], G, flow, G  # No flux line is followed.
            linear_step(books[2 * index + 1], model, thing.state, push, dt, work)
