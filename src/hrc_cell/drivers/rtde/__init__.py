"""Universal Robots. ur_rtde commands the arm from a process of its own; the servo reads the state.

This file imports nothing heavy, so that the commanding process starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hrc_cell.drivers.base import Driver
    from hrc_cell.drivers.hookup import Hookup
    from hrc_cell.drivers.kinds import Finding


def make_driver(hookup: "Hookup") -> "Driver":
    """Raises `InputError` if ur_rtde is not installed."""
    from hrc_cell.drivers.rtde.driver import RtdeDriver

    return RtdeDriver(hookup)


def examine(hookup: "Hookup") -> "list[Finding]":
    """It only reads, so it does not disturb a cell that is running."""
    from hrc_cell.drivers.rtde.checks import findings

    return list(findings(hookup))
