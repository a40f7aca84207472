"""A serial chain that hangs on a spring, in the notation of Lynch and Park's Modern Robotics."""

from hrc_cell.mechanisms.puppet.robots import load_chain
from hrc_cell.mechanisms.puppet.simulation import DivergedError, puppet

__all__ = ["DivergedError", "load_chain", "puppet"]
