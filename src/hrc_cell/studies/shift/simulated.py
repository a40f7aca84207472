"""A shift in the lock-step simulation, through the same planner, gate and interlock as live."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from hrc_cell.cell.simulation import SimVisitor
from hrc_cell.client import Simulation, simulate
from hrc_cell.errors import InputError, StoppedError, TaskError
from hrc_cell.studies.shift.settings import Halt, Shift
from hrc_cell.studies.shift.tally import STOPPED, Cycle, Measured, measure, mode_of
from hrc_cell.studies.shift.tasks import task_of

_LONGEST_CYCLE = 900.0
"""s that the last cycle may go on after the person has left."""


class Worked(NamedTuple):
    """What came of a simulated shift."""

    measured: Measured
    stops: int
    """Monitored ones, and those for a person who has walked in through a curtain."""
    collisions: int
    """By the simulator's ground truth."""
    own: dict[str, float]
    """The means of the numbers that a script's function has returned."""


def simulate_shift(cell_file: str, shift: Shift) -> Worked:
    """`cell_file` is the text of one, with absolute paths. No robot is spoken to."""
    with tempfile.TemporaryDirectory(prefix="hrc_shift_") as folder:
        (path := Path(folder, "cell.yaml")).write_text(cell_file, encoding="utf-8")
        with simulate(path) as cell:
            try:
                return _Foreman(cell, shift).work()
            except StoppedError:
                cause = cell.safety().reason.partition("; ")[0]
                raise StoppedError(
                    f"the simulated cell latched after {cell.time:.1f} s: {cause}. In a shift, "
                    "only a curtain that the person has walked through is reset, and a script must "
                    "then call wait_for_reset(). Give another 'route', or 'visits: 0'."
                ) from None


class _Foreman:
    """The task runs as a job, and this notes the interlock's state after each step."""

    def __init__(self, cell: Simulation, shift: Shift) -> None:
        self._cell, self._shift = cell, shift
        self._task = task_of(shift, cell)
        self._cycles: list[Cycle] = []
        self._open: dict[str, float] = defaultdict(float)
        self._seconds: dict[str, float] = defaultdict(float)
        self._own: dict[str, list[float]] = defaultdict(list)
        self._noted, self._mode = cell.time, ""
        self._stops, self._over, self._is_visiting = 0, False, False
        self._job = cell.start(self._repeat)

    def work(self) -> Worked:
        cell, shift = self._cell, self._shift
        route, speed = _route(shift, cell.settings.sim.visitor)
        if not shift.visits:
            self._spend(shift.away)
        for _ in range(shift.visits):
            self._spend(shift.away + (route[0].stay if route else 0.0))
            self._is_visiting = True
            walked: list[tuple[float, float]] = [halt.at for halt in route[:1]]
            for halt in route[1:]:
                walked.append(halt.at)
                if halt.stay or halt is route[-1]:
                    self._walk(walked, speed)
                    self._spend(halt.stay)
                    walked = [halt.at]
            if route:
                self._walk([halt.at for halt in reversed(route)], speed)
            if self._has_walked_in():
                cell.reset()
                self._note()
            self._is_visiting = False
        self._over = True
        self._spend(_LONGEST_CYCLE)
        if not self._job.done:
            raise TaskError(
                f"a cycle had not ended {_LONGEST_CYCLE:g} s after the last visit "
                f"({cell.safety().reason or 'nothing holds the arm back'}). The route must begin "
                "outside the cell, and a script's function must return after each cycle."
            )
        own = {name: fmean(values) for name, values in self._own.items()}
        measured = measure(self._cycles, self._seconds)
        return Worked(measured, self._stops, cell.truth().collisions, own)

    def _repeat(self) -> None:
        while not self._over:
            began, returned = self._cell.time, self._task()
            if self._cell.time == began:
                raise InputError("the script's function takes no time. Let it do one cycle.")
            self._note()
            self._cycles.append(Cycle(dict(self._open)))
            self._open.clear()
            for name, value in returned.items() if isinstance(returned, Mapping) else ():
                if isinstance(value, Real):
                    self._own[str(name)].append(float(value))

    def _walk(self, points: list[tuple[float, float]], speed: float) -> None:
        self._cell.walk(*points, speed=speed)
        self._spend(sum(map(math.dist, points, points[1:])) / speed)

    def _spend(self, seconds: float) -> None:
        end = self._cell.time + seconds

        def has_passed() -> bool:
            self._note()
            if self._cell.safety().state == "latched" and not self._has_walked_in():
                return True
            return self._job.done or self._cell.time >= end - 1e-9

        self._cell.wait_until(has_passed)
        if self._job.done:
            self._job.result()
        if not self._has_walked_in():
            self._cell.require_no_stop()

    def _has_walked_in(self) -> bool:
        """Whether the person has latched the cell at a curtain, and will reset it on leaving."""
        safety, curtains = self._cell.safety(), self._cell.settings.safety.curtains
        broken = tuple(f"{curtain.name} is broken" for curtain in curtains)
        return self._is_visiting and safety.state == "latched" and safety.reason.startswith(broken)

    def _note(self) -> None:
        safety, now = self._cell.safety(), self._cell.time
        mode = mode_of(safety.state, safety.closed_stations) or STOPPED
        self._stops += mode == STOPPED != self._mode
        self._open[mode] += now - self._noted
        if not self._over:
            self._seconds[mode] += now - self._noted
        self._noted, self._mode = now, mode


def _route(shift: Shift, visitor: SimVisitor | None) -> tuple[list[Halt], float]:
    if shift.route or visitor is None:
        return shift.route, shift.walking_speed
    *way, end = visitor.route
    return [*(Halt(at=point) for point in way), Halt(at=end, stay=visitor.stay)], visitor.speed
