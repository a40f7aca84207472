"""The parallelogram with which a mobile robot lifts its side of a payload onto its own back."""

from hrc_cell.cell.lifter import Lifter
from hrc_cell.mechanisms.lifter.design import LifterDesign, design_lifter

__all__ = ["Lifter", "LifterDesign", "design_lifter"]
