"""A platform on four cables, after Kumar, Antoine, Zattarin, Papot and Abba."""

from hrc_cell.mechanisms.cable.lockstep import LockStep
from hrc_cell.mechanisms.cable.planning import plan_move
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.statics import equilibria

__all__ = ["LockStep", "Rig", "equilibria", "plan_move"]
