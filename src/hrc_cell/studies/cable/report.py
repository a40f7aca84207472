"""The demo's folder: report, pictures, signals and a motion to play."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hrc_cell.cell.load import Cell
from hrc_cell.files import write_atomic
from hrc_cell.mechanisms.cable.dynamics import POSITION, QUATERNION, SPIN
from hrc_cell.mechanisms.cable.looks import Looks
from hrc_cell.mechanisms.cable.rig import Rig
from hrc_cell.mechanisms.cable.signals import Sample
from hrc_cell.recording.film.sketches import write_moment
from hrc_cell.recording.motion import Motion
from hrc_cell.recording.report.study import Headline, Part, write_study
from hrc_cell.robot import sketch
from hrc_cell.robot.frames import quaternion_xyzw
from hrc_cell.robot.kinematics import Kinematics
from hrc_cell.robot.urdf_reader import read_urdf
from hrc_cell.studies.cable import plots, workspace
from hrc_cell.studies.cable.cases import CASES, LAWS, Comparison, swing_ratio, worst
from hrc_cell.tabular import write_numbers

_POSE = ("time_s", "x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")
_TENSIONS = tuple(f"tension_{n}_n" for n in range(1, 5))
_LEAD = (
    'After Kumar, Antoine, Zattarin, Papot and Abba, "Modified Feedback Linearization for '
    'Underactuated Cable Robot Control: Case studies". Everything here is simulated. The '
    "controller saw noisy, late measurements; the figures are the simulator's ground truth."
)
_LAWS = (
    "The paper's move, from (2, 0.5, 1.5) to (2, 2, 1.5) in 10 s. Both laws start from the same "
    "equilibrium, turned by 2 degrees about each axis, and nothing in the simulator damps the "
    "swing. The classical law holds the position, and the platform swings on. The modified law's "
    "second branch moves the platform by a few millimetres, which takes the swing out. The paper's "
    "diagram of it was not to hand, so that law is a reconstruction."
)
_CASES = (
    "Each load changes at once. A violation is a cycle in which the law asks for a tension outside "
    "1 to 500 N, before any clip, or a millisecond in which a true tension is. The plots show the "
    "modified law."
)
_COLUMNS = {
    "Violations": "tension_violations",
    "Least (N)": "least_tension_n",
    "Greatest (N)": "greatest_tension_n",
    "Cycles at the rate limit": "rate_limited_cycles",
    "Farthest from the plan (mm)": "greatest_deviation_mm",
    "Error at 25 s (mm)": "error_mm",
    "Swing (rad/s)": "swing_rad_s",
}


def motion_of(cell: Cell, samples: Sequence[Sample]) -> Motion:
    """The platform among the fixtures and stations, with the arm at home."""
    looks, settings = Looks(Rig.in_cell(cell)), cell.settings
    kinematics = Kinematics(cell.urdf, cell.robot.joints)
    fixtures = {
        f"cell {name}": sketch.Body(link.visuals, kinematics.pose(cell.robot.home, name))
        for name, link in read_urdf(cell.urdf).links.items()
        if link.visuals
    }
    stations = {
        f"station {one.name}": sketch.Lines(
            sketch.polyline(one.area, closed=True, z=0.005), sketch.GREEN, 0.02
        )
        for one in settings.stations
    }
    sketches = []
    for sample in samples:
        caption = f"t = {sample.time:.1f} s: {sample.state}\n{sample.reason}".strip()
        braked = sample.state in ("braked", "waiting")
        bodies, lines, _ = looks.at(sample.world_T_platform, braked=braked, caption="")
        sketches.append(sketch.Sketch({**fixtures, **bodies}, {**stations, **lines}, caption))
    times = np.maximum.accumulate([sample.time for sample in samples])
    return Motion("The cable robot feeds a station", times, sketches, azimuth=-0.15, elevation=0.65)


def write_report(
    folder: Path,
    cell: Cell,
    comparison: Comparison,
    samples: Sequence[Sample],
    motion: Motion,
    delivery: Mapping[str, Any],
) -> None:
    """report.html, with its pictures and signals beside it."""
    rig, figures = Rig.in_cell(cell), worst([comparison])
    pictures = {
        "laws": plots.laws_plot(comparison["move"]),
        "loads": plots.loads_plot(comparison),
        "workspace": workspace.picture(workspace.survey(rig, cell, cells=40)),
        "run": plots.run_plot(samples, rig.settings),
    }
    for name, figure in pictures.items():
        write_atomic(folder / f"{name}.png", plots.png(figure))
    away = [
        np.linalg.norm((s.world_T_platform - samples[0].world_T_platform)[:, 3]) for s in samples
    ]
    write_moment(folder / "cell.png", motion, int(np.argmax(away)))
    _write_signals(folder, comparison, samples)
    violations, all_cases = figures["tension_violations"], "the worst of the paper's five cases"
    headlines = [
        Headline("Swing against the classical law's", figures["swing_ratio"], "", all_cases),
        Headline("Error at 25 s", figures["error_mm"], "mm", all_cases),
        Headline("Tension violations", violations, "", "in all five", alarming=violations > 0),
        Headline("Steepest command", figures["greatest_tension_rate_n_s"], "N/s", all_cases),
    ]
    rows = [
        [CASES[name].title, law, *(runs[law].figures[key] for key in _COLUMNS.values()), ratio]
        for name, runs in comparison.items()
        for law, ratio in zip(LAWS, (None, swing_ratio(runs)), strict=True)
    ]
    parts = [
        Part("The two laws", _LAWS, [pictures["laws"]]),
        Part(
            "The paper's cases",
            _CASES,
            [pictures["loads"]],
            (["Case", "Law", *_COLUMNS, "Ratio"], rows),
        ),
        Part(
            "Workspace", "Of this cell, by the checks that a goal passes.", [pictures["workspace"]]
        ),
        Part("Feeding a station", _story(delivery), [pictures["run"], folder / "cell.png"]),
    ]
    warnings = [] if delivery["completed"] else [f"Not completed: {delivery['message']}"]
    write_study(
        folder / "report.html", "The cable robot", _LEAD, headlines, parts, warnings=warnings
    )


def _story(delivery: Mapping[str, Any]) -> str:
    how = "The launched nodes" if delivery["live"] else "The nodes' cores, in lock step,"
    paragraphs = [
        f"{how} ran under the cell's interlock. The brakes held where the plots are grey.",
        f"A target just under the anchors was refused: {delivery['refusal']}",
        *(f"The platform stood on its line: {reason}." for reason in delivery["stands"]),
    ]
    if errors := delivery["arrival_errors_mm"]:
        paragraphs.append(
            f"It arrived within {max(errors):.1f} mm, and kept within "
            f"{delivery['off_the_line_mm']:.1f} mm of its line."
        )
    return "\n\n".join(paragraphs)


def _write_signals(folder: Path, comparison: Comparison, samples: Sequence[Sample]) -> None:
    head = (*_POSE, "wx_rad_s", "wy_rad_s", "wz_rad_s", *_TENSIONS, "mass_kg", "estimated_mass_kg")
    for name, runs in comparison.items():
        for law, (log, *_) in runs.items():
            state = [log.states[:, part] for part in (POSITION, QUATERNION, SPIN)]
            columns = [log.times, *state, log.tensions, log.masses, log.estimated_masses]
            write_numbers(folder / f"{name}_{law}.csv", head, np.column_stack(columns))
    rows = [
        [time, *pose[:3, 3], *quaternion_xyzw(pose), speed, *tensions, mass]
        for time, pose, speed, tensions, mass, *_ in samples
    ]
    head = (*_POSE, "speed_m_s", *_TENSIONS, "estimated_mass_kg")
    write_numbers(folder / "run.csv", head, np.array(rows))
