"""`hrc safety check`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import RUNS, require_png
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.safety_distance import term_documents, term_lines
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_outputs, new_file, write_atomic
from hrc_cell.text import printable

if TYPE_CHECKING:
    from hrc_cell.safety.check import Report
    from hrc_cell.safety.layout.findings import Spacing


def check(
    cell: Annotated[str, typer.Argument(help="A cell file, or the name of a shipped cell.")],
    *,
    robot: Annotated[str, typer.Option(help="Check it with this robot instead.")] = "",
    out: Annotated[
        Path | None,
        typer.Option(help="The floor plan (PNG). Without it, a new CELL_plan.png in runs/."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a cell's layout against its stopping time, and draw its floor plan.

    Exit status 3 means that it fails; each problem is named. This is no certified assessment.
    """
    from hrc_cell.cell.load import cell_path, load_cell
    from hrc_cell.safety.check import check_cell
    from hrc_cell.safety.layout.picture import floor_plan

    path = cell_path(cell)
    check_outputs([out], [path])
    require_png(out, "--out")
    loaded = load_cell(cell, robot=robot)
    robots = " and ".join(view.robot.name for view in loaded.views)
    report = check_cell(loaded)
    out = save_picture(floor_plan(loaded, report, printable(path.stem)), out, f"{path.stem}_plan")
    if as_json:
        head = {"cell": str(path), "robot": robots, "plan": str(out) if out else None}
        print_json(head | _document(report))
    else:
        plan = [f"Floor plan: {out}"] if out else []
        typer.echo("\n".join(_text(f"{path.stem} with {robots}", report) + plan))
    if not report.passed:
        raise typer.Exit(RefusedError.exit_status)


def save_picture(picture: bytes, out: Path | None, stem: str) -> Path | None:
    """To `out`, or else under a new name. The verdict is worth having even if the latter fails."""
    if out:
        write_atomic(out, picture)
        return out
    try:
        return new_file(RUNS, stem, ".png", picture)
    except InputError:
        say(f"No picture: cannot write in {RUNS}/. Name a file with --out.")
        return None


def _document(report: "Report") -> dict[str, object]:
    return {
        "passed": report.passed,
        "stopping_time_s": report.stopping_time,
        "contact_speed_mm_s": None if report.contact_speed is None else report.contact_speed * 1e3,
        "devices": [
            {
                "name": spacing.name,
                "kind": spacing.kind,
                "station": spacing.station or None,
                "passed": not spacing.too_close,
                "required_mm": spacing.required_mm,
                "actual_mm": spacing.actual_mm,
                "short_mm": spacing.short_mm,
                "remark": spacing.remark,
                "formula": spacing.required.formula,
                "terms": term_documents([*spacing.required.terms, *spacing.times]),
            }
            for spacing in report.spacings
        ],
        "problems": [
            {
                "kind": problem.kind,
                "names": list(problem.names),
                "message": problem.message,
                "where_m": None if problem.where is None else problem.where.round(3).tolist(),
            }
            for problem in report.problems
        ],
        "notes": list(report.notes),
    }


def _text(title: str, report: "Report") -> list[str]:
    width = max((len(spacing.name) for spacing in report.spacings), default=0)
    lines = [f"{'Device':<{width}}  {'needs':>8}  {'is':>8}" if width else "There is no device."]
    alike: dict[tuple[str, ...], list[str]] = {}
    for spacing in report.spacings:
        if spacing.actual is None:
            lines.append(f"{spacing.name:<{width}}  {'-':>8}  {'-':>8}  {spacing.remark}")
            continue
        verdict = f"{spacing.short_mm} mm too close" if spacing.too_close else "far enough"
        figures = f"{spacing.required_mm:>5} mm  {spacing.actual_mm:>5} mm"
        lines.append(f"{spacing.name:<{width}}  {figures}  {verdict}")
        alike.setdefault(_working(spacing), []).append(spacing.name)
    for (formula, *terms), names in alike.items():
        lines += ["", f"{', '.join(names)}: {formula}", *terms]
    if report.contact_speed is not None:
        lines += ["", f"Contact speed: {math.floor(report.contact_speed * 1e3 + 1e-6)} mm/s"]
    lines += ["", *report.notes, "", f"{title} {'passes.' if report.passed else 'FAILS:'}"]
    return lines + [f"{n:>3}. {problem.message}" for n, problem in enumerate(report.problems, 1)]


def _working(spacing: "Spacing") -> tuple[str, ...]:
    times = " + ".join(f"{round(term.value, 4):g} s {term.symbol}" for term in spacing.times)
    return spacing.required.formula, *term_lines(spacing.required.terms), f"  T is {times}"
