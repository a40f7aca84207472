"""One side of a teleoperation, as a mode of the servo.

The coupling pulls a virtual mass, which is the Cartesian law's command and so keeps every limit
that a mode has. What holds that mass back is felt on the other side. A position-controlled arm
follows it as an admittance, and the measured wrench pushes it. A torque-controlled arm hangs on it
by a stiff impedance, whose spring pushes it, so that no force has to be measured.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pinocchio as pin

from hrc_cell.cell.teleop import Teleop
from hrc_cell.control.arm import LEVER, ArmSetup
from hrc_cell.control.cartesian import CartesianLaw, Restraint
from hrc_cell.control.sensing import Sensing
from hrc_cell.control.spec import POSITION, Spec
from hrc_cell.control.steering import EXERTED, FEED, SPEEDS, TARGET
from hrc_cell.control.tasks import Pilot
from hrc_cell.robot.dynamics import ArmModel
from hrc_cell.robot.frames import Array
from hrc_cell.servo.motion import RUNNING, Motion
from hrc_cell.teleop.partners import make_partner
from hrc_cell.teleop.swings import Swings
from hrc_cell.teleop.words import Order

_ARCS = np.repeat([1.0, LEVER], 3)
_LEAST_SWING = 5.0
"""N"""


class Coupled(Pilot):
    """Its stream has `Order`s, as numbers. It never goes on after a stop."""

    def __init__(self, spec: Spec, setup: ArmSetup, model: ArmModel, timeout: float) -> None:
        super().__init__(spec, setup.period)
        assert spec.teleop is not None  # noqa: S101
        settings, role = Teleop.model_validate(spec.teleop["settings"]), spec.teleop["role"]
        self._model, self._timeout, side = model, timeout, settings.side(role)
        self.partner = make_partner(settings, role, setup.period)
        self._swings = Swings(max(_LEAST_SWING, 2 * setup.contact_force), setup.period)
        self._mass, self._damping = np.repeat(side.mass, 3), np.repeat(side.damping, 3)
        self._spring, self._damper = np.array(spec.stiffness), np.array(spec.damping)
        self._heard, self.stage = 0.0, "holding"
        self.measured = np.zeros(0), np.zeros(0)

    def take(self, now: float, kind: str, values: Sequence[float]) -> None:
        """`Order.numbers`."""
        if kind != "teleop" or len(values) < 3:
            self.failure = f"a target {kind} is not for this mode"
            return
        self._heard = now
        self.partner.take(Order(int(values[0]), bool(values[1]), bool(values[2]), values[3:]))

    def check(self, now: float) -> None:
        """The orders stand for the dead-man switch."""
        self._heard = self._heard or now
        if now - self._heard > self._timeout:
            self.failure = f"nothing came from the teleop node for {1e3 * self._timeout:g} ms"

    def restart(self, law: CartesianLaw) -> None:
        """Where the arm stands."""
        law.restart(here=True)

    def plan(self, law: CartesianLaw) -> None:
        """Until the other side is felt, the arm holds its place."""
        partner, twist = self.partner, law.jacobian @ law.moves[SPEEDS]
        wrench = partner.step(law.position, law.rotation, twist)
        self.failure = self.failure or partner.failure
        self.stage = "following" if partner.coupled else "holding"
        law.axes = self.spec.axes if partner.coupled else POSITION * 6
        if not partner.coupled:
            return
        if self.spec.kind == "impedance":
            net = self._pull(law, twist, wrench) / _ARCS
        else:
            law.sixes[TARGET] = wrench / _ARCS
            net = law.sixes[TARGET] - law.sixes[EXERTED]
        if self._swings.rings(net):
            self.failure = (
                "the arm began to oscillate. Give its side more 'damping', or the coupling less "
                "'stiffness'"
            )

    def _pull(self, law: CartesianLaw, twist: Array, wrench: Array) -> Array:
        """Move the impedance's anchor. Returns the springs' net wrench on it."""
        position, rotation, jacobian = self._model.locate(self.measured[0])
        way = np.concatenate([position - law.position, pin.log3(rotation @ law.rotation.T)])
        net = wrench + self._spring * way
        momentum = self._mass * twist + self._dt * (
            net + self._damper * (jacobian @ self.measured[1])
        )
        inertia = self._mass + self._dt * (self._damping + self._damper)
        law.sixes[FEED] = momentum / inertia * _ARCS
        law.law["reference"], law.law["reference_rotation"] = law.position, law.rotation
        return np.asarray(net)


class TeleopMotion(Motion):
    """A pause ends it."""

    pilot: Coupled

    def __init__(
        self, setup: ArmSetup, model: ArmModel, sensing: Sensing | None, spec: Spec, timeout: float
    ) -> None:
        super().__init__(setup, model, sensing, spec, timeout)
        assert spec.teleop is not None  # noqa: S101
        self.pilot = Coupled(spec, setup, model, timeout)
        self.guided, self._gripped = spec.teleop["guided"], spec.teleop["role"] == "leader"

    def step(
        self,
        now: float,
        command: Sequence[float],
        measured: tuple[Array, Array],
        allowed: tuple[float, Restraint | None],
        braking_cycles: int,
    ) -> list[float]:
        """As any motion's."""
        self.pilot.measured = measured
        if self.phase == RUNNING and not allowed[0]:
            switch = ", or the enabling switch was let go" * self.guided
            self.dropped = self.dropped or f"the interlock stopped the arm{switch}"
        return super().step(now, command, measured, allowed, braking_cycles)

    def _overload(self) -> str:
        return super()._overload().replace("above max_", "above stop_")

    def report(self) -> list[Any]:
        """The fields of `requests.Coupling` but the goal."""
        report = self.pilot.partner.report(0)
        return [report.coupled, report.reason or self.dropped, report.packet, list(report.figures)]
