"""What the two ends of a link say to each other, and what an end says to its arm or device."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

PERIOD = 0.01
"""s between two words, and between two reports of an arm."""
OF_THE_NODES = 0.1
"""s that the nodes may add to a round trip."""
ENERGIES = ("work", "energy_sent", "energy_received", "energy_reserve")
MOST_VALUES, LONGEST_TEXT = 64, 400


class Word(NamedTuple):
    """One message on the link. `TeleopWord.msg` describes the fields."""

    sender: int = 0
    sequence: int = 0
    sent: float = 0.0
    echo: float = 0.0
    agreement: int = 0
    simulated: bool = False
    session: int = 0
    engaged: bool = False
    obstacle: str = ""
    reason: str = ""
    packet: Sequence[float] = ()


class Flaws(NamedTuple):
    """Of a simulated link. Each way takes half the round trip, give or take half the jitter."""

    round_trip: float = 0.0
    jitter: float = 0.0
    loss: float = 0.0


class Order(NamedTuple):
    """To an arm or a device, in every tick. Session 0 stops it at once."""

    session: int = 0
    fading: bool = False
    clutch: bool = False
    packet: Sequence[float] = ()
    """The other side's, if a new one has come."""

    @property
    def numbers(self) -> list[float]:
        """As the servo takes it."""
        return [float(self.session), float(self.fading), float(self.clutch), *self.packet]


class Figures(NamedTuple):
    """How a side is doing. `TeleopState.msg` describes the fields."""

    position: Sequence[float] = (0.0,) * 3
    wrench: Sequence[float] = (0.0,) * 6
    energies: Sequence[float] = (0.0,) * 4
    places: Sequence[float] = ()


class Report(NamedTuple):
    """The newest from an arm or a device."""

    session: int = 0
    coupled: bool = False
    """Whether it feels the other side yet."""
    reason: str = ""
    """Why it is leaving the session, or has left it."""
    packet: Sequence[float] = ()
    figures: Figures = Figures()


class Port(Protocol):
    """An arm or a device, as its end of the link sees it."""

    def obstacle(self, now: float) -> str:
        """Why it cannot begin a session."""

    def report(self, now: float) -> Report:
        """The same object, until there is a newer one."""

    def order(self, now: float, order: Order) -> None:
        """Pass it on."""
