"""`hrc hand`: thimble forces, dynamics and contact, and the analysis of a grasp."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hrc_cell.cli.hand_options import (
    HandOption,
    LengthOption,
    OutOption,
    OverwriteOption,
    PosturesArgument,
    check_files,
    finish,
    finite,
    hand_file,
)
from hrc_cell.cli.options import RUNS
from hrc_cell.cli.output import JsonOption, print_json, progress
from hrc_cell.errors import InputError, RefusedError
from hrc_cell.files import check_folder, new_folder, write_atomic

if TYPE_CHECKING:
    from hrc_cell.mechanisms.hand.dynamics import Mechanism
    from hrc_cell.mechanisms.hand.runs import Run

_SETTLING = 0.5
"""s for which a simulation goes on after its last motion."""


def thimble(
    readings: Annotated[Path, typer.Argument(help="A CSV file with pad, left and right.")],
    out: OutOption,
    hand: HandOption = "",
    zero_rows: Annotated[
        int, typer.Option(min=0, help="So many first rows touch nothing, and give the zeros.")
    ] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a fingertip's forces and its margin against slipping, from a thimble's sensors."""
    import numpy as np

    from hrc_cell.mechanisms.hand.tables import read_columns, write_columns
    from hrc_cell.mechanisms.hand.thimble import SENSORS, thimble_forces

    check_files([out], readings, hand=hand, overwrite=overwrite)
    sensors = hand_file(hand).thimble
    times, rows = read_columns(readings, {s: [f"{s}_n"] for s in SENSORS}, "thimble's log")
    if zero_rows > len(rows):
        raise InputError(f"--zero-rows is {zero_rows}, and {readings} has {len(rows)}. Lower it.")
    if zero_rows:
        sensors = sensors.model_copy(update={"zeros": tuple(rows[:zero_rows].mean(axis=0))})
    forces = thimble_forces(rows, sensors)
    names = ("normal_n", "lateral_n", "torque_nm", "margin", "saturated")
    write_columns(out, times, names, np.column_stack(forces))
    most, slipping = float(forces.normal.max()), int((forces.margin < 0).sum())
    saturated = int(forces.saturated.sum())
    finish(
        f"Of {len(rows)} rows, {slipping} would slip and {saturated} fill a sensor's range. "
        f"The pad pressed with up to {most:.2f} N. The forces are in {out}.",
        {"rows": len(rows), "slipping": slipping, "saturated": saturated, "most_normal_n": most},
        as_json=as_json,
    )


