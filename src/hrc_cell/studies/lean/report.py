"""The report of a plan, its pictures and its table of samples."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hrc_cell.mechanisms.lean import NoPlanError
from hrc_cell.mechanisms.lean.holding import MOST_DRIFT, SECONDS
from hrc_cell.mechanisms.lean.verifier import Sample
from hrc_cell.recording.film.sketches import write_moment
from hrc_cell.recording.motion import Motion
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.robot.frames import Array
from hrc_cell.studies.lean.trial import Trial
from hrc_cell.tabular import write_numbers

_STILLS = 4
_COLUMNS = ("stage", "reserve", "torque_share", "clearance_m", "contact_error_mm")
_COLUMNS_OF_MASS = ("centre_of_mass_x_m", "centre_of_mass_y_m", "centre_of_mass_z_m")
_NO_BALANCE = -1.0
"""The reserve that is listed for a sample with no forces at all."""


def comparison(trial: Trial) -> str:
    """What the feet alone achieve, if that was tried."""
    if isinstance(trial.unaided, NoPlanError):
        return (
            f"On its feet alone, the nearest that the same search came is "
            f"{trial.unaided.nearest:.3f} m from the goal."
        )
    return "There is a plan on its feet alone too." if trial.unaided else ""


def caveats(trial: Trial) -> list[str]:
    """What the checks could not see."""
    links = ", ".join(trial.unchecked)
    return [f"These links have no <collision>, and may pass through things: {links}."] * bool(links)


def write_report(folder: Path, trial: Trial, motion: Motion) -> None:
    """report.html, samples.csv and some postures as PNG."""
    facts, patches = trial.summary(), list(trial.scene.patches)
    table = np.array([_row(trial, sample) for sample in trial.verdict.samples])
    header = [*_COLUMNS, *_COLUMNS_OF_MASS, *(f"{patch}_force_n" for patch in patches)]
    write_numbers(folder / "samples.csv", header, table)
    stills = []
    for index in np.unique(np.linspace(0, len(trial.rows) - 1, _STILLS).round().astype(int)):
        stills.append(folder / f"posture_{index}.png")
        write_moment(stills[-1], motion, trial.rows[index])
    figures = [
        Headline("Changes of contact", facts["changes_of_contact"], "", ", ".join(facts["leans"])),
        Headline(
            "Faults", facts["faults"], "", f"in {facts['samples']} samples", facts["faults"] > 0
        ),
        Headline(
            "Least clearance",
            1e3 * facts["least_clearance_m"],
            "mm",
            "apart from what a patch bears on, leaves or comes to",
        ),
        Headline(
            "Postures held",
            f"{facts['postures_held']} of {facts['postures']}",
            detail=f"for {SECONDS:g} s, within {1e3 * MOST_DRIFT:g} mm",
            alarming=facts["postures_held"] < facts["postures"],
        ),
    ]
    if trial.seconds is not None:
        effort = trial.plan.effort
        detail = f"{effort.attempts} attempts, {effort.stances} sets of contacts"
        figures.insert(0, Headline("Planned in", trial.seconds, "s", detail))
    if facts["feet_only_miss_m"] is not None:
        figures.append(Headline("Short on feet alone", facts["feet_only_miss_m"], "m"))
    sections = [
        Part(
            "The plan",
            "A red arrow is a contact's force, from its centre of pressure. The yellow line hangs "
            f"from the centre of mass, and blue outlines are the contacts. {comparison(trial)}",
            stills,
        ),
        Part(
            "Every sample, verified",
            "Measured with Pinocchio, coal and a linear programme, and with none of the planner's "
            "code. The reserve is the share of the weight that can be spread evenly over all "
            "friction cones while as much of each torque limit stays unused. Below 0 the robot "
            "would fall. Where several sets of forces would do, the one with the most reserve is "
            "shown. Clearance is measured up to five times what is asked. Each grey line is a "
            "change of contact.",
            [_plot(trial, table, patches)],
        ),
        Part(
            "Postures, held",
            f"Each was let go for {SECONDS:g} s in the nonsmooth solver, with a servo on each "
            "joint and a free base. At a change of contact, the torques load only the smaller set.",
            table=_postures(trial, table),
        ),
    ]
    lead = "Simulated. The plan is quasi-static: the robot could stop in any sample of it."
    problems = trial.problems
    warnings = problems[:10] + [f"... and {len(problems) - 10} more."] * (len(problems) > 10)
    warnings += caveats(trial)
    write_study(folder / "report.html", motion.title, lead, figures, sections, warnings=warnings)


def _row(trial: Trial, sample: Sample) -> list[float]:
    scene, reserve, share = trial.scene, _NO_BALANCE, 0.0
    loads = {patch: np.zeros(3) for patch in scene.patches}
    if forces := sample.balance:
        efforts = [scene.tree.joints[name].effort or np.inf for name in scene.joints]
        reserve, share = forces.reserve, np.abs(forces.torques / efforts).max()
        for patch, force in zip(forces.patches, forces.forces, strict=True):
            loads[patch] += force
    checks = [sample.stage + 1, reserve, share, sample.clearance, 1e3 * sample.contact_error]
    return [*checks, *sample.centre_of_mass, *np.linalg.norm([*loads.values()], axis=1)]


def _plot(trial: Trial, table: Array, patches: list[str]) -> Figure:
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    loads, shares, gaps = figure.subplots(3, sharex=True)
    for patch, column in zip(patches, table[:, -len(patches) :].T, strict=True):
        if column.any():
            loads.plot(column, label=patch)
    shares.plot(table[:, 1], label="reserve")
    shares.plot(table[:, 2], label="highest torque, of its limit")
    gaps.plot(1e3 * table[:, 3], label="least clearance")
    gaps.axhline(1e3 * trial.scene.scenario.planner.clearance, color="C3", ls=":", label="asked")
    for axes, label in ((loads, "force (N)"), (shares, "share"), (gaps, "mm")):
        for row in trial.rows[1:-1]:
            axes.axvline(row, color="0.88", lw=0.8, zorder=0)
        axes.set_ylabel(label)
        axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    gaps.set_xlabel("sample")
    return figure


def _postures(trial: Trial, table: Array) -> tuple[list[str], list[list[object]]]:
    head = ["Posture", "Event", "Carried by", "Reserve", "Held", "Drift (mm)", "Torque share"]
    rows = list[list[object]]()
    for index, (event, row) in enumerate(zip(trial.plan.events(), trial.rows, strict=True)):
        contacts = trial.plan.stages[trial.verdict.samples[row].stage].contacts
        rows.append([index, event, ", ".join(one.patch for one in contacts), table[row, 1]])
        hold = trial.holds[index] if trial.holds else None
        rows[-1] += [hold.held, 1e3 * hold.drift, hold.torque_share] if hold else [None] * 3
    return head, rows
