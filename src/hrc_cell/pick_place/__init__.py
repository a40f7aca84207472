"""Pick and place beside a person, written with the public client."""

from hrc_cell.pick_place.sorter import Sorter
from hrc_cell.pick_place.tally import Tally

__all__ = ["Sorter", "Tally"]