def torques(
    motion: PosturesArgument,
    out: OutOption,
    hand: HandOption = "",
    length: LengthOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Inverse dynamics: write the joints' torques for a motion, and the fingertips' forces."""
    import numpy as np

    from hrc_cell.mechanisms.hand import JOINTS, runs, tables
    from hrc_cell.mechanisms.hand.dynamics import Mechanism

    check_files([out], motion, hand=hand, overwrite=overwrite)
    table, _ = tables.read_postures(motion)
    series = runs.Series(tables.rising_times(motion, table), table.values)
    run = runs.needed(Mechanism(hand_file(hand, length), table.values[0]), series)
    rows = np.hstack([run.torques, run.forces.reshape(len(run.times), -1)])
    tables.write_columns(out, table.times, (*tables.TORQUES, *tables.FORCES), rows)
    peaks, pushed = np.abs(run.torques).max(axis=0), np.linalg.norm(run.forces, axis=2).max()
    touched = f"A fingertip presses with up to {pushed:.1f} N, since no body gives way here. "
    finish(
        f"{JOINTS[peaks.argmax()]} needs the most, {peaks.max():.4f} N m. "
        f"{touched * bool(pushed)}All are in {out}.",
        {"rows": len(rows), "peak_torques_nm": dict(zip(JOINTS, peaks.tolist(), strict=True))},
        as_json=as_json,
    )


def simulate(
    hand: Annotated[str, typer.Argument(help="A hand file, or the shipped lift or keys.")],
    motion: Annotated[
        Path | None, typer.Option(help="Postures in CSV, in place of the file's motion.")
    ] = None,
    applied: Annotated[
        Path | None, typer.Option("--torques", help="Torques in CSV, added to the servos'.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(help="In s. By default, until 0.5 s after the last motion.")
    ] = None,
    step: Annotated[float, typer.Option(help="Of the integration, in s.")] = 0.001,
    film: Annotated[Path | None, typer.Option(help="Film it, as this .mp4 or .gif.")] = None,
    out: Annotated[Path, typer.Option(help="Where the results' own folder is made.")] = RUNS,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Forward dynamics: simulate the hand among a file's bodies, springs and beams."""
    from hrc_cell.mechanisms.hand import runs, tables
    from hrc_cell.mechanisms.hand.dynamics import Mechanism
    from hrc_cell.recording.film import check_film

    check_folder(out)
    check_files([film], motion, applied, hand=hand, overwrite=overwrite)
    file = hand_file(hand)
    wanted, added = runs.motion_of(file), None
    if motion:
        table, _ = tables.read_postures(motion)
        wanted = runs.Series(tables.rising_times(motion, table), table.values)
    if applied:
        columns = dict.fromkeys(tables.TORQUES, ())
        table = tables.read_columns(applied, columns, "table of torques")
        added = runs.Series(tables.rising_times(applied, table), table.values)
    ends = [float(series.times[-1]) for series in (wanted, added) if series]
    ends += [body.motion[-1][0] for body in file.bodies if body.motion]
    duration = max(ends, default=0.0) + _SETTLING if duration is None else duration
    runs.steps_per_sample(duration, step)
    if film:
        check_film(film, duration)
    mechanism = Mechanism(file, wanted.values[0]) if wanted else Mechanism(file)
    with progress() as show:
        run = runs.simulate(mechanism, duration, wanted, added, step, lambda s: show("Moving", s))
    folder = new_folder(out, time.strftime("hand_%Y%m%d_%H%M%S"))
    result = keep_run(mechanism, run, folder, film)
    lines = [held(name, one) for name, one in result["grasps"].items()]
    finish("\n".join([*lines, f"The simulated run is in {folder}."]), result, as_json=as_json)


def keep_run(mechanism: "Mechanism", run: "Run", folder: Path, film: Path | None) -> dict[str, Any]:
    """Write its tables and pictures. Returns how it ended."""
    import numpy as np

    from hrc_cell.grasping import quality
    from hrc_cell.mechanisms.hand import FINGERS, JOINTS, Hand, runs, tables
    from hrc_cell.view.hand import write_run
    from hrc_cell.view.hand_plots import run_plot

    bodies, forces = [body.name for body in mechanism.file.bodies], run.forces.reshape(-1, 15)
    names = (*JOINTS, *tables.TORQUES, *tables.FORCES)
    tables.write_columns(
        folder / "hand.csv", run.times, names, np.hstack([run.q, run.torques, forces])
    )
    if bodies:
        names = (*tables.pose_columns(bodies), *(f"{name}_effort" for name in bodies))
        rows = np.hstack([tables.pose_rows(run.poses), run.efforts])
        tables.write_columns(folder / "bodies.csv", run.times, names, rows)
    write_atomic(folder / "run.png", run_plot(run, bodies))
    with progress() as show:
        write_run(mechanism, run, folder / "end.png", film, lambda share: show("Filming", share))
    grasps, ends = {}, np.linalg.norm(run.forces[-1], axis=1).tolist()
    for name, (one, transmission) in runs.grasps(mechanism).items():
        of_the_hand = transmission.dexterity._asdict()
        of_the_hand["joint_deviation"] = transmission.joint_deviation(
            run.q[-1], Hand.lower, Hand.upper
        )
        of_the_hand["lifting_compatibility"] = transmission.compatibility(wrenches=[np.eye(6)[2]])
        grasps[name] = {"contacts": len(one.contacts), **quality(one)._asdict()}
        grasps[name]["hand"] = finite(of_the_hand)
    moved = (run.poses[-1] - run.poses[0])[:, :3, 3].tolist()
    return {
        "simulated": True,
        "folder": str(folder),
        "duration_s": float(run.times[-1]),
        "fingertip_forces_n": dict(zip(FINGERS, ends, strict=True)),
        "moved_m": dict(zip(bodies, moved, strict=True)),
        "grasps": grasps,
    }


def held(name: str, figures: dict[str, Any]) -> str:
    """One of a run's grasps, in a sentence."""
    closure = "with" if figures["force_closure"] else "without"
    return f"At the end {figures['contacts']} fingertips touch '{name}', {closure} force closure."


def grasp(
    file: Annotated[Path, typer.Argument(help="A grasp file: contacts, and perhaps a load.")],
    as_json: JsonOption = False,
) -> None:
    """Measure a grasp in space or in the plane, and find the forces that bear its load."""
    from hrc_cell.grasping import quality
    from hrc_cell.grasping.grasp_file import read_grasp

    one, load = read_grasp(file)
    measures = quality(one)._asdict()
    lines = [f"{name.replace('_', ' '):<22}{value:.4g}" for name, value in measures.items()]
    lines[0] = f"{'force closure':<22}{'yes' if one.force_closure else 'no'}"
    result = measures | {"length_m": one.length, "grasp_map": one.map.tolist()}
    refusal = ""
    try:
        forces = one.forces(load) if load else []
    except RefusedError as error:
        forces, refusal = [], f"{file}: {error}"
    pairs = zip(one.contacts, forces, strict=False)
    result["contact_wrenches"] = wrenches = [(c.basis @ force).tolist() for c, force in pairs]
    if wrenches:
        parts = "fx fy fz tx ty tz" if len(load) == 6 else "fx fy t"
        lines.append(f"{'in N and N m':<22}" + " ".join(f"{part:>9}" for part in parts.split()))
    for number, wrench in enumerate(wrenches):
        lines.append(f"contact {number:<14}" + " ".join(f"{round(v, 9) + 0:9.4g}" for v in wrench))
    if not as_json:
        typer.echo("\n".join(lines))
    if refusal:
        raise RefusedError(refusal)
    if as_json:
        print_json(result)
