"""The controller on the simulator, with no ROS and no clock."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hrc_cell.mechanisms.cable.law import PERIOD
from hrc_cell.mechanisms.cable.pilot import Pilot
from hrc_cell.mechanisms.cable.planning import plan_move
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.simulator import Simulator
from hrc_cell.robot.frames import Array
from hrc_cell.safety.permit_holder import PermitHolder


class Log(NamedTuple):
    """A row for each cycle. The first four are ground truth."""

    times: Array
    states: Array
    """Position, velocity, quaternion, and angular velocity in the platform's axes."""
    tensions: Array
    masses: Array
    references: Array
    """The position and quaternion of the plan."""
    demands: Array
    """The law's tensions, before its limits."""
    commands: Array
    estimated_masses: Array
    braked: Array


class LockStep:
    """A command reaches the drives half a period after the measurements that it is made from."""

    def __init__(self, rig: Rig, start: ArrayLike | None = None, seed: int = 0) -> None:
        self.simulator, self.pilot = Simulator(rig, start, seed), Pilot(rig)
        self.dead = False
        """Whether the controller has stopped running."""
        self.clock: Callable[[], float] = float
        """Give it a clock, and `step_times` has what each cycle of the controller took."""
        self.step_times: list[float] = []
        self._rows: list[tuple[float | Array, ...]] = []

    @property
    def time(self) -> float:
        """Since the start."""
        return self.simulator.time

    def step(self, allowed: float = 1.0, holder: PermitHolder | None = None) -> None:
        """One cycle, at that share of the top speed, or as a permit's holder allows."""
        simulator, pilot, now, command = self.simulator, self.pilot, self.time, None
        winches, poses = simulator.winches(), simulator.poses()
        if not self.dead:
            began = self.clock()
            if winches:
                pilot.senses.take_winches(winches)
            for pose in poses:
                pilot.senses.take_pose(pose)
            command = pilot.obey(holder, now) if holder else pilot.step(now, allowed)
            self.step_times.append(self.clock() - began)
        law, mass = pilot.law, pilot.senses.observer.mass
        truth = now, simulator.state.copy(), simulator.tensions.copy(), simulator.mass
        own = law.reference, law.demand.copy(), law.tensions.copy(), mass
        self._rows.append((*truth, *own, simulator.braked))
        simulator.advance(now + PERIOD / 2)
        if command:
            simulator.take(command)
        simulator.advance(len(self._rows) * PERIOD)

    def run(
        self, duration: float, until: Callable[[], object] = bool, allowed: float = 1.0
    ) -> bool:
        """Step for that long, or until the condition holds; say whether it does."""
        for _ in range(round(duration / PERIOD)):
            if until():
                break
            self.step(allowed)
        return bool(until())

    def log(self) -> Log:
        """Of every cycle so far."""
        log = Log(*(np.array(column) for column in zip(*self._rows, strict=True)))
        # A cycle's reference is for the time when its command acts. At first there is none.
        known = log.references.any(axis=1)
        for column in log.references.T if known.any() else ():
            column[:] = np.interp(
                log.times, log.times[known] + self.pilot.senses.lead, column[known]
            )
        return log


def warm_up() -> None:
    """Load or compile all that a cycle and a plan call, so that no real one waits for it."""
    loop = LockStep(rig := Rig.of(), start := (2.0, 2.0, 1.5))
    loop.run(0.1)
    loop.pilot.start(plan_move(rig, start, start))
    loop.run(0.2)
