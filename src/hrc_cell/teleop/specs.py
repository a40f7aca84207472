"""From the cell file's `teleop` group to the mode that one arm's servo runs."""

import numpy as np

from hrc_cell.cell.teleop import Teleop
from hrc_cell.control.requests import Mode
from hrc_cell.control.spec import Spec
from hrc_cell.control.translate import Translator
from hrc_cell.errors import InputError
from hrc_cell.robot.frames import Array

_ANCHOR = {"stiffness": [3000.0, 40.0], "damping": [90.0, 1.2]}
"""Between a torque-controlled arm and its virtual mass."""


def spec_of(settings: Teleop, role: str, translator: Translator, q: Array) -> Spec:
    """Raises `InputError` if the arm cannot have that role."""
    side = settings.side(role)
    by_torque = side.control == "torque" or (
        side.control == "auto" and translator.setup.torque_control
    )
    gains = {"stiffness": [0.0, 0.0], "mass": list(side.mass), "damping": list(side.damping)}
    limits = side.model_dump(include={"max_speed", "max_turn_rate", "max_travel", "may_touch"})
    mode = Mode(
        mode="impedance" if by_torque else "admittance",
        max_force=side.stop_force,
        max_torque=side.stop_torque,
        **limits,
        **(_ANCHOR if by_torque else gains),
    )
    try:
        spec = translator.spec(mode, np.asarray(q))
    except InputError as error:
        raise InputError(f"'teleop.{role}': {error}") from None
    guided = settings.deadman_source == "enabling_switch"
    return spec._replace(
        teleop={"role": role, "guided": guided, "settings": settings.model_dump(mode="json")}
    )
