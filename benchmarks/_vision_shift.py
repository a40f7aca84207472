"""Pick and place in lock step with a person who moves about, judged by the ground truth."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hrc_cell.cell.common import Point
from hrc_cell.client import Job, Pose, Simulation, simulate
from hrc_cell.pick_place import Sorter, Tally
from hrc_cell.robot.frames import Array
from hrc_cell.sim.placed import Placed
from hrc_cell.sim.station_judge import StationJudge
from hrc_cell.sim.worker import Worker

BATCH, GOOD, IMPATIENCE = range(4, 9), 0.6, 0.3
_WALK = 1.2


class LockStepStage:
    """What the worker needs of a simulation."""

    def __init__(self, cell: Simulation, sorter: Sorter) -> None:
        self._cell, self._sorter = cell, sorter
        self._physics = cell._link.offline.physics  # noqa: SLF001
        self.judge = StationJudge(self._physics.controller.model, cell.settings.stations)
        self.job: Job[Any] = cell.start(sorter.run, wait_first=True)

    def walk(self, points: Sequence[Point]) -> None:
        """At a walking pace."""
        self._cell.walk(*points, speed=_WALK)
        self.sleep(float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum()) / _WALK)

    def sleep(self, seconds: float) -> None:
        """A run that has ended raises its reason."""
        end = self._cell.time + seconds
        while self._cell.time < end:
            self._cell.sleep(0.02)
            qpos, (person,) = self._physics.controller.data.qpos, self._physics.people.values()
            self.judge.observe(self._cell.time, qpos, person)
            if self.job.done:
                self.job.result()

    def parts(self) -> list[Placed]:
        """The ground truth."""
        return [Placed(part.number, part.kind, part.pose.matrix) for part in self._cell.parts()]

    def change(self, add: Sequence[tuple[str, Array]], remove: Collection[int]) -> list[int]:
        """They settle as time passes."""
        self._cell.remove_parts(remove)
        return [self._cell.add_part(kind, Pose.from_matrix(at), settle=False) for kind, at in add]

    def tally(self) -> Tally:
        """As the arm shows it."""
        return self._sorter.tally


def shift(model: Path, name: str, robot: str, parts: int, seed: int) -> dict[str, float]:
    """Counts, and the greatest of two figures."""
    with simulate(name, robot=robot, seed=seed, model=model) as cell:
        cell.remove_parts()
        sorter = Sorter(cell)
        stage = LockStepStage(cell, sorter)
        worker = Worker(cell.settings, stage, seed)
        worker.work(parts, BATCH, GOOD, IMPATIENCE)
        stage.job.cancel()
        tally, handling, judge = sorter.tally, cell.handling(), stage.judge
        return dict(
            worker.score(),
            claimed=tally.binned,
            moved=tally.moved,
            missed=tally.missed,
            dropped=tally.dropped,
            entries=judge.entries,
            walked_in_on_the_arm=judge.intrusions,
            collisions=cell.truth().collisions,
            strikes=handling.strikes,
            seconds=round(cell.time),
            greatest_grip_force=handling.greatest_grip_force,
            fastest_beside=judge.fastest_beside,
        )
