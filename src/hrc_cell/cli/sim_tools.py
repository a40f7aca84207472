"""The tools round a scenario: `hrc sim example`, `patch`, `join` and `export`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import require_png
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.sim_run import ScenarioArgument
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, make_folder, write_all, write_atomic

if TYPE_CHECKING:
    from hrc_cell.studies.scenario import Scenario

OutOption = Annotated[Path, typer.Option("--out", "-o", help="The scenario file to write.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace what is there.")]


def example(
    folder: Annotated[Path, typer.Argument(help="Where to put them.")],
    overwrite: OverwriteOption = False,
) -> None:
    """Copy the shipped scenarios, their schema, and the controllers in Python, C and MATLAB."""
    from hrc_cell.studies.scenario.schema import shipped_folder

    shipped = shipped_folder()
    sources = [*shipped.glob("*.*"), *shipped.glob("controllers/*.*")]
    copies = {folder / source.relative_to(shipped): source.read_bytes() for source in sources}
    make_folder(folder / "controllers")
    check_outputs(copies, overwrite=overwrite)
    write_all(copies)
    say(f"Wrote {len(copies)} files. Begin with {folder / 'scara.xml'}.")


def patch(
    file: ScenarioArgument,
    out: OutOption,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a scenario with all of its motors and sensors in the patchbox.

    With --overwrite, the output may be the file itself.
    """
    from hrc_cell.studies.scenario.wiring import patched

    check_outputs([out], overwrite=overwrite)
    _write(patched(file), out, as_json)


def join(
    arm: Annotated[str, typer.Argument(help="A scenario with an arm. Its scene is kept.")],
    hand: Annotated[str, typer.Argument(help="A scenario with a hand.")],
    out: OutOption,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Put one file's hand on another's arm, in place of any that it has, and wire the patchbox."""
    from hrc_cell.studies.scenario.wiring import joined

    check_outputs([out], [Path(arm), Path(hand)], overwrite=overwrite)
    _write(joined(arm, hand), out, as_json)


def _write(scenario: "Scenario", out: Path, as_json: bool) -> None:
    write_atomic(out, scenario.text.encode())
    inputs, outputs = ([s.label for s in side] for side in (scenario.inputs, scenario.outputs))
    say(f"Wrote {out}, with {len(inputs)} inputs and {len(outputs)} outputs.")
    if as_json:
        print_json({"file": str(out), "inputs": inputs, "outputs": outputs})


def export(
    run: Annotated[Path, typer.Argument(help="The folder of a run, or its signals.log.")],
    csv: Annotated[Path | None, typer.Option(help="A table, with labels and units.")] = None,
    plot: Annotated[Path | None, typer.Option(help="A PNG of heights, slips and forces.")] = None,
    report: Annotated[Path | None, typer.Option(help="An HTML page of every signal.")] = None,
    film: Annotated[Path | None, typer.Option(help="An .mp4 or a .gif.")] = None,
    signal: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Only this signal. Repeat it.")
    ] = None,
    speed: Annotated[float, typer.Option(help="Of the film, over real time.")] = 1.0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Turn a run's log into a table, a plot, a page and a film.

    If none of them is named, all four are written beside the log.
    """
    from hrc_cell.recording.film import check_film
    from hrc_cell.studies.scenario import pictures
    from hrc_cell.studies.scenario.log import read_log

    if not (math.isfinite(speed) and 0.001 <= speed <= 1000):
        raise InputError(f"--speed is {speed:g}. Give a number from 0.001 to 1000.")
    log, labels = read_log(run), list(dict.fromkeys(signal or ()))
    log.signals(labels)
    if not (csv or plot or report or film):
        names = "signals.csv", "plot.png", "report.html", "film.mp4"
        csv, plot, report, film = map(log.path.with_name, names)
    require_png(plot, "--plot")
    files = {"csv": csv, "plot": plot, "report": report, "film": film}
    check_outputs(files.values(), [log.path], overwrite=overwrite)
    if film:
        try:
            check_film(film, float(log.times[-1]) / speed)
        except InputError as error:
            raise InputError(f"{error} --speed shortens a film.") from error
    if plot:
        pictures.write_plot(log, plot, labels)
    if csv:
        log.write_csv(csv, labels)
    if report:
        pictures.write_page(log, report, labels)
    if film:
        with progress() as show:
            pictures.write_film(log, film, speed, lambda share: show("Filming", share))
    written = {name: str(path) for name, path in files.items() if path}
    say(f"Wrote {', '.join(written.values())}.")
    if as_json:
        print_json(written)
