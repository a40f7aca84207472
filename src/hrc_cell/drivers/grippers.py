"""One interface to every gripper. Each step is an order, and so passes the gate."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hrc_cell.cell.grippers import FORCE_LIMIT, Gripper
from hrc_cell.errors import HrcError, InputError, RefusedError

Ask = Callable[[str, str, Sequence[float]], Sequence[float]]
"""Carries out an order's verb, name and values. Returns the answer's, or raises `HrcError`."""
_POLL, _BLOW_OFF = 0.05, 0.2
_HAND_PATIENCE = 5.0
_AT_THE_GAP = 0.002


class Grip(NamedTuple):
    """How a gripper has ended up."""

    gap: float
    """m. Only a hand measures it; for the others it is what was commanded."""
    holds: bool | None
    """Whether it has a part; None if it has no sensor to tell."""


def allowed_force(gripper: Gripper, gap: float, asked: float) -> float:
    """The force with which it will go to `gap`. Raises if that would be over `FORCE_LIMIT`."""
    if not asked >= 0.0:
        raise InputError(f"the force is {asked:g} N. Give 0 or more")
    if gripper.kind == "vacuum" or (gripper.kind == "digital" and gap >= gripper.stroke / 2):
        return gripper.force
    if gripper.kind == "yumi_hand":
        return min(asked or gripper.force, gripper.force)
    weakest, limit = gripper.forces[0], f"beside people the limit is {FORCE_LIMIT:g} N"
    if weakest > FORCE_LIMIT:
        raise RefusedError(
            f"it closes with {weakest:g} N, and {limit}. Turn it down, and correct its 'force'"
        )
    if gripper.kind == "digital":
        return gripper.force
    if min(asked, gripper.force) > FORCE_LIMIT:
        raise RefusedError(f"the force is {asked:g} N, and {limit}. Give less")
    steps = [
        step for step in gripper.forces if step <= min(asked + 1e-9 if asked else step, FORCE_LIMIT)
    ]
    if not steps:
        raise InputError(f"the force is {asked:g} N, and its least is {weakest:g} N. Give more")
    return steps[-1]


def grip(
    gripper: Gripper, arm: str, gap: float, force: float, ask: Ask, pause: Callable[[float], None]
) -> Grip:
    """Go to `gap`. One that is only open or closed closes below half of its stroke.

    A `force` of 0 is the gripper's own. `pause` waits, and may raise to give up; the gripper then
    stays as it is, and keeps its part.
    """
    if not 0.0 <= gap <= gripper.stroke:
        # In mm, because a limit in metres, typed into `hrc robot grip`, would close the gripper.
        raise InputError(f"the gap is {1e3 * gap:g} mm. Give 0 to {1e3 * gripper.stroke:g} mm")
    force = allowed_force(gripper, gap, force)
    if gripper.kind == "yumi_hand":
        ask("hand", arm, [gap, force])
        return _hand_at_rest(arm, gap, ask, pause)
    if gripper.kind == "parallel":
        return _go_to(gripper, gripper.opening(gap), force, ask, pause)
    if gap < gripper.stroke / 2:
        return _close(gripper, ask, pause)
    return _open(gripper, ask, pause)


def holds_part(gripper: Gripper, arm: str, ask: Ask) -> bool | None:
    """Whether it has a part now; None if it has no sensor to tell."""
    if gripper.kind == "yumi_hand":
        return bool(ask("hand_state", arm, [])[2])
    return _holds(gripper, ask)


def _go_to(
    gripper: Gripper, gap: float, force: float, ask: Ask, pause: Callable[[float], None]
) -> Grip:
    """It takes both numbers as `output` comes on, so half-written ones move nothing."""
    ask("set", gripper.output, [0.0])
    for outputs, number in (
        (gripper.gap_outputs, gripper.gaps.index(gap)),
        (gripper.force_outputs, gripper.forces.index(force)),
    ):
        for bit, name in enumerate(outputs):
            ask("set", name, [float(number >> bit & 1)])
    ask("set", gripper.output, [1.0])
    pause(gripper.time)
    if (holds := _holds(gripper, ask)) and gap == gripper.stroke:
        raise HrcError(f"it has not let go: {gripper.sensor} is still on after {gripper.time:g} s")
    return Grip(gap, holds)


def _close(gripper: Gripper, ask: Ask, pause: Callable[[float], None]) -> Grip:
    if gripper.release_output:
        ask("set", gripper.release_output, [0.0])
    ask("set", gripper.output, [1.0])
    pause(gripper.time)
    holds = _holds(gripper, ask)
    if gripper.kind == "vacuum" and holds is False:
        raise HrcError(f"no vacuum: {gripper.sensor} is off after {gripper.time:g} s. It sucks on")
    return Grip(0.0, holds)


def _open(gripper: Gripper, ask: Ask, pause: Callable[[float], None]) -> Grip:
    ask("set", gripper.output, [0.0])
    if gripper.release_output:
        ask("set", gripper.release_output, [1.0])
    if gripper.release_output and gripper.kind == "vacuum":
        try:
            pause(_BLOW_OFF)
        finally:
            ask("set", gripper.release_output, [0.0])
    pause(gripper.time)
    if holds := _holds(gripper, ask):
        raise HrcError(f"it has not let go: {gripper.sensor} is still on after {gripper.time:g} s")
    return Grip(gripper.stroke, holds)


def _holds(gripper: Gripper, ask: Ask) -> bool | None:
    return bool(ask("get", gripper.sensor, [])[0]) if gripper.sensor else None


def _hand_at_rest(arm: str, goal: float, ask: Ask, pause: Callable[[float], None]) -> Grip:
    for _ in range(round(_HAND_PATIENCE / _POLL)):
        pause(_POLL)
        gap, moves, holds = ask("hand_state", arm, [])
        if not moves and (holds or abs(gap - goal) <= _AT_THE_GAP):
            return Grip(gap, bool(holds))
    raise HrcError(f"the hand is at {1e3 * gap:.0f} mm after {_HAND_PATIENCE:g} s")
