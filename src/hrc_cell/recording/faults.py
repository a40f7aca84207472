"""Tells a fault from the other reasons for a latched stop."""

_ORDERLY = ("safety/stop was called", "is shutting down", "was told to stop")


class FaultWatch:
    """Follows the interlock and every arm, since either can die and leave the other to tell.

    A cell that has not run yet has no fault. One that ran, and is found to have just started, has.
    """

    def __init__(self) -> None:
        self._free: set[str] = set()
        self._running = False

    def cause(self, topic: str, state: str, reason: str) -> str:
        """Of the fault that this state or status is the first to tell of, or an empty string."""
        is_free = state != "latched"
        if is_free == (topic in self._free):  # Nothing new.
            return ""
        (self._free.add if is_free else self._free.remove)(topic)
        ran, self._running = self._running, is_free
        if is_free or not ran:
            return ""
        cause = cause_of(reason) or "a latched stop"
        return "" if cause.endswith(_ORDERLY) else cause


def cause_of(reason: str) -> str:
    """The reason for a latch, without the interlock's advice."""
    return reason.removesuffix("; call safety/reset").partition("; no reset while ")[0]
