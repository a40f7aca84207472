"""A SmartGripper, with what HrcHand.mod does to it."""

import json

from hrc_cell.drivers.abb.hands import SHUT, STRONGEST, WIDEST
from hrc_cell.sim.loose.wiring import Wiring
from hrc_cell.sim.stand_ins.abb.web import RequestError

_SPEED = 25.0
"""mm/s of one finger."""
_TIME_TO_SET_OUT = 0.1


class Hand:
    """Lengths are one finger's travel in mm."""

    def __init__(self) -> None:
        self.calibrated = True
        self.part = 0.0
        """Where closing fingers meet something."""
        self.order = [0.0, 0.0, 0.0]
        self.done = 0.0
        self.finger = self._target = 500 * WIDEST
        self._speed = self._force = 0.0
        self._unanswered: float | None = None

    def write(self, value: str, *, running: bool) -> None:
        """Set the variable `hrc_hand`. Only a running program sees it change."""
        try:
            number, finger, force = map(float, json.loads(value))
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise RequestError(400, "Invalid value") from None
        changed, self.order = self.order != [number, finger, force], [number, finger, force]
        if not (running and changed):
            return
        if self.calibrated and 0 <= finger <= 500 * WIDEST and 0 <= force <= STRONGEST:
            self._target, self._unanswered = finger * (finger >= 500 * SHUT), _TIME_TO_SET_OUT
            self._force = force
        else:
            self.done = -number

    def advance(self, period: float) -> None:
        """Let one period pass."""
        way = max(self._target, min(self.part, self.finger)) - self.finger
        self._speed = min(max(way / period, -_SPEED), _SPEED)
        self.finger += self._speed * period
        if self._unanswered is not None:
            self._unanswered -= period
            if self._unanswered <= 0:
                self.done, self._unanswered = self.order[0], None

    def drive(self, wiring: Wiring, side: str) -> None:
        """Among loose parts, their physics says where the fingers are."""
        if self._force:
            wiring.order("hand", side, [self._target / 500, self._force])
        if state := wiring.order("hand_state", side, []):
            self.finger, self._speed = 500 * state[0], _SPEED * state[1]

    def signals(self) -> dict[str, int]:
        """By the middle part of their names."""
        return {
            "StatusCalibrated": int(self.calibrated),
            "ActualPosition": round(10 * self.finger),
            "ActualSpeed": round(10 * abs(self._speed)),
        }
