"""The files of a finger's run: its report, pictures, signals and summary."""

import json
from pathlib import Path

import numpy as np
import yaml

from hrc_cell.files import write_atomic
from hrc_cell.mechanisms.finger.simulation import Run
from hrc_cell.recording.film.sketches import write_moment
from hrc_cell.recording.motion import Motion
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.studies.finger.plots import ball_forces, force_plot, phalanx_speeds, speed_plot
from hrc_cell.studies.finger.rating import Rating, friction_of, friction_used, pressure
from hrc_cell.studies.finger.statics import imbalance
from hrc_cell.studies.finger.verdict import AT_REST, Verdict
from hrc_cell.tabular import write_numbers

SUMMARY_VERSION = 1
_SCHEMES = {"alpha": "the nonsmooth generalised-alpha scheme", "moreau": "Moreau and Jean's scheme"}
_PINCH = (
    "First hinge (rad)",
    "Second hinge (rad)",
    "The ball's x (m)",
    "First phalanx on the ball (N)",
    "Second phalanx on the ball (N)",
    "Ground on the ball (N)",
    "Closed notch (N m)",
)


def write_run(folder: Path, verdict: Verdict, motion: Motion) -> None:
    """Everything but the motion's own file."""
    run = verdict.run
    scenario = run.anatomy.scenario
    text = yaml.safe_dump(
        scenario.model_dump(mode="json"), sort_keys=False, default_flow_style=None
    )
    write_atomic(folder / "scenario.yaml", text.encode())
    summary = {"version": SUMMARY_VERSION, "simulated": True, **verdict.summary()}
    write_atomic(folder / "summary.json", json.dumps(summary, indent=1).encode())
    signals = _signals(run)
    write_numbers(folder / "signals.csv", list(signals), np.column_stack(list(signals.values())))
    stills = [folder / f"{name}.png" for name in ("start", "middle", "end")]
    middle = run.times[verdict.events[0].row] if verdict.events else scenario.duration / 2
    for path, time in zip(stills, (0, middle, run.times[-1]), strict=True):
        write_moment(path, motion, int(np.searchsorted(motion.times, time)), size=(640, 560))
    parts = [
        Part("The motion", "Arrows are the contacts' forces on the ball.", stills),
        Part(
            "Jumps and rest",
            "An impact changes a speed within one step. Grey lines mark the events below. "
            "Penetration is judged by closed-form distances that share no code with the solver.",
            [speed_plot(verdict)],
            (("Time (s)", "Event"), [(f"{run.times[r]:.4g}", what) for r, what in verdict.events]),
        ),
        Part("Cable and forces", "A force is its step's impulse over the step.", [force_plot(run)]),
        _contacts(verdict),
        *_statics(verdict),
        *([_grasp(run, verdict.rating)] if verdict.rating else []),
        _model(run),
    ]
    lead = f"Simulated with {_SCHEMES[run.scheme]}, at a step of {scenario.step:g} s. "
    lead += in_words(verdict)
    figures = _figures(verdict)
    write_study(
        folder / "report.html", motion.title, lead, figures, parts, warnings=verdict.problems
    )


def in_words(verdict: Verdict) -> str:
    """The result in a few sentences."""
    run, rating = verdict.run, verdict.rating
    words, step = [f"The ball is {verdict.outcome}."], run.anatomy.scenario.step
    if step != run.asked_step:
        words.insert(
            0,
            f"The finger is too quick for steps of {run.asked_step:g} s, so they were {step:g} s.",
        )
    if run.anatomy.scenario.palm:
        rise = run.postures.ball[-1, 2] - run.postures.ball[0, 2]
        lift = run.postures.lift[-1]
        words.append(f"The palm ends {1e3 * lift:z.1f} mm up, and the ball {1e3 * rise:z.1f} mm.")
    if rating:
        closure = "has" if rating.quality.force_closure else "has no"
        words.append(f"The grasp {closure} force closure {rating.moment}.")
    if rating and run.anatomy.scenario.palm:
        needs = "no squeeze would do" if rating.needed is None else f"needs {rating.needed:.3g} N"
        words.append(f"It squeezes with {rating.squeeze:.3g} N, and {needs} to carry the ball.")
    if verdict.rests_from is None:
        words.append(f"Near the end, something still moves at {verdict.rest_speed:.2g} m/s.")
    else:
        words.append(f"All is at rest from {verdict.rests_from:.4g} s on.")
    words.append(f"The deepest penetration is {verdict.penetration.max():.2g} m.")
    return " ".join(words)


