"""The driver for a YuMi without EGM: short point-to-point moves over a RAPID socket."""

from hrc_cell.drivers.abb.doctor import SOCKETS_IN_THE_BACKGROUND, examine_yumi
from hrc_cell.drivers.base import Driver
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding
from hrc_cell.drivers.rapid.driver import RapidDriver
from hrc_cell.drivers.rapid.protocol import MODULE


def make_driver(hookup: Hookup) -> Driver:
    """For both arms."""
    return RapidDriver(hookup)


def examine(hookup: Hookup) -> list[Finding]:
    """The controller's version, options, program and mode."""
    return examine_yumi(hookup, MODULE, (6, 6), SOCKETS_IN_THE_BACKGROUND)
