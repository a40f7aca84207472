"""A run of the teleoperation demo: its verdict, and its picture."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

CUT, AFTER_THE_CUT = "the link is cut", "the link is back"
_STEADY = 1.5
"""s at the end of the pressing."""
_LEAST_FORCE, _MOST_RIPPLE, _MOST_LEFT = 3.0, 0.1, 4.0
"""N that count as pressing; the share of them by which they may vary; and N after a stop."""
_MOST_CREEP = 0.001


class Sample(NamedTuple):
    """Forces in N, downwards for the hand. `work` is each side's own account, in J."""

    time: float
    stage: str
    engaged: bool
    leader: Sequence[float]
    follower: Sequence[float]
    hand: float
    contact: float
    work: tuple[float, float]
    round_trip: float


class Run(NamedTuple):
    """`lasted`: whether the session held until it was meant to end."""

    samples: list[Sample]
    lasted: bool
    reason: str
    collisions: int
    linked: bool


def judge(run: Run) -> dict[str, Any]:
    """The figures, with `completed` and a `message` that says why not."""
    pressing = [s for s in run.samples if s.stage == "pressing"]
    steady = [s for s in pressing if s.time > pressing[-1].time - _STEADY]
    contact = np.array([s.contact for s in steady] or [0.0])
    after = [s for s in run.samples if s.stage == AFTER_THE_CUT]
    crept = float(np.ptp([s.follower for s in after], axis=0).max()) if after else 0.0
    left = after[-1].contact if after else 0.0
    # A soft object gives way slowly, so a trend is no ripple.
    ripple = float((contact - np.linspace(contact[0], contact[-1], len(contact))).std())
    failures = {
        f"The session ended early: {run.reason}.": not run.lasted,
        "An arm hit a fixture, itself or the other.": run.collisions > 0,
        "Nothing was pressed.": run.linked and contact.mean() < _LEAST_FORCE,
        "The force was not steady.": ripple > _MOST_RIPPLE * max(contact.mean(), _LEAST_FORCE),
        "A session ran after the link was cut.": any(s.engaged for s in after),
        "The follower did not stop and unload.": left > _MOST_LEFT or crept > _MOST_CREEP,
    }
    message = next((text for text, failed in failures.items() if failed), "")
    cut = [s for s in run.samples if s.stage == CUT]
    ended = next((s.time - cut[0].time for s in cut if not s.engaged), None)
    trips = [s.round_trip for s in run.samples if s.engaged] or [0.0]
    return {
        "completed": not message,
        "message": message,
        "measured_round_trip_ms": round(1e3 * float(np.median(trips)), 1),
        "contact_force_n": round(float(contact.mean()), 2),
        "hand_force_n": round(float(np.mean([s.hand for s in steady] or [0.0])), 2),
        "force_ripple_n": round(ripple, 3),
        "peak_force_n": round(max((s.contact for s in run.samples), default=0.0), 1),
        "ended_after_cut_ms": ended and round(1e3 * ended),
        "force_after_cut_n": round(left, 2) if after else None,
        "collisions": run.collisions,
    }


def picture(run: Run, title: str) -> bytes:
    """A PNG of the ways, the forces and the energies."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 7.5), layout="constrained")
    figure.suptitle(title, wrap=True)
    ways, forces, energies = axes = figure.subplots(3, sharex=True)
    column = {name: np.array([getattr(s, name) for s in run.samples]) for name in Sample._fields}
    if run.samples:
        time = column["time"] - column["time"][0]
        for role, style in (("leader", "--"), ("follower", "-"))[: 1 + run.linked]:
            for way, axis, colour in zip(
                (column[role] - column[role][0]).T, "xyz", "rgb", strict=True
            ):
                ways.plot(time, 1e3 * way, colour + style, linewidth=1, label=f"{role} {axis}")
        touched = "follower on the wall" if run.linked else "virtual world on the leader"
        forces.plot(time, column["hand"], "#c2570c", label="hand on the leader, downwards")
        forces.plot(time, column["contact"], "#0b62a4", label=touched)
        leader, follower = column["work"].T
        energies.plot(time, leader, "#c2570c", label="taken in at the leader")
        if run.linked:
            energies.plot(time, -follower, "#0b62a4", label="given out at the follower")
        if len(cut := time[column["stage"] == CUT]):
            for plot in axes:
                plot.axvspan(cut[0], cut[-1], color="0.88", label=CUT * (plot is forces))
    for plot, label in zip(axes, ("way (mm)", "force (N)", "work (J)"), strict=True):
        plot.set_ylabel(label)
        plot.grid(alpha=0.3)
        if run.samples:
            plot.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    energies.set_xlabel("time (s)")
    figure.savefig(image := io.BytesIO(), format="png", dpi=100)
    return image.getvalue()
