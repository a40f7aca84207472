"""The demo's run in a cell, live or in lock step, and its judgement by the ground truth."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.errors import HrcError, InputError, RefusedError
from hrc_cell.mechanisms.cable.planning import plan_move
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.room import Room
from hrc_cell.mechanisms.cable.signals import Outcome, Sample
from hrc_cell.robot.frames import Array

_VISIT_AT, _UNLOADED, _UNLOADING = 0.3, 5 / 6, 1.5
_LONGEST_STAND = 60.0


class Stage(Protocol):
    """A simulated cell that has been reset."""

    samples: list[Sample]

    @property
    def fraction(self) -> float:
        """Of the present move."""

    @property
    def clips(self) -> int:
        """The cycles in which the law has asked for a tension beyond the limits."""

    def move(self, to: str | Sequence[float], meanwhile: Callable[[], None]) -> Outcome:
        """To its end."""

    def walk_in(self) -> None:
        """Send the visitor."""

    def set_mass(self, mass: float) -> None:
        """Change the true load."""

    def wait(self, seconds: float) -> object:
        """That long."""


def check_route(cell: Cell) -> None:
    """Refuse a cell that has no way from its first place to its second, before it is started."""
    rig = Rig.in_cell(cell)
    if len(places := rig.settings.places) < 2:
        raise InputError("the demo goes from the first of 'cable.places' to the second. Give two.")
    start, mass = rig.settings.sim.start or places[0].xyz, rig.settings.sim.mass
    plan_move(rig, start, places[1].xyz, mass=mass, room=Room(rig, cell))


def deliver(cell: Cell, stage: Stage, say: Callable[[str], None]) -> dict[str, Any]:
    """A target that is too high; to the second place; a load is taken; back, past a visitor."""
    settings = Rig.in_cell(cell).settings
    (home, station), narrator = settings.places[:2], _Narrator(stage, say)
    mass, first = _UNLOADED * (settings.sim.mass or settings.mass), len(stage.samples)
    too_high = [*np.mean(settings.anchors, axis=0)[:2], 0.95 * settings.height]
    say("Asking for a target just under the anchors.")
    refusal = stage.move(too_high, narrator)
    say(f"  refused: {refusal.message}" if refusal.status else "  that was not refused")
    errors: list[float] = []
    strays: list[float] = []
    message = "" if refusal.status == RefusedError.exit_status else "no target was refused."
    for place in () if message else (station, home):
        say(f"Moving to {place.name}.")
        began, narrator.visits = (
            len(stage.samples),
            place is home and bool(cell.settings.sim.visitor),
        )
        if message := stage.move(place.name, narrator).message:
            break
        stage.wait(0.2)
        way = np.array([sample.world_T_platform[:3, 3] for sample in stage.samples[began - 1 :]])
        errors.append(float(np.linalg.norm(way[-1] - place.xyz)))
        strays.append(_off_the_line(way, np.array(place.xyz)))
        say(f"  arrived within {1e3 * errors[-1]:.1f} mm, and braked")
        if place is station:
            say(f"A load is taken off, which leaves {mass:.1f} kg.")
            stage.set_mass(mass)
            stage.wait(_UNLOADING)
            say(f"  the estimate is {stage.samples[-1].estimated_mass:.1f} kg")
    tensions = np.array([sample.tensions for sample in stage.samples[first - 1 :]])
    outside = (tensions < settings.min_tension) | (tensions > settings.max_tension)
    if violations := int(outside.any(axis=1).sum()) + stage.clips:
        message = message or "a tension has left its limits."
    return {
        "completed": not message,
        "message": message,
        "refusal": refusal.message,
        "arrival_errors_mm": [1e3 * error for error in errors],
        "off_the_line_mm": 1e3 * max(strays) if strays else None,
        "stands": narrator.stands,
        "tension_violations": violations,
        "least_tension_n": float(tensions.min()),
        "greatest_tension_n": float(tensions.max()),
        "estimated_mass_kg": stage.samples[-1].estimated_mass,
    }


class _Narrator:
    """Called all through a move: says why the platform stands, and sends the visitor in."""

    def __init__(self, stage: Stage, say: Callable[[str], None]) -> None:
        self._stage, self._say = stage, say
        self.visits = False
        self.stands: list[str] = []
        self._standing_since: float | None = None

    def __call__(self) -> None:
        if self.visits and _VISIT_AT <= self._stage.fraction < 1:
            self.visits = False
            self._say("  a person walks in")
            self._stage.walk_in()
        now = self._stage.samples[-1]
        if now.state == "waiting" and now.reason and self._standing_since is None:
            self._standing_since = now.time
            self.stands.append(now.reason)
            self._say(f"  it stands on its line, braked: {now.reason}")
        elif now.state == "moving" and self._standing_since is not None:
            self._standing_since = None
            self._say("  it goes on")
        if now.time - (self._standing_since or now.time) > _LONGEST_STAND:
            raise HrcError(f"the platform has stood for {_LONGEST_STAND:g} s: {now.reason}.")


def _off_the_line(points: Array, target: Array) -> float:
    along = (target - points[0]) / max(float(np.linalg.norm(target - points[0])), 1e-9)
    return float(np.linalg.norm(np.cross(points - target, along), axis=1).max())
