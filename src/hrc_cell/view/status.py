"""In words: why the arm stands still, who commands it, and what to do next."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hrc_cell.safety.real_arm import FIRST_RUN
from hrc_cell.text import printable

UNKNOWN = "unknown"
"""Stands for the state of a node that is silent."""

_TITLES = {
    "latched": "Latched stop",
    "monitored_stop": "Monitored stop",
    "hand_guiding": "Hand guiding",
    "power_and_force": "Power and force limited",
    "separation": "Slowed",
    "full_speed": "Full speed allowed",
    UNKNOWN: "No data",
}
_MAY_RESET, _OBSTACLE = "; call safety/reset", "; no reset while "
_REMEDIES = (
    (("is pressed",), "Release the emergency stop"),
    (("is held",), "Let go of the enabling switch"),
    (("has not been heard", "is stale", "silent"), "Check that it is running and connected"),
    (("learning",), "Keep the cell empty while the scanner learns it"),
    (("still stopping", "catches up"), "Wait a moment"),
    (("somebody", "is broken"), "Have everybody leave the cell"),
)
_LONGEST_LINE = 400
_SEE_THE_LOG = "A launch restarts a node that dies; if this lasts, read the launch's output."


class Safety(NamedTuple):
    """As `SafetyState.msg`."""

    state: str
    reason: str = ""
    speed_scale: float = 0.0
    closed_stations: tuple[str, ...] = ()


class Arm(NamedTuple):
    """As `ArmStatus.msg`."""

    state: str
    reason: str = ""
    source: str = ""
    mode: str = ""
    stage: str = ""
    pace: float = 0.0


class Feeder(NamedTuple):
    """From a feeder's `Heartbeat.msg`, with the caption of its sketch."""

    latched: bool
    moving: bool
    reason: str = ""
    caption: str = ""


class Explanation(NamedTuple):
    """`state` is the interlock's, or `UNKNOWN`."""

    state: str
    title: str
    why: str
    next: str


def explain(
    safety: Safety | None, arms: Mapping[str, Arm | None], reset: str, feeders: Iterable[str] = ()
) -> Explanation:
    """None stands for a node that is silent. `reset` says how the reader resets the cell."""
    state = printable(safety.state) if safety else UNKNOWN
    why, then = _why_and_next(safety, arms, reset)
    if state in ("monitored_stop", "hand_guiding"):
        then += "".join(f" If {name} has a goal, it then goes on by itself." for name in feeders)
    first_run = safety and safety.reason == FIRST_RUN
    title = "Reduced speed" if first_run else _TITLES.get(state, state)
    return Explanation(state, title, printable(why), then)


def activity(arm: Arm | None) -> str:
    """What an arm does, and for whom."""
    if arm is None:
        return "no data"
    if not arm.source:
        return printable(f"{arm.state}; nobody commands it")
    details = [arm.mode and f"{arm.mode} mode", arm.stage]
    details += [f"at {arm.pace:.0%} of its pace"] if 0 < arm.pace < 0.995 else []
    doing = ", ".join(filter(None, [arm.state, *details]))
    return printable(f"{doing}; commanded through {arm.source}")


def feeding(feeder: Feeder | None) -> str:
    """What a feeder does."""
    if feeder is None:
        return "is silent, so where it is and what it does are not known"
    state = "moving" if feeder.moving else "at rest"
    state = f"latched: {feeder.reason or 'no reason is given'}" if feeder.latched else state
    return printable("; ".join([state, *feeder.caption.splitlines()]))[:_LONGEST_LINE]


def jog_note(status: Arm | None, arm: str) -> str:
    """Why the arm does not follow a key, or not at full speed."""
    if status is None:
        return "The controller is silent."
    if status.source and status.source != f"{arm}/jog":
        return f"{status.source} commands the arm. End that first."
    return status.reason


def _why_and_next(
    safety: Safety | None, arms: Mapping[str, Arm | None], reset: str
) -> tuple[str, str]:
    heard = {name: arm for name, arm in arms.items() if arm}
    if safety is None and not heard:
        return (
            "Neither the safety node nor the controller is heard.",
            "Check that the cell is running. Until then, take the arm as able to move.",
        )
    if safety is None:
        return "The safety node is silent. Without its permits the arm stops.", _SEE_THE_LOG
    if not heard or len(heard) < len(arms):
        says = f" The interlock says: {safety.reason}." if safety.reason else ""
        return f"The controller is silent, so what the arm does is not known.{says}", _SEE_THE_LOG
    return _heard(safety, heard, reset)


def _heard(safety: Safety, arms: Mapping[str, Arm], reset: str) -> tuple[str, str]:
    if safety.state == "latched":
        return _latched(safety.reason, reset)
    if safety.state == "monitored_stop":
        resumes = any(arm.source for arm in arms.values())
        then = "The arm then goes on by itself." if resumes else "No reset is needed."
        return _sentence(safety.reason), f"{_remedy(safety.reason)}. {then}"
    if safety.state == "hand_guiding":
        return _sentence(safety.reason), "Let go of the enabling switch to give the arm goals."
    return _permitted(safety, arms, reset)


def _latched(reason: str, reset: str) -> tuple[str, str]:
    if reason.endswith(_MAY_RESET):
        why = _sentence(reason.removesuffix(_MAY_RESET))
        return why, f"Check that nobody is in the cell, then {reset}."
    return _sentence(reason), f"{_remedy(reason.rpartition(_OBSTACLE)[2])}, then {reset}."


def _permitted(safety: Safety, arms: Mapping[str, Arm], reset: str) -> tuple[str, str]:
    """The interlock lets the arm move, so the arm itself has the answer."""
    order = {"latched": 0, "paused": 1, "moving": 2}
    name, arm = min(arms.items(), key=lambda item: order.get(item[1].state, len(order)))
    slowed = f" Speed is limited to {safety.speed_scale:.0%}: {safety.reason}."
    slowed = slowed if safety.reason else ""
    if arm.state == "latched":
        return f"{name} has latched: {arm.reason}.", f"Remove the cause, then {reset}."
    if arm.state == "paused":
        then = (
            "Have everybody leave that station" if "occupied" in arm.reason else "Remove the cause"
        )
        if " is in its way" in arm.reason:
            then = "Move that robot away, or cancel the goal"
        return (
            f"{name} waits: {arm.reason or 'its goal has not begun'}.",
            f"{then if arm.reason else 'Wait'}. The arm then goes on by itself.",
        )
    if arm.state == "moving":
        note = f" {_sentence(arm.reason)}" if arm.reason and not slowed else ""
        then = "Step back for full speed." if slowed and safety.reason != FIRST_RUN else "Nothing."
        return f"{name} follows its command.{slowed}{note}", then
    early = [f" The last goal of {n} ended early: {a.reason}." for n, a in arms.items() if a.reason]
    return f"The arm has no goal.{''.join(early)}{slowed}", "Send it a goal."


def _remedy(reason: str) -> str:
    fitting = (remedy for words, remedy in _REMEDIES if any(word in reason for word in words))
    return next(fitting, "Remove the cause")


def _sentence(reason: str) -> str:
    """A reason that begins with a device's name keeps that name's spelling."""
    first = reason.partition(" ")[0]
    text = reason[0].upper() + reason[1:] if first in {"the", "somebody", "its", "a"} else reason
    return f"{text.rstrip('.')}." if text else "No reason is given."
