"""The wire loop planner: from a photo of a bent wire to a checked, timed pass of a ring along it.

Lengths are in metres and angles in radians. In a photo x runs right and y down from the centre of
the top left pixel. Each name loads its libraries when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hrc_cell.photo import decode_photo, read_photo
    from hrc_cell.wire.calibration import Calibration
    from hrc_cell.wire.fitting import fit_calibration
    from hrc_cell.wire.game import Game, MotionLimits
    from hrc_cell.wire.planning import WirePlan, plan_wire, warm_up
    from hrc_cell.wire.shapes import random_wire
    from hrc_cell.wire.table import Table
    from hrc_cell.wire.trace import Trace
    from hrc_cell.wire.tracing import trace_wire
    from hrc_cell.wire.training import train_table

__all__ = [
    "Calibration",
    "Game",
    "MotionLimits",
    "Table",
    "Trace",
    "WirePlan",
    "decode_photo",
    "fit_calibration",
    "plan_wire",
    "random_wire",
    "read_photo",
    "trace_wire",
    "train_table",
    "warm_up",
]

_MODULES = {
    "Calibration": "wire.calibration",
    "Game": "wire.game",
    "MotionLimits": "wire.game",
    "Table": "wire.table",
    "Trace": "wire.trace",
    "WirePlan": "wire.planning",
    "decode_photo": "photo",
    "fit_calibration": "wire.fitting",
    "plan_wire": "wire.planning",
    "random_wire": "wire.shapes",
    "read_photo": "photo",
    "trace_wire": "wire.tracing",
    "train_table": "wire.training",
    "warm_up": "wire.planning",
}

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"hrc_cell.{_MODULES[name]}"), name)
