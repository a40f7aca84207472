"""The judge of how parts are handled."""

import math

from hrc_cell.sim.loose.stage import Contacts, Stage

_FACING = 0.5
"""The cosine up to which a contact counts as one of a finger's inner face."""
_APART = 0.15
"""s without contact, after which the next is a new one."""


class Tally:
    """`SimParts.msg` describes the figures."""

    def __init__(self) -> None:
        self.greatest_grip_force = 0.0
        self.strikes = self.held_contacts = 0
        self._touched: dict[tuple[str, int], float] = {}
        """When a part was last struck by an arm, or touched a fixture, which has no name here."""

    def observe(self, time: float, stage: Stage, contacts: Contacts) -> None:
        """Count, and find out what each pair of fingers holds."""
        self._touched = {key: at for key, at in self._touched.items() if time - at <= _APART}
        grounded = set(contacts.part[contacts.hand < 0].tolist())
        for index, hand in enumerate(stage.hands):
            own = contacts.hand == index
            parts, sides = contacts.part[own], contacts.side[own]
            inner = -sides * (contacts.normal[own] @ hand.rotation[:, 1]) > _FACING
            for part in set(parts[~inner].tolist()):
                self.strikes += self._is_new(hand.name, part, time)
            if hand.fingers:
                first, second = (set(parts[inner & (sides == side)].tolist()) for side in (1, -1))
                both = first & second
                if hand.held not in both:
                    hand.held = min(both, default=0) * hand.stalled
            if hand.stalled and self.greatest_grip_force < hand.command.force:
                # The jolt of fingers that meet a part depends on their mass, which is made up.
                force = min(stage.squeeze(index), hand.command.force)
                if math.isfinite(force):
                    self.greatest_grip_force = max(self.greatest_grip_force, force)
        held = {hand.held for hand in stage.hands}
        for part in grounded:
            self.held_contacts += self._is_new("", part, time) and part in held

    def _is_new(self, arm: str, part: int, time: float) -> bool:
        new = (arm, part) not in self._touched
        self._touched[arm, part] = time
        return new
