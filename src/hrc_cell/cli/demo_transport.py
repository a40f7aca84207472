"""`hrc demo transport`: simulated mobile robots bring a payload to the arm's station."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli import session
from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, say
from hrc_cell.cli.showing import FilmOption, check_showing, show_motion
from hrc_cell.cli.transport import in_words, narrate
from hrc_cell.errors import InputError
from hrc_cell.files import new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.cell.load import Cell
    from hrc_cell.studies.transport.runs import Watched

_LIVE = "The nodes ran on the wall clock under the cell's interlock, with simulated robots."
_OFFLINE = "Controller and simulated robots ran in lock step, with no interlock."


def transport(
    cell: Annotated[str, typer.Option(help="A cell file of your own, which is simulated.")] = "",
    fail: Annotated[
        bool, typer.Option("--fail", help="A robot falls silent, and the others go on without it.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="In lock step, with no nodes and no interlock.")
    ] = False,
    hall: Annotated[
        bool, typer.Option("--hall", help="Offline, in the random cluttered hall of --seed.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the noise.")] = 0,
    out: Annotated[Path, typer.Option(help="The run gets a new folder in here.")] = RUNS,
    view: Annotated[bool, typer.Option("--view", help="Show the run in a browser.")] = False,
    view_port: Annotated[int, typer.Option(min=1, max=65535, help="That view's port.")] = 8080,
    film: FilmOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mobile robots find a payload, lift it together, and set it down in the arm's station."""
    from hrc_cell.mechanisms.transport import Site
    from hrc_cell.studies.transport.outputs import motion_of, write_outputs
    from hrc_cell.studies.transport.runs import OfflineFloor, Watched
    from hrc_cell.studies.transport.scenes import scene

    if hall and cell:
        raise InputError("--hall makes up its own floor, so leave --cell out.")
    check_showing(view, False, view_port, film)
    loaded = None if hall else _simulated(cell or "transport", seed)
    run = Watched(Site.of(loaded) if loaded else scene(seed), failing=fail)
    folder = new_folder(out, time.strftime("transport_%Y%m%d_%H%M%S")).absolute()
    if loaded:
        write_atomic(folder / "cell.yaml", loaded.to_yaml().encode())
    say("The first run compiles the planner and the simulator, which takes about half a minute.")
    if offline := offline or hall:
        result = run.run(OfflineFloor(run.site, run.watch), narrate, say)
    else:
        result = _live(run, folder, view_port if view else None)
    motion = motion_of(run)
    files = write_outputs(folder, run, motion, result, _OFFLINE if offline else _LIVE)
    result |= {name: str(path) for name, path in files.items()}
    write_atomic(folder / "summary.json", json.dumps({"version": 1, **result}, indent=2).encode())
    say(in_words(result | {"status": not result["completed"]}))
    say(
        f"By the ground truth, which the robots never saw: {result['collisions']} collisions, a "
        f"formation error of {result['formation_error_mm']:g} mm, "
        f"and a payload of {result['true_mass_kg']:.2f} kg."
    )
    say("\n".join(f"{name.capitalize() + ':':9}{path}" for name, path in files.items()))
    if as_json:
        print_json(result)
    show_motion(folder, motion, view=view and offline, view_port=view_port, film=film)
    raise typer.Exit(0 if result["completed"] else result["status"] or 1)


def _simulated(name: str, seed: int) -> "Cell":
    from hrc_cell.cell.load import load_cell
    from hrc_cell.mechanisms.transport.chart import transport_of

    group = transport_of(cell := load_cell(name, driver="sim", stand_in=True))
    group = group.model_copy(
        update={"driver": "sim", "sim": group.sim.model_copy(update={"seed": seed})}
    )
    return replace(cell, settings=cell.settings.model_copy(update={"transport": group}))


def _live(run: "Watched", folder: Path, port: int | None) -> dict[str, Any]:
    arguments = session.demo_arguments(folder, port)
    with session.own_cell(arguments, folder / "nodes.log", "transport") as client:
        from hrc_cell.nodes.transport_demo import LiveFloor

        floor = LiveFloor(client, run.watch)
        floor.get_ready(["recorder", "view"] if port else ["recorder"])
        session.announce_view(port)
        return run.run(floor, narrate, say)
