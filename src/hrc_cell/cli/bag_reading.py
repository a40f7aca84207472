"""`hrc bag report` and `hrc bag export`."""

from pathlib import Path
from typing import Annotated

import typer

from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, check_outputs, new_file, numbered, write_atomic

app = typer.Typer()

_Bag = Annotated[Path, typer.Argument(help="A rosbag2 folder, or a .mcap, .db3 or .bag file.")]
_Namespace = Annotated[str, typer.Option(help="Only the topics in this namespace.")]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


@app.command()
def report(
    bag: _Bag,
    *,
    out: Annotated[
        Path | None, typer.Option(help="The page. Without it, a new report_BAG.html in runs/.")
    ] = None,
    namespace: _Namespace = "",
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Write one HTML page about a bag: safety states, speeds, forces, tracking and timing."""
    from hrc_cell.recording.reader import Bag
    from hrc_cell.recording.report import report_on

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError("--out writes a web page. Give a name that ends in .html.")
    check_outputs([out], [bag], overwrite=overwrite)
    if out is None:
        check_folder(RUNS)
    with Bag(bag, namespace) as opened, progress() as show:
        html, extent, figures = report_on(opened, show)
    if out:
        write_atomic(out, html.encode())
    else:
        out = new_file(RUNS, _stem("report", bag), ".html", html.encode())
    _warn(opened.warnings)
    say(f"Report: {out}")
    if as_json:
        print_json(
            {
                "report": str(out),
                "duration_s": extent.duration,
                "messages": dict(sorted(extent.counts.items())),
                "figures": [
                    {"name": one.key, "topic": one.topic, "value": one.value, "unit": one.unit}
                    for one in figures
                ],
                "warnings": opened.warnings,
            }
        )


@app.command()
def export(
    bag: _Bag,
    *,
    out: Annotated[
        Path | None, typer.Option(help="The folder. Without it, a new csv_BAG in runs/.")
    ] = None,
    topic: Annotated[
        list[str] | None, typer.Option(help="Only this topic, such as arm/steps. It may repeat.")
    ] = None,
    namespace: _Namespace = "",
    overwrite: _Overwrite = False,
    as_json: JsonOption = False,
) -> None:
    """Write each topic of a bag as a CSV file."""
    from hrc_cell.recording.export import export_csv
    from hrc_cell.recording.reader import Bag

    with Bag(bag, namespace) as opened, progress() as show:
        out = out or next(path for path in numbered(RUNS, _stem("csv", bag)) if not path.exists())
        tables = export_csv(opened, out, topic or (), overwrite=overwrite, progress=show)
    _warn(opened.warnings)
    for table in tables:
        say(f"{table.path}: {table.rows:,} row{'s' * (table.rows != 1)}")
    if as_json:
        files = [{"topic": one.topic, "path": str(one.path), "rows": one.rows} for one in tables]
        print_json({"folder": str(out), "files": files, "warnings": opened.warnings})


def _stem(kind: str, bag: Path) -> str:
    return f"{kind}_{bag.resolve().stem[:50]}"


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}")
