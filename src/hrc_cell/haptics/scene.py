"""What `teleop.haptics` gives the leader: objects weighted by alpha, cues and a lesson."""

import math
from typing import NamedTuple

import numpy as np

from hrc_cell.cell.haptics import HapticObject, Haptics
from hrc_cell.control.state import Stateful
from hrc_cell.errors import HrcError, InputError
from hrc_cell.haptics.cues import Fences
from hrc_cell.haptics.feel import Feel, feel_of
from hrc_cell.haptics.lesson import Tutor
from hrc_cell.haptics.material import load_material
from hrc_cell.haptics.replay import Replay
from hrc_cell.haptics.simplices import add_force, reach
from hrc_cell.haptics.surface import Surface, slide, surface_of
from hrc_cell.haptics.tasks import Course, course_of
from hrc_cell.haptics.terms import Dials, Readout
from hrc_cell.robot.frames import Array
from hrc_cell.robot.tree import Shape

_SMALLEST, _LARGEST = 0.003, 15.0


class Stock(NamedTuple):
    """What the group's files hold, made ready. That takes too long for a cycle."""

    objects: tuple[tuple[Surface, Feel | float], ...]
    course: Course | None


def shape_of(thing: HapticObject) -> Shape:
    """In the world."""
    if thing.mesh and thing.scale:
        return Shape("mesh", (thing.scale,) * 3, thing.pose.matrix, thing.mesh.absolute().as_uri())
    return Shape("box", tuple(thing.size or ()), thing.pose.matrix)


def surface_for(thing: HapticObject) -> Surface:
    """In its own frame."""
    import trimesh

    from hrc_cell.robot.meshes import load_mesh

    if not thing.mesh:
        return surface_of(np.array(trimesh.creation.box(thing.size).triangles))
    triangles = np.concatenate([part.vertices[part.faces] for part in load_mesh(shape_of(thing))])
    if not _SMALLEST <= (longest := np.ptp(triangles, axis=(0, 1)).max()) <= _LARGEST:
        raise InputError(
            f"with 'scale: {thing.scale:g}', {thing.mesh.name} is {longest:.3g} m long, and the "
            f"limits are {_SMALLEST:g} and {_LARGEST:g} m. The scale is 0.001 for a file in mm."
        )
    return surface_of(triangles)


def stock_of(settings: Haptics) -> Stock:
    """Reads the files, and loads the compiled code that a first contact would wait for."""
    objects = []
    for thing in settings.objects:
        try:
            feel = feel_of(load_material(thing.touch), thing.method) if thing.touch else None
            objects.append((surface_for(thing), feel or thing.stiffness))
        except HrcError as error:
            raise type(error)(f"the object '{thing.name}': {error}") from error
        slide(objects[-1][0], np.zeros(3), np.zeros(3))
        if feel:
            add_force(feel.patches[0].field, np.zeros(4), 1.0, np.zeros(3))
            reach(feel.patches[0].facets, 1.0, 0.0, 0.0)
    return Stock(tuple(objects), course_of(settings.lesson) if settings.lesson else None)


class Scene(Stateful):
    """For one session. It lies in the follower's world, or with none in the leader's."""

    def __init__(self, settings: Haptics, stock: Stock, dt: float, *, blends: bool) -> None:
        self._pace, self._blends = dt / settings.alpha_time, blends and bool(settings.objects)
        self._objects = [
            Replay(*made, thing.pose.matrix, dt, thing.texture)
            for thing, made in zip(settings.objects, stock.objects, strict=True)
        ]
        self._fences = Fences(settings.cues, dt) if settings.cues.forbidden else None
        self._tutor = Tutor(stock.course, dt) if stock.course else None
        self.alpha = np.array(settings.alpha) if self._blends else np.full(3, float(not blends))
        self._wanted, self._lifted, self._begun = self.alpha.copy(), 0, False
        self._probe, self._virtual = np.zeros(3), 0.0
        self.energy = self.supplied = 0.0

    @property
    def buzz(self) -> Array | None:
        """To be added after the guard."""
        return self._fences.buzz if self._fences and self._fences.warning >= 0 else None

    def turn(self, dials: Dials) -> None:
        """With each order. Before the first step, alpha goes to its value at once."""
        if self._blends:
            self._wanted = np.clip(dials[:3], 0.0, 1.0)
            self.alpha = self.alpha if self._begun else self._wanted.copy()
        self._lifted = int(dials.lifted)
        if self._tutor:
            self._tutor.ask(int(dials.trial), int(dials.method))

    def step(self, probe: Array, velocity: Array, felt: float) -> Array:
        """The force on the probe. `felt` is the size of the last force on the leader."""
        self._probe, self._begun, force, rise = probe.copy(), True, np.zeros(3), 0.0
        if self._blends:
            change = (self._wanted - self.alpha).clip(-self._pace, self._pace)
            self.alpha, rise = self.alpha + change, max(*change.tolist(), 0.0)
        for thing in self._objects:
            force += thing.step(probe)
        self._virtual, self.energy = (
            math.hypot(*force.tolist()),
            sum(o.energy for o in self._objects),
        )
        force, self.supplied = self.alpha * force, rise * self.energy
        if fences := self._fences:
            force += fences.step(probe, velocity, self._lifted)
            self.energy += fences.energy
        if tutor := self._tutor:
            force += tutor.step(probe, velocity, felt)
            self.energy, self.supplied = self.energy + tutor.energy, self.supplied + tutor.supplied
        return np.asarray(force)

    def places(self) -> list[float]:
        """As `PLACES` lists them."""
        probe: list[float] = self._probe.tolist()
        return probe + (self._tutor.places() if self._tutor else probe * 3)

    def readout(self, real: float = 0.0) -> list[float]:
        """A `Readout`. `real` is the size of the follower's force."""
        warning = self._fences.warning if self._fences else -1
        values = [*self.alpha.tolist(), real, self._virtual, warning]
        if tutor := self._tutor:
            values += tutor.trial, tutor.phase, tutor.time, tutor.distance, tutor.impulse
            values.append(tutor.error)
        return list(map(float, Readout(*values)))
