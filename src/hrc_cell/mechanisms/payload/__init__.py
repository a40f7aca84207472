"""A payload for several mobile robots: finding it, weighing it, and placing them round it."""

from hrc_cell.mechanisms.payload.finding import Sighting, find_payload
from hrc_cell.mechanisms.payload.holding import liftable_mass, stability_margin
from hrc_cell.mechanisms.payload.placing import Placing, place, place_anew, warm_up
from hrc_cell.mechanisms.payload.terms import Load, Obstacles, Scan, Stance
from hrc_cell.mechanisms.payload.weighing import guess_load, weigh

__all__ = [
    "Load",
    "Obstacles",
    "Placing",
    "Scan",
    "Sighting",
    "Stance",
    "find_payload",
    "guess_load",
    "liftable_mass",
    "place",
    "place_anew",
    "stability_margin",
    "warm_up",
    "weigh",
]
