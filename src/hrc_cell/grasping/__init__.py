"""Grasp analysis in space and in the plane, for fingers, jaws, or robots that share a load."""

from hrc_cell.grasping.contacts import Contact
from hrc_cell.grasping.grasp import Grasp
from hrc_cell.grasping.measures import quality
from hrc_cell.grasping.transmission import Transmission

__all__ = ["Contact", "Grasp", "Transmission", "quality"]
