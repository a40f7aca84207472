"""`hrc puppet`: an arm that falls, or hangs on a spring. It is a simulation, and needs no cell."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from hrc_cell.cli.options import RUNS, require_png
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import HrcError, InputError
from hrc_cell.files import check_folder, check_outputs, make_folder, new_folder

if TYPE_CHECKING:
    from hrc_cell.mechanisms.puppet.robots import Marionette
    from hrc_cell.studies.puppet.cases import Case

Preset = Literal["part1a", "part1b", "part2a", "part2b", "part3a", "part3b", "all"]
Integrator = Literal["euler", "rk4", "adaptive"]
_NOTABLE_ERROR = {"euler": 5.0, "rk4": 0.1}
"""% of the energy in play. Whoever leaves Euler wants the energy kept."""


class _Files(NamedTuple):
    csv: Path | None
    plot: Path | None
    film: Path | None


def _option(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar)


def puppet(
    robot: Annotated[
        str | None,
        _option("mr-ur5 (the default), a shipped robot, or a robot file or URDF.", "NAME"),
    ] = None,
    arm: Annotated[str | None, _option("Of a robot with several. Else its first.", "NAME")] = None,
    q0: Annotated[
        str | None, _option("The joints at the start, in rad or m. Else the home.", "A,B,...")
    ] = None,
    dq0: Annotated[str | None, _option("Their rates. Else at rest.", "A,B,...")] = None,
    duration: Annotated[float | None, _option("In s. Else 5.", "T")] = None,
    dt: Annotated[float | None, _option("The step, in s. Else 0.01.", "DT")] = None,
    gravity: Annotated[float | None, _option("Downward, in m/s^2. Else 9.81.", "G")] = None,
    damping: Annotated[float | None, _option("At each joint, in N m s/rad. Else 0.", "B")] = None,
    stiffness: Annotated[float | None, _option("The spring's, in N/m. Else 0.", "K")] = None,
    spring_pos: Annotated[
        str | None, _option("Its fixed end in the base's frame, in m. Else 0,0,1.", "X,Y,Z")
    ] = None,
    rest_length: Annotated[float | None, _option("The spring's, in m. Else 0.", "L")] = None,
    integrator: Annotated[
        Integrator | None, typer.Option(help="Else euler. For the true motion, give adaptive.")
    ] = None,
    preset: Annotated[
        Preset | None, typer.Option(help="A case of the assignment. Other options change it.")
    ] = None,
    out: Annotated[Path | None, _option("The joints: a row for each step.", "FILE.csv")] = None,
    plot: Annotated[Path | None, _option("The energy over time.", "FILE.png")] = None,
    film: Annotated[Path | None, _option("The motion, as .mp4 or .gif.", "FILE")] = None,
    folder: Annotated[
        Path | None,
        _option("Takes all three, if none is named. Else a new one under runs/.", "FOLDER"),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate an arm that falls or hangs on a spring. Exits with 1 if the simulation diverges."""
    from hrc_cell.mechanisms.puppet.robots import load_marionette
    from hrc_cell.studies.puppet.cases import PRESETS, Case

    given: dict[str, Any] = {
        "robot": robot,
        "arm": arm,
        "q0": _numbers("--q0", q0),
        "dq0": _numbers("--dq0", dq0),
        "duration": duration,
        "dt": dt,
        "gravity": gravity,
        "damping": damping,
        "stiffness": stiffness,
        "spring_pos": _numbers("--spring-pos", spring_pos),
        "rest_length": rest_length,
        "integrator": integrator,
    }
    changes = {key: value for key, value in given.items() if value is not None}
    chosen = {name: case for name, case in PRESETS.items() if preset in {name, "all"}}
    cases = {name: replace(c, **changes) for name, c in (chosen or {"puppet": Case()}).items()}
    first = next(iter(cases.values()))
    marionette = load_marionette(first.robot, first.arm)
    for case in cases.values():
        case.check(marionette)
    turning = zip(first.q0 or (), marionette.chain.Slist[:3].T, strict=False)
    if far := [angle for angle, axis in turning if axis.any() and abs(angle) > 2 * math.pi]:
        say(f"--q0 has {far[0]:g}, which is more than a turn. It is read in rad, not in degrees.")
    files = _files(cases, _Files(out, plot, film), folder)
    runs = {name: _run(name, case, marionette, files[name]) for name, case in cases.items()}
    failed = [name for name, run in runs.items() if run["diverged"]]
    result = {"runs": runs} if preset == "all" else next(iter(runs.values()))
    error = " ".join(f"{name}: " * bool(preset) + runs[name]["error"] for name in failed)
    if failed and not as_json:
        raise HrcError(error)
    if as_json:
        print_json(result | ({"error": error, "exit_status": 1} if failed else {}))
    if failed:
        say(f"hrc: {error}")
        raise typer.Exit(HrcError.exit_status)


