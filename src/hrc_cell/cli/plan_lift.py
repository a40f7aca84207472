"""`hrc plan lift`."""

from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.options import RUNS, check_page
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_outputs, new_file, write_atomic
from hrc_cell.resources import shipped_files


def lift(
    file: Annotated[str, typer.Argument(help="A lift file, or a shipped one: paper or frame.")],
    *,
    new: Annotated[
        bool, typer.Option("--new", help="Write the paper's example to that file, to start from.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The page. Without it, a new lift_NAME.html in runs/.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Also write the drawing.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the placing's search.")] = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that exist.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Design the lifter of a mobile robot, and place such robots round a payload.

    The exit status is 3 if the lifter cannot exist, or the robots cannot be placed.
    """
    if new:
        if out or plot:
            raise InputError("--new writes only the lift file. Leave --out and --plot out.")
        _start(Path(file), overwrite=overwrite, as_json=as_json)
        return
    from hrc_cell.studies.examples import file_or_example
    from hrc_cell.studies.lift.lift_file import read_lift_file

    path = file_or_example(file, "lift", "lift file")
    check_page(out, plot, path, overwrite=overwrite)
    given = read_lift_file(path)

    from hrc_cell.studies.lift.drawing import drawing
    from hrc_cell.studies.lift.page import summary, write_report
    from hrc_cell.studies.lift.planning import document, plan_lift, warnings_of

    plan = plan_lift(given, seed)
    out = out or new_file(RUNS, f"lift_{path.stem[:50]}", ".html", b"")
    write_report(out, plan, path.name)
    if plot:
        write_atomic(plot, drawing(plan))
    refusal = plan.layout.refusal if plan.layout else ""
    if as_json:
        written = {"report": str(out), "plot": str(plot) if plot else None}
        failure = {"error": refusal, "exit_status": RefusedError.exit_status} if refusal else {}
        print_json(document(plan) | written | failure)
    else:
        typer.echo("\n".join(summary(plan)))
    for warning in warnings_of(plan):
        say(f"Warning: {warning}")
    say(f"Report: {out}" + (f"\nDrawing: {plot}" if plot else ""))
    if refusal:
        say(f"hrc: {refusal}")
        raise typer.Exit(RefusedError.exit_status)


def _start(path: Path, *, overwrite: bool, as_json: bool) -> None:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError("--new writes YAML. Give a name that ends in .yaml.")
    check_outputs([path], overwrite=overwrite)
    write_atomic(path, shipped_files("studies/lift")["paper"].read_bytes())
    say(f"Wrote {path}. Put in your own figures, and run this again without --new.")
    if as_json:
        print_json({"file": str(path)})
