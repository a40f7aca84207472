"""Joins a driver to the servo's core. All that the driver says becomes a request, and is logged."""

from collections.abc import Callable

from hrc_cell.drivers.base import SILENT, Driver, Reading
from hrc_cell.servo.core import ServoCore
from hrc_cell.servo.requests import Halt, Request, RobotNews

_CONNECT_TIME = 0.02
_OVERSLEPT = 0.02
"""s: a wait that ends so much later than it should shows a stall of this PC."""


class Plug:
    """In each cycle: `read`, step the core with the reading and `news`, and `write`."""

    def __init__(
        self, driver: Driver, core: ServoCore, clock: Callable[[], float] = lambda: 0.0
    ) -> None:
        """In lock step there is no `clock`."""
        self.driver, self._core, self._clock = driver, core, clock
        self._connected, self._late = False, 0.0
        self._told = RobotNews("", 1.0)

    def read(self, timeout: float) -> Reading | None:
        """Wait for the robot's next cycle. A lost link is taken up again, into a latched stop."""
        self._connected = self._connected or self.driver.connect(_CONNECT_TIME)
        began = self._clock()
        reading = self.driver.read(timeout) if self._connected else None
        self._connected = reading is not None
        self._late = 0.0 if self._connected else self._clock() - began - timeout
        return reading

    def news(self) -> list[Request]:
        """What the driver has to say beside the reading."""
        driver = self.driver
        requests: list[Request] = list(driver.answers())
        speed = int(100 * min(driver.speed, 1.0) + 1e-6) / 100 if driver.speed > 0 else 0.0
        if (news := RobotNews("" if self._connected else self._silence(), speed)) != self._told:
            self._told = news
            requests.append(news)
        if self._connected and driver.alarm:
            requests.append(Halt(driver.alarm))
        return requests

    def write(self) -> None:
        """Pass on what the gate has let through."""
        core = self._core
        if core.seeded:
            self.driver.write(core.gate.position, core.gate.torque)
        else:
            self.driver.stop()
        for order in core.orders:
            self.driver.order(order)

    def _silence(self) -> str:
        if self._late < _OVERSLEPT:
            return self.driver.trouble
        return f"{SILENT}, or this PC has stalled: the servo woke {1e3 * self._late:.0f} ms late"