def _numbers(option: str, text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(map(float, text.split(",")))
    except ValueError:
        raise InputError(
            f"{option} is '{text!s:.200}'. Give numbers with decimal points, and commas between."
        ) from None


def _files(cases: dict[str, "Case"], named: _Files, folder: Path | None) -> dict[str, _Files]:
    """Checked, so that no run is lost for want of a place."""
    source = Path(next(iter(cases.values())).robot)
    if any(named):
        if folder or len(cases) > 1:
            raise InputError(
                "--out, --plot and --film name the files of one run, so they go with neither "
                "--folder nor --preset all. Leave one or the other out."
            )
        require_png(named.plot, "--plot")
    _check_films(cases, named)
    if any(named):
        files = dict.fromkeys(cases, named)
    else:
        if folder:
            check_folder(folder)
            make_folder(folder)
        place = folder or new_folder(RUNS, "puppet")
        files = {n: _Files(*(place / f"{n}.{e}" for e in ("csv", "png", "mp4"))) for n in cases}
    check_outputs([path for three in files.values() for path in three], [source])
    return files


def _check_films(cases: dict[str, "Case"], named: _Files) -> None:
    if any(named) and not named.film:
        return
    from hrc_cell.recording.film import FPS, MAX_FRAMES, check_film

    longest = max(case.duration for case in cases.values())
    if named.film:
        check_film(named.film, longest)
    elif longest > (most := (MAX_FRAMES - 1) / FPS):
        raise InputError(f"a film is {most:g} s at most. For a longer run, name --out or --plot.")


def _run(name: str, case: "Case", marionette: "Marionette", files: _Files) -> dict[str, Any]:
    from hrc_cell.studies.puppet import outputs

    run = case.run(marionette)
    result = outputs.summary(case, marionette, run)
    if run.divergence:
        result["error"] = run.divergence
        if asked := files.csv:  # A table that ends early must not pass for the whole.
            files = files._replace(csv=asked.with_name(f"{asked.stem}.diverged{asked.suffix}"))
            result["error"] += f" {asked} was not written; the rows until then are in {files.csv}."
    if files.csv:
        outputs.write_table(files.csv, run)
    if files.plot:
        outputs.write_plot(files.plot, case, marionette, run)
    if files.film:
        with progress() as report:
            outputs.write_film(
                files.film, case, marionette, run, lambda done: report(f"Filming {name}", done)
            )
    say(f"{name}: {result['rows']} rows of {marionette.name}; {case.describe()}.")
    if not run.divergence:
        error = result["energy_error_percent"]
        say(
            f"  The energy went from {result['energy_start']:.5g} to {result['energy_end']:.5g} J. "
            f"The integrator's error is {error:.3g} % of the {run.in_play:.4g} J in play."
        )
        if error > (most := _NOTABLE_ERROR.get(case.integrator, math.inf)):
            result["warning"] = (
                f"That is over {most:g} %, so this is not the true motion. Give --integrator "
                "adaptive, or a shorter --dt."
            )
            say(f"  {result['warning']}")
    say(f"  Written: {', '.join(str(path) for path in files if path)}")
    return result | {key: path and str(path) for key, path in files._asdict().items()}
