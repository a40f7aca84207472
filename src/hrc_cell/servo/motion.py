"""A Cartesian mode or a task in progress, with its limits and its way of stopping.

To stop, a position-controlled arm first takes its force off, so that nobody stays clamped: it gives
way along the force, by no more than `unload_travel` and within the braking time. An impedance lets
its springs go and damps the joints. Then the arm is held by position.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hrc_cell.control.arm import ArmSetup
from hrc_cell.control.cartesian import CartesianLaw, Restraint
from hrc_cell.control.insertion import Insertion
from hrc_cell.control.sensing import Sensing
from hrc_cell.control.spec import ENDING, POSITION, RESTING_SPEED, TASKS, Spec
from hrc_cell.control.state import Stateful
from hrc_cell.control.steering import EXERTED, TRAVEL
from hrc_cell.control.streams import Streams
from hrc_cell.control.surface import Slide
from hrc_cell.control.tasks import Pilot, Touch
from hrc_cell.control.torque import Impedance
from hrc_cell.robot.dynamics import ArmModel
from hrc_cell.robot.frames import Array
from hrc_cell.servo.plugged import Plugged

RUNNING, UNLOADING, BRAKING = "running", "unloading", "braking"
_UNLOADING_SPEED, _UNLOADING_TAIL = 0.04, 0.04
_RUNAWAY = 1.5
"""A target wrench may drive an impedance at this many times the mode's speed limits."""
_LONGEST_DAMPING = 0.3
_NO_WRENCH = np.zeros(6)
_NUDGE = 8.0
"""N with which an impedance leaves a contact, so that holding its position does not press."""


