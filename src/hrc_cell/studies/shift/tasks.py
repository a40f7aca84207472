"""One cycle of a shift's work, as a function of the client's cell."""

import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hrc_cell.client import Cell, Line, Pose, Speed
from hrc_cell.errors import InputError, NoPathError, StoppedError
from hrc_cell.files import read_bytes
from hrc_cell.settings import MAX_FILE_BYTES
from hrc_cell.studies.shift.settings import Shift

_LIFT, _SPAN = 0.025, 0.305
"""m: the cycle by which makers rate a pick-and-place robot."""
_TURN = 6.0
"""rad/s of the tool, so that the joints' limits decide."""
_MODULE = "hrc_shift_script"


def task_of(shift: Shift, cell: Cell) -> Callable[[], object]:
    """The arm is left where a cycle ends, so that the first is like all others."""
    if shift.script:
        task = partial(_function(shift.script, shift.function), cell, **shift.arguments)
        task()
        return task
    arm = cell.arm(shift.arm)
    arm.speed = Speed(shift.speed, _TURN, shift.acceleration)
    goals = [one if isinstance(one, str) else Pose(one.xyz, one.rpy) for one in shift.poses]
    moves: list[Callable[[], None]] = [partial(arm.move, goal) for goal in goals]
    rests = moves  # What is left of each after a reset.
    if goals:
        moves[-1]()
    else:
        here = arm.pose()
        there = here.shifted(y=_SPAN)
        hops = _hop(here, there), _hop(there, here)
        moves = [partial(arm.move_blended, hop) for hop in hops]
        rests = [partial(arm.move_blended, hop[1:]) for hop in hops]

    def cycle() -> None:
        for move, rest in zip(moves, rests, strict=True):
            _through_resets(cell, move, rest)
            cell.sleep(shift.dwell)

    return cycle


def _hop(start: Pose, end: Pose) -> list[Line]:
    return [*(Line(pose.shifted(z=_LIFT), blend=0.8 * _LIFT) for pose in (start, end)), Line(end)]


def _through_resets(cell: Cell, move: Callable[[], None], rest: Callable[[], None]) -> None:
    """A latch discards the goal, and a task would give it again after the reset."""
    while True:
        try:
            _when_open(cell, move)
        except StoppedError:
            cell.wait_for_reset()
            move = rest
        else:
            return


def _when_open(cell: Cell, move: Callable[[], None]) -> None:
    """The planner refuses a move into a closed station, and a task would wait for it."""
    while closed := cell.safety().closed_stations:
        try:
            move()
        except NoPathError:
            cell.wait_until(lambda: cell.safety().closed_stations != closed)
        else:
            return
    move()


def _function(script: Path, name: str) -> Callable[..., object]:
    read_bytes(script, MAX_FILE_BYTES, "script")
    spec = importlib.util.spec_from_file_location(_MODULE, script)
    if spec is None or spec.loader is None:
        raise InputError(f"{script}: a script is a Python file, whose name ends in .py.")
    sys.path.insert(0, str(script.parent))
    sys.modules[_MODULE] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    found: Callable[..., object] | None = getattr(module, name, None)
    if not callable(found):
        raise InputError(f"{script} has no function '{name[:80]}'. Name one under 'function'.")
    return found
