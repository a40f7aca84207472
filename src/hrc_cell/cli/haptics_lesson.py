"""`hrc haptics record` and `lesson`: a path to teach, and the trials that teach it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.haptics_touch import OverwriteOption
from hrc_cell.cli.options import NamespaceOption, require_png
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.session import client_of
from hrc_cell.errors import InputError
from hrc_cell.files import check_outputs, write_atomic
from hrc_cell.haptics.terms import CURRICULA, Result, stages_of, summary_of
from hrc_cell.processes import StopSignal

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell

SIMULATED = "Simulated: a scripted trainee, which says nothing of how people learn."
_REST = 2.0
_HEADINGS = ("training s", "training N s", "test solved", "test s", "test m", "test N s", "off mm")
Ways = dict[str, list[tuple[str, list[Any]]]]


def record(
    out: Annotated[Path, typer.Argument(help="The CSV file for the path.")],
    seconds: Annotated[float, typer.Option(help="The longest. Ctrl-C ends it sooner.")] = 60.0,
    arm: Annotated[str, typer.Option(help="This arm's tool point, and not the leader.")] = "",
    namespace: NamespaceOption = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Record the way of the engaged leader, for a lesson. This moves nothing."""
    from hrc_cell.haptics.track import COLUMNS, track_of
    from hrc_cell.launching.plan import checked_arm
    from hrc_cell.nodes.haptics_client import record_path
    from hrc_cell.tabular import write_numbers

    if not 0 < seconds <= 3600:
        raise InputError(f"--seconds is {seconds:g}. Give above 0, up to 3600.")
    check_outputs([out], overwrite=overwrite)
    stop = StopSignal()
    try:
        with client_of(namespace) as client:
            begun = f"Recording for {seconds:g} s, or until Ctrl-C or the end of the session."
            rows = record_path(
                client, arm and checked_arm(arm), seconds, lambda: say(begun), lambda: stop.received
            )
    finally:
        stop.restore()
    length = track_of(rows[:, 0], rows[:, 1:], 1.0).length
    write_numbers(out, COLUMNS, rows)
    say(f"A path of {length:.3f} m and {rows[-1, 0]:.1f} s is in {out}.")
    if as_json:
        print_json({"length_m": length, "time_s": rows[-1, 0], "path": str(out)})


def lesson(
    guidance: Annotated[
        str, typer.Option(help="fading, full, fixtures or correction; with --simulate also all.")
    ] = "fading",
    repeats: Annotated[int, typer.Option(min=1, max=20, help="Trials in each stage.")] = 1,
    simulate: Annotated[
        str, typer.Option(help="Give this cell's lesson to a scripted trainee, with no ROS.")
    ] = "",
    trainees: Annotated[int, typer.Option(min=1, max=100, help="With --simulate: how many.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For those.")] = 0,
    picture: Annotated[Path | None, typer.Option(help="Draw the first one's ways.")] = None,
    namespace: NamespaceOption = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Give three stages of training, and then a test with no help. This moves the leader."""
    if guidance not in (*CURRICULA, *["all"] * bool(simulate)):
        raise InputError(
            f"there is no guidance '{guidance[:80]}' here. Give {', '.join(CURRICULA)}; or all, "
            "with --simulate."
        )
    if not simulate and (picture or trainees > 1):
        raise InputError("--picture and --trainees are for --simulate. Leave them out.")
    require_png(picture, "--picture")
    check_outputs([picture], overwrite=overwrite)
    if simulate:
        from hrc_cell.cell.load import load_cell
        from hrc_cell.haptics.tasks import course_of
        from hrc_cell.launching.haptics import haptics_of
        from hrc_cell.view.haptics_pictures import lesson_picture

        cell, scripted = load_cell(simulate), True
        if (settings := haptics_of(cell).lesson) is None:
            raise InputError(f"{simulate} has no 'teleop.haptics.lesson'. Try haptics_maze.")
        names = list(CURRICULA) if guidance == "all" else [guidance]
        with progress() as show:
            runs, ways = simulated(cell, names, repeats, range(seed, seed + trainees), show)
        if picture:
            write_atomic(picture, lesson_picture(course_of(settings), ways))
    else:
        trials, scripted = _live(namespace, stages_of(guidance, repeats))
        runs = {guidance: [trials]}
    result = document(runs)
    if as_json:
        print_json({"simulated": scripted, "guidance": result})
    else:
        typer.echo("\n".join([SIMULATED] * scripted + table(result)))


def simulated(
    cell: "Cell",
    names: Sequence[str],
    repeats: int,
    seeds: Sequence[int],
    show: Callable[[str, float], None],
) -> tuple[dict[str, list[list[Result]]], Ways]:
    """By curriculum: each trainee's trials, and the titled ways of the first."""
    from hrc_cell.launching.teleop import teleop_of
    from hrc_cell.sim.haptics_trainee import simulated_trials

    runs: dict[str, list[list[Result]]] = {name: [] for name in names}
    ways: Ways = {}
    for count, (name, seed) in enumerate((name, seed) for name in names for seed in seeds):
        show("teaching a scripted trainee", count / (len(names) * len(seeds)))
        stages = stages_of(name, repeats)
        offsets: list[list[Any]] = [[] for _ in stages]
        runs[name].append(trials := list(simulated_trials(teleop_of(cell), stages, seed, offsets)))
        titles = [f"{t.method.replace('none', 'test')}: {t.time_s:.1f} s" for t in trials]
        ways.setdefault(name, list(zip(titles, offsets, strict=True)))
    return runs, ways


def document(runs: dict[str, list[list[Result]]]) -> dict[str, Any]:
    """By curriculum: the measures as means over the trainees, and every trial."""
    result = {}
    for name, trainees in runs.items():
        each = [summary_of(trials) for trials in trainees]
        means = {key: round(sum(one[key] for one in each) / len(each), 3) for key in each[0]}
        result[name] = means | {"trials": [[t._asdict() for t in trials] for trials in trainees]}
    return result


def table(result: dict[str, Any]) -> list[str]:
    """Of a `document`."""
    lines = [f"{'guidance':<11}" + "".join(f"{heading:>13}" for heading in _HEADINGS)]
    for name, measures in result.items():
        values = list(measures.values())[: len(_HEADINGS)]
        cells = [f"{v:13.0%}" if at == 2 else f"{v:13.2f}" for at, v in enumerate(values)]
        lines.append(f"{name:<11}{''.join(cells)}")
    return lines


def _live(namespace: str, stages: Sequence[str]) -> tuple[list[Result], bool]:
    """Each trial is shown as it ends, so a lesson that is cut short loses none."""
    from hrc_cell.nodes.haptics_client import SceneClient

    trials = []
    with client_of(namespace) as client:
        scene = SceneClient(client)
        scene.require_lesson()
        for number, method in enumerate(stages, 1):
            what = "the test, with no help" if method == "none" else method.replace("_", " ")
            say(f"Trial {number} of {len(stages)}: {what}. Let the leader take you to the start.")
            client.wait(lambda: False, "", _REST)
            trials.append(trial := scene.trial(method, lambda: say("Go.")))
            say(
                f"{'Done' if trial.completed else 'Out of time'}: {trial.time_s:.1f} s, "
                f"{trial.distance_m:.3f} m, {trial.impulse_n_s:.1f} N s"
                f"{' (simulated)' * scene.scripted}."
            )
        return trials, scene.scripted
