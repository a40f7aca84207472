"""Digital inputs and outputs. An output counts as set once the robot reports its new level."""

from hrc_cell.drivers.base import Answer, Order
from hrc_cell.drivers.rtde import protocol
from hrc_cell.drivers.rtde.protocol import State
from hrc_cell.drivers.rtde.stream import Stream

BITS = {
    f"{bank}{way}{pin}": first + pin
    for bank, first, count in (("D", 0, 8), ("C", 8, 8), ("T", 16, 2))
    for way in "IO"
    for pin in range(count)
}
_NAMES = "DI0-7, CI0-7, TI0-1, DO0-7, CO0-7 or TO0-1"
_PATIENCE = 0.25
_TAKEN = (
    "another client holds the robot's outputs; end it, or disable EtherNet/IP and PROFINET at the "
    "pendant, and start the cell again"
)


class Signals:
    """Carries out `get` and `set`."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._pending: dict[int, tuple[Order, float]] = {}
        """By bit, with the robot's time at which it was sent."""

    def order(self, order: Order, state: State) -> list[Answer]:
        """The answer, if there is one already."""
        if (bit := BITS.get(order.name)) is None:
            return [Answer(order.ticket, f"the robot has no '{order.name[:40]}'; use {_NAMES}")]
        if order.verb == "get":
            levels = state.inputs if order.name[1] == "I" else state.outputs
            return [Answer(order.ticket, "", [float(levels >> bit & 1)])]
        if refusal := self._refusal(order, bit):
            return [Answer(order.ticket, refusal)]
        self._pending[bit] = order, state.time
        # All together, in case the controller heeds only the last package of a cycle.
        mask = sum(1 << bit for bit in self._pending)
        levels = sum(int(order.values[0]) << bit for bit, (order, _) in self._pending.items())
        self._stream.send(protocol.switch(self._stream.switch_recipe, mask, levels))
        return []

    def observe(self, state: State) -> list[Answer]:
        """The answers that this state gives."""
        answers = []
        for bit, (order, sent) in list(self._pending.items()):
            done = state.outputs >> bit & 1 == order.values[0]
            if done or state.time > sent + _PATIENCE:
                del self._pending[bit]
                stuck = f"{order.name} did not change; see what it is assigned to on the pendant"
                answers.append(Answer(order.ticket, "" if done else stuck))
        return answers

    def abandon(self, reason: str) -> list[Answer]:
        """The link is lost. What is still on its way must not arrive when the link is back."""
        pending, self._pending = self._pending, {}
        if pending:
            self._stream.close()
        return [Answer(order.ticket, reason) for order, _ in pending.values()]

    def _refusal(self, order: Order, bit: int) -> str:
        if order.name[1] == "I":
            return f"{order.name} is an input, and cannot be set"
        if list(order.values) not in ([0.0], [1.0]):
            return f"{order.name} is digital; give 0 or 1"
        if bit in self._pending:
            return f"{order.name} is still being set; ask again"
        return "" if self._stream.switch_recipe else _TAKEN
