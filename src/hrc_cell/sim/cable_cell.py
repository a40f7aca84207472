"""A cell with its cable robot in lock step: the live cores under the real interlock."""

import math
from collections.abc import Callable, Sequence

from hrc_cell.cell.load import Cell
from hrc_cell.errors import HrcError, RefusedError
from hrc_cell.mechanisms.cable.dynamics import VELOCITY
from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.lockstep import LockStep
from hrc_cell.mechanisms.cable.pilot import Trip
from hrc_cell.mechanisms.cable.planning import place_of, plan_move
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.room import Room
from hrc_cell.mechanisms.cable.signals import Outcome, Sample
from hrc_cell.safety.interlock import Reset
from hrc_cell.safety.machine import State
from hrc_cell.safety.permit_holder import PermitHolder
from hrc_cell.sim.offline import OfflineCell
from hrc_cell.sim.people import VISITOR, Walk

_CYCLES_PER_BEAT, _CYCLES_PER_SAMPLE = 2, 4
_TIME_TO_RESET = 5.0


class CableCell:
    """Also a `studies.cable.delivery.Stage`. It starts latched, as a launched cell does."""

    def __init__(self, cell: Cell) -> None:
        self._rig = rig = Rig.in_cell(cell)
        self._room, self._visitor = Room(rig, cell), cell.settings.sim.visitor
        self.loop = LockStep(rig, seed=cell.settings.sim.seed)
        self.holder = PermitHolder("cable", cell.settings.safety.lease, servo_id=1)
        self.offline = OfflineCell(cell, feeders=[self.holder])
        self.samples: list[Sample] = []
        self._cycles = 0

    @property
    def fraction(self) -> float:
        """Of the present move."""
        return trip.pace.fraction() if (trip := self.loop.pilot.trip) else 0.0

    @property
    def clips(self) -> int:
        """The cycles in which the law has asked for a tension beyond the limits."""
        return self.loop.pilot.law.clipped

    def step(self) -> None:
        """One cycle of the cable robot, and the cell's that fall into it."""
        loop, pilot, holder = self.loop, self.loop.pilot, self.holder
        if not loop.dead:
            holder.tick(loop.time, moving=pilot.moving, trouble=pilot.trouble)
            if self._cycles % _CYCLES_PER_BEAT == 0:
                self.offline.tell(holder.heartbeat(pilot.senses.balls()))
        loop.step(holder=holder)
        self.offline.run(loop.time - self.offline.time)
        if self._cycles % _CYCLES_PER_SAMPLE == 0:
            true, speed = loop.simulator, math.hypot(*loop.simulator.state[VELOCITY])
            truth = loop.time, true.world_T_platform, speed, true.tensions.copy()
            told = pilot.senses.observer.mass, pilot.state, pilot.trouble or holder.reason
            self.samples.append(Sample(*truth, *told))
        self._cycles += 1

    def wait(self, seconds: float, until: Callable[[], object] = bool) -> bool:
        """Step for that long, or until the condition holds; say whether it does."""
        for _ in range(round(seconds / PERIOD)):
            if until():
                break
            self.step()
        return bool(until())

    def reset(self) -> None:
        """Ask until it is granted."""
        end, interlock = self.loop.time + _TIME_TO_RESET, self.offline.interlock
        while self.holder.latched or interlock.decision.state == State.LATCHED:
            if self.loop.time > end:
                raise HrcError(f"no reset: {interlock.decision.reason}")
            self.offline.tell(Reset())
            self.wait(0.1)

    def start(self, to: str | Sequence[float]) -> Trip:
        """As a goal does."""
        if self.holder.latched:
            raise RefusedError(f"the cell is stopped: {self.holder.reason}. Reset it first.")
        senses, target = (
            self.loop.pilot.senses,
            place_of(self._rig, to) if isinstance(to, str) else to,
        )
        mass = senses.observer.mass
        move = plan_move(self._rig, senses.position, target, mass=mass, room=self._room)
        return self.loop.pilot.start(move)

    def move(self, to: str | Sequence[float], meanwhile: Callable[[], None]) -> Outcome:
        """To its end."""
        try:
            trip = self.start(to)
        except HrcError as error:
            return Outcome(error.exit_status, str(error))
        while not trip.done:
            meanwhile()
            self.step()
        return (
            Outcome(trip.failure.exit_status, str(trip.failure)) if trip.failure else Outcome(0, "")
        )

    def walk_in(self) -> None:
        """Send the visitor, if the cell has one."""
        if self._visitor:
            self.offline.physics.walk(VISITOR, Walk.visit(self._visitor))

    def set_mass(self, mass: float) -> None:
        """Change the true load."""
        self.loop.simulator.mass = mass
