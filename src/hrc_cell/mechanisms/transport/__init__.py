"""Mobile robots that find a payload, lift it together and carry it to a station."""

from hrc_cell.mechanisms.transport.chart import Site
from hrc_cell.mechanisms.transport.delivering import Order
from hrc_cell.mechanisms.transport.lockstep import LockStep

__all__ = ["LockStep", "Order", "Site"]
