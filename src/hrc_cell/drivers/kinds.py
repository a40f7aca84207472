"""Finds a driver by its name. Its module, and the maker's library, load only where it is used.

The module `hrc_cell.drivers.NAME` has:

- `make_driver(hookup) -> Driver`, which waits for nothing;
- `examine(hookup) -> list[Finding]`, which asks the controller about itself and moves nothing.

A driver from another package is a class that takes the hookup, and may have that `examine`.
"""

from importlib import import_module
from typing import Literal, NamedTuple

from hrc_cell.cell import plugins
from hrc_cell.cell.arms import DRIVERS
from hrc_cell.drivers.base import Driver
from hrc_cell.drivers.hookup import Hookup


class Finding(NamedTuple):
    """One line of `hrc doctor`."""

    check: str
    verdict: Literal["ok", "warning", "failed", "skipped"]
    found: str
    fix: str = ""


def failure(check: str, trouble: str, otherwise: str) -> Finding:
    """From a driver's "cause; fix". `otherwise` is the fix if it names none."""
    found, _, fix = trouble.partition("; ")
    return Finding(check, "failed", found, fix or otherwise)


def make_driver(hookup: Hookup) -> Driver:
    """The driver that the cell names."""
    if (name := hookup.cell.arm.driver) in DRIVERS:
        driver: Driver = import_module(f"hrc_cell.drivers.{name}").make_driver(hookup)
    else:
        with plugins.blamed(plugins.DRIVER, name):
            driver = plugins.load(plugins.DRIVER, name)(hookup)
            driver.answers()  # It fails if the base's constructor was not called.
    return driver


def examine(hookup: Hookup) -> list[Finding]:
    """The controller's version and mode, as far as that driver's protocol tells them."""
    if (name := hookup.cell.arm.driver) in DRIVERS:
        return list(import_module(f"hrc_cell.drivers.{name}").examine(hookup))
    if not hasattr(found := plugins.load(plugins.DRIVER, name), "examine"):
        return [Finding("controller", "skipped", f"the driver {name} has no checks of its own")]
    with plugins.blamed(plugins.DRIVER, name):
        return [Finding(*finding) for finding in found.examine(hookup)]
