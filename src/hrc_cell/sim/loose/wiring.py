"""What joins a robot's controller to its simulated grippers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hrc_cell.cell.grippers import Gripper


class Command(NamedTuple):
    """A vacuum is on at a gap of 0."""

    gap: float
    force: float


class Feedback(NamedTuple):
    """What a gripper's own sensors say."""

    time: float
    """As of which of its robot's simulated seconds."""
    gap: float
    moves: bool
    holds: bool


class Wiring:
    """Turns outputs into `commands`. The parts' physics answers in `feedback`. Both are by arm."""

    def __init__(self, grippers: Mapping[str, Gripper], prefix: str) -> None:
        self._grippers, self._prefix = grippers, prefix
        self.commands = {arm: Command(one.stroke, one.force) for arm, one in grippers.items()}
        self.feedback = {a: Feedback(0.0, one.stroke, False, False) for a, one in grippers.items()}
        self._levels = {
            name: False
            for one in grippers.values()
            for name in (one.output, one.release_output, *one.gap_outputs, *one.force_outputs)
            if name
        }

    def order(self, verb: str, name: str, values: Sequence[float]) -> list[float] | None:
        """Take a driver's order. Returns the answer, if it asks about a simulated gripper."""
        arm = name if name in self._grippers else self._prefix + name
        if verb == "set":
            self.switch(name, bool(values[0]))
        elif verb == "hand" and arm in self._grippers:
            self.commands[arm] = Command(*values)
        elif verb == "hand_state" and arm in self._grippers:
            return [float(value) for value in self.feedback[arm][1:]]
        elif verb == "get" and (level := self.sensors().get(name)) is not None:
            return [float(level)]
        return None

    def switch(self, output: str, on: bool) -> None:
        """Any output may be given, also at the level that it has."""
        if self._levels.get(output, on) == on:
            return
        self._levels[output] = on
        for arm, one in self._grippers.items():
            if one.kind == "parallel":
                if on and output == one.output:
                    gap, force = self._number(one.gap_outputs), self._number(one.force_outputs)
                    self.commands[arm] = Command(one.gaps[gap], one.forces[force])
                continue
            latches = one.kind == "digital" and one.release_output
            if output == one.output and (on or not latches):
                self.commands[arm] = Command(0.0 if on else one.stroke, one.force)
            elif output == one.release_output and on:
                self.commands[arm] = Command(one.stroke, one.force)

    def sensors(self) -> dict[str, bool]:
        """The level of each gripper's sensor, by its name."""
        grippers = self._grippers.items()
        return {one.sensor: self.feedback[arm].holds for arm, one in grippers if one.sensor}

    def _number(self, outputs: Sequence[str]) -> int:
        return sum(self._levels[name] << bit for bit, name in enumerate(outputs))
