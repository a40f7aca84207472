"""Rigid bodies with exact contact: no penetration, no creep, and the round Coulomb cone."""

from hrc_cell.mechanisms.contact.forces import Load, Servo
from hrc_cell.mechanisms.contact.results import Step
from hrc_cell.mechanisms.contact.solids import Surface
from hrc_cell.mechanisms.contact.solver import Solver
from hrc_cell.mechanisms.contact.world import World

__all__ = ["Load", "Servo", "Solver", "Step", "Surface", "World"]
