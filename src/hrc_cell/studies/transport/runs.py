"""One watched transport, live or in lock step, in which a robot may be made to fail."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from hrc_cell.errors import HrcError, InputError
from hrc_cell.mechanisms.transport import LockStep, Order, Site
from hrc_cell.mechanisms.transport.pilot import PERIOD
from hrc_cell.mechanisms.transport.simulator import COLUMNS, Truth

Tell = Callable[[str, str], None]
_SAMPLE, _FAILING_SPEED = 0.1, 0.2


class Floor(Protocol):
    """Simulated robots with their controller."""

    def carry(self, tell: Tell) -> dict[str, Any]:
        """Follow one goal. Returns `status`, `message`, `carriers`, `mass_kg` and `margin_m`."""

    def fail(self, robot: str) -> None:
        """It falls silent."""

    def take_out(self, robot: str) -> str:
        """Returns the group's advice."""


class OfflineFloor:
    """In lock step, with no interlock."""

    def __init__(self, site: Site, watch: Callable[[Truth], None]) -> None:
        self._run, self._watch, self._names = LockStep(site), watch, site.settings.names

    def carry(self, tell: Tell) -> dict[str, Any]:
        """As `Floor`'s."""
        run, stage, status, message = self._run, "", 0, ""

        def permit() -> float:
            nonlocal stage
            if stage != (stage := run.mission.stage):
                tell(stage, "")
            if run.simulator.time % _SAMPLE < PERIOD:
                self._watch(run.simulator.truth())
            return 1.0

        run.permit = permit
        try:
            delivery = run.mission.carry(Order())
        except HrcError as error:
            delivery, status, message = run.mission.delivery(), error.exit_status, str(error)
        self._watch(run.simulator.truth())
        known = zip(("carriers", "mass_kg", "margin_m"), delivery or ([], 0.0, 0.0), strict=False)
        return {"status": status, "message": message, **dict(known)}

    def fail(self, robot: str) -> None:
        """As `Floor`'s."""
        self._run.simulator.fail(self._names.index(robot))

    def take_out(self, robot: str) -> str:
        """As `Floor`'s."""
        return self._run.mission.take_out(robot)


class Watched:
    """Give `watch` to a floor, and that floor to `run`."""

    def __init__(self, site: Site, *, failing: bool = False) -> None:
        """If `failing`, the first robot that sets off for its place falls silent on the way."""
        if (payload := site.settings.sim.payload) is None:
            raise InputError("there is nothing to carry. Give the cell a 'transport.sim.payload'.")
        self.site, self.payload, self.failed = site, payload, ""
        self.outline = np.subtract(payload.outline, payload.centre)
        """About the payload's centre of mass."""
        self.moments: list[tuple[str, Truth]] = []
        self._failing, self._stage = failing, ""
        self._floor: Floor | None = None

    def watch(self, truth: Truth) -> None:
        """Note a moment."""
        if self._stage:
            self.moments.append((self._stage, truth))
        speeds = truth.robots[:, [COLUMNS.index("left"), COLUMNS.index("right")]].mean(axis=1)
        due = self._failing and not self.failed and self._stage == "approaching"
        if due and self._floor and speeds.max() > _FAILING_SPEED:
            self.failed = self.site.settings.names[int(speeds.argmax())]
            self._floor.fail(self.failed)

    def run(self, floor: Floor, tell: Tell, say: Callable[[str], None]) -> dict[str, Any]:
        """Returns the group's own account, and the judgement of the ground truth."""

        def told(stage: str, reason: str) -> None:
            self._stage = stage
            tell(stage, reason)

        self._floor, self._stage = floor, "idle"
        result = floor.carry(told)
        if self.failed and result["status"]:
            say(f"{result['message']}\n{floor.take_out(self.failed)}")
            result = floor.carry(told)
        self._stage = ""
        if not self.moments:
            raise HrcError(result["message"] or "the simulator has told nothing.")
        truth, settings = self.moments[-1][1], self.site.settings
        faults = {
            "Something collided.": truth.verdict.collisions,
            "The payload was dropped.": truth.verdict.drops,
            "The payload is not in the station.": not truth.stands_in(
                self.site.stations[settings.station], self.outline
            ),
        }
        message = result["message"] or " ".join(words for words, so in faults.items() if so)
        return {
            "completed": not message,
            **{key: result[key] for key in ("status", "carriers", "mass_kg", "margin_m")},
            "message": message,
            "failed_robot": self.failed,
            "duration_s": round(truth.time - self.moments[0][1].time, 2),
            "collisions": truth.verdict.collisions,
            "drops": truth.verdict.drops,
            "least_gap_mm": round(1e3 * truth.verdict.least_gap, 1),
            "formation_error_mm": round(1e3 * truth.verdict.formation_error, 2),
            "fastest_wheel_m_s": round(truth.verdict.wheel_speed, 3),
            "true_mass_kg": self.payload.mass,
        }
