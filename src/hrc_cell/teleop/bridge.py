"""The core of the teleop node: the ends that are in this cell, and the link between or beyond."""

from collections.abc import Callable, Mapping

from hrc_cell.cell.teleop import Teleop
from hrc_cell.passivity import Link, LinkSettings
from hrc_cell.teleop.ends import Follower, Grip, Leader
from hrc_cell.teleop.words import Flaws, Port, Word


class Bridge:
    """Call `step` every `PERIOD`."""

    def __init__(
        self,
        settings: Teleop,
        ports: Mapping[str, Port],
        nonce: Callable[[], int],
        flaws: Flaws,
        *,
        simulated: bool,
    ) -> None:
        """`ports` has the arm or device of each role that is here."""
        self.leader = self.follower = None
        if "leader" in ports:
            self.leader = Leader(settings, ports["leader"], nonce, simulated=simulated)
        if "follower" in ports:
            self.follower = Follower(settings, ports["follower"], nonce, simulated=simulated)
        self.ends: dict[str, Leader | Follower] = {
            end.name: end for end in (self.leader, self.follower) if end
        }
        self.cut = False
        """Whether the link loses everything."""
        share = flaws.jitter and flaws.jitter / flaws.round_trip
        link = LinkSettings(round_trip=flaws.round_trip, jitter=share, loss=flaws.loss)
        self._links = {
            name: Link[Word](link, nonce()) for name in (() if settings.virtual else self.ends)
        }

    def step(self, now: float, grip: Grip) -> list[Word]:
        """Returns the words that are due to leave for another cell."""
        leaving: list[Word] = []
        for name, end in self.ends.items():
            word = end.step(now, grip)
            if link := self._links.get(name):
                link.cut = self.cut
                link.send(word, now)
                for arrived in link.arrivals(now + 1e-9):
                    if other := self.ends.get(end.other):
                        other.hear(now, arrived)
                    else:
                        leaving.append(arrived)
        return leaving