class Motion(Stateful):
    """In each cycle, `step` gives the joints' command, and `torque` may take its place."""

    def __init__(
        self, setup: ArmSetup, model: ArmModel, sensing: Sensing | None, spec: Spec, timeout: float
    ) -> None:
        self.joints, self.spec = tuple(setup.joints), spec
        self._parts = setup, sensing  # In a tuple, because they are no part of this one's state.
        model.shift_point(spec.point)
        self.law = CartesianLaw(setup, model, spec, sensing.lag if sensing else 0.0)
        self._plugged = (Plugged(spec, setup, sensing, timeout),) if spec.controller else ()
        self.pilot = self._plugged[0] if self._plugged else _pilot(spec, setup, timeout)
        self._impedance = Impedance(setup, model) if spec.kind == "impedance" else None
        self.guided = self._gripped = spec.kind == "hand_guiding"
        """Whether it runs while an enabling switch is held, and only then."""
        self.dropped = ""
        """Why it is stopping for good."""
        self.doubtful = 0.0
        """N that were felt before it began. They may be a bias or a weight, so no stop yields."""
        self.phase, self.by_torque = BRAKING, False
        self._scale, self._cycles_left = 0.0, 0
        self._way_out, self._stopped_at = np.zeros((2, 3))

    @property
    def torque(self) -> Array | None:
        """While the arm is in torque control."""
        return self._impedance.torque if self._impedance and self.by_torque else None

    @property
    def fault(self) -> str:
        """How a controller from another package has gone wrong."""
        return self._plugged[0].fault if self._plugged else ""

    @property
    def resting(self) -> bool:
        """Whether the arm is held by position, and stands."""
        return self.phase == BRAKING and not (self.by_torque or self.law.braking_cycles)

    @property
    def contact(self) -> tuple[float, float]:
        """The estimated stiffness, and the force along the task frame's z."""
        return self.law.stiffness, self.law.sixes.item(EXERTED, 2)

    @property
    def unloading(self) -> bool:
        """Whether it is giving way to a force, in order to stop."""
        return self.phase == UNLOADING

    @property
    def news(self) -> list[str]:
        """Its stage, and its `note`."""
        halted = ENDING if self.dropped else "stopped"
        return [self.pilot.stage if self.phase == RUNNING else halted, self.note]

    @property
    def pace(self) -> float:
        """The share of the wanted speed that the limits leave."""
        return self.law.share if self.phase == RUNNING else 0.0

    @property
    def note(self) -> str:
        """Why it moves more slowly than it was asked to."""
        if self.phase != RUNNING:
            return ""
        ringing = "the contact rang, so the gains are lowered" if self.law.caution > 1.5 else ""
        return self.law.reason or ringing

    def report(self) -> list[Any]:
        """What one side of a teleoperation has to say; other motions have nothing."""
        return []

    def retune(self, spec: Spec) -> None:
        """Take other gains and limits."""
        self.spec = spec
        self.law.retune(spec)

    def step(
        self,
        now: float,
        command: Sequence[float],
        measured: tuple[Array, Array],
        allowed: tuple[float, Restraint | None],
        braking_cycles: int,
    ) -> list[float]:
        """`measured` has positions and speeds, and `allowed` the permit's scale and restraint."""
        law, pilot, (scale, restraint) = self.law, self.pilot, allowed
        sensing = self._parts[1]
        law.sense(command, measured, sensing.values[2] if sensing else _NO_WRENCH)
        for plugged in self._plugged:
            plugged.measured = measured
        pilot.check(now)
        self.dropped = self.dropped or pilot.failure or self._excess()
        may_run = bool(scale) and not (self.dropped or pilot.done)
        if may_run and self.resting:
            self.phase, self.by_torque = RUNNING, self._impedance is not None
            pilot.restart(law)
        elif self.phase == RUNNING and not may_run:
            self._begin_to_stop(braking_cycles)
        if self.phase == RUNNING:
            self._scale = scale
            pilot.plan(law)
            law.control(scale, restraint)
            if self._impedance:
                self._impedance.step(*measured, law, scale)
        else:
            self._stop(measured, restraint)
        return law.command

    def _excess(self) -> str:
        sensing = self._parts[1]
        if sensing and sensing.fault:
            return sensing.fault
        return self._overload() or self._overrun() if self.phase == RUNNING else ""

    def _overload(self) -> str:
        spec, law, sensing = self.spec, self.law, self._parts[1]
        force, torque = law.force, law.torque
        if sensing and not sensing.telling:
            needed = law.axes.strip(POSITION)
            return "this near a singularity, the joints' torques tell no wrench" if needed else ""
        if force > spec.max_force:
            return f"the force rose to {force:.0f} N, above max_force"
        if torque > spec.max_torque:
            return f"the torque rose to {torque:.1f} N m, above max_torque"
        return ""

    def _overrun(self) -> str:
        spec, law = self.spec, self.law
        if spec.kind in TASKS:
            travel = abs(law.sixes.item(TRAVEL, 2))
        else:
            travel = self._impedance.travel if self._impedance else law.distance
        if travel > spec.max_travel:
            found = " and touched nothing" if self.pilot.stage == "approaching" else ""
            return f"the tool has gone its max_travel of {1e3 * spec.max_travel:g} mm{found}"
        if self._impedance and self._impedance.driven > _RUNAWAY:
            return "the target wrench met too little, and drove the tool beyond its speed limit"
        return ""

    def _begin_to_stop(self, braking_cycles: int) -> None:
        setup, sensing = self._parts
        self.phase, self._cycles_left = BRAKING, braking_cycles
        self._way_out = np.zeros(3)
        # The force of a guiding hand is no clamp, but one beyond the limits is.
        most = min(self.spec.max_force, setup.force.limit)
        guided = self._gripped and self.law.force <= most
        if sensing and sensing.telling and not guided:
            force = sensing.world[0]
            if not self.pilot.done and math.hypot(*force) > setup.contact_force + self.doubtful:
                self._way_out = force / math.hypot(*force)
        if self._impedance:
            self._cycles_left = min(3 * braking_cycles // 4, round(_LONGEST_DAMPING / setup.period))
            self._impedance.release(_NUDGE * self._way_out @ self.law.jacobian[:3])
        elif self._way_out.any():
            self.phase, self._stopped_at = UNLOADING, self.law.position.copy()

    def _stop(self, measured: tuple[Array, Array], restraint: Restraint | None) -> None:
        law, (setup, sensing), velocity = self.law, self._parts, None
        self._cycles_left -= 1
        if self.phase == UNLOADING and sensing:
            room = setup.force.unload_travel - float(
                (law.position - self._stopped_at) @ self._way_out
            )
            least = setup.contact_force / 2 + self.doubtful
            loaded = not sensing.fault and sensing.world[0] @ self._way_out > least
            if loaded and room > 1e-4 and self._cycles_left > law.braking_cycles + 4:
                velocity = self._way_out * min(_UNLOADING_SPEED, room / _UNLOADING_TAIL)
            else:
                self.phase = BRAKING
        law.drift(velocity, self._scale, restraint)
        if self._impedance and self.by_torque:
            self._impedance.hold(*measured)
            calm = np.abs(measured[1]).max() < RESTING_SPEED and self._impedance.is_slack
            if calm or self._cycles_left <= 0:
                self.by_torque = False
                law.halt()
                self._impedance.rest()


def _pilot(spec: Spec, setup: ArmSetup, timeout: float) -> Pilot:
    if spec.kind not in TASKS:
        return Streams(spec, setup.period, timeout)
    kind = {"touch": Touch, "insert": Insertion}.get(spec.kind, Slide)
    return kind(spec, setup.period, setup.contact_force)
