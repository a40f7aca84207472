"""The KUKA LBR iiwa, through the Fast Robot Interface."""

from hrc_cell.drivers.fri.checks import examine as examine
from hrc_cell.drivers.fri.driver import make_driver as make_driver
