"""What a stand-in does. The module `hrc_cell.sim.stand_ins.NAME` has a `make_stand_in`."""

from abc import ABC, abstractmethod
from importlib import import_module
from ipaddress import IPv4Address

from hrc_cell.cell import plugins
from hrc_cell.cell.arms import DRIVERS
from hrc_cell.drivers.hookup import Hookup
from hrc_cell.errors import InputError
from hrc_cell.sim.physics import Physics
from hrc_cell.sim.stand_ins.cable import Cable


class StandIn(ABC):
    """In each cycle: `send`, then `receive` once or more, and then the physics advances.

    No call waits, and time is counted in cycles, so it runs on the wall clock and in lock step.
    Each digital output is wired back to the input of the same number, unless that is the
    sensor of a gripper among loose parts: see `physics.wiring`.
    """

    def __init__(self, hookup: Hookup, physics: Physics) -> None:
        self.hookup, self.physics, self.controller = hookup, physics, physics.controller
        self.cable = Cable()
        self.late = 0
        """Cycles under the PC's command whose reply had not come when the next one began."""

    @property
    @abstractmethod
    def attached(self) -> bool:
        """Whether a PC is commanding it."""

    @abstractmethod
    def send(self, slot: int, due: float) -> None:
        """Begin a cycle. `slot` counts them, and skips those that a stalled simulator lost."""

    @abstractmethod
    def receive(self) -> None:
        """Take what the PC has sent."""

    @abstractmethod
    def protective_stop(self) -> None:
        """Stop as for a collision, and stay so until `resume`."""

    @abstractmethod
    def resume(self) -> None:
        """Do at the pendant whatever a person must do there to go on; nothing if all is well."""

    @abstractmethod
    def close(self) -> None:
        """Close every socket."""


def require_loopback(hookup: Hookup) -> None:
    """Raises `InputError` unless both ends are on this machine."""
    for address in (hookup.robot_ip, hookup.host_ip):
        if not (address and IPv4Address(address).is_loopback):
            raise InputError(f"a stand-in keeps to loopback, and '{address}' is not 127.x.x.x.")


def make_stand_in(hookup: Hookup, physics: Physics) -> StandIn:
    """For the driver that the cell names. Raises `InputError` if it cannot listen."""
    require_loopback(hookup)
    if (name := hookup.cell.arm.driver) not in DRIVERS:
        with plugins.blamed(plugins.STAND_IN, name):
            plugged: StandIn = plugins.load(plugins.STAND_IN, name)(hookup, physics)
        return plugged
    module = import_module(f"hrc_cell.sim.stand_ins.{name}")
    try:
        stand_in: StandIn = module.make_stand_in(hookup, physics)
    except OSError as error:
        raise InputError(
            f"the stand-in cannot listen at {hookup.robot_ip}: {error.strerror}. If another one "
            "runs there, end it, or choose another address, ROS_DOMAIN_ID or namespace."
        ) from error
    return stand_in
