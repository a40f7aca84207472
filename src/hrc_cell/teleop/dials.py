"""What the operator sets on a scene while it runs: alpha, and a lesson's trial."""

import math
from collections.abc import Collection, Sequence

from hrc_cell.cell.haptics import Haptics
from hrc_cell.haptics.terms import METHODS, Dials, Readout
from hrc_cell.teleop.words import Figures

_TRIAL_TIMEOUT = 1.0
"""s without its request after which a trial ends, for good."""


class Panel:
    """Alpha outlasts a session. A request for a trial is a stream, and quotes the `offer`.

    So no request that is late, replayed or from before a restart can move the leader.
    """

    def __init__(self, settings: Haptics, offer: int = 1) -> None:
        self.offer = offer
        """The number that begins the next trial, once."""
        self._stations = [region.station for region in settings.cues.forbidden]
        self.alpha: Sequence[float] = settings.alpha
        self._trial, self._method, self._heard = 0, 0, -math.inf

    def set_alpha(self, alpha: Sequence[float]) -> bool:
        """Whether it was taken."""
        if fits := len(alpha) == 3 and all(0 <= value <= 1 for value in alpha):
            self.alpha = tuple(map(float, alpha))
        return fits

    def ask(self, now: float, trial: int, method: str) -> None:
        """Any request but the next trial's, or the running one's, ends the trial that runs."""
        request = trial, METHODS.index(method) if method in METHODS else -1
        if trial == self.offer and method in METHODS:
            (self._trial, self._method), self._heard, self.offer = request, now, trial + 1
        elif request == (self._trial, self._method) and now - self._heard <= _TRIAL_TIMEOUT:
            self._heard = now
        else:
            self._heard = -math.inf

    def dials(self, now: float, closed: Collection[str] | None) -> Dials:
        """`closed` are the stations that are; while that is unknown, all count as closed."""
        lifted = sum(
            1 << index
            for index, station in enumerate(self._stations)
            if station and closed is not None and station not in closed
        )
        x, y, z = self.alpha
        trial = self._trial if now - self._heard <= _TRIAL_TIMEOUT else 0
        return Dials(x, y, z, lifted, trial, self._method)


def split(figures: Figures) -> tuple[Figures, Readout]:
    """A scene's leader's figures without the readout, and that."""
    count, places = len(Readout._fields), figures.places
    if len(places) < count:
        return figures, Readout()
    return figures._replace(places=places[:-count]), Readout(*places[-count:])
