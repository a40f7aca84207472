"""A soft finger that a cable closes, alone or in a gripper, with exact contact."""

from hrc_cell.mechanisms.finger.scenario import Scenario, load_scenario
from hrc_cell.mechanisms.finger.simulation import Run, simulate

__all__ = ["Run", "Scenario", "load_scenario", "simulate"]
