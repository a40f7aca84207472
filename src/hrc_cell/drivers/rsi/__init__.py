"""The driver for a KUKA arm, through the Robot Sensor Interface of a KR C4."""

from hrc_cell.drivers.rsi.driver import make_driver as make_driver
from hrc_cell.drivers.rsi.examination import examine as examine
