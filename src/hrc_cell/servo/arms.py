"""The servo's side of one chain of joints: its model and its wrench."""

from operator import itemgetter

import numpy as np

from hrc_cell.control.arm import ArmSetup
from hrc_cell.control.sensing import Sensing
from hrc_cell.control.spec import AXES, FORCE, POSITION, Spec
from hrc_cell.control.state import Stateful
from hrc_cell.control.torque import ComputedTorque
from hrc_cell.drivers.base import Reading
from hrc_cell.errors import InputError
from hrc_cell.servo.motion import Motion

_BACKING_OUT = 10.0
"""N by which a force that was above the limit before the arm set out may still rise."""
_MOVED_BY_NO_WRENCH = ("pose", "twist")
_STAYS_PRESSED = ("touch", "insert")
_CREEP = 1.25
"""By this factor a wrench may still grow after the task that made it has ended."""


class ServoArm(Stateful):
    """Everything that a motion needs is made here, before the servo arms."""

    def __init__(self, setup: ArmSetup, index: int) -> None:
        self.setup, self._signals = setup, slice(6 * index, 6 * index + 6)
        self.pick = itemgetter(*setup.joints) if len(setup.joints) > 1 else list
        """This arm's values, out of the whole robot's."""
        self.measured = np.zeros(0), np.zeros(0)
        self.sensing = Sensing(setup) if setup.source else None
        try:
            self.model, self._lack = setup.model(), ""
            self._threshold = setup.contact_force
            self._warm_up()
        except InputError as error:
            self._lack = str(error)
        self._force_at_rest = 0.0
        self.left_pressed = 0.0
        """N with which a task has put the tool against something, so that they are no surprise."""

    def sense(self, reading: Reading, dt: float, *, busy: bool) -> str:
        """Take a good reading. Returns the reason for a latch, if there is one."""
        q, velocity = np.array(self.pick(reading.position)), np.array(self.pick(reading.velocity))
        self.measured = q, velocity
        if (sensing := self.sensing) is None:
            return ""
        if not sensing.lag:
            signals = reading.flange[self._signals]
        else:
            signals = (
                self.pick(reading.torque) if len(reading.torque) == len(reading.position) else ()
            )
        sensing.step(q, velocity, signals, dt, moving=busy)
        if sensing.fault:
            return sensing.fault
        force = sensing.force * sensing.confidence
        if not busy:
            self._force_at_rest = force
        elif force > max(self.setup.force.limit, self._force_at_rest + _BACKING_OUT):
            return f"the force on the tool rose to {force:.0f} N, above the cell's limit"
        return ""

    def refusal(self, spec: Spec) -> str:
        """Why this cannot begin now, or an empty string."""
        if self._lack or spec.kind in _MOVED_BY_NO_WRENCH:
            return self._lack
        # An impedance needs no wrench, but it sinks under one.
        if spec.kind == "impedance" and not (self.sensing and self.sensing.telling):
            return ""
        if self.sensing is None or self.sensing.fault:
            return self.sensing.fault if self.sensing else "this arm has no wrench"
        room = self._threshold * (2 if self.setup.source == "motor_torque" else 1)
        room += self.left_pressed
        if self.sensing.resting > room:
            load = ". The robot's own controller must know the tool's weight too"
            return (
                f"the resting wrench is as large as {self.sensing.resting:.1f} N, above "
                f"{room:.1f}, so the arm would move by itself. If the tool touches nothing, call "
                "zero_wrench or run 'hrc identify payload'"
            ) + load * (spec.kind == "impedance")
        return ""

    def motion(self, spec: Spec, timeout: float) -> Motion:
        """A new one."""
        kind = Motion
        if spec.teleop:
            from hrc_cell.servo.teleop import TeleopMotion as kind  # noqa: N813
        motion = kind(self.setup, self.model, self.sensing, spec, timeout)
        if self.sensing and (force := self.sensing.resting_force) > self.left_pressed:
            motion.doubtful = force
        return motion

    def leave(self, motion: Motion) -> None:
        """The motion has come to rest for good."""
        self.left_pressed = 0.0
        if self.sensing and motion.pilot.done and motion.spec.kind in _STAYS_PRESSED:
            self.left_pressed = _CREEP * max(motion.spec.force, self.sensing.resting)

    def computed_torque(self) -> ComputedTorque:
        """A new one."""
        return ComputedTorque(self.setup, self.model)

    def _warm_up(self) -> None:
        """Load or compile every law now, by running it once on a copy."""
        setup, q = self.setup, np.linspace(0.3, 1.0, len(self.setup.joints))
        if setup.source:
            signals = [0.0] * (6 if setup.source == "flange_sensor" else len(q))
            Sensing(setup).step(q, 0 * q, signals, setup.period, moving=False)
        for kind in ("hybrid", "impedance") if setup.torque_control else ("hybrid",):
            frame = np.eye(3).tolist(), False, [0.0] * 3
            spec = Spec(kind, FORCE * len(AXES), *frame, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)
            motion = Motion(setup, self.model, None, spec, 1.0)
            motion.step(0.0, q.tolist(), (q, 0 * q), (1.0, None), 1)
            motion.law.drift(np.zeros(3), 1.0, None)
        for name in setup.controllers:
            twist = spec._replace(kind="twist", axes=POSITION * len(AXES), controller=name)
            motion = Motion(setup, self.model, None, twist, 1.0)
            motion.step(0.0, q.tolist(), (q, 0 * q), (1.0, None), 1)
