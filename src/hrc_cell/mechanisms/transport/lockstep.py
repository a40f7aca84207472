"""The group and its simulator in lock step, with no ROS and no clock."""

from collections.abc import Callable

from hrc_cell.errors import StoppedError
from hrc_cell.mechanisms.transport.chart import Site
from hrc_cell.mechanisms.transport.legs import Leg
from hrc_cell.mechanisms.transport.mission import Mission
from hrc_cell.mechanisms.transport.pilot import PERIOD, Pilot
from hrc_cell.mechanisms.transport.simulator import (
    BEAM_STEP,
    FARTHEST,
    FIRST_BEAM,
    SCAN_PERIOD,
    Simulator,
)

_SCAN_CYCLES, _CHECK_CYCLES = round(SCAN_PERIOD / PERIOD), 2


class LockStep:
    """`mission.carry` runs as fast as it can. Planning takes no simulated time."""

    def __init__(self, site: Site) -> None:
        self.pilot = Pilot(site.settings)
        self.simulator = Simulator(site.settings, site.fixtures, self.pilot.sensed)
        self.simulator.command = self.pilot.command
        self.mission = Mission(site, self.pilot, self._run)
        self.permit: Callable[[], float] = lambda: 1.0
        """Called in each cycle, for the share of speed. It may raise, which drops the goal."""
        self._cycle = 0
        self.step(0.0)

    def step(self, allowed: float) -> None:
        """One cycle."""
        pilot, simulator = self.pilot, self.simulator
        simulator.commanded.fill(simulator.time)
        simulator.advance(PERIOD)
        self._cycle += 1
        pilot.step(simulator.time, PERIOD, allowed)
        if self._cycle % _SCAN_CYCLES == 0:
            for robot, mute in enumerate(simulator.bases["mute"].tolist()):
                if pilot.listens(robot) and not mute:
                    pilot.see(robot, FIRST_BEAM, BEAM_STEP, simulator.scan(robot), FARTHEST)

    def _run(self, leg: Leg) -> None:
        pilot = self.pilot
        pilot.begin(leg)
        try:
            while not pilot.ended:
                self.step(self.permit())
                if self._cycle % _CHECK_CYCLES == 0 and (trouble := pilot.trouble()):
                    raise StoppedError(f"the cell is stopped: {trouble}.")
        finally:
            pilot.abort()
            while not pilot.ended:
                self.step(0.0)
