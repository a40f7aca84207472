"""A human hand of 24 joints, after the ImmerSence project's deliverable D4.2.1."""

from hrc_cell.mechanisms.hand.anatomy import FINGERS, JOINTS
from hrc_cell.mechanisms.hand.constraints import constrained, flexed, reconstruct
from hrc_cell.mechanisms.hand.model import Hand

__all__ = ["FINGERS", "JOINTS", "Hand", "constrained", "flexed", "reconstruct"]
