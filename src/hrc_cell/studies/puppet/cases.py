"""What to simulate, and the six cases of the assignment's three parts."""

from dataclasses import dataclass, replace

import numpy as np

from hrc_cell.errors import InputError
from hrc_cell.mechanisms.puppet.chain import numbers
from hrc_cell.mechanisms.puppet.dynamics import Loads, checked_loads
from hrc_cell.mechanisms.puppet.robots import TEXTBOOK, Marionette
from hrc_cell.mechanisms.puppet.simulation import Run, simulate, step_count
from hrc_cell.robot.frames import Array


@dataclass(frozen=True)
class Case:
    """Each field is an option of the command, in its unit."""

    robot: str = TEXTBOOK
    arm: str = ""
    q0: tuple[float, ...] | None = None
    dq0: tuple[float, ...] | None = None
    duration: float = 5.0
    dt: float = 0.01
    gravity: float = 9.81
    damping: float = 0.0
    stiffness: float = 0.0
    spring_pos: tuple[float, ...] = (0.0, 0.0, 1.0)
    rest_length: float = 0.0
    integrator: str = "euler"

    def loads(self) -> Loads:
        """Checked."""
        if self.gravity < 0:
            raise InputError(
                f"--gravity is {self.gravity:g}, but it is the downward magnitude. "
                f"Give {-self.gravity:g}."
            )
        end = numbers("--spring-pos", self.spring_pos, (3,))
        return checked_loads(
            (0.0, 0.0, -self.gravity), self.damping, self.stiffness, end, self.rest_length
        )

    def start(self, marionette: Marionette) -> tuple[Array, Array]:
        """The joints' positions and rates, checked."""
        joints = marionette.joints

        def row(option: str, values: tuple[float, ...] | None, default: Array) -> Array:
            if values is not None and len(values) != len(joints):
                raise InputError(
                    f"{option} has {len(values)} values, and {marionette.name} has {len(joints)} "
                    f"joints. Give one for each of {', '.join(joints)}."
                )
            return default if values is None else numbers(option, values)

        return row("--q0", self.q0, marionette.start), row("--dq0", self.dq0, np.zeros(len(joints)))

    def check(self, marionette: Marionette) -> None:
        """Refuse, before any work, what `run` would."""
        self.loads()
        self.start(marionette)
        step_count(self.duration, self.dt)

    def run(self, marionette: Marionette) -> Run:
        """`marionette` is that of `robot` and `arm`."""
        start = self.start(marionette)
        return simulate(
            marionette.chain, self.loads(), start, self.duration, self.dt, self.integrator
        )

    def describe(self) -> str:
        """The settings, in one line."""
        words = f"{self.integrator}, dt {self.dt:g} s, gravity {self.gravity:g} m/s\u00b2"
        words += f", damping {self.damping:g} N m s/rad" if self.damping else ""
        return words + (f", spring {self.stiffness:g} N/m" if self.stiffness else "")


_SPRUNG = Case(q0=(0.0, -1.0, 0.0, 0.0, 0.0, 0.0), duration=10.0, gravity=0.0, stiffness=8.0)
PRESETS = {
    "part1a": Case(dt=0.0005),
    "part1b": Case(dt=0.01),
    "part2a": Case(damping=3.0),
    "part2b": Case(damping=-0.02),
    "part3a": _SPRUNG,
    "part3b": replace(_SPRUNG, damping=2.0),
}
