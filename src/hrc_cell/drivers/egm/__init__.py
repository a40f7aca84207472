"""The driver for a YuMi with the option Externally Guided Motion."""

from hrc_cell.drivers.abb.doctor import examine_yumi
from hrc_cell.drivers.base import Driver
from hrc_cell.drivers.egm.driver import MODULE, EgmDriver
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.drivers.kinds import Finding


def make_driver(hookup: Hookup) -> Driver:
    """For both arms."""
    return EgmDriver(hookup)


def examine(hookup: Hookup) -> list[Finding]:
    """The controller's version, options, program and mode."""
    return examine_yumi(hookup, MODULE, (6, 7), {"689-1": "EGM"})