def _signals(run: Run) -> dict[str, np.ndarray]:
    signals = {"time_s": run.times, "pull_n": run.pull, "slider_mm": 1e3 * run.slider}
    signals["lift_mm"] = 1e3 * run.postures.lift
    for finger in range(run.anatomy.shape[0]):
        signals[f"cable_{finger + 1}_n"] = run.tension[:, finger]
        signals[f"cable_{finger + 1}_slack_mm"] = 1e3 * run.slack[:, finger]
    speeds = phalanx_speeds(run)
    for name, (f, p) in zip(run.anatomy.names, np.ndindex(run.anatomy.shape), strict=True):
        signals[f"{name}_rad"] = run.postures.angles[:, f, p]
        signals[f"{name}_mm_s"] = 1e3 * speeds[:, f, p]
    for index, axis in enumerate("xyz"):
        signals[f"ball_{axis}_mm"] = 1e3 * run.postures.ball[:, index]
        signals[f"ball_{axis}_mm_s"] = 1e3 * run.rates.ball[:, index]
    signals |= {f"{name}_on_ball_n": force for name, force in ball_forces(run).items()}
    return {name.replace(" ", "_"): column for name, column in signals.items()}


def _figures(verdict: Verdict) -> list[Headline]:
    run, deepest = verdict.run, float(verdict.penetration.max())
    expected, failed = run.anatomy.scenario.expect, len(run.unconverged)
    steps = f"of {len(run.times) - 1}" + (f"; {run.split} taken in parts" if run.split else "")
    return [
        Headline(
            "The ball",
            verdict.outcome,
            detail=f"expected: {expected}" if expected else "",
            alarming=expected not in (None, verdict.outcome),
        ),
        Headline("Penetration", f"{deepest:.2g}", "m", "the deepest of the run", deepest > AT_REST),
        Headline("Speed at the end", f"{verdict.rest_speed:.2g}", "m/s", "in the last tenth"),
        Headline("Steps not converged", failed, "", steps, bool(failed)),
    ]


def _contacts(verdict: Verdict) -> Part:
    run = verdict.run
    text = "The run does not end at rest, so these forces need not balance."
    if verdict.rests_from is not None:
        text = (
            "Cut free, the ball, the slider and all that lies beyond each hinge are in balance "
            f"under these forces to within {imbalance(run):.2g} N."
        )
    rows = [
        (
            f"{one.first} and {one.second}",
            pressure(one),
            round(friction_used(one), 6),
            friction_of(run.anatomy.scenario, one),
        )
        for one in run.touches[-1]
    ]
    head = ("Between", "Normal force (N)", "Friction used", "Friction")
    return Part("Contacts at the end", text, table=(head, rows))


def _statics(verdict: Verdict) -> list[Part]:
    if not verdict.pinches:
        return []
    rows = [
        (name, f"{solved:.9g}", f"{simulated:.9g}", f"{simulated - solved:.1e}")
        for name, solved, simulated in zip(_PINCH, *verdict.pinches, strict=True)
    ]
    text = "With no friction, this rest follows from the scenario alone, with no simulation."
    head = ("Quantity", "Closed form", "Simulated", "Difference")
    return [Part("Against statics", text, table=(head, rows))]


def _grasp(run: Run, rating: Rating) -> Part:
    text = (
        f"The solver's contacts {rating.moment} ({run.times[rating.row]:.4g} s), as points with "
        "friction. Torques count as forces at the ball's radius."
    )
    text += "" if run.anatomy.scenario.palm else " The ground counts as a finger."
    rows = [
        ("Contacts", rating.contacts),
        ("Force closure", rating.quality.force_closure),
        ("Greatest normal force (N)", rating.squeeze),
        (
            "The least such force that carries the ball (N)",
            "none does" if rating.needed is None else rating.needed,
        ),
        ("Largest ball of wrenches (Ferrari and Canny)", rating.quality.largest_ball),
        ("Least singular value of the grasp map", rating.quality.least_singular_value),
        ("Isotropy", rating.quality.isotropy),
        ("From the contacts' centroid to the centre (mm)", 1e3 * rating.quality.centre_offset),
    ]
    return Part("The grasp", text, table=(("Measure", "Value"), rows))


def _model(run: Run) -> Part:
    anatomy, scenario = run.anatomy, run.anatomy.scenario
    finger, cable, ball = scenario.finger, scenario.cable, scenario.ball
    text = (
        f"Each phalanx is a rigid block, {1e3 * finger.thickness:g} mm thick and "
        f"{1e3 * finger.width:g} mm wide. The ball has a radius of {1e3 * ball.radius:g} mm and a "
        f"mass of {1e3 * ball.mass:g} g. The cable's stiffness is {cable.stiffness:g} N/m, and it "
        f"{'can go slack' if cable.slackens else 'cannot go slack'}. Its slider has "
        f"{1e3 * cable.slider_mass:g} g and {cable.slider_damping:g} N s/m. Gravity is "
        f"{scenario.gravity:g} m/s², and restitution {scenario.restitution:g}. "
        "These are the scenario's values; none is measured on a real finger."
    )
    head = ["Phalanx", "Length (mm)", "Mass (g)", "Greatest bend (rad)", "Cable offset (mm)"]
    head += ["Stiffness (N m/rad)", "Damping (N m s/rad)"]
    columns = [1e3 * anatomy.blocks.sides[:, 2], 1e3 * anatomy.masses, anatomy.limits]
    columns += [1e3 * anatomy.offsets, anatomy.stiffness, anatomy.damping]
    rows = [(n, *(f"{x:.3g}" for x in row)) for n, row in enumerate(np.transpose(columns), 1)]
    return Part("The model", text, table=(head, rows))
