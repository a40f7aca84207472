"""`hrc force`: experiments in force control."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hrc_cell.cli.options import RUNS, NamespaceOption
from hrc_cell.cli.output import JsonOption, print_json, progress, say
from hrc_cell.errors import InputError
from hrc_cell.files import check_folder, new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.sim.contour import Contour
    from hrc_cell.sim.force_rig import Record
    from hrc_cell.sim.offline import OfflineCell

app = typer.Typer(no_args_is_help=True, help="Force control.")
_COLUMNS = ("sigma_n", "max_n", "min_n", "range_n")


@app.command()
def zero(
    arm: Annotated[str, typer.Option(help="The arm's name.")] = "arm",
    namespace: NamespaceOption = "",
) -> None:
    """Take the resting wrench of a running cell for bias (zero_wrench). Nothing moves."""
    from hrc_cell.client import connect

    with connect(namespace, 10.0) as cell:
        cell.arm(arm).zero_wrench()
    say("The wrench is zeroed.")


@app.command()
def contour(
    robot: Annotated[str, typer.Option(help="A shipped robot, or a file of your own.")] = "ur10e",
    force: Annotated[float, typer.Option(help="Along the surface's normal, in N.")] = 40.0,
    speed: Annotated[float, typer.Option(help="In m/s.")] = 0.02,
    stiffness: Annotated[float, typer.Option(help="Of the contact, in N/m.")] = 2e4,
    length: Annotated[float, typer.Option(help="Of the way, in strokes of up to 0.2 m.")] = 0.4,
    out: Annotated[Path, typer.Option(help="Where the results' own folder is made.")] = RUNS,
    as_json: JsonOption = False,
) -> None:
    """Slide a simulated arm over a flat and an undulating surface at a constant force.

    It repeats the experiment of Müller, Kanso and Schneider, and leaves a plot and the forces.
    """
    import numpy as np

    from hrc_cell.recording.force_picture import contour_picture
    from hrc_cell.sim.contour import PAPER, Contour, sliding_force, statistics
    from hrc_cell.tabular import write_numbers

    if not 0.01 <= length <= 10:
        raise InputError(f"--length is {length:g}. Give 0.01 to 10 m.")
    check_folder(out)
    runs = _run(robot, Contour(force, speed, stiffness, length=length))
    table = {name: statistics(sliding_force(run)) for name, run in runs.items()}
    folder = new_folder(out, time.strftime("contour_%Y%m%d_%H%M%S"))
    title = (
        f"Simulated {Path(robot).stem}, {force:g} N at {1e3 * speed:g} mm/s on {stiffness:g} N/m"
    )
    write_atomic(folder / "contour.png", contour_picture(runs, force, title))
    for name, run in runs.items():
        rows = np.column_stack([run.time, run.force, run.position, run.stage == "sliding"])
        write_numbers(
            folder / f"{name}.csv", ("t_s", "force_n", "x_m", "y_m", "z_m", "sliding"), rows
        )
    lines = [f"{'True normal force, N':<42}{'sigma':>7}{'max':>7}{'min':>7}{'range':>7}"]
    for name, figures in table.items():
        shown = {f"{name}, simulated": [figures[column] for column in _COLUMNS]}
        if force == 40 and (robot, name) in PAPER:
            shown[f"{name}, the paper, on hardware"] = list(PAPER[robot, name])
        lines += [f"{row:<42}" + "".join(f"{v:7.2f}" for v in shown[row]) for row in shown]
    if as_json:
        print_json(
            {"robot": robot, "simulated": True, **table, "plot": str(folder / "contour.png")}
        )
    else:
        typer.echo("\n".join(lines))
    say(f"The plot and the forces are in {folder}.")


def _run(robot: str, experiment: "Contour") -> dict[str, "Record"]:
    from hrc_cell.sim.force_rig import bench
    from hrc_cell.sim.identified import identified

    cell, runs = bench(robot), {}
    with progress() as report:
        if cell.wrench_source == "motor_torque":
            report("Identifying friction, for the wrench from the motors' torques", 0.0)
            cell = identified(cell)
        for name, waves in (("flat", None), ("undulating", dict[str, float]())):

            def tell(offline: "OfflineCell", name: str = name) -> None:
                if offline.servo.cycle % 100 == 0:
                    for motion in offline.servo.movers.motions.values():
                        report(f"The {name} surface", motion.pilot.progress)

            runs[name] = experiment.run(cell, waves, tell)
    return runs
