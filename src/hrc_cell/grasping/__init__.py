"""Grasp analysis in space and in the plane, for fingers, jaws, or robots that share a load."""

from hrc_cell.grasping.contacts import Contact
from hrc_cell.grasping.grasp import Grasp
from hrc_cell.grasping.measures import Quality, quality
from hrc_cell.grasping.transmission import Dexterity, Ellipsoid, Transmission

__all__ = ["Contact", "Dexterity", "Ellipsoid", "Grasp", "Quality", "Transmission", "quality"]
