"""`hrc demo pick-place`: a simulated person fills trays, and a simulated arm sorts them."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.cli.pick_place import Narrator
from hrc_cell.cli.session import announce_view, check_view, demo_arguments, own_cell
from hrc_cell.errors import HrcError, InputError
from hrc_cell.files import new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.nodes.pick_place_demo import LiveStage
    from hrc_cell.sim.worker import Worker

_BATCH, _GOOD, _IMPATIENCE = range(4, 5), 0.6, 0.5


def pick_place(
    robot: Annotated[str, typer.Option(help="kr6, ur10e, ur5, iiwa14 or yumi.")] = "",
    cell: Annotated[str, typer.Option(help="A cell file of your own, which is simulated.")] = "",
    driver: Annotated[
        str, typer.Option(help="sim, or rtde, rsi, fri, egm or rapid with a stand-in.")
    ] = "sim",
    parts: Annotated[
        int, typer.Option(min=0, max=10_000, help="That the person puts out. 0: four a tray.")
    ] = 0,
    model: Annotated[
        Path | None, typer.Option(help="A detector. By default one is trained on renders, once.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For parts and noise.")] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = Path("runs"),
    view: Annotated[bool, typer.Option("--view", help="Show the run in a browser.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    as_json: JsonOption = False,
) -> None:
    """A simulated arm bins the finished parts in each tray that a person has left."""
    from hrc_cell.recording.report import write_report
    from hrc_cell.sim.tray_picture import draw_trays
    from hrc_cell.sim.worker import Worker, require_a_round

    check_view(port := view_port if view else None)
    loaded = _simulated(cell, robot, driver, seed)
    trays = require_a_round(loaded.settings).trays
    model = _model(loaded, model)
    folder = new_folder(out, time.strftime("pick_place_%Y%m%d_%H%M%S")).absolute()
    write_atomic(folder / "cell.yaml", loaded.to_yaml().encode())
    arguments = demo_arguments(folder, port) | {"driver": driver, "model": str(model)}
    with own_cell(arguments, folder / "nodes.log") as client:
        from hrc_cell.nodes.pick_place_demo import LiveStage

        stage = LiveStage(client, loaded, Narrator())
        stage.get_ready(["recorder", "view"] if view else ["recorder"])
        announce_view(port)
        worker = Worker(loaded.settings, stage, seed, say)
        message = _work(stage, worker, parts or _BATCH[0] * len(trays))
        result, at_the_end = _result(stage, worker, message), stage.parts()
    files = {"bag": min(folder.glob("bag_*")), "picture": folder / "run.png"}
    files["report"] = folder / "report.html"
    summary = _summary(result)
    title = f"Simulated {loaded.robot.name}. {summary}"
    draw_trays(loaded, stage.first_looks, at_the_end, title, files["picture"])
    write_report(files["bag"], files["report"])
    say(f"{summary}\nThat is by the simulator's ground truth, which the arm never saw.")
    say("\n".join(f"{name.capitalize() + ':':9}{path}" for name, path in files.items()))
    if as_json:
        print_json(result | {name: str(path) for name, path in files.items()} | {"driver": driver})
    raise typer.Exit(int(not result["completed"]))


def _simulated(cell: str, robot: str, driver: str, seed: int) -> "Cell":
    """With empty trays, because the person brings the parts."""
    from hrc_cell.cell.arms import usual_robot
    from hrc_cell.cell.load import load_cell
    from hrc_cell.launching.plan import pick_place_cell

    robot = robot or ("" if cell or driver == "sim" else usual_robot(driver))
    loaded = load_cell(cell or pick_place_cell(robot), robot=robot, driver=driver, stand_in=True)
    if loaded.others:
        raise InputError("the demo takes a cell with one robot. Launch this one yourself.")
    sim = loaded.settings.sim.model_copy(update={"parts": [], "seed": seed})
    return replace(loaded, settings=loaded.settings.model_copy(update={"sim": sim}))


def _model(cell: "Cell", given: Path | None) -> Path:
    from hrc_cell.sim import studio
    from hrc_cell.vision.detector import load_model
    from hrc_cell.vision.looking import vision_of

    if path := given or vision_of(cell).model:
        load_model(path)
        return path.absolute()
    if not (path := studio.cached_model(cell)).exists():
        say(f"Training a detector on rendered photos, once. It is kept as {path}")
    with progress() as show:
        return studio.trained_model(cell, show)


def _work(stage: "LiveStage", worker: "Worker", parts: int) -> str:
    """Returns why the run has ended early, if it has."""
    try:
        with stage.run.going(wait_first=True):
            stage.run.follow(lambda: stage.tally().stage == "waiting")
            worker.work(parts, _BATCH, _GOOD, _IMPATIENCE)
    except HrcError as error:
        if stage.run.result is None:
            raise
        worker.close_the_books()
        return str(error).partition(". Reset it")[0]  # This cell ends with the demo.
    return ""


def _result(stage: "LiveStage", worker: "Worker", message: str) -> dict[str, Any]:
    (arms, parts), score = stage.truth, worker.score()
    faults = {
        "A part that should have stayed was binned.": score["bad_binned"],
        "The arm went into an occupied station.": stage.judge.entries,
        "The arm hit a fixture or itself.": arms.collisions,
    }
    message = message or " ".join(words for words, count in faults.items() if count)
    return {
        "completed": not message,
        **score,
        "occupied_station_entries": stage.judge.entries,
        "collisions": arms.collisions,
        "greatest_grip_force_n": round(parts.greatest_grip_force, 1),
        "message": message,
    }


def _summary(result: dict[str, Any]) -> str:
    counts = (
        f"Binned: {result['good_binned']} of {result['good']} finished parts, and "
        f"{result['bad_binned']} of {result['bad']} others."
    )
    why = result["message"].rstrip(".")
    return counts if result["completed"] else f"Not completed: {why}. {counts}"
